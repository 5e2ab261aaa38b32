"""Runs the routes' queries on the store, and turns their results and failures into responses."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from http import HTTPStatus
from tempfile import TemporaryFile
from typing import IO

import msgspec
from fastapi import HTTPException, Response
from fastapi.responses import StreamingResponse

from ..core.errors import CredstreamError
from ..queries.columns import Columns
from ..queries.database import Database, open_database
from ..queries.exports.arrow import write_csv
from ..queries.exports.rows import Rows
from ..queries.filters import BadQuery
from ..queries.resolving import NotFound
from ..store.analyses.post_segments import NotAnalysed
from ..store.base import Store
from ..store.opening import open_store
from ..store.snapshots import is_current
from .api_guard import HEADERS
from .audience import Audience

log = logging.getLogger(__name__)

_LOCK_TIMEOUT_SECONDS = 5.0
_CHUNK_BYTES = 2**18


def as_json(answer: object) -> Response:
    return Response(msgspec.json.encode(answer), 200, HEADERS, "application/json")


class QueryRunner:
    """Runs queries one at a time on one connection, so that they share the columns that were read."""

    def __init__(self, location: str, audience: Audience | None) -> None:
        self._location, self._audience = location, audience
        self._lock = threading.Lock()
        self._store: Store | None = None
        self._columns: Columns | None = None
        self._last_problem = ""

    def json(self, query: Callable[[Columns], object]) -> Response:
        if not self._lock.acquire(timeout=_LOCK_TIMEOUT_SECONDS):
            raise _unavailable()
        try:
            with self._explaining_failures():
                return as_json(query(self._renewed_columns()))
        finally:
            self._lock.release()

    def ask(self, query: Callable[[Database], object]) -> Response:
        if not self._lock.acquire(timeout=_LOCK_TIMEOUT_SECONDS):
            raise _unavailable()
        try:
            with self._explaining_failures():
                self._store = self._store or open_store(self._location)
                with open_database(self._store) as database:
                    return as_json(query(database))
        finally:
            self._lock.release()

    def csv(self, name: str, select: Callable[[Columns], Rows]) -> Response:
        """Writes a download to a temporary file first, so that a failure gives an error and not half a file.

        It uses a connection of its own, since it may take long.
        """
        with ExitStack() as closed_on_failure:
            file = closed_on_failure.enter_context(TemporaryFile())
            with self._explaining_failures(), open_store(self._location) as store:
                write_csv(select(Columns(store)), file)
            closed_on_failure.pop_all()
        about = {
            "Content-Disposition": f'attachment; filename="{name}.csv"',
            "Content-Length": str(file.tell()),
        }
        return StreamingResponse(_chunks(file), 200, HEADERS | about, "text/csv")

    def close(self) -> None:
        with self._lock:
            if self._store:
                self._store.close()
            self._store = self._columns = None

    def _renewed_columns(self) -> Columns:
        """A large store's columns may be some seconds old, except once a replay has ended."""
        self._store = self._store or open_store(self._location)
        is_final = self._audience and self._audience.has_ended
        if self._columns and (not is_final or is_current(self._store, self._columns.snapshot)):
            self._columns = self._columns.renewed()
        else:
            self._columns = Columns(self._store)
        return self._columns

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except NotFound as error:
            raise HTTPException(HTTPStatus.NOT_FOUND, str(error), HEADERS) from None
        except BadQuery as error:
            raise HTTPException(HTTPStatus.BAD_REQUEST, str(error), HEADERS) from None
        except NotAnalysed as error:
            raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, str(error), HEADERS) from None
        except CredstreamError as error:
            # The message names the store's address, which is for the operator and not for every caller.
            if str(error) != self._last_problem:
                log.warning("%s", error)
            self._last_problem = str(error)
            raise _unavailable() from None


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk


def _unavailable() -> HTTPException:
    detail = "The store does not answer. The server's log has the cause."
    return HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, detail, HEADERS | {"Retry-After": "5"})
