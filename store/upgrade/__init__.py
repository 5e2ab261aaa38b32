"""Upgrades older stores. Each `format_N.py` has that format's records, and the stages that convert them."""
