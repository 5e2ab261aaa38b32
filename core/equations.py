"""Eq. 1-8 of Lyras et al. (2021): how far an account stands out from a topic's population."""

import math
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

from msgspec import Struct

from .records import Account
from .sums import RATE_SCALE, Sums
from .values import Value

Numbers: TypeAlias = Any
"""One number, or a numpy array of them in which NaN is unknown."""


class Weights(Struct, frozen=True):
    alpha: float = 0.5
    beta: float = 0.3
    gamma: float = 0.5


class Terms(Value):
    """The five values that Eq. 1-5 compare: either an account's own, or its population's means."""

    retweet_rate: float
    utility: float
    social: float
    balance: float
    social_topic: float

    @classmethod
    def of_population(cls, network: Sums, topic: Sums) -> "Terms | None":
        if not topic.scorable:
            return None
        retweet_rate = topic.scaled_retweet_rate / (RATE_SCALE * topic.scorable)
        social_topic = topic.followers / topic.scorable / topic.scorable_posts
        return cls(
            retweet_rate=retweet_rate,
            utility=retweet_rate * social_topic,
            social=network.followers / network.scorable / network.scorable_posts,
            balance=network.followers / network.friends,
            social_topic=social_topic,
        )


class Inputs(NamedTuple):
    """What the equations need of a scorable account. Each is a number, or an array with one per account."""

    followers: Numbers
    friends: Numbers
    posts: Numbers
    retweet_rate: Numbers
    posts_on_topic: Numbers
    retweet_rate_on_topic: Numbers

    @classmethod
    def of(cls, account: Account, topic: str) -> "Inputs | None":
        """None if the account is not scorable."""
        profile, in_all, on_topic = account.profile, account.totals, account.topics[topic]
        if profile is None or not profile.followers or not profile.friends:
            return None
        rates = in_all.retweet_rate, on_topic.posts, on_topic.retweet_rate
        return cls(profile.followers, profile.friends, in_all.posts, *rates)


class Equations(Value):
    """Eq. 1-7 on one topic."""

    own: Terms
    cred_rt: Numbers
    utility_rt: Numbers
    cred_social: Numbers
    balance_social: Numbers
    cred_social_topic: Numbers
    focus: Numbers
    raw: Numbers
    parts: tuple[Numbers, Numbers, Numbers]
    """What audience, retweets and focus each add to `raw`."""


EQUATIONS = Equations.__struct_fields__[1:7]
"""The names of Eq. 1-6."""


def evaluate(inputs: Inputs, means: Terms, weights: Weights) -> Equations:
    """Eq. 1-7 for one account, or for arrays of accounts."""
    followers, friends, posts, retweet_rate, posts_on_topic, retweet_rate_on_topic = inputs
    social_topic = followers / posts_on_topic
    own = Terms(
        retweet_rate=retweet_rate,
        utility=retweet_rate_on_topic * social_topic,
        social=followers / posts,
        balance=followers / friends,
        social_topic=social_topic,
    )
    cred_rt = abs(own.retweet_rate - means.retweet_rate)
    utility_rt = abs(own.utility - means.utility)
    cred_social = abs(own.social - means.social)
    balance_social = abs(own.balance - means.balance)
    cred_social_topic = abs(own.social_topic - means.social_topic)
    focus = posts_on_topic / posts
    audience, retweets = weights.beta * balance_social * cred_social, weights.gamma * utility_rt * cred_rt
    raw = weights.alpha * (focus + audience) + retweets
    parts = weights.alpha * audience, retweets, weights.alpha * focus
    return Equations(
        own, cred_rt, utility_rt, cred_social, balance_social, cred_social_topic, focus, raw, parts
    )


class Scale(Value, omit_defaults=False):
    """The extremes of `raw` within a topic, which turn it into a credibility between 0 and 1."""

    lowest: float
    highest: float
    highest_verified: float

    def credibility(self, raw: Numbers, verified: Numbers) -> Numbers:
        """Eq. 8. A verified account is moved a fifth of the way to the highest verified one."""
        scaled, functions = self._scaled(raw), _functions_for(raw)
        if verified is False or verified is None:
            return scaled
        boosted = 0.2 * functions.maximum(self._scaled(self.highest_verified), scaled) + 0.8 * scaled
        return functions.where(verified, boosted, scaled)

    def _scaled(self, raw: Numbers) -> Numbers:
        if math.isclose(self.lowest, self.highest, rel_tol=1e-12):
            return 0 * raw + 0.5
        functions = _functions_for(raw)
        scaled = functions.log(raw / self.lowest) / math.log(self.highest / self.lowest)
        # An account may have moved past the extremes since they were taken.
        return functions.minimum(functions.maximum(scaled, 0.0), 1.0)


def credibility_class(credibility: Numbers) -> Numbers:
    """The class from 1 to 5: five equal steps of credibility."""
    functions = _functions_for(credibility)
    return functions.minimum(functions.floor(5 * credibility), 4) + 1


_FOR_ONE_NUMBER = SimpleNamespace(
    log=math.log, floor=math.floor, minimum=min, maximum=max, where=lambda test, yes, no: yes if test else no
)


def _functions_for(values: Numbers) -> Any:
    """numpy's functions for an array, and Python's own for one number, where they are many times quicker."""
    return _FOR_ONE_NUMBER if isinstance(values, float | int) else values.__array_namespace__()
