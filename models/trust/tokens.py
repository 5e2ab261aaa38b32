"""Splits text into the tokens that the text models see, in both training and serving."""

import re
import unicodedata

from ..text.words import words

LINK, MENTION, HASHTAG, NUMBER = "<link>", "<mention>", "<hashtag>", "<number>"
CAPITALS, CAPITALISED = "<capitals>", "<capitalised>"

# Bluesky shows links without their scheme.
_TOKEN = re.compile(
    r"""(?P<link>(?i:https?:|www\.)\S*|\w[\w-]{0,62}\.[a-z]{2,6}/\S*)
      | (?P<mention>@\w+(?:[.-]\w+)*)
      | (?P<hashtag>\#\w+)
      | (?P<number>\d+(?:[.,:]\d+)*)
      | (?P<word>[^\W\d_]+)
      | '(?i:t|s|m|d|re|ve|ll)\b | \.\.\. | \S""",
    re.VERBOSE,
)
_PLACEHOLDERS = {"link": LINK, "mention": MENTION, "hashtag": HASHTAG, "number": NUMBER}
_MARKS = frozenset('$,!?;()"')
_LAST_MARKS = _MARKS | frozenset(".:")
_BARE_LINKS = ("http:", "https:", "www.")
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")


def text_tokens(text: str) -> list[str]:
    """Returns the text's distinct tokens, in order."""
    return list(dict.fromkeys(token for word in words(text) for token in word_tokens(word)))


def word_tokens(encoded: bytes) -> list[str]:
    """Returns one word's tokens. Links, mentions, hashtags and numbers become placeholders."""
    word = encoded.decode()
    if not word.isascii():
        word = unicodedata.normalize("NFKC", word).translate(_PLAIN_QUOTES)
    if word.isalpha():
        return _cased(word)
    # Most other words have one mark at an end, and need no regular expression.
    if word[:1] in _MARKS and word[1:].isalpha():
        return [word[0], *_cased(word[1:])]
    if word[-1:] in _LAST_MARKS and word[:-1].isalpha() and word.lower() not in _BARE_LINKS:
        return [*_cased(word[:-1]), word[-1]]
    if word[:1] == "@" and word[1:].replace("_", "").isalnum():
        return [MENTION]
    if word[:1] == "#" and word[1:].isalnum():
        return [HASHTAG]
    tokens = []
    for match in _TOKEN.finditer(word):
        if match.lastgroup == "word":
            tokens += _cased(match[0])
        else:
            tokens.append(_PLACEHOLDERS[match.lastgroup] if match.lastgroup else match[0].lower())
    return tokens


def _cased(word: str) -> list[str]:
    if len(word) > 2 and word.isupper():
        return [word.lower(), CAPITALS]
    return [word.lower(), CAPITALISED] if word.istitle() else [word.lower()]
