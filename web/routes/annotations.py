"""The user's changes to stories and groups."""

from typing import Annotated

from fastapi import APIRouter, Body, Path, Query, Response
from msgspec import Struct

from ...queries.annotations import (
    AnnotationRow,
    Change,
    Changed,
    annotate,
    list_annotations,
    undo_annotations,
)
from ...queries.database import Database
from ...store.base import Store
from ..api_schemas import responses
from .labels import Reader, require_writable
from .parameters import Limit, Offset, Runner

router = APIRouter()

_Text = Annotated[str | None, Body(description="An empty text removes it.")]


class AnnotationPage(Struct):
    total: int
    annotations: list[AnnotationRow]


@router.get("/annotations", responses=responses(AnnotationPage))
def annotations(
    runner: Runner,
    reader: Reader,
    subject: Annotated[str | None, Query(max_length=100, description="A story's or a group's id.")] = None,
    offset: Offset = 0,
    limit: Limit = 20,
) -> Response:
    """Your annotations, the newest first."""

    def select(db: Database) -> AnnotationPage:
        rows = list_annotations(db, subject, public=reader.public)
        return AnnotationPage(len(rows), rows[offset : offset + limit])

    return runner.ask(select)


@router.post("/annotations", responses=responses(Changed))
def post_annotations(
    runner: Runner,
    reader: Reader,
    subject: Annotated[str, Body(max_length=100, description="A story's or a group's id.")],
    title: _Text = None,
    verdict: _Text = None,
    note: _Text = None,
    hidden: Annotated[bool | None, Body(description="Whether lists and notices leave it out.")] = None,
    join: Annotated[str | None, Body(max_length=100, description="Another story's id.")] = None,
    take_out: Annotated[str | None, Body(max_length=2048, description="A post's id or link.")] = None,
) -> Response:
    """Changes a story or a group. `title`, `join` and `take_out` are only for a story."""

    def write(store: Store) -> Changed:
        require_writable(store)
        change = Change(title, verdict, note, hidden, join, take_out)
        return annotate(store, subject, change, public=reader.public)

    return runner.on_store(write)


@router.delete("/annotations/{annotation_id}", responses=responses(None))
def delete_annotation(runner: Runner, annotation_id: Annotated[str, Path(max_length=64)]) -> Response:
    """Undoes an annotation. An earlier title, verdict or note then shows again."""

    def write(store: Store) -> None:
        require_writable(store)
        undo_annotations(store, [annotation_id])

    return runner.on_store(write)
