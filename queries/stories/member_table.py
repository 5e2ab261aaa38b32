"""The members of all stories that pass a filter, as columns."""

from collections.abc import Iterable
from functools import cached_property
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Ints, among, locate
from ...core.fields import DAY, FOREVER, HOUR, now
from ...core.records import StoredPost
from ...core.stories.hashing import Hashes, keys_of
from ...core.stories.members import MIN_POSTS, NOBODY, Members, RowColumns, scope_key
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
    def __init__(
        self,
        store: Store,
        wanted: Filter,
        tallies: Iterable[stories.Tally] | None = None,
        min_posts: int = MIN_POSTS,
    ) -> None:
        self.store, self.wanted = store, wanted
        self.span = min(max(wanted.since, 0), FOREVER) << 16, min(max(wanted.until, 0), FOREVER + 1) << 16
        """The positions between which the members lie."""
        if tallies is None:
            if not is_analysed(store):
                raise NotAnalysed
            tallies = stories.scan_tallies(store, *self.span) if stories.has_stories(store) else ()
        pages = list(tallies)
        self.scopes = {scope_key(each): each for each in {scope for page in pages for scope in page.scopes}}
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
        if wanted.public and has_bluesky:  # Only there can an account ask for it.
            shy = standings.read(store).signed_in_only.texts("account_id")
            removing |= dict.fromkeys(shy.to_pylist(), FOREVER)
        self._removing = removing
        self._hidden, self._hidden_until = keys_of(list(removing)), np.array(list(removing.values()))

        rows, self._page_ends = stories.join_tallies(pages), np.array([page.end for page in pages], np.uint64)
        self._pages = np.arange(len(pages), dtype=np.int32).repeat([page.size for page in pages])
        if not (admitted := self.admits(rows)).all():
            rows = {name: column[admitted] for name, column in rows.items()}
            self._pages = self._pages[admitted]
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

    def members(self, places: Counts, chosen: stories.Choice) -> Members:
        """With their ids: the chosen members of the pages that hold those rows."""
        if not len(places):
            return NOBODY
        pages = self._page_ends[np.unique(self._pages[places])].tolist()
        return stories.read_members(self.store, pages, lambda rows: chosen(rows) & self.admits(rows))

    def _last(self, period: int, back: int) -> Hashes:
        end = (self.clock or 0) - back * period
        start, stop = np.searchsorted(self._times, [end - period, end], "right")
        return self._labels[start:stop]
