"""Merges one store into another by ingest's own rules, as if both inputs had gone into it."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import TypeVar

from msgspec import structs

from ..core.batch import Batch
from ..core.events import AccountRemoval, Deletion, Reject
from ..core.merging import earliest_badge
from ..core.origins import ARCHIVED, EARLIER, EarlierOrigins, resolved_origins
from ..core.records import Account, StoredPost
from ..core.topics import ALL, Matcher
from ..core.workspace import Changes, PostRef
from ..runtime.threads import read_ahead
from ..store import log, rejects
from ..store.annotations import merge_annotations
from ..store.base import Store
from ..store.counters import CounterUpdates, import_ledger
from ..store.info import read_info, update_info
from ..store.inputs import add_inputs, read_earlier_origins, read_inputs, record_earlier_origins
from ..store.labels import follow_posts, scan_labels, write_labels
from ..store.ratings import add_ratings, read_ratings
from ..store.schema import ACCOUNTS, COUNTERS, GAPS, POSTS, REJECTS
from ..store.writing import STEP, write_directly

R = TypeVar("R", StoredPost, Account)


def estimate_records(source: Store) -> int:
    return source.estimate(POSTS) + source.estimate(ACCOUNTS)


def merge(source: Store, target: Store, advance: Callable[[int], None]) -> None:
    """Merges `source` into `target`, while either may be in use. After a kill, just merge again.

    The source's deletions apply, but not its cut-off or retention. `share_topics` comes next.
    """
    theirs, store_id = read_info(source), read_info(target).store_id
    earlier = read_earlier_origins(source)
    _keep_unknown_origins(target, earlier)
    add_inputs(target, read_inputs(source))
    with read_ahead(_with_related(source, posts) for posts in source.scan(POSTS)) as pages:
        for count, posts, authors in pages:
            write_directly(
                target,
                partial(
                    _merge, _with_resolved_origins(posts, earlier), _with_resolved_origins(authors, earlier)
                ),
            )
            advance(count)
    for accounts in source.scan(ACCOUNTS):  # for those that have no post
        idle = [each for each in accounts if not each.totals.posts]
        write_directly(target, partial(_merge, [], _with_resolved_origins(idle, earlier)))
        advance(len(accounts))
    for kept in source.scan(REJECTS):
        target.atomically(partial(_keep_rejects, target, kept))
    _merge_labels(source, target)
    merge_annotations(source, target)
    add_ratings(target, read_ratings(source), overrule=False)
    gaps, shares = source.all(GAPS), source.all(COUNTERS)
    target.atomically(
        lambda: target.put(GAPS, [gap for gap in gaps if gap.filled or not target.one(GAPS, gap.id)])
    )
    target.atomically(lambda: import_ledger(target, store_id, shares, theirs.store_id))


def share_topics(
    source: Store, target: Store, names: Collection[str], advance: Callable[[int], None]
) -> None:
    """Adds the source's topics to the target, and matches all posts against the `names` that one side lacked.

    A post only gains topics, because X may have matched it by something that is not in its text.
    """
    theirs = read_info(source).topics
    unshared = [topic for topic in (ALL, *read_info(target).topics, *theirs) if topic.name in names]
    if unshared:
        match = Matcher(unshared)
        for posts in target.scan(replace(POSTS, page=STEP)):
            write_directly(target, partial(_add_topics, [post.id for post in posts], match))
            advance(len(posts))
    update_info(target, lambda info: info.add_topics(theirs))


def _add_topics(post_ids: list[str], match: Matcher, batch: Batch) -> None:
    work = batch.work
    work.load(post_ids)
    posts = [post for post in map(work.post, post_ids) if post and post.is_live]
    original_ids = {post.retweet_of for post in posts if post.retweet_of}
    work.load(original_ids, [post.author_id for post in posts])
    originals = {post.id: post for post in map(work.post, original_ids) if post}
    for post in posts:
        topics = {*post.topics, *match(post.shown_from(originals).content.text)}
        work.put(structs.replace(post, topics=tuple(sorted(topics))))


def _merge_labels(source: Store, target: Store) -> None:
    for labels in scan_labels(source, "account"):
        write_labels(target, "account", labels, overrule=False)
    for labels in scan_labels(source, "post"):
        write_labels(target, "post", labels, overrule=False)
        posts = source.get(POSTS, [label.id for label in labels]).values()
        # The target may have turned some of these posts away.
        follow_posts(target, left=[PostRef(p.id, p.author_id, p.created_at) for p in posts if p.is_live])


def _keep_unknown_origins(target: Store, theirs: EarlierOrigins) -> None:
    """Keeps the source's older posts of unknown origin from counting as collected in the target."""
    ours = read_earlier_origins(target)
    unknown = [name for name, origin in theirs.items() if origin == EARLIER and ours.get(name) != ARCHIVED]
    record_earlier_origins(target, dict.fromkeys(unknown, EARLIER))


def _with_resolved_origins(records: Collection[R], earlier: EarlierOrigins) -> list[R]:
    """The records with what their own store knows of their origins, which the target does not know."""
    return [
        structs.replace(each, origins=resolved_origins(each.origins, each.network, earlier))
        for each in records
    ]


def _with_related(source: Store, page: list[StoredPost]) -> tuple[int, list[StoredPost], Collection[Account]]:
    """A page of posts with their originals and authors, and the page's size.

    An original that is stored after the scan has passed its id would otherwise be missed.
    """
    originals = {post.retweet_of for post in page if post.retweet_of} - {post.id for post in page}
    posts = [*source.get(POSTS, originals).values(), *page]
    return len(page), posts, source.get(ACCOUNTS, {post.author_id for post in posts} - {""}).values()


def _merge(posts: list[StoredPost], accounts: Collection[Account], batch: Batch) -> None:
    batch.work.load([post.id for post in posts], [account.id for account in accounts])
    for account in accounts:
        _merge_account(batch, account)
    for post in posts:
        if post.is_live:
            # Reposts are counted again as they come. A copy is erased only by a deletion that came too.
            batch.merge_post(structs.replace(post, reposts=0, erased=False))
        elif post.is_expired:
            continue
        elif post.is_withdrawn:
            batch.delete(Deletion(post.id, only_if_collected=True))
        elif post.deleted:
            batch.put_tombstone(post.id, post.created_at)
        elif post.edit_of:
            batch.link_edit(post.id, post.edit_of, post.created_at)
        elif post.written_by:
            batch.apply_off_topic_edit(
                structs.replace(post, author_id=post.written_by, written_by=None, reposts=0)
            )


def _merge_account(batch: Batch, theirs: Account) -> None:
    ours = batch.work.account(theirs.id)
    if theirs.same_as and not ours.same_as:
        batch.join_accounts(ours, batch.work.account(theirs.same_as))
    for profile in theirs.profiles:
        batch.merge_profile(theirs.id, theirs.network, profile, theirs.origins)
    if ours.profile:
        batch.add_former_handles(ours, theirs.former_handles)
    if theirs.badge and ours.profile:
        badge = earliest_badge(ours.badge, theirs.badge.since, theirs.badge.verified)
        if badge is not ours.badge:
            batch.work.mark_changed(ours)
            ours.badge = badge
    batch.remove_account(AccountRemoval(theirs.id, theirs.removed_until))
    if theirs.withdrawn_until > ours.withdrawn_until:
        batch.remove_account(AccountRemoval(theirs.id, theirs.withdrawn_until, only_if_collected=True))
    if theirs.awaits_id and not (ours.awaits_id or ours.same_as) and ours.revision:
        batch.work.mark_changed(ours)
        ours.awaits_id = True


def _keep_rejects(target: Store, kept: list[Reject]) -> None:
    counters = CounterUpdates()
    if new := rejects.keep(target, kept, counters):
        log.append(target, log.DIRECT_LANE, Changes(rejects=new))
    counters.save(target, log.DIRECT_LANE)
