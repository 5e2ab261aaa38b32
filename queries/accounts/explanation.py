"""Why an account has the scores that it has."""

from collections.abc import Sequence
from datetime import datetime
from math import isclose
from operator import attrgetter
from statistics import fmean
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, structs

from ...core.fields import Network, to_datetime
from ...core.labels import Verdict
from ...core.records import Account
from ...core.scores import AccountScores, AccountView
from ...store.bundles import read_bundle
from ...store.info import read_info
from ...store.reading import read_live
from ...store.table.rows import key_of
from ..database import Database
from ..filters import Filter
from ..groups.explanation import evidence_of, members_of
from ..groups.words import confidence_of
from ..posts.rows import PostRow, fetch_posts
from ..resolving import NotFound, require_account
from ..score_meanings import CLASS_NAMES, FEW_RETWEETERS, LOW_TRUST, MEANINGS, Meaning
from . import equation_steps, wording
from .amplified import find_amplified
from .equation_steps import Deviation, Share, Step
from .figures import Figures
from .rows import AccountRow, account_fields, as_row
from .stories import SpreadStory, stories_spread_by
from .wording import FEW_POSTS, Automation, Finding, Row

_OUTDATED = "It was scored on fewer posts or by another model. `credstream rescore` gives the reasons."
_LOW_TRUST = "A high class is no endorsement: its recent posts score low on text trust, which checks no fact."
_STORIES = 5
FEW_ACCOUNTS = 30
RECENT = 20
"""`recent_text_trust` is the mean over this many of the newest posts."""


class Standing(Struct):
    """An account's credibility on one topic. If that is null, `credibility_reason` says why."""

    topic: str
    posts: Annotated[int, Meta(description="The account's posts on the topic, on which this rests.")]
    credibility: float | None
    credibility_class: int | None
    credibility_reason: str | None
    predicted_class: int | None
    retweets_received: int | None
    retweeters: int | None
    scored_retweeters: int
    inauthentic_retweeters: float | None
    link_rating: float | None
    class_name: Annotated[str | None, Meta(description="The credibility class in words.")] = None
    percentile: Annotated[float | None, Meta(description="Per cent of `population` that score lower.")] = None
    rank: int | None = None
    population: Annotated[int | None, Meta(description="The topic's scorable accounts.")] = None
    histogram: Annotated[list[int], Meta(description="Their credibility, in equal steps from 0 to 1.")] = []
    deviations: list[Deviation] = []
    steps: list[Step] = []
    shares: list[Share] = []
    cautions: list[str] = []


class Explanation(AccountScores, omit_defaults=False):
    """An account with everything that its scores rest on."""

    account_id: str
    handle: str | None
    name: str | None
    network: Network
    summary: Annotated[list[Finding], Meta(description="What was seen, in sentences that can be quoted.")]
    stories: Annotated[list[SpreadStory], Meta(description="Those to which it added the most.")]
    followers: int | None
    friends: int | None
    verified: bool | None
    posts: Annotated[int, Meta(description="Stored posts, on all topics.")]
    recent_text_trust: Annotated[float | None, Meta(description=f"The mean over its last {RECENT} posts.")]
    authenticity_reasons: Annotated[list[str], Meta(description="What weighed most in `authenticity`.")]
    group_id: Annotated[str | None, Meta(description="The group of accounts with which it acts together.")]
    label: Annotated[Verdict | None, Meta(description="The label that a user gave the account.")]
    label_note: str | None
    means_taken_at: datetime
    topics: list[Standing]
    recent_posts: list[PostRow]
    meanings: tuple[Meaning, ...] = MEANINGS


def explain_account(db: Database, id_or_handle: str, wanted: Filter, recent: int = 5) -> Explanation:
    """Explains the account's scores on the filter's topics, from the posts in the filter's window."""
    account = require_account(db.store, id_or_handle, public=wanted.public)
    key = key_of(account.id)
    wanted = structs.replace(wanted, account=None)
    figures = Figures(db, wanted)
    fields = account_fields(figures, [key], with_retweeted=True, also=equation_steps.COLUMNS)
    rows = db.rows(f"FROM ({fields}) ORDER BY posts DESC, topic")
    if not rows and wanted.narrows_posts:
        what = "passes the filters" if figures.chooses_posts else "is in this window"
        raise NotFound(f"No post or retweet of {id_or_handle} {what}.")
    if not rows:
        others = f", only on {', '.join(sorted(account.topics))}" if account.topics else ""
        raise NotFound(
            f"{id_or_handle} has no post on {' or '.join(wanted.topics) or wanted.network}{others}."
        )
    first = as_row(rows[0], AccountRow)
    on_any_topic = db.where_posts(structs.replace(wanted, topics=()))
    newest = f"""
        SELECT key FROM {db.posts_with("author", [key])} WHERE {on_any_topic}
        ORDER BY created_at DESC, id DESC LIMIT {max(recent, RECENT):d}
    """
    posts = fetch_posts(db, newest, public=wanted.public)
    trusts = [post.text_trust for post in posts[:RECENT] if post.text_trust is not None]
    trust = fmean(trusts) if trusts else None
    automation, reasons = _automation(db, account, first)
    standings = [_standing(figures, row, trust if len(trusts) >= FEW_POSTS else None) for row in rows]
    return Explanation(
        summary=_summary(figures, rows, standings, automation),
        stories=stories_spread_by(db, key, wanted, _STORIES),
        account_id=account.id,
        handle=first.handle,
        name=first.name,
        network=first.network,
        followers=first.followers,
        friends=first.friends,
        verified=first.verified,
        posts=max(row["all_posts"] or 0 for row in rows),
        recent_text_trust=trust,
        authenticity_reasons=reasons,
        group_id=first.group_id,
        label=first.label,
        label_note=first.label_note,
        means_taken_at=to_datetime(db.snapshot.taken_at),
        topics=standings,
        recent_posts=posts[:recent],
        **{name: getattr(first, name) for name in AccountScores.__struct_fields__},
    )


def _standing(figures: Figures, row: Row, trust: float | None) -> Standing:
    standing = msgspec.convert(row, Standing)
    topic = figures.window.snapshot.topic(row["network"], row["topic"])
    if standing.credibility is None or standing.credibility_class is None or topic is None:
        return standing
    db, own = figures.db, figures.db.bind(standing.credibility)
    population = Filter(topics=(topic.topic,), network=topic.network).during(*figures.wanted.span)
    [others] = db.rows(f"""
        SELECT count(*) FILTER (credibility < {own}) AS lower, count(*) FILTER (credibility > {own}) AS higher
        FROM ({Figures(db, population, figures.window).query(["credibility"])})
    """)
    standing.class_name = CLASS_NAMES[standing.credibility_class - 1]
    standing.percentile = 100 * others["lower"] / topic.scorable
    standing.rank = min(others["higher"] + 1, topic.scorable)
    standing.population, standing.histogram = topic.scorable, topic.credibility_histogram
    standing.deviations = equation_steps.deviations(row, topic)
    standing.steps = equation_steps.steps(row, topic, db.snapshot.weights)
    standing.shares = equation_steps.shares(row)
    standing.cautions = _cautions(standing, topic.scorable)
    if standing.credibility_class >= 3 and trust is not None and trust < LOW_TRUST:
        standing.cautions.append(_LOW_TRUST)
    return standing


def _summary(
    figures: Figures, rows: Sequence[Row], standings: list[Standing], automation: str
) -> list[Finding]:
    """What a reader most wants to know comes first, and the formula last."""
    found = []
    for row in rows:
        source = figures.retweet_source(row["network"], row["topic"])
        text = wording.retweets(row, source, lacks_counts=_lacks_retweet_counts(figures, row))
        found.append(Finding("retweets", row["topic"], text))
    if any(row["scored_retweeters"] >= FEW_RETWEETERS for row in rows):
        for each in find_amplified(figures, [rows[0]["key"]]):
            found.append(Finding("amplification", each.topic, each.finding))
    found.append(Finding("automation", None, automation))
    if rows[0]["group_id"]:
        found += _group_findings(figures, rows[0])
    for row, standing in zip(rows, standings, strict=True):
        topic = figures.window.snapshot.topic(row["network"], row["topic"])
        found.append(Finding("standing", row["topic"], wording.standing(row, topic, standing.rank)))
    return found


def _lacks_retweet_counts(figures: Figures, row: Row) -> bool:
    db = figures.db
    on_topic = db.where_posts(structs.replace(figures.wanted, topics=(row["topic"],)))
    posts = f"{db.posts_with('author', [row['key']])} WHERE NOT is_retweet AND {on_topic}"
    return bool(db.value(f"SELECT bool_and(retweets IS NULL) FROM {posts}"))


def _group_findings(figures: Figures, row: Row) -> list[Finding]:
    """It is empty if the group's posts are deleted, and the analysis has not caught up yet."""
    evidence = evidence_of(figures.db, row["group_id"], Filter(public=figures.wanted.public))
    members = {member.account_id: member for member in members_of(figures.db, evidence)}
    found = []
    for group, _ in evidence.described(evidence.ranked("accounts")):
        if member := members.get(row["account_id"]):
            own = confidence_of(member.strength, member.shared_acts)
            text = wording.group(group.accounts, group.summary, group.confidence, own)
            found.append(Finding("group", None, text))
    return found


def _cautions(standing: Standing, population: int) -> list[str]:
    cautions = []
    if standing.posts < FEW_POSTS:
        cautions.append("It rests on few posts, so one more can move it a long way.")
    if population < FEW_ACCOUNTS:
        cautions.append("The topic has few accounts, so its means are not settled.")
    audience, retweets, _ = (each.share for each in standing.shares)
    leading = (3, 4) if audience > 0.5 else (1, 2) if retweets > 0.5 else ()
    below = [
        f"Eq. {each.equation}"
        for each in standing.deviations
        if each.equation in leading and each.direction == "below"
    ]
    if below:
        cautions.append(
            f"It gains from being below the formula's reference value in {' and '.join(below)}: "
            "distance counts in either direction."
        )
    return cautions


def _automation(db: Database, account: Account, row: AccountRow) -> tuple[str, list[str]]:
    """The sentence on automation, and what weighed most in the score.

    It runs the store's model again to say why, so that the scorer need not store any sentences.
    """
    if row.authenticity is None:
        return wording.unknown_automation(row.authenticity_reason), []
    # Slow to import, and no other query needs a model.
    from ...core.model_inputs import MAX_HISTORY, AccountInputs
    from ...models.authenticity import HISTORY_DEPTH, AuthenticityModel
    from ...models.bundle import parts_from_files
    from ...models.part import SHIPPED, Part
    from ...models.reasons import reasons

    version = read_info(db.store).bundle
    files = read_bundle(db.store, version) if version else None
    model = AuthenticityModel(
        parts_from_files(files)["authenticity"] if files else Part.read(SHIPPED / "authenticity")
    )
    posts = db.posts_with("author", [key_of(account.id)])
    newest = db.table(f"SELECT id FROM {posts} ORDER BY created_at DESC, id DESC LIMIT {MAX_HISTORY}")
    recent = read_live(db.store, newest["id"].to_pylist()).values()
    view = AccountView(account, sorted(recent, key=attrgetter("created_at", "id")))
    inputs = AccountInputs.of([view])
    seen = Automation(
        authenticity=row.authenticity,
        posts_read=min(len(view.recent), HISTORY_DEPTH),
        has_profile=row.followers is not None,
        verified=bool(row.verified),
        says_so=bool(model.evidence(inputs).habits["declared"][0]),
        shows_it_is_a_feed=bool(row.openly_automated),
    )
    [value] = model.score(inputs)["authenticity"].to_pylist()
    is_current = value is not None and isclose(value, row.authenticity, abs_tol=0.005)
    return wording.automation(seen), reasons(model, view) if is_current else [_OUTDATED]
