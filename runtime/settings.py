"""The settings that all roles share, gathered from options, the environment and the settings file."""

from msgspec import Struct

from ..core.topics import Topic


class KafkaSettings(Struct, frozen=True, kw_only=True):
    hosts: str
    topic: str | None = None
    partitions: int = 4
    replicas: int | None = None
    """`partitions` and `replicas` apply when the topic is created. None is three, or all brokers if fewer."""
    consumers: int | None = None
    """How many ingest consumers, and as many scorers, one command runs. None decides by cores and input."""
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
    """The weights of the equations. One that is given replaces the store's."""
    retention_days: float | None = None
    bundle: str | None = None
    readers: int | None = None
    """Processes that read large archives. None lets the cores decide."""
    host: str = "127.0.0.1"
    port: int | None = None
    api_token: str | None = None
    notify: tuple[str, ...] = ()
    """apprise's addresses, which are secrets."""
    watches: tuple[str, ...] = ()
    page_url: str | None = None
    """Where the readers of notices find the page."""
    hang_timeout: float = 120.0
    log_level: str = "info"
    log_format: str = "text"

    def __repr__(self) -> str:
        return "Settings(...)"  # the store's address and the tokens are secrets
