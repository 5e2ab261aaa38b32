"""What `sources/x/` and `sources/bluesky/` share: the base class in `source.py`, and their `options.py`."""
