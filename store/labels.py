"""The user's labels, each under the id of its post or account.

A label goes only when its subject is deleted for good. If the subject leaves in any other way, such as by
retention or a change of topics, the label waits for it to come back.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from msgspec import structs

from ..core.fields import FOREVER
from ..core.labels import Kind, Label
from ..core.records import UNDATED, Account, StoredPost
from ..core.workspace import PostRef
from .base import LAST_ID, Store
from .info import read_info
from .schema import ACCOUNT_LABELS, ACCOUNTS, POST_LABELS, POSTS, Table

_TABLES: dict[Kind, Table[Label]] = {"post": POST_LABELS, "account": ACCOUNT_LABELS}
_STEP = 2000


def read_labels(store: Store, kind: Kind, ids: Collection[str]) -> dict[str, Label]:
    table = _TABLES[kind]
    # Most stores have none, and one query says so.
    return store.get(table, ids) if ids and store.between(table, "", LAST_ID, 1) else {}


def scan_labels(store: Store, kind: Kind) -> Iterator[list[Label]]:
    return store.scan(_TABLES[kind])


def write_labels(store: Store, kind: Kind, labels: Sequence[Label], *, overrule: bool = True) -> None:
    """Stores labels. Without `overrule`, a label replaces only an older one."""
    for start in range(0, len(labels), _STEP):
        some = labels[start : start + _STEP]
        store.atomically(partial(_put, store, _TABLES[kind], some, overrule))
        ids = [label.id for label in some]  # One may have been deleted meanwhile.
        if kind == "post":
            follow_posts(store, ids)
        else:
            follow_accounts(store, ids)


def remove_label(store: Store, kind: Kind, subject_id: str) -> None:
    store.atomically(lambda: store.delete(_TABLES[kind], [subject_id]))


def follow_posts(store: Store, ids: Collection[str] = (), left: Collection[PostRef] = ()) -> None:
    """Deletes the labels of posts that are gone for good, and moves those of edits to the post's first id.

    `left` are posts that have just left the store.
    """
    leaving = {post.id: post for post in left}

    def work() -> None:
        labels, cutoff = store.get(POST_LABELS, labelled), read_info(store).cutoff
        for key in leaving.keys() & labels.keys():
            labels[key].post = leaving[key]
        posts = store.get(POSTS, labels)
        authors = store.get(ACCOUNTS, {label.post.author_id for label in labels.values() if label.post})
        for key, label in labels.items():
            post = posts.get(key, StoredPost(key))
            author = authors.get(label.post.author_id) if label.post else None
            if post.edit_of:
                _move(store, POST_LABELS, label, post.edit_of)
            elif is_purged(label.post, post, author, cutoff) or (
                key in leaving and _is_deleted(leaving[key], post, author)
            ):
                store.delete(POST_LABELS, [key])
            elif key in leaving:
                store.put(POST_LABELS, [label])

    labelled = set(read_labels(store, "post", {*ids, *leaving}))
    labelled -= {key for key, post in store.get(POSTS, labelled).items() if post.is_live}
    if labelled:
        store.atomically(work)


def follow_accounts(store: Store, ids: Collection[str]) -> None:
    """Deletes the labels of accounts that are gone for good, and moves those whose account has a new id."""

    def work() -> None:
        for key, label in store.get(ACCOUNT_LABELS, due).items():
            account = due[key]
            if account.same_as and not _is_gone_for_good(account):
                _move(store, ACCOUNT_LABELS, label, account.same_as)
            else:
                store.delete(ACCOUNT_LABELS, [key])

    accounts = store.get(ACCOUNTS, read_labels(store, "account", ids))
    due = {key: each for key, each in accounts.items() if each.same_as or _is_gone_for_good(each)}
    if due:
        store.atomically(work)


def discard_purged(store: Store) -> None:
    """Carries purges to the labels that wait for their post, which no entry of the change log names."""
    for labels in scan_labels(store, "post"):
        follow_posts(store, [label.id for label in labels])


def current_post_ids(store: Store, ids: Collection[str]) -> dict[str, str]:
    """Maps each of these ids that is stored to the id that its post has now."""
    posts = store.get(POSTS, ids).values()
    return {post.id: post.edit_of or post.id for post in posts if post.is_live or post.edit_of}


def label_holders(store: Store, post_ids: Collection[str]) -> dict[str, str]:
    """Maps each stored post to the one whose label it shows. A retweet shows its original's words."""
    retweets = {post.id: post.retweet_of for post in store.get(POSTS, post_ids).values() if post.retweet_of}
    stored = {key for key, post in store.get(POSTS, set(retweets.values())).items() if post.is_live}
    own = read_labels(store, "post", retweets)
    holders = {key: key for key in post_ids}
    return holders | {key: each for key, each in retweets.items() if each in stored and key not in own}


def is_purged(known: PostRef | None, post: StoredPost, author: Account | None, cutoff: int) -> bool:
    """Whether the user has purged the post, by its id, its author or its date. `known` is what it was."""
    if post.is_live:
        return False
    if post.deleted and post.created_at == UNDATED:
        return True
    if author and author.removed_until == FOREVER:
        return True
    return known is not None and known.created_at < cutoff


def _is_deleted(left: PostRef, post: StoredPost, author: Account | None) -> bool:
    """Whether its author deleted the post. A suspension also leaves tombstones, but may end."""
    is_suspended = author is not None and left.created_at <= author.gone_until < FOREVER
    return post.deleted and not post.is_expired and not is_suspended


def _is_gone_for_good(account: Account) -> bool:
    return account.removed_until == FOREVER or (account.gone_until == FOREVER and not account.totals.posts)


def _move(store: Store, table: Table[Label], label: Label, new_id: str) -> None:
    _put(store, table, [structs.replace(label, id=new_id)], overrule=False)
    store.delete(table, [label.id])


def _put(store: Store, table: Table[Label], labels: Sequence[Label], overrule: bool) -> None:
    old = {} if overrule else store.get(table, [label.id for label in labels])
    store.put(
        table, [new for new in labels if new.id not in old or old[new.id].labelled_at < new.labelled_at]
    )
