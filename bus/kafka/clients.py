"""Connects kafka-python's clients, and translates their errors into credstream's."""

import ssl
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from queue import SimpleQueue
from typing import Any

from kafka import KafkaAdminClient, errors

from ...core.errors import BusUnavailable, CredstreamError
from ...runtime.settings import KafkaSettings

_PERMANENT_ERRORS = (
    errors.SaslAuthenticationFailedError,
    errors.UnsupportedSaslMechanismError,
    errors.InvalidSessionTimeoutError,
    errors.InvalidTopicError,
    errors.KafkaConfigurationError,
    errors.MessageSizeTooLargeError,
    errors.UnsupportedCodecError,
)
ACL_ADVICE = (
    "credstream needs ACLs for Read and Write on its topic, Create to make it, "
    "and Read on the groups that start with credstream-."
)


@contextmanager
def translate_errors(settings: KafkaSettings) -> Iterator[None]:
    """Raises BusUnavailable for errors that may pass, and CredstreamError for those the user must mend."""
    try:
        yield
    except errors.AuthorizationError as error:
        raise CredstreamError(f"Kafka at {settings.hosts} refused: {error}. {ACL_ADVICE}") from error
    except _PERMANENT_ERRORS as error:
        raise CredstreamError(f"Kafka at {settings.hosts} refused: {error}") from error
    except errors.BrokerResponseError as error:
        raise BusUnavailable(f"Kafka at {settings.hosts} answered with {type(error).__name__}.") from error
    except (errors.KafkaError, OSError) as error:
        raise BusUnavailable(
            f"Cannot reach Kafka at {settings.hosts} ({type(error).__name__}). "
            "Check that it runs there, and that --kafka-security and the login match its listener."
        ) from error


def connect(client_class: Any, settings: KafkaSettings, *topics: str, **options: Any) -> Any:
    _check_tls_files(settings)
    hosts = settings.hosts.replace(",", " ").split()
    if not hosts:
        raise CredstreamError("Write --kafka as HOST:PORT,HOST:PORT.")
    with translate_errors(settings):
        host = hosts[0] if len(hosts) == 1 else _first_to_answer(hosts, settings)
        return _start(client_class, *topics, bootstrap_servers=host, **_options(settings), **options)


def _first_to_answer(hosts: list[str], settings: KafkaSettings) -> str:
    """Returns the first host that answers.

    Given several hosts, kafka-python picks one at random, and times out if that broker is frozen.
    """
    outcomes: SimpleQueue[str | Exception] = SimpleQueue()

    def greet(host: str) -> None:
        try:
            _start(KafkaAdminClient, bootstrap_servers=host, **_options(settings)).close()
            outcomes.put(host)
        except Exception as error:
            outcomes.put(error)

    for host in hosts:
        threading.Thread(target=greet, args=[host], name="kafka", daemon=True).start()
    failures = []
    for _ in hosts:
        if isinstance(outcome := outcomes.get(), str):
            return outcome
        failures.append(outcome)
    # A broker's refusal explains more than a time-out does.
    raise next((each for each in failures if isinstance(each, _PERMANENT_ERRORS)), failures[0])


def _start(client_class: Any, *topics: str, **options: Any) -> Any:
    """Creates a client. If that fails, closes the network thread that kafka-python would leave running."""
    with ExitStack() as on_failure:

        def network(**config: Any) -> Any:
            # A frozen broker accepts connections, and never answers. This limit doubles with each failure.
            config["socket_connection_setup_timeout_ms"] = 3000
            made = client_class.DEFAULT_CONFIG["kafka_client"](**config)
            on_failure.callback(made.close)
            return made

        client = client_class(*topics, **options, kafka_client=network)
        on_failure.pop_all()
    return client


def _check_tls_files(settings: KafkaSettings) -> None:
    """Reports unusable TLS files now. kafka-python would report them as an unreachable broker."""
    if not settings.security.endswith("SSL"):
        return
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if settings.ca_file:
            context.load_verify_locations(settings.ca_file)
        if settings.cert_file:
            context.load_cert_chain(settings.cert_file, settings.key_file)
    except OSError as error:
        raise CredstreamError(
            f"--kafka-ca-file, --kafka-cert-file or --kafka-key-file is unusable: {error.strerror}"
        ) from error


def _options(settings: KafkaSettings) -> dict[str, Any]:
    return {
        "client_id": "credstream",
        "security_protocol": settings.security,
        "ssl_cafile": settings.ca_file,
        "ssl_certfile": settings.cert_file,
        "ssl_keyfile": settings.key_file,
        "sasl_mechanism": settings.sasl_mechanism if settings.security.startswith("SASL") else None,
        "sasl_plain_username": settings.username,
        "sasl_plain_password": settings.password,
        "bootstrap_timeout_ms": 4000,
        "request_timeout_ms": 10_000,
        "reconnect_backoff_max_ms": 1000,
    }
