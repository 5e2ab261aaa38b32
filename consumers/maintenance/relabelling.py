"""Changes a filled store's topics: the definitions at once, and then the stored posts, a page at a time."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from msgspec import structs

from ...core.batch import Batch
from ...core.errors import Fenced
from ...core.merging import recency
from ...core.records import StoredPost
from ...core.routing import Relabeller
from ...core.store_info import Step, StoreInfo
from ...core.topics import Topic
from ...store.base import LAST_ID, Store
from ...store.info import read_info, update_info
from ...store.positions import fence_ingest
from ...store.schema import INFO, POSTS
from ...store.writing import STEP, write_directly

TopicChanges = Mapping[str, Topic | None]
"""New definitions by name. None drops the topic."""

# A retweet is matched by its original's text, so retweets go first, while every original is still there.
_RETWEETS, _OTHERS = "retweets", "others"


def count_left_on_no_topic(store: Store, changed: TopicChanges, advance: Callable[[int], None]) -> int:
    relabel, count = Relabeller(changed, read_info(store).topics), 0
    for posts in store.scan(POSTS):
        count += sum(not topics for _, topics in _relabelled(store, posts, relabel))
        advance(len(posts))
    return count


def change_topics(store: Store, changed: TopicChanges) -> None:
    """Stores the new definitions.

    Maintenance then matches the stored posts again, and resumes after a kill.
    """

    def change(info: StoreInfo) -> None:
        topics = {topic.name: topic for topic in info.topics} | dict(changed)
        info.topics = tuple(filter(None, topics.values()))
        info.topics_revision += 1
        info.changed_topics |= dict.fromkeys(changed, info.topics_revision)
        info.relabelling = Step(_RETWEETS)
        fence_ingest(store)

    update_info(store, change)


def relabel_some(store: Store, info: StoreInfo) -> int:
    """Matches one page of posts again, and returns its size. All posts are gone through twice."""
    step, looked_at = info.relabelling, 0
    assert step
    relabel = Relabeller(info.topics_changed_since(info.relabelled_revision), info.topics)

    def change(batch: Batch) -> None:
        nonlocal looked_at
        latest = read_info(store)
        if (latest.relabelling, latest.topics_revision) != (step, info.topics_revision):
            raise Fenced
        posts = store.between(POSTS, step.after + "\x01", LAST_ID, STEP)
        due = [post for post in posts if bool(post.retweet_of) == (step.stage == _RETWEETS)]
        changed = [
            (post, topics) for post, topics in _relabelled(store, due, relabel) if topics != post.topics
        ]
        batch.work.add_loaded([post for post, _ in changed])
        for post, topics in changed:
            _relabel(batch, post, topics)
        if posts or step.stage == _RETWEETS:
            latest.relabelling = Step(step.stage, posts[-1].id) if posts else Step(_OTHERS)
        else:
            latest.relabelling, latest.relabelled_revision = None, latest.topics_revision
        store.put(INFO, [latest])
        looked_at = len(posts)

    with suppress(Fenced):  # another process has done this page
        write_directly(store, change)
    return looked_at


def _relabelled(
    store: Store, posts: list[StoredPost], relabel: Relabeller
) -> Iterator[tuple[StoredPost, tuple[str, ...]]]:
    originals = store.get(POSTS, {post.retweet_of for post in posts if post.retweet_of})
    for post in posts:
        if post.is_live:
            text = post.shown_from(originals).content.text
            has_lost_original = post.retweet_of and not text
            yield post, relabel(post.topics, None if has_lost_original else text)


def _relabel(batch: Batch, post: StoredPost, topics: tuple[str, ...]) -> None:
    if topics:
        batch.work.put(structs.replace(post, topics=topics))
        return
    batch.remove_without_tombstone(post)
    account, audience = batch.work.account(post.author_id), post.last_audience or post.audience
    gave_the_profile = audience and recency(audience) in map(recency, account.profiles)
    if not account.chore and (gave_the_profile or not account.totals.posts):
        account.chore = "date_profile"
