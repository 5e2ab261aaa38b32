"""Connects to MongoDB, and sorts the driver's errors into temporary and permanent ones."""

import atexit
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import pymongo
from pymongo import errors
from pymongo.read_concern import ReadConcern
from pymongo.synchronous import monitor

from ...core.errors import CredstreamError, Unavailable
from ..base import Conflict
from .addresses import invalid_address, parse_mongodb

log = logging.getLogger(__name__)

ABANDONED_AFTER = 4.0
"""A transaction that has been silent for this many seconds belongs to a dead or frozen client."""
_UNAUTHORIZED, _AUTHENTICATION_FAILED, _DUPLICATE_KEY, _ATLAS_ERROR = 13, 18, 11000, 8000
# The request itself is refused: a bad value, type, command, option or name, or too large a document.
_LASTING = {2, 9, 14, 20, 59, 72, 73, 121, 10334}
_CHECK_SERVER = "Check that it runs there, and that its replica set has a primary (rs.initiate() starts one)."
_CHECK_TLS = "TLS failed: check that the server uses it, and that tlsCAFile fits its certificate."

# At exit, pymongo waits up to half a second for its sleeping monitor threads, which doubles the time of a
# short command. They are daemon threads and hold no data.
if _join_monitors := getattr(monitor, "_shutdown_resources", None):
    atexit.unregister(_join_monitors)


class _LoginRefused(CredstreamError):
    pass


class Connection:
    def __init__(self, url: str) -> None:
        address = parse_mongodb(url)
        self._database_name = address.database
        # The server lists this name with each transaction, which tells this store's from others.
        self._app_name = f"credstream:{address.database}"
        try:
            self._open(url)
        except _LoginRefused:
            if address.names_auth_source or address.database == "admin":
                raise
            # The driver looks for the user in the address's database, but most are made in `admin`.
            self._open(url, authSource="admin")

    def close(self) -> None:
        self.client.close()

    def end_abandoned_transactions(self, waited: float) -> None:
        """Ends this store's idle transactions. The server would keep a dead client's locks for a minute."""
        if waited < ABANDONED_AFTER / 2:
            return
        with suppress(errors.PyMongoError):
            if sessions := self._abandoned_sessions():
                self.client.admin.command("killSessions", sessions)

    @contextmanager
    def translating(self) -> Iterator[None]:
        try:
            yield
        except errors.ServerSelectionTimeoutError as error:
            advice = _CHECK_TLS if "SSL" in str(error) else _CHECK_SERVER
            raise Unavailable(f"Cannot reach {self.name}. {advice}") from error
        except errors.ConnectionFailure as error:
            raise Unavailable(f"Lost the connection to {self.name}.") from error
        except errors.OperationFailure as error:
            raise self._meaning_of(error) from error

    def _open(self, url: str, **options: Any) -> None:
        try:
            self.client: pymongo.MongoClient[dict[str, Any]] = pymongo.MongoClient(
                url,
                appname=self._app_name,
                w="majority",
                readPreference="primary",
                serverSelectionTimeoutMS=4000,
                connectTimeoutMS=4000,
                socketTimeoutMS=20_000,
                **options,
            )
            # A snapshot has only what a majority has. It must not lack what a plain read has just seen.
            self.database = self.client.get_database(
                self._database_name, read_concern=ReadConcern("majority")
            )
        except OSError as error:
            raise CredstreamError(
                f"A TLS file in the store's address cannot be used. {error.strerror}"
            ) from None
        except (errors.PyMongoError, ValueError):
            # The driver's message may quote part of the password.
            raise invalid_address(", or its host is unknown") from None
        hosts = ",".join(
            f"{host}:{port}" for host, port in self.client.topology_description.server_descriptions()
        )
        self.name = f"MongoDB at {hosts}/{self.database.name}"
        try:
            self._require_transactions()
        except CredstreamError:
            self.close()
            raise

    def _require_transactions(self) -> None:
        try:
            with self.translating():
                hello = self.client.admin.command("hello")
        except errors.ConfigurationError as error:  # such as a server that is too old
            raise CredstreamError(f"Cannot use {self.name}: {error}") from error
        self._asks_shards = hello.get("msg") == "isdbgrid"
        if "setName" not in hello and not self._asks_shards:
            raise CredstreamError(
                f"{self.name} is not a replica set, and credstream needs transactions. "
                "Start mongod with --replSet rs0, then run rs.initiate() in mongosh. One member is enough."
            )

    def _abandoned_sessions(self) -> list[dict[str, Any]]:
        # Only the shards know of every mongos's transactions, and they do not list them as this user's.
        scope = {"allUsers": True} if self._asks_shards else {"localOps": True}
        abandoned = {
            "appName": self._app_name,
            "active": False,
            "transaction.timeInactiveMicros": {"$gt": ABANDONED_AFTER * 1e6},
        }
        try:
            found = self.client.admin.aggregate(
                [{"$currentOp": {"idleSessions": True, **scope}}, {"$match": abandoned}]
            )
            return [{"id": operation["lsid"]["id"]} for operation in found]
        except errors.OperationFailure as error:
            if error.code != _UNAUTHORIZED or not self._asks_shards:
                raise
        self._asks_shards = False
        log.warning(
            "Another transaction is in the way at %s, and this user lacks the inprog privilege. If its "
            "client died and used another mongos, it stays for the server's transactionLifetimeLimitSeconds.",
            self.name,
        )
        return self._abandoned_sessions()

    def _meaning_of(self, error: errors.OperationFailure) -> CredstreamError:
        """Our own error for a failure. The server's message may quote a post, so it is not passed on."""
        details = error.details or {}
        # Atlas's shared tiers refuse everything under one code.
        from_atlas = details.get("errmsg", "").lower() if error.code == _ATLAS_ERROR else ""
        if error.code == _AUTHENTICATION_FAILED or "authentication failed" in from_atlas:
            return _LoginRefused(
                f"At {self.name}, credstream was not let in. Check the user and password. For a user "
                f"made in neither {self.database.name} nor admin, add ?authSource=DATABASE to the address."
            )
        if error.code == _UNAUTHORIZED or "not allowed to do action" in from_atlas:
            return CredstreamError(
                f"At {self.name}, credstream is not allowed to do this. "
                f"It needs a user with the role readWrite on {self.database.name}."
            )
        if "over your space quota" in from_atlas:
            return CredstreamError(f"{self.name} is over its space quota. Free some, or take a larger tier.")
        if error.has_error_label("TransientTransactionError") or _is_duplicate(details):
            return Conflict(f"Another transaction is in the way at {self.name}.")
        kind = CredstreamError if error.code in _LASTING or "not allowed" in from_atlas else Unavailable
        return kind(f"{self.name} failed with {details.get('codeName', error.code)}.")


def _is_duplicate(details: Mapping[str, Any]) -> bool:
    return any(each["code"] == _DUPLICATE_KEY for each in details.get("writeErrors", ()))
