"""The data types and the rules, with no I/O.

Start with `post.py` (what a source reads), `events.py` (what the bus carries), `records.py` (what is stored),
`batch.py` (how events change records) and `equations.py`.
"""
