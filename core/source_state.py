"""What a live source keeps in the store."""

from msgspec import field

from .values import Value

Period = tuple[int, int]
"""A start and an end, in milliseconds since 1970."""


class Check(Value):
    """The progress of the regular check that finds stored posts or accounts which the network has deleted."""

    covered: int = 0
    """When the last finished check began."""
    begun: int | None = None
    """When the check that is under way began."""
    job_id: str | None = None
    """X's compliance job."""
    last_id: str = ""
    """On Bluesky, the last id that was checked."""


class SourceState(Value):
    """What a live source remembers between runs."""

    id: str
    """`x` or `bluesky`."""
    budget: int | None = None
    """How much may be spent in a UTC day, in units of one post's price. None for no limit."""
    spent: int = 0
    day: str = ""
    """The UTC date that `spent` belongs to, as 2016-03-31."""
    heard_at: int | None = None
    """Up to this time, all that the stream sent is durable."""
    seq: int | None = None
    seq_url: str | None = None
    """Jetstream's cursor, and the server that it is valid on."""
    unbroken_since: int | None = None
    """From this time on, no repost on Jetstream was missed."""
    followed_since: dict[str, int] = field(default_factory=dict)
    """On Bluesky, by a topic's definition: the time from which the stream has been read for it."""
    covered: dict[str, tuple[Period, ...]] = field(default_factory=dict)
    """On X, by query: the periods that were streamed or searched."""
    spools: tuple[str, ...] = ()
    """Every folder that has served as X's spool, so that a purge finds them."""
    checks: dict[str, Check] = field(default_factory=dict)
    """Keyed by `posts` and `accounts`."""
