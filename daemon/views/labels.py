"""What `label` shows when it suggests posts, and what `rescore` says that it learnt from the labels."""

import sys
from typing import TYPE_CHECKING

from rich.text import Text

from ...core.labels import MIN_LABELS_TO_ADAPT
from ...core.plurals import counted
from ...queries.posts.rows import PostRow
from ...runtime.terminal import printable
from .formatting import account_name, number, open_console, print_json, probability

if TYPE_CHECKING:
    from ...consumers.scoring.adapting import Gain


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
            console.print(Text(printable(post.text or "")), end="\n\n")
        console.print("Label each with `credstream label POST trusted` or `untrusted`.", style="dim")


def print_gain(gain: "Gain") -> None:
    labels = counted(gain.labels, "label")
    if gain.before is None:
        needed = f"{MIN_LABELS_TO_ADAPT} of each kind that are not copies of one another"
        outcome = f"not adapted to {labels}. It needs {needed}"
    else:
        decision = "adapted to" if gain.is_adapted else "kept as it was, with no gain from"
        measured = f"cross-validated AUC {gain.before:.2f} without them, {gain.after:.2f} with them"
        outcome = f"{decision} {labels} ({measured})"
    print(f"{gain.score}: {outcome}.", flush=True)
