"""A made-up sample: three days in Velmora, a town that does not exist.

`sample.py` makes it from the accounts in `cast.py`, the everyday lines in `script.py` and the events in
`plots.py`. `showing.py` is the `demo` command. The README and the walk-through show its output.
"""
