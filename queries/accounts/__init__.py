"""Reading accounts. Start with `figures.py`, the SQL of every count and score, and `rows.py`, their fields.

`ranking.py`, `amplified.py`, `amplifiers.py` and `search.py` list accounts. `explanation.py` explains one,
in the sentences of `wording.py`. `windows.py` recomputes the totals and means for a period.
"""
