"""The tables that the analyst writes: stories, groups and fact-check matches."""
