"""Reading the groups of accounts that act together.

`rows.py` lists them, `explanation.py` gives the evidence for one, and `drawing.py` the data for its charts.
"""
