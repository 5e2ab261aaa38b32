"""Who stands out on a topic, and how far to trust what they post."""
