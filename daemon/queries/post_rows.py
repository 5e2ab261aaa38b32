"""A post with its scores. A retweet shows the text, and the `text_trust`, of its original."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec import Struct

from ...backends.schema import ACCOUNTS, POST_SCORES, POSTS
from ...backends.store import Store
from ...core.fields import to_datetime
from ...core.records import StoredPost
from .account_rows import NOT_SCORED_YET


class PostRow(Struct, gc=False):
    """The fields of `export posts`."""

    post_id: str
    account_id: str
    handle: str | None
    created_at: datetime
    text: str | None
    """None on a retweet whose original is deleted or not stored."""
    topics: tuple[str, ...]
    lang: str | None
    is_retweet: bool
    retweet_of: str | None
    retweet_count: int | None
    next_mention_verified: float | None
    text_trust: float | None
    text_trust_reason: str | None
    model: str | None


def post_rows(store: Store, posts: Sequence[StoredPost]) -> list[PostRow]:
    known = {post.id: post for post in posts}
    known |= store.get(POSTS, {post.retweet_of for post in posts if post.retweet_of} - known.keys())
    scores = store.get(POST_SCORES, known)
    authors = store.get(ACCOUNTS, {post.author_id for post in posts})
    handles = {key: account.profile.handle for key, account in authors.items() if account.profile}
    rows = []
    for post in posts:
        score = scores.get(post.id)
        source = known.get(post.retweet_of) if post.retweet_of else None
        if source is None or source.edit_of:
            source = post
        text, text_score = (source.text or None) if post.retweet_of else post.text, scores.get(source.id)
        trust, reason = (
            (text_score.text_trust, text_score.text_trust_reason) if text_score else (None, NOT_SCORED_YET)
        )
        if text is None:
            trust, reason = None, "the original is deleted or not stored"
        rows.append(
            PostRow(
                post.id,
                post.author_id,
                handles.get(post.author_id),
                to_datetime(post.created_at),
                text,
                post.topics,
                source.lang or post.lang,
                post.retweet_of is not None,
                post.retweet_of,
                post.retweet_count,
                score.next_mention_verified if score else None,
                trust,
                reason,
                score.model if score else None,
            )
        )
    return rows


def scan_post_rows(store: Store) -> Iterator[list[PostRow]]:
    for posts in store.scan(POSTS):
        yield post_rows(store, [post for post in posts if post.is_live])
