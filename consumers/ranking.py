"""Keeps the standings, which rankings and snapshots are made from, in step with the accounts."""

from ..core.changes import Changes
from ..store import log
from ..store.attachments import Records
from ..store.schema import STANDINGS
from .following import Follower


class Ranker(Follower):
    name = log.RANKER
    tables = (STANDINGS,)
    batch_size = 600_000  # Under load every batch rewrites every chunk, so few large ones are cheaper.
    reads_scores = True

    def apply(self, changes: Changes, lane: str, records: Records) -> None:
        """This also erases: an account that is gone gets no row."""
        if account_ids := changes.accounts + changes.rescored:
            from ..store import standings  # Arrow is slow to import

            standings.update(self.store, account_ids)
