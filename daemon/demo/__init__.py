"""A made-up sample: three days in Velmora, a town that does not exist.

`sample.py` makes it from the lines in `texts.py`, and the accounts and posts of `statuses.py`. `run.py` is
the `demo` command. The README and the walk-through show its output.
"""
