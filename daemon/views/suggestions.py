"""What `label` shows when it is given no post."""

import sys

from rich.text import Text

from ...queries.posts.rows import PostRow
from ...runtime.terminal import printable
from .formatting import account_name, number, open_console, print_json, probability


def print_suggestions(posts: list[PostRow], *, as_json: bool = False) -> None:
    if not posts:
        print("No stored post is left to label.", file=sys.stderr)
    elif as_json:
        for post in posts:
            print_json(post)
    else:
        console = open_console()
        for post in posts:
            about = (
                f"  {account_name(post.handle, post.account_id)} · retweets {number(post.retweet_count)}"
                f" · text_trust {probability(post.text_trust)}"
            )
            console.print(Text.assemble((printable(post.post_id), "bold"), (about, "dim")))
            console.print(Text(printable(post.text or "")), "")
        console.print("Label each with `credstream label POST trusted` or `untrusted`.", style="dim")
