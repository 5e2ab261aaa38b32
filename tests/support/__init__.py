"""Code that drives or inspects the product for the tests. `tests/__init__.py` says what to use when."""
