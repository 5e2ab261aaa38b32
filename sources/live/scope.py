"""Which of a store's posts and accounts a live source may ask its network about."""

from dataclasses import dataclass

from ...core.origins import COLLECTED, EarlierOrigins, is_only_collected, settled
from ...core.records import Account, StoredPost
from ...store.base import Store
from ...store.opening import read_info


@dataclass(frozen=True)
class Scope:
    """What the source collected, and the archives too only if their owner asked for that."""

    earlier: EarlierOrigins
    with_archives: bool

    def covers(self, record: StoredPost | Account) -> bool:
        return self.with_archives or is_only_collected(record.origins, record.network, self.earlier)

    def covers_part_of(self, account: Account) -> bool:
        """Whether any of the account's posts or profiles was collected."""
        return self.with_archives or bool(settled(account.origins, account.network, self.earlier) & COLLECTED)


def read_scope(store: Store, with_archives: bool) -> Scope:
    """Read it for each check, because a merge can bring posts whose origin is unknown."""
    return Scope(read_info(store).earlier_origins or {}, with_archives)
