"""The options by which the reading commands narrow rows down."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from .options import Moment, option
from .shared import Decorator

if TYPE_CHECKING:
    from ...queries.filters import Filter
    from ...store.base import Store

TOPIC_FILTER: Decorator = option(
    "--topic", "topic_specs", multiple=True, metavar="NAME", help="Only this topic. Repeatable."
)
_BOUNDS = {
    "--since": "Count only the posts from this time on.",
    "--until": "Count only the posts before this time.",
}
# A variable or a file holds these for `replay`, and must not narrow a ranking unnoticed.
WINDOW: list[Decorator] = [click.option(name, type=Moment(), help=says) for name, says in _BOUNDS.items()]
WINDOW_OR_SETTING: list[Decorator] = [
    option(name, type=Moment(), help=says) for name, says in _BOUNDS.items()
]
"""`export posts` does take them from there."""
FILTERS: list[Decorator] = [
    TOPIC_FILTER,
    option("--network", type=click.Choice(["x", "bluesky"], case_sensitive=False), help="Only this network."),
    option(
        "--where",
        multiple=True,
        metavar="CONDITION",
        help="On any number or score, such as 'authenticity<0.3'. Repeatable.",
    ),
]
ACCOUNT_FILTERS: list[Decorator] = [
    option("--min-posts", type=click.IntRange(0), metavar="N", help="Accounts with at least N on the topic."),
    option("--min-followers", type=click.IntRange(0), metavar="N", help="Accounts with at least N."),
    option("--verified/--unverified", default=None, help="Accounts with, or without, a badge."),
]
LINK_FILTERS: list[Decorator] = [
    option("--domains", is_flag=True, help="A row for each domain, not each address."),
    option("--domain", metavar="NAME", help="Links to this domain and its subdomains."),
]
ONE_ACCOUNT: Decorator = option("--account", metavar="ID|HANDLE", help="Only this account.")
ACCOUNT_SHORTHANDS = {"min_posts": "posts>=", "min_followers": "followers>=", "verified": "verified="}


def read_filter(store: "Store", given: dict[str, Any], fields: Sequence[str] = ()) -> "Filter":
    """`fields` are those that a condition may name."""
    from ...queries.filters import Filter
    from ...queries.resolving import topic_names

    short = [
        f"{start}{given[name]}" for name, start in ACCOUNT_SHORTHANDS.items() if given.get(name) is not None
    ]
    topics = topic_names(store, given["topic_specs"])
    wanted = Filter(topics=topics, network=given.get("network"), account=given.get("account"))
    return wanted.where((*given.get("where", ()), *short), fields).during(given["since"], given["until"])
