"""`text_trust`: the probability, from its text alone, that a post is of the trustworthy kind."""
