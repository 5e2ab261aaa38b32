"""Why an account has the scores that it has."""

from collections.abc import Iterator
from datetime import datetime
from math import isclose
from statistics import fmean
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta, Struct

from ...core.equations import Inputs, evaluate
from ...core.fields import Network, to_datetime
from ...core.labels import Verdict
from ...core.records import Account, Totals
from ...core.scores import AccountScores, AccountView
from ...store.base import Store
from ...store.bundles import read_bundle
from ...store.opening import read_info
from ...store.reading import read_accounts, read_timeline
from ..columns import Columns
from ..filters import Filter
from ..posts.lists import timeline_page
from ..posts.rows import PostRow
from ..resolving import NotFound, require_account
from ..score_meanings import CLASS_NAMES, LOW_AUTHENTICITY, LOW_TRUST, MEANINGS, Meaning
from . import equation_steps
from .equation_steps import Deviation, Share, Step
from .ranking import ROUNDING
from .rows import AccountRow

_OUTDATED = "It was scored on fewer posts or by another model. `credstream rescore` gives the reasons."
FEW_POSTS = 5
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
    retweets_received: int | None
    retweeters: int | None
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


def explain_account(columns: Columns, id_or_handle: str, wanted: Filter, recent: int = 5) -> Explanation:
    """Explains the account's scores on the filter's topics, from the posts in the filter's window."""
    columns = columns.within(wanted)
    store, snapshot = columns.store, columns.snapshot
    stored = require_account(store, id_or_handle, public=wanted.public)
    scored = read_accounts(store, [stored.id])._replace(accounts=[stored])
    narrowed = columns.narrowed(scored).accounts
    account = narrowed[0] if narrowed else msgspec.structs.replace(stored, totals=Totals(), topics={})
    rows = columns.rows(scored, wanted.topics, public=wanted.public)
    if not rows and stored.copies:
        rows = columns.rows_from_retweets(stored, wanted)
    if not rows and not account.topics:
        raise NotFound(f"{id_or_handle} has no post in this window.")
    if not rows:
        others = ", ".join(sorted(account.topics))
        raise NotFound(f"{id_or_handle} has no post on {' or '.join(wanted.topics)}, only on {others}.")
    first = rows[0]
    posts = timeline_page(store, account.id, wanted, None, max(recent, RECENT)).posts
    trusts = [post.text_trust for post in posts[:RECENT] if post.text_trust is not None]
    trust = fmean(trusts) if trusts else None
    return Explanation(
        account_id=account.id,
        handle=first.handle,
        name=account.profile.name if account.profile else None,
        network=first.network,
        followers=first.followers,
        friends=first.friends,
        verified=first.verified,
        posts=account.totals.posts,
        recent_text_trust=trust,
        authenticity_reasons=_authenticity_reasons(store, stored, first.authenticity),
        group_id=first.group_id,
        label=first.label,
        label_note=first.label_note,
        means_taken_at=to_datetime(snapshot.taken_at),
        topics=[_standing(columns, account, row, trust) for row in sorted(rows, key=lambda row: -row.posts)],
        recent_posts=posts[:recent],
        **{name: getattr(first, name) for name in AccountScores.__struct_fields__},
    )


def _standing(columns: Columns, account: Account, row: AccountRow, trust: float | None) -> Standing:
    standing = msgspec.convert(row, Standing, from_attributes=True)
    if row.credibility is None or row.credibility_class is None:
        return standing
    topic, weights = columns.snapshot.topic(row.network, row.topic), columns.snapshot.weights
    assert topic and topic.means and topic.scale
    inputs = Inputs.of(account, row.topic)
    assert inputs
    found = evaluate(inputs, topic.means, weights)
    others = columns.of(topic).numbers("credibility")
    standing.class_name = CLASS_NAMES[row.credibility_class - 1]
    standing.percentile = 100 * int(np.count_nonzero(others < row.credibility - ROUNDING)) / topic.scorable
    standing.rank = min(int(np.count_nonzero(others > row.credibility + ROUNDING)) + 1, topic.scorable)
    standing.population, standing.histogram = topic.scorable, topic.credibility_histogram
    standing.deviations = equation_steps.deviations(account, topic, found)
    standing.steps = equation_steps.steps(account, row.topic, found, topic.scale, weights)
    standing.shares = equation_steps.shares(found)
    standing.cautions = _cautions(standing, topic.scorable)
    if row.credibility_class >= 3:
        standing.cautions += _disagreements(row.authenticity, trust)
    return standing


def _disagreements(authenticity: float | None, trust: float | None) -> Iterator[str]:
    """Warns where another score is low, because a high class is easily read as an endorsement."""
    if trust is not None and trust < LOW_TRUST:
        yield "It stands out, but its recent posts have low text trust."
    if authenticity is not None and authenticity < LOW_AUTHENTICITY:
        yield "It stands out, but it resembles automated or bought accounts."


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


def _authenticity_reasons(store: Store, account: Account, stored: float | None) -> list[str]:
    """Runs the store's model again to say why, so that the scorer need not store any sentences."""
    if stored is None:
        return []
    # Slow to import, and no other query needs a model.
    from ...models.authenticity.reasons import reasons
    from ...models.authenticity.serving import AuthenticityModel
    from ...models.bundle import parts_from_files
    from ...models.part import SHIPPED, Part

    version = read_info(store).bundle
    files = read_bundle(store, version) if version else None
    model = AuthenticityModel(
        parts_from_files(files)["authenticity"] if files else Part.read(SHIPPED / "authenticity")
    )
    from ...core.model_inputs import MAX_HISTORY, AccountInputs

    view = AccountView(account, read_timeline(store, account.id, MAX_HISTORY).posts[::-1])
    [value] = model.score(AccountInputs.of([view]))["authenticity"].to_pylist()
    return (
        reasons(model, view) if value is not None and isclose(value, stored, abs_tol=0.005) else [_OUTDATED]
    )
