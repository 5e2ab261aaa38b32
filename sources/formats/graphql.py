"""Posts as X's web site gets them: bare, in a saved response, or in a capture by Zeeschuimer.

They began as v1.1 objects wrapped as `legacy`. X is moving fields out of it, a few at a time, so each is
looked for in both places.
"""

from collections.abc import Iterator
from typing import Generic, TypeVar

import msgspec
from msgspec import UNSET, Raw, field
from msgspec.structs import replace

from ...core.items import ParsedPost
from ...core.post import UNKNOWN_POST
from . import v1
from .times import WireTime
from .values import Records, Wire, WireId, first_known, is_default_image

T = TypeVar("T")

_decode_object = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_list = msgspec.json.Decoder(Records).decode


class Result(Wire, Generic[T]):
    """A wrapper around an account or a post. `result` is absent if that is unavailable."""

    rest_id: WireId = None
    result: T | None = None


class Identity(Wire):
    screen_name: str | None = None
    name: str | None = None
    created_at: WireTime = None
    created_at_ms: WireTime = None


class Part(Wire):
    """Any of the small objects that took over from a user's `legacy`."""

    followers: int | None = None
    following: int | None = None
    tweets: int | None = None
    favorites_count: int | None = None
    description: str | None = None
    entities: v1.UserEntities | None = None
    url: str | None = None
    location: str | None = None
    image_url: str | None = None
    verified: bool | None = None
    verified_type: str | None = None
    is_blue_verified: bool | None = None


class User(Wire):
    rest_id: WireId = None
    legacy: v1.User | None = None
    core: Identity = field(default_factory=Identity)
    relationship_counts: Part | None = None
    tweet_counts: Part | None = None
    action_counts: Part | None = None
    profile_bio: Part | None = None
    website: Part | None = None
    location: Part | None = None
    avatar: Part | None = None
    verification: Part | None = None
    is_blue_verified: bool | None = None


class Core(Wire):
    user_results: Result[User] | None = None
    user_result: Result[User] | None = None
    """The same as `user_results`, in responses to the mobile apps."""


class Note(Wire):
    text: str | None = None
    entity_set: v1.Entities | None = None


class LongText(Wire):
    note_tweet_results: Result[Note] = field(default_factory=Result)


class EditControl(v1.Edits):
    edit_control_initial: v1.Edits | None = None


class Details(Wire):
    full_text: str | None = None
    created_at_ms: WireTime = None
    hashtag_entities: tuple[v1.Hashtag, ...] | None = None


class Counts(Wire):
    retweet_count: int | None = None
    favorite_count: int | None = None
    reply_count: int | None = None
    quote_count: int | None = None


class Legacy(v1.Status):
    user_id_str: WireId = None
    retweeted_status_id_str: WireId = None
    retweeted_status_result: "Result[Tweet] | None" = None
    retweeted_status_results: "Result[Tweet] | None" = None


class Tweet(Wire):
    rest_id: WireId = None
    legacy: Legacy | None = None
    core: Core = field(default_factory=Core)
    user: v1.User | None = None
    """The author, on the older search page, which has no `core`."""
    source: str | None = None
    details: Details | None = None
    counts: Counts | None = None
    url_entities: tuple[v1.Url, ...] | None = None
    mention_entities: tuple[v1.UserMention, ...] | None = None
    media_entities2: tuple[Wire, ...] | None = None
    reply_to_results: Result[Wire] | None = None
    reply_to_user_results: Result[Wire] | None = None
    note_tweet: LongText | None = None
    edit_control: EditControl | None = None
    quoted_status_result: "Result[Tweet] | None" = None
    quoted_tweet_results: "Result[Tweet] | None" = None
    tweet: "Tweet | None" = None
    """A post with limited visibility is wrapped once more."""
    promoted: bool | None = None
    """Zeeschuimer sets this on an advert, and so does `posts_in`."""


class Capture(Wire):
    data: Tweet


_decode = msgspec.json.Decoder(Tweet, strict=False).decode
_decode_capture = msgspec.json.Decoder(Capture, strict=False).decode
_EMPTY = Part()


def read(raw: bytes) -> ParsedPost:
    return _parse_tweet(_decode(raw))


def read_capture(raw: bytes) -> ParsedPost:
    return _parse_tweet(_decode_capture(raw).data)


def _parse_tweet(tweet: Tweet) -> ParsedPost:
    parsed = v1.parse_status(_status(tweet))
    if tweet.promoted:
        parsed.post.promoted = True
    return parsed


def _status(tweet: Tweet) -> v1.Status:
    tweet = tweet.tweet or tweet
    status = tweet.legacy or Legacy()
    status.id_str = tweet.rest_id or status.id_str
    status.source = tweet.source or status.source
    status.user = _author(tweet, status.user_id_str)
    _fill_from_new_places(status, tweet)
    # A long text's entities list no media, so the short text's are kept for that.
    status.extended_entities = status.extended_entities or status.entities
    note = tweet.note_tweet and tweet.note_tweet.note_tweet_results.result
    if note:
        status.extended_tweet = v1.Extended(note.text, note.entity_set)
    if tweet.edit_control:
        status.edit_control = tweet.edit_control.edit_control_initial or tweet.edit_control
    quoted = tweet.quoted_status_result or tweet.quoted_tweet_results
    if quoted:
        status.quoted_status = _embedded(quoted)
    original = status.retweeted_status_result or status.retweeted_status_results
    if original:
        status.retweeted_status = _embedded(original)
        status.retweeted_status.id_str = status.retweeted_status.id_str or UNKNOWN_POST
    elif status.retweeted_status_id_str:
        status.retweeted_status = v1.Status(id_str=status.retweeted_status_id_str)
    return status


def _embedded(inner: Result[Tweet]) -> v1.Status:
    status = _status(inner.result) if inner.result else v1.Status()
    status.id_str = status.id_str or inner.rest_id
    return status


def _fill_from_new_places(status: v1.Status, tweet: Tweet) -> None:
    details, counts = tweet.details, tweet.counts
    if details:
        status.full_text = first_known(details.full_text, status.full_text)
        status.created_at = status.created_at or details.created_at_ms
        lists = tweet.mention_entities, details.hashtag_entities, tweet.url_entities, tweet.media_entities2
        if any(each is not None for each in lists):
            status.entities = status.entities or v1.Entities(*lists)
    if counts:
        status.retweet_count = first_known(counts.retweet_count, status.retweet_count)
        status.favorite_count = first_known(counts.favorite_count, status.favorite_count)
        status.reply_count = first_known(counts.reply_count, status.reply_count)
        status.quote_count = first_known(counts.quote_count, status.quote_count)
    if tweet.reply_to_results and not status.in_reply_to_status_id_str:
        status.in_reply_to_status_id_str = tweet.reply_to_results.rest_id
    if tweet.reply_to_user_results and not status.in_reply_to_user_id_str:
        status.in_reply_to_user_id_str = tweet.reply_to_user_results.rest_id


def _author(tweet: Tweet, author_id: WireId) -> v1.User | None:
    """The post's author, with only an id if the page leaves the profile out."""
    found = tweet.core.user_results or tweet.core.user_result or Result()
    author_id = found.rest_id or author_id
    if found.result:
        return as_v1_user(found.result, found.result.rest_id or author_id)
    return tweet.user or (v1.User(author_id) if author_id else None)


def as_v1_user(user: User, user_id: WireId) -> v1.User:
    legacy, core = user.legacy or v1.User(), user.core
    relations, bio = user.relationship_counts or _EMPTY, user.profile_bio or _EMPTY
    badge = user.verification or _EMPTY
    entities = bio.entities or legacy.entities
    url = (user.website or _EMPTY).url or legacy.url or (entities and entities.link()) or None
    is_whole = user.website or entities or legacy.followers_count is not None  # X leaves an empty `url` out
    return replace(
        legacy,
        id_str=user_id,
        screen_name=core.screen_name or legacy.screen_name,
        name=core.name or legacy.name,
        created_at=core.created_at or core.created_at_ms or legacy.created_at,
        followers_count=first_known(relations.followers, legacy.followers_count),
        friends_count=first_known(relations.following, legacy.friends_count),
        statuses_count=first_known((user.tweet_counts or _EMPTY).tweets, legacy.statuses_count),
        favourites_count=first_known((user.action_counts or _EMPTY).favorites_count, legacy.favourites_count),
        description=first_known(bio.description, legacy.description),
        entities=entities,
        url=url if url or is_whole else UNSET,
        location=user.location.location if user.location else legacy.location,
        default_profile_image=first_known(
            legacy.default_profile_image, is_default_image((user.avatar or _EMPTY).image_url)
        ),
        verified=first_known(badge.verified, legacy.verified),
        verified_type=badge.verified_type or legacy.verified_type,
        is_blue_verified=first_known(user.is_blue_verified, badge.is_blue_verified),
    )


class GlobalObjects(Wire):
    """The older search page lists posts and users by id."""

    tweets: dict[str, Raw] = msgspec.field(default_factory=dict)
    users: dict[str, Raw] = msgspec.field(default_factory=dict)


class ListedPost(Wire):
    user_id_str: str = ""


def posts_in(value: bytes) -> Iterator[bytes]:
    """Finds the posts in a saved response, where each page nests them in its own, changing way.

    It yields them in a form that `read` takes. Retweeted and quoted posts stay embedded.
    """
    if b'"rest_id"' not in value and b'"globalObjects"' not in value:
        return
    value = value.lstrip()
    if value.startswith(b"["):
        for element in _decode_list(value):
            yield from posts_in(bytes(element))
    elif value.startswith(b"{"):
        fields = _decode_object(value)
        if is_post(fields):
            yield value
        elif "globalObjects" in fields:
            yield from _with_authors(msgspec.json.decode(fields["globalObjects"], type=GlobalObjects))
        else:
            is_advert = bytes(fields.get("promotedMetadata", b"null")) != b"null"
            for inner in fields.values():
                for post in posts_in(bytes(inner)):
                    yield b'{"promoted":true,' + post[1:] if is_advert else post


def is_post(fields: dict[str, Raw]) -> bool:
    """Tells a post from a user, which also has `rest_id` and `legacy`."""
    if "rest_id" not in fields:
        return False
    parts = [bytes(fields[key]) for key in ("legacy", "details") if key in fields]
    if parts and bytes(fields.get("__typename", b"")) == b'"Tweet"':
        return True
    return any(part.startswith(b"{") and "full_text" in _decode_object(part) for part in parts)


def _with_authors(objects: GlobalObjects) -> Iterator[bytes]:
    for post_id, post in objects.tweets.items():
        user = objects.users.get(msgspec.json.decode(post, type=ListedPost).user_id_str)
        yield msgspec.json.encode({"rest_id": post_id, "legacy": post, "user": user})
