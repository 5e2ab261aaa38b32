"""What `posts` shows."""

import sys

from msgspec import structs
from rich.table import Column
from rich.text import Text

from ...queries.posts.lists import PostPage
from ...runtime.terminal import printable
from .formatting import (
    account_name,
    minute,
    new_table,
    number,
    number_columns,
    open_console,
    print_json,
    probability,
    rank_column,
    shortened,
)

_TEXT_LENGTH = 280
_NOTE = (
    "Retweets: the count that the source reported, of all time. Here: the stored retweets that pass the "
    "filters. Text trust goes by wording, and checks no fact."
)


def print_posts(page: PostPage, *, as_json: bool = False) -> None:
    if not page.posts:
        print("No stored post passes the filters.", file=sys.stderr)
        return
    if as_json:
        for rank, row in enumerate(page.posts, 1):
            print_json({"rank": rank, **structs.asdict(row), "folded": page.folded.get(row.post_id, 0)})
        return
    originals = {row.post_id: row for row in page.originals}
    table = new_table(
        rank_column(), *number_columns("retweets", "here", "text trust"), Column("post", overflow="fold")
    )
    for rank, row in enumerate(page.posts, 1):
        original = originals.get(row.retweet_of or "", row)
        byline = account_name(row.handle, row.account_id)
        if original is not row:
            byline += f" retweeted {account_name(original.handle, original.account_id)}"
        elif row.is_retweet:
            byline += f" retweeted @{printable(row.mentions[0])}" if row.mentions else " retweeted"
        text = "The original is deleted or not stored." if row.text is None else row.text
        table.add_row(
            str(rank),
            number(original.retweet_count),
            number(page.folded.get(row.post_id, 0)),
            probability(row.text_trust),
            Text.assemble(
                (f"{byline}  {minute(row.created_at)}  {printable(row.post_id)}\n", "dim"),
                shortened(text, _TEXT_LENGTH),
            ),
        )
    console = open_console()
    console.print(f"{len(page.posts):,} of {page.total:,}, by {page.by}", style="dim")
    console.print(table)
    console.print(f"\n{_NOTE}", style="dim")
