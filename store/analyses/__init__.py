"""The tables that the analyst writes: the post table, stories, groups and fact-check matches."""
