"""The row of a post. A retweet shows its original's content, and the scores of that content."""

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial
from typing import NamedTuple

from ...core.fields import Network, to_datetime
from ...core.labels import Verdict
from ...core.post import UNKNOWN_POST, Content
from ...core.records import StoredPost
from ...core.scores import POST_COLUMNS, PostScore, PostScores
from ...core.urls import domains, post_url
from ...store import standings
from ...store.base import Store
from ...store.labels import read_labels
from ...store.ratings import Ratings, read_ratings
from ...store.reading import Author, ScoredPosts, read_authors
from ..accounts.authors import ReadAuthors, preloaded_authors
from ..accounts.rows import unscored
from ..labels import show_label
from ..stories.ids import StoryIds, all_story_ids, story_ids

_FIELDS = PostScores.__struct_fields__
_OF_TEXT = [name for name, meaning in POST_COLUMNS.items() if meaning.of_text]
_OF_TEXT += [name for name in _FIELDS if name.endswith("_reason")]
_OF_POST = [name for name in _FIELDS if name not in _OF_TEXT]
_NOT_SCORED = unscored(PostScores)
_NO_TEXT = unscored(PostScores, "the original is deleted or not stored")
_NOBODY, _NOTHING = Author(), Content()


class PostRow(PostScores, omit_defaults=False):
    """The fields of `export posts`. The scores come last."""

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
    network: Network
    url: str | None
    links: tuple[str, ...]
    domains: tuple[str, ...]
    hashtags: tuple[str, ...]
    mentions: tuple[str, ...]
    has_media: bool | None
    reply_to_post: str | None
    quote_of: str | None
    client: str | None
    like_count: int | None
    reply_count: int | None
    quote_count: int | None
    link_rating: float | None = None
    story_id: str | None = None
    """None until the post is analysed."""
    label: Verdict | None = None
    label_note: str | None = None
    labelled_at: datetime | None = None
    """A retweet without a label of its own shows its original's label."""


class Lookups(NamedTuple):
    """How `post_rows` finds what a post's own record lacks."""

    authors: ReadAuthors
    story_ids: StoryIds
    ratings: Callable[[], Ratings]

    @classmethod
    def on_demand(cls, store: Store) -> "Lookups":
        return cls(partial(read_authors, store), partial(story_ids, store), partial(read_ratings, store))

    @classmethod
    def preloaded(cls, store: Store) -> "Lookups":
        """Reads every handle, story id and rating once. That pays off for an export of many pages."""
        ratings = read_ratings(store)
        return cls(preloaded_authors(store, standings.read(store)), all_story_ids(store), lambda: ratings)


def post_rows(
    store: Store, page: ScoredPosts, *, public: bool = False, lookups: Lookups | None = None
) -> list[PostRow]:
    """For the `public`, accounts that ask for a signed-in reader are left out, and so are their words."""
    posts, originals, scores = page
    lookups = lookups or Lookups.on_demand(store)
    author_ids = {post.author_id for post in posts}
    authors = lookups.authors(author_ids | {each.author_id for each in originals.values() if public})
    if public and (hidden := {key for key, author in authors.items() if author.signed_in_only}):
        posts = [post for post in posts if post.author_id not in hidden]
        unseen = [key for key, original in originals.items() if original.author_id in hidden]
        originals = originals | {key: StoredPost(key, deleted=True) for key in unseen}
    rows = [_row(post, authors.get(post.author_id, _NOBODY).handle, originals, scores) for post in posts]
    if (linking := [row for row in rows if row.links]) and (ratings := lookups.ratings()):
        for row in linking:
            row.link_rating = ratings.of_links(row.links)
    story_of = lookups.story_ids(posts)
    for row in rows:
        row.story_id = story_of.get(row.post_id)
    shown = {key for key, original in originals.items() if original.is_live}
    if labels := read_labels(store, "post", shown.union(post.id for post in posts)):
        for row in rows:
            show_label(row, labels.get(row.post_id) or labels.get(row.retweet_of or ""))
    return rows


def _row(
    post: StoredPost, handle: str | None, originals: Mapping[str, StoredPost], scores: Mapping[str, PostScore]
) -> PostRow:
    assert post.network
    source = post.shown_from(originals)
    is_retweet = post.retweet_of is not None
    content, mentions = source.content, post.content.mentions
    has_original = source is not post and source.is_live
    lacks_text = is_retweet and not content.text and not has_original
    if lacks_text:
        mentions = mentions[:1]  # The first is the retweeted author. The others were in the original.
    replying = _NOTHING if is_retweet else content
    row = PostRow(
        post.id,
        post.author_id,
        handle,
        to_datetime(post.created_at),
        None if lacks_text else content.text,
        post.topics,
        source.lang or post.lang,
        is_retweet,
        None if post.retweet_of == UNKNOWN_POST else post.retweet_of,
        post.retweets,
        post.network,
        post_url(post.network, post.id, handle),
        content.links,
        domains(content.links) if content.links else (),
        content.hashtags,
        tuple([each.handle or each.account_id or "" for each in mentions]),
        content.has_media,
        replying.reply_to_post,
        replying.quote_of,
        post.client,
        post.like_count,
        post.reply_count,
        post.quote_count,
    )
    own = scores.get(post.id, _NOT_SCORED)
    of_text = _NO_TEXT if lacks_text else scores.get(source.id, _NOT_SCORED)
    for name in _OF_POST:
        setattr(row, name, getattr(own, name))
    for name in _OF_TEXT:
        setattr(row, name, getattr(of_text, name))
    return row
