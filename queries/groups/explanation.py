"""One group, with the shared acts that made it. Their texts and links are read from the posts."""

from collections import Counter
from datetime import datetime
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct, structs

from ...core.arrays import Ints
from ...core.coordination.acts import kinds_of, link_key
from ...core.coordination.evidence import SharedActs
from ...core.coordination.records import KINDS, Kind
from ...core.fields import to_datetime
from ...core.links import canonical
from ...store.analyses.groups import read_evidence
from ...store.base import Store
from ...store.reading import read_posts
from ..filters import Filter
from ..posts.rows import PostRow, post_rows
from ..resolving import require_topics
from .rows import GroupRow, require_group, rows_of

_POSTS_PER_ACT = 50


class GroupMember(Struct):
    account_id: str
    handle: str | None
    shared_acts: Annotated[int, Meta(description="How many of the group's acts it took part in.")]


class CitedPost(Struct):
    post_id: str
    account_id: str
    handle: str | None
    created_at: datetime
    text: str | None
    url: str | None


class SharedAct(Struct):
    kind: Kind
    subject: Annotated[
        str, Meta(description="The id of the post retweeted or answered, the link, or the first text.")
    ]
    accounts: int
    first_at: datetime
    last_at: datetime
    posts: Annotated[list[CitedPost], Meta(description=f"The first {_POSTS_PER_ACT}.")]


class GroupDetail(GroupRow):
    members: Annotated[list[GroupMember], Meta(description="The most active first.")]
    total: Annotated[int, Meta(description="Shared acts that pass the filters, on all pages.")]
    offset: int
    next_offset: Annotated[int | None, Meta(description="Null on the last page.")]
    evidence: Annotated[list[SharedAct], Meta(description="Those with most accounts first, then the newest.")]


def explain_group(
    store: Store, group_id: str, wanted: Filter, offset: int = 0, limit: int = 20
) -> GroupDetail:
    """A group with a page of its shared acts. The filter's topics and window apply to the acts."""
    require_topics(store, wanted.topics)
    (row,) = rows_of(store, [require_group(store, group_id, public=wanted.public)])
    shared = SharedActs(read_evidence(store, row.account_ids))
    chosen = _choose(shared, wanted)
    end = offset + limit
    return GroupDetail(
        **structs.asdict(row),
        members=_members(row, shared),
        total=len(chosen),
        offset=offset,
        next_offset=end if end < len(chosen) else None,
        evidence=_with_posts(store, shared, chosen[offset:end], wanted.public),
    )


def _choose(shared: SharedActs, wanted: Filter) -> Ints:
    """The numbers of the acts that pass the filter: those with most accounts first, then the newest."""
    rows = np.flatnonzero((shared.time >= wanted.since) & (shared.time < wanted.until))
    if wanted.topics:
        on_topic = (each for topic, each in shared.rows_by_topic().items() if topic in wanted.topics)
        rows = np.intersect1d(rows, np.concatenate([rows[:0], *on_topic]))
    acts = np.unique(shared.act[rows])
    return acts[np.lexsort((-acts, -shared.accounts[acts]))]


def _members(row: GroupRow, shared: SharedActs) -> list[GroupMember]:
    authors = (each.account_id for each in shared.cited(np.arange(len(shared.act))))
    counts = Counter(author for author, _ in set(zip(authors, shared.act.tolist(), strict=True)))
    members = zip(row.account_ids, row.handles, strict=True)
    return sorted(
        (GroupMember(key, handle or None, counts[key]) for key, handle in members),
        key=lambda each: -each.shared_acts,
    )


def _with_posts(store: Store, shared: SharedActs, acts: Ints, public: bool) -> list[SharedAct]:
    rows = [np.flatnonzero(shared.act == act) for act in acts]
    cited = [[post.post_id for post in shared.cited(each[:_POSTS_PER_ACT])] for each in rows]
    page = read_posts(store, [*{key for ids in cited for key in ids}])
    posts = {post.post_id: post for post in post_rows(store, page, public=public)}
    found = []
    for act, its_rows, ids in zip(acts, rows, cited, strict=True):
        shown = [posts[key] for key in ids if key in posts]
        if len(shown) > 1:  # With fewer, posts were deleted and the analysis has not caught up yet.
            kind = KINDS[kinds_of(shared.key[its_rows])[0]]
            first, last = map(to_datetime, shared.time[its_rows[[0, -1]]].tolist())
            subject = _subject(kind, shared.key[its_rows[0]], shown[0])
            found.append(
                SharedAct(kind, subject, int(shared.accounts[act]), first, last, [*map(_cite, shown)])
            )
    return found


def _subject(kind: Kind, key: int, first: PostRow) -> str:
    if kind == "link":
        return next(
            (link for link in map(canonical, first.links) if link_key(link, first.network) == key), ""
        )
    return {"retweet": first.retweet_of, "reply": first.reply_to_post, "text": first.text}[kind] or ""


def _cite(post: PostRow) -> CitedPost:
    return CitedPost(post.post_id, post.account_id, post.handle, post.created_at, post.text, post.url)
