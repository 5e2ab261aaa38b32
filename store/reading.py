"""Accounts and posts as readers see them, with their scores."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, TypeVar

from msgspec import Struct

from ..core.fields import FOREVER
from ..core.labels import Label
from ..core.records import Account, StoredPost
from ..core.scores import AccountScore, PostScore
from .base import Store
from .labels import read_labels
from .schema import (
    ACCOUNT_SCORES,
    ACCOUNTS,
    BY_CHORE,
    BY_HANDLE,
    BY_SPREAD,
    BY_TIMELINE,
    POST_SCORES,
    POSTS,
    R,
    Record,
    Table,
)

S = TypeVar("S", bound=Record)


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
    """Tries an id first and then a handle. A leading @ forces a handle."""
    wanted = id_or_handle.strip().encode(errors="replace").decode()
    if account := store.one(ACCOUNTS, wanted):
        return store.one(ACCOUNTS, account.same_as) if account.same_as else account
    return holder_of(store.find(ACCOUNTS, BY_HANDLE, [wanted.removeprefix("@").lower()]))


def holder_of(with_one_handle: Collection[Account]) -> Account | None:
    """Of the accounts that have had one handle, the one that was last seen with it."""
    return max(with_one_handle, key=lambda each: each.profile.as_of if each.profile else 0, default=None)


def read_accounts(store: Store, ids: Sequence[str]) -> ScoredAccounts:
    """The accounts that are stored and shown, in the order of `ids`."""
    accounts = [each for each in map(store.get(ACCOUNTS, ids).get, ids) if each and each.is_shown]
    return ScoredAccounts(accounts, store.get(ACCOUNT_SCORES, ids), read_labels(store, "account", ids))


def scan_accounts(store: Store, *, shown_only: bool = True) -> Iterator[ScoredAccounts]:
    for accounts, scores in _scan_scored(store, ACCOUNTS, ACCOUNT_SCORES):
        labels = read_labels(store, "account", [each.id for each in accounts])
        yield ScoredAccounts([each for each in accounts if each.is_shown or not shown_only], scores, labels)


def read_authors(store: Store, ids: Collection[str]) -> dict[str, Author]:
    profiles = ((key, account.profile) for key, account in store.get(_AUTHORS, ids).items())
    return {key: Author(profile.handle, profile.signed_in_only) for key, profile in profiles if profile}


def estimate_posts(store: Store) -> int:
    return store.estimate(POSTS)


def scan_posts(store: Store) -> Iterator[ScoredPosts]:
    for posts, scores in _scan_scored(store, POSTS, POST_SCORES):
        yield _shown(store, posts, scores)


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


def read_rising(store: Store, limit: int) -> ScoredPosts:
    """The last posts whose retweet counts rose, newest first."""
    return _shown(store, store.last(POSTS, BY_SPREAD, limit)[::-1])


def being_removed(store: Store) -> dict[str, int]:
    """Accounts whose removal is under way, and the time up to which their posts will go."""
    return {each.id: each.removed_until for each in store.find(ACCOUNTS, BY_CHORE, ["remove"])}


def _shown(
    store: Store, records: list[StoredPost], scores: dict[str, PostScore] | None = None
) -> ScoredPosts:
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
    unread = elsewhere if scores is not None else elsewhere | known.keys()
    return ScoredPosts(posts, originals, (scores or {}) | store.get(POST_SCORES, unread))


def _scan_scored(store: Store, table: Table[R], scores: Table[S]) -> Iterator[tuple[list[R], dict[str, S]]]:
    """Pages of records with their scores. The tables share ids, and a range is cheaper than a list of ids."""
    for records in store.scan(table):
        found = store.between(scores, records[0].id, records[-1].id + "\x01", 2 * table.page)
        if len(found) < 2 * table.page:
            yield records, {score.id: score for score in found}
        else:  # A writer has added to the range meanwhile, so the limit may have cut some scores off.
            yield records, store.get(scores, [record.id for record in records])
