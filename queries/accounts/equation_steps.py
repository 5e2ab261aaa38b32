"""Eq. 1-8 for one account on one topic, step by step."""

import math
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from ...core.equations import EQUATIONS, Weights
from ...core.plurals import counted
from ...core.snapshot import TopicSnapshot
from .wording import Row, figure

Direction = Literal["above", "below", "at"]

COLUMNS = """topic_posts, all_posts, all_originals, all_retweets, scaled, best_verified,
    own_retweet_rate, own_utility, own_social, own_balance, own_social_topic,
    from_audience, from_retweets, from_focus"""
"""The columns of `Figures.query` that these steps need beside an account's fields."""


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


def deviations(row: Row, topic: TopicSnapshot) -> list[Deviation]:
    listed = []
    for number, (term, inputs) in enumerate(zip(_TERMS, _inputs(row), strict=True), 1):
        own, mean = row[f"own_{term.field}"], getattr(topic.means, term.field)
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
                value=row[term.name],
            )
        )
    return listed


def _inputs(row: Row) -> tuple[str, ...]:
    """How the account's own value in each of Eq. 1-5 comes about, in words."""
    followers = counted(row["followers"], "follower")
    topic_posts = f"{counted(row['topic_posts'], 'post')} on the topic"
    return (
        f"{counted(row['all_retweets'], 'retweet')} / {counted(row['all_originals'], 'own post')}",
        f"{figure(row['retweet_rate'])} retweets per post × {followers} / {topic_posts}",
        f"{followers} / {counted(row['all_posts'], 'post')}",
        f"{followers} / {counted(row['friends'], 'friend')}",
        f"{followers} / {topic_posts}",
    )


def steps(row: Row, topic: TopicSnapshot, weights: Weights) -> list[Step]:
    assert topic.scale
    shown = {name: figure(row[name]) for name in (*EQUATIONS, "raw")}
    summed = (
        f"{weights.alpha:g} × ({shown['focus']} + {weights.beta:g} × {shown['balance_social']}"
        f" × {shown['cred_social']}) + {weights.gamma:g} × {shown['utility_rt']} × {shown['cred_rt']}"
    )
    scaled = (
        f"{shown['raw']} on a log scale from {figure(topic.scale.lowest)} to {figure(topic.scale.highest)}"
    )
    if row["verified"]:
        scaled += (
            f" is {row['scaled']:.3f}; verified, so 0.8 × that + 0.2 × the best verified account's"
            f" {row['best_verified']:.3f}"
        )
    focused = f"{row['topic_posts']:,} of {counted(row['all_posts'], 'post')}"
    return [
        Step(6, "focus", "Share of posts on the topic", focused, row["focus"]),
        Step(7, "raw", "Weighted sum", summed, row["raw"]),
        Step(8, "credibility", "Scaled within the topic", scaled, row["credibility"]),
    ]


def shares(row: Row) -> list[Share]:
    return [
        Share("audience (Eq. 3 × 4)", row["from_audience"] / row["raw"]),
        Share("retweets (Eq. 1 × 2)", row["from_retweets"] / row["raw"]),
        Share("focus (Eq. 6)", row["from_focus"] / row["raw"]),
    ]


def _direction(own: float, other: float) -> Direction:
    return "at" if math.isclose(own, other, rel_tol=1e-6) else "above" if own > other else "below"
