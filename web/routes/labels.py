"""The user's labels. These are the only routes that write."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Path, Response

from ...core.labels import MAX_NOTE_LENGTH, VERDICTS, Kind, Label, Verdict
from ...queries.database import open_database
from ...queries.filter_options import FILTER_OPTIONS
from ...queries.filters import BadQuery, Filter
from ...queries.labels import save_label
from ...queries.posts.explanation import require_post
from ...queries.resolving import require_account
from ...store.base import Store
from ...store.labels import label_holders, remove_label
from ..api_guard import HEADERS
from ..api_schemas import responses
from .parameters import Runner, filtered

router = APIRouter()

Reader = Annotated[Filter, filtered(without=FILTER_OPTIONS)]
Subject = Annotated[str, Path(max_length=2048, description="An id, a handle or a link.")]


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


def _writable_id(store: Store, kind: Kind, typed: str, wanted: Filter) -> str:
    """The id of the subject to label. A reader may not label what it may not see."""
    if store.is_read_only:
        raise HTTPException(HTTPStatus.FORBIDDEN, "The server may only read this store.", HEADERS)
    if kind == "post":
        with open_database(store) as db:
            post_id: str = require_post(db, typed, wanted)["id"]
        return label_holders(store, [post_id])[post_id]
    return require_account(store, typed, public=wanted.public).id
