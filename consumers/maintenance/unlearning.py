"""Takes deleted posts out of a store's adapted text model, whose weights would give their words away."""

import logging

from ...store.base import Store
from ...store.bundles import read_bundle
from ...store.info import read_info
from ...store.schema import POSTS

log = logging.getLogger(__name__)


def unlearn_deleted(store: Store) -> None:
    """Adapts the models afresh if they have learnt from a post that was deleted since."""
    version = read_info(store).bundle
    files = read_bundle(store, version) if version else None
    if not files:
        return
    # Slow to import, and most stores have no models of their own.
    from ...models.bundle import parts_from_files
    from ...models.part import ADAPTED_FILE
    from ...models.trust import TextCorrection
    from ..scoring.adapting import adapt_to_labels
    from ..scoring.bundles import StoreModels

    part = parts_from_files(files)["trust"]
    if ADAPTED_FILE in part.files and _is_any_deleted(
        store, part.data(ADAPTED_FILE, TextCorrection).post_ids
    ):
        models = StoreModels(store, None)
        models.replace(adapt_to_labels(store, models())[0])
        log.warning(
            "A labelled post was deleted, so the models were adapted again without it. "
            "`credstream rescore` applies them to the stored posts."
        )


def _is_any_deleted(store: Store, post_ids: list[str]) -> bool:
    """Whether any of these posts has lost its text to a deletion. A retweet has its original's."""
    posts = store.get(POSTS, post_ids).values()
    originals = store.get(POSTS, {post.retweet_of for post in posts if post.retweet_of})
    return any(post.erased or post.shown_from(originals).deleted for post in posts)
