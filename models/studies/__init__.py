"""The three papers' experiments, repeated on the user's own data. Needs the `train` extra."""
