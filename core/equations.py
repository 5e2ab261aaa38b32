"""Eq. 1-8 of Lyras et al. (2021): how far an account stands out from a topic's population."""

import math
from collections.abc import Iterable

from msgspec import Struct

from .post import Value
from .records import Account
from .sums import RATE_SCALE, Sums

CLASS_NAMES = ("non", "slightly", "somewhat", "pretty", "most")
"""The paper's names for classes 1 to 5, each followed by "trustworthy"."""


class Weights(Struct, frozen=True):
    alpha: float = 0.5
    beta: float = 0.3
    gamma: float = 0.5


class Terms(Value):
    """One side of Eq. 1-5: an account's own values, or its population's."""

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


class Equations(Value):
    """Eq. 1-7 for one account on one topic."""

    own: Terms
    cred_rt: float
    utility_rt: float
    cred_social: float
    balance_social: float
    cred_social_topic: float
    focus: float
    raw: float

    def six(self) -> tuple[float, float, float, float, float, float]:
        return (
            self.cred_rt,
            self.utility_rt,
            self.cred_social,
            self.balance_social,
            self.cred_social_topic,
            self.focus,
        )


def evaluate(account: Account, topic: str, means: Terms, weights: Weights) -> Equations | None:
    """None if the account is not scorable."""
    profile, on_topic = account.profile, account.topics[topic]
    if profile is None or not profile.followers or not profile.friends:
        return None
    social_topic = profile.followers / on_topic.posts
    own = Terms(
        retweet_rate=account.totals.retweet_rate,
        utility=on_topic.retweet_rate * social_topic,
        social=profile.followers / account.totals.posts,
        balance=profile.followers / profile.friends,
        social_topic=social_topic,
    )
    cred_rt = abs(own.retweet_rate - means.retweet_rate)
    utility_rt = abs(own.utility - means.utility)
    cred_social = abs(own.social - means.social)
    balance_social = abs(own.balance - means.balance)
    cred_social_topic = abs(own.social_topic - means.social_topic)
    focus = on_topic.posts / account.totals.posts
    raw = (
        weights.alpha * (focus + weights.beta * balance_social * cred_social)
        + weights.gamma * utility_rt * cred_rt
    )
    return Equations(own, cred_rt, utility_rt, cred_social, balance_social, cred_social_topic, focus, raw)


class Scale(Value, omit_defaults=False):
    """The extremes of `raw` within a topic, which turn it into a credibility between 0 and 1."""

    lowest: float
    highest: float
    highest_verified: float

    @classmethod
    def fit(cls, raws: Iterable[float], verified_raws: Iterable[float]) -> "Scale":
        lowest, highest = math.inf, 0.0
        for raw in raws:
            lowest, highest = min(lowest, raw), max(highest, raw)
        return cls(lowest, highest, max(verified_raws, default=lowest))

    def credibility(self, raw: float, verified: bool | None) -> float:
        scaled = self._scaled(raw)
        if verified:
            return 0.2 * max(self._scaled(self.highest_verified), scaled) + 0.8 * scaled
        return scaled

    def _scaled(self, raw: float) -> float:
        if math.isclose(self.lowest, self.highest, rel_tol=1e-12):
            return 0.5
        # An account may have moved past the extremes since they were taken.
        return min(max(math.log(raw / self.lowest) / math.log(self.highest / self.lowest), 0.0), 1.0)


def credibility_class(credibility: float) -> int:
    return min(int(5 * credibility), 4) + 1
