"""Mounts the routes of the JSON API, each behind its access check, and serves the page's files."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Response

from ..runtime.settings import Settings
from .api_guard import HEADERS, Guard
from .api_schemas import add_schemas
from .open_pages import OpenPages
from .page import MEDIA_TYPES, page_files
from .query_runner import QueryRunner
from .routes import accounts, annotations, groups, labels, links, posts, reports, state, stories, topics


def add_data_routes(app: FastAPI, settings: Settings, open_pages: OpenPages | None) -> None:
    runner, guard = QueryRunner(settings.store, open_pages), Guard(settings)
    app.state.runner, app.state.guard = runner, guard
    app.state.store, app.state.open_pages = settings.store, open_pages

    @asynccontextmanager
    async def closing_the_store(_: FastAPI) -> AsyncIterator[None]:
        yield
        runner.close()

    api = APIRouter(prefix="/api", tags=["data"], lifespan=closing_the_store)
    # A route's module decides who may call it.
    for check, modules in (
        (guard.totals, (state, topics)),
        (guard.accounts_and_posts, (accounts, posts, stories, groups, links, reports)),
        (guard.writing, (labels, annotations)),
    ):
        for module in modules:
            api.include_router(module.router, dependencies=[Depends(check)])
    app.include_router(api)
    add_schemas(app)
    _add_page(app)


def _add_page(app: FastAPI) -> None:
    files = page_files()

    @app.api_route("/static/{name:path}", methods=["GET", "HEAD"], include_in_schema=False)
    async def static(name: str) -> Response:
        if name not in files:
            raise HTTPException(404)
        return Response(files[name], 200, HEADERS, MEDIA_TYPES[Path(name).suffix])

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def page() -> Response:
        return await static("index.html")
