"""What `groups` and `explain GROUP` show."""

import sys
from collections.abc import Iterator, Sequence
from datetime import timedelta

from rich import box
from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from ...queries.groups.explanation import GroupDetail, SharedAct
from ...queries.groups.rows import GroupPage, GroupRow
from ...runtime.terminal import printable
from .formatting import NETWORK_NAMES, account_name, bar, heading, open_console, print_json

_CAVEAT = "Acting together is no offence: a newsroom's accounts do it. Judge by the evidence."
_VERBS = {"retweet": "retweeted", "reply": "answered", "link": "linked to", "text": "posted a similar text"}
_NAMES_SHOWN, _MEMBERS_SHOWN, _POSTS_SHOWN, _TEXT_SHOWN = 3, 30, 5, 200
_TIME = "%Y-%m-%d %H:%M"


def print_groups(page: GroupPage, *, as_json: bool = False) -> None:
    if not page.groups:
        print("No groups found.", file=sys.stderr)
    elif as_json:
        for row in page.groups:
            print_json(row)
    else:
        console = open_console()
        extent = f"  {len(page.groups):,} of {page.total:,}, by {page.by}"
        console.print(Text.assemble(("Accounts that act together", "bold"), (extent, "dim")))
        console.print(_table(page.groups))
        console.print(f"\n{_CAVEAT}\n`credstream explain GROUP` shows it.", style="dim")


def print_group(group: GroupDetail) -> None:
    console = open_console()
    for part in _parts(group):
        console.print(part)


def _table(groups: Sequence[GroupRow]) -> Table:
    table = Table(
        Column("group", no_wrap=True),
        Column("accounts", overflow="fold"),
        Column("shared\nacts", justify="right", no_wrap=True),
        "kinds",
        Column("from, to", no_wrap=True),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    for row in groups:
        names = " ".join(map(account_name, row.handles[:_NAMES_SHOWN], row.account_ids))
        table.add_row(
            row.group_id,
            Text.assemble((f"{row.accounts:,} ", "bold"), names, " …" if row.accounts > _NAMES_SHOWN else ""),
            f"{row.shared_acts:,}",
            ", ".join(row.kinds),
            f"{row.first_at:%Y-%m-%d}\n{row.last_at:%Y-%m-%d}",
        )
    return table


def _parts(group: GroupDetail) -> Iterator[RenderableType]:
    yield Text.assemble((group.group_id, "bold"), f"  {group.accounts:,} accounts that act together")
    yield Text(
        f"{NETWORK_NAMES[group.network]} · {printable(', '.join(group.topics))} · {', '.join(group.kinds)} · "
        f"{group.first_at:{_TIME}} to {group.last_at:{_TIME}} UTC",
        "dim",
    )
    yield heading("Members", f"and their part in {group.shared_acts:,} shared acts")
    members = Table.grid(Column(overflow="fold"), Column(), Column(justify="right"), padding=(0, 2))
    for member in group.members[:_MEMBERS_SHOWN]:
        share = bar(member.shared_acts / group.shared_acts, 20)
        members.add_row(account_name(member.handle, member.account_id), share, f"{member.shared_acts:,}")
    yield members
    if (more := len(group.members) - _MEMBERS_SHOWN) > 0:
        yield Text(f"and {more:,} more, which --json lists", "dim")
    yield heading("Evidence", f"{len(group.evidence):,} of {group.total:,} shared acts, the widest first")
    for act in group.evidence:
        yield from _act(act)
    yield Text(_CAVEAT, "dim")


def _act(act: SharedAct) -> Iterator[RenderableType]:
    subject = "" if act.kind == "text" else f" {_shortened(act.subject)}"
    yield Text.assemble(
        (f"{act.accounts:,} accounts {_VERBS[act.kind]}{subject}", "bold"),
        (f"  within {_duration(act.last_at - act.first_at)} of {act.first_at:{_TIME}}", "dim"),
    )
    posts = Table.grid(
        Column(style="dim", justify="right"), Column(), Column(overflow="fold"), padding=(0, 2)
    )
    previous = None
    for post in act.posts[:_POSTS_SHOWN]:
        text: RenderableType = (
            Text("the same", "dim") if post.text and post.text == previous else _shortened(post.text or "")
        )
        posts.add_row(
            f"+{_duration(post.created_at - act.first_at)}", account_name(post.handle, post.account_id), text
        )
        previous = post.text
    yield Padding(posts, (0, 0, 1, 2), expand=False)


def _shortened(text: str) -> str:
    return printable(text if len(text) <= _TEXT_SHOWN else text[:_TEXT_SHOWN] + "…")


def _duration(span: timedelta) -> str:
    seconds = span.total_seconds()
    for unit, length in ("days", 86_400), ("h", 3600), ("min", 60):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s"
