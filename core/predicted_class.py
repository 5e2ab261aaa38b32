"""Turns the account model's estimate of an account's standing into its class on one topic.

A standing is the logarithm of Eq. 7. It depends on the topic's means, which the model is not told, since it
scores an account once for all topics. So it gives three numbers: the standing on a typical topic, and how
that changes with two of the means.
"""

from .equations import class_of, scaled

STANDING_COLUMNS = ("standing", "standing_by_balance", "standing_by_retweet_rate")

# Eq. 1 and 4 take differences, so a mean that is near 0 changes little by falling further.
BALANCE_SHIFT, RETWEET_RATE_SHIFT = "ln((1 + mean_balance) / 13)", "ln((1 + mean_retweet_rate) / 11)"
"""How far a topic's means are from the typical 12 and 10. Every trained model depends on these."""

FEWEST_FOR_A_SCALE = 30
"""The extremes of fewer scorable accounts say little about where any other account stands."""


def with_predicted_class(accounts: str) -> str:
    """Replaces the stored `predicted_class` in a query's rows by the class on each row's topic, as in Eq. 8.

    A row has `verified`, the `STANDING_COLUMNS`, and the columns of its topic's population. If it has no
    standing, or its topic has no scale, the stored class stays.
    """
    # The model measures an audience from 0, and Eq. 3 from `mean_social`. That matters in a small store.
    return f"""
        SELECT * REPLACE (coalesce({class_of("estimated_credibility")}, predicted_class) AS predicted_class)
        FROM (
            SELECT *,
                standing + standing_by_balance * {BALANCE_SHIFT}
                    + standing_by_retweet_rate * {RETWEET_RATE_SHIFT} AS topic_standing,
                if(scorable_accounts >= {FEWEST_FOR_A_SCALE},
                    abs(exp(topic_standing) - alpha * beta * mean_balance * mean_social), NULL
                ) AS estimated_raw,
                {scaled("estimated_raw")} AS estimated_scaled,
                if(verified AND estimated_raw < highest_verified,
                    0.2 * {scaled("highest_verified")} + 0.8 * estimated_scaled, estimated_scaled
                ) AS estimated_credibility
            FROM ({accounts})
        )
    """
