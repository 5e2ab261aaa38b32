"""The accounts that retweet one account."""

from datetime import datetime
from typing import Annotated

import numpy as np
import pyarrow as pa
from msgspec import Meta, Struct, structs

from ...core.arrays import among, hashes, locate, numbered
from ...core.fields import to_datetime
from ..arrays import FILTERED_BY, admitted, is_in, spans, take
from ..columns import Columns
from ..filters import Filter
from ..resolving import require_account
from .profiles import ProfileRow, profile_rows


class Amplifier(ProfileRow, kw_only=True):
    retweets: Annotated[int, Meta(description="Its stored retweets of the account's posts.")]
    first_at: datetime
    last_at: datetime


class Amplifiers(Struct):
    """One page of an account's retweeters: those with the most retweets first, then the earliest."""

    total: int
    retweets: Annotated[int, Meta(description="The retweets by all the amplifiers together.")]
    offset: int
    amplifiers: list[Amplifier]


def read_amplifiers(
    columns: Columns, id_or_handle: str, wanted: Filter, offset: int, limit: int
) -> Amplifiers:
    """Only the retweets that pass the filter are counted. An account's own retweets are left out."""
    account = require_account(columns.store, id_or_handle, public=wanted.public)
    posts = columns.posts
    [author] = hashes([account.id])
    own = posts["key"].to_numpy()[posts["author"].to_numpy() == author]
    retweets = posts.filter(among(posts["retweet_of"].fill_null(0).to_numpy(), own))
    retweets = retweets.select(["author", *FILTERED_BY])
    if (credits := columns.credits) is not None:
        credited = credits.filter(is_in(credits["key"], [author])).select(retweets.schema.names)
        retweets = pa.concat_tables([retweets, credited])
    hidden = columns.accounts.signed_in_only.numbers("key").tolist() if wanted.public else []
    retweets = retweets.filter(admitted(retweets, wanted) & ~is_in(retweets["author"], [author, *hidden]))
    retweeters, keys = numbered(retweets["author"])
    counts = np.bincount(retweeters, minlength=len(keys))
    first, last = spans(retweeters, retweets["created_at"].to_numpy(), len(keys))
    page = np.lexsort((first, -counts))[offset : offset + limit]

    found = locate(keys.to_numpy()[page], columns.accounts.numbers("key"))
    ids = take(columns.accounts.texts("account_id"), found[found >= 0]).to_pylist()
    places = dict(zip(ids, page[found >= 0].tolist(), strict=True))
    rows = []
    for profile in profile_rows(columns.store, ids, wanted):
        at = places[profile.account_id]
        rows.append(
            Amplifier(
                **structs.asdict(profile),
                retweets=int(counts[at]),
                first_at=to_datetime(int(first[at])),
                last_at=to_datetime(int(last[at])),
            )
        )
    return Amplifiers(len(keys), retweets.num_rows, offset, rows)
