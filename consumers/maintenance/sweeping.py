"""Takes the references to purged accounts out of the stored posts, a page per transaction.

No index leads from an account to the posts that mention it, so the sweep reads them all. Ingest applies the
same rule to the posts that come later.
"""

from ...core.batch import Batch
from ...store.base import LAST_ID, Store
from ...store.opening import read_info
from ...store.positions import fence_ingest
from ...store.schema import INFO, POSTS
from ...store.writing import STEP, write_directly


def start_sweep(store: Store) -> None:
    """Starts from the first post, also if a sweep is under way. Call it inside a transaction."""
    info = read_info(store)
    info.has_purged_accounts, info.swept_to = True, ""
    store.put(INFO, [info])
    fence_ingest(store)  # A batch from before the purge could otherwise commit behind the sweep.


def sweep_some(store: Store) -> None:
    def work(batch: Batch) -> None:
        info = read_info(store)
        if info.swept_to is None:
            return
        posts = store.between(POSTS, info.swept_to + "\x01", LAST_ID, STEP)
        batch.drop_purged_references(posts)
        info.swept_to = posts[-1].id if len(posts) == STEP else None
        store.put(INFO, [info])

    write_directly(store, work)
