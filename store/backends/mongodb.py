"""The store as a MongoDB database: one collection for each table."""

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import islice, zip_longest
from typing import Any, cast

import msgspec
import pymongo
from bson.min_key import MinKey
from bson.timestamp import Timestamp
from pymongo.change_stream import ChangeStream
from pymongo.client_session import ClientSession
from pymongo.read_concern import ReadConcern

from ...core.errors import CredstreamError
from ...core.scores import AccountScores, PostScores
from ...core.values import converted, with_names
from ...runtime.threads import in_background
from ..base import Drafts, Page, Store
from ..schema import ACCOUNTS, INFO, POSTS, ROWS_PER_SCORE_PAGE, SCORE_PAGES, TABLES, Index, R, Table
from .mongodb_connection import Connection

_NAMESPACE_NOT_FOUND, _INDEX_NOT_FOUND, _NAMESPACE_EXISTS = 26, 27, 48
_DRAFT = "draft_of_"
_READY = "drafts_are_ready"
"""The new `info` has this name from when all drafts are whole until all have been renamed."""
_INDEX_SECONDS = 24 * 3600  # in place of the time-out of ordinary requests
_EVENTS_PER_PAGE = 2000
_IDS_PER_QUERY = 20_000
_Document = dict[str, Any]


class MongoStore(Store):
    rows_per_query = 40
    has_score_views = True

    def __init__(self, url: str) -> None:
        self._connection = connection = Connection(url)
        self._db, self._translating, self.name = connection.database, connection.translating, connection.name
        self._session: ClientSession | None = None
        self._last_write: Future[None] | None = None
        try:
            self._finish_replacing()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """By default, a server keeps a snapshot for five minutes."""
        if self._session:
            yield
            return
        with self._translating():
            session = self._connection.client.start_session(snapshot=True)
        with session as self._session:
            try:
                yield
            finally:
                self._session = None

    def dump(self, tables: Sequence[Table[Any]]) -> Iterator[Page]:
        """Scans the tables, then replays what changed meanwhile.

        A server's snapshot lasts only five minutes.
        """
        started = self._cluster_time()
        yield from (Page(table, records) for table in tables for records in self.scan(table))
        if (ended := self._cluster_time()) == started:
            return
        watched = [{"$match": {"ns.coll": {"$in": [table.name for table in tables]}}}]
        with (
            self._translating(),
            self._db.watch(watched, start_at_operation_time=started, max_await_time_ms=100) as stream,
        ):
            events = _events_until(stream, ended)
            while some := list(islice(events, _EVENTS_PER_PAGE)):
                for table in tables:
                    yield _page_of(table, [event for event in some if event["ns"]["coll"] == table.name])

    def get(self, table: Table[R], ids: Collection[str]) -> dict[str, R]:
        return {record.id: record for record in self.find(table, ("id",), ids)}

    def between(self, table: Table[R], start: str, end: str, limit: int) -> list[R]:
        return self._select(table, {"_id": {"$gte": start, "$lt": end}}, sort=[("_id", 1)], limit=limit)

    def find(self, table: Table[R], index: Index, values: Collection[Any], limit: int = 0) -> list[R]:
        found: list[R] = []
        for some in _chunks(values):
            found += self._select(
                table, {_field(index[0]): {"$in": some}}, limit=limit and limit - len(found)
            )
            if 0 < limit <= len(found):
                break
        return found

    def first(
        self, table: Table[R], index: Index, limit: int, start: Sequence[Any], end: Sequence[Any]
    ) -> list[R]:
        if tuple(start) >= tuple(end):  # The server refuses an empty range.
            return []
        return self._along(table, index, 1, limit, min=_bound(index, start), max=_bound(index, end))

    def last(self, table: Table[R], index: Index, limit: int, upto: Sequence[Any] = ()) -> list[R]:
        if not upto:
            return self._along(table, index, -1, limit)[::-1]
        beyond = [*upto[:-1], upto[-1] + "\x01"]  # the upper bound is exclusive
        return self._along(table, index, -1, limit, min=_bound(index, upto[:1]), max=_bound(index, beyond))[
            ::-1
        ]

    def insert(self, table: Table[R], records: Collection[R]) -> None:
        if records:
            self._write(partial(self._db[table.name].insert_many, _documents(table, records)))

    def put(self, table: Table[R], records: Collection[R]) -> None:
        if records:
            writes = [
                pymongo.ReplaceOne({"_id": each["_id"]}, each, upsert=True)
                for each in _documents(table, records)
            ]
            self._write(partial(self._db[table.name].bulk_write, writes))

    def delete(self, table: Table[R], ids: Collection[str]) -> int:
        return sum(self._delete(table, {"$in": some}) for some in _chunks(ids))

    def delete_between(self, table: Table[R], start: str, end: str) -> None:
        self._delete(table, {"$gte": start, "$lt": end})

    def estimate(self, table: Table[R]) -> int:
        with self._translating():
            return self._db[table.name].estimated_document_count()

    def create_tables(self, tables: Sequence[Table[Any]] = TABLES, *, with_indexes: bool = True) -> None:
        with self._translating(), pymongo.timeout(_INDEX_SECONDS):
            for table in tables:
                self._db.command("create", table.name, allowable_errors=[_NAMESPACE_EXISTS])
                if with_indexes and table.indexes:
                    self._db[table.name].create_indexes(
                        [pymongo.IndexModel(_keys(i), partialFilterExpression=_has(i)) for i in table.indexes]
                    )

    def create_score_views(self) -> None:
        for name, table, scores in (
            ("post_scores", POSTS, PostScores),
            ("account_scores", ACCOUNTS, AccountScores),
        ):
            pipeline = _score_view(SCORE_PAGES[table.name].name, scores.__struct_fields__)
            with self._translating():
                self._db.command(
                    "create", name, viewOn=table.name, pipeline=pipeline, allowable_errors=[_NAMESPACE_EXISTS]
                )

    def drop_indexes(self, table: Table[R]) -> None:
        names = {"_".join(f"{field}_1" for field, _ in _keys(index)) for index in table.indexes}
        with self._translating():
            for name in names:  # by name, so that the user's own indexes stay
                self._db.command("dropIndexes", table.name, index=name, allowable_errors=[_INDEX_NOT_FOUND])

    def drop_table(self, table: Table[R]) -> None:
        with self._translating():
            self._db.drop_collection(table.name)

    @contextmanager
    def replacing(self, tables: Sequence[Table[Any]]) -> Iterator[Drafts]:
        """A transaction cannot be that large, so the drafts are collections of their own, and are renamed."""
        self._drop_drafts()  # of an attempt that was killed
        try:
            yield {table.name: replace(table, name=_DRAFT + table.name) for table in tables}
        except BaseException:
            with suppress(CredstreamError):
                self._drop_drafts()
            raise
        self._rename(_DRAFT + INFO.name, _READY)
        self._finish_replacing()

    def has_table(self, table: Table[R]) -> bool:
        with self._translating():
            return bool(self._db.list_collection_names(filter={"name": table.name}))

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._translating(), self._connection.client.start_session() as self._session:
            try:
                with self._session.start_transaction(ReadConcern("snapshot")):
                    try:
                        yield
                    finally:
                        self._await_writes()
            finally:
                self._session = self._last_write = None

    def _write(self, send: Callable[..., object]) -> None:
        """In a transaction, it returns at once, so that the caller and the server work side by side.

        The writes are sent in order. The next read, or the commit, waits for them and raises their error.
        """
        session, previous = self._session, self._last_write

        def write() -> None:
            if previous:
                previous.result()
            with self._translating():
                send(session=session)

        if session and session.in_transaction:
            self._last_write = in_background("write", write)
        else:
            write()

    def _await_writes(self) -> None:
        if self._last_write:
            self._last_write.result()

    def _end_abandoned_transactions(self, waited: float) -> None:
        self._connection.end_abandoned_transactions(waited)

    def _finish_replacing(self) -> None:
        if self._collections(f"^{_READY}$"):
            for name in self._collections(f"^{_DRAFT}"):
                self._rename(name, name.removeprefix(_DRAFT))
            self._rename(_READY, INFO.name)

    def _drop_drafts(self) -> None:
        for name in self._collections(f"^{_DRAFT}"):
            with self._translating():
                self._db.drop_collection(name)

    def _collections(self, pattern: str) -> list[str]:
        with self._translating():
            return self._db.list_collection_names(filter={"name": {"$regex": pattern}})

    def _rename(self, old: str, new: str) -> None:
        with self._translating():
            self._connection.client.admin.command(
                "renameCollection",
                f"{self._db.name}.{old}",
                to=f"{self._db.name}.{new}",
                dropTarget=True,
                writeConcern={"w": "majority"},
                allowable_errors=[_NAMESPACE_NOT_FOUND],  # Another client has done it.
            )

    def _cluster_time(self) -> Any:
        with self._translating():
            return self._db.command("ping")["operationTime"]

    def _along(self, table: Table[R], index: Index, way: int, limit: int, **bounds: _Document) -> list[R]:
        order = [(field, way) for field, _ in _keys(index)]
        return self._select(table, _has(index), sort=order, hint=_keys(index), limit=limit, **bounds)

    def _select(self, table: Table[R], query: _Document, **options: Any) -> list[R]:
        options["projection"] = table.only
        self._await_writes()
        with self._translating():
            cursor = self._db[table.name].find(query, session=self._session, batch_size=100_000, **options)
            return _records(table, cursor.to_list())

    def _delete(self, table: Table[R], ids: _Document) -> int:
        self._await_writes()
        with self._translating():
            return self._db[table.name].delete_many({"_id": ids}, session=self._session).deleted_count


def _score_view(pages: str, names: Sequence[str]) -> list[_Document]:
    """Looks each document's row up in its page of scores. So a search by `_id` still uses the index."""
    values = {name: {"$arrayElemAt": [f"$page.columns.{name}", "$place"]} for name in names}
    return [
        {"$match": {"row": {"$exists": True}}},
        {"$project": {"row": 1, "number": {"$floor": {"$divide": ["$row", ROWS_PER_SCORE_PAGE]}}}},
        {"$lookup": {"from": pages, "localField": "number", "foreignField": "number", "as": "page"}},
        {"$unwind": "$page"},
        {"$set": {"place": {"$indexOfArray": ["$page.columns.row", "$row"]}}},
        {"$match": {"place": {"$gte": 0}}},
        {"$project": {name: {"$ifNull": [value, "$$REMOVE"]} for name, value in values.items()}},
    ]


def _field(name: str) -> str:
    return "_id" if name == "id" else name


def _keys(index: Index) -> list[tuple[str, int]]:
    return [(_field(name), 1) for name in index]


def _has(index: Index) -> _Document:
    return {_field(index[0]): {"$exists": True}}


def _bound(index: Index, values: Sequence[Any]) -> _Document:
    return {str(key): value for key, value in zip_longest(map(_field, index), values, fillvalue=MinKey())}


def _events_until(stream: ChangeStream[_Document], end: Timestamp) -> Iterator[_Document]:
    """The change events up to a time. A transaction's events share one time, so none is cut in half."""
    while True:
        event = stream.try_next()
        if event and event["clusterTime"] <= end:
            yield event
        # An empty answer is not yet the end. The token's first bytes say which time the stream has reached.
        elif (
            event or int(cast(_Document, stream.resume_token)["_data"][2:18], 16) >= end.time << 32 | end.inc
        ):
            return


def _page_of(table: Table[R], events: list[_Document]) -> Page:
    # credstream only inserts, replaces and deletes, and the first two come with the whole document.
    whole = (event for event in events if event["operationType"] in ("insert", "replace", "delete"))
    latest = {event["documentKey"]["_id"]: event.get("fullDocument") for event in whole}
    deleted = [record_id for record_id, document in latest.items() if document is None]
    return Page(table, _records(table, list(filter(None, latest.values()))), deleted, is_first_pass=False)


def _records(table: Table[R], documents: list[_Document]) -> list[R]:
    for document in documents:
        document["id"] = document["_id"]
    listed = list[table.record]  # type: ignore[name-defined]
    return converted(
        msgspec.convert(documents, with_names(listed)) if table.is_positional else documents, listed
    )


def _chunks(values: Collection[Any]) -> Iterator[list[Any]]:
    listed = list(values)
    return (listed[start : start + _IDS_PER_QUERY] for start in range(0, len(listed), _IDS_PER_QUERY))


def _documents(table: Table[R], records: Collection[R]) -> list[_Document]:
    listed = list(records)
    if table.is_positional:
        listed = converted(listed, with_names(list[table.record]))  # type: ignore[name-defined]
    documents: list[_Document] = msgspec.to_builtins(listed, builtin_types=(bytes,))
    for document in documents:
        document["_id"] = document.pop("id")
    return documents
