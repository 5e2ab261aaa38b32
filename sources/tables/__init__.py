"""Turns the rows of any table into posts, whatever its headings. `sources/archives/` reads the files.

Start at `table`, which takes batches of `rows` through three steps:

1. `mapping` decides which column holds which of the `fields`, helped by the `layouts` of known tools.

2. `values` parses those columns, with the parsers in `cells`, `counts`, `dates`, `ids` and `list_cells`.

3. `posts`, `authors` and `references` build the posts from the values.

`settings` holds the user's corrections, and `report` tells the user what was decided. `excerpts` reads the
tables of bare texts or profiles that the Python API scores.
"""
