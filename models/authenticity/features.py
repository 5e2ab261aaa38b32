"""Turns profiles into the model's signals, each oriented so that a higher value looks more genuine.

No signal uses a date, a language or a page design, which would only identify the crawl that an example came
from. Signals are capped, so that a quirk of the training data cannot dominate a score.
"""

from collections.abc import Iterable
from math import log

import numpy as np
import pyarrow as pa

from ...core.columns import to_columns
from ...core.fields import DAY
from ...core.post import Profile
from ..arrays import Floats, Mask, as_floats, as_mask

COUNTS = ("followers", "friends", "statuses")
OPTIONAL = ("favourites", "listed", "age", "bio_length", "default_image")
FIELDS = (*COUNTS, *OPTIONAL, "verified")


def fields(profiles: pa.RecordBatch) -> Floats:
    """Returns a row of FIELDS for each profile, with NaN for unknown values."""
    age = np.maximum(as_floats(profiles["as_of"]) - as_floats(profiles["created_at"]), 0) / DAY
    derived = {"age": age, "verified": as_mask(profiles["verified"])}
    return np.column_stack(
        [derived[name] if name in derived else as_floats(profiles[name]) for name in FIELDS]
    )


def fields_of(profiles: Iterable[Profile]) -> Floats:
    names = [name for name in (*FIELDS, "as_of", "created_at") if name != "age"]
    return fields(pa.record_batch(to_columns(list(profiles), Profile, names)))


def known(table: Floats, names: Iterable[str]) -> Mask:
    """Returns a mask with a column for each named field, True where its value is known."""
    return np.asarray(~np.isnan(table[:, [FIELDS.index(name) for name in names]]))


def hiding(table: Floats, names: Iterable[str]) -> Floats:
    """Returns a copy of the table in which the named fields are unknown."""
    return np.where(np.isin(FIELDS, list(names)), np.nan, table)


def deviations(table: Floats) -> Floats:
    """Returns each of PROFILE_SIGNALS minus an ordinary account's value, or 0 where it is unknown."""
    found: Floats = np.array(list(_signals(table).values())).T - ORDINARY
    found[np.isnan(found)] = 0
    return found


def _signals(table: Floats) -> dict[str, Floats]:
    followers, friends, statuses, favourites, listed, age, bio_length = np.log1p(table[:, :-2]).T
    return {
        "followers": followers,
        "first_followers": np.minimum(followers, log(100)),
        "large_audience": np.maximum(followers - np.maximum(friends, log(1000)), 0),
        "followers_per_post": np.minimum(followers - statuses + 2, 0),
        "first_friends": np.minimum(friends, log(100)),
        "friends_per_post": np.minimum(friends - statuses + 3, 0),
        "few_friends": np.minimum(log(500) - friends, 0),
        "followed_back": np.minimum(followers - friends, 0),
        "no_mass_following": np.minimum(np.maximum(followers - 1, log(1000)) - friends, 0),
        "follows_slowly": np.minimum(age - friends, 0),
        "posts": np.minimum(statuses, log(5000)),
        "posts_per_friend": np.minimum(statuses - friends, 1),
        "posts_slowly": np.minimum(log(5) + age - statuses, 0),
        "likes": favourites,
        "first_likes": np.minimum(favourites, log(100)),
        "likes_per_post": np.minimum(favourites - statuses, 0),
        "listed": listed,
        "age": np.minimum(age, log(730)),
        "description": np.minimum(bio_length, log(30)),
        "picture": 1 - table[:, -2],
        "badge": table[:, -1],
    }


_ORDINARY = _signals(np.array([[200, 200, 2000, 100, 1, 730, 30, 0, 0]], np.float64))  # as FIELDS
PROFILE_SIGNALS, ORDINARY = tuple(_ORDINARY), np.concatenate(list(_ORDINARY.values()))
