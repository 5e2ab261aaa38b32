"""What `stories` shows, `explain` for a story, and `trace`."""

import math
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from ...core.plurals import counted
from ...runtime.terminal import printable
from .annotations import own_words
from .formatting import (
    NETWORK_NAMES,
    account_name,
    heading,
    minute,
    new_table,
    number_columns,
    print_json,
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
    from ...queries.stories.trace import Trace
    from ...queries.summaries.activity import Activity

_CURVE_WIDTH = 60
_LEVELS = " ▁▂▃▄▅▆▇█"
_IF_NONE = {
    "rise": "No story is rising.",
    "checkworthy": "No stories with a checkworthy score found.",
    "factcheck_similarity": "No story resembles a fact check. `credstream import factchecks` adds some.",
}


def print_stories(ranking: "StoryRanking", *, as_json: bool = False) -> None:
    if not ranking.stories:
        print(_IF_NONE.get(ranking.by, "No stories found."), file=sys.stderr)
    elif as_json:
        print_ranked_json(ranking.stories, ranking.offset)
    else:
        shown = title("Stories", f"{len(ranking.stories):,} of {ranking.total:,}, by {ranking.by}")
        print_parts([shown, _ranking(ranking), "", Text(_legend(ranking), "dim")])


def print_story(story: "Story") -> None:
    print_parts(_parts(story))


def print_trace(trace: "Trace", *, as_json: bool = False) -> None:
    if as_json:
        print_json(trace)
    else:
        print_parts(_trace_parts(trace))


def _ranking(ranking: "StoryRanking") -> Table:
    last = "checkworthy" if ranking.by == "checkworthy" else "rise"
    figures = number_columns("spread", "posts", "accounts", "denials", last)
    table = new_table(rank_column(), Column("story", overflow="fold"), *figures)
    for rank, row in enumerate(ranking.stories, ranking.offset + 1):
        counts = (f"{count:,}" for count in (row.spread, row.posts, row.accounts, row.denials))
        rise = f"{row.rise:+,}" if row.rise else "0"
        table.add_row(
            str(rank), _summary(row), *counts, rise if last == "rise" else probability(row.checkworthy)
        )
    return table


def _summary(row: "StoryRow") -> Text:
    source = f"{row.story_id} first {minute(row.first_at)} {_first_author(row)}"
    summary = Text.assemble(_words(row.text, 160), "\n", (source, "dim"))
    summary = Text("\n").join([*own_words(row, 100), summary])
    if row.is_stuffed:
        summary += Text("\nStuffed with tags, so it is listed last.", "dim")
    if row.factcheck_claim:
        label = f"Possible fact check, to confirm (similarity {row.factcheck_similarity:.2f}): "
        summary += Text.assemble("\n", (label, "yellow"), _checked(row, 100))
    return summary


def _legend(ranking: "StoryRanking") -> str:
    if ranking.by == "checkworthy":
        order = "First come stories that many accounts spread and a model takes for a claim. It can be wrong."
    else:
        period = _period(ranking.stories[0])
        end = f" up to {minute(ranking.as_of)}" if ranking.as_of else ""
        order = f"Rise is the number of posts in the {period}{end}, minus that in the {period} before."
    return (
        "Spread is the accounts that shared or answered, plus retweets that were counted but not delivered.\n"
        f"{order}\n"
        "Denials are replies and quotes that call something false. True reports are denied too.\n"
        "Times are UTC. `credstream explain STORY` shows how a story spread."
    )


def _parts(story: "Story") -> Iterator[RenderableType]:
    yield from _figures(story, story.story_id)
    yield from own_words(story)
    if story.headline_post_id != story.first_post_id:
        yield heading("Headline", f"post {printable(story.headline_post_id)}")
        yield _words(story.text, 500)
    copy = ", known only from a retweet at that time" if story.first_is_copy else ""
    yield heading("First post", f"{minute(story.first_at)} UTC{copy}")
    text = story.first_post.text if story.first_post else None
    yield Text.assemble((_first_author(story), "cyan"), " ", _words(text, 500))
    if story.first_post and story.first_post.url:
        yield Text(printable(story.first_post.url), "dim")
    yield from _details(story, "the most shared first")


def _trace_parts(trace: "Trace") -> Iterator[RenderableType]:
    yield from _figures(trace, f"“{shortened(trace.query, 200)}”")
    having = {"link": "with that link", "story": "that make its story's claim"}
    found = having.get(
        trace.found_by, "with those words" if trace.found_by == "words" else "with most of those words"
    )
    yield heading(
        "Earliest posts", f"{len(trace.earliest_posts):,} of {counted(trace.found_posts, 'post')} {found}"
    )
    yield from map(_post, trace.earliest_posts)
    yield from _details(trace, "in order of time")
    yield heading("Stories that it is in", "and their posts")
    table = new_table(Column("story", overflow="fold"), *number_columns("spread", "posts"))
    for row in trace.stories:
        table.add_row(_summary(row), f"{row.spread:,}", f"{row.posts:,}")
    yield table


def _figures(story: "Story", name: str) -> Iterator[RenderableType]:
    networks = " and ".join(NETWORK_NAMES.get(network, network) for network in story.networks)
    yield Text.assemble((name, "bold"), printable(f"  {', '.join(story.topics)} on {networks}"))
    reported = (
        f" stored, {story.reported_retweets:,} reported" if story.reported_retweets > story.retweets else ""
    )
    answering = story.accounts - story.sharers
    accounts = f"{story.accounts:,}" + (f" ({answering:,} only answered)" if answering else "")
    yield Text(
        f"posts {story.posts:,} · accounts {accounts} · retweets {story.retweets:,}{reported} · "
        f"rise {story.rise:+,} in the last {_period(story)} · "
        f"checkworthy {probability(story.checkworthy)}",
        "dim",
    )
    if story.group_ids:
        yield Text(f"Accounts that act together took part: {', '.join(story.group_ids)}.", "yellow")


def _details(story: "Story", order: str) -> Iterator[RenderableType]:
    if match := story.factcheck:
        yield heading("Possible fact check", "to confirm: the verdict is on its claim, not on this story")
        yield _checked(story, 500)
        source = filter(None, (match.publisher, match.title, match.url, f"similarity {match.similarity:.2f}"))
        yield Text(printable(" · ".join(source)), "dim")
    if story.corrections:
        yield heading("Possible corrections", f"posts that are worded as one, {order}")
        yield from map(_post, story.corrections)
    yield from _curve(story.curve)

    yield heading("Main spreaders", "and the retweets, replies and quotes that they got")
    yield _spreaders(story)
    yield heading("Posts with the most reactions")
    yield from map(_post, story.top_posts)
    denials = [post for post in story.denying_posts if post not in story.corrections]
    for kind, posts, count in (
        ("denial", denials, story.denials),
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
    if story.related:
        yield heading("Related stories", "in similar words; their claims may differ")
        for each in story.related:
            about = f"{each.story_id} · {counted(each.posts, 'post')}\n"
            yield Text.assemble((about, "dim"), "  ", _words(each.text, 160))


def _post(post: "PostRow") -> Text:
    shared = f" · {counted(post.retweet_count, 'retweet')}" if post.retweet_count else ""
    about = f" · {minute(post.created_at)}{shared} · post {printable(post.post_id)}\n"
    name = account_name(post.handle, post.account_id)
    if post.is_retweet:  # It stands in for its original.
        author = f"@{printable(post.mentions[0])}" if post.mentions else "an unknown account"
        name = f"{author}, as retweeted by {name}"
    return Text.assemble((name, "cyan"), (about, "dim"), "  ", _words(post.text, 280))


def _first_author(row: "StoryRow") -> str:
    if row.first_account_id is None:
        return "an unknown account"
    return account_name(row.first_handle, row.first_account_id, row.first_account_name)


def _period(row: "StoryRow") -> str:
    return _duration(max(round(row.recent_hours * 3600), 1))


def _checked(row: "StoryRow", limit: int) -> Text:
    verdict = Text.assemble(", rated ", _words(row.factcheck_verdict, limit)) if row.factcheck_verdict else ""
    return Text.assemble("“", _words(row.factcheck_claim, limit), "”", verdict)


def _spreaders(story: "Story") -> Table:
    columns = {"posts": "posts", "retweets": "retweets_received", "replies and quotes": "replies_received"}
    if story.reported_retweets > story.retweets:
        columns["reported retweets"] = "reported_retweets"
    table = new_table(Column("account", overflow="fold"), *number_columns(*columns), "first post")
    for each in story.spreaders:
        figures = (f"{getattr(each, field):,}" for field in columns.values())
        first_post = minute(each.first_at) if each.first_at else "none here"
        table.add_row(Text(account_name(each.handle, each.account_id, each.name)), *figures, first_post)
    return table


def _curve(curve: "Activity") -> Iterator[RenderableType]:
    steps_per_bar = math.ceil(len(curve.posts) / _CURVE_WIDTH)
    posts = [sum(curve.posts[at : at + steps_per_bar]) for at in range(0, len(curve.posts), steps_per_bar)]
    seconds = steps_per_bar * curve.step_seconds
    peak = max(*posts, 1)
    yield heading("Posts over time", f"per {_duration(seconds)}")
    yield Text("".join(_LEVELS[math.ceil((len(_LEVELS) - 1) * count / peak)] for count in posts), "cyan")
    busiest = f"busiest {_duration(curve.peak.seconds)}: {counted(curve.peak.posts, 'post')}"
    notes = [f"from {minute(curve.start)}", f"{busiest} from {minute(curve.peak.start)}"]
    for count, side in (curve.earlier, "earlier"), (curve.later, "later"):
        if count:
            notes.append(f"not drawn: {counted(count, f'{side} post')}")
    yield Text(" · ".join(notes), "dim")


def _words(text: str | None, limit: int) -> Text:
    if text is None:
        return Text("(its text is deleted or not stored)", "italic")
    return Text(shortened(" ".join(text.split()), limit))


def _duration(seconds: int) -> str:
    """In the largest unit that is exact, or of which there are at least three."""
    units = (86_400, "day"), (3600, "hour"), (60, "minute"), (1, "second")
    size, unit = next(each for each in units if seconds % each[0] == 0 or seconds >= 3 * each[0])
    return unit if seconds == size else f"{round(seconds / size, 1):g} {unit}s"
