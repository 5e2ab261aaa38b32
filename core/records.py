"""Posts and accounts as they are stored."""

from collections.abc import Mapping
from typing import Literal

from msgspec import field, structs

from .fields import Network
from .positional import Positional
from .post import Content, Profile, Value, handle_id

UNDATED = -1


class Audience(Value, array_like=True):
    """The author's counts at one sighting of a post."""

    as_of: int
    followers: int | None
    friends: int | None
    statuses: int | None
    verified: bool | None


class StoredPost(Positional):
    """A live post; or, with no author, what must be remembered under a post's id.

    That is a tombstone, a pointer from the id of a later edit, or what waits for the post itself: an edit
    that is on no topic, or a count of reposts.
    """

    id: str
    author_id: str = ""
    created_at: int = UNDATED
    """On a record that is not live, the time that retention counts from. An undated one stays for good."""
    content: Content = field(default_factory=Content)
    """A retweet that came with its original has only its mentions: the rest is stored once, and joined."""
    topics: tuple[str, ...] = ()
    network: Network | None = None
    lang: str | None = None
    client: str | None = None
    retweet_of: str | None = None
    retweet_count: int | None = None
    """Like the next three, the highest that a source reported."""
    like_count: int | None = None
    reply_count: int | None = None
    quote_count: int | None = None
    reposts: int = 0
    """Its stored retweets on Bluesky, whose stream reports each of them but no count."""
    audience: Audience | None = None
    """At its earliest sighting. Later profiles never change it."""
    last_audience: Audience | None = None
    """At its latest sighting, if that was another."""
    edit: int = 0
    top_level: bool = False
    """Whether it was ever seen by itself, and not only embedded."""
    spread_at: int | None = None
    """When its retweet count was last seen to rise."""
    copy_of: str | None = None
    """Set on a retweet that holds content because its original did not come along, so a delete finds it."""
    written_by: str | None = None
    """The account whose content a copy or a waiting edit holds, so that removing that account finds it."""
    erased: bool = False
    """A retweet whose original is gone. No later sighting gives it a copy."""
    edit_of: str | None = None
    deleted: bool = False

    @property
    def is_live(self) -> bool:
        return self.author_id != ""

    @property
    def retweets(self) -> int | None:
        return max(self.retweet_count or 0, self.reposts) if self.reposts else self.retweet_count

    def shown_from(self, posts: "Mapping[str, StoredPost]") -> "StoredPost":
        """The record whose content a reader sees: for a retweet its original, even if that is a tombstone."""
        original = posts.get(self.retweet_of) if self.retweet_of else None
        return original if original and (original.author_id or original.deleted) else self

    def joined(self, posts: "Mapping[str, StoredPost]") -> "StoredPost":
        source = self.shown_from(posts)
        if source is self:
            return self
        return structs.replace(self, content=source.content, lang=source.lang or self.lang)


class Totals(Positional):
    posts: int = 0
    originals: int = 0
    """Posts that are not retweets."""
    retweets: int = 0
    """The sum of the originals' retweet counts."""

    @property
    def retweet_rate(self) -> float:
        return self.retweets / self.originals if self.originals else 0.0


class Badge(Value, array_like=True):
    """Whether an account was verified when we first knew."""

    since: int
    verified: bool


Chore = Literal["remove", "move", "date_profile"]
"""Work on an account's posts that is too much for one transaction, so that maintenance does it in steps."""


class Account(Positional):
    id: str
    revision: int = 0
    """Rises with every change, so that a score of an older state never replaces a newer one."""
    profile: Profile | None = None
    network: Network | None = None
    """Unknown only while nothing but its removal was seen."""
    handle_key: str | None = None
    """The handle in lower case, for look-up."""
    badge: Badge | None = None
    totals: Totals = field(default_factory=Totals)
    topics: dict[str, Totals] = field(default_factory=dict)
    removed_until: int = -1
    awaits_id: bool | None = None
    """Set while the account is known only by its handle."""
    same_as: str | None = None
    """Its real id, once that is known."""
    chore: Chore | None = None
    idle_since: int | None = None
    """While it has no post: the time that retention counts from."""
    lane: str | None = None
    """The lane of the change log whose attachments may hold it and its posts."""

    def forget_profile(self) -> None:
        self.profile = self.handle_key = self.badge = None

    @property
    def handle_id(self) -> str | None:
        """The id that a source which gives only handles has for it."""
        return handle_id(self.network, self.handle_key) if self.network and self.handle_key else None

    @property
    def signed_in_only(self) -> bool:
        return self.profile is not None and self.profile.signed_in_only

    @property
    def is_shown(self) -> bool:
        """An account vanishes from all results at once when it is removed, although its posts take longer."""
        return self.totals.posts > 0 and self.chore != "remove"

    @property
    def unscorable_reason(self) -> str | None:
        """Why Eq. 1-8 cannot be computed for this account, if they cannot."""
        profile = self.profile
        if not self.totals.posts:
            return "the account has no posts"
        if profile is None or profile.followers is None or profile.friends is None:
            return "follower or friend count unknown"
        if not profile.followers:
            return "the account has no followers"
        if not profile.friends:
            return "the account follows nobody"
        return None
