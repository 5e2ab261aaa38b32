"""Everything that writes to the store.

`ingest.py` stores what comes over the bus. The followers in `followers.py` derive everything else from the
change log, by the loop in `following.py`.
"""
