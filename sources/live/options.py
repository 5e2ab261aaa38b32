"""The options of the live sources. The command line imports this module, so it must stay quick to load."""

from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ...core.errors import CredstreamError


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


def checked_url(url: str, option: str, schemes: Collection[str]) -> str:
    """Returns a server's address without a slash at its end. Raises CredstreamError, which names `option`."""
    try:
        parts = urlsplit(url.strip())
        is_usable = parts.scheme in schemes and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable or parts.query or parts.fragment or parts.username:
        starts = " or ".join(f"{scheme}://" for scheme in schemes)
        raise CredstreamError(f"{option} must be {starts} and a host, with no login or query.")
    return parts.geturl().rstrip("/")
