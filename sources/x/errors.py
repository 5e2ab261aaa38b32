"""Turns X's error answers into a `RetryableError`, or a `CredstreamError` that says what the user must do."""

import time
from collections.abc import Mapping

import msgspec

from ...core.errors import CredstreamError
from ...runtime.retry import RetryableError
from ..formats.v2 import Problem
from ..formats.values import WireId
from .timing import HTTP, RATE_LIMIT

NO_RULES = "no_rules"

_NO_CREDIT = "The X account has no credit left. Buy credit in the developer console."
_CAPPED = "The X project has reached its monthly cap. Raise the cap, or wait for the next billing cycle."
_BY_STATUS = {
    401: "X does not accept the bearer token. Check CREDSTREAM_X_BEARER_TOKEN.",
    402: _NO_CREDIT,
    403: "This X app is not entitled to the endpoint. It needs a project with pay-per-use access.",
}
_BY_NAME = {
    "UsageCapExceeded": _CAPPED,
    "usage-capped": _CAPPED,
    "CreditsDepleted": _NO_CREDIT,
    "credits": _NO_CREDIT,
}


class BadRequest(CredstreamError):
    """X answered with HTTP 400."""


class NotFound(CredstreamError):
    """X answered with HTTP 404."""


class ErrorBody(Problem):
    """The JSON of an error answer, in any of the shapes that X's endpoints use."""

    message: str | None = None
    id: WireId = None
    value: object = None
    details: tuple[str, ...] = ()
    errors: "tuple[ErrorBody, ...]" = ()


def from_response(status: int, body: bytes, headers: Mapping[str, str]) -> Exception:
    try:
        error_body = msgspec.json.decode(body, type=ErrorBody)
    except (ValueError, RecursionError):
        error_body = ErrorBody()
    said = f"HTTP {status}" + (f", {text}" if (text := described(error_body)) else "")
    for problem in (error_body, *error_body.errors):
        if meaning := from_problem(problem, said):
            return meaning
    if status in _BY_STATUS:
        return CredstreamError(f"{_BY_STATUS[status]} X said: {said}")
    if status == 404:
        return NotFound(f"X does not know the endpoint. Check --x-api-url. X said: {said}")
    if status == 400:
        return BadRequest(f"X refused the request: {said}")
    if status in (420, 429):
        reset = headers.get("x-rate-limit-reset", "")
        until_reset = float(reset) - time.time() if reset.isdecimal() else 0
        return RetryableError("rate_limit", f"X's rate limit is reached ({said}).", RATE_LIMIT, until_reset)
    if status == 409:
        return RetryableError(NO_RULES, f"The X app's rules are gone ({said}).", HTTP)
    return RetryableError("http_error", f"X answered with an error ({said}).", HTTP)


def from_problem(problem: Problem, said: str) -> Exception | None:
    """Recognises the problems that mean the same under any HTTP status, and also inside the stream."""
    for name in (problem.title, (problem.type or "").rpartition("/")[2]):
        if name in _BY_NAME:
            return CredstreamError(f"{_BY_NAME[name]} X said: {said}")
    if problem.connection_issue == "TooManyConnections":
        return RetryableError(
            "too_many_connections",
            "X allows one stream per app, and counts another: a second program's, or one that just closed.",
            RATE_LIMIT,
        )
    return None


def described(problem: Problem) -> str:
    parts = [problem.title, problem.detail, problem.disconnect_type]
    if isinstance(problem, ErrorBody):
        parts += [problem.message, *problem.details, *map(described, problem.errors)]
    return ": ".join(dict.fromkeys(filter(None, parts)))[:1000]
