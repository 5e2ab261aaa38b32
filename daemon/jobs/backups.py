"""Finds the work that was done in a backup, and that repeating the backup would overwrite."""

from hashlib import blake2b

import msgspec

from ...consumers.merge_losses import count_deletions
from ...core.labels import KINDS
from ...core.plurals import counted
from ...store.analyses.factchecks import read_catalogue
from ...store.annotations import read_annotations
from ...store.base import Store
from ...store.cloning import read_mark
from ...store.counters import read_ledger_by_store, read_removed_posts
from ...store.info import read_info
from ...store.labels import read_labels, scan_labels
from ...store.ratings import read_ratings


def digests_of(store: Store) -> dict[str, str]:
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


def own_work(source: Store, backup: Store) -> list[str]:
    """Names each change to the backup since it was made, unless the source has the same."""
    mark = read_mark(backup)
    copied = mark.digests if mark else {}
    ours, theirs = digests_of(backup), digests_of(source)
    changed = [name for name in ours if ours[name] != copied.get(name)]
    work = []
    if read := read_ledger_by_store(backup)[""]:
        work.append(f"{counted(read, 'record')} read into it")
    if "purges" in changed:
        if deleted := count_deletions(backup, source).posts:
            work.append(f"the deletion of {counted(deleted, 'post')}")
        if read_info(backup).cutoff > read_info(source).cutoff:
            work.append("a `purge --before`")
    if "labels" in changed and (labels := _count_other_labels(source, backup)):
        work.append(counted(labels, "label"))
    if "annotations" in changed and (annotations := _count_other_annotations(source, backup)):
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
