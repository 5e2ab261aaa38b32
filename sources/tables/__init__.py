"""Turns the rows of any table into posts, whatever its headings. `sources/archives/` reads the files.

Start at `table`, which takes batches of `rows` through three steps:

1. `mapping` decides which column holds which of the `fields`, and which network the posts are on.
2. `values` parses those columns, with the parsers in `columns`, `dates` and `ids`.
3. `posts` builds the posts from the values.

`settings` holds the user's options and known tools' conventions, and `report` tells the user what was
decided. `partial` reads the tables of bare texts or profiles that the Python API scores.
"""
