"""Reads a store, for the commands, the web API and the Python interface alike.

Each subject has a package or a module: `accounts`, `posts`, `stories`, `groups` and `links`. `summaries` has
totals, and `exports` writes rows to files.

Start with `filters.py`, which says what a reader asks for. `tables.py` shows the store to DuckDB, and
`database.py` applies a filter there. `rows.py` turns a query into rows. `resolving.py` turns typed ids,
handles and links into records, and `explain.py` sends them to the right package. Only `labels.py` and
`annotations.py` write to the store.
"""
