"""What a store records about itself."""

from msgspec import field

from .equations import Weights
from .errors import CredstreamError
from .fields import Network
from .origins import Origin
from .topics import Topic
from .values import Value


class FormatMark(Value):
    """The fields of `StoreInfo` that every format has, so that any release can read the version."""

    id: str
    format: int


class Step(Value):
    """How far a long job has come: its stage, and the last id that the stage has done."""

    stage: str
    after: str = ""


class StoreInfo(FormatMark):
    # Stored under another name in each format, so that an old consumer stops when it reads the record.
    store_id: str = field(name="identity")
    weights: Weights
    topics: tuple[Topic, ...] = ()
    topics_revision: int = 0
    changed_topics: dict[str, int] = {}
    """The revision at which `credstream topics` last set or dropped each name."""
    relabelled_revision: int = 0
    relabelling: Step | None = None
    """Set while the stored posts are matched against the topics that changed since `relabelled_revision`."""
    cutoff: int = 0
    """Posts from before this time were purged."""
    bundle: str | None = None
    """The version of the user's own models, if those score this store."""
    kafka_topic: str | None = None
    kafka_topic_id: str | None = None
    migration: Step | None = None
    is_partial_copy: bool = False
    earlier_origins: dict[Network, Origin] | None = None
    """How the posts of releases that recorded no origins came. None until `store/inputs.py` has looked."""
    has_purged_accounts: bool = False
    """Only then need ingest look up the accounts that a post mentions."""
    swept_to: str | None = None
    """Set while references to purged accounts are taken out of the stored posts: the last id done."""
    retention_days: float | None = None
    """The period that was last agreed to. It applies only while a consumer is given it."""

    def add_topics(self, topics: tuple[Topic, ...]) -> None:
        known = {topic.name: topic for topic in self.topics}
        for topic in topics:
            if known.setdefault(topic.name, topic) != topic:
                raise CredstreamError(
                    f"This store has the topic {str(known[topic.name])!r}, not {str(topic)!r}. "
                    "Its totals would mix the two: use another name, or `credstream topics set`."
                )
        self.topics = tuple(known.values())

    def topics_changed_since(self, revision: int) -> dict[str, Topic | None]:
        """The topics that were set or dropped after that revision, by name. A dropped topic is None."""
        known = {topic.name: topic for topic in self.topics}
        return {name: known.get(name) for name, at in self.changed_topics.items() if at > revision}
