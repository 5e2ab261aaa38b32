"""The user's labels on posts and accounts."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Path, Response
from msgspec import Struct

from ...core.labels import MAX_NOTE_LENGTH, VERDICTS, Kind, Label, Verdict
from ...queries.accounts.rows import ProfileRow, profile_rows
from ...queries.database import Database, open_database
from ...queries.filter_options import FILTER_OPTIONS
from ...queries.filters import BadQuery, Filter
from ...queries.labels import label_table, save_label
from ...queries.posts.explanation import require_post
from ...queries.resolving import require_account
from ...store.base import Store
from ...store.labels import label_holders, remove_label
from ..api_guard import HEADERS
from ..api_schemas import responses
from .parameters import Limit, Offset, Runner, filtered

router = APIRouter()

Reader = Annotated[Filter, filtered(without=FILTER_OPTIONS)]
Subject = Annotated[str, Path(max_length=2048, description="An id, a handle or a link.")]


class LabelledAccounts(Struct):
    total: int
    accounts: list[ProfileRow]


@router.get("/labels/account", responses=responses(LabelledAccounts))
def labelled_accounts(runner: Runner, reader: Reader, offset: Offset = 0, limit: Limit = 20) -> Response:
    """The labelled accounts of all topics, by handle."""

    def select(db: Database) -> LabelledAccounts:
        keys = db.table(f"""
            SELECT key FROM accounts JOIN {label_table(db, "account")} USING (key)
            WHERE {db.shown_to(reader.public, "key")} ORDER BY lower(handle), key
        """)[0]
        page = keys[offset : offset + limit].to_pylist()
        return LabelledAccounts(len(keys), profile_rows(db, page, public=reader.public))

    return runner.ask(select)


@router.put("/labels/{kind}/{subject:path}", responses=responses(Label))
def put_label(
    runner: Runner,
    reader: Reader,
    kind: Kind,
    subject: Subject,
    label: Annotated[Verdict, Body()],
    note: Annotated[str | None, Body(max_length=MAX_NOTE_LENGTH)] = None,
) -> Response:
    """Labels a post `trusted` or `untrusted`, or an account `genuine` or `bot`."""

    def write(store: Store) -> Label:
        if label not in VERDICTS[kind]:
            raise BadQuery(f"Label the {kind} {' or '.join(VERDICTS[kind])}.")
        return save_label(store, kind, _writable_id(store, kind, subject, reader), label, note)

    return runner.on_store(write)


@router.delete("/labels/{kind}/{subject:path}", responses=responses(None))
def delete_label(runner: Runner, reader: Reader, kind: Kind, subject: Subject) -> Response:
    """Removes a label."""
    return runner.on_store(
        lambda store: remove_label(store, kind, _writable_id(store, kind, subject, reader))
    )


def require_writable(store: Store) -> None:
    if store.is_read_only:
        raise HTTPException(HTTPStatus.FORBIDDEN, "The server may only read this store.", HEADERS)


def _writable_id(store: Store, kind: Kind, typed: str, wanted: Filter) -> str:
    """The id of the subject to label. A reader may not label what it may not see."""
    require_writable(store)
    if kind == "post":
        with open_database(store) as db:
            post_id: str = require_post(db, typed, wanted)["id"]
        return label_holders(store, [post_id])[post_id]
    return require_account(store, typed, public=wanted.public).id
