"""Removes what is older than a purge's date, or than the retention period, a bounded step at a time."""

from functools import partial

from ...core.batch import Batch
from ...core.fields import DAY, now
from ...store import rejects
from ...store.base import Store
from ...store.schema import ACCOUNTS, BY_IDLENESS, BY_TIME, GAPS, POSTS
from ...store.writing import STEP, write_directly


def expired_before(retention_days: float | None) -> int:
    return max(now() - round(retention_days * DAY), 0) if retention_days else 0


def expire_some(store: Store, cutoff: int) -> bool:
    """Removes one step's worth of what is older than the cut-off. Returns False if nothing was left."""
    if store.first(POSTS, BY_TIME, 1, [0], [cutoff]):
        write_directly(store, partial(_expire_posts, store, cutoff))
    elif store.first(ACCOUNTS, BY_IDLENESS, 1, [0], [cutoff]):
        write_directly(store, partial(_forget_accounts, store, cutoff))
    else:
        return False
    return True


def expire_rejects_and_gaps(store: Store, cutoff: int) -> None:
    rejects.discard(store, [reject.id for reject in rejects.read_rejects(store) if reject.at < cutoff])
    store.delete(GAPS, [gap.id for gap in store.all(GAPS) if gap.end < cutoff])


def _expire_posts(store: Store, cutoff: int, batch: Batch) -> None:
    batch.work.add_loaded(posts := store.first(POSTS, BY_TIME, STEP, [0], [cutoff]))
    batch.prefetch_stand_ins(posts)
    for post in posts:
        batch.expire(post)


def _forget_accounts(store: Store, cutoff: int, batch: Batch) -> None:
    idle = store.first(ACCOUNTS, BY_IDLENESS, STEP, [0], [cutoff])
    for account in idle:
        if not account.copies:
            batch.work.delete_account(account)
    retweeted = [account.id for account in idle if account.copies]
    batch.work.load(account_ids=retweeted)
    for account in map(batch.work.account, retweeted):
        batch.work.mark_changed(account)
        account.keep_only_handle(account.profile.handle if account.profile else None)
