"""What `top` shows."""

import sys
from collections import Counter
from collections.abc import Sequence

from rich.table import Column, Table
from rich.text import Text

from ...queries.accounts.ranking import Ranking
from ...queries.filters import REACH
from ...runtime.terminal import printable
from .formatting import (
    NETWORK_NAMES,
    account_name,
    bar,
    new_table,
    number,
    number_columns,
    open_console,
    percent,
    print_ranked_json,
    probability,
    rank_column,
    score,
    title,
)

_NARROW_COLUMNS = ("credibility", "credibility_class", "authenticity", "posts", "retweets_received")
_WIDE_COLUMNS = (*_NARROW_COLUMNS[:4], "followers", *REACH)
_HEADINGS = {
    "credibility_class": "class",
    "retweets_received": "retweets\nreceived",
    "inauthentic_retweeters": "inauthentic\nretweeters",
}
_NEEDS = {
    "retweets_received": "retweet counts, or stored retweets that name their original or its author",
    "retweeters": "stored retweets that name their original or its author",
    "inauthentic_retweeters": "stored retweets by accounts that have a low authenticity",
    "retweet_rate": "posts with a retweet count",
    "link_rating": "posts that link to a site from `credstream import ratings`",
}
_WIDE = 115
"""A terminal with this many columns gets the wide table."""


def print_rankings(rankings: Sequence[Ranking], *, as_json: bool = False) -> None:
    if not rankings:
        print("No accounts yet.", file=sys.stderr)
    elif as_json:
        for ranking in rankings:
            print_ranked_json(ranking.accounts, ranking.offset)
    else:
        console = open_console()
        for ranking in rankings:
            extent = f"{len(ranking.accounts):,} of {ranking.total:,} accounts, by {ranking.by}"
            console.print(title(f"{printable(ranking.topic)} on {NETWORK_NAMES[ranking.network]}", extent))
            if ranking.accounts:
                console.print(_table(ranking, is_wide=console.width >= _WIDE))
            if len(ranking.accounts) > 1 and not any(getattr(row, ranking.by) for row in ranking.accounts):
                console.print(Text(_why_tied(ranking), "yellow"))
            if any(not row.posts for row in ranking.accounts):
                console.print("An account with 0 posts is known only from retweets of it.", style="dim")
            console.print()
        console.print(
            "Credibility is standing within a topic, not a check of facts. ✓ means verified.\n"
            "`credstream explain ACCOUNT` shows how a score comes about.",
            style="dim",
        )


def _why_tied(ranking: Ranking) -> str:
    tie = f"These tie: each has 0 or no value for {ranking.by}."
    if ranking.by in _NEEDS:
        return f"{tie} It needs {_NEEDS[ranking.by]}."
    reasons = Counter(filter(None, (getattr(row, f"{ranking.by}_reason", None) for row in ranking.accounts)))
    return f"{tie} The commonest reason: {reasons.most_common(1)[0][0]}." if reasons else tie


def _table(ranking: Ranking, *, is_wide: bool) -> Table:
    """A column in which nothing is known is left out, as credibility is without follower counts."""
    usual: Sequence[str] = _WIDE_COLUMNS if is_wide else _NARROW_COLUMNS
    if not is_wide and ranking.by not in usual:
        usual = usual[:3]  # to make room for it
    fields = [
        name
        for name in dict.fromkeys((*usual, ranking.by))
        if name != "verified"
        and (name == ranking.by or any(getattr(row, name) is not None for row in ranking.accounts))
    ]
    headings = (_HEADINGS.get(name, name) for name in fields)
    table = new_table(rank_column(), Column("account", overflow="fold"), *number_columns(*headings))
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
