"""Follows one claim from some words or a link, across the stories that it is in."""

import math
import re
from datetime import UTC, datetime
from operator import attrgetter
from typing import Literal

import numpy as np
import pyarrow as pa
from msgspec import structs

from ...core.stories.ids import parse_story_id, story_id
from ...core.stories.stopwords import stems_of
from ...store.table.rows import key_of
from ..database import Database
from ..filters import BadQuery, Filter, encodable
from ..posts.rows import PostRow, fetch_posts
from ..resolving import NotFound, find_post_id, is_link_to_post
from .explanation import Story, explain_members
from .members import members_of, members_with, resolve_story
from .rise import choose_period
from .rows import StoryRow, story_rows

FoundBy = Literal["words", "most words", "link", "story"]

MAX_LENGTH = 2000
_LINK = re.compile(r"(https?://|([\w-]+\.)+[a-z]+/)\S*", re.IGNORECASE)
_SHORT_STEM, _MOST_WORDS = 4, 30
_SENTENCE, _ENOUGH_WORDS, _ENOUGH_SHARE = 5, 3, 0.65
"""A sentence of this many words also finds posts with so many of them, and this share by weight."""


class Trace(Story):
    """The posts that were found, with their retweets, replies and quotes, explained like one story.

    `story_id` is the story that holds most of them. The spreaders, links and corrections are the main ones,
    in order of time.
    """

    query: str
    found_by: FoundBy
    found_posts: int
    """The posts that have the words or the link, without retweets."""
    earliest_posts: list[PostRow]
    stories: list[StoryRow]
    """The stories that hold most of those posts, each with its own figures, in order of their first posts."""


def trace(db: Database, typed: str, wanted: Filter, limit: int = 10) -> Trace:
    """`typed` is a claim, some words, a link, or a story's id. A link to a stored post leads to its story."""
    typed = encodable(typed).strip()
    if not 0 < len(typed) <= MAX_LENGTH:
        raise BadQuery(f"Give a claim, some words or a link to trace, in up to {MAX_LENGTH:,} characters.")
    if limit < 1:
        raise BadQuery(f"The limit must be at least 1, not {limit}.")
    found_by, keys = _find(db, typed, wanted)
    own = members_with(db, keys)
    # Of the copies of a post that is not stored, the earliest stands for it.
    found = db.keep(f"""
        SELECT key, story, disputes, created_at, author, retweets,
            coalesce(nullif(retweet_of_key, 0), key) AS original, count(*) OVER same - 1 AS copies
        FROM {own} JOIN {db.posts_with("key", keys)} USING (key) WHERE {db.shown_to(wanted.public)}
        WINDOW same AS (PARTITION BY coalesce(nullif(retweet_of_key, 0), key))
        QUALIFY row_number() OVER (same ORDER BY is_retweet, created_at, key) = 1
    """)
    members = _with_reactions(db, found)
    ranked = db.table(f"""
        SELECT member.story FROM {members_with(db, db.table(f"SELECT key FROM {members}")[0])} member
        JOIN {members} traced USING (key) LEFT JOIN story_sizes sizes ON sizes.story = member.story
        GROUP BY member.story
        ORDER BY bool_or(is_stuffed) IS TRUE, sum(traced.weight) DESC, member.story LIMIT {limit}
    """)[0].to_pylist()
    if not ranked:
        raise NotFound(f"No stored post matches {typed!r}.")
    as_one = db.keep(f"SELECT *, {ranked[0]}::BIGINT AS story FROM {members}")
    story = explain_members(db, ranked[0], as_one, wanted, limit)
    if story is None:
        raise NotFound(f"No post that matches {typed!r} passes the filters.")
    story.spreaders.sort(key=lambda each: each.first_at or datetime.min.replace(tzinfo=UTC))
    story.links.sort(key=attrgetter("first_at"))
    story.corrections.sort(key=attrgetter("created_at"))
    earliest = f"SELECT key FROM {found} ORDER BY created_at, key LIMIT {limit}"
    stories = [row for row in story_rows(db, ranked, wanted, choose_period(db, wanted)) if not row.is_hidden]
    return Trace(
        **structs.asdict(story),
        query=typed,
        found_by=found_by,
        found_posts=db.value(f"SELECT count(*) FROM {found}"),
        earliest_posts=fetch_posts(db, earliest, public=wanted.public),
        stories=sorted(stories, key=attrgetter("first_at", "story_id")),
    )


def _find(db: Database, typed: str, wanted: Filter) -> tuple[FoundBy, pa.ChunkedArray]:
    """The keys of the posts whose own text or links match."""
    name = typed
    if is_link_to_post(typed):
        key = key_of(find_post_id(db.store, typed))
        if db.value(f"SELECT key FROM {members_with(db, [key])}") is not None:
            name = story_id(key)
    if parse_story_id(name) is not None:
        members = members_of(db, [resolve_story(db, name)])
        return "story", db.table(f"SELECT key FROM {members} WHERE weight > 0")[0]
    if _LINK.fullmatch(typed):
        return "link", _own_matches(db, Filter(link=typed, public=wanted.public))
    # In a search a comma means "or", but in a claim it does not.
    exact = _own_matches(db, Filter(search=typed.replace(",", " "), public=wanted.public))
    stems = stems_of(typed)[:_MOST_WORDS]
    if '"' in typed or " -" in typed or len(stems) < (_SENTENCE if len(exact) else _ENOUGH_WORDS):
        return "words", exact
    keys = np.union1d(exact.to_numpy(), _with_most_words(db, stems, wanted.public))
    return "words" if len(keys) == len(exact) else "most words", pa.chunked_array([keys], pa.int64())


def _own_matches(db: Database, wanted: Filter) -> pa.ChunkedArray:
    return db.table(f"SELECT key FROM posts WHERE {db.admitting(wanted)} AND (NOT is_retweet OR text != '')")[
        0
    ]


def _with_most_words(db: Database, stems: list[str], public: bool) -> np.ndarray:
    """The keys of the posts that have most of these words. A rare word counts for more."""
    tests = []
    for place, stem in enumerate(stems):
        # RE2 knows word boundaries only in ASCII. A short stem is a whole word, or its plural.
        pattern = stem if not stem.isascii() else rf"\b{stem}" + (r"s?\b" if len(stem) < _SHORT_STEM else "")
        tests.append(f"(regexp_matches(plain, {db.bind(pattern)})::INT << {place})")
    is_shown = db.shown_to(public, "coalesce(written_by_key, author)")
    rows = db.table(f"""
        SELECT key, {" | ".join(tests)} AS words
        FROM (SELECT key, strip_accents(lower(text)) AS plain FROM posts WHERE text != '' AND {is_shown})
    """)
    words = rows["words"].to_numpy()
    scores, counts, total = np.zeros(len(words), np.float32), np.bitwise_count(words), 0.0
    for place in range(len(stems)):
        has_word = words >> place & 1 == 1
        # A word that no post has tells nothing about which of them make the claim.
        weight = math.log(1 + len(words) / has_word.sum()) if has_word.any() else 1.0
        scores[has_word] += weight
        total += weight
    enough = max(_ENOUGH_WORDS, len(stems) // 3)
    return np.asarray(rows["key"].to_numpy()[(scores >= _ENOUGH_SHARE * total) & (counts >= enough)])


def _with_reactions(db: Database, found: str) -> str:
    """The found posts and their retweets, replies and quotes, with the columns of a story's members.

    Each found post makes the claim, unless it is a correction among others that are not.
    """
    originals = f"(SELECT original FROM {found})"
    keys = db.table(f"""
        SELECT key FROM posts WHERE key IN (SELECT key FROM {found}) OR retweet_of_key IN {originals}
            OR reply_to_post_key IN {originals} OR quote_of_key IN {originals}
    """)[0]
    return db.keep(f"""
        SELECT key, member.disputes, (NOT member.disputes)::BIGINT AS sketch_low, 0::BIGINT AS sketch_high,
            coalesce((1.0 + greatest(retweets, copies)) * if(member.disputes, 1e-9, 1), 0)::FLOAT AS weight
        FROM {members_with(db, keys)} member LEFT JOIN {found} USING (key)
    """)
