"""Repeats the three papers' experiments on the user's data. Needs the `train` extra.

`lyras.py`, `kyriazidou.py` and `alqundus.py` each have a `run` that returns a `report.Report`.
"""
