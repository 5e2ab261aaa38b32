"""Takes a batch of posts into the ring of recent acts, and their ties into groups."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from ..core.arrays import Ints, Mask, hashes
from ..core.changes import Changes, PostRef
from ..core.coordination.acts import ACCOUNT, POST, Acts, acts_of
from ..core.coordination.recent import SEGMENT
from ..core.coordination.ties import find_ties
from ..core.post import DERIVED
from ..core.records import StoredPost
from ..store import groups, recent_acts
from ..store.base import Store
from ..store.schema import ACCOUNTS, POSTS
from .analysis import Update
from .following import Write
from .roster import Roster


class GroupFinder:
    def __init__(self, store: Store, capacity: int) -> None:
        self._store, self._recent = store, recent_acts.load(store, capacity)

    def apply(self, update: Update) -> Write:
        store, recent, changes = self._store, self._recent, update.changes
        # A post can be deleted and stored again, and the log may tell of the two in either order.
        returned = self._live(ref.id for ref in changes.deleted)
        posts = list({post.id: post for post in (*update.posts, *returned)}.values())
        posts = posts[SEGMENT - recent.capacity :]
        acts = acts_of(posts)

        deleted = recent.slots_of(hashes(ref.id for ref in changes.deleted))
        cleared = recent.serials(deleted)
        recent.clear(deleted)
        outdated, is_new = self._compare(acts)
        cleared, former_authors = np.append(cleared, recent.serials(outdated)), recent.acts[ACCOUNT][outdated]
        recent.clear(outdated)

        first_serial, acts = recent.next_serial, acts[:, is_new]
        post_ids = [posts[at].id for at in np.flatnonzero(is_new).tolist()]
        ties, cited = find_ties(recent, recent.add(acts))
        changed = _by_author(changes.edited + changes.recounted)

        def write() -> None:
            recent_acts.clear(store, cleared)
            if post_ids:
                recent_acts.append(store, first_serial, post_ids, acts)
                recent_acts.trim(store, recent.oldest_segment)
            roster = Roster(store)
            unsure = roster.meet(set(former_authors.tolist())) + self._joined(changes.accounts)
            roster.recheck({**changed, **dict.fromkeys(unsure)})
            roster.meet({key for tie in ties for key in (tie.account, tie.partner)})
            missing = cited[roster.lacks(recent.acts[POST][cited])]
            roster.add(ties, recent_acts.read_post_ids(store, recent.serials(missing)))
            roster.commit()

        return write

    def erase(self, changes: Changes) -> None:
        """The ring is left to `apply`, since a transaction may run again and must not change memory."""
        roster = Roster(self._store)
        roster.recheck(_by_author(changes.deleted))
        roster.commit()

    def _compare(self, acts: Acts) -> tuple[Ints, Mask]:
        """The slots that hold another version of these posts, and which of the posts the ring lacks."""
        slots, order = self._recent.slots_of(acts[POST]), np.argsort(acts[POST])
        held = self._recent.acts[:, slots]
        places = order[acts[POST].searchsorted(held[POST], sorter=order)]
        is_same, is_new = (held == acts[:, places]).all(axis=0), np.ones(len(order), np.bool_)
        is_new[places[is_same]] = False
        return slots[~is_same], is_new

    def _live(self, post_ids: Iterable[str]) -> list[StoredPost]:
        return [post for post in self._store.get(POSTS, set(post_ids)).values() if post.is_live]

    def _joined(self, account_ids: Sequence[str]) -> list[str]:
        """The members that were known by handle, and whose posts now move to their real ids."""
        by_handle = groups.read_clusters(self._store, {key for key in account_ids if key.startswith(DERIVED)})
        return [key for key, account in self._store.get(ACCOUNTS, by_handle).items() if account.same_as]


def _by_author(posts: Iterable[PostRef]) -> dict[str, Collection[str]]:
    grouped = defaultdict(list)
    for post in posts:
        grouped[post.author_id].append(post.id)
    return dict(grouped)
