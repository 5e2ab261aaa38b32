"""The two databases behind one interface, and all the code that knows what their tables hold.

`base.py` is the interface, `schema.py` lists the tables, and `opening.py` opens a store. `writing.py`
saves a batch of posts: as documents, as rows of the columnar tables in `table/`, and in the change log.
"""
