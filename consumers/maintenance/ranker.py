"""Keeps the standings, which rankings and snapshots are made from, in step with the accounts."""

from ...core.changes import Changes
from ...store import log, standings
from ...store.attachments import Records
from ...store.schema import STANDINGS
from ..following import Follower


class Ranker(Follower):
    name = log.RANKER
    tables = (STANDINGS,)
    batch_size = 300_000  # Under load every batch rewrites every chunk, so few large ones are cheaper.
    reads_scores = True
    changes_in = staticmethod(log.accounts_in)

    def apply(self, changes: Changes, lane: str, records: Records) -> None:
        """Rewrites the changed accounts' rows.

        That also erases, because an account that is gone gets no row.
        """
        standings.update(self.store, changes.accounts)
