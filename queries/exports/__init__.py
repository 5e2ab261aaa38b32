"""Exports, a batch of rows at a time. Start with `rows.py`, which selects them, and `writing.py`.

`arrow.py` and `gexf.py` are the formats besides JSON lines. `edges.py` and `coactions.py` compute the
networks. `sharing.py` and `anonymity.py` remove identities, and `provenance.py` records an export's origin.
`sql.py` answers the user's own SQL on the same rows.
"""
