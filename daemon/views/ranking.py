"""What `top` shows."""

import sys
from collections.abc import Sequence

from msgspec import structs
from rich import box
from rich.table import Table
from rich.text import Text

from ...queries.accounts.ranking import Ranking
from ...queries.filters import REACH
from ...runtime.terminal import printable
from .formatting import (
    NETWORK_NAMES,
    account_name,
    bar,
    number,
    open_console,
    percent,
    print_json,
    probability,
    score,
)

_NARROW_COLUMNS = ("credibility", "credibility_class", "authenticity", "posts", "retweets_received")
_WIDE_COLUMNS = (*_NARROW_COLUMNS[:4], "followers", *REACH)
_HEADINGS = {
    "credibility_class": "class",
    "retweets_received": "retweets\nreceived",
    "inauthentic_retweeters": "inauthentic\nretweeters",
}
_WIDE = 115


def print_rankings(rankings: Sequence[Ranking], *, as_json: bool = False) -> None:
    if not rankings:
        print("No accounts yet.", file=sys.stderr)
    elif as_json:
        for ranking in rankings:
            for rank, row in enumerate(ranking.accounts, ranking.offset + 1):
                print_json({"rank": rank, **structs.asdict(row)})
    else:
        console = open_console()
        for ranking in rankings:
            title = f"{printable(ranking.topic)} on {NETWORK_NAMES[ranking.network]}"
            extent = f"  {len(ranking.accounts):,} of {ranking.total:,} accounts, by {ranking.by}"
            console.print(Text.assemble((title, "bold"), (extent, "dim")))
            if ranking.accounts:
                console.print(_table(ranking, is_wide=console.width >= _WIDE))
            console.print()
        console.print(
            "Credibility is standing within a topic, not a check of facts. ✓ means verified.\n"
            "`credstream explain ACCOUNT` shows how a score comes about.",
            style="dim",
        )


def _table(ranking: Ranking, *, is_wide: bool) -> Table:
    """A column in which nothing is known is left out, as credibility is without follower counts."""
    usual = (
        _WIDE_COLUMNS
        if is_wide
        else _NARROW_COLUMNS
        if ranking.by in _NARROW_COLUMNS
        else _NARROW_COLUMNS[:3]
    )
    fields = [
        name
        for name in dict.fromkeys((*usual, ranking.by))
        if name != "verified"
        and (name == ranking.by or any(getattr(row, name) is not None for row in ranking.accounts))
    ]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("#", justify="right", style="dim", no_wrap=True)
    table.add_column("account", overflow="fold")
    for name in fields:
        table.add_column(_HEADINGS.get(name, name), justify="right", no_wrap=True)
    for rank, row in enumerate(ranking.accounts, ranking.offset + 1):
        table.add_row(
            str(rank),
            Text.assemble(account_name(row.handle, row.account_id), (" ✓" if row.verified else "", "cyan")),
            *(_cell(name, getattr(row, name), is_wide=is_wide) for name in fields),
        )
    return table


def _cell(name: str, value: float | None, *, is_wide: bool) -> Text | str:
    if name == "credibility":
        return Text.assemble(bar(value, 6) if is_wide else "", " ", score(value, 3))
    return {"authenticity": probability, "inauthentic_retweeters": percent}.get(name, number)(value)
