"""Fingerprints of texts, by which copies are found although a few of their words differ."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Ints, Mask, hashes, run_starts

BANDS = 3
_HASHES_PER_BAND = 3
_LEAST_OVERLAP = 0.55
_SHORTEST_WORD, _SHORTEST_TEXT = 4, 20
"""In bytes. Shorter words are mostly function words, and shorter texts coincide by themselves."""
_NO_WORD = r"^[^\pL]*[@#$]|://|[0-9]"
"""Mentions, tags, links and numbers are the cheapest things to vary."""
_NO_WORD_STARTS = "@", "http://", "https://"
_PERMUTATIONS = hashes(map(str, range(BANDS * _HASHES_PER_BAND))).reshape(BANDS, -1) | 1


class Wordings:
    """Each method gives a value for each text, which is 0 for one that says too little."""

    def __init__(self, texts: Sequence[str] | pa.Array) -> None:
        tokens = pc.ascii_split_whitespace(pa.array(texts, pa.large_string()))
        encoded = tokens.flatten().dictionary_encode()
        token_hashes, token_sizes = _as_words(encoded.dictionary)
        token, text = np.asarray(encoded.indices), np.asarray(pc.list_parent_indices(tokens))
        sizes = token_sizes[token]
        self._says_enough = np.bincount(text, sizes, len(texts)) >= _SHORTEST_TEXT
        kept = (sizes > 0) & self._says_enough[text]
        self._words, self._starts = token_hashes[token[kept]], run_starts(text[kept])

    def exact(self) -> Ints:
        """Equal for texts of the same words."""
        return self._reduce(np.add, self._words)

    def bands(self) -> Ints:
        """MinHash, a row for each band. Texts with most words in common are likely to agree in one."""
        return np.array(
            [sum(self._reduce(np.minimum, self._words * each) for each in band) for band in _PERMUTATIONS]
        )

    def sketches(self) -> Ints:
        """A bit for each word, to check what the bands suggest."""
        return self._reduce(np.bitwise_or, 1 << (self._words & 63))

    def _reduce(self, operation: np.ufunc, values: Ints) -> Ints:
        result = np.zeros(len(self._says_enough), np.int64)
        result[self._says_enough] = operation.reduceat(values, self._starts)
        return result


def are_alike(sketches: Ints, others: Ints) -> Mask:
    common, either = (
        np.bitwise_count(each.view(np.uint64)) for each in (sketches & others, sketches | others)
    )
    return np.asarray(common >= _LEAST_OVERLAP * either)


def _as_words(tokens: pa.Array) -> tuple[Ints, Ints]:
    """The hash and size of each token's letters. The size is 0 if it is no word."""
    word_hashes, sizes = np.zeros((2, len(tokens)), np.int64)
    # Most tokens are all letters, or a mention or a link. Only the others need the slow patterns.
    is_plain = np.asarray(pc.ascii_is_alpha(tokens))
    is_none = np.any([np.asarray(pc.starts_with(tokens, start)) for start in _NO_WORD_STARTS], axis=0)
    plain, mixed = np.flatnonzero(is_plain), np.flatnonzero(~is_plain & ~is_none)
    mixed = mixed[~np.asarray(pc.match_substring_regex(tokens.take(mixed), _NO_WORD))]
    letters = pc.replace_substring_regex(pc.utf8_lower(tokens.take(mixed)), r"[^\pL\pM]+", "")
    for places, words in (plain, pc.ascii_lower(tokens.take(plain))), (mixed, letters):
        word_hashes[places], sizes[places] = hashes(words.to_pylist()), pc.binary_length(words)
    return word_hashes, sizes * (sizes >= _SHORTEST_WORD)
