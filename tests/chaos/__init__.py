"""Faults under load, checked against the independent computation: `python -m tests.chaos --help`."""
