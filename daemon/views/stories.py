"""What `stories` shows, and `explain` for a story."""

import sys
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from msgspec import structs
from rich import box
from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from ...runtime.terminal import printable
from .formatting import NETWORK_NAMES, account_name, heading, open_console, print_json, probability

if TYPE_CHECKING:
    from ...queries.posts.rows import PostRow
    from ...queries.stories.explanation import Story
    from ...queries.stories.ranking import StoryRanking
    from ...queries.stories.rows import StoryRow
    from ...queries.summaries.activity import Activity

_CURVE_WIDTH = 60
_LEVELS = " ▁▂▃▄▅▆▇█"
_PERIODS = {1: "hour", 24: "day", 168: "week"}
_IF_NONE = {
    "posts": "No stories found.",
    "rise": "No story is rising.",
    "checkworthy": "No stories with a checkworthy score found.",
}


def print_stories(ranking: "StoryRanking", *, as_json: bool = False) -> None:
    if not ranking.stories:
        print(_IF_NONE[ranking.by], file=sys.stderr)
        return
    ranked = enumerate(ranking.stories, ranking.offset + 1)
    if as_json:
        for rank, row in ranked:
            print_json({"rank": rank, **structs.asdict(row)})
        return
    table = _table(Column("#", justify="right", style="dim", no_wrap=True), Column("story", overflow="fold"))
    by_worth = ranking.by == "checkworthy"
    for name in "posts", "accounts", "retweets", "denials", "checkworthy" if by_worth else "rise":
        table.add_column(name, justify="right", no_wrap=True)
    for rank, row in ranked:
        source = (
            f"{row.story_id} {_time(row.first_at)} {account_name(row.first_handle, row.first_account_id)}"
        )
        counts = (f"{count:,}" for count in (row.posts, row.accounts, row.retweets, row.denials))
        story = Text.assemble(_words(row.text, 160), "\n", (source, "dim"))
        if row.factcheck_claim:
            story += Text.assemble("\n", ("Possible fact check, to confirm: ", "yellow"), _checked(row, 100))
        last = probability(row.checkworthy) if by_worth else f"{row.rise:+,}" if row.rise else "0"
        table.add_row(str(rank), story, *counts, last)
    console, period = open_console(), _PERIODS[ranking.stories[0].recent_hours]
    extent = "" if ranking.total is None else f" of {ranking.total:,}"
    console.print(
        Text.assemble(("Stories", "bold"), (f"  {len(ranking.stories):,}{extent}, by {ranking.by}", "dim"))
    )
    console.print(table)
    end = f" up to {_time(ranking.as_of)}" if ranking.as_of else ""
    legend = (
        "First come those that read like a claim and that many accounts spread."
        if by_worth
        else f"Rise is the posts in the {period}{end}, less those in the {period} before."
    )
    console.print(
        f"\n{legend} Times are UTC.\n"
        "Denials are replies and quotes that read as one. True reports are denied too.\n"
        "`credstream explain STORY` shows how a story spread.",
        style="dim",
    )


def print_story(story: "Story") -> None:
    console = open_console()
    for part in _parts(story):
        console.print(part)


def _parts(story: "Story") -> Iterator[RenderableType]:
    networks = " and ".join(NETWORK_NAMES[network] for network in story.networks)
    yield Text.assemble((story.story_id, "bold"), f"  {printable(', '.join(story.topics))} on {networks}")
    yield Text(
        f"posts {story.posts:,} · accounts {story.accounts:,} · retweets {story.retweets:,} · "
        f"rise {story.rise:+,} in the last {_PERIODS[story.recent_hours]} · "
        f"checkworthy {probability(story.checkworthy)}",
        "dim",
    )
    if story.group_ids:
        yield Text(f"Accounts that act together took part: {', '.join(story.group_ids)}.", "yellow")
    yield heading("First post", f"{_time(story.first_at)} UTC")
    yield Text.assemble(
        (account_name(story.first_handle, story.first_account_id), "cyan"), " ", _words(story.text, 500)
    )
    if story.first_post and story.first_post.url:
        yield Text(printable(story.first_post.url), "dim")
    if match := story.factcheck:
        yield heading("Possible fact check", "to confirm: the verdict is on its claim, not on this story")
        yield _checked(story, 500)
        source = filter(None, (match.publisher, match.title, match.url, f"similarity {match.similarity:.2f}"))
        yield Text(printable(" · ".join(source)), "dim")
    yield from _curve(story.curve)

    yield heading("Main spreaders", "with the stored reactions that they drew")
    yield _spreaders(story)
    yield heading("Posts with the most reactions")
    yield from map(_post, story.top_posts)
    for title, posts, count in (
        ("Denials", story.denying_posts, story.denials),
        ("Questions", story.asking_posts, story.questions),
    ):
        if posts:
            yield heading(title, f"{len(posts):,} of {count:,} replies and quotes that read as one")
            yield from map(_post, posts)
    if story.links:
        yield heading("Links", "posts that hold each, with their retweets")
        for link in story.links:
            yield Text(f"{link.posts:>7,}  {printable(link.url)}")


def _post(post: "PostRow") -> Text:
    name = account_name(post.handle, post.account_id)
    return Text.assemble((f"{_time(post.created_at)} ", "dim"), (name, "cyan"), " ", _words(post.text, 280))


def _checked(row: "StoryRow", limit: int) -> Text:
    verdict = Text.assemble(", rated ", _words(row.factcheck_verdict, limit)) if row.factcheck_verdict else ""
    return Text.assemble("“", _words(row.factcheck_claim, limit), "”", verdict)


def _spreaders(story: "Story") -> Table:
    counts = (Column(name, justify="right") for name in ("posts", "retweets", "replies and quotes"))
    table = _table(Column("account", overflow="fold"), *counts, Column("first post"))
    for each in story.spreaders:
        figures = (f"{count:,}" for count in (each.posts, each.retweets_received, each.replies_received))
        table.add_row(Text(account_name(each.handle, each.account_id)), *figures, _time(each.first_at))
    return table


def _curve(curve: "Activity") -> Iterator[RenderableType]:
    joined = -(-len(curve.posts) // _CURVE_WIDTH)
    posts = [sum(curve.posts[at : at + joined]) for at in range(0, len(curve.posts), joined)]
    seconds, peak, top = joined * curve.step_seconds, max(posts), len(_LEVELS) - 1
    yield heading("Posts over time", f"per {_duration(seconds)}")
    yield Text("".join(_LEVELS[-(-top * count // peak)] for count in posts), "cyan")
    peak_at = curve.start + timedelta(seconds=seconds * posts.index(peak))
    notes = [f"from {_time(curve.start)}", f"peak of {peak:,} at {_time(peak_at)}"]
    notes += [f"{count:,} much {side}" for side in ("earlier", "later") if (count := getattr(curve, side))]
    yield Text(" · ".join(notes), "dim")


def _table(*columns: Column) -> Table:
    return Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)


def _words(text: str | None, limit: int) -> Text:
    if text is None:
        return Text("(its text is deleted or not stored)", "italic")
    text = printable(" ".join(text.split()))
    return Text(text if len(text) <= limit else text[: limit - 1] + "…")


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M}"


def _duration(seconds: int) -> str:
    units = (86_400, "day"), (3600, "hour"), (60, "minute"), (1, "second")
    size, unit = next(each for each in units if seconds % each[0] == 0)
    return unit if seconds == size else f"{seconds // size} {unit}s"
