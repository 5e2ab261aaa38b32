"""A story as a row."""

from collections import Counter, defaultdict
from datetime import datetime

import numpy as np
from msgspec import Struct

from ...core.arrays import among, locate, run_starts
from ...core.fields import HOUR, Network, to_datetime
from ...core.stories.hashing import Hashes
from ...core.stories.members import Role, Rows, story_id
from ...store import stories
from ...store.reading import read_authors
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
    recent_posts: int
    """In the `recent_hours` up to the newest post of any story."""
    rise: int
    """`recent_posts`, less the posts in as many hours before."""
    recent_hours: int
    group_ids: tuple[str, ...]
    """The groups of which two or more accounts posted in it."""


def story_rows(census: Census, chosen: Counts) -> list[StoryRow]:
    """Of those places in `census.stories`, in their order."""
    if not len(chosen):
        return []
    labels = census.stories[chosen]
    places = census.places(labels)
    rows = census.rows.take(places)
    numbers = locate(rows["story"], labels)
    order = np.argsort(3 * numbers + rows["role"], kind="stable")
    firsts = order[run_starts(numbers[order])]
    last_at = np.zeros(len(labels), np.int64)
    np.maximum.at(last_at, numbers, rows["at"])
    retweets = np.bincount(numbers[rows["role"] == Role.RETWEET], minlength=len(labels))
    posters = _distinct(numbers, rows["author"])
    accounts = np.bincount(numbers[posters], minlength=len(labels))
    groups = _groups(census, numbers[posters], rows["author"][posters])
    scopes: list[list[int]] = [[] for _ in chosen]
    for row in _distinct(numbers, rows["scope"]).tolist():
        scopes[numbers[row]].append(int(rows["scope"][row]))
    recent, before = (census.recent(census.period, back)[chosen] for back in (0, 1))

    openings = _openings(census, places[firsts])
    posts = stories.read_live(census.store, [post_id for post_id, _ in openings.values()])
    authors = read_authors(census.store, {post.author_id for post in posts.values()})
    found = []
    for number, label in enumerate(labels.tolist()):
        if label not in openings:  # deleted since the census
            continue
        post_id, author_id = openings[label]
        post, author = posts.get(post_id), authors.get(author_id)
        networks, topics = zip(*(census.scopes[key] for key in scopes[number]), strict=True)
        found.append(
            StoryRow(
                story_id(label),
                tuple(sorted({topic for some in topics for topic in some})),
                tuple(sorted(set(networks))),
                post.content.text if post and census.shows_words_of(post) else None,
                post_id,
                author_id,
                author.handle if author else None,
                to_datetime(int(rows["at"][firsts[number]])),
                to_datetime(int(last_at[number])),
                int(census.sizes[chosen[number]]),
                int(accounts[number]),
                int(retweets[number]),
                int(recent[number]),
                int(recent[number] - before[number]),
                census.period // HOUR,
                tuple(groups[number]),
            )
        )
    return found


def _distinct(numbers: Counts, keys: Hashes) -> Counts:
    """One place for each pair of a story and a key."""
    return np.unique(keys + numbers.astype(np.uint64), return_index=True)[1]


def _groups(census: Census, numbers: Counts, authors: Hashes) -> defaultdict[int, list[str]]:
    """For each story, given a place for each of its accounts."""
    keys, group_ids = census.groups
    grouped = np.flatnonzero(among(authors, keys))
    theirs = (group_ids[place] for place in locate(authors[grouped], keys).tolist())
    found = defaultdict(list)
    for (number, group_id), count in sorted(
        Counter(zip(numbers[grouped].tolist(), theirs, strict=True)).items()
    ):
        if count >= 2:
            found[number].append(group_id)
    return found


def _openings(census: Census, places: Counts) -> dict[int, tuple[str, str]]:
    """The post and author ids of those rows, by story."""
    wanted = _identities(census.rows.take(places))
    members = census.members(places, lambda rows: among(_identities(rows), wanted))
    ids = zip(members.post_ids(), members.author_ids(), strict=True)
    return dict(reversed(list(zip(members.rows["story"].tolist(), ids, strict=True))))


def _identities(rows: Rows) -> Hashes:
    """A tally has no post ids, so a row is known again by the rest."""
    identities: Hashes = (
        rows["story"] + 3 * rows["author"] + (4 * rows["at"] + rows["role"]).astype(np.uint64)
    )
    return identities
