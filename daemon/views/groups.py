"""What `groups` and `explain GROUP` show."""

import sys
from collections.abc import Iterator, Sequence
from datetime import timedelta

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from ...queries.groups.explanation import GroupDetail, SharedAct
from ...queries.groups.rows import GroupPage, GroupRow
from ...runtime.terminal import printable
from .formatting import (
    NETWORK_NAMES,
    account_name,
    bar,
    heading,
    minute,
    new_table,
    number_columns,
    open_console,
    print_json,
    print_parts,
    shortened,
    title,
)

_CAVEAT = "Acting together is no offence: newsrooms do it too. Judge by the evidence."
_VERBS = {"retweet": "retweeted", "reply": "answered", "link": "linked to", "text": "posted a similar text"}
_NAMES_SHOWN = 3
_MEMBERS_SHOWN = 30
_POSTS_SHOWN = 5
_TEXT_SHOWN = 200
_NO_GROUPS = (
    "No groups found. A group is three or more accounts that repeatedly retweet or answer the same posts,\n"
    "or share the same links or texts, at close times. Posts without a time of day show that poorly."
)


def print_groups(page: GroupPage, *, as_json: bool = False) -> None:
    if not page.groups:
        print(_NO_GROUPS, file=sys.stderr)
    elif as_json:
        for row in page.groups:
            print_json(row)
    else:
        console = open_console()
        extent = f"{len(page.groups):,} of {page.total:,}, by {page.by}"
        console.print(title("Accounts that act together", extent))
        console.print(_table(page.groups))
        console.print(f"\n{_CAVEAT}\n`credstream explain GROUP` shows the evidence.", style="dim")


def print_group(group: GroupDetail) -> None:
    print_parts(_parts(group))


def _table(groups: Sequence[GroupRow]) -> Table:
    table = new_table(
        Column("group", no_wrap=True),
        Column("accounts", overflow="fold"),
        *number_columns("shared\nacts"),
        "kinds",
        Column("from, to", no_wrap=True),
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
        f"{minute(group.first_at)} to {minute(group.last_at)} UTC",
        "dim",
    )
    yield heading("Members", f"and how many of the {group.shared_acts:,} shared acts each took part in")
    members = Table.grid(Column(overflow="fold"), Column(), Column(justify="right"), padding=(0, 2))
    for member in group.members[:_MEMBERS_SHOWN]:
        share = bar(member.shared_acts / group.shared_acts, 20)
        members.add_row(account_name(member.handle, member.account_id), share, f"{member.shared_acts:,}")
    yield members
    if (more := len(group.members) - _MEMBERS_SHOWN) > 0:
        yield Text(f"and {more:,} more, which --json lists", "dim")
    yield heading("Evidence", f"{len(group.evidence):,} of {group.total:,} shared acts, the largest first")
    for act in group.evidence:
        yield from _act(act)
    yield Text(_CAVEAT, "dim")


def _act(act: SharedAct) -> Iterator[RenderableType]:
    subject = "" if act.kind == "text" else f" {shortened(act.subject, _TEXT_SHOWN)}"
    yield Text.assemble(
        (f"{act.accounts:,} accounts {_VERBS[act.kind]}{subject}", "bold"),
        (f"  within {_rough_duration(act.last_at - act.first_at)} of {minute(act.first_at)}", "dim"),
    )
    posts = Table.grid(
        Column(style="dim", justify="right"), Column(), Column(overflow="fold"), padding=(0, 2)
    )
    previous = None
    for post in act.posts[:_POSTS_SHOWN]:
        is_repeat = post.text and post.text == previous
        text = Text("the same", "dim") if is_repeat else shortened(post.text or "", _TEXT_SHOWN)
        posts.add_row(
            f"+{_rough_duration(post.created_at - act.first_at)}",
            account_name(post.handle, post.account_id),
            text,
        )
        previous = post.text
    yield Padding(posts, (0, 0, 1, 2), expand=False)


def _rough_duration(span: timedelta) -> str:
    seconds = span.total_seconds()
    for unit, length in ("days", 86_400), ("h", 3600), ("min", 60):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s"
