"""What `links` shows."""

import sys

from rich.table import Column, Table
from rich.text import Text

from ...queries.links import LinkPage, LinkRow
from ...runtime.terminal import printable
from .formatting import new_table, number, number_columns, open_console, print_ranked_json, rank_column, score


def print_links(page: LinkPage, *, as_json: bool = False) -> None:
    if not page.links:
        print("No stored post has such a link.", file=sys.stderr)
    elif as_json:
        print_ranked_json(page.links, page.offset)
    else:
        console = open_console()
        console.print(f"{len(page.links):,} of {page.total:,}, by {page.by}", style="dim")
        console.print(_table(page))
        console.print("\nPosts include retweets. Ratings come from `credstream import ratings`.", style="dim")


def _table(page: LinkPage) -> Table:
    table = new_table(
        rank_column(),
        Column("address" if page.links[0].link else "domain", overflow="fold"),
        *number_columns("accounts", "posts", "retweets", "rating"),
        Column("shared most by", overflow="fold"),
    )
    for rank, row in enumerate(page.links, page.offset + 1):
        counts = map(number, (row.accounts, row.posts, row.retweets))
        name = printable((row.link or row.domain).removeprefix("https://"))
        table.add_row(str(rank), name, *counts, score(row.link_rating), _sharers(row))
    return table


def _sharers(row: LinkRow) -> Text:
    first, *others = map(printable, row.top_accounts)
    posts = round(row.top_account_share * row.posts)
    return Text.assemble(f"{first} ×{posts:,}", *((f", {each}", "dim") for each in others))
