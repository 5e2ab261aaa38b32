"""The X API v2: stream lines, pages of results, and posts that twarc has flattened.

Both its old spelling (tweets) and its new one (posts) are read.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import msgspec
from msgspec import Raw

from ...core.items import Item, Notice, ParsedPost
from ...core.post import Mention, Post, Profile
from . import repairs
from .posts import (
    Page,
    copy_content,
    drop_copy,
    first_id,
    hashtags_in,
    links_in,
    mentions_in,
    set_history,
    set_links,
    set_original,
    with_embedded,
)
from .times import WireTime, optional_time, read_time
from .v1 import Url, UserEntities
from .values import (
    PARSE_ERRORS,
    BadRecord,
    Records,
    Wire,
    WireId,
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

_decode_list = msgspec.json.Decoder(Records | None).decode
_MAX_INNER_POSTS = 16


class Metrics(Wire):
    followers_count: int | None = None
    following_count: int | None = None
    listed_count: int | None = None
    like_count: int | None = None
    tweet_count: int | None = None
    post_count: int | None = None
    retweet_count: int | None = None
    repost_count: int | None = None
    reply_count: int | None = None
    quote_count: int | None = None


class User(Wire):
    """A user or a mention. A mention has only the id and name, until twarc's flattening adds the rest."""

    id: WireId = None
    username: str | None = None
    name: str | None = None
    created_at: WireTime = None
    description: str | None = None
    url: str | None = None
    location: str | None = None
    profile_image_url: str | None = None
    verified: bool | None = None
    verified_type: str | None = None
    public_metrics: Metrics | None = None
    entities: UserEntities | None = None


class Hashtag(Wire):
    tag: str


class Entities(Wire):
    mentions: tuple[User, ...] = ()
    hashtags: tuple[Hashtag, ...] = ()
    urls: tuple[Url, ...] = ()


class Attachments(Wire):
    media_keys: tuple[str, ...] | None = None


class Note(Wire):
    text: str | None = None
    entities: Entities | None = None


class Rule(Wire):
    id: WireId = None
    tag: str | None = None


class Tweet(Wire):
    """A post or a reference to a post. A reference has only a type and an id, until twarc flattens it."""

    id: WireId = None
    type: str | None = None
    author_id: WireId = None
    author: User | None = None
    created_at: WireTime = None
    text: str | None = None
    lang: str | None = None
    source: str | None = None
    attachments: Attachments | None = None
    entities: Entities | None = None
    public_metrics: Metrics | None = None
    in_reply_to_user_id: WireId = None
    note_tweet: Note | None = None
    note_post: Note | None = None
    referenced_tweets: "tuple[Tweet, ...] | None" = None
    referenced_posts: "tuple[Tweet, ...] | None" = None
    edit_history_tweet_ids: tuple[WireId, ...] = ()
    edit_history_post_ids: tuple[WireId, ...] = ()
    matching_rules: tuple[Rule, ...] = ()


class Includes(Wire):
    users: Records = ()
    tweets: Records = ()
    posts: Records = ()


class Problem(Wire):
    title: str | None = None
    detail: str | None = None
    type: str | None = None
    disconnect_type: str | None = None
    connection_issue: str | None = None


class Meta(Wire):
    result_count: int | None = None
    newest_id: str | None = None
    oldest_id: str | None = None
    next_token: str | None = None


class Envelope(Wire):
    """A line of a stream, or a page of results."""

    data: Raw = Raw()
    includes: Includes | None = None
    matching_rules: tuple[Rule, ...] = ()
    errors: tuple[Problem, ...] = ()
    meta: Meta | None = None

    @property
    def has_one_post(self) -> bool:
        """Whether `data` is a single post, and not absent, null or a list."""
        return bytes(memoryview(self.data)[:1]) not in (b"", b"[", b"n")

    def posts(self) -> Sequence[Raw]:
        """The posts in `data`, undecoded. Raises one of PARSE_ERRORS for a list that is too long."""
        if self.has_one_post:
            return [self.data]
        return _decode_list(self.data or b"null") or ()


T = TypeVar("T", User, Tweet)

decode = msgspec.json.Decoder(Envelope, strict=False).decode
"""Decodes a stream line or a page. Raises one of `values.PARSE_ERRORS` for anything else."""
_decode_tweet = msgspec.json.Decoder(Tweet, strict=False).decode
_decode_user = msgspec.json.Decoder(User, strict=False).decode
_NO_METRICS = Metrics()


def page(envelope: Envelope) -> Page:
    """Reads each post of a response. A damaged post becomes Damaged, and a response without any a Notice."""
    includes = _IncludesIndex(envelope.includes or Includes())
    result = [_read_with_includes(raw, includes, envelope.matching_rules) for raw in envelope.posts()]
    return result or [(Notice("error" if envelope.errors else "no posts"), b"")]


def read(raw: bytes) -> Item | Page:
    envelope = decode(raw)
    if not envelope.data:
        raise BadRecord("the response has no `data`")
    result = page(envelope)
    return result[0][0] if len(result) == 1 else result


def read_flattened(raw: bytes) -> ParsedPost:
    """Reads a post that comes without a response around it, as twarc flattens it or R saves it."""
    try:
        tweet = _decode_tweet(raw)
    except msgspec.ValidationError:
        tweet = _decode_tweet(repairs.from_r(raw))
    return _top_level(tweet, _NO_INCLUDES, tweet.matching_rules)


class SplitPage:
    """A page whose posts and `includes` were saved in separate files, as academictwitteR does."""

    def __init__(self, includes: bytes) -> None:
        self._includes = _IncludesIndex(msgspec.json.decode(includes, type=Includes))

    def read(self, raw: bytes) -> Page:
        return [_read_with_includes(Raw(repairs.from_r(raw)), self._includes, ())]


class _IncludesIndex:
    """Looks up a page's included users and posts by id.

    It remembers which of them the current post used, so that a reject can keep the post with just those.
    """

    def __init__(self, includes: Includes) -> None:
        users = _decode_each(includes.users, _decode_user)
        self._users = {str(entry[0].id): entry for entry in users}
        self._users |= {f"@{entry[0].username}".lower(): entry for entry in users if entry[0].username}
        tweets = _decode_each(includes.tweets or includes.posts, _decode_tweet)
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


def _decode_each(objects: Iterable[Raw], decode_one: Callable[[Raw], T]) -> list[tuple[T, Raw]]:
    result = []
    for raw in objects:
        try:
            result.append((decode_one(raw), raw))
        except PARSE_ERRORS:
            continue
    return result


_NO_INCLUDES = _IncludesIndex(Includes())


def _read_with_includes(raw: Raw, includes: _IncludesIndex, rules: tuple[Rule, ...]) -> tuple[Item, bytes]:
    """Returns a post's item, and a response with just that post, which a reject can keep."""
    try:
        item: Item = _top_level(_decode_tweet(raw), includes, rules)
    except PARSE_ERRORS as error:
        item = damaged(error)
    return item, includes.take_envelope(raw)


def _top_level(tweet: Tweet, includes: _IncludesIndex, rules: tuple[Rule, ...]) -> ParsedPost:
    parsed = _parse_tweet(tweet, includes, None)
    if rules:
        parsed.topics = tuple(dict.fromkeys([rule.tag for rule in rules if rule.tag]))
    return parsed


def _parse_tweet(tweet: Tweet, includes: _IncludesIndex, as_of: int | None) -> ParsedPost:
    post = _post(tweet, includes, as_of)
    inner = []
    for reference in _references(tweet):
        if reference.type not in ("retweeted", "reposted", "quoted"):
            continue
        other = includes.tweet(reference)
        parsed = _embedded(other, includes, as_of or post.created_at)
        inner.append(parsed)
        history = other.edit_history_tweet_ids or other.edit_history_post_ids
        if reference.type == "quoted":
            post.quote_of = post.quote_of and first_id(post.quote_of, history)
            continue
        author = _author(other, includes)
        set_original(post, first_id(other.id, history), optional_id(author.id), author.username)
        if parsed and parsed.post.profile:
            post.mentions[0].verified = badge(author.verified, author.verified_type)
            drop_copy(post)
        elif other.text:
            copy = Post(x_id(other.id), post.author_id, post.created_at, "")
            _set_content(copy, other, _NO_INCLUDES)
            copy_content(post, copy)
    return with_embedded(post, inner) if inner else ParsedPost(post)


def _embedded(tweet: Tweet, includes: _IncludesIndex, as_of: int) -> ParsedPost | None:
    """Converts an embedded post. Returns None if it is missing or incomplete, so the outer post is kept."""
    try:
        return _parse_tweet(tweet, includes, as_of) if tweet.created_at else None
    except BadRecord:
        return None


def _post(tweet: Tweet, includes: _IncludesIndex, as_of: int | None) -> Post:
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
    history = tweet.edit_history_tweet_ids or tweet.edit_history_post_ids
    if len(history) > 1:
        set_history(post, history)
    return post


def _set_content(post: Post, tweet: Tweet, includes: _IncludesIndex) -> None:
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

    entities = whole.entities
    if entities:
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


def _author(tweet: Tweet, includes: _IncludesIndex) -> User:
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
