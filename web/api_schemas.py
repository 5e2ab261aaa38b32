"""Describes the API's msgspec types in its OpenAPI document, which FastAPI does only for pydantic's."""

from typing import Any

import msgspec
from fastapi import FastAPI

_REFERENCE = "#/components/schemas/{name}"


class Problem(msgspec.Struct):
    """Why a request was not answered."""

    detail: str


_PROBLEMS = {
    400: "A parameter makes no sense.",
    401: "The token is missing or wrong.",
    403: "A token is needed here, and the server has none; or another site tried to write.",
    404: "The store has no such account, post, story, group or topic.",
    503: "The store does not answer, or its posts are not analysed yet.",
}
_components: dict[str, Any] = {}


def responses(answer: Any) -> dict[int | str, dict[str, Any]]:
    """The `responses` argument of a route that returns this type."""
    return {
        200: _content(answer),
        **{status: {"description": why, **_content(Problem)} for status, why in _PROBLEMS.items()},
    }


def add_schemas(app: FastAPI) -> None:
    """Adds the schemas that the routes' `responses` refer to."""
    without_ours = app.openapi

    def openapi() -> dict[str, Any]:
        document = without_ours()
        document.setdefault("components", {}).setdefault("schemas", {}).update(_components)
        return document

    app.openapi = openapi  # type: ignore[method-assign]


def _content(answer: Any) -> dict[str, Any]:
    (schema,), components = msgspec.json.schema_components([answer], ref_template=_REFERENCE)
    for name, component in components.items():
        assert _components.setdefault(name, component) == component, f"two types are named {name}"
    return {"content": {"application/json": {"schema": schema}}}
