"""What `stories` shows, and `explain` for a story."""

import math
import sys
from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING

from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from ...core.plurals import counted
from ...runtime.terminal import printable
from .formatting import (
    NETWORK_NAMES,
    account_name,
    heading,
    minute,
    new_table,
    number_columns,
    print_parts,
    print_ranked_json,
    probability,
    rank_column,
    shortened,
    title,
)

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
    elif as_json:
        print_ranked_json(ranking.stories, ranking.offset)
    else:
        extent = "" if ranking.total is None else f" of {ranking.total:,}"
        shown = title("Stories", f"{len(ranking.stories):,}{extent}, by {ranking.by}")
        print_parts([shown, _ranking(ranking), "", Text(_legend(ranking), "dim")])


def print_story(story: "Story") -> None:
    print_parts(_parts(story))


def _ranking(ranking: "StoryRanking") -> Table:
    last = "checkworthy" if ranking.by == "checkworthy" else "rise"
    figures = number_columns("posts", "accounts", "retweets", "denials", last)
    table = new_table(rank_column(), Column("story", overflow="fold"), *figures)
    for rank, row in enumerate(ranking.stories, ranking.offset + 1):
        author = account_name(row.first_handle, row.first_account_id)
        source = f"{row.story_id} {minute(row.first_at)} {author}"
        story = Text.assemble(_words(row.text, 160), "\n", (source, "dim"))
        if row.factcheck_claim:
            story += Text.assemble("\n", ("Possible fact check, to confirm: ", "yellow"), _checked(row, 100))
        counts = (f"{count:,}" for count in (row.posts, row.accounts, row.retweets, row.denials))
        rise = f"{row.rise:+,}" if row.rise else "0"
        table.add_row(str(rank), story, *counts, rise if last == "rise" else probability(row.checkworthy))
    return table


def _legend(ranking: "StoryRanking") -> str:
    if ranking.by == "checkworthy":
        order = "First come stories that many accounts spread and a model takes for a claim. It can be wrong."
    else:
        period = _PERIODS[ranking.stories[0].recent_hours]
        end = f" up to {minute(ranking.as_of)}" if ranking.as_of else ""
        order = f"Rise is the number of posts in the {period}{end}, minus that in the {period} before."
    return (
        f"{order}\n"
        "Denials are replies and quotes that are worded as a denial. True reports are denied too.\n"
        "Times are UTC. `credstream explain STORY` shows how a story spread."
    )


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
    yield heading("First post", f"{minute(story.first_at)} UTC")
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

    yield heading("Main spreaders", "and the stored retweets, replies and quotes that they got")
    yield _spreaders(story)
    yield heading("Posts with the most reactions")
    yield from map(_post, story.top_posts)
    for kind, posts, count in (
        ("denial", story.denying_posts, story.denials),
        ("question", story.asking_posts, story.questions),
    ):
        if posts:
            extent = f"{len(posts):,} of {count:,} replies and quotes that are worded as a {kind}"
            yield heading(f"{kind.title()}s", extent)
            yield from map(_post, posts)
    if story.links:
        yield heading("Links", "and the number of posts and retweets that carry each")
        for link in story.links:
            yield Text(f"{link.posts:>7,}  {printable(link.url)}")


def _post(post: "PostRow") -> Text:
    about = f" · {minute(post.created_at)} · post {printable(post.post_id)}\n"
    name = account_name(post.handle, post.account_id)
    return Text.assemble((name, "cyan"), (about, "dim"), "  ", _words(post.text, 280))


def _checked(row: "StoryRow", limit: int) -> Text:
    verdict = Text.assemble(", rated ", _words(row.factcheck_verdict, limit)) if row.factcheck_verdict else ""
    return Text.assemble("“", _words(row.factcheck_claim, limit), "”", verdict)


def _spreaders(story: "Story") -> Table:
    counts = number_columns("posts", "retweets", "replies and quotes")
    table = new_table(Column("account", overflow="fold"), *counts, "first post")
    for each in story.spreaders:
        figures = (f"{count:,}" for count in (each.posts, each.retweets_received, each.replies_received))
        first_post = minute(each.first_at) if each.first_at else "not stored"
        table.add_row(Text(account_name(each.handle, each.account_id)), *figures, first_post)
    return table


def _curve(curve: "Activity") -> Iterator[RenderableType]:
    steps_per_bar = math.ceil(len(curve.posts) / _CURVE_WIDTH)
    posts = [sum(curve.posts[at : at + steps_per_bar]) for at in range(0, len(curve.posts), steps_per_bar)]
    seconds = steps_per_bar * curve.step_seconds
    peak = max(posts)
    yield heading("Posts over time", f"per {_exact_duration(seconds)}")
    yield Text("".join(_LEVELS[math.ceil((len(_LEVELS) - 1) * count / peak)] for count in posts), "cyan")
    peak_at = curve.start + timedelta(seconds=seconds * posts.index(peak))
    notes = [f"from {minute(curve.start)}", f"peak of {peak:,} at {minute(peak_at)}"]
    for count, side in (curve.earlier, "earlier"), (curve.later, "later"):
        if count:
            notes.append(f"not drawn: {counted(count, f'{side} post')}")
    yield Text(" · ".join(notes), "dim")


def _words(text: str | None, limit: int) -> Text:
    if text is None:
        return Text("(its text is deleted or not stored)", "italic")
    return Text(shortened(" ".join(text.split()), limit))


def _exact_duration(seconds: int) -> str:
    units = (86_400, "day"), (3600, "hour"), (60, "minute"), (1, "second")
    size, unit = next(each for each in units if seconds % each[0] == 0)
    return unit if seconds == size else f"{seconds // size} {unit}s"
