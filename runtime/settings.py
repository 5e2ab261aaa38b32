"""Everything that a role needs to know."""

from msgspec import Struct

from ..core.topics import Topic


class KafkaSettings(Struct, frozen=True, kw_only=True):
    hosts: str
    topic: str | None = None
    partitions: int = 4
    replicas: int | None = None
    """Both are for a topic that has to be created. None is three, or as many as there are brokers."""
    consumers: int | None = None
    """Of ingest, and of scoring, in one command. None lets the cores and the input decide."""
    security: str = "PLAINTEXT"
    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None
    sasl_mechanism: str = "PLAIN"
    username: str | None = None
    password: str | None = None

    def __repr__(self) -> str:
        return f"KafkaSettings(hosts={self.hosts!r}, topic={self.topic!r})"


class Settings(Struct, frozen=True, kw_only=True):
    store: str = "credstream.db"
    kafka: KafkaSettings | None = None
    """None for the in-process bus."""
    accept_loss: bool = False
    topics: tuple[Topic, ...] = ()
    alpha: float | None = None
    beta: float | None = None
    gamma: float | None = None
    """A weight that is given replaces the store's."""
    retention_days: float | None = None
    bundle: str | None = None
    readers: int | None = None
    """Processes that read large archives. None lets the cores decide."""
    host: str = "127.0.0.1"
    port: int | None = None
    api_token: str | None = None
    hang_timeout: float = 120.0
    log_level: str = "info"
    log_format: str = "text"

    def __repr__(self) -> str:
        return "Settings(...)"  # the store's address and the tokens are secrets
