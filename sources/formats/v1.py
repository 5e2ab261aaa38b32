"""The Twitter API v1.1: its posts, and the deletions and notices that come between them on a stream.

The embed service's posts have nearly the same shape, and most other formats of X are converted to it.
"""

import re
from collections.abc import Set

import msgspec
from msgspec import UNSET, UnsetType, field

from ...core.events import Deletion
from ...core.items import Item, Notice, ParsedPost
from ...core.post import UNKNOWN_POST, Mention, Post, Profile, handle_id
from .posts import (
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
from .values import (
    BadRecord,
    Wire,
    WireCount,
    WireId,
    badge,
    client_name,
    count,
    exact_id,
    language,
    loose_count,
    optional_id,
    unescape,
    x_id,
)

_RETWEET = re.compile(r"RT @(\w{1,20}): ")

_NOTICE_KINDS = (
    "delete",
    "limit",
    "scrub_geo",
    "status_withheld",
    "user_withheld",
    "disconnect",
    "warning",
    "control",
    "friends",
    "friends_str",
    "direct_message",
    "errors",
    "meta",
    "info",
)
DELETE_START = b'{"delete":{"status":'
"""How a third or more of the lines of a v1.1 sample stream begin."""
_DISORDER_MILLIS = 1_000
_RECONNECT_MILLIS = 60_000


class Url(Wire):
    url: str | None = None
    expanded_url: str | None = None


class Urls(Wire):
    urls: tuple[Url, ...] | None = None


class UserEntities(Wire):
    url: Urls | None = None

    def link(self) -> str | None:
        return self.url.urls[0].expanded_url if self.url and self.url.urls else None


class User(Wire):
    id_str: WireId = None
    id: WireId = None
    screen_name: str | None = None
    name: str | None = None
    followers_count: int | None = None
    friends_count: int | None = None
    statuses_count: int | None = None
    favourites_count: int | None = None
    listed_count: int | None = None
    created_at: WireTime = None
    description: str | UnsetType | None = UNSET
    url: str | UnsetType | None = UNSET
    entities: UserEntities | None = None
    location: str | UnsetType | None = UNSET
    default_profile_image: bool | None = None
    verified: bool | None = None
    verified_type: str | None = None
    is_blue_verified: bool | None = None


class UserMention(Wire):
    screen_name: str | None = None
    id_str: WireId = None
    id: WireId = None


class Hashtag(Wire):
    text: str


class Entities(Wire):
    user_mentions: tuple[UserMention, ...] | None = None
    hashtags: tuple[Hashtag, ...] | None = None
    urls: tuple[Url, ...] | None = None
    media: tuple[Wire, ...] | None = None


class Extended(Wire):
    full_text: str | None = None
    entities: Entities | None = None


class Edits(Wire):
    edit_tweet_ids: tuple[WireId, ...] = ()


class Status(Wire):
    """A post. Its fields are in the order that the API sends them, which msgspec decodes fastest."""

    created_at: WireTime = None
    id: WireId = None
    id_str: WireId = None
    text: str | None = None
    full_text: str | None = None
    source: str | None = None
    in_reply_to_status_id: WireId = None
    in_reply_to_status_id_str: WireId = None
    in_reply_to_user_id: WireId = None
    in_reply_to_user_id_str: WireId = None
    user: User | None = None
    retweeted_status: "Status | None" = None
    quoted_status_id: WireId = None
    quoted_status_id_str: WireId = None
    quoted_status: "Status | None" = None
    quoted_tweet: "Status | None" = None
    extended_tweet: Extended | None = None
    quote_count: WireCount = None
    reply_count: WireCount = None
    retweet_count: WireCount = None
    favorite_count: WireCount = None
    entities: Entities | None = None
    extended_entities: Entities | None = None
    lang: str | None = None
    edit_history: Edits | None = None
    edit_control: Edits | None = None


_decode = msgspec.json.Decoder(Status, strict=False).decode


def read(raw: bytes) -> ParsedPost:
    return parse_status(_decode(raw))


def parse_status(status: Status, as_of: int | None = None) -> ParsedPost:
    """Converts a status, with the posts that it embeds. Raises BadRecord if a needed field is missing.

    For an embedded status, `as_of` is the time of the outermost post.
    """
    user = status.user
    if user is None:
        raise BadRecord("the post has no author (`user` is missing)")
    created_at = read_time(status.created_at)
    as_of = as_of or created_at
    author_id = user.id_str or user.id
    post = Post(
        x_id(exact_id(status.id_str, status.id)),
        x_id(author_id, "account") if author_id or not user.screen_name else handle_id("x", user.screen_name),
        created_at,
        "",
        profile(user, as_of),
        language(status.lang),
        None,
        loose_count(status.retweet_count),
    )
    post.client = client_name(status.source)
    post.like_count = loose_count(status.favorite_count)
    if status.reply_count is not None or status.quote_count is not None:
        post.reply_count, post.quote_count = loose_count(status.reply_count), loose_count(status.quote_count)
    _set_content(post, status)
    edits = status.edit_history or status.edit_control
    if edits:
        set_history(post, edits.edit_tweet_ids)

    original, quoted = status.retweeted_status, status.quoted_status or status.quoted_tweet
    if not (original or quoted):
        return ParsedPost(post)
    retweeted = _embedded(original, as_of)
    if original:
        _set_original(post, original, embedded=bool(retweeted and retweeted.post.profile))
    return with_embedded(post, (retweeted, _embedded(quoted, as_of)))


def reads_as_retweet(status: Status) -> bool:
    """Whether the text begins `RT @name: `. Only for formats that have no other mark of a retweet.

    In the API's own format, a post with such a text and no `retweeted_status` was typed by hand.
    """
    return _RETWEET.match(status.full_text or status.text or "") is not None


def unknown_original(retweet: Status) -> Status:
    """Makes up a `retweeted_status` for a retweet that names only its original's author, in its text."""
    named = _RETWEET.match(retweet.full_text or retweet.text or "")
    return Status(id_str=UNKNOWN_POST, user=User(screen_name=named[1]) if named else None)


def _set_content(post: Post, status: Status) -> None:
    long, entities = status.extended_tweet, status.entities
    text = status.text if status.full_text is None else status.full_text
    if long and long.full_text:
        text, entities = long.full_text, long.entities
    if text is None:
        raise BadRecord("the post has no text")
    post.text = text = unescape(text)
    if status.in_reply_to_user_id_str or status.in_reply_to_user_id:
        post.reply_to = optional_id(exact_id(status.in_reply_to_user_id_str, status.in_reply_to_user_id))
    if status.in_reply_to_status_id_str or status.in_reply_to_status_id:
        post.reply_to_post = optional_id(
            exact_id(status.in_reply_to_status_id_str, status.in_reply_to_status_id)
        )
    quoted = status.quoted_status or status.quoted_tweet
    if quoted:
        post.quote_of = optional_id(quoted.id_str or quoted.id)
    if not post.quote_of and (status.quoted_status_id_str or status.quoted_status_id):
        post.quote_of = optional_id(exact_id(status.quoted_status_id_str, status.quoted_status_id))

    if status.extended_entities and status.extended_entities.media:
        post.has_media = True
    if entities is None:
        post.mentions, post.hashtags = mentions_in(text), hashtags_in(text)
        set_links(post, links_in(text))
    else:
        post.has_media = post.has_media or bool(entities.media)
        mentions = entities.user_mentions
        if mentions:
            post.mentions = tuple([Mention(m.screen_name, optional_id(m.id_str or m.id)) for m in mentions])
        if entities.hashtags:
            post.hashtags = tuple([hashtag.text.lower() for hashtag in entities.hashtags])
        elif "#" in text and not status.retweeted_status:  # some endpoints leave the list empty
            post.hashtags = hashtags_in(text)
        if entities.urls:
            set_links(post, [each.expanded_url or each.url for each in entities.urls])
    if quoted and post.quote_of:  # last, because `set_links` needs the id of the version that was quoted
        post.quote_of = _first_id(quoted, post.quote_of)


def _embedded(status: Status | None, as_of: int) -> ParsedPost | None:
    """Converts an embedded status. Returns None if it is incomplete, so that the outer post is still kept."""
    try:
        return parse_status(status, as_of) if status else None
    except BadRecord:
        return None


def _set_original(post: Post, original: Status, embedded: bool) -> None:
    author = original.user or User()
    version = UNKNOWN_POST if original.id_str == UNKNOWN_POST else x_id(original.id_str or original.id)
    set_original(
        post, _first_id(original, version), optional_id(author.id_str or author.id), author.screen_name
    )
    if embedded:
        drop_copy(post)
    elif original.text or original.full_text:
        copy = Post(version, post.author_id, post.created_at, "")
        _set_content(copy, original)
        copy_content(post, copy)


def _first_id(status: Status, version: str) -> str:
    edits = status.edit_history or status.edit_control
    return first_id(version, edits.edit_tweet_ids) if edits else version


def profile(user: User, as_of: int) -> Profile | None:
    if user.screen_name is None and user.followers_count is None:
        return None  # fetched with trim_user
    kind, subscriber = user.verified_type, user.is_blue_verified
    description = None if user.description is UNSET else user.description or ""
    return Profile(
        as_of,
        user.screen_name,
        user.name,
        count(user.followers_count),
        count(user.friends_count),
        badge(user.verified, kind, subscriber) if kind or subscriber else user.verified,
        count(user.statuses_count),
        count(user.favourites_count),
        count(user.listed_count),
        optional_time(user.created_at),
        None if description is None else len(description),
        None if user.url is UNSET else bool(user.url),
        None if user.location is UNSET else bool(user.location),
        user.default_profile_image,
        description,
        (user.entities and user.entities.link()) or user.url or None,
    )


class Deleted(Wire):
    id_str: WireId = None
    id: WireId = None
    user_id_str: WireId = None
    user_id: WireId = None
    author_id: WireId = None


class Delete(Wire):
    status: Deleted | None = None
    tweet: Deleted | None = None
    """As v2's compliance stream calls it."""


class Limit(Wire):
    track: int = 0
    timestamp_ms: int | None = None


class Message(Wire):
    delete: Delete = field(default_factory=Delete)
    limit: Limit = field(default_factory=Limit)


_decode_message = msgspec.json.Decoder(Message, strict=False).decode


def notice_kind(keys: Set[str]) -> str | None:
    """The kind of stream message that has these keys, or None."""
    if "event" in keys and "source" in keys:
        return "event"
    return next((kind for kind in _NOTICE_KINDS if kind in keys), None)


def read_delete(raw: bytes) -> Item:
    delete = _decode_message(raw).delete
    post = delete.status or delete.tweet
    if not post:
        return Notice("delete")
    author_id = optional_id(post.user_id_str or post.user_id or post.author_id)
    return Deletion(x_id(post.id_str or post.id), author_id)


class NoticeReader:
    """Reads notices in order, because a limit notice gives a total since the connection began."""

    def __init__(self) -> None:
        self._highest = 0
        self._last_at: int | None = None

    def read(self, kind: str, raw: bytes) -> Item:
        if kind == "limit":
            return Notice(kind, self._increase(_decode_message(raw).limit))
        return read_delete(raw) if kind == "delete" else Notice(kind)

    def _increase(self, limit: Limit) -> int:
        if not 0 <= limit.track <= 10**10:
            raise BadRecord("the count of the limit notice is out of range")
        if limit.track < self._highest and not self._is_out_of_order(limit):
            self._highest = 0
        increase = max(limit.track - self._highest, 0)
        self._highest += increase
        self._last_at = limit.timestamp_ms
        return increase

    def _is_out_of_order(self, limit: Limit) -> bool:
        """A falling count means a new connection, but real streams also send 6, 7, 4, 17 in a second."""
        if limit.timestamp_ms is None or self._last_at is None:
            return False
        pause = abs(limit.timestamp_ms - self._last_at)
        return pause < _DISORDER_MILLIS or (pause < _RECONNECT_MILLIS and 2 * limit.track > self._highest)
