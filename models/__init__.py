"""The learned scores: features, networks, training, evaluation and serving."""
