"""Options that several commands take, and the settings that they add up to."""

from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .options import Number, option

if TYPE_CHECKING:
    from ...runtime.settings import Settings

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
DEFAULT_PORT = 8300


class BundleFolder(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "shipped" and not Path(value).exists():
            from ...models.part import SHIPPED

            value = str(SHIPPED)
        return super().convert(value, param, ctx)


store_option: Decorator = option(
    "--store", default="credstream.db", metavar="FILE|URL", help="A SQLite file, or mongodb://HOST/DATABASE."
)

_FILE = click.Path(exists=True, dir_okay=False)
KAFKA: list[Decorator] = [
    option("--kafka", "kafka_hosts", metavar="HOSTS", help="HOST:PORT,...  [default: the in-process bus]"),
    option("--kafka-topic", metavar="NAME", help="[default: named after the store's id]"),
    option(
        "--kafka-partitions", type=click.IntRange(1, 1024), default=4, metavar="N", help="For a new topic."
    ),
    option(
        "--kafka-replicas",
        type=click.IntRange(1, 2**15 - 1),
        metavar="N",
        help="For a new topic.  [default: 3, or as many as there are brokers]",
    ),
    option(
        "--kafka-security",
        type=click.Choice(["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"], case_sensitive=False),
        default="PLAINTEXT",
    ),
    option("--kafka-ca-file", type=_FILE, help="Certificate authority to trust."),
    option("--kafka-cert-file", type=_FILE, help="Client certificate."),
    option("--kafka-key-file", type=_FILE, help="Its private key."),
    option(
        "--kafka-sasl-mechanism",
        type=click.Choice(["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"], case_sensitive=False),
        default="PLAIN",
    ),
    option("--kafka-username"),
    option("--kafka-password", help="Safer as CREDSTREAM_KAFKA_PASSWORD."),
    option("--accept-loss", is_flag=True, help="Go on although Kafka lost messages that were never stored."),
]
TOPICS: list[Decorator] = [
    option(
        "--topic",
        "topics",
        multiple=True,
        metavar="NAME=TERM,TERM",
        help="Keywords, phrases, #hashtags or $cashtags. Repeatable.  [default: every post is in `all`]",
    )
]
BUNDLE: list[Decorator] = [
    option(
        "--bundle",
        type=BundleFolder(exists=True, file_okay=False),
        metavar="FOLDER|shipped",
        help="Models; the store keeps them.  [default: the store's, or else the shipped ones]",
    )
]
WEIGHTS: list[Decorator] = [
    option(
        "--alpha",
        type=Number(1e-6, 1e6),
        metavar="W",
        help="Eq. 7's weight; the store keeps it.  [0.5]",
    ),
    option("--beta", type=Number(0, 1e6), metavar="W", help="Likewise.  [0.3]"),
    option("--gamma", type=Number(0, 1e6), metavar="W", help="Likewise.  [0.5]"),
]
CONSUMERS: list[Decorator] = [
    *BUNDLE,
    *WEIGHTS,
    option(
        "--retention-days",
        type=Number(0, min_open=True),
        metavar="DAYS",
        help="Delete posts older than this.  [default: keep all]",
    ),
    option(
        "--hang-timeout",
        type=Number(5),
        default=120.0,
        metavar="SECONDS",
        help="Restart a role that is silent this long.",
    ),
]
LOGS: list[Decorator] = [
    option("--log-level", type=click.Choice(["debug", "info", "warning", "error"], False), default="info"),
    option("--log-format", type=click.Choice(["text", "json"], False), default="text"),
]


def web_options(default_port: int | None) -> list[Decorator]:
    return [
        option(
            "--port", type=click.IntRange(0, 65535), default=default_port, metavar="N", help="The web port."
        ),
        option("--host", default="127.0.0.1", metavar="ADDRESS", help="Where it listens."),
        option("--api-token", help="Guards account and post data. Safer as CREDSTREAM_API_TOKEN."),
    ]


def with_settings(*groups: Sequence[Decorator], store: bool = True) -> Decorator:
    """Adds these options, --store and those of the logs. The command gets them all as `settings`."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def call(**arguments: Any) -> Any:
            from ...runtime.logs import configure_logs
            from ...runtime.process import collect_garbage_rarely

            settings = _take_settings(arguments)
            configure_logs(function.__name__, settings.log_level, settings.log_format)
            collect_garbage_rarely()
            return function(settings=settings, **arguments)

        decorated: Callable[..., Any] = call
        for add_option in reversed(
            [*[store_option] * store, *(each for group in groups for each in group), *LOGS]
        ):
            decorated = add_option(decorated)
        return decorated

    return decorate


def _take_settings(arguments: dict[str, Any]) -> "Settings":
    from ...runtime.settings import KafkaSettings, Settings

    kafka = {
        name[len("kafka_") :]: arguments.pop(name) for name in list(arguments) if name.startswith("kafka_")
    }
    given = {name: arguments.pop(name) for name in Settings.__struct_fields__ if name in arguments}
    if specs := given.get("topics"):
        from ...core.topics import parse_topic

        given["topics"] = tuple(map(parse_topic, specs))
    return Settings(**given, kafka=KafkaSettings(**kafka) if kafka.get("hosts") else None)
