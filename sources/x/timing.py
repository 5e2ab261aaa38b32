"""The waits and time-outs of the X source, in seconds. NETWORK, HTTP and RATE_LIMIT follow X's advice."""

from dataclasses import dataclass

from ...runtime.retry import Schedule

DROPPED = Schedule(0, 16, step=0.25)
NETWORK = Schedule(0.25, 16, step=0.25)
HTTP = Schedule(5, 320)
RATE_LIMIT = Schedule(60, 960)
JOB_POLL = Schedule(2, 30)
"""X allows 150 polls in 15 minutes, for the two jobs together."""
JOB_RETRY = Schedule(30, 3600)


@dataclass(frozen=True)
class Timing:
    stall: float = 30
    """Silence after which the stream counts as dead. X advises 20 s, but sends a keep-alive only that often.
    """
    steady: float = 15
    """A stream that delivered for this long is reconnected at once when it drops."""
    rule_check: float = 600
    search_delay: float = 30
    """The wait before a gap is searched, since recent search refuses a time that is only just past."""
    compliance: float = 12 * 3600
    """From one job's start to the next. X's terms allow a day, so there is time to retry a failure."""
    speed: float = 1
    """Divides the waits after failures and for compliance jobs, so that tests run faster."""
