"""Live sources: X and Bluesky."""
