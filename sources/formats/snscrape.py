"""snscrape's JSON lines, with the field names of its old and new versions, and those of twscrape."""

import msgspec

from ...core.items import ParsedPost
from . import v1
from .posts import mentions_in
from .times import WireTime
from .values import Wire, WireId, is_default_image


class Link(Wire):
    url: str | None = None


class MediaByKind(Wire):
    """Media as twscrape lists them. snscrape has a single list."""

    photos: tuple[Wire, ...] = ()
    videos: tuple[Wire, ...] = ()
    animated: tuple[Wire, ...] = ()


class User(Wire, rename="camel"):
    id: WireId = None
    username: str | None = None
    displayname: str | None = None
    followers_count: int | None = None
    friends_count: int | None = None
    statuses_count: int | None = None
    favourites_count: int | None = None
    listed_count: int | None = None
    created: WireTime = None
    raw_description: str | None = None
    description: str | None = None
    link: Link | None = None
    link_url: str | None = None
    location: str | None = None
    profile_image_url: str | None = None
    verified: bool | None = None
    blue: bool | None = None
    blue_type: str | None = None


class Tweet(Wire, rename="camel"):
    id: WireId = None
    date: WireTime = None
    user: User | None = None
    raw_content: str | None = None
    content: str | None = None
    lang: str | None = None
    retweet_count: int | None = None
    like_count: int | None = None
    reply_count: int | None = None
    quote_count: int | None = None
    source: str | None = None
    source_label: str | None = None
    links: tuple[Link, ...] | None = None
    outlinks: tuple[str, ...] | None = None
    media: tuple[Wire, ...] | MediaByKind | None = None
    in_reply_to_tweet_id: WireId = None
    in_reply_to_user: User | None = None
    mentioned_users: tuple[User, ...] | None = None
    hashtags: tuple[str, ...] | msgspec.UnsetType | None = msgspec.UNSET
    retweeted_tweet: "Tweet | None" = None
    quoted_tweet: "Tweet | None" = None


_decode = msgspec.json.Decoder(Tweet, strict=False).decode


def read(raw: bytes) -> ParsedPost:
    return v1.parse_status(_status(_decode(raw)))


def _status(tweet: Tweet) -> v1.Status:
    text = tweet.content if tweet.raw_content is None else tweet.raw_content
    return v1.Status(
        id=tweet.id,
        created_at=tweet.date,
        user=_user(tweet.user) if tweet.user else None,
        text=text,
        entities=_entities(tweet, text or ""),
        lang=tweet.lang,
        retweet_count=tweet.retweet_count,
        favorite_count=tweet.like_count,
        reply_count=tweet.reply_count,
        quote_count=tweet.quote_count,
        source=tweet.source_label or tweet.source,
        in_reply_to_status_id=tweet.in_reply_to_tweet_id,
        in_reply_to_user_id=tweet.in_reply_to_user.id if tweet.in_reply_to_user else None,
        retweeted_status=_status(tweet.retweeted_tweet) if tweet.retweeted_tweet else None,
        quoted_status=_status(tweet.quoted_tweet) if tweet.quoted_tweet else None,
    )


def _entities(tweet: Tweet, text: str) -> v1.Entities | None:
    links = [link.url for link in tweet.links] if tweet.links else tweet.outlinks or ()
    media = tweet.media
    if isinstance(media, MediaByKind):
        media = media.photos + media.videos + media.animated
    if tweet.hashtags is not msgspec.UNSET:
        mentions = [v1.UserMention(user.username, user.id) for user in tweet.mentioned_users or ()]
    elif links or media:  # early versions have these, and no other entities
        mentions = [v1.UserMention(each.handle) for each in mentions_in(text)]
    else:
        return None
    hashtags = [v1.Hashtag(tag) for tag in tweet.hashtags or ()]
    return v1.Entities(tuple(mentions), tuple(hashtags), tuple(map(v1.Url, links)), media)


def _user(user: User) -> v1.User:
    return v1.User(
        id=user.id,
        screen_name=user.username,
        name=user.displayname,
        followers_count=user.followers_count,
        friends_count=user.friends_count,
        statuses_count=user.statuses_count,
        favourites_count=user.favourites_count,
        listed_count=user.listed_count,
        created_at=user.created,
        description=user.raw_description or user.description,
        url=user.link.url if user.link else user.link_url,
        location=user.location,
        default_profile_image=is_default_image(user.profile_image_url),
        verified=user.verified,
        verified_type=user.blue_type,
        is_blue_verified=user.blue,
    )
