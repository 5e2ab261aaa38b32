"""A profile as signals. More of a signal never makes an account look less genuine.

Nothing here tells one crawl from another: no date, language or page design. The caps keep a quirk of the
training data, such as how old its genuine accounts are, from growing without bound.
"""

from collections.abc import Iterable
from itertools import chain
from math import log

import numpy as np
from numpy.typing import NDArray

from ...core.fields import DAY
from ...core.post import Profile
from ..calibration import Floats

Mask = NDArray[np.bool_]

COUNTS = ("followers", "friends", "statuses")
OPTIONAL = ("favourites", "listed", "age", "bio_length", "default_image")
FIELDS = (*COUNTS, *OPTIONAL, "verified")


def fields(profiles: Iterable[Profile]) -> Floats:
    """A row of FIELDS per profile, with NaN for what is unknown."""
    rows = [
        (
            each.followers,
            each.friends,
            each.statuses,
            each.favourites,
            each.listed,
            None if each.created_at is None else max(each.as_of - each.created_at, 0) / DAY,
            each.bio_length,
            each.default_image,
            each.verified is True,
        )
        for each in profiles
    ]
    return np.fromiter(chain.from_iterable(rows), np.float64).reshape(-1, len(FIELDS))


def known(table: Floats, names: Iterable[str]) -> Mask:
    """A column for each of these fields."""
    return np.asarray(~np.isnan(table[:, [FIELDS.index(name) for name in names]]))


def hiding(table: Floats, names: Iterable[str]) -> Floats:
    return np.where(np.isin(FIELDS, list(names)), np.nan, table)


def distances(table: Floats) -> Floats:
    """Of each of PROFILE_SIGNALS from an ordinary account's. What is unknown is at no distance."""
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
