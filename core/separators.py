"""Guesses the separator of a CSV file, for tables of posts and for users' lists alike."""

import re

_SEPARATORS = "\t;|,"
"""In a tie the first wins, because a heading holds a comma more often than a tab."""
_QUOTED = re.compile(r'"[^"]*"')


def separator_of(header: str) -> str:
    """The separator that occurs most often in the header line, outside quotes."""
    return max(_SEPARATORS, key=_QUOTED.sub("", header).count)
