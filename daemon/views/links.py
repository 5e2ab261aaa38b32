"""What `links` shows."""

import sys

from msgspec import structs
from rich import box
from rich.table import Table
from rich.text import Text

from ...queries.links.ranking import LinkPage, LinkRow
from ...runtime.terminal import printable
from .formatting import number, open_console, print_json, score


def print_links(page: LinkPage, *, as_json: bool = False) -> None:
    if not page.links:
        print("No stored post has such a link.", file=sys.stderr)
    elif as_json:
        for rank, row in enumerate(page.links, page.offset + 1):
            print_json({"rank": rank, **structs.asdict(row)})
    else:
        console, kind = open_console(), "address" if page.links[0].link else "domain"
        console.print(f"{len(page.links):,} of {page.total:,}, by {page.by}", style="dim")
        console.print(_table(page, kind))
        console.print("\nPosts include retweets. Ratings come from `credstream import ratings`.", style="dim")


def _table(page: LinkPage, kind: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("#", justify="right", style="dim", no_wrap=True)
    table.add_column(kind, overflow="fold")
    for name in ("accounts", "posts", "retweets", "rating"):
        table.add_column(name, justify="right", no_wrap=True)
    table.add_column("posted most, then first, by", overflow="fold")
    for rank, row in enumerate(page.links, page.offset + 1):
        counts = map(number, (row.accounts, row.posts, row.retweets))
        name = printable((row.link or row.domain).removeprefix("https://"))
        table.add_row(str(rank), name, *counts, score(row.link_rating), _sharers(row))
    return table


def _sharers(row: LinkRow) -> Text:
    first, *others = map(printable, row.top_accounts)
    posts = round(row.top_account_share * row.posts)
    return Text.assemble(f"{first} ×{posts:,}", *((f", {each}", "dim") for each in others))
