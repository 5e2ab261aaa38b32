"""Repeats the three papers' experiments on the user's data. Needs the `train` extra.

Each study has a `run` that returns a `report.Report`: see `lyras.py`, `kyriazidou.py` and
`alqundus/study.py`.
"""
