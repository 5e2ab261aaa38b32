"""The routes for operators: `health.py` has /healthz and /readyz, and `metrics.py` has /metrics.

`store_metrics.py` defines the metrics that come from the store, and `probe.py` reads it with a time limit.
"""
