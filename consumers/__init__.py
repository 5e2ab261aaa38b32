"""All that writes to the store.

`ingest.py` stores what comes over the bus. The scorer, the analyst and maintenance derive the rest from
what it has stored.
"""
