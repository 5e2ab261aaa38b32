"""What the live sources in `sources/x` and `sources/bluesky` share. Start at `source.py`.

`options.py` holds their options, `sender.py` publishes through outages, and `status.py` reports connections.
`scope.py` says which stored posts a source may check.
"""
