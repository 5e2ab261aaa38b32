"""Finds the published fact check that a post is about."""
