"""The members of all stories as columns, with a row for each post that passes a filter."""

from functools import cached_property
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Hashes, Ints, among, keys_of, locate
from ...core.fields import DAY, FOREVER, HOUR, now
from ...core.records import StoredPost
from ...core.stories.members import MIN_POSTS, Members, RowColumns
from ...store import score_columns, standings
from ...store.analyses import stories
from ...store.analyses.post_segments import NotAnalysed, is_analysed
from ...store.base import Store
from ...store.reading import being_removed
from ..database import open_database
from ..filters import Filter
from ..groups.rows import group_page

Counts = NDArray[np.intp]

_PERIODS = (HOUR, DAY, 7 * DAY)
_ENOUGH = 100
"""A rise is measured over the shortest period that holds this many posts."""


class MemberTable:
    """Loads the members in the filter's window, topics and network.

    A story is known by its label, the number in its id. It is listed if it has at least `min_posts` members.
    """

    def __init__(self, store: Store, wanted: Filter, min_posts: int = MIN_POSTS) -> None:
        if not is_analysed(store):
            raise NotAnalysed
        self.store, self.wanted = store, wanted
        rows = stories.read_tallies(store, wanted.span)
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
        """The members' columns, in order of time."""
        self._labels, self._times = rows["story"], rows["at"]
        labels, sizes = np.unique(self._labels, return_counts=True)
        self.stories: Hashes = labels[sizes >= min_posts]
        """The stories' labels, sorted. `sizes` has their numbers of posts."""
        self.sizes: Counts = sizes[sizes >= min_posts]

    def admits(self, rows: RowColumns) -> NDArray[np.bool_]:
        """Marks the members that pass the filter, and whose authors this reader may see."""
        admitted: NDArray[np.bool_] = (rows["at"] >= self.wanted.since) & (rows["at"] < self.wanted.until)
        if len(self._unwanted_scopes):
            admitted &= ~among(rows["scope"], self._unwanted_scopes)
        if len(self._hidden):
            theirs = np.flatnonzero(among(rows["author"], self._hidden))
            until = self._hidden_until[locate(rows["author"][theirs], self._hidden)]
            admitted[theirs[rows["at"][theirs] <= until]] = False
        return admitted

    def shows_words_of(self, post: StoredPost) -> bool:
        """Whether the post has a text whose author, for a retweet the original's, may be shown."""
        hidden_until = self._removing.get(post.written_by or post.author_id, -1)
        return bool(post.content.text) and post.created_at > hidden_until

    @cached_property
    def clock(self) -> int | None:
        """The time of the newest post, not counting posts that are dated in the future."""
        past = np.searchsorted(self._times, now() + HOUR)
        return int(self.rows["at"][past - 1]) if past else None

    @cached_property
    def period(self) -> int:
        """The milliseconds over which a rise is measured."""
        return next((each for each in _PERIODS if len(self._last(each, 0)) >= _ENOUGH), _PERIODS[-1])

    @cached_property
    def groups(self) -> tuple[Hashes, Ints, list[str]]:
        """The keys of all groups' members, the group number of each member, and the groups' ids."""
        with open_database(self.store) as db:
            page = group_page(db, Filter(public=self.wanted.public), limit=10**9)
        found = sorted(page.groups, key=attrgetter("group_id"))
        keys = keys_of([key for group in found for key in group.account_ids])
        numbers = np.arange(len(found)).repeat([group.accounts for group in found])
        return keys, numbers, [group.group_id for group in found]

    @cached_property
    def scores(self) -> score_columns.ScoreColumns:
        return score_columns.read(self.store)

    @cached_property
    def rises(self) -> Counts:
        return self.recent(self.period) - self.recent(self.period, 1)

    def recent(self, period: int, back: int = 0) -> Counts:
        """Each story's posts in the last period, or in the period that lies `back` periods before it."""
        labels = np.sort(self._last(period, back))
        return np.searchsorted(labels, self.stories, "right") - np.searchsorted(labels, self.stories)

    def members(self, places: Counts) -> Members:
        """Reads the members at `places` in full, with the ids of their posts and authors."""
        span = stories.span_of(self._times[places])
        return stories.read_members(self.store, self.rows["key"][places], span)

    def members_of(self, story: int) -> Members:
        """The members of the story with this label."""
        return self.members(np.flatnonzero(self._labels == np.uint64(story)))

    def _last(self, period: int, back: int) -> Hashes:
        end = (self.clock or 0) - back * period
        start, stop = np.searchsorted(self._times, [end - period, end], "right")
        return self._labels[start:stop]
