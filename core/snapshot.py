"""A topic's means and extremes at one moment. With an account's totals, they give Eq. 1-8."""

from msgspec import structs

from .equations import Scale, Terms, Weights
from .fields import Network
from .values import Value

HISTOGRAM_BINS = 20


class TopicSnapshot(Value):
    network: Network
    topic: str
    accounts: int
    posts: int
    scorable: int
    means: Terms | None
    """None, like `scale`, while the topic has no scorable account."""
    scale: Scale | None
    classes: list[int]
    """Accounts in each credibility class, 1 to 5."""
    predicted_classes: list[int]
    credibility_histogram: list[int]
    authenticity_histogram: list[int]
    """Accounts in each of `HISTOGRAM_BINS` equal steps from 0 to 1."""
    typical: Terms | None = None
    """The median of each of the accounts' own terms, over the scorable accounts."""

    def numbers(self, weights: Weights) -> dict[str, float]:
        """The topic's columns for the equations. It lacks the means and the scale if those are unknown."""
        numbers = {"scorable_accounts": self.scorable, **structs.asdict(weights)}
        if self.means:
            numbers |= {f"mean_{name}": mean for name, mean in structs.asdict(self.means).items()}
        if self.scale:
            numbers |= structs.asdict(self.scale)
        return numbers


class Snapshot(Value):
    id: str
    taken_at: int
    changes: int
    """How many changes the log had recorded when the snapshot began."""
    weights: Weights
    topics: list[TopicSnapshot]

    def topic(self, network: Network, name: str) -> TopicSnapshot | None:
        return next((each for each in self.topics if (each.network, each.topic) == (network, name)), None)
