"""Nearest-centroid clustering of a stream, in a fixed amount of memory.

A text joins the most similar cluster that tells the same story, or founds one. Clusters that turn out to be
the same are merged. A label that was given out never changes.
"""

import math

import numpy as np

from ..arrays import Hashes, Ints, Mask, among, locate
from .crowding import Crowding
from .neighbours import InvertedIndex, Votes
from .similarity import Clusters, Similarity
from .vectors import WIDTH, Indices, Languages, Vectors, Vocabulary, Weights
from .words import Words

CAPACITY = 2**16
"""How many clusters can take new texts. When all slots are in use, small and idle clusters are evicted."""

_WAVES, _MIN_WAVE, _MAX_WAVE = 12, 16, 512
"""A batch is clustered in waves. All texts of a wave are compared at once, and then the centroids move."""
_WAVES_PER_MERGE = 6
_MIN_TERMS = 3
"""A text with fewer words, not counting stop words, makes no claim."""
_EARLY_STRICTNESS = 0.4
"""The least strictness during the waves, so that a new claim founds a cluster and joins no related one."""
_ESTABLISHED = 10
"""A cluster of this many texts takes over the texts of smaller clusters that fit it."""


class Clustering:
    def __init__(self, capacity: int = CAPACITY) -> None:
        self._vocabulary = Vocabulary()
        self._index = InvertedIndex()
        self._similarity = Similarity()
        self._crowding = Crowding()
        # Each cluster has a slot, which is its row in these arrays. Slot 0 stays empty and means no cluster.
        sums = np.zeros((3, capacity), np.float32)
        self._open = Clusters(Vectors.zeros(capacity, WIDTH), np.zeros(capacity), *sums)
        self._labels = np.zeros(capacity, np.uint64)
        self._used = np.zeros(capacity, np.int64)
        self._clock = 0
        self._free = np.arange(1, capacity)

    def assign(self, words: Words, languages: Languages, times: Ints, keys: Hashes, posts: Ints) -> Hashes:
        """Clusters the texts. Returns their labels: the keys of the texts that founded their clusters.

        `posts` is the size of each text's thread so far, retweets aside.
        """
        texts, wordy = self._learn(words, languages, times, posts)
        labels = keys.copy()
        for part in np.array_split(wordy, len(wordy) // (_WAVES * _MAX_WAVE) + 1):
            labels[part] = self._labels[self._cluster(texts.take(part), keys[part])]
        return labels

    def restore(self, words: Words, languages: Languages, times: Ints, labels: Hashes) -> None:
        """Fills a new instance with texts that already have labels. They must be fewer than its capacity."""
        texts, wordy = self._learn(words, languages, times, np.zeros_like(times))
        distinct, numbers = np.unique(labels[wordy], return_inverse=True)
        self._add(self._found(distinct)[numbers], texts.take(wordy))

    def count(self, times: Ints) -> None:
        """Counts the stream's new posts, other than retweets, by their times. Call this before `assign`."""
        self._crowding.count(times)

    def grow(self, labels: Hashes, posts: Ints) -> None:
        """Adds posts, such as late replies, to the clusters with these labels."""
        slots = np.flatnonzero(among(self._labels, labels))
        places = locate(labels, self._labels[slots])
        np.add.at(self._open.posts, slots[places[places >= 0]], posts[places >= 0])

    def _learn(
        self, words: Words, languages: Languages, times: Ints, posts: Ints
    ) -> tuple[Clusters, Indices]:
        """Returns each text as a cluster of one, and the rows of the texts long enough to cluster."""
        vectors = self._vocabulary.learn(words, languages)
        self._crowding.adjust(self._vocabulary.focus)
        return Clusters.of(vectors, times, posts), np.flatnonzero(vectors.terms[:, _MIN_TERMS - 1])

    def _cluster(self, texts: Clusters, keys: Hashes) -> Indices:
        """Returns the slot of each text's cluster."""
        self._clock += 1
        slots = np.zeros(len(keys), np.intp)
        waves = min(math.ceil(len(keys) / _MIN_WAVE), _WAVES)
        self._similarity.strictness = max(self._crowding.level, _EARLY_STRICTNESS)
        for number in range(waves):
            # Each wave is spread over the whole batch, so that a burst's later waves find its cluster.
            rows = np.arange(number, len(keys), waves)
            wave = texts.take(rows)
            placed = self._nearest(wave, self._index.listed(wave.vectors))
            self._used[placed] = self._clock
            placed[placed == 0] = self._found(keys[rows[placed == 0]])
            self._add(placed, wave)
            slots[rows] = placed
            if (number + 1) % _WAVES_PER_MERGE == 0 or number + 1 == waves:
                slots = self._merge(slots, self._open.sizes[slots] > 1)
        self._similarity.strictness = self._crowding.level
        # A text that is still alone has not been compared with its own wave, nor with later clusters.
        slots = self._merge(slots, self._open.sizes[slots] == 1)
        slots = self._merge(slots, self._open.sizes[slots] > 1)
        if self._crowding.level < 0.5:  # In a crowded stream too few texts are misplaced to repay this.
            for start in range(0, len(slots), _MAX_WAVE):
                rows = np.arange(start, min(start + _MAX_WAVE, len(slots)))
                slots[rows] = self._reconsider(texts.take(rows), slots[rows])
        return slots

    def _reconsider(self, texts: Clusters, slots: Indices) -> Indices:
        """Moves texts that were placed before a better cluster had formed. The centroids do not change."""
        votes, sizes = self._index.listed(texts.vectors), self._open.sizes
        is_rival = (votes.slots != slots[votes.rows]) & (sizes[votes.slots] >= _ESTABLISHED)
        rivals = self._nearest(texts, votes.where(is_rival))
        if not len(rows := np.flatnonzero(rivals)):
            return slots
        own = self._similarity.of(texts, rows, self._open.take(slots[rows]))
        rival = self._similarity.of(texts, rows, self._open.take(rivals[rows]))
        rows = rows[(rival > own) | (sizes[slots[rows]] < _ESTABLISHED)]
        np.add.at(self._open.posts, rivals[rows], texts.posts[rows])
        slots[rows] = rivals[rows]
        return slots

    def _merge(self, slots: Indices, chosen: Mask) -> Indices:
        """Folds each chosen cluster into a larger one that tells the same story. Returns the new slots.

        Texts of earlier batches keep their label. Only this batch and later ones get the larger cluster's.
        """
        tried, sizes = np.unique(slots[chosen]), self._open.sizes
        for start in range(0, len(tried), _MAX_WAVE):
            some = tried[start : start + _MAX_WAVE]
            clusters = self._open.take(some)
            votes = self._index.listed(clusters.vectors)
            lead = sizes.take(votes.slots) - clusters.sizes.take(votes.rows)
            is_larger = (lead > 0) | (lead == 0) & (votes.slots < some.take(votes.rows))
            into = self._nearest(clusters, votes.where(is_larger))
            # A cluster may not join another that is itself moving: such chains link unrelated texts.
            folded = np.flatnonzero((into > 0) & ~np.isin(into, some[into > 0]))
            if len(folded):
                self._add(into[folded], clusters.take(folded))
                self._clear(some[folded])
                moved = np.arange(len(sizes), dtype=np.int32)
                moved[some[folded]] = into[folded]
                slots = moved[slots].astype(np.intp)
        return slots

    def _nearest(self, newcomers: Clusters, votes: Votes) -> Indices:
        """For each newcomer, the slot of the closest candidate that it may join, or 0."""
        rows, slots = votes.candidates(len(newcomers.sizes))
        cosines = self._similarity.of(newcomers, rows, self._open.take(slots))
        fits = np.flatnonzero(cosines)
        fits = fits[np.lexsort((-cosines[fits], slots[fits]))]
        rows, slots, cosines = rows[fits], slots[fits], cosines[fits]
        fits = np.flatnonzero(self._has_room(newcomers.take(rows), slots, cosines))
        fits = fits[np.argsort(cosines[fits], kind="stable")]
        nearest = np.zeros(len(newcomers.sizes), np.intp)
        nearest[rows[fits]] = slots[fits]  # the last one wins
        return nearest

    def _has_room(self, newcomers: Clusters, slots: Indices, cosines: Weights) -> Mask:
        """Whether each newcomer is close enough for its cluster's size, counting the newcomers ahead of it.

        The newcomers must be sorted by slot, and within a slot the closest first.
        """
        queued = newcomers.posts.cumsum(dtype=float)
        posts = self._open.posts[slots] + queued - (queued - newcomers.posts)[np.searchsorted(slots, slots)]
        needed = self._crowding.cosines_needed(posts, (newcomers.times / newcomers.sizes).astype(np.int64))
        # This is the cosine of the newcomer's average text. Centroids of loose clusters look too alike.
        has_room: Mask = cosines * newcomers.vectors.norms() / newcomers.lengths >= needed
        return has_room

    def _found(self, labels: Hashes) -> Indices:
        """Opens an empty cluster for each label, evicting idle clusters if need be, and returns the slots.

        The slots ascend, because among equal clusters the index lists the first and a merge keeps the lowest.
        """
        if len(self._free) < len(labels):
            count = max(len(labels), len(self._used) // 16)
            idleness = (self._clock - self._used[1:]) / np.sqrt(np.maximum(self._open.sizes[1:], 1e-9))
            self._free = np.sort(np.argpartition(-idleness, count - 1)[:count]) + 1
            self._clear(self._free)
        slots, self._free = self._free[: len(labels)], self._free[len(labels) :]
        self._labels[slots], self._used[slots] = labels, self._clock
        return slots

    def _clear(self, slots: Indices) -> None:
        vectors = self._open.vectors
        for column in (vectors.terms, vectors.weights, *self._open.numbers(), self._labels):
            column[slots] = 0

    def _add(self, slots: Indices, newcomers: Clusters) -> None:
        """Adds each newcomer to the cluster in its slot, and enters the new centroids in the index."""
        centroids, sizes = self._open.vectors, self._open.sizes
        for sums, more in zip(self._open.numbers(), newcomers.numbers(), strict=True):
            np.add.at(sums, slots, more)
        self._used[slots] = self._clock
        is_alone = sizes[slots] == newcomers.sizes
        alone, joining = np.flatnonzero(is_alone), np.flatnonzero(~is_alone)
        centroids.terms[slots[alone]], centroids.weights[slots[alone]] = newcomers.vectors.take(alone)
        grown, numbers = np.unique(slots[joining], return_inverse=True)
        centroids.terms[grown], centroids.weights[grown] = centroids.take(grown).plus(
            numbers, newcomers.vectors.take(joining)
        )
        changed = np.append(slots[alone][::-1], grown)
        self._index.enter(changed, centroids.take(changed), sizes[changed])
