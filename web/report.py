"""A report: the page's views of one subject, as one HTML file that has no script and loads nothing.

The views are JavaScript, so they run in an embedded V8, from `static/report/document.js`. Each drawing
says which answers it lacks. The API's own routes give them, in this process, until none is lacking.
"""

import asyncio
import json
import shlex
from collections.abc import MutableMapping
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote

from fastapi import FastAPI
from msgspec import structs
from py_mini_racer import MiniRacer

from ..core.errors import CredstreamError
from ..core.fields import FOREVER, to_datetime
from ..core.stories.ids import story_id
from ..queries.database import open_database
from ..queries.explain import identify
from ..queries.exports.provenance import of_store
from ..queries.filters import BadQuery, Filter
from ..queries.resolving import NotFound
from ..queries.stories.members import annotated_stories
from ..runtime.settings import Settings
from ..store.opening import open_store
from .api_guard import Guard
from .page import page_files
from .query_runner import QueryRunner
from .routes import accounts, groups, links, posts, state, stories, topics

_MAX_DRAWINGS = 10
"""A drawing can ask for more once it has an answer. Only a faulty view would go on asking."""


def make_report(location: str, subject: str | None, wanted: Filter) -> str:
    """The report on a story, group or account, or without a `subject` on the posts that pass the filter.

    A report is for handing on, so it leaves out the accounts that ask for a signed-in reader.
    """
    wanted = structs.replace(wanted, public=True)
    with open_store(location) as store, open_database(store) as db:
        db.where_posts(wanted)  # refuses an unknown topic, story, group or account
        named = identify(db, subject, wanted) if subject else None
        hidden = [story_id(each) for each in annotated_stories(db).hidden]
        provenance = of_store(store)
    filters = _as_parameters(wanted)
    if named and named.kind == "post":
        raise BadQuery(f"{subject!r} is a post. A report is on a story, a group or an account.")
    if named and named.kind in filters:
        raise BadQuery(f"Name the {named.kind} once: as the subject, or as a filter.")
    about = {
        "subject": named and structs.asdict(named),
        "filters": filters,
        "hidden": hidden,
        "provenance": provenance,
        "command": _as_command(named.id if named else None, filters),
    }
    # On a thread of its own, since the caller's may be running an event loop, as a notebook's does.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_draw, location, about).result()


def _as_parameters(wanted: Filter) -> dict[str, list[str]]:
    """The filter as the routes take it. A time such as `90m` is fixed here, once for all requests."""
    single = {
        "network": wanted.network,
        "search": wanted.search,
        "link": wanted.link,
        "story": wanted.story,
        "group": wanted.group,
        "account": wanted.account,
        "since": to_datetime(wanted.since).isoformat() if wanted.since else None,
        "until": to_datetime(wanted.until).isoformat() if wanted.until <= FOREVER else None,
    }
    several = {"topic": list(wanted.topics), "lang": sorted(wanted.languages)}
    parameters = {name: values for name, values in several.items() if values}
    return parameters | {name: [value] for name, value in single.items() if value}


def _as_command(subject: str | None, filters: dict[str, list[str]]) -> str:
    """The command that makes this report again, from a store of the same posts."""
    options = [f"--{name}={value}" for name, values in filters.items() for value in values]
    return shlex.join(["credstream", "report", *([subject] if subject else []), *options])


def _draw(location: str, about: dict[str, Any]) -> str:
    files, runner = page_files(), QueryRunner(location, None)
    app = FastAPI()
    app.state.runner, app.state.guard = runner, Guard(Settings())
    for module in (accounts, groups, links, posts, state, stories, topics):
        app.include_router(module.router, prefix="/api")
    answers: dict[str, object] = {}
    try:
        with MiniRacer() as engine:
            engine.eval(files["report/environment.js"])
            engine.call("start", files, about)
            for _ in range(_MAX_DRAWINGS):
                drawn = engine.call("draw", answers)
                if not drawn["lacking"]:
                    return str(drawn["html"])
                is_subject = not answers
                for url in drawn["lacking"]:
                    status, body = asyncio.run(_get(app, url))
                    answers[url] = _as_answer(status, body, is_subject)
    finally:
        runner.close()
    raise RuntimeError(f"The report's views keep asking for more, such as {drawn['lacking'][0]}.")


def _as_answer(status: int, body: Any, is_subject: bool) -> dict[str, Any]:
    """A part that the filter leaves empty says so in the report. Any other failure ends it."""
    if status == HTTPStatus.OK:
        return {"data": body}
    message = str(body["detail"])
    if status == HTTPStatus.NOT_FOUND:
        if is_subject:
            raise NotFound(message)
        return {"error": {"status": status, "message": message}}
    raise BadQuery(message) if status < HTTPStatus.INTERNAL_SERVER_ERROR else CredstreamError(message)


async def _get(app: FastAPI, url: str) -> tuple[int, Any]:
    """Calls a route without a server. It has no token, so it is not signed in."""
    path, _, query = url.partition("?")
    request = {
        "type": "http",
        "http_version": "1.1",
        "method": "GET",
        "path": unquote(f"/{path}"),
        "query_string": query.encode(),
        "headers": [(b"host", b"localhost")],
    }
    sent: list[MutableMapping[str, Any]] = []

    async def receive() -> MutableMapping[str, Any]:
        return {"type": "http.request"}

    async def send(message: MutableMapping[str, Any]) -> None:
        sent.append(message)

    await app(request, receive, send)
    return sent[0]["status"], json.loads(b"".join(message["body"] for message in sent[1:]))
