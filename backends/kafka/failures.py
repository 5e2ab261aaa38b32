"""Kafka's errors, as the two kinds that callers tell apart."""

from collections.abc import Iterator
from contextlib import contextmanager

from kafka import errors

from ...core.errors import BusUnavailable, CredstreamError
from .settings import KafkaSettings

_LASTING = (
    errors.AuthorizationError,
    errors.SaslAuthenticationFailedError,
    errors.UnsupportedSaslMechanismError,
    errors.InvalidSessionTimeoutError,
    errors.InvalidTopicError,
    errors.InvalidReplicationFactorError,
    errors.KafkaConfigurationError,
    errors.MessageSizeTooLargeError,
    errors.UnsupportedCodecError,
)


@contextmanager
def translating(settings: KafkaSettings) -> Iterator[None]:
    try:
        yield
    except _LASTING as error:
        raise CredstreamError(f"Kafka at {settings.hosts} refused: {error}") from error
    except (errors.KafkaError, OSError) as error:
        raise BusUnavailable(
            f"Cannot reach Kafka at {settings.hosts} ({type(error).__name__}). "
            "Check that it runs there, and that --kafka-security and the login match its listener."
        ) from error
