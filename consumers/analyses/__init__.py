"""The analyst, in `analyst.py`, and the analyses that it runs. `base.py` is their interface."""
