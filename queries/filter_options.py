"""The filters as a user gives them. Every command's options, route's parameters and method's keywords
derive from `Filters`.

It imports nothing slow, because `--help` reads it.
"""

from collections.abc import Iterable
from datetime import date
from typing import Annotated, NamedTuple, TypedDict, get_type_hints

Texts = str | Iterable[str]
"""One text, or several."""
Moment = str | date
"""ISO 8601, a date, a datetime, or a time ago such as "90m". It is in UTC unless it says otherwise."""


class FilterOption(NamedTuple):
    metavar: str
    help: str
    max_length: int
    repeats: bool = False


class Filters(TypedDict, total=False):
    """All but `where` choose posts. A list of anything else then counts only those posts."""

    search: Annotated[
        str | None,
        FilterOption("TEXT", 'Keep posts that have each of these words and "quoted phrases".', 10_000),
    ]
    story: Annotated[str | None, FilterOption("ID", "Keep the posts of this story.", 64)]
    group: Annotated[str | None, FilterOption("ID", "Keep posts by this group's members.", 100)]
    account: Annotated[str | int | None, FilterOption("ID|HANDLE", "Keep posts by this account.", 1025)]
    link: Annotated[
        str | None, FilterOption("ADDRESS", "Keep posts that link to this page, in any spelling.", 4096)
    ]
    since: Annotated[
        Moment | None,
        FilterOption(
            "TIME",
            "Keep posts from this time on: 2024-10-15 or 2024-10-15T14:00 in UTC, or 90m, 6h or 2d ago.",
            64,
        ),
    ]
    until: Annotated[Moment | None, FilterOption("TIME", "Keep posts from before this time.", 64)]
    topic: Annotated[Texts, FilterOption("NAME", "Keep posts on this topic.", 100_000, repeats=True)]
    network: Annotated[
        str | None, FilterOption("NAME", "Keep posts on this network, such as x or bluesky.", 64)
    ]
    lang: Annotated[Texts, FilterOption("CODE,CODE", "Keep posts in these languages.", 1024, repeats=True)]
    where: Annotated[
        Texts,
        FilterOption("CONDITION", "Keep rows that meet a condition on a count or score.", 256, repeats=True),
    ]


FILTER_OPTIONS: dict[str, FilterOption] = {
    name: hint.__metadata__[0] for name, hint in get_type_hints(Filters, include_extras=True).items()
}
EXAMPLE_CONDITIONS = {
    "accounts": "authenticity<0.3",
    "posts": "text_trust<0.5",
    "stories": "denials>=10",
    "groups": "accounts>=10",
    "links": "link_rating<0.5",
    "edges": "weight>=3",
}


def options_for(kind: str | None, without: Iterable[str] = ()) -> dict[str, FilterOption]:
    """The filters of a list of this kind of row. Without a kind, there are no fields for `where`."""
    options = {name: each for name, each in FILTER_OPTIONS.items() if name not in without}
    where = options.pop("where", None)
    if where and kind:
        says = f"{where.help.removesuffix('.')}, such as '{EXAMPLE_CONDITIONS[kind]}'."
        options["where"] = where._replace(help=says)
    return options
