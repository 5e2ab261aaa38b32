"""Al Qundus et al. 2020: how far the words of a short text restore the trust class of its metadata."""
