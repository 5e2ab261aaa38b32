"""Eq. 1-8 of Lyras et al. (2021): how far an account stands out from a topic's population.

The equations are SQL, so that a ranking of millions and the explanation of one account share them.
"""

from msgspec import Struct

from .sums import RATE_SCALE, Sums
from .values import Value

EQUATIONS = ("cred_rt", "utility_rt", "cred_social", "balance_social", "cred_social_topic", "focus")
"""The names of Eq. 1-6."""
IS_SCORABLE = "(posts > 0 AND followers > 0 AND friends > 0)"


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


class Scale(Value, omit_defaults=False):
    """The extremes of `raw` within a topic, which turn it into a credibility between 0 and 1."""

    lowest: float
    highest: float
    highest_verified: float


def with_equations(totals: str, populations: str) -> str:
    """Adds Eq. 1-7 to the rows of a query. They are null for an account that is not scorable.

    `totals` has a row for each account and topic, with its `Totals` on the topic and, as `all_posts` and so
    on, on all topics. `populations` has each topic's `Weights`, `Scale` and, as `mean_...`, its `Terms`.
    """
    # Each step is a query of its own. Within one, DuckDB would compute a named column anew at each mention.
    return f"""
        SELECT *, from_audience + from_retweets + from_focus AS raw FROM (
            SELECT *,
                alpha * beta * balance_social * cred_social AS from_audience,
                gamma * utility_rt * cred_rt AS from_retweets,
                alpha * focus AS from_focus
            FROM (
                SELECT *,
                    abs(own_retweet_rate - mean_retweet_rate) AS cred_rt,
                    abs(own_utility - mean_utility) AS utility_rt,
                    abs(own_social - mean_social) AS cred_social,
                    abs(own_balance - mean_balance) AS balance_social,
                    abs(own_social_topic - mean_social_topic) AS cred_social_topic,
                    if(scorable_followers IS NULL, NULL, posts / all_posts) AS focus
                FROM (
                    SELECT *,
                        if(scorable_followers IS NULL, NULL, all_retweets / greatest(all_originals, 1))
                            AS own_retweet_rate,
                        scorable_followers / posts AS own_social_topic,
                        retweet_rate * own_social_topic AS own_utility,
                        scorable_followers / all_posts AS own_social,
                        scorable_followers / friends AS own_balance
                    FROM (
                        SELECT *,
                            if({IS_SCORABLE}, followers, NULL) AS scorable_followers,
                            retweets / greatest(originals, 1) AS retweet_rate
                        FROM ({totals})
                    )
                ) LEFT JOIN {populations} USING (network, topic)
            )
        )
    """


def with_credibility(totals: str, populations: str) -> str:
    """Eq. 8. A verified account is moved a fifth of the way to the highest verified one."""
    return f"""
        SELECT *,
            if(verified, 0.2 * best_verified + 0.8 * scaled, scaled) AS credibility,
            {class_of("credibility")} AS credibility_class
        FROM (
            SELECT *,
                {scaled("raw")} AS scaled,
                if(raw IS NULL, NULL, greatest(scaled, {scaled("highest_verified")})) AS best_verified
            FROM ({with_equations(totals, populations)})
        )
    """


def scaled(raw: str) -> str:
    """A value's place from 0 to 1 on the topic's log scale. It may have moved past the extremes since."""
    return f"""CASE
        WHEN {raw} IS NULL THEN NULL
        WHEN highest - lowest <= 1e-12 * highest THEN 0.5
        ELSE ln(least(greatest({raw}, lowest), highest) / lowest) / ln(highest / lowest)
    END"""


def class_of(credibility: str) -> str:
    """The class from 1 to 5: five equal steps of credibility."""
    return f"({step_of(credibility, 5)} + 1)"


def step_of(share: str, steps: int) -> str:
    """Which of so many equal steps from 0 to 1 a value is in, counted from 0."""
    return f"if({share} >= 1, {steps - 1}, floor({steps} * {share}))::BIGINT"
