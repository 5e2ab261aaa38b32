"""Makes untrusted text, such as posts and file names, safe to print in a terminal."""

import re

# Control characters start escape sequences; the bidirectional overrides reorder the rest of the line.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, *, keep_newlines: bool = False) -> str:
    safe = _UNSAFE.sub("\N{REPLACEMENT CHARACTER}", text.replace("\t", " ").replace("\r\n", "\n"))
    return safe if keep_newlines else safe.replace("\n", " ")
