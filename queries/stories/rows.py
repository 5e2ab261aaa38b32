"""The row of a story: its figures, its first post, its groups and its fact check."""

from collections import defaultdict
from datetime import datetime
from math import isnan
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from ...core.arrays import locate, run_starts
from ...core.fields import HOUR, Network, to_datetime
from ...core.post_columns import Scope
from ...core.stories.members import story_id
from ...store.reading import Author, read_authors, read_live
from ..arrays import distinct_pairs, spans
from ..filters import STORY_COUNTS
from .factchecks import factcheck_matches
from .figures import StoryFigures
from .member_table import Counts, MemberTable


class StoryRow(Struct):
    """The fields of `export stories`. Each counts only the posts that pass the filter."""

    story_id: str
    topics: tuple[str, ...]
    networks: tuple[Network, ...]
    text: str | None
    """The text of its first post. None if that is a retweet whose original is deleted or not stored."""
    first_post_id: str
    """The earliest original; failing that a reply or quote, and last a retweet."""
    first_account_id: str
    first_handle: str | None
    first_at: datetime
    last_at: datetime
    posts: int
    """Its posts, retweets included."""
    accounts: int
    retweets: int
    denials: int
    questions: int
    """Its replies and quotes whose `stance` is deny, and query."""
    checkworthy: float | None
    """The mean over its posts that are not replies or quotes. A retweet counts with its original's."""
    recent_posts: int
    """Its posts in the `recent_hours` up to the newest post of any story."""
    rise: int
    """`recent_posts`, less the posts in as many hours before."""
    recent_hours: int
    group_ids: tuple[str, ...]
    """The groups of which two or more accounts posted in it."""
    factcheck_claim: str | None
    """The claim of a published fact check that the story resembles, for a person to confirm."""
    factcheck_verdict: str | None
    """The verdict on that claim. The story may deny the claim as well as repeat it."""
    factcheck_url: str | None


class _FirstPost(NamedTuple):
    post_id: str
    author_id: str
    at: int


def story_rows(table: MemberTable, chosen: Counts) -> list[StoryRow]:
    """The rows of the stories at the `chosen` places in `table.stories`, in that order."""
    if not len(chosen):
        return []
    selected = StoryFigures(table, chosen)
    numbers, times = selected.numbers, selected.column("at")
    # Within each story: originals, then replies, then retweets, each in order of time.
    order = np.argsort(3 * numbers + selected.roles, kind="stable")
    first_posts = _first_posts(table, selected.places[order[run_starts(numbers[order])]])
    last_at = spans(numbers, times, len(chosen))[1].tolist()
    counts = {name: getattr(selected, name).tolist() for name in STORY_COUNTS}
    checkworthy = [None if isnan(mean) else mean for mean in selected.checkworthy.tolist()]
    scopes, groups = _scopes(table, selected), _groups(table, selected)
    texts = _texts(table, [post.post_id for post in first_posts.values()])
    authors = read_authors(table.store, {post.author_id for post in first_posts.values()})
    matches = factcheck_matches(table.store, list(map(story_id, first_posts)))
    found = []
    for number, label in enumerate(selected.labels.tolist()):
        if not (first := first_posts.get(label)):  # It was deleted after the table was read.
            continue
        match = matches.get(story_id(label))
        found.append(
            StoryRow(
                story_id=story_id(label),
                topics=tuple(sorted({topic for _, topics in scopes[number] for topic in topics})),
                networks=tuple(sorted({network for network, _ in scopes[number]})),
                text=texts.get(first.post_id),
                first_post_id=first.post_id,
                first_account_id=first.author_id,
                first_handle=authors.get(first.author_id, Author()).handle,
                first_at=to_datetime(first.at),
                last_at=to_datetime(last_at[number]),
                **{name: values[number] for name, values in counts.items()},
                checkworthy=checkworthy[number],
                recent_hours=table.period // HOUR,
                group_ids=tuple(groups[number]),
                factcheck_claim=match.claim if match else None,
                factcheck_verdict=match.verdict if match else None,
                factcheck_url=match.url if match else None,
            )
        )
    return found


def _texts(table: MemberTable, post_ids: list[str]) -> dict[str, str]:
    """The texts that may be shown, by post id. A retweet shows its original's text."""
    posts = read_live(table.store, post_ids)
    originals = read_live(table.store, {post.retweet_of or "" for post in posts.values()})
    shown = {key: post.shown_from(originals) for key, post in posts.items()}
    return {key: post.content.text for key, post in shown.items() if table.shows_words_of(post)}


def _scopes(table: MemberTable, selected: StoryFigures) -> defaultdict[int, list[Scope]]:
    rows = selected.distinct("scope")
    found = defaultdict(list)
    for number, key in zip(
        selected.numbers[rows].tolist(), selected.column("scope")[rows].tolist(), strict=True
    ):
        found[number].append(table.scopes[key])
    return found


def _groups(table: MemberTable, selected: StoryFigures) -> defaultdict[int, list[str]]:
    keys, groups, group_ids = table.groups
    numbers = selected.numbers[selected.posters]
    members = locate(selected.column("author")[selected.posters], keys)
    numbers, groups, counts = distinct_pairs(numbers[members >= 0], groups[members[members >= 0]])
    found = defaultdict(list)
    for number, group in zip(numbers[counts >= 2].tolist(), groups[counts >= 2].tolist(), strict=True):
        found[number].append(group_ids[group])
    return found


def _first_posts(table: MemberTable, places: Counts) -> dict[int, _FirstPost]:
    """Reads the ids of the members at `places`, and returns them by story label."""
    members = table.members(places)
    found = map(_FirstPost, members.post_ids(), members.author_ids(), members.rows["at"].tolist())
    return dict(reversed(list(zip(members.rows["story"].tolist(), found, strict=True))))
