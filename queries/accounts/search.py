"""Finds accounts by a part of their handle or name, and whatever an id or link names, for the search box."""

from contextlib import suppress
from typing import Annotated

from msgspec import Meta, Struct

from ..database import Database
from ..explain import Named, identify
from ..filters import Filter
from ..resolving import NotFound, handle_in
from .rows import ProfileRow, profile_rows

_LONGEST_NAME = 1024
_MOST_TYPOS = 0.25
"""For each character."""


class Found(Struct):
    named: Annotated[Named | None, Meta(description="What the text is the id, handle or link of.")]
    are_near: Annotated[bool, Meta(description="None holds the text, so these handles are spelt like it.")]
    total: int
    offset: int
    accounts: Annotated[list[ProfileRow], Meta(description="The same handle first, then by followers.")]


def find(db: Database, typed: str, wanted: Filter, offset: int, limit: int) -> Found:
    named = None
    with suppress(NotFound):
        named = identify(db, typed, wanted)
    part = handle_in(typed).lower()
    if not 0 < len(part) <= _LONGEST_NAME:
        return Found(named, False, 0, offset, [])
    shown = db.shown_to(wanted.public, "key")
    if wanted != Filter(public=wanted.public):
        shown += f" AND key IN (SELECT author FROM posts WHERE {db.where_posts(wanted)})"
    text = db.bind(part)
    # After an @ or in a link, it can only be a handle.
    may_be_name = part == typed.strip().lower()
    keys = db.table(f"""
        SELECT key FROM accounts WHERE {shown} AND (
            contains(lower(handle), {text})
            OR ({may_be_name} AND contains(strip_accents(lower(name)), nullif(strip_accents({text}), '')))
        ) ORDER BY lower(handle) = {text} DESC NULLS LAST, followers DESC NULLS LAST, id
    """)[0]
    are_near = len(keys) == 0
    if are_near:
        # To be quick, this assumes that a typo spares one half of the handle.
        half = max((len(part) - 1) // 2, 2)
        start, end = db.bind(part[:half]), db.bind(part[-half:])
        keys = db.table(f"""
            SELECT key, damerau_levenshtein(lower(handle), {text}) AS typos FROM accounts
            WHERE {shown} AND (starts_with(lower(handle), {start}) OR ends_with(lower(handle), {end}))
                AND typos <= {_MOST_TYPOS} * greatest(strlen(handle), strlen({text}))
            ORDER BY typos, followers DESC NULLS LAST, id
        """)[0]
    accounts = profile_rows(db, keys[offset : offset + limit].to_pylist(), public=wanted.public)
    return Found(named, are_near, len(keys), offset, accounts)
