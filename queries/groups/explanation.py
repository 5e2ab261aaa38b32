"""One group: its members, whom and what it pushes, and the shared acts that made it."""

import re
from collections import Counter
from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, structs

from ...core.coordination.records import KINDS, Kind
from ...core.fields import to_datetime
from ...core.links import canonical
from ..database import Database
from ..filters import Filter
from ..posts.rows import PostRow, posts_by_key
from ..resolving import NotFound
from ..tables import joined_with_originals
from . import words
from .rows import Evidence, GroupRow

POSTS_PER_ACT, NAMES_PER_LIST = 50, 20
_WRAPPED_LINK = re.compile(r"https?://t\.co/\w+")
"""X gives each post an address of its own for the same link."""


class GroupMember(Struct):
    account_id: str
    handle: str | None
    shared_acts: Annotated[int, Meta(description="How many of the group's acts it took part in.")]
    strength: Annotated[
        float,
        Meta(description="How unlikely chance makes its strongest tie, as -ln(chance) under a rough model."),
    ]


class GroupSource(Struct):
    """An account that the group retweets, or whose texts or links it repeats. It need not know of that."""

    account_id: str
    handle: str | None
    is_member: bool
    posts: int
    accounts: int


class Pushed(Struct):
    """A site, hashtag or mentioned handle, with the posts and the members that have it."""

    name: str
    posts: int
    accounts: int


class CitedPost(Struct):
    post_id: str
    account_id: str
    handle: str | None
    created_at: datetime
    text: str | None
    url: str | None
    wording: Annotated[int, Meta(description="From 1. It is equal for an act's posts that say the same.")] = 1


class SharedAct(Struct):
    kind: Kind
    subject: Annotated[
        str,
        Meta(
            description="The id of the post retweeted or answered, the link, the hashtag, or the first text."
        ),
    ]
    description: str
    accounts: int
    first_at: datetime
    last_at: datetime
    posts: Annotated[list[CitedPost], Meta(description=f"The first {POSTS_PER_ACT}, one for each account.")]
    more_posts: Annotated[int, Meta(description="How many posts are left out of `posts`.")]
    wordings: Annotated[int, Meta(description="How many different texts there are in `posts`.")]


_Commonest = Meta(description=f"The {NAMES_PER_LIST} commonest in the shared acts that pass the filters.")


class GroupDetail(GroupRow):
    description: Annotated[list[str], Meta(description="What was seen, in sentences.")]
    members: Annotated[list[GroupMember], Meta(description="The most active first.")]
    sources: Annotated[list[GroupSource], _Commonest]
    sites: Annotated[list[Pushed], _Commonest]
    hashtags: Annotated[list[Pushed], _Commonest]
    mentions: Annotated[list[Pushed], _Commonest]
    total: Annotated[int, Meta(description="Shared acts that pass the filters, on all pages.")]
    offset: int
    next_offset: Annotated[int | None, Meta(description="Null on the last page.")]
    evidence: Annotated[list[SharedAct], Meta(description="Those with most accounts first, then the newest.")]


def evidence_of(db: Database, group_id: str, wanted: Filter) -> Evidence:
    """Raises `NotFound` for an unknown group."""
    if not group_id:
        raise NotFound("The group's id is empty.")
    return Evidence(db, structs.replace(wanted, group=group_id, conditions=()))


def explain_group(
    db: Database,
    group_id: str,
    wanted: Filter,
    offset: int = 0,
    limit: int = 20,
    posts_per_act: int = POSTS_PER_ACT,
) -> GroupDetail:
    """A group with a page of its shared acts. The filter applies to the acts, and to what they push."""
    evidence = evidence_of(db, group_id, wanted)
    found = evidence.described(evidence.ranked("accounts", least_posts=0))
    if not found:  # Its posts are deleted, and the analysis has not caught up yet.
        raise NotFound(f"The store has no group {group_id!r} any more.")
    [(row, habits)] = found
    total, end = db.value(f"SELECT count(*) FROM {evidence.acts} WHERE passes"), offset + limit
    pushed = _pushed(db, evidence, wanted.public)
    return GroupDetail(
        **structs.asdict(row),
        description=words.description_of(habits),
        members=members_of(db, evidence),
        sources=_sources(db, evidence, wanted.public),
        sites=pushed["site"],
        hashtags=pushed["hashtag"],
        mentions=pushed["mention"],
        total=total,
        offset=offset,
        next_offset=end if end < total else None,
        evidence=_shared_acts(db, evidence, offset, limit, posts_per_act, wanted.public),
    )


def members_of(db: Database, evidence: Evidence) -> list[GroupMember]:
    found = db.rows(f"""
        SELECT member.id AS account_id, handle, count(act) AS shared_acts, round(strength, 1) AS strength
        FROM {evidence.members} member LEFT JOIN {evidence.posts} USING (author)
        GROUP BY ALL ORDER BY shared_acts DESC, account_id
    """)
    return msgspec.convert(found, list[GroupMember])


def _sources(db: Database, evidence: Evidence, public: bool) -> list[GroupSource]:
    counts = db.table(f"""
        SELECT source, count(*) AS posts, count(DISTINCT author) AS accounts FROM {evidence.posts}
        WHERE passes AND {db.shown_to(public, "source")} GROUP BY source
    """)
    found = db.rows(f"""
        SELECT id AS account_id, handle, source IN (SELECT author FROM {evidence.members}) AS is_member,
            counted.posts, accounts
        FROM {db.add_unnamed(counts)} counted JOIN {db.profiles_with(counts["source"])} ON key = source
        ORDER BY counted.posts DESC, id LIMIT {NAMES_PER_LIST}
    """)
    return msgspec.convert(found, list[GroupSource])


def _pushed(db: Database, evidence: Evidence, public: bool) -> dict[str, list[Pushed]]:
    """A retweet counts with the links and hashtags of its original. It mentions only its source."""
    keys = db.table(f"SELECT key FROM {evidence.posts} WHERE passes")["key"]
    posts = db.posts_with("key", keys)
    retweeted = db.table(f"SELECT DISTINCT retweet_of_key FROM {posts}")[0]
    originals = f"(FROM {db.posts_with('key', retweeted)} WHERE {db.shown_to(public)})"
    found = db.rows(f"""
        WITH post AS MATERIALIZED (
            SELECT key, author, domains, hashtags,
                if(is_retweet, [], [each.handle FOR each IN mentions]) AS handles
            FROM ({joined_with_originals(posts, originals)})
        )
        SELECT what, min(name) AS name, count(DISTINCT key) AS posts, count(DISTINCT author) AS accounts
        FROM (
            SELECT key, author, 'site' AS what, unnest(domains) AS name FROM post
            UNION ALL SELECT key, author, 'hashtag', unnest(hashtags) FROM post
            UNION ALL SELECT key, author, 'mention', unnest(handles) FROM post
        ) named WHERE named.name != '' GROUP BY what, lower(named.name)
        QUALIFY row_number() OVER (PARTITION BY what ORDER BY posts DESC, min(named.name)) <= {NAMES_PER_LIST}
        ORDER BY posts DESC, 2
    """)
    lists: dict[str, list[Pushed]] = {"site": [], "hashtag": [], "mention": []}
    for each in found:
        lists[each["what"]].append(msgspec.convert(each, Pushed))
    return lists


def _shared_acts(
    db: Database, evidence: Evidence, offset: int, limit: int, posts_per_act: int, public: bool
) -> list[SharedAct]:
    acts = db.rows(f"""
        FROM (
            FROM {evidence.acts} WHERE passes ORDER BY accounts DESC, first_at DESC, act
            LIMIT {limit:d} OFFSET {offset:d}
        ) JOIN (
            SELECT act, list(key ORDER BY created_at, key)[:{posts_per_act:d}] AS keys
            FROM {evidence.posts} GROUP BY act
        ) USING (act)
        ORDER BY accounts DESC, first_at DESC, act
    """)
    # Every one of these posts is visible, so the rows line up with the keys.
    rows = iter(posts_by_key(db, [key for act in acts for key in act["keys"]], public=public))
    return [_shared_act(act, [next(rows) for _ in act["keys"]]) for act in acts]


def _shared_act(act: dict[str, Any], posts: list[PostRow]) -> SharedAct:
    kind, first_at, last_at = KINDS[act["kind"]], to_datetime(act["first_at"]), to_datetime(act["last_at"])
    cited = [msgspec.convert(post, CitedPost, from_attributes=True) for post in posts]
    wordings: dict[str, int] = {}
    for post in cited:
        post.wording = wordings.setdefault(_WRAPPED_LINK.sub("", post.text or ""), len(wordings) + 1)
    return SharedAct(
        kind=kind,
        subject=_subject(kind, posts),
        description=words.describe_act(kind, act["accounts"], last_at - first_at),
        accounts=act["accounts"],
        first_at=first_at,
        last_at=last_at,
        posts=cited,
        more_posts=act["accounts"] - len(posts),
        wordings=len(wordings),
    )


def _subject(kind: Kind, posts: list[PostRow]) -> str:
    """It is empty for retweets that name no original."""
    if kind in ("link", "hashtag"):
        counts: Counter[str] = Counter()
        for post in posts:
            counts.update(dict.fromkeys(map(canonical, post.links) if kind == "link" else post.hashtags, 1))
        return max(counts, key=counts.__getitem__, default="")
    first = posts[0]
    return {"retweet": first.retweet_of, "reply": first.reply_to_post, "text": first.text}[kind] or ""
