"""Plumbing that any layer above `core/` may use.

A role is one long-running part of the daemon: the source, ingest, scoring, analysis or the web server. Each
gets its `settings`, shows that it lives through a `heartbeat`, and reports by `logs` and `metrics`. `retry`
has the back-off of live sources, `threads` and `process` help to run work, `progress` and `terminal` serve
the command line. `table_reader` cuts CSV files and workbooks into rows, and `table_files` finds the wanted
columns in the small tables that users supply.
"""
