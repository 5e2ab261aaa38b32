"""GNIP's activity streams: v1.1 posts under other names."""

import msgspec
from msgspec import field

from ...core.events import Deletion
from ...core.items import Item, Notice
from . import v1
from .values import Wire, is_default_image, optional_id, x_id


class Link(Wire):
    href: str | None = None


class Named(Wire, rename="camel"):
    display_name: str | None = None


class Parent(Wire):
    link: str = ""


class Actor(Wire, rename="camel"):
    id: str
    preferred_username: str | None = None
    display_name: str | None = None
    followers_count: int | None = None
    friends_count: int | None = None
    statuses_count: int | None = None
    favorites_count: int | None = None
    listed_count: int | None = None
    posted_time: str | None = None
    summary: str | None = None
    links: tuple[Link, ...] = ()
    location: Named | None = None
    image: str | None = None
    verified: bool | None = None


class Activity(Wire):
    verb: str | None = None
    id: str = ""
    actor: Actor | None = None
    posted_time: str | None = field(name="postedTime", default=None)
    body: str | None = None
    twitter_entities: v1.Entities | None = None
    twitter_extended_entities: v1.Entities | None = None
    generator: Named | None = None
    parent: Parent | None = field(name="inReplyTo", default=None)
    favorites_count: int | None = field(name="favoritesCount", default=None)
    twitter_lang: str | None = None
    retweet_count: int | None = field(name="retweetCount", default=None)
    long_object: "Activity | None" = None
    object: "Activity | None" = None
    twitter_quoted_status: "Activity | None" = None


_decode = msgspec.json.Decoder(Activity, strict=False).decode


def read(raw: bytes) -> Item:
    activity = _decode(raw)
    if activity.verb == "delete" and activity.object:
        author = _number(activity.actor.id) if activity.actor else None
        return Deletion(x_id(_number(activity.object.id)), optional_id(author))
    if activity.verb not in (None, "post", "share"):
        return Notice(activity.verb)
    return v1.parse_status(_status(activity))


def _status(activity: Activity, retweet_count: int | None = None) -> v1.Status:
    whole = activity.long_object or activity
    original = activity.object if activity.verb == "share" else None
    quoted = activity.twitter_quoted_status
    return v1.Status(
        id_str=_number(activity.id),
        created_at=activity.posted_time,
        user=_user(activity.actor) if activity.actor else None,
        text=whole.body,
        entities=whole.twitter_entities,
        extended_entities=whole.twitter_extended_entities,
        source=activity.generator.display_name if activity.generator else None,
        in_reply_to_status_id_str=activity.parent.link.rpartition("/")[2] if activity.parent else None,
        favorite_count=activity.favorites_count,
        lang=activity.twitter_lang,
        retweet_count=retweet_count if activity.retweet_count is None else activity.retweet_count,
        # A share carries its original's count.
        retweeted_status=_status(original, activity.retweet_count) if original else None,
        quoted_status=_status(quoted) if quoted else None,
    )


def _user(actor: Actor) -> v1.User:
    return v1.User(
        id_str=_number(actor.id),
        screen_name=actor.preferred_username,
        name=actor.display_name,
        followers_count=actor.followers_count,
        friends_count=actor.friends_count,
        statuses_count=actor.statuses_count,
        favourites_count=actor.favorites_count,
        listed_count=actor.listed_count,
        created_at=actor.posted_time,
        description=actor.summary,
        url=actor.links[0].href if actor.links else None,
        location=actor.location.display_name if actor.location else None,
        default_profile_image=is_default_image(actor.image),
        verified=actor.verified,
    )


def _number(tag: str) -> str:
    """The id at the end of a tag such as `tag:search.twitter.com,2005:887453193294282752`."""
    return tag.rpartition(":")[2]
