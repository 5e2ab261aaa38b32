"""The two databases that implement `store/base.py`, and the check of a MongoDB address."""
