"""A story as a row."""

from collections import defaultdict
from datetime import datetime
from math import isnan
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from ...core.arrays import Mask, among, locate, run_starts
from ...core.fields import HOUR, Network, to_datetime
from ...core.ranking import Column
from ...core.scores import Stance
from ...core.stories.hashing import Hashes
from ...core.stories.members import Role, RowColumns, story_id
from ...store import stories
from ...store.reading import read_authors
from ..arrays import distinct_pairs, means
from ..factchecks import factcheck_matches
from .census import Census, Counts


class StoryRow(Struct):
    """The fields of `export stories`. Each counts only the posts that pass the filter."""

    story_id: str
    topics: tuple[str, ...]
    networks: tuple[Network, ...]
    text: str | None
    """Of its first post. None if that is a retweet whose original is deleted or not stored."""
    first_post_id: str
    """The earliest original; failing that a reply or quote, and last a retweet."""
    first_account_id: str
    first_handle: str | None
    first_at: datetime
    last_at: datetime
    posts: int
    """With the retweets."""
    accounts: int
    retweets: int
    denials: int
    questions: int
    """Its replies and quotes whose `stance` is deny, and query."""
    checkworthy: float | None
    """The mean over its posts that are not replies or quotes. A retweet counts with its original's."""
    recent_posts: int
    """In the `recent_hours` up to the newest post of any story."""
    rise: int
    """`recent_posts`, less the posts in as many hours before."""
    recent_hours: int
    group_ids: tuple[str, ...]
    """The groups of which two or more accounts posted in it."""
    factcheck_claim: str | None = None
    """Of a published fact check that it resembles: a match for a person to confirm."""
    factcheck_verdict: str | None = None
    """On that claim, which the story may as well deny."""
    factcheck_url: str | None = None


class Selection:
    """Some stories of a census, by their places in `census.stories`. Each figure is in that order."""

    def __init__(self, census: Census, chosen: Counts) -> None:
        self._census, self.labels = census, census.stories[chosen]
        numbers = locate(census.rows["story"], self.labels)
        self.places = np.flatnonzero(numbers >= 0)
        """Of their rows in the census."""
        self.numbers = numbers[self.places]
        """Which of the stories each of those rows is in."""
        self.roles = self.column("role")

    def column(self, name: str) -> NDArray[Any]:
        return self._census.rows[name].take(self.places)

    def count(self, rows: Mask | Counts) -> Counts:
        return np.bincount(self.numbers[rows], minlength=len(self.labels))

    def distinct(self, name: str) -> Counts:
        """One row for each story and value of that column."""
        pairs = self.column(name) + self.numbers.view(np.uint64)
        return np.flatnonzero(locate(pairs, pairs) == np.arange(len(pairs)))

    def with_stance(self, stance: Stance) -> Counts:
        return self.count(
            self._census.scores.have(self.column("source"), stance) & (self.roles != Role.RETWEET)
        )

    def checkworthy(self) -> Column:
        """NaN stands for unknown."""
        claims = self.roles != Role.REPLY
        scores = self._census.scores.checkworthy_of(self.column("source")[claims])
        return means(self.numbers[claims], scores.astype(np.float64), len(self.labels)).round(4)


def story_rows(census: Census, chosen: Counts) -> list[StoryRow]:
    """Of those places in `census.stories`, in their order."""
    if not len(chosen):
        return []
    selected = Selection(census, chosen)
    labels, numbers, times = selected.labels, selected.numbers, selected.column("at")
    order = np.argsort(3 * numbers + selected.roles, kind="stable")
    firsts = order[run_starts(numbers[order])]
    last_at = np.zeros(len(labels), np.int64)
    np.maximum.at(last_at, numbers, times)
    posters = selected.distinct("author")
    accounts, retweets = selected.count(posters), selected.count(selected.roles == Role.RETWEET)
    denials, questions = selected.with_stance("deny"), selected.with_stance("query")
    checkworthy = [None if isnan(mean) else mean for mean in selected.checkworthy().tolist()]
    groups = _groups(census, numbers[posters], selected.column("author")[posters])
    scopes, scoped = defaultdict(list), selected.distinct("scope")
    for number, key in zip(numbers[scoped].tolist(), selected.column("scope")[scoped].tolist(), strict=True):
        scopes[number].append(census.scopes[key])
    recent, before = (census.recent(census.period, back)[chosen] for back in (0, 1))

    openings = _openings(census, selected.places[firsts])
    posts = stories.read_live(census.store, [post_id for post_id, _ in openings.values()])
    originals = stories.read_live(
        census.store, {post.retweet_of for post in posts.values() if post.retweet_of}
    )
    shown = {key: post.shown_from(originals) for key, post in posts.items()}
    authors = read_authors(census.store, {post.author_id for post in posts.values()})
    found = []
    for number, label in enumerate(labels.tolist()):
        if label not in openings:  # deleted since the census
            continue
        post_id, author_id = openings[label]
        post, author = shown.get(post_id), authors.get(author_id)
        networks, topics = zip(*scopes[number], strict=True)
        found.append(
            StoryRow(
                story_id(label),
                tuple(sorted({topic for some in topics for topic in some})),
                tuple(sorted(set(networks))),
                post.content.text if post and census.shows_words_of(post) else None,
                post_id,
                author_id,
                author.handle if author else None,
                to_datetime(int(times[firsts[number]])),
                to_datetime(int(last_at[number])),
                int(census.sizes[chosen[number]]),
                int(accounts[number]),
                int(retweets[number]),
                int(denials[number]),
                int(questions[number]),
                checkworthy[number],
                int(recent[number]),
                int(recent[number] - before[number]),
                census.period // HOUR,
                tuple(groups[number]),
            )
        )
    matches = factcheck_matches(census.store, [row.story_id for row in found])
    for row in found:
        if match := matches.get(row.story_id):
            row.factcheck_claim, row.factcheck_verdict, row.factcheck_url = (
                match.claim,
                match.verdict,
                match.url,
            )
    return found


def _groups(census: Census, numbers: Counts, authors: Hashes) -> defaultdict[int, list[str]]:
    """For each story, given a place for each of its accounts."""
    keys, groups, group_ids = census.groups
    members = locate(authors, keys)
    numbers, groups, counts = distinct_pairs(numbers[members >= 0], groups[members[members >= 0]])
    found = defaultdict(list)
    for number, group in zip(numbers[counts >= 2].tolist(), groups[counts >= 2].tolist(), strict=True):
        found[number].append(group_ids[group])
    return found


def _openings(census: Census, places: Counts) -> dict[int, tuple[str, str]]:
    """The post and author ids of those rows, by story."""
    wanted = _identities({name: column[places] for name, column in census.rows.items()})
    members = census.members(places, lambda rows: among(_identities(rows), wanted))
    ids = zip(members.post_ids(), members.author_ids(), strict=True)
    return dict(reversed(list(zip(members.rows["story"].tolist(), ids, strict=True))))


def _identities(rows: RowColumns) -> Hashes:
    """A tally has no post ids, so a row is known again by the rest."""
    identities: Hashes = (
        rows["story"] + 3 * rows["author"] + (4 * rows["at"] + rows["role"]).astype(np.uint64)
    )
    return identities
