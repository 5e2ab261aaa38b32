"""The report, as a file to download."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from ...queries.filters import Filter
from ..api_guard import HEADERS
from .parameters import Runner, filtered

router = APIRouter()


@router.get("/report", response_class=Response, responses={200: {"content": {"text/html": {}}}})
def report(
    request: Request,
    runner: Runner,
    wanted: Annotated[Filter, filtered()],
    subject: Annotated[str | None, Query(max_length=1025, description="A story, group or account.")] = None,
) -> Response:
    """One HTML file on the subject, or on the posts that pass the filters. It loads nothing."""
    from ..report import make_report  # A server that makes no report need not load V8.

    with runner.explaining_failures():
        html = make_report(request.app.state.store, subject, wanted)
    headers = HEADERS | {"Content-Disposition": 'attachment; filename="report.html"'}
    return Response(html, 200, headers, "text/html")
