"""The BiLSTM of Lyras et al. (2021), which gives `predicted_class`."""
