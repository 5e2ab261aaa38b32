"""The members of all stories that pass a filter, as columns."""

from functools import cached_property
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Hashes, Ints, among, keys_of, locate
from ...core.fields import DAY, FOREVER, HOUR, now
from ...core.records import StoredPost
from ...core.stories.members import MIN_POSTS, Members, RowColumns
from ...store import score_columns, standings, stories
from ...store.base import Store
from ...store.post_segments import NotAnalysed, is_analysed
from ...store.reading import being_removed
from ..filters import Filter
from ..groups.rows import visible_groups

Counts = NDArray[np.intp]

_PERIODS = (HOUR, DAY, 7 * DAY)
_ENOUGH = 100
"""Posts in the last period, for a rise to mean something. A slower stream gets a longer period."""


class MemberTable:
    def __init__(self, store: Store, wanted: Filter, min_posts: int = MIN_POSTS) -> None:
        if not is_analysed(store):
            raise NotAnalysed
        self.store, self.wanted = store, wanted
        self.span = wanted.since, wanted.until
        rows = stories.read_tallies(store, self.span)
        self.scopes = stories.read_scopes(store)
        self._unwanted_scopes = np.array(
            [
                key
                for key, (network, topics) in self.scopes.items()
                if not any(wanted.admits_topic(network, topic) for topic in topics)
            ],
            np.uint64,
        )
        removing = being_removed(store)
        has_bluesky = any(network == "bluesky" for network, _ in self.scopes.values())
        if wanted.public and has_bluesky:  # Only on Bluesky can an account ask for a signed-in reader.
            private = standings.read(store).signed_in_only.texts("account_id")
            removing |= dict.fromkeys(private.to_pylist(), FOREVER)
        self._removing = removing
        self._hidden, self._hidden_until = keys_of(list(removing)), np.array(list(removing.values()))

        if not (admitted := self.admits(rows)).all():
            rows = {name: column[admitted] for name, column in rows.items()}
        self.rows = rows
        """In order of time."""
        self._labels, self._times = rows["story"], rows["at"]
        labels, sizes = np.unique(self._labels, return_counts=True)
        self.stories: Hashes = labels[sizes >= min_posts]
        """In order."""
        self.sizes: Counts = sizes[sizes >= min_posts]

    def admits(self, rows: RowColumns) -> NDArray[np.bool_]:
        admitted: NDArray[np.bool_] = (rows["at"] >= self.wanted.since) & (rows["at"] < self.wanted.until)
        if len(self._unwanted_scopes):
            admitted &= ~among(rows["scope"], self._unwanted_scopes)
        if len(self._hidden):
            theirs = np.flatnonzero(among(rows["author"], self._hidden))
            until = self._hidden_until[locate(rows["author"][theirs], self._hidden)]
            admitted[theirs[rows["at"][theirs] <= until]] = False
        return admitted

    def shows_words_of(self, post: StoredPost) -> bool:
        """A retweet holds no words, or a copy of another account's."""
        hidden_until = self._removing.get(post.written_by or post.author_id, -1)
        return bool(post.content.text) and post.created_at > hidden_until

    @cached_property
    def clock(self) -> int | None:
        """The time of the newest post. One that is dated in the future does not count."""
        past = np.searchsorted(self._times, now() + HOUR)
        return int(self.rows["at"][past - 1]) if past else None

    @cached_property
    def period(self) -> int:
        """Over which a rise is measured."""
        return next((each for each in _PERIODS if len(self._last(each, 0)) >= _ENOUGH), _PERIODS[-1])

    @cached_property
    def groups(self) -> tuple[Hashes, Ints, list[str]]:
        """The keys of the accounts that are in a group, the number of each one's group, and all ids."""
        found = sorted(visible_groups(self.store, public=self.wanted.public), key=attrgetter("id"))
        keys = keys_of([key for group in found for key in group.account_ids])
        numbers = np.arange(len(found)).repeat([group.accounts for group in found])
        return keys, numbers, [group.id for group in found]

    @cached_property
    def scores(self) -> score_columns.ScoreColumns:
        return score_columns.read(self.store)

    @cached_property
    def rises(self) -> Counts:
        return self.recent(self.period) - self.recent(self.period, 1)

    def recent(self, period: int, back: int = 0) -> Counts:
        """Each story's posts in the last period, or in one that many periods earlier."""
        labels = np.sort(self._last(period, back))
        return np.searchsorted(labels, self.stories, "right") - np.searchsorted(labels, self.stories)

    def places(self, chosen: Hashes) -> Counts:
        """Of those stories' rows."""
        return np.flatnonzero(among(self._labels, chosen))

    def members(self, places: Counts) -> Members:
        """Those rows with all their fields and ids, in order of time."""
        span = stories.span_of(self._times[places])
        return stories.read_members(self.store, self.rows["key"][places], span)

    def members_of(self, story: int) -> Members:
        """The members of the story with this label."""
        label = np.array([story], np.uint64)
        return self.members(self.places(label), lambda rows: rows["story"] == label[0])

    def _last(self, period: int, back: int) -> Hashes:
        end = (self.clock or 0) - back * period
        start, stop = np.searchsorted(self._times, [end - period, end], "right")
        return self._labels[start:stop]
