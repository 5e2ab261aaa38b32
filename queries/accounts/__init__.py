"""Reading accounts. Start with `rows.py`, the fields of an account, and `ranking.py`, which orders them.

`explanation.py` and `equation_steps.py` explain one account. `reach.py` and `windows.py` compute columns from
the table of posts. `search.py`, `amplifiers.py`, `profiles.py` and `authors.py` read accounts without their
equations.
"""
