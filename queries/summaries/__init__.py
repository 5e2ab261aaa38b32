"""Totals that name no account and no post.

`status.py` and `analysis_status.py` feed `credstream status` and the metrics. `topics.py` and `activity.py`
feed the overview pages and their charts.
"""
