"""Accounts and posts as readers see them, with their scores."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from ..core.errors import CredstreamError
from ..core.fields import FOREVER, LIVE_NETWORKS
from ..core.labels import Label
from ..core.post import given_id, stored_id
from ..core.records import Account, StoredPost
from ..core.scores import AccountScore, PostScore
from .base import Store
from .counters import read_sums
from .labels import read_labels
from .schema import (
    ACCOUNTS,
    BY_CHORE,
    BY_HANDLE,
    BY_TIMELINE,
    POSTS,
)
from .table.reader import TableReader
from .table.rows import ACCOUNT_TABLE, POST_TABLE, ColumnTable

S = TypeVar("S", PostScore, AccountScore)


class SeveralMatches(CredstreamError):
    def __init__(self, typed: str, matches: Sequence[str]) -> None:
        super().__init__(
            f"{typed!r} fits more than one: {', '.join(sorted(matches)[:5])}. Give one of these ids."
        )


class ScoredAccounts(NamedTuple):
    accounts: list[Account]
    scores: dict[str, AccountScore]
    labels: dict[str, Label]


class ScoredPosts(NamedTuple):
    posts: list[StoredPost]
    originals: dict[str, StoredPost]
    """The originals of the retweets among the posts, tombstones included."""
    scores: dict[str, PostScore]
    """The scores of the posts and of the originals."""


class Author(Struct, gc=False):
    """The part of a profile that a row needs to name an account."""

    handle: str | None = None
    signed_in_only: bool = False


_TEXTS = POSTS.view("content.text", "lang")
_AUTHORS = ACCOUNTS.view("profile.as_of", "profile.handle", "profile.signed_in_only")


def find_account(store: Store, id_or_handle: str) -> Account | None:
    """Tries a stored id, a handle, and then an id as its source gave it. A leading @ forces a handle.

    Raises `SeveralMatches` if accounts of different networks or servers go by it.
    """
    wanted = id_or_handle.strip().encode(errors="replace").decode()
    if account := store.one(ACCOUNTS, wanted):
        return store.one(ACCOUNTS, account.same_as) if account.same_as else account
    named = store.find(ACCOUNTS, BY_HANDLE, [wanted.removeprefix("@").lower()])
    # On X and Bluesky, a handle passes from one account to the next. Elsewhere two servers may each have it.
    places = {each.network if each.network in LIVE_NETWORKS else each.id for each in named if each.is_shown}
    if len(places) > 1:
        raise SeveralMatches(wanted, [f"{each.id} on {each.network}" for each in named if each.is_shown])
    if named:
        return holder_of(named)
    found = stored_ids(store, ACCOUNT_TABLE, [wanted])
    return store.one(ACCOUNTS, found[wanted]) if found else None


def stored_ids(store: Store, table: ColumnTable, typed: Collection[str]) -> dict[str, str]:
    """Finds the posts or accounts that are not stored under the id that their source gave them.

    Each typed text is such an id, with or without its network and a colon before it, or a post's address.
    Raises `SeveralMatches`.
    """
    networks = {network for network, _ in read_sums(store)}
    if networks <= {"x"} and all(stored_id("x", each) == each for each in typed):
        return {}
    names = ["id", "network", *(["address"] if table is POST_TABLE else [])]
    has_prefix = pc.match_substring_regex(pc.field("id"), "^[a-z0-9.-]+:") & ~pc.match_substring_regex(
        pc.field("id"), "^(at|did):"
    )
    wanted = pa.array(typed, pa.string())
    escaped = pa.array([stored_id("-", each).removeprefix("-:") for each in typed], pa.string())
    matches: dict[str, list[str]] = defaultdict(list)
    with store.snapshot():
        for batch in TableReader(store).scan(table, names, has_prefix):
            bare = pc.replace_substring_regex(batch["id"], "^[^:]+:", "", max_replacements=1)
            is_match = pc.or_(
                pc.is_in(bare, escaped),
                pc.is_in(pc.binary_join_element_wise(batch["network"], bare, ":"), escaped),
            )
            if "address" in names:
                is_match = pc.or_(is_match, pc.is_in(batch["address"], wanted))
            for row in batch.filter(is_match).to_pylist():
                given = given_id(row["id"])
                for name in {given, f"{row['network']}:{given}", row.get("address")}:
                    matches[name].append(row["id"])
    for each in typed:
        if len(matches[each]) > 1:
            raise SeveralMatches(each, matches[each])
    return {each: matches[each][0] for each in typed if matches[each]}


def stored_post_ids(store: Store, typed: Collection[str]) -> dict[str, str]:
    """For each typed id or address, the id under which the store has that post, or else the text itself."""
    known = store.get(POSTS, list(typed))
    unknown = [each for each in typed if each not in known]
    return {each: each for each in typed} | (stored_ids(store, POST_TABLE, unknown) if unknown else {})


def holder_of(with_one_handle: Collection[Account]) -> Account | None:
    """Of the accounts that have had one handle, the one that was last seen with it."""
    return max(with_one_handle, key=lambda each: each.profile.as_of if each.profile else 0, default=None)


def read_accounts(store: Store, ids: Sequence[str]) -> ScoredAccounts:
    """The accounts that are stored and shown, in the order of `ids`."""
    accounts = [each for each in map(store.get(ACCOUNTS, ids).get, ids) if each and each.is_shown]
    return ScoredAccounts(
        accounts, read_scores(store, accounts, AccountScore), read_labels(store, "account", ids)
    )


def scan_accounts(store: Store, *, shown_only: bool = True) -> Iterator[ScoredAccounts]:
    for accounts in store.scan(ACCOUNTS):
        scores = read_scores(store, accounts, AccountScore)
        labels = read_labels(store, "account", [each.id for each in accounts])
        yield ScoredAccounts([each for each in accounts if each.is_shown or not shown_only], scores, labels)


def read_authors(store: Store, ids: Collection[str]) -> dict[str, Author]:
    profiles = ((key, account.profile) for key, account in store.get(_AUTHORS, ids).items())
    return {key: Author(profile.handle, profile.signed_in_only) for key, profile in profiles if profile}


def estimate_posts(store: Store) -> int:
    return store.estimate(POSTS)


def scan_posts(store: Store) -> Iterator[ScoredPosts]:
    for posts in store.scan(POSTS):
        yield _shown(store, posts)


def read_posts(store: Store, ids: Sequence[str]) -> ScoredPosts:
    """In the order of `ids`. The id of a later edit gives the post that was edited."""
    found = list(filter(None, map(store.get(POSTS, ids).get, ids)))
    edited = store.get(POSTS, [post.edit_of for post in found if post.edit_of])
    return _shown(store, [edited.get(post.edit_of or "", post) for post in found])


def read_live(store: Store, ids: Collection[str]) -> dict[str, StoredPost]:
    return {key: post for key, post in store.get(POSTS, ids).items() if post.is_live}


def read_texts(store: Store, ids: Sequence[str]) -> list[StoredPost]:
    """The posts' texts in the order of `ids`. The text of a deleted post is empty."""
    posts = store.get(_TEXTS, ids)
    return [posts.get(key) or StoredPost(key) for key in ids]


def read_timeline(
    store: Store, account_id: str, limit: int, before: tuple[int, str] | None = None
) -> ScoredPosts:
    """An account's posts, newest first. `before` is a creation time and a post id."""
    created_at, post_id = before or (FOREVER + 1, "")
    posts = store.last(POSTS, BY_TIMELINE, limit + 1, (account_id, created_at, post_id))
    return _shown(store, [post for post in reversed(posts) if post.id != post_id][:limit])


def scan_timeline(store: Store, account_id: str) -> Iterator[ScoredPosts]:
    before = None
    while (page := read_timeline(store, account_id, POSTS.page, before)).posts:
        yield page
        before = page.posts[-1].created_at, page.posts[-1].id


def being_removed(store: Store) -> dict[str, int]:
    """Accounts whose removal is under way, and the time up to which their posts will go."""
    return {each.id: each.removed_until for each in store.find(ACCOUNTS, BY_CHORE, ["remove"])}


def _shown(store: Store, records: list[StoredPost]) -> ScoredPosts:
    """The posts that readers may see: live ones, except those of an account that is being removed."""
    removing = being_removed(store)
    known = {post.id: post for post in records}
    posts = [
        post for post in records if post.author_id and post.created_at > removing.get(post.author_id, -1)
    ]
    wanted = {post.retweet_of for post in posts if post.retweet_of}
    elsewhere = wanted - known.keys()
    originals = {key: known[key] for key in wanted - elsewhere} | store.get(POSTS, elsewhere)
    if removing:
        gone = [key for key, each in originals.items() if each.created_at <= removing.get(each.author_id, -2)]
        gone += [
            post.retweet_of
            for post in posts
            if post.retweet_of and post.created_at <= removing.get(post.written_by or "", -1)
        ]
        originals |= {key: StoredPost(key, deleted=True) for key in gone}
    return ScoredPosts(posts, originals, read_scores(store, [*posts, *originals.values()], PostScore))


def read_scores(store: Store, records: Sequence[StoredPost | Account], kind: type[S]) -> dict[str, S]:
    """The scores of those of the records that have any, by id."""
    import numpy as np
    import pyarrow.compute as pc

    from .table import segments
    from .table.reader import TableReader
    from .table.rows import ACCOUNT_TABLE, POST_TABLE, ColumnTable

    table: ColumnTable = POST_TABLE if kind is PostScore else ACCOUNT_TABLE
    rows = np.array(sorted(each.row for each in records if each.row is not None), np.int64)
    names = ["id", *table.scores.names]
    with store.snapshot():
        reader = TableReader(store)
        within = segments.holding(reader.segments(table), rows)
        found = reader.read(table, names, pc.field("row").isin(rows), within).to_pylist()
    return {each["id"]: kind(**each) for each in found if each["model"]}
