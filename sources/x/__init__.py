"""Follows X's filtered stream. Start at `source`, which starts the threads and sends posts to the bus.

`stream` keeps the connection open and hands each line to the `receiver`, which counts its cost and writes it
to the `spool` on disk. `rules` turns topics into X's rules, `search` fetches the past and fills gaps, and
`compliance` learns of deletions. `client` and `timing` serve all requests.
"""
