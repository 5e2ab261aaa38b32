"""Turns one record of a known format into posts, deletions or notices.

Start at `records.py`, which recognises the format. Most formats of X's posts are converted to the shape of
`v1.py`. `posts.py`, `values.py`, `times.py` and `entities.py` hold the rules that all formats share. Nothing
here does I/O, so live sources and archives use the same code.
"""
