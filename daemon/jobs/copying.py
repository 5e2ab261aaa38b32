"""Copies a store. An empty target or an earlier backup becomes an exact copy, and any other is merged."""

from collections.abc import Callable

from ...consumers import merge_losses, merging
from ...consumers.maintenance.steps import Maintenance
from ...consumers.purging import complete
from ...consumers.scoring.scorer import Scorer
from ...core.errors import CredstreamError
from ...core.plurals import counted
from ...core.topics import ALL
from ...queries.resolving import posts_by_topic, stored_posts
from ...runtime.progress import progress_bar
from ...store import cloning
from ...store.base import Store
from ...store.info import read_info
from ...store.opening import open_store
from . import backups
from .analysing import analyse
from .topics import finish_topic_change


def copy_store(
    source_location: str, target_location: str, confirm: Callable[[str], None], *, merge: bool = False
) -> str:
    """Returns a sentence for the user that says what was done.

    `confirm` is told what the target would lose, and raises to refuse. With `merge`, a backup is merged into.
    """
    with (
        open_store(source_location) as source,
        open_store(target_location, create=True, to_copy_into=True) as target,
    ):
        if source.name == target.name or read_info(source).store_id == read_info(target).store_id:
            raise CredstreamError("FROM and TO are the same store, or one is a plain file copy of the other.")
        if cloning.is_blank(target):
            _clone(source, target, lambda: None)
        elif cloning.is_backup_of(source, target) and not merge:
            _repeat_backup(source, target, confirm)
        else:
            return _merge(source, target, confirm)
        return f"Copied {stored_posts(target):,} posts to {target.name}."


def _clone(source: Store, target: Store, check_target: Callable[[], None]) -> None:
    with progress_bar("Copying", cloning.estimate_records(source)) as advance:
        cloning.clone(source, target, cloning.EVERY_TABLE, advance, check_target)
    receipt = cloning.leave_receipt(source)
    cloning.save_mark(target, read_info(source).store_id, backups.digests_of(target), receipt)


def _repeat_backup(source: Store, backup: Store, confirm: Callable[[str], None]) -> None:
    agreed = backups.digests_of(backup)

    def require_unchanged() -> None:
        if backups.digests_of(backup) != agreed:
            raise CredstreamError(f"{backup.name} was changed during the copy, so it was left as it is.")

    if cloning.is_older_than_backup(source, backup):
        confirm(
            f"{source.name} is older than its backup {backup.name}. A new copy would put its "
            f"{stored_posts(source):,} posts in place of {stored_posts(backup):,}. "
            "Newer labels would go too. --merge keeps them"
        )
    if work := backups.own_work(source, backup):
        confirm(
            f"{backup.name} is a backup of this store, and a new copy would overwrite work that only it has: "
            f"{', '.join(work)}. --merge keeps it"
        )
    _clone(source, backup, require_unchanged)


def _merge(source: Store, target: Store, confirm: Callable[[str], None]) -> str:
    from ...consumers.scoring.bundles import StoreModels
    from .factchecking import merge_factchecks

    read_info(target).add_topics(read_info(source).topics)  # only to refuse two meanings of one name
    for store in source, target:
        if not finish_topic_change(store):
            raise CredstreamError(f"A change of topics is unfinished in {store.name}, which is read-only.")
    _confirm_losses(source, target, confirm)
    cloning.save_mark(target, None, {})
    before = stored_posts(target)
    unshared = _unshared_topics(source, target)
    with progress_bar("Merging", merging.estimate_records(source)) as advance:
        merging.merge(source, target, advance)
    maintenance = Maintenance(target)
    maintenance.clean_up()  # so that no topic is matched by a text that the source has deleted
    with progress_bar("Matching", stored_posts(target)) as advance:
        merging.share_topics(source, target, unshared, advance)
    merge_factchecks(source, target)
    maintenance.finish()
    added = max(stored_posts(target) - before, 0)
    # Scores are not copied, because an account's history may now come from both stores.
    with progress_bar("Scoring", added) as advance:
        Scorer(target, StoreModels(target, None), advance).catch_up()
    analyse(target, added)
    complete(target, maintenance)
    done = f"Merged into {target.name}, which had {before:,} posts and now has {stored_posts(target):,}."
    if read_info(target).cutoff > read_info(source).cutoff:
        done += " It takes no posts from before its own `purge --before`."
    return done


def _unshared_topics(source: Store, target: Store) -> set[str]:
    """The topics that the posts of one side have not been matched against."""
    theirs, ours = ({topic.name for topic in read_info(each).topics} for each in (source, target))
    has_all = any(ALL.name in posts_by_topic(each) for each in (source, target))
    return (theirs ^ ours) | ({ALL.name} if has_all and (theirs or ours) else set())


def _confirm_losses(source: Store, target: Store, confirm: Callable[[str], None]) -> None:
    deletions = merge_losses.count_deletions(source, target)
    counts = {
        "post": deletions.posts,
        "retweeted text": deletions.copies,
        "profile": deletions.profiles,
        "label": deletions.labels + merge_losses.count_replaced_labels(source, target),
        "annotation": merge_losses.count_lost_annotations(source, target),
    }
    if losses := [counted(count, name) for name, count in counts.items() if count]:
        confirm(f"{target.name} would lose {', '.join(losses)}, which {source.name} has deleted or replaced")
