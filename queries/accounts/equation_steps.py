"""Eq. 1-8 for one account on one topic, step by step."""

import math
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from ...core.equations import Equations, Scale, Weights
from ...core.plurals import counted
from ...core.records import Account
from ...core.snapshot import TopicSnapshot

Direction = Literal["above", "below", "at"]


class Deviation(Struct):
    """One of Eq. 1-5: how far the account's value lies from the formula's reference value."""

    equation: int
    name: str
    measures: str
    inputs: Annotated[str, Meta(description="How `own` comes about, with the account's numbers.")]
    own: float
    typical: Annotated[float | None, Meta(description="The median `own` of the topic's scorable accounts.")]
    beside_typical: Annotated[Direction | None, Meta(description="Where `own` lies from `typical`.")]
    mean: Annotated[float, Meta(description="The formula's reference value. Only in Eq. 1 is it a mean.")]
    reference: Annotated[str, Meta(description="What `mean` is made of.")]
    direction: Annotated[Direction, Meta(description="Where `own` lies from `mean`. `value` hides that.")]
    value: float


class Step(Struct):
    """One of Eq. 6-8, which combine the deviations."""

    equation: int
    name: str
    measures: str
    inputs: str
    value: float


class Share(Struct):
    """The part of Eq. 7's sum that one of its three terms makes up."""

    term: str
    share: float


def figure(value: float) -> str:
    """Writes a number with three significant digits, or with all its digits before the point."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


class _Term(NamedTuple):
    name: str
    field: str
    """The name of the matching field of `Terms`."""
    measures: str
    reference: str


# Only the first reference is a mean of what it is compared with. Those of Eq. 2, 3 and 5 divide one
# account's followers by all accounts' posts, so nearly every account lies far above them.
_TERMS = (
    _Term("cred_rt", "retweet_rate", "Retweets per post", "the accounts' mean on the topic"),
    _Term(
        "utility_rt",
        "utility",
        "Retweets × followers, per topic post",
        "mean retweets × mean followers / all accounts' posts on the topic",
    ),
    _Term("cred_social", "social", "Followers per stored post", "mean followers / all accounts' posts"),
    _Term("balance_social", "balance", "Followers per friend", "mean followers / mean friends"),
    _Term(
        "cred_social_topic",
        "social_topic",
        "Followers per topic post",
        "mean followers / all accounts' posts on the topic",
    ),
)


def deviations(account: Account, topic: TopicSnapshot, found: Equations) -> list[Deviation]:
    listed = []
    for number, (term, inputs) in enumerate(zip(_TERMS, _inputs(account, topic.topic), strict=True), 1):
        own, mean = getattr(found.own, term.field), getattr(topic.means, term.field)
        typical = getattr(topic.typical, term.field) if topic.typical else None
        listed.append(
            Deviation(
                equation=number,
                name=term.name,
                measures=term.measures,
                inputs=inputs,
                own=own,
                typical=typical,
                beside_typical=None if typical is None else _direction(own, typical),
                mean=mean,
                reference=term.reference,
                direction=_direction(own, mean),
                value=getattr(found, term.name),
            )
        )
    return listed


def _inputs(account: Account, topic: str) -> tuple[str, ...]:
    """How the account's own value in each of Eq. 1-5 comes about, in words."""
    assert account.profile
    in_all, on_topic = account.totals, account.topics[topic]
    followers = counted(account.profile.followers or 0, "follower")
    topic_posts = f"{counted(on_topic.posts, 'post')} on the topic"
    return (
        f"{counted(in_all.retweets, 'retweet')} / {counted(in_all.originals, 'own post')}",
        f"{figure(on_topic.retweet_rate)} retweets per post × {followers} / {topic_posts}",
        f"{followers} / {counted(in_all.posts, 'post')}",
        f"{followers} / {counted(account.profile.friends or 0, 'friend')}",
        f"{followers} / {topic_posts}",
    )


def steps(account: Account, topic: str, found: Equations, scale: Scale, weights: Weights) -> list[Step]:
    verified = account.profile.verified if account.profile else None
    summed = (
        f"{weights.alpha:g} × ({figure(found.focus)} + {weights.beta:g} × {figure(found.balance_social)}"
        f" × {figure(found.cred_social)}) + {weights.gamma:g} × {figure(found.utility_rt)}"
        f" × {figure(found.cred_rt)}"
    )
    scaled = f"{figure(found.raw)} on a log scale from {figure(scale.lowest)} to {figure(scale.highest)}"
    if verified:
        best = scale.credibility(max(scale.highest_verified, found.raw), False)
        own = scale.credibility(found.raw, False)
        scaled += f" is {own:.3f}; verified, so 0.8 × that + 0.2 × the best verified account's {best:.3f}"
    focused = f"{account.topics[topic].posts:,} of {counted(account.totals.posts, 'post')}"
    return [
        Step(6, "focus", "Share of posts on the topic", focused, found.focus),
        Step(7, "raw", "Weighted sum", summed, found.raw),
        Step(8, "credibility", "Scaled within the topic", scaled, scale.credibility(found.raw, verified)),
    ]


def shares(found: Equations) -> list[Share]:
    terms = "audience (Eq. 3 × 4)", "retweets (Eq. 1 × 2)", "focus (Eq. 6)"
    return [Share(term, part / found.raw) for term, part in zip(terms, found.parts, strict=True)]


def _direction(own: float, other: float) -> Direction:
    return "at" if math.isclose(own, other) else "above" if own > other else "below"
