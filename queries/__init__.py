"""Reads a store, for the commands, the web API and the Python interface alike.

There is a package for each subject: `accounts`, `posts`, `stories`, `groups` and `links`. `summaries` has
totals, and `exports` writes rows to files.

Start with `filters.py`, which says what a reader asks for, and `database.py`, which applies that in SQL.
`rows.py` turns a query into rows. `resolving.py` turns typed ids, handles and links into records, and
`explain.py` sends them to the right package. Only `labels.py` writes to the store.
"""
