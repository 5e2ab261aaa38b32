"""Adapts the models to the store's labels, and scores all that is stored again."""

from collections.abc import Callable
from typing import NamedTuple

from ...consumers.maintenance.steps import Maintenance
from ...consumers.scoring.adapting import Gain, adapt_to_labels
from ...consumers.scoring.bundles import StoreModels
from ...consumers.scoring.scorer import rescore_all
from ...queries.resolving import stored_posts
from ...runtime.progress import progress_bar
from ...runtime.settings import Settings
from ...store.opening import open_store
from ..connecting import prepare_to_write


class Rescored(NamedTuple):
    posts: int
    model: str
    gains: list[Gain]
    """One for each score that has labels."""


def rescore(settings: Settings, on_gain: Callable[[Gain], None] = lambda _: None) -> Rescored:
    """`on_gain` is given each gain before the scoring starts, since that takes longer."""
    with open_store(settings.store) as store:
        models = StoreModels(store, settings.bundle, may_replace=True)
        bundle, gains = adapt_to_labels(store, models())
        prepare_to_write(store, settings)
        models.replace(bundle)
        for gain in gains:
            on_gain(gain)
        posts = stored_posts(store)
        with progress_bar("Scoring", posts) as advance:
            rescore_all(store, bundle, advance)
        Maintenance(store).finish()
    return Rescored(posts, bundle.version, gains)
