"""Copies a store. An empty target or an earlier backup becomes an exact copy, and any other is merged."""

from collections.abc import Callable
from hashlib import blake2b

import msgspec

from ...consumers import merge_losses, merging
from ...consumers.maintenance.steps import Maintenance
from ...consumers.purging import finish_maintenance
from ...consumers.scoring.scorer import Scorer
from ...core.errors import CredstreamError
from ...core.labels import KINDS
from ...core.plurals import counted
from ...core.topics import ALL
from ...queries.resolving import posts_by_topic, stored_posts
from ...runtime.progress import progress_bar
from ...store import cloning
from ...store.analyses.factchecks import read_catalogue
from ...store.annotations import read_annotations
from ...store.base import Store
from ...store.counters import read_ledger_by_store, read_removed_posts
from ...store.info import read_info
from ...store.labels import read_labels, scan_labels
from ...store.opening import open_store
from ...store.ratings import read_ratings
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
    cloning.save_mark(target, read_info(source).store_id, _digests(target), receipt)


def _repeat_backup(source: Store, backup: Store, confirm: Callable[[str], None]) -> None:
    agreed = _digests(backup)

    def require_unchanged() -> None:
        if _digests(backup) != agreed:
            raise CredstreamError(f"{backup.name} was changed during the copy, so it was left as it is.")

    if cloning.is_older_than_backup(source, backup):
        confirm(
            f"{source.name} is older than its backup {backup.name}. A new copy would put its "
            f"{stored_posts(source):,} posts in place of {stored_posts(backup):,}. "
            "Newer labels would go too. --merge keeps them"
        )
    work = _work_only_in_backup(source, backup)
    if work:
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
    finish_maintenance(target, maintenance)
    done = f"Merged into {target.name}, which had {before:,} posts and now has {stored_posts(target):,}."
    if read_info(target).cutoff > read_info(source).cutoff:
        done += " It takes no posts from before its own `purge --before`."
    return done


def _unshared_topics(source: Store, target: Store) -> set[str]:
    """The topics that the posts of one side have not been matched against."""
    theirs = {topic.name for topic in read_info(source).topics}
    ours = {topic.name for topic in read_info(target).topics}
    unshared = theirs ^ ours
    has_all = ALL.name in posts_by_topic(source) or ALL.name in posts_by_topic(target)
    if has_all and (theirs or ours):
        unshared.add(ALL.name)
    return unshared


def _confirm_losses(source: Store, target: Store, confirm: Callable[[str], None]) -> None:
    deletions = merge_losses.count_deletions(source, target)
    counts = {
        "post": deletions.posts,
        "retweeted text": deletions.copies,
        "profile": deletions.profiles,
        "label": deletions.labels + merge_losses.count_replaced_labels(source, target),
        "annotation": merge_losses.count_lost_annotations(source, target),
    }
    losses = [counted(count, name) for name, count in counts.items() if count]
    if losses:
        confirm(f"{target.name} would lose {', '.join(losses)}, which {source.name} has deleted or replaced")


def _digests(store: Store) -> dict[str, str]:
    """A digest of each thing that a user can change in a store, by its name in messages."""
    info = read_info(store)
    parts = {
        "posts": read_ledger_by_store(store)[""],
        "purges": (info.cutoff, read_removed_posts(store)),
        "labels": [list(scan_labels(store, kind)) for kind in KINDS],
        "annotations": read_annotations(store, with_undone=True),
        "topics": sorted(map(str, info.topics)),
        "weights": info.weights,
        "models": info.bundle,
        "ratings": read_ratings(store),
        "fact checks": read_catalogue(store),
    }
    encode = msgspec.msgpack.encode
    return {name: blake2b(encode(part), digest_size=16).hexdigest() for name, part in parts.items()}


def _work_only_in_backup(source: Store, backup: Store) -> list[str]:
    """Names each change to the backup since it was made, unless the source has the same."""
    mark = cloning.read_mark(backup)
    copied = mark.digests if mark else {}
    ours, theirs = _digests(backup), _digests(source)
    changed = [name for name in ours if ours[name] != copied.get(name)]
    work = []
    read = read_ledger_by_store(backup)[""]
    if read:
        work.append(f"{counted(read, 'record')} read into it")
    if "purges" in changed:
        deleted = merge_losses.count_deletions(backup, source).posts
        if deleted:
            work.append(f"the deletion of {counted(deleted, 'post')}")
        if read_info(backup).cutoff > read_info(source).cutoff:
            work.append("a `purge --before`")
    labels = _count_other_labels(source, backup) if "labels" in changed else 0
    if labels:
        work.append(counted(labels, "label"))
    annotations = _count_other_annotations(source, backup) if "annotations" in changed else 0
    if annotations:
        work.append(counted(annotations, "annotation"))
    for name in changed:
        if name not in ("posts", "purges", "labels", "annotations") and ours[name] != theirs[name]:
            work.append(f"its {name}")
    return work


def _count_other_annotations(source: Store, backup: Store) -> int:
    """How many were made or undone in the backup alone."""
    theirs = {each.id: each for each in read_annotations(source, with_undone=True)}
    count = 0
    for each in read_annotations(backup, with_undone=True):
        if each.id in theirs:
            count += bool(theirs[each.id].action and not each.action)
        else:
            count += bool(each.action)
    return count


def _count_other_labels(source: Store, backup: Store) -> int:
    """How many of the backup's labels the source lacks, or has with another verdict or note."""
    count = 0
    for kind in KINDS:
        for labels in scan_labels(backup, kind):
            theirs = read_labels(source, kind, [label.id for label in labels])
            count += sum(not label.says_the_same_as(theirs.get(label.id)) for label in labels)
    return count
