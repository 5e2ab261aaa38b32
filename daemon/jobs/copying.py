"""Copies a store. An empty target gets an exact copy, and any other merges the posts as ingest would."""

from ...consumers import merging
from ...consumers.followers import EVERY_TABLE
from ...consumers.following import Loop
from ...consumers.maintenance.steps import Maintenance
from ...consumers.scoring.scorer import Scorer
from ...core.errors import CredstreamError
from ...queries.resolving import stored_posts
from ...runtime.progress import progress_bar
from ...store import cloning
from ...store.analyses.factchecks import read_catalogue
from ...store.base import Store
from ...store.opening import open_store, read_info
from ...store.ratings import read_ratings
from .analysing import analyse


def copy_store(source_location: str, target_location: str) -> str:
    """Returns a sentence for the user that says what was done."""
    with (
        open_store(source_location) as source,
        open_store(target_location, create=True, to_copy_into=True) as target,
    ):
        if source.name == target.name or read_info(source).store_id == read_info(target).store_id:
            raise CredstreamError("FROM and TO are the same store, or one is a plain file copy of the other.")
        has_lists = read_ratings(target) or read_catalogue(target)
        if cloning.is_blank(target) and (not has_lists or read_info(target).is_partial_copy):
            with progress_bar("Copying", cloning.estimate_records(source)) as advance:
                cloning.clone(source, target, EVERY_TABLE, advance)
            return f"Copied {stored_posts(target):,} posts to {target.name}."
        before = stored_posts(target)
        _merge(source, target, before)
        return f"Merged into {target.name}, which had {before:,} posts and now has {stored_posts(target):,}."


def _merge(source: Store, target: Store, before: int) -> None:
    from ...consumers.scoring.bundles import StoreModels
    from .factchecking import merge_factchecks

    with progress_bar("Merging", merging.estimate_records(source)) as advance:
        merging.merge(source, target, advance)
    merge_factchecks(source, target)
    maintenance = Maintenance(target)
    maintenance.finish()
    added = max(stored_posts(target) - before, 0)
    # Scores are not copied, because an account's history may now come from both stores.
    with progress_bar("Scoring", added) as advance:
        Loop(Scorer(target, StoreModels(target, None)), advance=advance).catch_up()
    analyse(target, added)
    maintenance.finish()
