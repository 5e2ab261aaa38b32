"""Injects faults under load, and checks the result against the oracle: `python -m tests.chaos --help`."""
