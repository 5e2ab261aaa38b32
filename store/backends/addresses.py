"""Tells a MongoDB address from a file name, and checks it. No error repeats it: it may hold a password."""

import os
import re
from typing import NamedTuple
from urllib.parse import unquote_plus

from ...core.errors import CredstreamError

DEFAULT_DATABASE = "credstream"

_SCHEMES = ("mongodb://", "mongodb+srv://")
_ADDRESS = re.compile(
    r"mongodb(?:\+srv)?://(?:[^@/?]+@)?[^@/?]+(?:/(?P<database>[^@/?]*))?(?:\?(?P<options>.*))?", re.DOTALL
)
_MAY_HOLD_AN_AT = re.compile(r"(?:appName|authMechanismProperties|tls\w+File\w*)=", re.IGNORECASE)
# Any scheme, MongoDB's with a slip, or USER:PASSWORD@ after anything but the letter of a drive.
_MEANT_AS_ADDRESS = re.compile(r"://|^\W*mongo(?:db)?(?:\+srv)?(?::|//)|(?<!^[a-z]):.*@|^.:[^\\/].*@", re.I)


class MongoAddress(NamedTuple):
    database: str
    names_auth_source: bool


def is_mongodb(location: str) -> bool:
    """False for a file name. Raises for what looks like a mistyped address."""
    if location.startswith(_SCHEMES):
        return True
    if not location or (_MEANT_AS_ADDRESS.search(location) and not os.path.isfile(location)):  # noqa: PTH113
        raise CredstreamError("The store must be a file name, or an address that starts with mongodb://.")
    return False


def parse_mongodb(url: str) -> MongoAddress:
    """Refuses a stray @, with which the driver would take part of the password for a host or an option."""
    found = _ADDRESS.fullmatch(url)
    options = re.split("[&;]", found["options"] or "") if found else []
    if not found or any("@" in each and not _MAY_HOLD_AN_AT.match(each) for each in options):
        raise invalid_address()
    return MongoAddress(
        database=unquote_plus(found["database"] or "").partition(".")[0] or DEFAULT_DATABASE,
        names_auth_source=any(each.lower().startswith("authsource=") for each in options),
    )


def invalid_address(or_else: str = "") -> CredstreamError:
    return CredstreamError(
        f"The store's address is not valid{or_else}. "
        "Write it as mongodb://[USER:PASSWORD@]HOST[:PORT]/DATABASE, "
        "with the password percent-encoded: %40 for @, %2F for /, %3F for ? and %3A for a colon."
    )
