"""Prints query results in a terminal, as tables or JSON. `formatting.py` has what the views share."""
