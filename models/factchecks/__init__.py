"""Finds the fact check that a post is about: `encoder.py` embeds texts, and `index.py` compares them."""
