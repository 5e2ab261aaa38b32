"""What the page needs to know about the server itself."""

import shlex
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response
from msgspec import Meta, Struct

from ...queries.score_meanings import MEANINGS, Meaning
from ...store.backends.addresses import is_mongodb
from ..api_schemas import responses
from ..open_pages import OpenPages
from ..query_runner import as_json

router = APIRouter()


class State(Struct):
    replay: Annotated[Literal["running", "ended"] | None, Meta(description="Null unless a replay serves.")]
    store: Annotated[str, Meta(description="What to give as `--store`, or STORE if that is a secret.")]


async def _store_argument(request: Request) -> str:
    """The store's address for the commands that the page suggests, or STORE if it may be a secret."""
    location: str = request.app.state.store
    with suppress(HTTPException):
        await request.app.state.guard.accounts_and_posts(request, None)
        if not is_mongodb(location):
            return shlex.quote(str(Path(location).expanduser().absolute()))
        if "@" not in location and "password" not in location.lower():
            return shlex.quote(location)
    return "STORE"


@router.get("/state", responses=responses(State))
async def state(
    request: Request,
    waiting: Annotated[bool, Query(description="Keeps a replay's server up a little longer.")] = False,
) -> Response:
    """Whether a replay is running, and which store is served."""
    open_pages: OpenPages | None = request.app.state.open_pages
    store = await _store_argument(request)
    if not open_pages:
        return as_json(State(None, store))
    if waiting:
        open_pages.note_waiting_page()
    return as_json(State("ended" if open_pages.has_ended else "running", store))


@router.get("/meanings", responses=responses(list[Meaning]))
async def meanings() -> Response:
    """What each score says, and what it does not."""
    return as_json(MEANINGS)
