"""Turns one record of a known format into posts, deletions or notices. Start at `records.py`.

Each format has a module whose `read(raw)` raises one of `values.PARSE_ERRORS` for a record that it cannot
use. Most formats of X are converted to the shape of `v1.py`. `posts.py`, `values.py`, `times.py` and
`networks.py` hold the rules that all share. Nothing here does I/O, so live sources and archives use the same
code.
"""
