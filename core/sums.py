"""The running sums from which the means in Eq. 1-6 are computed.

When an account changes, its old values are subtracted and its new ones added. The sums are integers, so that
is exact in any order, and no rounding error builds up.
"""

from typing import NamedTuple

from .fields import Network
from .records import Account
from .values import Value

RATE_SCALE = 2**64
WHOLE_NETWORK = ""


class Population(NamedTuple):
    """The accounts that share a mean: a network's, or those of it with a post on a topic."""

    network: Network
    topic: str


class Sums(Value):
    accounts: int = 0
    posts: int = 0
    # The rest covers only scorable accounts: those with followers and friends.
    scorable: int = 0
    scorable_posts: int = 0
    followers: int = 0
    friends: int = 0
    scaled_retweet_rate: int = 0


class RunningSums(dict[tuple[Network, str], Sums]):
    """The sums of each `Population`, or the changes to them."""

    def __missing__(self, population: tuple[Network, str]) -> Sums:
        return self.setdefault(population, Sums())

    def count(self, account: Account, sign: int) -> None:
        """Adds the account's values to the sums (+1), or subtracts them (-1)."""
        if not (account.totals.posts and account.is_shown):
            return
        network, profile = account.network, account.profile
        assert network
        followers, friends = (profile.followers, profile.friends) if profile else (None, None)
        for topic, totals in ((WHOLE_NETWORK, account.totals), *account.topics.items()):
            sums = self[network, topic]
            sums.accounts += sign
            sums.posts += sign * totals.posts
            if followers and friends:
                sums.scorable += sign
                sums.scorable_posts += sign * totals.posts
                sums.followers += sign * followers
                sums.friends += sign * friends
                if totals.retweets:
                    sums.scaled_retweet_rate += sign * (totals.retweets * RATE_SCALE // totals.originals)
