"""Background work on the store, in short transactions that resume after a kill. `steps.py` runs it all."""
