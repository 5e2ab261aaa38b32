"""Posts of the Twitter API v1.1."""

from msgspec import Raw, Struct

from ...core.items import Delivery
from ...core.post import Mention, Post, Profile
from .values import BadRecord, count, language, unescape, v1_time, x_id


class Wire(Struct, frozen=True, gc=False):
    pass


class User(Wire):
    id_str: str | None = None
    id: Raw = Raw()
    screen_name: str | None = None
    name: str | None = None
    followers_count: int | None = None
    friends_count: int | None = None
    verified: bool | None = None
    statuses_count: int | None = None
    favourites_count: int | None = None
    listed_count: int | None = None
    created_at: str | None = None
    description: str | None = None
    url: str | None = None
    location: str | None = None
    default_profile_image: bool | None = None


class UserMention(Wire):
    screen_name: str | None = None
    id_str: str | None = None


class Hashtag(Wire):
    text: str


class Entities(Wire):
    user_mentions: tuple[UserMention, ...] = ()
    hashtags: tuple[Hashtag, ...] = ()


class Extended(Wire):
    full_text: str
    entities: Entities = Entities()


class Status(Wire):
    created_at: str
    id_str: str | None = None
    text: str | None = None
    full_text: str | None = None
    user: User | None = None
    entities: Entities | None = None
    extended_tweet: Extended | None = None
    lang: str | None = None
    retweet_count: int | None = None
    in_reply_to_user_id_str: str | None = None
    retweeted_status: "Status | None" = None
    quoted_status: "Status | None" = None


def delivery(status: Status) -> Delivery:
    at = v1_time(status.created_at)
    embedded: dict[str, Post] = {}
    waiting = [status]
    for outer in waiting:
        for inner in (outer.retweeted_status, outer.quoted_status):
            if inner and inner.user:
                post = _post(inner, v1_time(inner.created_at), at)
                embedded.setdefault(post.id, post)
                waiting.append(inner)
    return Delivery(_post(status, at, at), tuple(embedded.values()))


def _post(status: Status, at: int, as_of: int) -> Post:
    user, long, original = status.user, status.extended_tweet, status.retweeted_status
    if user is None:
        raise BadRecord("the post has no author")
    entities = (long.entities if long else status.entities) or Entities()
    return Post(
        x_id(status.id_str),
        x_id(user.id_str, "account"),
        at,
        unescape(long.full_text if long else status.full_text or status.text or ""),
        Profile(
            as_of,
            user.screen_name,
            user.name,
            count(user.followers_count),
            count(user.friends_count),
            user.verified,
            count(user.statuses_count),
            count(user.favourites_count),
            count(user.listed_count),
            v1_time(user.created_at) if user.created_at else None,
            len(user.description or ""),
            bool(user.url),
            bool(user.location),
            user.default_profile_image,
        ),
        language(status.lang),
        x_id(original.id_str) if original else None,
        None if original else count(status.retweet_count),
        status.in_reply_to_user_id_str,
        tuple([Mention(each.screen_name, each.id_str) for each in entities.user_mentions]),
        tuple([each.text.lower() for each in entities.hashtags]),
    )
