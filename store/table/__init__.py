"""The post table and the account table: the stored records as Arrow columns, which every question reads.

`rows.py` defines the columns, and `segments.py` stores them. `edits.py` adds a batch, in the transaction that
stores its documents. `reader.py` reads both tables at one moment, and `compaction.py` tidies them.
"""
