"""What the model sees of a text. Training and serving both read through `word_tokens` and `divisor`."""

import re
import unicodedata

import numpy as np
from numpy.typing import ArrayLike, NDArray

LINK, MENTION, HASHTAG, NUMBER = "<link>", "<mention>", "<hashtag>", "<number>"
CAPITALS, CAPITALISED = "<capitals>", "<capitalised>"

FULL_POST = 40
"""Tokens in a long post of the training data."""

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
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")


def text_tokens(text: str) -> list[str]:
    return [token for word in text.split() for token in word_tokens(word)]


def word_tokens(word: str) -> list[str]:
    """Of a run of characters between spaces. Placeholders stand for what names one event or person."""
    if not word.isascii():
        word = unicodedata.normalize("NFKC", word).translate(_PLAIN_QUOTES)
    if word.isalpha():
        return _cased(word)
    tokens = []
    for match in _TOKEN.finditer(word):
        if match.lastgroup == "word":
            tokens += _cased(match[0])
        else:
            tokens.append(_PLACEHOLDERS[match.lastgroup] if match.lastgroup else match[0].lower())
    return tokens


def divisor(tokens: ArrayLike) -> NDArray[np.float64]:
    """Of the sum of a text's weights. Past a full post the sum becomes a mean: length is not certainty."""
    count = np.maximum(tokens, 1.0)
    return np.asarray(np.maximum(np.sqrt(count), count / FULL_POST**0.5))


def _cased(word: str) -> list[str]:
    if len(word) > 2 and word.isupper():
        return [word.lower(), CAPITALS]
    return [word.lower(), CAPITALISED] if word.istitle() else [word.lower()]
