"""Looks up the documents of accounts and posts. Lists, searches and scores come from `queries` instead."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from ..core.errors import CredstreamError
from ..core.fields import LIVE_NETWORKS
from ..core.post import given_id, stored_id
from ..core.records import Account, StoredPost
from .base import Store
from .counters import read_sums
from .schema import (
    ACCOUNTS,
    BY_CHORE,
    BY_HANDLE,
    POSTS,
)
from .table.reader import TableReader
from .table.rows import ACCOUNT_TABLE, POST_TABLE, ColumnTable


class SeveralMatches(CredstreamError):
    def __init__(self, typed: str, matches: Sequence[str]) -> None:
        listed = ", ".join(sorted(matches)[:20])
        if len(matches) > 20:
            listed += f" and {len(matches) - 20:,} more"
        super().__init__(f"{typed!r} fits more than one: {listed}. Give one of these ids.")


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


def shown_account_ids(store: Store, ids: Collection[str]) -> set[str]:
    """Those of these ids that belong to an account that results may list."""
    return {key for key, account in store.get(ACCOUNTS, ids).items() if account.is_shown}


def scan_accounts(store: Store) -> Iterator[Account]:
    for accounts in store.scan(ACCOUNTS):
        yield from accounts


def estimate_posts(store: Store) -> int:
    return store.estimate(POSTS)


def scan_posts(store: Store) -> Iterator[StoredPost]:
    """The live posts, except those of an account that is being removed."""
    removing = being_removed(store)
    for posts in store.scan(POSTS):
        yield from (
            post for post in posts if post.is_live and post.created_at > removing.get(post.author_id, -1)
        )


def read_live(store: Store, ids: Collection[str]) -> dict[str, StoredPost]:
    return {key: post for key, post in store.get(POSTS, ids).items() if post.is_live}


def read_with_originals(store: Store, ids: Collection[str]) -> dict[str, StoredPost]:
    """The live posts, with each retweet's content joined. None holds words of an account being removed."""
    posts, removing = read_live(store, ids), being_removed(store)
    originals = store.get(POSTS, {post.retweet_of for post in posts.values() if post.retweet_of})

    def is_being_removed(post: StoredPost) -> bool:
        for account_id in post.author_id, post.written_by:
            if account_id and account_id in removing and post.created_at <= removing[account_id]:
                return True
        return False

    return {
        key: post.joined(originals)
        for key, post in posts.items()
        if not (is_being_removed(post) or is_being_removed(post.shown_from(originals)))
    }


def being_removed(store: Store) -> dict[str, int]:
    """Accounts whose removal is under way, and the time up to which their posts will go."""
    return {each.id: each.removed_until for each in store.find(ACCOUNTS, BY_CHORE, ["remove"])}
