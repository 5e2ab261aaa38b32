"""The X API v2: stream lines, pages of results, and posts that twarc has flattened."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import msgspec
from msgspec import Raw

from ...core.items import Delivery, Item, Notice
from ...core.post import Mention, Post, Profile
from . import repairs
from .entities import hashtags_in, links_in, mentions_in
from .posts import (
    Page,
    copy_content,
    drop_copy,
    first_id,
    set_history,
    set_links,
    set_original,
    with_embedded,
)
from .times import optional_time, read_time
from .v2_wire import Envelope, Includes, Metrics, Rule, Tweet, User
from .values import (
    UNREADABLE,
    BadRecord,
    Records,
    badge,
    client_name,
    count,
    damaged,
    is_default_image,
    language,
    optional_id,
    unescape,
    x_id,
)

T = TypeVar("T", User, Tweet)

decode = msgspec.json.Decoder(Envelope, strict=False).decode
"""Decodes a stream line or a page. Raises one of `values.UNREADABLE` for anything else."""
_decode_tweet = msgspec.json.Decoder(Tweet, strict=False).decode
_decode_user = msgspec.json.Decoder(User, strict=False).decode
_decode_list = msgspec.json.Decoder(Records | None).decode
_NO_METRICS = Metrics()
_MAX_INNER_POSTS = 16


def items(envelope: Envelope) -> list[Item]:
    """A Delivery or a Damaged for each post. An envelope without posts gives one Notice. Never raises."""
    try:
        return [item for item, _ in page(envelope)]
    except UNREADABLE as error:
        return [damaged(error)]


def page(envelope: Envelope) -> Page:
    includes = _Includes(envelope.includes or Includes())
    is_one_post = bytes(memoryview(envelope.data)[:1]) not in (b"", b"[", b"n")  # absent, a list, or null
    posts = [envelope.data] if is_one_post else _decode_list(envelope.data or b"null") or ()
    result = [_joined(raw, includes, envelope.matching_rules) for raw in posts]
    return result or [(Notice("error" if envelope.errors else "no posts"), b"")]


def read(raw: bytes) -> Item | Page:
    envelope = decode(raw)
    if not envelope.data:
        raise BadRecord("the response has no `data`")
    result = page(envelope)
    return result[0][0] if len(result) == 1 else result


def read_flattened(raw: bytes) -> Delivery:
    try:
        return flattened(_decode_tweet(raw))
    except msgspec.ValidationError:
        return flattened(_decode_tweet(repairs.from_r(raw)))


def flattened(tweet: Tweet) -> Delivery:
    return _top_level(tweet, _NO_INCLUDES, tweet.matching_rules)


class SplitPage:
    """A page whose posts and `includes` were saved in separate files, as academictwitteR does."""

    def __init__(self, includes: bytes) -> None:
        self._includes = _Includes(msgspec.json.decode(includes, type=Includes))

    def read(self, raw: bytes) -> Page:
        return [_joined(Raw(repairs.from_r(raw)), self._includes, ())]


class _Includes:
    """Looks up a page's included users and posts by id.

    It remembers which of them the current post used, so that a reject can keep the post with just those.
    """

    def __init__(self, includes: Includes) -> None:
        users = _decoded(includes.users, _decode_user)
        self._users = {str(entry[0].id): entry for entry in users}
        self._users |= {f"@{entry[0].username}".lower(): entry for entry in users if entry[0].username}
        tweets = _decoded(includes.tweets or includes.posts, _decode_tweet)
        self._tweets = {entry[0].id: entry for entry in tweets}
        self._used_users: dict[object, Raw] = {}
        self._used_tweets: list[Raw] = []

    def user(self, stub: User) -> User:
        if not self._users:
            return stub
        found = self._users.get(str(stub.id) if stub.id else f"@{stub.username or ''}".lower())
        if found is None:
            return stub
        self._used_users[found[0].id] = found[1]
        return found[0]

    def tweet(self, reference: Tweet) -> Tweet:
        found = self._tweets.get(reference.id)
        if found is None or len(self._used_tweets) >= _MAX_INNER_POSTS:  # references can form a ring
            return reference
        self._used_tweets.append(found[1])
        return found[0]

    def take_envelope(self, post: Raw) -> bytes:
        """Returns a response that holds only this post and the includes that it used, and forgets those."""
        users, tweets = b",".join(self._used_users.values()), b",".join(self._used_tweets)
        self._used_users, self._used_tweets = {}, []
        return b'{"data":%b,"includes":{"users":[%b],"tweets":[%b]}}' % (post, users, tweets)


def _decoded(objects: Iterable[Raw], decode_one: Callable[[Raw], T]) -> list[tuple[T, Raw]]:
    result = []
    for raw in objects:
        try:
            result.append((decode_one(raw), raw))
        except UNREADABLE:
            continue
    return result


_NO_INCLUDES = _Includes(Includes())


def _joined(raw: Raw, includes: _Includes, rules: tuple[Rule, ...]) -> tuple[Item, bytes]:
    try:
        item: Item = _top_level(_decode_tweet(raw), includes, rules)
    except UNREADABLE as error:
        item = damaged(error)
    return item, includes.take_envelope(raw)


def _top_level(tweet: Tweet, includes: _Includes, rules: tuple[Rule, ...]) -> Delivery:
    delivery = _delivery(tweet, includes, None)
    if rules:
        delivery.topics = tuple(dict.fromkeys([rule.tag for rule in rules if rule.tag]))
    return delivery


def _delivery(tweet: Tweet, includes: _Includes, as_of: int | None) -> Delivery:
    post = _post(tweet, includes, as_of)
    inner = []
    for reference in _references(tweet):
        if reference.type not in ("retweeted", "reposted", "quoted"):
            continue
        other = includes.tweet(reference)
        delivery = _inner(other, includes, as_of or post.created_at)
        inner.append(delivery)
        history = other.edit_history_tweet_ids or other.edit_history_post_ids
        if reference.type == "quoted":
            post.quote_of = post.quote_of and first_id(post.quote_of, history)
            continue
        author = _author(other, includes)
        set_original(post, first_id(other.id, history), optional_id(author.id), author.username)
        if delivery and delivery.post.profile:
            post.mentions[0].verified = badge(author.verified, author.verified_type)
            drop_copy(post)
        elif other.text:
            copy = Post(x_id(other.id), post.author_id, post.created_at, "")
            _set_content(copy, other, _NO_INCLUDES)
            copy_content(post, copy)
    return with_embedded(post, inner) if inner else Delivery(post)


def _inner(tweet: Tweet, includes: _Includes, as_of: int) -> Delivery | None:
    """Converts an embedded post. Returns None if it is missing or incomplete, so the outer post is kept."""
    try:
        return _delivery(tweet, includes, as_of) if tweet.created_at else None
    except BadRecord:
        return None


def _post(tweet: Tweet, includes: _Includes, as_of: int | None) -> Post:
    author = _author(tweet, includes)
    if author.id is None or tweet.created_at is None:
        raise BadRecord("the post has no `author_id` or no `created_at`: ask the API for both fields")
    created_at = read_time(tweet.created_at)
    metrics = tweet.public_metrics or _NO_METRICS
    post = Post(
        x_id(tweet.id),
        x_id(author.id, "account"),
        created_at,
        "",
        profile(author, as_of or created_at) if author.username or author.public_metrics else None,
        language(tweet.lang),
        None,
        count(metrics.repost_count if metrics.retweet_count is None else metrics.retweet_count),
        optional_id(tweet.in_reply_to_user_id),
    )
    post.client, post.like_count = client_name(tweet.source), count(metrics.like_count)
    post.reply_count, post.quote_count = count(metrics.reply_count), count(metrics.quote_count)
    _set_content(post, tweet, includes)
    if len(history := tweet.edit_history_tweet_ids or tweet.edit_history_post_ids) > 1:
        set_history(post, history)
    return post


def _set_content(post: Post, tweet: Tweet, includes: _Includes) -> None:
    note = tweet.note_tweet or tweet.note_post
    whole = note if note and note.text else tweet
    if whole.text is None:
        raise BadRecord("the post has no text")
    post.text = text = unescape(whole.text)
    for reference in _references(tweet):
        if reference.type == "replied_to":
            post.reply_to_post = optional_id(reference.id)
        elif reference.type == "quoted":
            post.quote_of = optional_id(reference.id)

    # Media always have an address in the short text, so a text without any address has no media.
    if tweet.attachments and tweet.attachments.media_keys:
        post.has_media = True
    elif tweet.entities or "://" not in (tweet.text or ""):
        post.has_media = False
    if whole is note and tweet.entities:
        set_links(post, [each.expanded_url for each in tweet.entities.urls])

    if entities := whole.entities:
        mentioned = entities.mentions
        post.hashtags = tuple([each.tag.lower() for each in entities.hashtags])
        set_links(post, [each.expanded_url or each.url for each in entities.urls])
    else:
        mentioned = tuple([User(username=each.handle) for each in mentions_in(text)])
        post.hashtags = hashtags_in(text)
        set_links(post, links_in(text))
    if mentioned:
        post.mentions = tuple([_mention(stub, includes.user(stub)) for stub in mentioned])


def _references(tweet: Tweet) -> tuple[Tweet, ...]:
    return tweet.referenced_tweets or tweet.referenced_posts or ()


def _author(tweet: Tweet, includes: _Includes) -> User:
    return tweet.author if tweet.author and tweet.author.id else includes.user(User(tweet.author_id))


def _mention(stub: User, user: User) -> Mention:
    return Mention(stub.username, optional_id(user.id), badge(user.verified, user.verified_type))


def profile(user: User, as_of: int) -> Profile:
    """Converts a user. An absent field may just not have been requested, so it stays unknown."""
    metrics = user.public_metrics or _NO_METRICS
    return Profile(
        as_of,
        user.username,
        user.name,
        count(metrics.followers_count),
        count(metrics.following_count),
        badge(user.verified, user.verified_type),
        count(metrics.post_count if metrics.tweet_count is None else metrics.tweet_count),
        count(metrics.like_count),
        count(metrics.listed_count),
        optional_time(user.created_at),
        None if user.description is None else len(user.description),
        None if user.url is None else bool(user.url),
        None if user.location is None else bool(user.location),
        is_default_image(user.profile_image_url),
        user.description,
        (user.entities and user.entities.link()) or user.url or None,
    )
