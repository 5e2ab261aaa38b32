"""Where posts come from, and how they reach the bus.

`archives/` reads files. `x/` and `bluesky/` read the live streams, with the shared code in `live/`.
`formats/` and `tables/` turn records and rows into posts. Every source hands its entries to `publisher.py`,
which has `packing.py` encode them. `lists/` reads labels, ratings and fact checks, which do not pass through
the bus.
"""
