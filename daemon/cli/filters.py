"""The options that choose which posts and rows a reading command shows, and the `Filter` that they make."""

from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from ...queries.filter_options import FILTER_OPTIONS, options_for
from .command import Decorator, Moment, option, with_options

if TYPE_CHECKING:
    from ...queries.filters import Filter
    from ...store.base import Store

filter_option = partial(option, section="Filters", default_text="all")
_FROM_SETTINGS = ("topic", "network", "account")


def filter_options(
    kind: str | None = None, *, without: Collection[str] = (), from_settings: Collection[str] = ()
) -> Decorator:
    """Adds an option for each filter. `kind` names the rows that `--where` is about.

    Variables and the settings file set only the topic, network and account, and those in `from_settings`.
    The others may be meant for another command, such as the `since` of `replay`.
    """
    options = []
    for name, each in options_for(kind, without).items():
        options.append(
            filter_option(
                f"--{name}",
                multiple=each.repeats,
                metavar=each.metavar,
                help=f"{each.help} Repeat it for more." if each.repeats else each.help,
                command_line_only=name not in (*_FROM_SETTINGS, *from_settings),
            )
        )
    return with_options(*options)


def parse_filter(store: "Store", given: dict[str, Any], kind: str | None = None) -> "Filter":
    """The filter that the values of `filter_options` and of `ACCOUNT_CONDITIONS` ask for."""
    from ...queries.filters import Filter
    from ...queries.resolving import topic_names

    values: dict[str, Any] = {name: given.get(name) for name in FILTER_OPTIONS}
    values["topic"] = topic_names(store, values["topic"] or ())
    values["where"] = list(values["where"] or ())
    for name, start in ACCOUNT_SHORTHANDS.items():
        if given.get(name) is not None:
            values["where"].append(f"{start}{given[name]}")
    return Filter.parse(values, kind)


ACCOUNT_CONDITIONS = with_options(
    filter_option(
        "--min-posts",
        type=click.IntRange(0),
        metavar="N",
        help="Keep accounts with at least N posts on the topic.",
    ),
    filter_option(
        "--min-followers",
        type=click.IntRange(0),
        metavar="N",
        help="Keep accounts with at least N followers.",
    ),
    filter_option(
        "--verified/--unverified", default=None, help="Keep accounts with, or without, a verified badge."
    ),
)
ACCOUNT_SHORTHANDS = {"min_posts": "posts>=", "min_followers": "followers>=", "verified": "verified="}
"""The `--where` condition that each of `ACCOUNT_CONDITIONS` stands for, without its value."""
DOMAINS = with_options(
    option("--domains", is_flag=True, help="Add links up by domain, instead of by address."),
    filter_option("--domain", metavar="NAME", help="Keep links to this domain and its subdomains."),
)


def window_options(says: str = "Count only posts", *, command_line_only: bool = True) -> Decorator:
    """`--since` and `--until`. Those that a variable or file sets for `replay` must not narrow a ranking."""
    bound = partial(filter_option, type=Moment(), command_line_only=command_line_only)
    return with_options(
        bound("--since", help=f"{says} from this time on, such as 2024-10-15 or 2024-10-15T14:00, in UTC."),
        bound("--until", help=f"{says} before this time, not at it."),
    )
