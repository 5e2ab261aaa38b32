"""What `explain` shows."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from ...core.plurals import counted
from ...queries.accounts.explanation import Explanation, Standing
from ...queries.explain import Subject
from ...queries.groups.explanation import GroupDetail
from ...queries.posts.explanation import PostExplanation
from ...queries.posts.rows import PostRow
from ...queries.score_meanings import Meaning
from ...queries.stories.explanation import Story
from ...runtime.terminal import printable
from .formatting import (
    NETWORK_NAMES,
    account_name,
    bar,
    heading,
    minute,
    new_table,
    number,
    number_columns,
    print_json,
    print_parts,
    probability,
    score,
    share_of_retweeters,
    shortened,
)
from .groups import print_group
from .stories import print_story

_DIRECTIONS = {"above": ("▲ above", "cyan"), "below": ("▼ below", "yellow"), "at": ("= at", "")}
_LEGEND = "Typical is the topic's median account. Eq. 1-5 give the distance from the formula's value."
_NOTABLE = ("amplification", "group")
_TEXT_SHOWN = 500


def print_explanation(found: Subject, *, as_json: bool = False) -> None:
    if as_json:
        print_json(found)
    elif isinstance(found, Story):
        print_story(found)
    elif isinstance(found, GroupDetail):
        print_group(found)
    elif isinstance(found, Explanation):
        print_parts(_parts_of_account(found))
    else:
        print_parts(_parts_of_post(found))


def _parts_of_account(found: Explanation) -> Iterator[RenderableType]:
    yield Text.assemble(
        (account_name(found.handle, found.account_id, found.name), "bold"),
        (" ✓ verified" if found.verified else "", "cyan"),
        f"  {printable(found.name or '')}" if found.handle else "",
    )
    yield Text(
        f"{NETWORK_NAMES.get(found.network, found.network)} account {found.account_id}\n"
        f"followers {number(found.followers)} · friends {number(found.friends)} · posts {found.posts:,}",
        "dim",
    )
    yield from _label(found)
    yield heading("In short")
    for finding in found.summary:
        yield Text(f"• {printable(finding.text)}", "yellow" if finding.about in _NOTABLE else "")
    if found.group_id:
        yield Text(f"`credstream explain {found.group_id}` shows the evidence on the group.", "dim")
    if found.stories:
        yield heading("Stories that it spread", "each under its headline, which may be another account's")
    for story in found.stories:
        yield shortened(story.text or "(no text is left)", _TEXT_SHOWN)
        yield Text(f"  {story.part} `credstream explain {story.story_id}`", "dim")
    if found.recent_posts:
        yield heading("Recent posts")
        for post in found.recent_posts:
            yield from _post(post)
    unscored = "not scored yet" if found.posts else "none, because it is known only from retweets"
    yield heading("Model scores", f"version {printable(found.model)}" if found.model else unscored)
    classes = [f"{number(each.predicted_class)} on {printable(each.topic)}" for each in found.topics]
    yield Text(f"predicted_class  {', '.join(classes)}")
    yield f"authenticity     {probability(found.authenticity)}"
    for reason in found.authenticity_reasons:
        yield Text(f"  {printable(reason)}", "dim")
    yield f"text_trust       {probability(found.recent_text_trust)} on average over its recent posts"
    for standing in found.topics:
        yield heading(f"Topic {printable(standing.topic)}")
        rating = "" if standing.link_rating is None else f" · link_rating {score(standing.link_rating)}"
        retweeters = _retweeters(standing)
        yield f"retweets_received {number(standing.retweets_received)} · {retweeters}{rating}"
        yield from _standing(standing)
    yield from _meanings(found.meanings)


def _parts_of_post(found: PostExplanation) -> Iterator[RenderableType]:
    post = found.post
    yield Text.assemble(
        (account_name(post.handle, post.account_id), "bold"),
        "  ",
        (printable(post.url or post.post_id), "dim"),
    )
    yield from _post(post, with_id=False)
    stance = f" · stance {post.stance}" if post.stance else ""
    yield f"unconfirmed {probability(post.unconfirmed)} · checkworthy {probability(post.checkworthy)}{stance}"
    if post.wording_reason:
        yield Text(f"No unconfirmed, checkworthy or stance: {post.wording_reason}.", "dim")
    if post.text_trust_reason:
        yield Text(f"No text_trust: {post.text_trust_reason}.", "dim")
    if post.story_id:
        yield Text(f"`credstream explain {post.story_id}` shows how its story spread.", "dim")
    for link in found.links:
        yield Text.assemble(printable(link.link), (f"  link_rating {score(link.link_rating)}", "dim"))
    for title, other in (("Retweets", found.original), ("Answers", found.parent), ("Quotes", found.quoted)):
        if other:
            yield heading(title)
            yield from _post(other, with_author=True)
    yield heading("Author")
    for row in found.author:
        yield (
            f"{printable(row.topic)}: credibility {score(row.credibility, 3)} · authenticity "
            f"{probability(row.authenticity)} · posts {row.posts:,} · followers {number(row.followers)}"
        )
    yield heading("Stored responses", "to the original" if found.original else "")
    yield (
        f"retweets {found.stored_retweets:,} · {_retweeters(found)}"
        f" · replies {found.stored_replies:,} · quotes {found.stored_quotes:,}"
    )
    for response in found.responses:
        yield from _post(response, with_author=True)
    yield from _meanings(found.meanings)


def _retweeters(of: Standing | PostExplanation) -> str:
    share = share_of_retweeters(of.inauthentic_retweeters, of.scored_retweeters)
    return f"retweeters {number(of.retweeters)} · inauthentic_retweeters {share}"


def _meanings(listed: Sequence[Meaning]) -> Iterator[RenderableType]:
    yield heading("What the scores mean")
    meanings = Table.grid(padding=(0, 2))
    for meaning in listed:
        meanings.add_row(meaning.score, Text.assemble(meaning.says, " ", (meaning.does_not_say, "dim")))
    yield meanings


def _standing(standing: Standing) -> Iterator[RenderableType]:
    rests_on = f"It rests on {counted(standing.posts, 'post')} on the topic."
    if standing.credibility is None or standing.percentile is None:
        return
    yield Text.assemble(
        (f"credibility {standing.credibility:.3f} ", "bold"),
        bar(standing.credibility, 20),
        f" class {standing.credibility_class} of 5: {standing.class_name}",
    )
    # Rounded down, since nobody is above 100 % of a population that includes them.
    percentile = int(standing.percentile * 10) / 10
    yield f"Rank {standing.rank:,} of {standing.population:,} accounts, percentile {percentile:g}. {rests_on}"
    yield ""
    yield _equations(standing)
    yield Text(_LEGEND, "dim")
    yield ""
    yield "Eq. 7 is " + ", ".join(f"{each.share:.0%} {each.term}" for each in standing.shares) + "."
    for caution in standing.cautions:
        yield Text(caution, "yellow")


def _equations(standing: Standing) -> Table:
    figures = number_columns("account", "", "typical", "result")
    table = new_table(Column("Eq.", style="dim"), Column(overflow="fold"), *figures)
    for each in standing.deviations:
        side = Text(*_DIRECTIONS[each.beside_typical]) if each.beside_typical else ""
        sides = number(each.own), side, number(each.typical)
        reference = f"{each.direction} the formula's {number(each.mean)} ({each.reference})"
        described = _described(each.name, each.measures, f"{each.inputs}\n{reference}")
        table.add_row(str(each.equation), described, *sides, number(each.value))
    for step in standing.steps:
        described = _described(step.name, step.measures, step.inputs)
        table.add_row(str(step.equation), described, "", "", "", number(step.value))
    return table


def _described(name: str, measures: str, inputs: str) -> Text:
    return Text.assemble((name, "bold"), f": {measures.lower()}\n", (inputs, "dim"))


def _post(post: PostRow, *, with_author: bool = False, with_id: bool = True) -> Iterator[RenderableType]:
    named = f" · post {printable(post.post_id)}" if with_id else ""
    spread = "a retweet" if post.is_retweet else f"retweets {number(post.retweet_count)}"
    author = f"{account_name(post.handle, post.account_id)} · " if with_author else ""
    yield Text(
        f"{author}{minute(post.created_at)} UTC · {spread} · text_trust {probability(post.text_trust)}"
        f" · next_mention_verified {probability(post.next_mention_verified)}{named}",
        "dim",
    )
    yield (
        "(the original is deleted or not stored)" if post.text is None else shortened(post.text, _TEXT_SHOWN)
    )
    yield from _label(post)


def _label(of: Explanation | PostRow) -> Iterator[Text]:
    if of.label:
        note = f" ({shortened(of.label_note, _TEXT_SHOWN)})" if of.label_note else ""
        yield Text(f"Your label: {of.label}{note}", "yellow")
