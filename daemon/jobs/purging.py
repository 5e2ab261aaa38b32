"""Reads what `purge` is asked to delete, and deletes nothing until the whole request has been checked."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from ...consumers.maintenance.steps import Maintenance
from ...consumers.purging import purge
from ...consumers.scoring.scorer import Scorer
from ...core.errors import CredstreamError
from ...core.events import AccountRemoval, Deletion
from ...core.fields import now
from ...core.items import Damaged
from ...sources.formats import compliance
from ...sources.formats.values import PARSE_ERRORS
from ...sources.x.spool import purge_spool
from ...store.base import Store
from ...store.labels import current_post_ids
from ...store.reading import find_account, shown_account_ids, stored_ids, stored_post_ids
from ...store.table.rows import ACCOUNT_TABLE

_POST_ID = re.compile(r"[0-9]{1,20}|at://[!-~]{1,500}|~[0-9a-f]{20}")
_ACCOUNT_ID = re.compile(r"[0-9]{1,20}|did:[!-~]{1,500}|~[0-9a-f]{20}")


@dataclass
class PurgeRequest:
    before: int | None = None
    events: list[Deletion | AccountRemoval] = field(default_factory=list)
    posts: list[str] = field(default_factory=list)
    accounts: list[str] = field(default_factory=list)
    """These two are as they were typed. Only the store can tell which network an id is of."""

    def __post_init__(self) -> None:
        if self.before and self.before > now():
            raise CredstreamError("--before lies in the future, and would keep out posts not yet written.")

    def add(self, kind: compliance.Kind, lines: Iterable[str]) -> None:
        """Each line lists ids, or is a result of one of X's compliance jobs."""
        for line in lines:
            if line.lstrip().startswith("{"):
                self._add_result(kind, line)
                continue
            names = filter(None, re.split(r"[,;\s]+", line))
            (self.accounts if kind == "users" else self.posts).extend(names)

    def run(self, store: Store, location: str) -> int:
        """Returns how many posts were deleted."""
        events = [*self.events, *map(Deletion, _post_ids(store, self.posts))]
        events += map(AccountRemoval, _account_ids(store, self.accounts))
        post_ids = [each.post_id for each in events if isinstance(each, Deletion)]
        account_ids = [each.account_id for each in events if isinstance(each, AccountRemoval)]
        deleted = purge(store, events, self.before)
        purge_spool(store, location, post_ids=post_ids, account_ids=account_ids, before=self.before)
        _score_changed(store)
        return deleted

    def _add_result(self, kind: compliance.Kind, line: str) -> None:
        """Reads one result of a compliance job. `kind` is used only if the line does not show its kind."""
        raw = line.encode()
        try:
            found = compliance.read(raw)
        except PARSE_ERRORS:
            found = compliance.item(raw, kind)
        items = [item for item, _ in found] if isinstance(found, list) else [found]
        for item in items:
            if isinstance(item, Damaged):
                raise CredstreamError(
                    f"Cannot use {line.strip()[:80]!r}: {item.reason}. Nothing was deleted."
                )
            if isinstance(item, Deletion | AccountRemoval):
                self.events.append(item)


def _score_changed(store: Store) -> None:
    """A post that lost a mention or a copied text has a new row, which has no scores yet."""
    from ...consumers.scoring.bundles import StoreModels  # slow to import

    Scorer(store, StoreModels(store, None)).catch_up()
    Maintenance(store).finish()


def _post_ids(store: Store, typed: list[str]) -> list[str]:
    """An id of X or Bluesky need not be stored yet. Any other must be, or a slip would go unnoticed."""
    ids = list(stored_post_ids(store, typed).values())
    others = [each for each in ids if not _POST_ID.fullmatch(each)]
    if unknown := set(others) - current_post_ids(store, others).keys():
        raise CredstreamError(
            f"{min(unknown)[:60]!r} is not a post id: all digits, an at:// address, or the id of a "
            "stored post. Nothing was deleted."
        )
    return ids


def _account_ids(store: Store, typed: list[str]) -> list[str]:
    ids = [each for each in typed if _ACCOUNT_ID.fullmatch(each)]
    known = shown_account_ids(store, ids)
    elsewhere = stored_ids(store, ACCOUNT_TABLE, set(ids) - known) if ids else {}
    found = []
    for each in typed:
        if _ACCOUNT_ID.fullmatch(each):
            found.append(elsewhere.get(each, each))
        else:
            found.append(_id_of(store, each))
    return found


def _id_of(store: Store, handle: str) -> str:
    if account := find_account(store, handle):
        return account.id
    raise CredstreamError(f"No stored account has the handle {handle!r}. Give its id. Nothing was deleted.")
