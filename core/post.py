"""A post and a profile, in the one shape that every source is normalised to. None means unknown."""

from msgspec import Struct

from .fields import Count, Id, Label, Millis, Text


class Value(Struct, omit_defaults=True, gc=False):
    """Base of the plain data types. They hold no cycles, so the garbage collector need not track them."""


class Profile(Value):
    as_of: Millis
    """When this was true: the creation time of the outermost post that carried it, or the time of a fetch."""
    handle: Label | None = None
    name: Label | None = None
    followers: Count | None = None
    friends: Count | None = None
    verified: bool | None = None
    """A legacy, business or government badge. A bought one does not count."""
    statuses: Count | None = None
    favourites: Count | None = None
    listed: Count | None = None
    created_at: Millis | None = None
    bio_length: Count | None = None
    has_url: bool | None = None
    has_location: bool | None = None
    default_image: bool | None = None


class Mention(Value, array_like=True):
    handle: Label | None
    account_id: Id | None = None
    verified: bool | None = None
    """Set where the source sent the mentioned account's profile along."""


class Post(Value):
    id: Id
    """For an edited post, the first id in its history."""
    author_id: Id
    created_at: Millis
    text: Text
    """Whole, with HTML entities undone."""
    profile: Profile | None = None
    lang: Label | None = None
    retweet_of: Id | None = None
    retweet_count: Count | None = None
    """Ignored on a retweet, which has no count of its own."""
    reply_to: Id | None = None
    """The account replied to."""
    mentions: tuple[Mention, ...] = ()
    """In the order of the text. A retweet's first is the author of its original."""
    hashtags: tuple[Label, ...] = ()
    """Lower case, without the #."""
    later_ids: tuple[Id, ...] = ()
    """The other ids in its edit history."""
    edit: Millis = 0
    """Orders the versions of an edited post (a position or a time): the text with the highest wins."""
