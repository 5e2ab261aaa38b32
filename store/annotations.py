"""The user's annotations. One goes only when it is undone, or when what it is about is purged.

If its posts leave in any other way, such as by retention or a change of topics, it waits for them.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import partial

from msgspec import structs

from ..core.annotations import Anchor, Annotation
from ..core.coordination.records import LEAST_ACCOUNTS
from ..core.fields import FOREVER
from ..core.records import Account, StoredPost
from ..core.workspace import PostRef
from .base import Store
from .info import read_info
from .labels import is_purged
from .schema import ACCOUNTS, POSTS, Table

ANNOTATIONS = Table("annotations", Annotation, page=500)
"""Created by the first annotation."""


def read_annotations(store: Store, *, with_undone: bool = False) -> list[Annotation]:
    """The oldest first."""
    found = store.all(ANNOTATIONS) if store.has_table(ANNOTATIONS) else []
    return sorted((each for each in found if each.action or with_undone), key=_age)


def write_annotations(store: Store, new: Sequence[Annotation], undone: Collection[str] = ()) -> None:
    """Adds some and undoes others, all or none. One that is stored already, even as undone, is skipped."""

    def work() -> None:
        known = {*store.get(ANNOTATIONS, [each.id for each in new]), *undone}
        store.put(ANNOTATIONS, [*(each for each in new if each.id not in known), *map(Annotation, undone)])

    if not (new or undone):
        return
    if not store.has_table(ANNOTATIONS):
        store.retry_on_conflict(lambda: store.create_tables([ANNOTATIONS]))
    store.atomically(work)
    _discard_purged_among(store, new)  # Their posts may have been purged meanwhile.


def merge_annotations(source: Store, target: Store) -> None:
    """What either store has undone stays undone."""
    theirs = read_annotations(source, with_undone=True)
    for start in range(0, len(theirs), ANNOTATIONS.page):
        some = theirs[start : start + ANNOTATIONS.page]
        write_annotations(target, some, [each.id for each in some if not each.action])


def discard_purged_annotations(store: Store) -> None:
    _discard_purged_among(store, read_annotations(store))


def without_purged(store: Store, annotation: Annotation, cutoff: int) -> Annotation:
    """The annotation without the posts and accounts that were purged, or undone if too little is left."""
    posts, joined = (_posts_left(store, each, cutoff) for each in (annotation.posts, annotation.joined))
    found = current_accounts(store, annotation.accounts)
    accounts = tuple(each for each in annotation.accounts if found[each].removed_until != FOREVER)
    if annotation.accounts:
        is_left = len(accounts) >= LEAST_ACCOUNTS
    else:
        is_left = bool(posts) and bool(joined) == bool(annotation.joined)
    if not is_left:
        return Annotation(annotation.id)
    return structs.replace(annotation, posts=posts, joined=joined, accounts=accounts)


def current_accounts(store: Store, ids: Collection[str]) -> dict[str, Account]:
    """Each id's account. One that was known only by its handle may have its real id by now."""
    found = store.get(ACCOUNTS, ids)
    real = store.get(ACCOUNTS, {each.same_as for each in found.values() if each.same_as})
    accounts = {key: found.get(key) or Account(key) for key in ids}
    return {key: real.get(each.same_as or "", each) for key, each in accounts.items()}


def _discard_purged_among(store: Store, annotations: Iterable[Annotation]) -> None:
    def work(annotation_id: str) -> None:
        if stored := store.one(ANNOTATIONS, annotation_id):
            store.put(ANNOTATIONS, [without_purged(store, stored, cutoff)])

    cutoff = read_info(store).cutoff
    for annotation in annotations:
        if without_purged(store, annotation, cutoff) != annotation:
            store.atomically(partial(work, annotation.id))


def _posts_left(store: Store, anchors: tuple[Anchor, ...], cutoff: int) -> tuple[Anchor, ...]:
    """Those that are not purged. None, if some are purged and their authors have deleted all the others."""
    named = [each.post for each in anchors] + [each.original for each in anchors if each.original]
    posts = store.get(POSTS, {post.id for post in named} - {""})
    edited = store.get(POSTS, {post.edit_of for post in posts.values() if post.edit_of})
    authors = current_accounts(store, {post.author_id for post in named} - {""})

    def stored(post: PostRef) -> StoredPost:
        found = posts.get(post.id) or StoredPost(post.id)
        return edited.get(found.edit_of or "", found)

    def purged(post: PostRef | None) -> bool:
        return post is not None and is_purged(post, stored(post), authors.get(post.author_id), cutoff)

    left = tuple(each for each in anchors if not (purged(each.post) or purged(each.original)))
    are_deleted = all(stored(each.post).deleted and not stored(each.post).is_expired for each in left)
    return () if len(left) < len(anchors) and are_deleted else left


def _age(annotation: Annotation) -> tuple[int, str]:
    return annotation.made_at, annotation.id
