"""Chores: work on all of one account's posts, which is too much for one transaction.

The account's record names its chore until maintenance has finished it.
"""

from collections.abc import Callable, Iterator
from typing import get_args

from msgspec import structs

from ...core.batch import Batch
from ...core.events import Deletion
from ...core.fields import FOREVER
from ...core.merging import merge_profiles, set_profiles
from ...core.post import Profile
from ...core.records import Account, Chore, ProfileCounts, StoredPost
from ...store.base import LAST_ID, Store
from ...store.info import read_info
from ...store.positions import fence_ingest
from ...store.schema import ACCOUNTS, BY_CHORE, BY_TIMELINE, BY_WRITER, INFO, POSTS, Index
from ...store.writing import STEP, write_directly

_ACCOUNTS_PER_STEP = 200


def do_some_chores(store: Store) -> bool:
    """Does one transaction's worth of chores. Returns False if there were none."""

    def change(batch: Batch) -> None:
        ids = [each.id for each in store.find(ACCOUNTS, BY_CHORE, get_args(Chore), _ACCOUNTS_PER_STEP)]
        batch.work.load(account_ids=ids)
        accounts = list(map(batch.work.account, ids))
        purged = [each for each in accounts if each.chore == "remove" and each.removed_until == FOREVER]
        for account in accounts:
            if account.chore and (room := STEP - len(batch.work.changed_posts)) > 0:
                batch.work.mark_changed(account)
                _CHORES[account.chore](store, batch, account, room)
        if any(account.chore != "remove" for account in purged):
            start_sweep(store)

    if has_chores := bool(store.find(ACCOUNTS, BY_CHORE, get_args(Chore), 1)):
        write_directly(store, change)
    return has_chores


def _remove(store: Store, batch: Batch, account: Account, room: int) -> None:
    """Deletes a removed account's posts, and erases the copies of them in other accounts' retweets."""
    span = [account.id], [account.id, account.removed_until + 1]
    posts = store.first(POSTS, BY_TIMELINE, room, *span)
    copies = store.first(POSTS, BY_WRITER, room, *span)
    batch.prefetch_stand_ins(posts)
    for post in _current(batch, posts):
        batch.put_tombstone(post.id, batch.work.now)
    for copy in _current(batch, copies):
        batch.erase_copy(copy)
    if max(len(posts), len(copies)) < room:
        account.chore = "move" if account.same_as else None
        if not account.profile:
            account.former_handles = ()
        if account.withdrawn_until > account.removed_until:
            account.chore = "withdraw"


def _withdraw(store: Store, batch: Batch, account: Account, room: int) -> None:
    """Like `_remove`, but it passes over what an archive holds."""
    limit = len(batch.work.changed_posts) + room
    for index in BY_TIMELINE, BY_WRITER:
        for page in _pages(store, index, account.id, account.withdrawn_until):
            for post in _current(batch, list(filter(batch.is_collected, page))):
                if len(batch.work.changed_posts) >= limit:
                    return
                if index == BY_WRITER:
                    batch.erase_copy(post)
                else:
                    batch.delete(Deletion(post.id, only_if_collected=True))
    account.chore = None


def _pages(store: Store, index: Index, account_id: str, until: int) -> Iterator[list[StoredPost]]:
    """An account's entries in an index by account and time. Pages overlap by one moment."""
    since, size = 0, STEP
    while True:
        page = store.first(POSTS, index, size, [account_id, since], [account_id, until + 1])
        yield page
        if len(page) < size:
            return
        if page[-1].created_at == since:
            size *= 2  # a table that gives only dates has many posts at one moment
        since = page[-1].created_at


def _move(store: Store, batch: Batch, account: Account, room: int) -> None:
    """Moves the posts of an account known only by its handle, and the retweets of it, to its real id."""
    assert account.same_as
    real = batch.work.account(account.same_as)
    posts = store.first(POSTS, BY_TIMELINE, room, [account.id], [account.id + "\x01"])
    for post in _current(batch, posts):
        if post.created_at <= real.removed_until:
            batch.put_tombstone(post.id, batch.work.now)
        elif post.is_live:
            batch.work.put(structs.replace(post, author_id=real.id))
    copies = store.first(POSTS, BY_WRITER, room, [account.id], [account.id + "\x01"])
    for copy in _current(batch, copies):
        if not copy.is_live:  # an edit that waits for its post
            batch.work.put(structs.replace(copy, written_by=real.id))
        elif copy.created_at <= real.removed_until:
            batch.erase_copy(copy)
        else:
            batch.work.put(batch.with_real_writer(copy))
    if max(len(posts), len(copies)) < room:
        account.chore = None


def _reset_profile_counts(store: Store, batch: Batch, account: Account, room: int) -> None:
    """Sets a profile's counts back to the newest in its remaining posts, after a change of topics."""
    counts: tuple[Profile, ...] = ()
    start: tuple[str, int, str] = account.id, 0, ""
    while posts := store.first(POSTS, BY_TIMELINE, STEP, start, [account.id + "\x01"]):
        for post in posts:
            for audience in filter(None, (post.audience, post.last_audience)):
                counts = merge_profiles(counts, Profile(**structs.asdict(audience)))
        start = account.id, posts[-1].created_at, posts[-1].id + "\x01"
    if not account.totals.posts:
        account.keep_only_handle(account.profile.handle if account.profile and account.copies else None)
    elif account.profile and counts:
        newest = {name: getattr(counts[0], name) for name in ProfileCounts.__struct_fields__}
        set_profiles(account, (structs.replace(account.profile, **newest), *counts[1:]))
    account.chore = None


def _current(batch: Batch, found: list[StoredPost]) -> list[StoredPost]:
    """The found posts, with the changes that this transaction has made to them so far."""
    batch.work.add_loaded(found)
    return list(filter(None, (batch.work.post(post.id) for post in found)))


_CHORES: dict[Chore, Callable[[Store, Batch, Account, int], None]] = {
    "remove": _remove,
    "withdraw": _withdraw,
    "move": _move,
    "date_profile": _reset_profile_counts,
}


def start_sweep(store: Store) -> None:
    """Starts from the first post, also if a sweep is under way. Call it inside a transaction."""
    info = read_info(store)
    info.has_purged_accounts, info.swept_to = True, ""
    store.put(INFO, [info])
    fence_ingest(store)  # A batch from before the purge could otherwise commit behind the sweep.


def sweep_some(store: Store) -> None:
    """Takes the references to purged accounts out of one page of posts. Ingest does that for later posts.

    No index leads from an account to the posts that mention it, so the sweep reads them all.
    """

    def change(batch: Batch) -> None:
        info = read_info(store)
        if info.swept_to is None:
            return
        posts = store.between(POSTS, info.swept_to + "\x01", LAST_ID, STEP)
        batch.drop_purged_references(posts)
        info.swept_to = posts[-1].id if len(posts) == STEP else None
        store.put(INFO, [info])

    write_directly(store, change)
