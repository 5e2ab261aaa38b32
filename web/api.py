"""Mounts the routes of the JSON API, each behind its access check, and serves the page's files."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Response

from ..core.annotations import MAX_LENGTHS
from ..core.labels import MAX_NOTE_LENGTH, VERDICTS
from ..queries.score_meanings import (
    CLASS_NAMES,
    FEW_RETWEETERS,
    LOW_AUTHENTICITY,
    LOW_TRUST,
    UNCLEAR_AUTHENTICITY,
)
from ..runtime.settings import Settings
from .api_guard import HEADERS, Guard
from .api_schemas import add_schemas
from .audience import Audience
from .query_runner import QueryRunner
from .routes import accounts, annotations, groups, labels, links, posts, state, stories, topics

_STATIC = Path(__file__).with_name("static")
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_CONSTANTS = {
    "CLASS_NAMES": CLASS_NAMES,
    "FEW_RETWEETERS": FEW_RETWEETERS,
    "LOW_AUTHENTICITY": LOW_AUTHENTICITY,
    "LOW_TRUST": LOW_TRUST,
    "MAX_LENGTHS": MAX_LENGTHS,
    "MAX_NOTE_LENGTH": MAX_NOTE_LENGTH,
    "UNCLEAR_AUTHENTICITY": UNCLEAR_AUTHENTICITY,
    "VERDICTS": VERDICTS,
}
"""The page imports these from /static/server-constants.js, so that they are written only once."""


def add_data_routes(app: FastAPI, settings: Settings, audience: Audience | None) -> None:
    runner, guard = QueryRunner(settings.store, audience), Guard(settings)
    app.state.runner, app.state.guard = runner, guard
    app.state.store, app.state.audience = settings.store, audience

    @asynccontextmanager
    async def closing_the_store(_: FastAPI) -> AsyncIterator[None]:
        yield
        runner.close()

    api = APIRouter(prefix="/api", tags=["data"], lifespan=closing_the_store)
    for check, modules in (
        (guard.totals, (state, topics)),
        (guard.accounts_and_posts, (accounts, posts, stories, groups, links)),
        (guard.writing, (labels, annotations)),
    ):
        for module in modules:
            api.include_router(module.router, dependencies=[Depends(check)])
    app.include_router(api)
    add_schemas(app)
    _add_page(app)


def _add_page(app: FastAPI) -> None:
    paths = (path for path in _STATIC.rglob("*") if path.suffix in _MEDIA_TYPES)
    files = {path.relative_to(_STATIC).as_posix(): path for path in paths}
    constants = "".join(f"export const {name} = {json.dumps(value)};\n" for name, value in _CONSTANTS.items())

    @app.api_route("/static/{name:path}", methods=["GET", "HEAD"], include_in_schema=False)
    async def static(name: str) -> Response:
        if name == "server-constants.js":
            return Response(constants, 200, HEADERS, _MEDIA_TYPES[".js"])
        if name not in files:
            raise HTTPException(404)
        return Response(files[name].read_bytes(), 200, HEADERS, _MEDIA_TYPES[files[name].suffix])

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def page() -> Response:
        return await static("index.html")
