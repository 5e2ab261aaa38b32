"""Query results in a terminal."""
