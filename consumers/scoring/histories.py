"""Reads the models' input for a batch: the changed posts, each with a bounded number of earlier posts."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from ...core.fields import FOREVER
from ...core.records import Account, Badge, StoredPost
from ...core.scores import AccountView, Timeline
from ...store.base import Store
from ...store.schema import ACCOUNTS, BY_TIMELINE, POSTS

PostKey = tuple[int, str]
"""A post's place in its author's timeline: (created_at, id)."""

_key = attrgetter("created_at", "id")
_NEWEST: PostKey = (FOREVER + 1, "")
_BADGES = ACCOUNTS.view("badge")


class Inputs(NamedTuple):
    timelines: list[Timeline]
    badges: dict[str, Badge]
    views: list[AccountView]


class Histories(NamedTuple):
    timelines: list[Timeline]
    recent: dict[str, list[StoredPost]]
    """Each account's newest posts."""


def read_for_models(
    store: Store, posts: Sequence[StoredPost], accounts: Sequence[Account], depth: int
) -> Inputs:
    """What the models need to score these posts and accounts."""
    by_author = defaultdict(list)
    for post in posts:
        by_author[post.author_id].append(post)
    authors = {account.id: account for account in accounts}
    authors |= store.get(ACCOUNTS, by_author.keys() - authors.keys())
    timelines, recent = read_histories(store, authors.values(), by_author, depth)

    known = {post.id: post for timeline in timelines for post in timeline.posts}
    mentions = (post.content.mentions for post in known.values())
    mentioned = {each[0].account_id or "" for each in mentions if each}
    named = authors | store.get(_BADGES, mentioned - authors.keys())
    badges = {key: badge for key in mentioned & named.keys() if (badge := named[key].badge)}

    originals = {post.retweet_of for account in accounts for post in recent[account.id] if post.retweet_of}
    known |= store.get(POSTS, originals - known.keys())
    views = [
        AccountView(account, [post.joined(known) if post.retweet_of else post for post in recent[account.id]])
        for account in accounts
        if recent[account.id]
    ]
    return Inputs(timelines, badges, views)


def read_histories(
    store: Store, accounts: Collection[Account], given: Mapping[str, list[StoredPost]], depth: int
) -> Histories:
    """Reads the `depth` posts before each of the accounts' `given` posts, and each account's newest posts.

    Accounts with few posts are read whole, all in one query. The others get queries of their own.
    """
    histories = Histories([], {})
    wanted = {account.id: set(map(_key, given.get(account.id, ()))) for account in accounts}
    whole: dict[str, list[StoredPost]] = {}
    for account in accounts:
        keys = wanted[account.id]
        if keys and account.totals.posts == len(keys):
            whole[account.id] = given[account.id]
        elif account.totals.posts <= len(keys) + depth + store.rows_per_query:
            whole[account.id] = []
        else:
            histories.recent[account.id] = _read_in_part(
                store, account.id, sorted(keys), depth, histories.timelines
            )

    for post in store.find(POSTS, BY_TIMELINE, [key for key, posts in whole.items() if not posts]):
        whole[post.author_id].append(post)
    for account_id, posts in whole.items():
        posts.sort(key=_key)
        histories.recent[account_id] = posts[-depth:]
        keys = wanted[account_id]
        if places := [at for at, post in enumerate(posts) if (post.created_at, post.id) in keys]:
            first = max(places[0] - depth, 0)
            histories.timelines.append(Timeline(posts[first:], [place - first for place in places]))
    return histories


def _read_in_part(
    store: Store, account_id: str, keys: list[PostKey], depth: int, timelines: list[Timeline]
) -> list[StoredPost]:
    """Reads part of a long timeline. It appends to `timelines`, and returns the account's newest posts.

    The wanted posts are usually the newest, or lie together further back. Any others are read one by one.
    """

    def read(upto: PostKey, count: int) -> list[StoredPost]:
        posts = store.last(POSTS, BY_TIMELINE, count + depth, (account_id, *upto))
        reaches_start = len(posts) < count + depth
        first = 0 if reaches_start else depth
        covered_from = 0 if reaches_start else bisect_left(keys, _key(posts[first]))
        covered = set(keys[covered_from:])
        del keys[covered_from:]
        if places := [place for place in range(first, len(posts)) if _key(posts[place]) in covered]:
            timelines.append(Timeline(posts, places))
        return posts

    newest = read(_NEWEST, max(len(keys), 1))[-depth:]
    if keys:
        read(keys[-1], len(keys))
    while keys:
        read(keys[-1], 1)
    return newest
