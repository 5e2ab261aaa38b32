"""The accounts that retweet one account."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct, structs

from ...store.table.rows import key_of
from ..database import Database
from ..filters import Filter
from ..resolving import require_account
from .figures import Figures
from .rows import ProfileRow, as_row, profile_fields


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


def read_amplifiers(db: Database, id_or_handle: str, wanted: Filter, offset: int, limit: int) -> Amplifiers:
    """Only the retweets that pass the filter are counted. An account's own retweets are left out."""
    key = key_of(require_account(db.store, id_or_handle, public=wanted.public).id)
    retweets = Figures(db, structs.replace(wanted, account=None)).retweets([key])
    retweeters = db.keep(f"""
        SELECT retweeter AS key, count(*) AS retweets, min(created_at) AS first_at, max(created_at) AS last_at
        FROM ({retweets})
        WHERE key = {key} AND retweeter != {key} AND {db.shown_to(wanted.public, "retweeter")}
        GROUP BY retweeter
    """)
    order = "ORDER BY retweets DESC, first_at, key"
    page = db.table(f"FROM {retweeters} {order} LIMIT {limit:d} OFFSET {offset:d}")
    profiles = profile_fields(db, db.profiles_with(page["key"]), public=wanted.public)
    rows = db.rows(f"FROM ({profiles}) JOIN {db.add_unnamed(page)} USING (key) {order}")
    [sums] = db.rows(
        f"SELECT count(*) AS total, coalesce(sum(retweets), 0)::BIGINT AS retweets FROM {retweeters}"
    )
    return Amplifiers(sums["total"], sums["retweets"], offset, [as_row(row, Amplifier) for row in rows])
