"""What `groups` and `explain GROUP` show."""

import sys
from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from ...core.coordination.records import SHORTENERS
from ...queries.groups.explanation import GroupDetail, Pushed, SharedAct
from ...queries.groups.rows import GroupPage, GroupRow
from ...queries.groups.words import CAVEAT, NO_GROUPS, rough_duration
from ...runtime.terminal import printable
from .annotations import own_words
from .formatting import (
    NETWORK_NAMES,
    UNKNOWN,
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

_MEMBERS_SHOWN = 30
_PUSHED_SHOWN = 5
_POSTS_SHOWN = 5
_TEXT_SHOWN = 200


def print_groups(page: GroupPage, *, as_json: bool = False) -> None:
    if not page.groups:
        print(NO_GROUPS, file=sys.stderr)
    elif as_json:
        for row in page.groups:
            print_json(row)
    else:
        console = open_console()
        extent = f"{len(page.groups):,} of {page.total:,}, by {page.by}"
        console.print(title("Accounts that act together", extent))
        console.print(_table(page.groups, page.by))
        console.print(f"\n{CAVEAT}\n`credstream explain GROUP` shows the evidence.", style="dim")


def print_group(group: GroupDetail) -> None:
    print_parts(_parts(group))


def _table(groups: Sequence[GroupRow], by: str) -> Table:
    reach = by if by in ("retweets", "posts") else "followers"
    table = new_table(
        Column("group, dates", no_wrap=True),
        Column("accounts, and what they do", overflow="fold"),
        *number_columns("shared\nacts", "evidence", reach),
    )
    for row in groups:
        names = printable(" ".join(row.named))
        more, reached = " …" if row.accounts > len(row.named) else "", getattr(row, reach)
        what = Text.assemble((f"{row.accounts:,} ", "bold"), f"{names}{more}\n{printable(row.summary)}")
        table.add_row(
            Text.assemble(row.group_id, (f"\n{row.first_at:%Y-%m-%d} to\n{row.last_at:%Y-%m-%d}", "dim")),
            Text("\n").join([what, *own_words(row, 100)]),
            f"{row.shared_acts:,}",
            Text.assemble(row.confidence, (f"\n{row.strength:,.0f}", "dim")),
            UNKNOWN if reached is None else f"{reached:,}",
        )
    return table


def _parts(group: GroupDetail) -> Iterator[RenderableType]:
    network = NETWORK_NAMES.get(group.network, group.network)
    yield Text.assemble((group.group_id, "bold"), f"  {group.accounts:,} accounts that act together")
    yield Text(
        f"{printable(network)} · {printable(', '.join(group.topics))} · {', '.join(group.kinds)} · "
        f"{minute(group.first_at)} to {minute(group.last_at)} UTC",
        "dim",
    )
    yield from own_words(group)
    yield Text("\n" + "\n".join(map(printable, group.description)))
    yield heading("Members", f"and how many of the {group.shared_acts:,} shared acts each took part in")
    members = Table.grid(Column(overflow="fold"), Column(), Column(justify="right"), padding=(0, 2))
    for member in group.members[:_MEMBERS_SHOWN]:
        share = bar(member.shared_acts / group.shared_acts, 20)
        members.add_row(account_name(member.handle, member.account_id), share, f"{member.shared_acts:,}")
    yield members
    if (more := len(group.members) - _MEMBERS_SHOWN) > 0:
        yield Text(f"and {more:,} more, which --json lists", "dim")
    yield from _what_is_pushed(group)
    yield heading("Evidence", f"{len(group.evidence):,} of {group.total:,} shared acts, the largest first")
    for act in group.evidence:
        yield from _act(act)


def _what_is_pushed(group: GroupDetail) -> Iterator[RenderableType]:
    sources = []
    for each in group.sources:
        name = account_name(each.handle, each.account_id) + (" (a member)" if each.is_member else "")
        sources.append(Pushed(name, each.posts, each.accounts))
    yield from _commonest(
        "Sources", "whom they retweet or repeat most, with or without their knowledge", sources
    )
    yield from _commonest("Sites", "that they link to most", group.sites)
    yield from _commonest("Hashtags", "that they use most", group.hashtags, "#")
    yield from _commonest("Mentions", "whom they name most", group.mentions, "@")


def _commonest(name: str, note: str, found: list[Pushed], sign: str = "") -> Iterator[RenderableType]:
    if not found:
        return
    yield heading(name, note)
    table = Table.grid(Column(overflow="fold"), Column(justify="right"), Column(style="dim"), padding=(0, 2))
    for each in found[:_PUSHED_SHOWN]:
        table.add_row(
            printable(sign + each.name) + (" (shortened links)" if each.name in SHORTENERS else ""),
            f"{each.posts:,} {'post' if each.posts == 1 else 'posts'}",
            f"by {each.accounts:,} of them",
        )
    yield table
    if len(found) > _PUSHED_SHOWN:
        yield Text("--json lists more", "dim")


def _act(act: SharedAct) -> Iterator[RenderableType]:
    yield Text.assemble((act.description, "bold"), (f"  {minute(act.first_at)}", "dim"))
    if act.subject and act.kind != "text":
        yield Text(f"  {'#' if act.kind == 'hashtag' else ''}{shortened(act.subject, _TEXT_SHOWN)}")
    posts = Table.grid(
        Column(style="dim", justify="right"), Column(), Column(overflow="fold"), padding=(0, 2)
    )
    previous = None
    for post in act.posts[:_POSTS_SHOWN]:
        is_repeat = post.text and post.wording == previous
        text = Text("the same", "dim") if is_repeat else shortened(post.text or "", _TEXT_SHOWN)
        posts.add_row(
            f"+{rough_duration(post.created_at - act.first_at)}",
            account_name(post.handle, post.account_id),
            text,
        )
        previous = post.wording
    if (more := act.accounts - _POSTS_SHOWN) > 0:
        posts.add_row("", Text(f"and {more:,} more", "dim"))
    yield Padding(posts, (0, 0, 1, 2), expand=False)
