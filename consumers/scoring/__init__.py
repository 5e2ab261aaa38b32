"""Applies the models to what is stored. Start with `scorer.py`; `histories.py` reads its input."""
