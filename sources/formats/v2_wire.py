"""The shapes of the X API v2, in its old spelling (tweets) and its new one (posts)."""

from msgspec import Raw

from .times import WireTime
from .v1 import Url, UserEntities
from .values import Records, Wire, WireId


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
