"""The waits of the Bluesky source, in seconds. Bluesky documents none."""

from dataclasses import dataclass

from ...runtime.retry import Schedule

RETRY = Schedule(0.5, 60)
RATE_LIMIT = Schedule(5, 300)


@dataclass(frozen=True)
class Timing:
    stall: float = 60
    """Silence after which the stream counts as dead. The whole network is never quiet for this long."""
    steady: float = 15
    """A connection that delivered for this long clears the count of failures."""
    checkpoint: float = 1
    """From one save of the cursor to the next."""
    linger: float = 0.5
    """How long a profile waits for others to share its request."""
    profile_life: float = 6 * 3600
    """How long a fetched profile is not asked for again."""
    sweep: float = 3600
    """From one search of the store for missing profiles to the next."""
    ingest_lag: float = 3
    """How long a post may take from the bus to the store. If longer, its reposters wait for a sweep."""
    resync: float = 15
    """How long an account's records may take to be resent after a `#sync`."""
    round: float = 12 * 3600
    """From the start of one search for takedowns to the next."""
    round_pause: float = 60
    """How often a scan looks whether its next round is due."""
    confirm: float = 3600
    """How long the API must leave something out before it counts as taken down."""
    speed: float = 1
    """Divides the waits after failures, so that tests run faster."""
