"""The parameters and dependencies that several routes share."""

from collections.abc import Collection
from http import HTTPStatus
from inspect import Parameter, Signature
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Query, Request

from ...queries.filter_options import options_for
from ...queries.filters import BadQuery, Filter
from ..api_guard import HEADERS
from ..query_runner import QueryRunner

EVERY_ROW = 10**9
"""The page size of a download, which has all rows."""
_MAX_REPEATS = 20

Limit = Annotated[int, Query(ge=1, le=500)]
Recent = Annotated[int, Query(ge=0, le=500)]
Offset = Annotated[int, Query(ge=0, le=10**12)]
Csv = Annotated[bool, Query(description="Download the rows of all pages.")]


def filtered(kind: str | None = None, *, without: Collection[str] = ()) -> Any:
    """Gives a route a parameter for each filter, as in `wanted: Annotated[Filter, filtered("posts")]`.

    `kind` names the rows that `where` is about. A request without the token counts as not signed in.
    """

    async def parse(request: Request, **given: Any) -> Filter:
        try:
            return Filter.parse(given, kind, public=not request.app.state.guard.proved_token(request))
        except BadQuery as error:
            raise HTTPException(HTTPStatus.BAD_REQUEST, str(error), HEADERS) from None

    parameters = [Parameter("request", Parameter.KEYWORD_ONLY, annotation=Request)]
    for name, option in options_for(kind, without).items():
        query = Query(
            description=option.help,
            max_length=_MAX_REPEATS if option.repeats else option.max_length,
        )
        value: Any = tuple[str, ...] if option.repeats else str | None
        default = () if option.repeats else None
        parameters.append(
            Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[value, query])
        )
    parse.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    return Depends(parse)


async def _runner(request: Request) -> QueryRunner:
    runner: QueryRunner = request.app.state.runner
    return runner


Runner = Annotated[QueryRunner, Depends(_runner)]
