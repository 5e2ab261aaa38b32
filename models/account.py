"""`predicted_class`: an account's credibility class, from the BiLSTM of Lyras et al. (2021).

The network reads the last lemmas of the account's newest posts, and its counts. Besides a class it estimates
the account's standing, which `core/predicted_class.py` cuts by each topic's scale. Training and serving share
the `Encoder` that makes its inputs.
"""

import struct
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..core.arrays import expand
from ..core.model_inputs import AccountInputs
from ..core.predicted_class import STANDING_COLUMNS
from ..core.scores import AccountView
from .arrays import Mask, as_floats
from .part import AccountModel, Part
from .text import TAGS, Lemmatizer, Lexicon, Token, WordBatch, WordCache

NETWORK_FILE = "network.onnx"
SETTINGS_FILE = "settings.json"

CLASSES = 5
OUTPUTS = CLASSES + len(STANDING_COLUMNS)

PROFILE_COUNTS = ("listed", "statuses", "favourites", "verified")
FORMULA_COUNTS = ("followers", "friends", "posts", "retweet_rate")
COUNTS = PROFILE_COUNTS + FORMULA_COUNTS

PADDING, RARE_WORD, FIRST_WORD = 0, 1, 2

_BATCH_SIZE = 256
_TAG_NUMBERS = {tag: number for number, tag in enumerate(TAGS)}
_pack_word_and_tag = cache(struct.Struct("ii").pack)
"""Cached so that the lexicon's words share a few hundred objects."""


class Settings(msgspec.Struct, frozen=True):
    vocabulary: list[str]
    """Lemmas, commonest first."""
    history_depth: int
    max_tokens: int
    known_words_only: bool = False
    """Whether to skip words that are not in the lexicon, which needs no spaCy and is much faster."""


@dataclass(frozen=True)
class Features:
    """The features of a batch. Each array has one row for each account."""

    words: NDArray[np.int32]
    """The ids of the newest lemmas, oldest first, followed by padding."""
    tags: NDArray[np.float32]
    """How often each part of speech occurs, in the order of TAGS."""
    counts: NDArray[np.float32]
    """The account's counts, in the order of COUNTS. An unknown count is NaN."""

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, rows: NDArray[Any] | slice) -> Self:
        return type(self)(self.words[rows], self.tags[rows], self.counts[rows])

    def lengths(self) -> NDArray[np.intp]:
        lengths: NDArray[np.intp] = np.count_nonzero(self.words, axis=1)
        return lengths

    def without(self, hidden: Collection[str]) -> Self:
        """Returns a copy in which the named counts are unknown."""
        return self.masked(np.array([name in hidden for name in COUNTS]))

    def masked(self, mask: Mask) -> Self:
        return replace(self, counts=np.where(mask, np.float32("nan"), self.counts))

    def inputs(self) -> dict[str, NDArray[Any]]:
        """Returns the network's inputs. Each count has a flag that says whether it is unknown.

        The counts enter as logarithms, because those turn the products and ratios of Eq. 7 into sums.
        """
        column = dict(zip(COUNTS, np.log1p(self.counts).T, strict=True))
        followers = column["followers"]
        posts = np.log(self.counts[:, COUNTS.index("posts")])
        numbers = [
            *((column[name] - 5) / 2 for name in ("statuses", "favourites", "followers", "friends")),
            *(column[name] for name in ("verified", "retweet_rate")),
            column["listed"] / 2 - 1,
            posts,
            followers - column["friends"],
            (followers - posts - 5) / 2,
        ]
        known = np.nan_to_num(np.column_stack(numbers))
        return {
            "words": self.words[:, : self.lengths().max(initial=1)],
            "tags": np.log1p(self.tags) / 2,
            "numbers": np.hstack([known, np.isnan(self.counts)], dtype=np.float32),
        }

    def predict_with(self, network: Callable[[dict[str, NDArray[Any]]], Any]) -> NDArray[np.float32]:
        """Returns the class probabilities and then the standing, which is NaN if the network has none.

        Rows of similar length run together, to save work on padding.
        """
        outputs = np.full((len(self), OUTPUTS), np.nan, np.float32)
        inputs, lengths = self.inputs(), self.lengths()
        order = np.argsort(lengths)
        for start in range(0, len(self), _BATCH_SIZE):
            rows = order[start : start + _BATCH_SIZE]
            batch = {name: values[rows] for name, values in inputs.items()}
            batch["words"] = batch["words"][:, : lengths[rows].max(initial=1)]
            output = network(batch)
            outputs[rows, : output.shape[1]] = output
        return outputs


class Encoder:
    """Turns account views into `Features`."""

    def __init__(self, lemmatizer: Lemmatizer, settings: Settings) -> None:
        self._settings = settings
        self._ids = {lemma: number for number, lemma in enumerate(settings.vocabulary, FIRST_WORD)}
        self._codes: Callable[[bytes], bytes | None]
        if settings.known_words_only:
            lexicon = lemmatizer.lexicon
            self._codes = {word.encode(): self._pack(lexicon.token(word)) for word in lexicon.tags}.get
        else:
            by_word = WordCache(lambda word: b"".join(map(self._pack, lemmatizer.split_word(word))))
            self._codes = by_word.__getitem__

    def __call__(self, views: Sequence[AccountView]) -> Features:
        return self.of_inputs(AccountInputs.of(views))

    def of_inputs(self, inputs: AccountInputs) -> Features:
        inputs = inputs.newest(self._settings.history_depth)
        _, post_rows = expand(inputs.starts, inputs.ends)
        texts = inputs.posts["text"].take(post_rows)
        ends = (inputs.ends - inputs.starts).cumsum()
        texts = pc.binary_join(pa.ListArray.from_arrays(np.append(0, ends), texts), " ")
        if self._settings.known_words_only:
            words = WordBatch.without_punctuation(texts)
        else:
            words = WordBatch.of([text.lower() for text in texts.to_pylist()])
        codes, offsets = words.encode(self._codes)
        ids, tags = codes.reshape(-1, 2).T
        rows = np.repeat(np.arange(len(inputs)), np.diff(offsets) // 2)
        tag_counts = np.bincount(rows * len(TAGS) + tags, minlength=len(inputs) * len(TAGS))
        is_word = ids != PADDING
        return Features(
            words=_newest(ids[is_word], rows[is_word], len(inputs), self._settings.max_tokens),
            tags=tag_counts.reshape(-1, len(TAGS)).astype(np.float32),
            counts=_counts(inputs.subjects),
        )

    def _pack(self, token: Token) -> bytes:
        """Packs a token's word id and tag for `WordBatch.encode`."""
        number = self._ids.get(token.lemma, RARE_WORD) if is_content(token) else PADDING
        return _pack_word_and_tag(number, _TAG_NUMBERS[token.tag])


def is_content(token: Token) -> bool:
    """Stop words, punctuation and symbols are not content: only their part of speech is counted."""
    return not token.is_stop and token.tag not in ("PUNCT", "SYM")


def _counts(accounts: pa.RecordBatch) -> NDArray[np.float32]:
    columns = {name: as_floats(accounts[name]) for name in COUNTS[:-1]}
    columns["posts"] = np.where(columns["posts"] > 0, columns["posts"], np.nan)
    originals = np.maximum(as_floats(accounts["originals"]), 1)
    columns["retweet_rate"] = as_floats(accounts["retweets"]) / originals
    return np.column_stack(list(columns.values())).astype(np.float32)


def _newest(ids: NDArray[Any], rows: NDArray[Any], height: int, width: int) -> NDArray[np.int32]:
    """Returns a padded matrix of each row's last `width` ids. `rows` gives each id's row, and is sorted."""
    lengths = np.bincount(rows, minlength=height)
    first_kept = np.cumsum(lengths) - np.minimum(lengths, width)
    columns = np.arange(len(ids)) - first_kept[rows]
    kept = columns >= 0
    newest = np.full((height, width), PADDING, np.int32)
    newest[rows[kept], columns[kept]] = ids[kept]
    return newest


class ClassModel(AccountModel):
    columns = ("predicted_class", *STANDING_COLUMNS)

    def __init__(self, part: Part) -> None:
        settings = part.data(SETTINGS_FILE, Settings)
        self.history_depth = settings.history_depth
        self.encode = Encoder(Lemmatizer(Lexicon.of(part)), settings)
        self._network = part.network(NETWORK_FILE)

    def score(self, inputs: AccountInputs) -> dict[str, pa.Array]:
        return dict(zip(self.columns, self.predict(self.encode.of_inputs(inputs)), strict=True))

    def predict(self, features: Features) -> list[pa.Array]:
        """Returns an array for each of `columns`."""
        outputs = self.outputs(features)
        # Two decimals are a thousandth of a class's width, and compress well.
        standing = outputs[:, CLASSES:].T.astype(np.float64).round(2)
        classes = pa.array(outputs[:, :CLASSES].argmax(axis=1) + 1)
        return [classes, *(pa.array(each, mask=np.isnan(each)) for each in standing)]

    def outputs(self, features: Features) -> NDArray[np.float32]:
        return features.predict_with(lambda inputs: self._network(**inputs))
