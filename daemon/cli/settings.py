"""The options that several commands share, and that reach a command as one `Settings`."""

from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .command import GENERAL, Decorator, Number, option, pop_prefixed, with_options

if TYPE_CHECKING:
    from ...runtime.settings import Settings

DEFAULT_PORT = 8300


class BundleFolder(click.Path):
    """A folder of models. The word `shipped` stands for the folder that is installed with credstream."""

    def __init__(self) -> None:
        super().__init__(exists=True, file_okay=False)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "shipped" and not Path(value).exists():
            from ...models.part import SHIPPED

            value = str(SHIPPED)
        return super().convert(value, param, ctx)


def store_option(default: str = "credstream.db") -> Decorator:
    return option(
        "--store",
        default=default,
        metavar="FILE|URL",
        section=GENERAL,
        help="Use this SQLite file, or mongodb://HOST/DATABASE.",
    )


STORE = store_option()

TOPICS: Decorator = option(
    "--topic",
    "topics",
    multiple=True,
    metavar="NAME=TERM,TERM",
    help="Keep the posts that have one of these words, phrases, #hashtags or $cashtags, as the topic NAME. "
    "Repeat it for more topics.",
    default_text="keep every post, as the topic `all`",
)

_kafka = partial(option, section="Kafka")
_PEM_FILE = click.Path(exists=True, dir_okay=False)
KAFKA = with_options(
    _kafka(
        "--kafka",
        "kafka_hosts",
        metavar="HOST:PORT,...",
        help="Connect to these Kafka brokers.",
        default_text="no Kafka",
    ),
    _kafka(
        "--kafka-topic",
        metavar="NAME",
        help="Pass the posts through this Kafka topic.",
        default_text="the store's, or else one named after the store's id",
    ),
    _kafka(
        "--kafka-partitions",
        type=click.IntRange(1, 1024),
        default=4,
        metavar="N",
        help="Give a new Kafka topic N partitions.",
    ),
    _kafka(
        "--kafka-replicas",
        type=click.IntRange(1, 2**15 - 1),
        metavar="N",
        help="Give a new Kafka topic N replicas.",
        default_text="3, or fewer if there are fewer brokers",
    ),
    _kafka(
        "--kafka-security",
        type=click.Choice(["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"], case_sensitive=False),
        default="PLAINTEXT",
        help="Connect with this security protocol.",
    ),
    _kafka(
        "--kafka-ca-file",
        type=_PEM_FILE,
        help="Trust the certificate authority in this file.",
        default_text="those that the system trusts",
    ),
    _kafka("--kafka-cert-file", type=_PEM_FILE, help="Present this client certificate.", default_text="none"),
    _kafka(
        "--kafka-key-file",
        type=_PEM_FILE,
        help="Read the client certificate's private key from this file.",
        default_text="the certificate's file",
    ),
    _kafka(
        "--kafka-sasl-mechanism",
        type=click.Choice(["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"], case_sensitive=False),
        default="PLAIN",
        help="Log in with this SASL mechanism.",
    ),
    _kafka("--kafka-username", help="Log in as this user.", default_text="none"),
    _kafka(
        "--kafka-password",
        help="Log in with this password. It is safer to set CREDSTREAM_KAFKA_PASSWORD.",
        default_text="none",
    ),
    _kafka("--accept-loss", is_flag=True, help="Go on although Kafka lost messages that were never stored."),
)

_scoring = partial(option, section="Scores (the store remembers these)")
BUNDLE: Decorator = _scoring(
    "--bundle",
    type=BundleFolder(),
    metavar="FOLDER|shipped",
    help="Score with the models in this folder, or with those that come with credstream.",
    default_text="the store's, at first the shipped ones",
)


def _weight(name: str, lowest: float, of: str, first_value: float) -> Decorator:
    return _scoring(
        name,
        type=Number(lowest, 1e6),
        metavar="W",
        help=f"Give {of} this weight in credibility.",
        default_text=f"the store's, at first {first_value}",
    )


WEIGHTS = with_options(
    _weight("--alpha", 1e-6, "an account's focus and audience together", 0.5),
    _weight("--beta", 0, "audience, beside focus,", 0.3),
    _weight("--gamma", 0, "retweets", 0.5),
)
CONSUMERS = with_options(
    option(
        "--retention-days",
        type=Number(0, min_open=True),
        metavar="DAYS",
        help="Delete posts once they are this old.",
        default_text="keep all",
    ),
    BUNDLE,
    WEIGHTS,
    option(
        "--hang-timeout",
        type=Number(5),
        default=120.0,
        metavar="SECONDS",
        section=GENERAL,
        help="Restart a consumer or source that shows no sign of life for this long.",
    ),
)
_notices = partial(option, section="Notices")
NOTICES = with_options(
    _notices(
        "--notify",
        multiple=True,
        metavar="ADDRESS",
        help="Send notices of surges, new groups, fact checks and watches to this apprise address. Repeat it "
        "for more. It is safer to set CREDSTREAM_NOTIFY.",
        default_text="send nothing",
    ),
    _notices(
        "--watch",
        "watches",
        multiple=True,
        metavar="WORDS",
        help="Also send a notice of the posts that have these words, as --search finds them. Repeat it "
        "for more.",
        default_text="none",
    ),
    _notices(
        "--page-url",
        metavar="URL",
        help="Link notices to the page at this address.",
        default_text=f"this command's page, or else http://127.0.0.1:{DEFAULT_PORT}",
    ),
)
_LOGS = with_options(
    option(
        "--log-level",
        type=click.Choice(["debug", "info", "warning", "error"], case_sensitive=False),
        default="info",
        metavar="LEVEL",
        section=GENERAL,
        help="Log from this level up: debug, info, warning or error.",
    ),
    option(
        "--log-format",
        type=click.Choice(["text", "json"], case_sensitive=False),
        default="text",
        section=GENERAL,
        help="Write the log, on stderr, in this format.",
    ),
)


def web_options(default_port: int | None) -> Decorator:
    web = partial(option, section="Web server")
    return with_options(
        web(
            "--port",
            type=click.IntRange(0, 65535),
            default=default_port,
            metavar="N",
            help="Serve HTTP on this port. 0 picks a free one.",
            default_text=None if default_port else "no server",
        ),
        web("--host", default="127.0.0.1", metavar="ADDRESS", help="Listen on this address."),
        web(
            "--api-token",
            metavar="TOKEN",
            help="Show accounts and posts only to those who give this token. "
            "It is safer to set CREDSTREAM_API_TOKEN.",
            default_text="none, and they are shown only on a loopback --host",
        ),
    )


def with_settings(*options: Decorator) -> Decorator:
    """Adds these options and those of the log, and passes them to the command as `settings`."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def call(**arguments: Any) -> Any:
            from ...runtime.logs import configure_logs
            from ...runtime.process import share_heap_between_threads

            settings = _pop_settings(arguments)
            configure_logs(function.__name__, settings.log_level, settings.log_format)
            share_heap_between_threads()
            # A deployment's variables reach all roles, but only the analyst sends notices.
            if (settings.notify or settings.watches) and arguments.get("role", "analyse") == "analyse":
                from ..notices.options import check_options

                check_options(settings)
            return function(settings=settings, **arguments)

        return with_options(*options, _LOGS)(call)

    return decorate


def _pop_settings(arguments: dict[str, Any]) -> "Settings":
    """Takes every argument that is named like a field of `Settings`, whichever decorator declared it."""
    from ...runtime.settings import KafkaSettings, Settings

    kafka = pop_prefixed(arguments, "kafka_")
    given = {name: arguments.pop(name) for name in Settings.__struct_fields__ if name in arguments}
    if specs := given.get("topics"):
        from ...core.topics import parse_topic

        given["topics"] = tuple(map(parse_topic, specs))
    return Settings(**given, kafka=KafkaSettings(**kafka) if kafka.get("hosts") else None)
