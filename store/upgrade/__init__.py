"""Upgrades older stores. `format_1.py` has the old records, and `migration.py` the steps."""
