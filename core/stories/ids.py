"""A story's id is the key of one of its posts, in hexadecimal."""

import re

MIN_POSTS = 3
"""A story with fewer posts and reported retweets is not listed."""
PREFIX = "story-"
_STORY_ID = re.compile(PREFIX + "([0-9a-f]{16})")


def story_id(story: int) -> str:
    return PREFIX + story.to_bytes(8, signed=True).hex()


def parse_story_id(text: str) -> int | None:
    match = _STORY_ID.fullmatch(text.strip().lower())
    return int.from_bytes(bytes.fromhex(match[1]), signed=True) if match else None
