"""The analysis that finds groups: it adds posts to the recent acts, finds their ties and updates groups."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

import numpy as np

from ...core.arrays import Ints, Mask, keys_of
from ...core.changes import Changes, PostRef
from ...core.coordination.acts import ACCOUNT, POST, Acts, acts_of
from ...core.coordination.recent import RecentActs
from ...core.coordination.ties import find_ties
from ...core.post import DERIVED
from ...store.analyses import groups, recent_acts
from ...store.base import Store
from ...store.schema import ACCOUNTS
from ..following import Write
from .base import Analysis, Update
from .roster import Roster


class Grouping(Analysis):
    tables = groups.TABLES
    segmented = (groups.RECENT_ACTS,)
    remembered_posts = 2**19
    """A new post is compared with this many of the latest posts. Each takes 80 bytes of memory."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._stored_acts = recent_acts.Writer(store)

    def apply(self, update: Update) -> Write:
        recent, changes = self._recent, update.changes
        newest = slice(-recent.capacity, None)
        acts = acts_of(update.posts)[:, newest]

        deleted = keys_of([ref.id for ref in changes.deleted]).view(np.int64)
        recent.clear(recent.slots_of(deleted))
        outdated, is_new = self._compare(acts)
        former_authors = recent.acts[ACCOUNT][outdated]
        recent.clear(outdated)

        first_serial, acts = recent.next_serial, acts[:, is_new]
        post_ids = update.posts["id"][newest].filter(is_new)
        ties, cited_slots = find_ties(recent, recent.add(acts))
        cited = recent.acts[POST][cited_slots]
        changed = _by_author(changes.edited + changes.recounted)

        def write() -> None:
            self._stored_acts.hide(np.append(deleted, acts[POST]))
            self._stored_acts.append(first_serial, post_ids, acts)
            self._stored_acts.trim(recent.oldest_serial)
            roster = Roster(self.store)
            unsure = roster.read_by_key(set(former_authors.tolist())) + self._joined(changes.accounts)
            roster.recheck({**changed, **dict.fromkeys(unsure)})
            roster.read_by_key({key for tie in ties for key in (tie.account, tie.partner)})
            roster.add(ties, self._stored_acts.read_post_ids(roster.uncited(cited)))
            roster.commit()

        return write

    def erase(self, changes: Changes) -> None:
        """The ring is left to `apply`, since a transaction may run again and must not change memory."""
        roster = Roster(self.store)
        roster.recheck(_by_author(changes.deleted))
        roster.commit()

    @cached_property
    def _recent(self) -> RecentActs:
        return recent_acts.load(self.store, self.remembered_posts)

    def _compare(self, acts: Acts) -> tuple[Ints, Mask]:
        """Returns the slots that hold an outdated version of these posts, and which posts must be added."""
        slots, order = self._recent.slots_of(acts[POST]), np.argsort(acts[POST])
        held = self._recent.acts[:, slots]
        places = order[acts[POST].searchsorted(held[POST], sorter=order)]
        is_same = (held == acts[:, places]).all(axis=0)
        is_new = np.ones(len(order), np.bool_)
        is_new[places[is_same]] = False
        return slots[~is_same], is_new

    def _joined(self, account_ids: Sequence[str]) -> list[str]:
        """The members that were known by handle, and whose posts now move to their real ids."""
        by_handle = groups.read_clusters(self.store, {key for key in account_ids if key.startswith(DERIVED)})
        return [key for key, account in self.store.get(ACCOUNTS, by_handle).items() if account.same_as]


def _by_author(posts: Iterable[PostRef]) -> dict[str, Collection[str]]:
    grouped = defaultdict(list)
    for post in posts:
        grouped[post.author_id].append(post.id)
    return dict(grouped)
