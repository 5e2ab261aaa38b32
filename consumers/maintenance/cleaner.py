"""Carries a deletion to the other places that hold a post's words.

Those are retweets' copies, rejects and labels. It also joins accounts that were known only by a handle with
their real ids. Both jobs compare two records that different consumers may write at the same moment, unseen by
each other. The cleaner runs after both commits, so it sees both.
"""

from collections.abc import Callable
from functools import partial

from ...core.batch import Batch
from ...core.post import DERIVED
from ...core.records import Account
from ...store import log, rejects
from ...store.labels import follow_accounts, follow_posts
from ...store.reading import holder_of
from ...store.schema import ACCOUNTS, BY_AWAITING, BY_HANDLE, BY_ORIGINAL, POSTS, REJECTS, LogEntry
from ...store.writing import STEP, write_directly
from ..log_consumer import LogConsumer


class Cleaner(LogConsumer):
    name = log.CLEANER

    def apply(self, entries: list[LogEntry]) -> None:
        store, changes = self.store, log.changes_in(entries)
        while store.find(POSTS, BY_ORIGINAL, changes.removed_ids, 1):
            write_directly(store, partial(self._erase_copies_of, changes.removed_ids))
        self._in_steps(self._erase_copies, self._late_copies(changes.copies))
        rejects.discard(
            store, rejects.holding(store, changes.removed_ids) | self._late_rejects(changes.rejects)
        )
        if changes.accounts and store.find(ACCOUNTS, BY_AWAITING, [True], 1):
            self._in_steps(self._join, self._joinable(changes.accounts))
        follow_posts(store, left=changes.deleted)
        follow_accounts(store, changes.accounts)

    def _in_steps(self, change: Callable[[list[str], Batch], None], ids: list[str]) -> None:
        for start in range(0, len(ids), STEP):
            write_directly(self.store, partial(change, ids[start : start + STEP]))

    def _erase_copies_of(self, original_ids: list[str], batch: Batch) -> None:
        batch.work.add_loaded(copies := self.store.find(POSTS, BY_ORIGINAL, original_ids, STEP))
        for copy in copies:
            batch.erase_copy(copy)

    def _late_copies(self, copy_ids: list[str]) -> list[str]:
        """The copies that may have been stored while another consumer deleted their original."""
        copies = self.store.get(POSTS, copy_ids).values()
        originals = self.store.get(POSTS, {copy.copy_of for copy in copies if copy.copy_of})
        writers = self.store.get(ACCOUNTS, {copy.written_by for copy in copies if copy.written_by})
        suspect = {key for key, original in originals.items() if not original.is_live}
        suspect |= {key for key, writer in writers.items() if writer.gone_until >= 0}
        return [copy.id for copy in copies if copy.copy_of in suspect or copy.written_by in suspect]

    def _erase_copies(self, copy_ids: list[str], batch: Batch) -> None:
        batch.work.load(copy_ids)
        for copy in filter(None, map(batch.work.post, copy_ids)):
            if batch.must_erase(copy):
                batch.erase_copy(copy)

    def _late_rejects(self, reject_ids: list[str]) -> set[str]:
        """The rejects that hold a post or an account which was deleted before they came."""
        ids: set[str] = set()
        for start in range(0, len(reject_ids), REJECTS.page):
            for reject in self.store.get(REJECTS, reject_ids[start : start + REJECTS.page]).values():
                ids |= rejects.ids_in(reject.raw)
        gone = [key for key, post in self.store.get(POSTS, ids).items() if post.deleted]
        gone += [key for key, account in self.store.get(ACCOUNTS, ids).items() if account.gone_until >= 0]
        return rejects.holding(self.store, gone)

    def _joinable(self, account_ids: list[str]) -> list[str]:
        """The real accounts behind these accounts' handles, for which a stand-in account waits."""
        handles = {each.handle_key for each in self.store.get(ACCOUNTS, account_ids).values()} - {None}
        holders: dict[str, list[Account]] = {}
        for account in self.store.find(ACCOUNTS, BY_HANDLE, handles):
            if account.handle_id and not account.id.startswith(DERIVED):
                holders.setdefault(account.handle_id, []).append(account)
        real_ids = []
        for stand_in in self.store.get(ACCOUNTS, holders).values():
            if stand_in.awaits_id and (holder := holder_of(holders[stand_in.id])):
                real_ids.append(holder.id)
        return real_ids

    def _join(self, real_ids: list[str], batch: Batch) -> None:
        batch.work.load(account_ids=real_ids)
        named = [each for each in map(batch.work.account, real_ids) if each.handle_id]
        batch.work.load(account_ids=[each.handle_id or "" for each in named])
        for real in named:
            if (by_handle := batch.work.account(real.handle_id or "")).awaits_id:
                batch.join_accounts(by_handle, real)
