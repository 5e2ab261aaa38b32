"""Posts, accounts, topics and Eq. 1-8. Nothing here does I/O."""
