"""Posts from scraping services, such as twitterapi.io and Apify, which write their keys in camel case."""

import msgspec
from msgspec import UNSET, field

from ...core.items import ParsedPost
from . import v1
from .times import WireTime
from .values import Wire, WireCount, WireId, first_known, is_default_image, loose_count


class Bio(Wire):
    description: str | None = None
    entities: v1.UserEntities | None = None


class Author(Wire, rename="camel"):
    """A post's author. `url` is not read: it is the page on X, and not the link in the profile."""

    id: WireId = None
    user_name: str | None = None
    screen_name: str | None = None
    username: str | None = None
    name: str | None = None
    followers: WireCount = None
    followers_count: WireCount = None
    following: WireCount = None
    following_count: WireCount = None
    statuses_count: WireCount = None
    favourites_count: WireCount = None
    listed_count: WireCount = None
    created_at: WireTime = None
    description: str | None = None
    entities: v1.UserEntities | None = None
    profile_bio: Bio | None = field(name="profile_bio", default=None)
    location: str | None = None
    profile_picture: str | None = None
    is_verified: bool | None = None
    is_blue_verified: bool | None = None
    verified_type: str | None = None


class Tweet(Wire, rename="camel"):
    id: WireId = None
    created_at: WireTime = None
    author: Author | None = None
    text: str | None = None
    full_text: str | None = None
    lang: str | None = None
    source: str | None = None
    entities: v1.Entities | None = None
    extended_entities: v1.Entities | None = None
    retweet_count: WireCount = None
    like_count: WireCount = None
    reply_count: WireCount = None
    quote_count: WireCount = None
    in_reply_to_id: WireId = None
    in_reply_to_user_id: WireId = None
    quote_id: WireId = None
    quote: "Tweet | None" = None
    quoted_tweet: "Tweet | None" = field(name="quoted_tweet", default=None)
    is_retweet: bool | None = None
    retweet: "Tweet | None" = None
    retweeted_tweet: "Tweet | None" = field(name="retweeted_tweet", default=None)


_decode = msgspec.json.Decoder(Tweet, strict=False).decode


def read(raw: bytes) -> ParsedPost:
    return v1.parse_status(_status(_decode(raw)))


def _status(tweet: Tweet) -> v1.Status:
    original, quoted = tweet.retweeted_tweet or tweet.retweet, tweet.quoted_tweet or tweet.quote
    status = v1.Status(
        id_str=tweet.id,
        created_at=tweet.created_at,
        user=_user(tweet.author) if tweet.author else None,
        # Either may be the one that is cut short.
        text=max(tweet.text, tweet.full_text, key=lambda text: -1 if text is None else len(text)),
        lang=tweet.lang,
        source=tweet.source,
        entities=tweet.entities,
        extended_entities=tweet.extended_entities,
        retweet_count=tweet.retweet_count,
        favorite_count=tweet.like_count,
        reply_count=tweet.reply_count,
        quote_count=tweet.quote_count,
        in_reply_to_status_id_str=tweet.in_reply_to_id,
        in_reply_to_user_id_str=tweet.in_reply_to_user_id,
        quoted_status_id_str=tweet.quote_id,
        quoted_status=_status(quoted) if quoted else None,
    )
    if original and original.id:
        status.retweeted_status = _status(original)
    elif first_known(tweet.is_retweet, v1.reads_as_retweet(status)):
        status.retweeted_status = v1.unknown_original(status)
    return status


def _user(author: Author) -> v1.User:
    bio = author.profile_bio or Bio()
    entities = bio.entities or author.entities
    # Some services set `isVerified` for a bought badge too.
    may_be_bought = author.is_verified and author.is_blue_verified
    return v1.User(
        id_str=author.id,
        screen_name=author.user_name or author.screen_name or author.username,
        name=author.name,
        followers_count=loose_count(first_known(author.followers, author.followers_count)),
        friends_count=loose_count(first_known(author.following, author.following_count)),
        statuses_count=loose_count(author.statuses_count),
        favourites_count=loose_count(author.favourites_count),
        listed_count=loose_count(author.listed_count),
        created_at=author.created_at,
        description=bio.description or first_known(author.description, UNSET),
        url=entities.link() if entities else UNSET,
        location=first_known(author.location, UNSET),
        default_profile_image=is_default_image(author.profile_picture),
        verified=None if may_be_bought else author.is_verified,
        verified_type=author.verified_type,
        is_blue_verified=author.is_blue_verified,
    )
