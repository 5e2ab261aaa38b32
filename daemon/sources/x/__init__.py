"""X's filtered stream."""
