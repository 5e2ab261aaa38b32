"""The commands that follow X or Bluesky: `run` and `stream`."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from ...sources.live.options import BlueskyOptions, LiveOptions, XOptions
from .command import Moment, Number, command, option, pop_prefixed, with_options
from .confirming import yes_option
from .settings import CONSUMERS, DEFAULT_PORT, KAFKA, NOTICES, STORE, TOPICS, web_options, with_settings

if TYPE_CHECKING:
    from ...runtime.settings import Settings

_POSITIVE = Number(0, min_open=True)
_x = partial(option, section="X")
_bluesky = partial(option, section="Bluesky")
_SOURCE = with_options(
    option(
        "--source",
        type=click.Choice(["x", "bluesky"], case_sensitive=False),
        required=True,
        help="Follow this network.",
    ),
    TOPICS,
    option(
        "--since",
        type=Moment(),
        command_line_only=True,
        help="Start this far in the past, such as 24h, or at a date, and run on into the live stream. "
        "Bluesky reaches back 36 hours. X reaches back 7 days, and charges for it.",
        default_text="now, or where the last run ended",
    ),
    option(
        "--max-posts",
        type=click.IntRange(1),
        metavar="N",
        help="End after N posts. Bluesky's reposts are stored but not counted.",
        default_text="run until stopped",
    ),
    option(
        "--earlier-posts",
        type=click.Choice(["collected", "archive"], case_sensitive=False),
        help="Say how an earlier release came by this network's posts, if the store does not know. "
        "The network's deletions apply only to collected posts.",
        default_text="ask",
    ),
    option(
        "--check-archives",
        is_flag=True,
        command_line_only=True,
        help="Also delete the posts of archives that the network no longer shows. It asks first.",
    ),
    yes_option,
    _x(
        "--rule",
        "rules",
        multiple=True,
        metavar="NAME=RULE",
        help="Define a topic in X's own rule syntax. Repeat it for more.",
        default_text="none",
    ),
    _x(
        "--x-bearer-token",
        metavar="TOKEN",
        help="Log in to X with this token. It is safer to set CREDSTREAM_X_BEARER_TOKEN.",
        default_text="none",
    ),
    _x("--x-api-url", default=XOptions.api_url, metavar="URL", help="Reach X's API at this address."),
    _x(
        "--x-daily-budget",
        type=click.IntRange(0),
        default=XOptions.daily_budget,
        metavar="POSTS",
        help="Pause until midnight UTC after paying for this many posts, at $0.005 each. A user's profile "
        "counts as 2. 0 lifts the limit.",
    ),
    _x(
        "--x-compliance/--no-x-compliance",
        default=XOptions.compliance,
        help="Ask X twice a day which collected posts and accounts are gone, and delete them.",
        default_text="on",
    ),
    _x(
        "--x-fill-gaps",
        is_flag=True,
        help="After a lost connection, fetch the missed posts by search, within the budget.",
    ),
    _x(
        "--x-spool-dir",
        type=click.Path(file_okay=False),
        metavar="FOLDER",
        help="Keep received posts in this folder until they are safely passed on.",
        default_text="beside a SQLite store, or else ~/.local/state/credstream",
    ),
    _x(
        "--x-spool-megabytes",
        type=_POSITIVE,
        default=XOptions.spool_megabytes,
        metavar="N",
        help="Disconnect when N megabytes wait in that folder, until half of them are passed on.",
    ),
    _bluesky(
        "--bluesky-jetstream-url",
        default=BlueskyOptions.jetstream_url,
        metavar="URL",
        help="Receive posts from this Jetstream server. There is also one at us-west.",
    ),
    _bluesky(
        "--bluesky-api-url",
        default=BlueskyOptions.api_url,
        metavar="URL",
        help="Look up profiles and takedowns at this address.",
    ),
    _bluesky(
        "--bluesky-requests-per-second",
        type=_POSITIVE,
        default=BlueskyOptions.requests_per_second,
        metavar="N",
        help="Make at most N such look-ups a second.",
    ),
)


@command(
    "run --source bluesky --since 24h --topic 'climate=cop26,#climate,global warming'",
    "run --source x --rule 'storm=#storm has:media' --x-daily-budget 2000",
)
@_SOURCE
@with_settings(STORE, NOTICES, web_options(DEFAULT_PORT), CONSUMERS, KAFKA)
def run(settings: "Settings", **given: Any) -> None:
    """Follow X or Bluesky live: store, score and serve the pages.

    It runs until you stop it with Ctrl-C. Bluesky needs no account. X needs a token, and charges for each
    post.
    """
    from ..live import follow

    follow(settings, _live_options(given), with_consumers=True)


@command("stream --source bluesky --topic climate=cop26 --kafka kafka:9092 --store mongodb://db/posts")
@_SOURCE
@with_settings(STORE, KAFKA, web_options(None))
def stream(settings: "Settings", **given: Any) -> None:
    """Send posts from X or Bluesky to Kafka, for `consume` to store."""
    from ..live import follow

    follow(settings, _live_options(given), with_consumers=False)


def _live_options(given: dict[str, Any]) -> LiveOptions:
    x = XOptions(**pop_prefixed(given, "x_"))
    bluesky = BlueskyOptions(**pop_prefixed(given, "bluesky_"))
    return LiveOptions(**given, x=x, bluesky=bluesky)
