"""Runs the routes' queries on the store, and turns their results and failures into responses."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from http import HTTPStatus
from tempfile import TemporaryFile
from typing import IO

import msgspec
from fastapi import HTTPException, Response
from fastapi.responses import StreamingResponse

from ..core.errors import CredstreamError
from ..core.snapshot import Snapshot
from ..queries.database import Database, open_database
from ..queries.exports.arrow import write_csv
from ..queries.exports.given_ids import with_given_ids
from ..queries.filters import BadQuery
from ..queries.resolving import NotFound
from ..queries.rows import Rows
from ..store.base import Store
from ..store.opening import open_store
from ..store.reading import SeveralMatches
from ..store.slices import NotAnalysed
from ..store.snapshots import is_current
from .api_guard import HEADERS
from .open_pages import OpenPages

log = logging.getLogger(__name__)

_LOCK_TIMEOUT_SECONDS = 5.0
_CHUNK_BYTES = 2**18
_SMALL_STORE_POSTS = 20_000
_SNAPSHOT_LIFE = 20
"""A large store's snapshot is cached for this many times as long as the request that made it took."""


def as_json(answer: object) -> Response:
    return Response(msgspec.json.encode(answer), 200, HEADERS, "application/json")


class QueryRunner:
    """Runs queries one at a time on one connection."""

    def __init__(self, location: str, open_pages: OpenPages | None) -> None:
        self._location, self._open_pages = location, open_pages
        self._lock = threading.Lock()
        self._store: Store | None = None
        self._snapshot: Snapshot | None = None
        self._snapshot_expires = 0.0
        self._last_problem = ""

    def on_store(self, work: Callable[[Store], object]) -> Response:
        """For work that writes."""
        with self._using_the_store() as store:
            return as_json(work(store))

    def ask(self, query: Callable[[Database], object]) -> Response:
        with self._using_the_store() as store, open_database(store) as db, self._caching_the_snapshot(db):
            return as_json(query(db))

    def download(self, name: str, select: Callable[[Database], Rows]) -> Response:
        """Writes a download to a temporary file first, so that a failure gives an error and not half a file.

        It uses a connection of its own, since it may take long.
        """
        with ExitStack() as closed_on_failure:
            file = closed_on_failure.enter_context(TemporaryFile())
            with (
                self.explaining_failures(),
                open_store(self._location) as store,
                open_database(store, may_spill=True) as db,
            ):
                write_csv(with_given_ids(select(db)), file)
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
            self._store = self._snapshot = None

    @contextmanager
    def _using_the_store(self) -> Iterator[Store]:
        if not self._lock.acquire(timeout=_LOCK_TIMEOUT_SECONDS):
            raise _unavailable()
        try:
            with self.explaining_failures():
                self._store = self._store or open_store(self._location)
                yield self._store
        finally:
            self._lock.release()

    @contextmanager
    def _caching_the_snapshot(self, db: Database) -> Iterator[None]:
        """A large store's means may be some seconds old, except once a replay has ended.

        Otherwise each request would read every account again while posts arrive.
        """
        started = time.monotonic()
        is_recent = started < self._snapshot_expires and not (self._open_pages and self._open_pages.has_ended)
        if self._snapshot and (is_recent or is_current(db.store, self._snapshot)):
            db.snapshot = self._snapshot
        yield
        used = vars(db).get("snapshot")  # `db.snapshot` would compute one that the query did not need.
        if used and used is not self._snapshot:
            is_large = sum(topic.posts for topic in used.topics) > _SMALL_STORE_POSTS
            life = _SNAPSHOT_LIFE * (time.monotonic() - started) if is_large else 0.0
            self._snapshot, self._snapshot_expires = used, started + life

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except NotFound as error:
            raise HTTPException(HTTPStatus.NOT_FOUND, str(error), HEADERS) from None
        except (BadQuery, SeveralMatches) as error:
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
