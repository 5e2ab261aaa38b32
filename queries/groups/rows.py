"""Lists groups. A filter chooses which groups are listed, but a row describes the whole group."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Annotated, Any

from msgspec import Meta, Struct

from ...core.annotations import user_fields
from ...core.coordination.records import KINDS, LEAST_ACCOUNTS, ORDERS, RETWEET, SHORTENERS, Kind
from ...core.fields import Network, to_datetime
from ...store.analyses.groups import SHARED_ACTS
from ..database import Database
from ..filters import BadQuery, Filter
from . import words
from .members import add_group_members, annotated_groups, resolve_group

_BATCH = 200
_EXAMPLES, _NAMED = 5, 3
_Commonest = dict[str, tuple[str, int]]
"""A group's commonest "source", "site" and "app", each with its name and its number of posts."""


class GroupRow(Struct):
    """Accounts that act together far more often than chance allows. That is no offence."""

    group_id: str
    accounts: int
    named: Annotated[
        tuple[str, ...],
        Meta(description=f"The {_NAMED} members with the strongest evidence, as @handle or id."),
    ]
    pattern: words.Pattern
    summary: Annotated[str, Meta(description='What the members do, to follow "They".')]
    strength: Annotated[float, Meta(description="The median of the members' `strength`.")]
    confidence: Annotated[words.Confidence, Meta(description="The strength of the evidence, in a word.")]
    kinds: Annotated[tuple[Kind, ...], Meta(description="The commonest first.")]
    shared_acts: Annotated[int, Meta(description="Things that two or more members did.")]
    posts: Annotated[int, Meta(description="The posts in those acts that pass the filters.")]
    followers: Annotated[int | None, Meta(description="The members' follower counts, added up.")]
    retweets: Annotated[int | None, Meta(description="Retweets that the posts in the shared acts got.")]
    first_at: datetime
    last_at: datetime
    network: Network
    topics: tuple[str, ...]
    account_ids: tuple[str, ...]
    handles: Annotated[tuple[str, ...], Meta(description="In the order of the ids; empty if unknown.")]
    example_post_ids: Annotated[
        tuple[str, ...], Meta(description="Posts of the act that most members shared.")
    ]
    user_verdict: Annotated[str | None, Meta(description="The user's own verdict on the group.")]
    user_note: str | None
    is_hidden: Annotated[bool, Meta(description="The user has hidden it from lists and notices.")]


class GroupPage(Struct):
    by: str
    total: Annotated[int, Meta(description="Groups that pass the filters, on all pages.")]
    offset: int
    next_offset: Annotated[int | None, Meta(description="Null on the last page.")]
    groups: list[GroupRow]


class Evidence:
    """The members and shared acts that this reader may see, of all groups or of `wanted.group`.

    `members`, `posts` and `acts` name tables. In the last two, `passes` says what the filter admits.
    """

    def __init__(self, db: Database, wanted: Filter) -> None:
        self._db, self._wanted = db, wanted
        db.add_results(SHARED_ACTS)
        self._said = annotated_groups(db, public=wanted.public).said
        admitted, chosen = db.where_posts(wanted), "true"
        if wanted.group:
            chosen = f"group_id = {db.bind(resolve_group(db, wanted.group, public=wanted.public))}"
        else:
            add_group_members(db, public=wanted.public)
        members = db.table(f"FROM group_members WHERE {chosen}")
        self.members = db.keep(f"""
            SELECT member.*, id, handle, followers FROM {db.add_unnamed(members)} member
            JOIN {db.profiles_with(members["author"])} profile ON profile.key = author
            QUALIFY count(*) OVER (PARTITION BY group_key) >= {LEAST_ACCOUNTS}
        """)
        # The analysis may lag, so it is the posts that say what is still there.
        acts = db.table(f"FROM group_acts SEMI JOIN {self.members} USING (author)")
        self.posts = db.keep(f"""
            FROM {db.add_unnamed(acts)} JOIN (
                SELECT key, id, topics, domains, client, retweets, coalesce({admitted}, false) AS passes
                FROM {db.posts_with("key", acts["key"])}
            ) USING (key)
            QUALIFY count(*) OVER (PARTITION BY act) > 1
        """)
        self.acts = db.keep(f"""
            SELECT group_key, act, kind, count(*) AS accounts, bool_or(passes) AS passes,
                min(created_at) AS first_at, max(created_at) AS last_at
            FROM {self.posts} GROUP BY ALL
        """)

    def ranked(self, by: str, least_posts: int = 1) -> list[dict[str, Any]]:
        """The figures of the groups that meet the conditions, and have that many posts that pass.

        A hidden group is left out, unless the filter names it.
        """
        hidden = [key for key, said in self._said.items() if "hide" in said and not self._wanted.group]
        if by not in ORDERS:
            raise BadQuery(f"Cannot rank groups by {by!r}. The fields are {', '.join(ORDERS)}.")
        return self._db.rows(f"""
            FROM (
                SELECT group_key, group_id, network, count(*) AS accounts,
                    round(median(strength), 1) AS strength, sum(followers)::DOUBLE AS followers
                FROM {self.members} GROUP BY ALL
            ) JOIN (
                SELECT group_key, count(DISTINCT act) AS shared_acts, count(*) FILTER (passes) AS posts,
                    sum(retweets) FILTER (kind != {RETWEET})::DOUBLE AS retweets,
                    min(created_at) AS first_at, max(created_at) AS last_at
                FROM {self.posts} GROUP BY ALL
            ) USING (group_key)
            WHERE posts >= {least_posts} AND {self._db.where_fields(self._wanted)}
                AND NOT list_contains({self._db.bind(hidden)}::VARCHAR[], group_id)
            ORDER BY {by} DESC NULLS LAST, strength DESC, group_id
        """)

    def described(self, figures: Sequence[dict[str, Any]]) -> list[tuple[GroupRow, words.Habits]]:
        """Completes some of the rows of `ranked`."""
        if not figures:
            return []
        groups = self._db.bind([each["group_key"] for each in figures])
        is_chosen = f"group_key IN (SELECT unnest({groups}))"
        details, commonest = self._details(is_chosen), self._commonest(is_chosen)
        rows = []
        for each in figures:
            said = user_fields(self._said.get(each["group_id"], {}), "verdict", "note")
            rows.append(_described(each | details[each["group_key"]] | said, commonest[each["group_key"]]))
        return rows

    def names(self) -> dict[str, str]:
        """Some words that tell each group from the others, by its id."""
        rows = self._db.rows(f"""
            SELECT group_id, printf('%d accounts, with %s', count(*), array_to_string(
                list(coalesce('@' || handle, id) ORDER BY strength DESC, id)[:{_NAMED}], ', '
            )) AS name FROM {self.members} GROUP BY group_id
        """)
        return {row["group_id"]: row["name"] for row in rows}

    def _details(self, is_chosen: str) -> dict[int, dict[str, Any]]:
        shorteners = self._db.bind(list(SHORTENERS))
        found = self._db.rows(f"""
            WITH of_members AS (
                SELECT group_key, list(id ORDER BY id) AS account_ids,
                    list(coalesce(handle, '') ORDER BY id) AS handles,
                    list(coalesce('@' || handle, id) ORDER BY strength DESC, id)[:{_NAMED}] AS named
                FROM {self.members} WHERE {is_chosen} GROUP BY ALL
            ), of_posts AS (
                SELECT group_key, count(*) AS all_posts, bool_or(created_at % 60000 != 0) AS has_seconds,
                    list_sort(list_distinct(flatten(list(DISTINCT topics)))) AS topics,
                    avg((len(domains) > 0)::INT) AS linking_share,
                    avg((NOT list_has_all({shorteners}, domains))::INT) AS known_site_share,
                    coalesce(avg(coalesce(member, 0)) FILTER (kind = {RETWEET}), 0) AS of_members_share
                FROM {self.posts}
                LEFT JOIN (SELECT group_key, author AS source, 1 AS member FROM {self.members})
                    USING (group_key, source)
                WHERE {is_chosen} GROUP BY ALL
            ), of_acts AS (
                SELECT group_key, median(last_at - first_at) AS spread, histogram(kind) AS acts_by_kind,
                    first(act ORDER BY accounts DESC, first_at DESC, act) AS act
                FROM {self.acts} WHERE {is_chosen} GROUP BY ALL
            ), examples AS (
                SELECT group_key, list(id ORDER BY created_at, key)[:{_EXAMPLES}] AS example_post_ids
                FROM {self.posts} SEMI JOIN of_acts USING (act) GROUP BY group_key
            )
            FROM of_members NATURAL JOIN of_posts NATURAL JOIN of_acts NATURAL JOIN examples
        """)
        return {each["group_key"]: each for each in found}

    def _commonest(self, is_chosen: str) -> defaultdict[int, _Commonest]:
        db, posts = self._db, f"(FROM {self.posts} WHERE {is_chosen})"
        sources = db.profiles_with(db.table(f"SELECT DISTINCT source FROM {posts}")[0])
        found = db.rows(f"""
            SELECT group_key, what, name, count(*) AS posts FROM (
                SELECT group_key, 'source' AS what, coalesce('@' || handle, profile.id) AS name
                FROM {posts} JOIN {sources} profile ON profile.key = source
                WHERE {db.shown_to(self._wanted.public, "source")}
                UNION ALL
                FROM (SELECT group_key, 'site', unnest(list_distinct(domains)) AS site FROM {posts})
                WHERE NOT list_contains({db.bind(list(SHORTENERS))}, site)
                UNION ALL
                SELECT group_key, 'app', client FROM {posts}
                WHERE NOT regexp_matches(client, {db.bind(words.OWN_APPS)})
            ) GROUP BY group_key, what, name
            QUALIFY row_number() OVER (PARTITION BY group_key, what ORDER BY posts DESC, name) = 1
        """)
        commonest: defaultdict[int, _Commonest] = defaultdict(dict)
        for each in found:
            commonest[each["group_key"]][each["what"]] = each["name"], each["posts"]
        return commonest


def group_page(
    db: Database, wanted: Filter, by: str = "accounts", offset: int = 0, limit: int = 20
) -> GroupPage:
    """One page of groups, with the highest or latest value of `by` first."""
    evidence = Evidence(db, wanted)
    found, end = evidence.ranked(by), offset + limit
    rows = [row for row, _ in evidence.described(found[offset:end])]
    return GroupPage(by, len(found), offset, end if end < len(found) else None, rows)


def group_batches(db: Database, wanted: Filter, by: str = "accounts") -> Iterator[list[GroupRow]]:
    """Every group that passes the filter. A bad filter raises at once, not at the first batch."""
    evidence = Evidence(db, wanted)
    found = evidence.ranked(by)
    return (
        [row for row, _ in evidence.described(found[start : start + _BATCH])]
        for start in range(0, len(found), _BATCH)
    )


def _described(found: dict[str, Any], commonest: _Commonest) -> tuple[GroupRow, words.Habits]:
    by_kind = dict(found["acts_by_kind"])
    kinds = tuple(KINDS[kind] for kind in sorted(by_kind, key=by_kind.__getitem__, reverse=True))
    is_mixed = len(kinds) > 1 and 3 * by_kind[KINDS.index(kinds[1])] >= found["shared_acts"]
    names = {what: name for what, (name, _) in commonest.items()}
    shares = {what: posts / found["all_posts"] for what, (_, posts) in commonest.items()}
    habits = words.Habits(
        kind=kinds[0],
        second_kind=kinds[1] if is_mixed else None,
        shared_acts=found["shared_acts"],
        strength=found["strength"],
        spread=timedelta(milliseconds=found["spread"]),
        has_seconds=found["has_seconds"],
        linking_share=found["linking_share"],
        known_site_share=found["known_site_share"],
        of_members_share=found["of_members_share"],
        source=names.get("source"),
        source_share=shares.get("source", 0),
        site=names.get("site"),
        site_share=shares.get("site", 0),
        app=names.get("app"),
        app_share=shares.get("app", 0),
    )
    row = GroupRow(
        group_id=found["group_id"],
        accounts=found["accounts"],
        named=tuple(found["named"]),
        pattern=words.pattern_of(habits),
        summary=words.summary_of(habits),
        strength=found["strength"],
        confidence=words.confidence_of(habits.strength, habits.shared_acts),
        kinds=kinds,
        shared_acts=found["shared_acts"],
        posts=found["posts"],
        followers=_as_count(found["followers"]),
        retweets=_as_count(found["retweets"]),
        first_at=to_datetime(found["first_at"]),
        last_at=to_datetime(found["last_at"]),
        network=found["network"],
        topics=tuple(found["topics"]),
        account_ids=tuple(found["account_ids"]),
        handles=tuple(found["handles"]),
        example_post_ids=tuple(found["example_post_ids"]),
        user_verdict=found["user_verdict"],
        user_note=found["user_note"],
        is_hidden=found["is_hidden"],
    )
    return row, habits


def _as_count(total: float | None) -> int | None:
    """Counts come from strangers' files, so their sum must be kept within 64 bits."""
    return None if total is None else min(int(total), 2**63 - 1)
