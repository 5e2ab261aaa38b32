"""Fingerprints of texts, by which copies are found although a few of their words differ."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from ..arrays import Ints, Mask, hashes, run_starts

BANDS = 3
_HASHES_PER_BAND = 3
_LEAST_OVERLAP = 0.55
_SHORTEST_WORD, _SHORTEST_TEXT = 4, 20
"""In bytes. Shorter words are mostly function words, and shorter texts are often alike by chance."""
_SHORTEST_SLOGAN = 8
_NOT_A_WORD = r"^[^\pL]*[@#$]|://|[0-9]"
"""Mentions, tags, links and numbers are ignored, since they are the easiest things to vary."""
_NOT_LETTERS = regex.compile(r"[^\pL\pM ]+")
_PUNCTUATION = "!\"'(),-.:;?[]"
_PERMUTATIONS = hashes(map(str, range(BANDS * _HASHES_PER_BAND))).reshape(BANDS, -1) | 1


class Wordings:
    """Each method gives a value for each text. The value is 0 for a text that says too little."""

    def __init__(self, texts: pa.Array) -> None:
        tokens = pc.ascii_split_whitespace(texts)
        encoded = tokens.flatten().dictionary_encode()
        token_hashes, token_sizes = _as_words(encoded.dictionary)
        token, text = np.asarray(encoded.indices), np.asarray(pc.list_parent_indices(tokens))
        words, sizes = token_hashes.take(token), token_sizes.take(token)

        self._exact = np.zeros(len(texts), np.int64)
        np.add.at(self._exact, text, words)
        self._exact[np.bincount(text, sizes, len(texts)) < _SHORTEST_SLOGAN] = 0

        is_long = sizes >= _SHORTEST_WORD
        self._says_enough = np.bincount(text, sizes * is_long, len(texts)) >= _SHORTEST_TEXT
        kept = np.flatnonzero(is_long & self._says_enough.take(text))
        self._words, self._starts = words.take(kept), run_starts(text.take(kept))

    def exact(self) -> Ints:
        """A hash that is equal for texts of the same words, in any order. A short slogan has one too."""
        return self._exact

    def exact_if_long(self) -> Ints:
        """As `exact`, without the short texts that are often equal by chance."""
        return self._exact * self._says_enough

    def bands(self) -> list[Ints]:
        """MinHash, with an array for each band. Texts that share most words are likely to agree in a band."""
        bands = []
        for permutations in _PERMUTATIONS:
            lowest = [self._reduce(np.minimum, self._words * each) for each in permutations]
            bands.append(np.sum(lowest, axis=0))
        return bands

    def sketches(self) -> Ints:
        """A set of words as 64 bits, by which `are_alike` checks a match that the bands suggest."""
        return self._reduce(np.bitwise_or, 1 << (self._words & 63))

    def _reduce(self, operation: np.ufunc, values: Ints) -> Ints:
        result = np.zeros(len(self._says_enough), np.int64)
        result[self._says_enough] = operation.reduceat(values, self._starts)
        return result


def are_alike(sketches: Ints, others: Ints) -> Mask:
    common = np.bitwise_count((sketches & others).view(np.uint64))
    either = np.bitwise_count((sketches | others).view(np.uint64))
    return np.asarray(common >= _LEAST_OVERLAP * either)


def _as_words(tokens: pa.Array) -> tuple[Ints, Ints]:
    """The hash and size of each token's letters, in lower case. Both are 0 if the token is not a word."""
    tokens = pc.utf8_lower(pc.ascii_trim(tokens, _PUNCTUATION))
    is_plain = np.asarray(pc.utf8_is_alpha(tokens))
    plain, mixed = np.flatnonzero(is_plain), np.flatnonzero(~is_plain)
    mixed = mixed[~np.asarray(pc.match_substring_regex(tokens.take(mixed), _NOT_A_WORD))]
    # Arrow's own replacing is slower, and compiles the pattern at every call.
    letters = _NOT_LETTERS.sub("", " ".join(tokens.take(mixed).to_pylist())).split(" ")[: len(mixed)]
    word_hashes, sizes = np.zeros((2, len(tokens)), np.int64)
    for places, words in (plain, tokens.take(plain)), (mixed, pa.array(letters, pa.string())):
        word_hashes[places], sizes[places] = hashes(words.to_pylist()), pc.binary_length(words)
    return word_hashes * (sizes > 0), sizes
