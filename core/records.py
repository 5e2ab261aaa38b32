"""Posts and accounts as they are stored."""

from collections.abc import Mapping
from typing import Literal

from msgspec import field, structs

from .fields import Network
from .origins import COLLECTED, EARLIER, EXPIRED
from .post import Content, OwnColumn, Profile, handle_id
from .values import Positional, Value

UNDATED = -1


class ProfileCounts(Value, array_like=True):
    """The author's profile counts when a post was seen."""

    as_of: int
    followers: int | None
    friends: int | None
    statuses: int | None
    verified: bool | None


class StoredPost(Positional):
    """A live post, or else something that must be remembered under a post's id.

    A record without an author is not a live post. It is one of these: the tombstone of a deleted post
    (`deleted`); a pointer from an edit's id to the post (`edit_of`); an edit that came before its post
    (`written_by`); or a count of reposts that came before their original (`reposts`).
    """

    id: str
    author_id: str = ""
    created_at: int = UNDATED
    """For a record that is not live, the time that retention counts from. An undated one stays for good."""
    content: Content = field(default_factory=Content)
    """A retweet usually keeps only its mentions. Readers get the rest from its original, by `joined`."""
    topics: tuple[str, ...] = ()
    network: Network | None = None
    lang: str | None = None
    client: str | None = None
    retweet_of: str | None = None
    retweet_count: int | None = None
    """This and the next three counts are the highest that any source reported."""
    like_count: int | None = None
    reply_count: int | None = None
    quote_count: int | None = None
    reposts: int = 0
    """How many of its reposts are stored. Bluesky's stream sends each repost, but no count."""
    audience: ProfileCounts | None = None
    """The author's counts at the post's earliest sighting. Later profiles never change them."""
    last_audience: ProfileCounts | None = None
    """The author's counts at the latest sighting, if that is not also the earliest."""
    edit: int = 0
    top_level: bool = False
    """Whether it was ever seen by itself, and not only inside a retweet or a quote."""
    spread_at: int | None = None
    """When its retweet count was last seen to rise."""
    copy_of: str | None = None
    """The original's id, on a retweet that came without its original and so keeps a copy of the content."""
    written_by: str | None = None
    """The author of the content in such a copy, or in a waiting edit. Removing that account erases it."""
    erased: bool = False
    """Set on a retweet whose original was deleted, so that no later sighting restores the text."""
    edit_of: str | None = None
    deleted: bool = False
    origins: int = EARLIER
    """How it came (`core/origins.py`). On a tombstone, `COLLECTED` means that the network withdrew it."""
    row: int | None = None
    """A live post's row in the post table."""
    address: str | None = None
    promoted: bool = False
    own_columns: tuple[OwnColumn, ...] = ()

    @property
    def is_withdrawn(self) -> bool:
        """Whether it is a tombstone that keeps out only what is collected. An archive may bring the post."""
        return self.deleted and self.origins == COLLECTED

    @property
    def is_expired(self) -> bool:
        """Whether it is the tombstone of a post that was only too old. That holds for no other store."""
        return self.deleted and self.origins == EXPIRED

    @property
    def is_live(self) -> bool:
        return self.author_id != ""

    @property
    def retweets(self) -> int | None:
        """The count that scores and rankings use. An advert has none, because its audience was bought."""
        if self.promoted:
            return None
        return max(self.retweet_count or 0, self.reposts) if self.reposts else self.retweet_count

    def shown_from(self, posts: "Mapping[str, StoredPost]") -> "StoredPost":
        """The record whose content a reader sees. For a retweet that is its original, even a tombstone."""
        original = posts.get(self.retweet_of) if self.retweet_of else None
        return original if original and (original.author_id or original.deleted) else self

    def joined(self, posts: "Mapping[str, StoredPost]") -> "StoredPost":
        """The post with the content that a reader sees. `posts` must hold the original of a retweet."""
        source = self.shown_from(posts)
        if source is self:
            return self
        return structs.replace(self, content=source.content, lang=source.lang or self.lang)


class Totals(Positional):
    """An account's counts of stored posts, in all or on one topic."""

    posts: int = 0
    originals: int = 0
    """Posts that are not retweets."""
    retweets: int = 0
    """The sum of the originals' retweet counts."""

    @property
    def retweet_rate(self) -> float:
        return self.retweets / self.originals if self.originals else 0.0


class Badge(Value, array_like=True):
    """Whether an account was verified in the earliest profile that says so either way."""

    since: int
    verified: bool


Chore = Literal["remove", "withdraw", "move", "date_profile"]
"""Work on all of an account's posts, which maintenance does in steps (`consumers/maintenance/chores.py`)."""


class Account(Positional):
    id: str
    revision: int = 0
    """Rises with every change, so that a score of an older state never replaces a newer one."""
    profile: Profile | None = None
    network: Network | None = None
    """None only if nothing but the account's removal was seen."""
    handle_key: str | None = None
    """The handle in lower case, for look-up."""
    badge: Badge | None = None
    totals: Totals = field(default_factory=Totals)
    topics: dict[str, Totals] = field(default_factory=dict)
    removed_until: int = -1
    """Its posts and profiles up to this time are deleted, and are refused if they come again."""
    awaits_id: bool | None = None
    """Set while the account is known only by its handle."""
    same_as: str | None = None
    """The real id of an account that was known only by its handle."""
    chore: Chore | None = None
    idle_since: int | None = None
    """Set while the account has no posts: the time that retention counts from."""
    origins: int = EARLIER
    """How its posts and profiles came, taken together."""
    withdrawn_until: int = -1
    """Like `removed_until`, but a live source reported it, so it spares what an archive holds."""
    profile_parts: tuple[Profile, ...] | None = None
    """Set if the newest profile lacks fields that older ones had. `profile` is then combined from these."""
    former_handles: tuple[str, ...] = ()
    """In lower case. `RT @name:` rows may know the account's posts under any of them."""
    copies: int = 0
    """The stored retweets that hold a copy of one of its posts. An account may be known only from those."""
    row: int | None = None
    """Its row in the account table."""

    def forget_profile(self) -> None:
        self.profile = self.profile_parts = self.handle_key = self.badge = None
        if self.chore != "remove":  # That chore needs them, and forgets them when it is done.
            self.former_handles = ()

    def keep_only_handle(self, handle: str | None) -> None:
        """Leaves what a retweet tells of an account. It is dated so that any real profile is newer."""
        self.forget_profile()
        if handle:
            self.profile, self.handle_key = Profile(0, handle), handle.lower()

    @property
    def profiles(self) -> tuple[Profile, ...]:
        """The profiles, as they were seen, from which `profile` has its fields. The newest is first."""
        return self.profile_parts or ((self.profile,) if self.profile else ())

    @property
    def gone_until(self) -> int:
        """The time up to which it was removed or withdrawn, or -1 if it never was."""
        return max(self.removed_until, self.withdrawn_until)

    @property
    def handle_id(self) -> str | None:
        """The stand-in id that this account has in a source that gives only handles."""
        return handle_id(self.network, self.handle_key) if self.network and self.handle_key else None

    @property
    def signed_in_only(self) -> bool:
        return self.profile is not None and self.profile.signed_in_only

    @property
    def is_shown(self) -> bool:
        """Whether results include it. A removed account is hidden at once, before its posts are deleted."""
        is_retweeted = self.copies > 0 and not self.same_as
        return (self.totals.posts > 0 or is_retweeted) and self.chore != "remove"
