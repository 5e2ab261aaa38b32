"""The rows in which accounts are shown: with every score on one topic, or with only their profile."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from ...core.equations import EQUATIONS
from ...core.fields import Network, to_datetime
from ...core.labels import Verdict
from ...core.scores import ACCOUNT_COLUMNS, AccountScores, PostScores
from ..database import Database
from ..filters import ACCOUNT_NUMBERS, REACH, Filter
from ..groups.members import add_group_members
from ..labels import label_table
from ..rows import Rows
from .figures import Figures, Keys

Row = TypeVar("Row", bound=Struct)
S = TypeVar("S", AccountScores, PostScores)

ONLY_RETWEETED = "known only from retweets of it"
NOT_SCORED = "not scored yet"
_TIMES = "created_at", "labelled_at", "first_at", "last_at"
_URL = """CASE
    WHEN network = 'bluesky' AND starts_with(id, 'did:') THEN 'https://bsky.app/profile/' || id
    WHEN network = 'x' AND regexp_full_match(handle, '\\w{1,50}') THEN 'https://x.com/' || handle
    WHEN network = 'x' AND regexp_full_match(id, '[0-9]+') THEN 'https://x.com/i/user/' || id
END"""
_OF_PROFILE = f"""key, id AS account_id, handle, name, network, {_URL} AS url, description, created_at,
    verified, followers, group_id, label, label_note, labelled_at"""


def unscored(scores: type[S], reason: str = NOT_SCORED) -> S:
    """Scores that are all None, each with this reason."""
    blank = scores()
    for name in scores.__struct_fields__:
        if name.endswith("_reason"):
            setattr(blank, name, reason)
    return blank


class AccountRow(AccountScores, omit_defaults=False):
    """The fields of `export accounts`. The models' scores come last."""

    account_id: str
    handle: str | None
    network: Network
    topic: str
    posts: int
    followers: int | None
    friends: int | None
    verified: bool | None
    retweet_rate: float
    url: str | None
    statuses: int | None
    favourites: int | None
    listed: int | None
    created_at: datetime | None
    description: str | None
    link: str | None
    cred_rt: float | None = None
    utility_rt: float | None = None
    cred_social: float | None = None
    balance_social: float | None = None
    cred_social_topic: float | None = None
    focus: float | None = None
    raw: float | None = None
    credibility: float | None = None
    credibility_class: int | None = None
    credibility_reason: str | None = None
    retweets_received: int | None = None
    retweeters: int | None = None
    inauthentic_retweeters: float | None = None
    link_rating: float | None = None
    group_id: str | None = None
    label: Verdict | None = None
    label_note: str | None = None
    labelled_at: datetime | None = None
    name: str | None = None
    scored_retweeters: int | None = None
    """The retweeters that have an authenticity, of which `inauthentic_retweeters` is a share."""


class ProfileRow(Struct, kw_only=True):
    account_id: str
    handle: str | None
    name: str | None
    network: Network
    url: str | None
    description: str | None
    created_at: datetime | None
    verified: bool | None
    followers: int | None
    posts: Annotated[int, Meta(description="Stored posts, on all topics.")]
    authenticity: float | None
    authenticity_reason: str | None
    group_id: str | None
    label: Verdict | None = None
    label_note: str | None = None
    labelled_at: datetime | None = None


def account_rows(db: Database, keys: Sequence[int], wanted: Filter) -> list[AccountRow]:
    """A row for each of these accounts on each of its topics that passes the filter, in that order."""
    found = db.rows(f"FROM ({account_fields(Figures(db, wanted), keys, with_retweeted=True)}) ORDER BY topic")
    places = {key: place for place, key in enumerate(keys)}
    found.sort(key=lambda row: places[row["key"]])
    return [as_row(row, AccountRow) for row in found]


def account_fields(
    figures: Figures, keys: Keys = None, *, with_retweeted: bool = False, also: str = ""
) -> str:
    """A query for the `key` and the fields of `AccountRow`. Times are milliseconds.

    The filter's conditions are not applied. `also` lists more columns of `Figures.query`.
    """
    no_post = "no post in this window" if figures.wanted.has_window else ONLY_RETWEETED
    rows = figures.query(ACCOUNT_NUMBERS, keys, with_retweeted=with_retweeted)
    return f"""
        SELECT {_OF_PROFILE}, topic, posts, friends, retweet_rate, statuses, favourites, listed, link,
            scored_retweeters,
            {", ".join((*EQUATIONS, "raw", "credibility", "credibility_class", *REACH, "link_rating"))},
            {", ".join(ACCOUNT_COLUMNS)}, model, {_authenticity_reason("stored_posts")},
            CASE
                WHEN credibility IS NOT NULL THEN NULL
                WHEN stored_posts = 0 THEN '{ONLY_RETWEETED}'
                WHEN topic_posts = 0 THEN '{no_post}'
                WHEN followers IS NULL OR friends IS NULL THEN 'follower or friend count unknown'
                WHEN followers = 0 THEN 'the account has no followers'
                WHEN friends = 0 THEN 'the account follows nobody'
                ELSE 'the topic''s means are not computed yet'
            END AS credibility_reason,
            {also}
        FROM {_with_group_and_label(figures.db, f"({rows})", figures.wanted.public)}
    """


def all_accounts(db: Database, wanted: Filter) -> Rows:
    """The rows of `export accounts`, in order of id and topic."""
    rows = f"FROM ({account_fields(Figures(db, wanted))}) WHERE {db.where_fields(wanted)}"
    return Rows.of_query(db, AccountRow, rows, "account_id, topic")


def profile_rows(db: Database, keys: Sequence[int], *, public: bool = False) -> list[ProfileRow]:
    """The rows of those of the accounts that this reader may see, in that order."""
    rows = db.rows(profile_fields(db, db.profiles_with(keys), public=public))
    found = {row["key"]: as_row(row, ProfileRow) for row in rows}
    return [found[key] for key in keys if key in found]


def profile_fields(db: Database, profiles: str, *, public: bool) -> str:
    """A query for the `key` and the fields of `ProfileRow` of these rows of `profiles`."""
    return f"""
        SELECT {_OF_PROFILE}, posts, authenticity, {_authenticity_reason("posts")}
        FROM {_with_group_and_label(db, profiles, public)}
        WHERE (posts > 0 OR (copies > 0 AND same_as IS NULL)) AND NOT ({public} AND signed_in_only)
    """


def as_row(found: Mapping[str, Any], kind: type[Row]) -> Row:
    """Makes a row of a query's result, in which times are milliseconds."""
    times = {name: to_datetime(found[name]) for name in _TIMES if found.get(name) is not None}
    return msgspec.convert({**found, **times}, kind)


def _authenticity_reason(posts: str) -> str:
    return f"""CASE WHEN model IS NOT NULL THEN authenticity_reason
        WHEN {posts} = 0 THEN '{ONLY_RETWEETED}' ELSE '{NOT_SCORED}' END AS authenticity_reason"""


def _with_group_and_label(db: Database, accounts: str, public: bool) -> str:
    add_group_members(db, public=public)
    return f"""{accounts}
        LEFT JOIN (SELECT author AS key, group_id FROM group_members) USING (key)
        LEFT JOIN {label_table(db, "account")} USING (key)"""
