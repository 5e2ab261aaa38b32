"""Readers of the lists that `credstream import` takes: `labels`, `ratings` of domains, and `factchecks`.

Each turns a file into checked values and stores nothing. `runtime/table_files.py` splits the files into rows.
"""
