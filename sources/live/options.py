"""The options of the live sources. The command line imports this module, so it must stay quick to load."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class XOptions:
    bearer_token: str | None = field(default=None, repr=False)
    api_url: str = "https://api.x.com"
    daily_budget: int = 10_000
    """How many posts a day may be paid for. Reading a user costs as much as two posts. 0 means no limit."""
    compliance: bool = True
    fill_gaps: bool = False
    spool_dir: str | None = None
    spool_megabytes: float = 1024


@dataclass(frozen=True)
class BlueskyOptions:
    jetstream_url: str = "wss://jetstream.us-east.bsky.network"
    api_url: str = "https://public.api.bsky.app"
    requests_per_second: float = 5


@dataclass(frozen=True)
class LiveOptions:
    source: str
    rules: tuple[str, ...] = ()
    since: int | None = None
    """The time in the past to start at, in milliseconds since 1970."""
    max_posts: int | None = None
    earlier_posts: str | None = None
    """`collected` or `archive`: the answer for a store that does not know how its earlier posts came."""
    check_archives: bool = False
    yes: bool = False
    x: XOptions = field(default_factory=XOptions)
    bluesky: BlueskyOptions = field(default_factory=BlueskyOptions)
