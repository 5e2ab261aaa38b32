"""Posts and accounts as they are stored."""

from msgspec import field, structs

from .post import Mention, Profile, Value


class Audience(Value, array_like=True):
    """The author's counts at the earliest sighting of a post. Later profiles never change them."""

    as_of: int
    followers: int | None
    friends: int | None
    statuses: int | None
    verified: bool | None


class StoredPost(Value):
    """A post; or, with no author, the tombstone of one or a pointer from a later edit's id."""

    id: str
    author_id: str = ""
    created_at: int = 0
    text: str = ""
    """Empty on a retweet that came with its original: text is stored once, and joined on read."""
    topics: tuple[str, ...] = ()
    lang: str | None = None
    retweet_of: str | None = None
    retweet_count: int | None = None
    reply_to: str | None = None
    mentions: tuple[Mention, ...] = ()
    hashtags: tuple[str, ...] = ()
    audience: Audience | None = None
    edit: int = 0
    top_level: bool = False
    """Whether it was ever seen by itself, and not only embedded."""
    spread_at: int | None = None
    """When its retweet count was last seen to rise."""
    copy_of: str | None = None
    """Set on a retweet that holds text because its original did not come along, so a delete can find it."""
    edit_of: str | None = None
    deleted: bool = False

    @property
    def is_live(self) -> bool:
        return self.author_id != ""

    def with_text_of(self, original: "StoredPost | None") -> "StoredPost":
        """A retweet as readers see it."""
        if original is None or original.edit_of:
            return self
        return structs.replace(
            self, text=original.text, hashtags=original.hashtags, lang=original.lang or self.lang
        )


class Totals(Value, array_like=True):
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


class Account(Value):
    id: str
    revision: int = 0
    """Rises with every change, so that a score of an older state never replaces a newer one."""
    profile: Profile | None = None
    handle_key: str | None = None
    """The handle in lower case, for look-up."""
    badge: Badge | None = None
    totals: Totals = field(default_factory=Totals)
    topics: dict[str, Totals] = field(default_factory=dict)
    removed_until: int = -1

    def forget_profile(self) -> None:
        self.profile = self.handle_key = self.badge = None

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
