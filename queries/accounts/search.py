"""Finds accounts by a part of their handle, and whatever a pasted id or link names, for the search box."""

from difflib import SequenceMatcher
from typing import Annotated

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Meta, Struct

from ...core.arrays import Ints
from ...core.distributions import Column
from ...store.table.rows import key_of
from ..arrays import as_mask, take
from ..columns import Columns
from ..database import open_database
from ..explain import Named, identify
from ..filters import Filter
from ..resolving import NotFound, handle_in
from .credits import with_credited
from .rows import ProfileRow, profile_rows

_LEAST_LIKENESS = 0.75
_MOST_COMPARED = 2000


class Found(Struct):
    named: Annotated[Named | None, Meta(description="What the text is the id, handle or link of.")]
    are_near: Annotated[bool, Meta(description="No handle holds the text, so these are only spelt like it.")]
    total: int
    offset: int
    accounts: Annotated[list[ProfileRow], Meta(description="The same handle first, then by followers.")]


def find(columns: Columns, typed: str, wanted: Filter, offset: int, limit: int) -> Found:
    try:
        named = identify(columns.store, typed, wanted)
    except NotFound:
        named = None
    shown = columns.accounts.where((columns.accounts.numbers("signed_in_only") == 0) | (not wanted.public))
    if columns.credits is not None:
        shown = with_credited(shown, columns.credits)
    part = handle_in(typed).lower()
    handles = pc.utf8_lower(shown.texts("handle"))
    followers = np.nan_to_num(shown.numbers("followers"))
    rows = _containing(handles, part, followers)
    if are_near := not len(rows):
        rows = _spelt_like(handles, part, followers)
    ids = pc.unique(take(shown.texts("account_id"), rows))  # An account has a row on each of its topics.
    with open_database(columns.store) as db:
        keys = list(map(key_of, ids[offset : offset + limit].to_pylist()))
        accounts = profile_rows(db, keys, public=wanted.public)
    return Found(named, are_near, len(ids), offset, accounts)


def _containing(handles: pa.ChunkedArray, part: str, followers: Column) -> Ints:
    """The rows whose handle contains `part`: an exact match first, then by followers."""
    rows = np.flatnonzero(as_mask(pc.match_substring(handles, part)) & bool(part))
    return rows[np.lexsort((-followers[rows], ~as_mask(pc.equal(take(handles, rows), part))))]


def _spelt_like(handles: pa.ChunkedArray, typed: str, followers: Column) -> Ints:
    """The rows with a similar handle. To be quick, it assumes that a typo spares one half of the handle."""
    kept = max((len(typed) - 1) // 2, 2)
    same_end = pc.or_(pc.starts_with(handles, typed[:kept]), pc.ends_with(handles, typed[-kept:]))
    rows = np.flatnonzero(as_mask(same_end) & (len(typed) > kept))
    rows = rows[np.argsort(-followers[rows], stable=True)[:_MOST_COMPARED]]
    likeness = np.array(
        [SequenceMatcher(a=typed, b=each).ratio() for each in take(handles, rows).to_pylist()]
    )
    return rows[np.argsort(-likeness, stable=True)[: np.count_nonzero(likeness >= _LEAST_LIKENESS)]]
