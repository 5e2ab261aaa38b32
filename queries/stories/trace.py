"""Follows one claim from some words or a link, across the stories that it is in."""

import math
import re
from datetime import UTC, datetime
from operator import attrgetter
from typing import Literal

import numpy as np
import pyarrow as pa
from msgspec import structs

from ...core.fields import to_millis
from ...core.stories.ids import parse_story_id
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
_POST_ID = re.compile(r"[0-9]{10,}|at://\S+")
"""A shorter number is more likely a word of the claim."""
_HANDLE, _PHRASE, _EXCLUSION = re.compile(r"@\w+"), re.compile(r'"[^"]*"'), re.compile(r'\s-[\w"#$@]')
_SHORT_STEM, _MOST_WORDS = 4, 30
_SENTENCE, _ENOUGH_WORDS, _ENOUGH_SHARE = 5, 3, 0.65
"""A sentence of this many words also finds posts with so many of its stems, and this share by weight."""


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
    """`typed` is a claim, some words or a link. The id or link of a story or a stored post names a story."""
    typed = encodable(typed).strip()
    if not 0 < len(typed) <= MAX_LENGTH:
        raise BadQuery(f"Give a claim, some words or a link to trace, in up to {MAX_LENGTH:,} characters.")
    if limit < 1:
        raise BadQuery(f"The limit must be at least 1, not {limit}.")
    found_by: FoundBy = "story"
    if (named := _named_story(db, typed)) is not None:
        ranked, members = [named], members_of(db, [named])
        found = _originals(db, db.table(f"SELECT key FROM {members} WHERE weight > 0")[0], wanted.public)
    else:
        found_by, keys = _find(db, typed, wanted.public)
        found = _originals(db, keys, wanted.public)
        members = _with_reactions(db, found)
        ranked = _main_stories(db, members, limit)
        if not ranked:
            raise NotFound(_nothing_found(typed, found_by))
        members = db.keep(f"SELECT *, {ranked[0]}::BIGINT AS story FROM {members}")
    story = explain_members(db, ranked[0], members, wanted, limit)
    if story is None:
        raise NotFound(f"No post that matches {typed!r} passes the filters.")
    if found_by == "story":  # Its posts before the first are too unlike the headline to be given the claim.
        found = db.keep(f"FROM {found} WHERE created_at >= {to_millis(story.first_at)}")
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


def _named_story(db: Database, typed: str) -> int | None:
    """The story that has this id, or the stored post of this link or id."""
    if parse_story_id(typed) is not None:
        return resolve_story(db, typed)
    if not (is_link_to_post(typed) or _POST_ID.fullmatch(typed)):
        return None
    key = key_of(find_post_id(db.store, typed))
    story: int | None = db.value(f"SELECT story FROM {members_with(db, [key])}")
    return story


def _find(db: Database, typed: str, public: bool) -> tuple[FoundBy, pa.ChunkedArray]:
    """The keys of the posts whose own text or links match."""
    if _LINK.fullmatch(typed):
        return "link", _own_matches(db, Filter(link=typed, public=public))
    stems = stems_of(_HANDLE.sub(" ", typed))[:_MOST_WORDS]
    # A pasted post may have quotation marks and dashes, but a search has few words beside its phrases.
    is_sentence = len(_PHRASE.sub("", typed).split()) >= _SENTENCE and not _EXCLUSION.search(typed)
    try:
        # In a search a comma means "or", but in a claim it does not.
        exact = _own_matches(db, Filter(search=typed.replace(",", " "), public=public))
    except BadQuery:
        if not is_sentence or len(stems) < _ENOUGH_WORDS:
            raise
        return "most words", pa.chunked_array([_with_most_words(db, stems, public)], pa.int64())
    is_complete = len(exact) > 0 or '"' in typed or _EXCLUSION.search(typed)
    if len(stems) < _ENOUGH_WORDS or (is_complete and not is_sentence):
        return "words", exact
    keys = np.union1d(exact.to_numpy(), _with_most_words(db, stems, public))
    return "words" if len(keys) == len(exact) else "most words", pa.chunked_array([keys], pa.int64())


def _nothing_found(typed: str, found_by: FoundBy) -> str:
    if is_link_to_post(typed):
        return f"The post {typed!r} is not stored, and no stored post links to it. Trace its words instead."
    return f"No stored post {'links to' if found_by == 'link' else 'has the words'} {typed!r}."


def _originals(db: Database, keys: pa.ChunkedArray, public: bool) -> str:
    """The name of a table of these posts. Of the copies of one that is not stored, it has the earliest."""
    return db.keep(f"""
        SELECT key, story, disputes, created_at, author, retweets,
            coalesce(nullif(retweet_of_key, 0), key) AS original, count(*) OVER same - 1 AS copies
        FROM {members_with(db, keys)} JOIN {db.posts_with("key", keys)} USING (key)
        WHERE {db.shown_to(public)}
        WINDOW same AS (PARTITION BY coalesce(nullif(retweet_of_key, 0), key))
        QUALIFY row_number() OVER (same ORDER BY is_retweet, created_at, key) = 1
    """)


def _main_stories(db: Database, members: str, limit: int) -> list[int]:
    stories: list[int] = db.table(f"""
        SELECT member.story FROM {members_with(db, db.table(f"SELECT key FROM {members}")[0])} member
        JOIN {members} traced USING (key) LEFT JOIN story_sizes sizes ON sizes.story = member.story
        GROUP BY member.story
        ORDER BY bool_or(is_stuffed) IS TRUE, sum(traced.weight) DESC, member.story LIMIT {limit}
    """)[0].to_pylist()
    return stories


def _own_matches(db: Database, wanted: Filter) -> pa.ChunkedArray:
    has_words = "NOT is_retweet OR text != ''"
    return db.table(f"SELECT key FROM posts WHERE {db.where_posts(wanted)} AND ({has_words})")[0]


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
        FROM (
            -- After an underscore, a handle that begins like a word of the claim no longer matches it.
            SELECT key, replace(strip_accents(lower(text)), '@', '_') AS plain
            FROM posts WHERE text != '' AND {is_shown}
        )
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
