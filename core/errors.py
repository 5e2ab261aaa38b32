"""The errors that callers need to tell apart."""


class CredstreamError(Exception):
    """Something the user must put right. The message names the cause and the remedy."""

    exit_code = 1


class Unavailable(CredstreamError):
    """A server did not answer. The same work may succeed later."""

    dependency = "store"


class BusUnavailable(Unavailable):
    dependency = "bus"


class Fenced(Exception):
    """This transaction must not commit: another consumer has taken over its work, or has done it already."""


def refuse_newer_format(what: str, found: int, supported: int) -> None:
    if found > supported:
        raise CredstreamError(
            f"{what} has format {found}, but this credstream reads up to format {supported}. "
            "Upgrade credstream."
        )


class LimitExceeded(Exception):
    """The file passed a limit, so the rest of it is not read. The message is the reason."""
