"""What `top` shows."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import structs
from rich.table import Column, Table
from rich.text import Text

from ...queries.accounts.amplified import TIMES_USUAL, AmplifiedPage
from ...queries.accounts.ranking import Ranking
from ...queries.accounts.rows import AccountRow
from ...queries.filters import REACH
from ...queries.score_meanings import FEW_RETWEETERS
from ...runtime.terminal import printable
from .formatting import (
    NETWORK_NAMES,
    account_name,
    bar,
    minute,
    new_table,
    number,
    number_columns,
    open_console,
    print_json,
    print_ranked_json,
    probability,
    rank_column,
    score,
    share_of_retweeters,
    shortened,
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
_NEEDED_FOR_AMPLIFIED = (
    f"An account is listed if it draws {TIMES_USUAL} times the retweets usual for its audience, and many of "
    f"its retweeters score low.\nThat needs its follower count, and {FEW_RETWEETERS} stored retweeters that "
    "have an authenticity."
)
_TEXT_SHOWN = 140
_WIDE = 115
"""A terminal with this many columns gets the wide table."""


def print_rankings(rankings: Sequence[Ranking], *, as_json: bool = False, is_windowed: bool = False) -> None:
    if not rankings:
        print("No accounts yet.", file=sys.stderr)
    elif as_json:
        for ranking in rankings:
            _print_json(ranking)
    else:
        console = open_console()
        for ranking in rankings:
            extent = f"{len(ranking.accounts):,} of {ranking.total:,} accounts, by {ranking.by}"
            console.print(
                title(
                    f"{printable(ranking.topic)} on {NETWORK_NAMES.get(ranking.network, ranking.network)}",
                    extent,
                )
            )
            for note in _notes(ranking, is_windowed=is_windowed):
                console.print(note, style="dim")
            if ranking.accounts:
                console.print(_table(ranking, is_wide=console.width >= _WIDE))
            if len(ranking.accounts) > 1 and not any(getattr(row, ranking.by) for row in ranking.accounts):
                console.print(Text(_why_tied(ranking), "yellow"))
            if any(not row.posts for row in ranking.accounts):
                console.print("An account with 0 posts is here only because it was retweeted.", style="dim")
            console.print()
        console.print(
            "Credibility is standing within a topic, not a check of facts. ✓ means verified.\n"
            "`credstream explain ACCOUNT` shows how a score comes about.",
            style="dim",
        )


def print_amplified(page: AmplifiedPage, *, as_json: bool = False) -> None:
    if as_json:
        print_ranked_json(page.accounts, page.offset)
        return
    console = open_console()
    extent = f"{len(page.accounts):,} of {page.total:,} accounts"
    if not page.total:
        extent = "none found, which clears no account"
    console.print(title("Retweets that look bought", extent))
    for rank, row in enumerate(page.accounts, page.offset + 1):
        name = account_name(row.handle, row.account_id, row.name)
        console.print(Text.assemble(f"\n{rank}. ", (name, "bold"), f"  {row.retweets_received:,} retweets"))
        console.print(printable(row.finding))
        if row.post_id:
            console.print(
                f"{shortened(row.post_text or '', _TEXT_SHOWN)}  {printable(row.post_url or row.post_id)}",
                style="dim",
            )
    console.print(f"\n{_NEEDED_FOR_AMPLIFIED}", style="dim")


def _print_json(ranking: Ranking) -> None:
    for place, row in enumerate(ranking.accounts):
        fields = {"rank": ranking.offset + place + 1, **structs.asdict(row)}
        if ranking.before:
            fields |= {"previous": ranking.before.previous[place], "change": ranking.before.changes[place]}
        print_json(fields)


def _notes(ranking: Ranking, *, is_windowed: bool) -> Iterator[str]:
    if is_windowed:
        yield f"Retweets received are {ranking.retweets_counted}."
    if before := ranking.before:
        period = f"{minute(before.since)} to {minute(before.until)} UTC"
        yield f"The change is that of {ranking.by}, from the window before: {period}."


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
    fields = []
    for name in dict.fromkeys((*usual, ranking.by)):
        if name == "verified":
            continue
        if name == ranking.by or any(getattr(row, name) is not None for row in ranking.accounts):
            fields.append(name)
    headings = [_HEADINGS.get(name, name) for name in fields]
    if ranking.before:
        headings.append("change")
    table = new_table(rank_column(), Column("account", overflow="fold"), *number_columns(*headings))
    for place, row in enumerate(ranking.accounts):
        cells = [_cell(name, row, is_wide=is_wide) for name in fields]
        if ranking.before:
            cells.append(_signed(ranking.before.changes[place]))
        name = account_name(row.handle, row.account_id, row.name)
        table.add_row(
            str(ranking.offset + place + 1),
            Text.assemble(name, (" ✓" if row.verified else "", "cyan")),
            *cells,
        )
    return table


def _cell(name: str, row: AccountRow, *, is_wide: bool) -> Text | str:
    value = getattr(row, name)
    if name == "credibility":
        return Text.assemble(bar(value, 6) if is_wide else "", " ", score(value, 3))
    if name == "inauthentic_retweeters":
        return share_of_retweeters(value, row.scored_retweeters)
    return probability(value) if name == "authenticity" else number(value)


def _signed(change: float | None) -> str:
    return f"+{number(change)}" if change and change > 0 else number(change)
