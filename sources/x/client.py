"""Makes requests to X through tweepy, and turns X's error answers into exceptions.

Each request is tried once, and the caller decides on retries.
"""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import msgspec
import requests
import tweepy
import urllib3

from ...core.errors import CredstreamError
from ...runtime.retry import RetryableError, root_cause
from ..formats.v2 import Problem
from ..formats.values import WireId
from .timing import HTTP, NETWORK, RATE_LIMIT

MAX_LINE_BYTES = 4 * 2**20
# Fields are free, but all that an expansion returns is charged. These bring the authors, the retweeted and
# quoted posts, and the badges of mentioned accounts, which the next-mention model needs.
FIELDS = {
    "tweet.fields": (
        "attachments,author_id,conversation_id,created_at,entities,in_reply_to_user_id,lang,note_tweet,"
        "public_metrics,referenced_tweets,source,withheld"
    ),
    "expansions": (
        "author_id,entities.mentions.username,entities.note.mentions.username,referenced_tweets.id,"
        "referenced_tweets.id.author_id"
    ),
    "user.fields": (
        "created_at,description,entities,location,profile_image_url,protected,public_metrics,url,verified,"
        "verified_type"
    ),
}

_TWEEPY_HOST = "https://api.twitter.com"
_READ_BYTES = 64 * 1024

NO_RULES = "no_rules"

_NO_CREDIT = "The X account has no credit left. Buy credit in the developer console."
_CAPPED = "The X project has reached its monthly cap. Raise the cap, or wait for the next billing cycle."
_ADVICE_BY_STATUS = {
    401: "X does not accept the bearer token. Check CREDSTREAM_X_BEARER_TOKEN.",
    402: _NO_CREDIT,
    403: "This X app is not entitled to the endpoint. It needs a project with pay-per-use access.",
}
_ADVICE_BY_NAME = {
    "UsageCapExceeded": _CAPPED,
    "usage-capped": _CAPPED,
    "CreditsDepleted": _NO_CREDIT,
    "credits": _NO_CREDIT,
}


class Session(requests.Session):
    """Adds the configured address, a time-out and the token to tweepy's requests.

    tweepy is not given the real token, because it would log it.
    """

    def __init__(self, url: str, token: str, timeout: float) -> None:
        super().__init__()
        self._url = url
        self._token = token
        self._timeout = timeout
        self._stream: requests.Response | None = None
        self._is_closing = threading.Event()
        self.auth = self._sign

    def request(self, method: Any, url: Any, *args: Any, **options: Any) -> requests.Response:
        options |= {"timeout": self._timeout, "allow_redirects": False}
        response = super().request(method, self._url + url.removeprefix(_TWEEPY_HOST), *args, **options)
        if response.status_code not in (200, 201):
            with response:
                raise error_for_response(
                    response.status_code, self.redacted(response.content), response.headers
                )
        if options.get("stream"):
            self._stream = response
            response.iter_lines = lambda **_: self._lines(response.raw)  # type: ignore[method-assign,assignment]
        return response

    def redacted(self, message: bytes) -> bytes:
        """Hides the token in something that X sent back, before that is logged or stored."""
        return message.replace(self._token.encode(), b"[token]")

    def close_stream(self) -> None:
        """Ends the stream for good, from any thread. tweepy's `disconnect` does not interrupt a read."""
        self._is_closing.set()
        if self._stream is not None:
            with suppress(OSError, ValueError, RuntimeError):  # it is closed already
                self._stream.raw.shutdown()

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _lines(self, body: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
        """Unlike requests' `iter_lines`, keeps the whole lines of a cut-off chunk, and limits their size."""
        rest = b""
        while not self._is_closing.is_set() and (block := body.read1(_READ_BYTES, decode_content=True)):
            *lines, unfinished = block.split(b"\n")
            for line in lines:
                yield (rest + line)[:MAX_LINE_BYTES].strip()
                rest = b""
            if len(rest) < MAX_LINE_BYTES:
                rest += unfinished
        if rest and not self._is_closing.is_set():
            yield rest.strip()


class Client(tweepy.StreamingClient):  # type: ignore[misc]
    """Not thread-safe. A call raises `RetryableError`, or `CredstreamError` if a retry cannot help."""

    def __init__(self, url: str, token: str, timeout: float) -> None:
        super().__init__("[token]")
        self.session = Session(url, token, timeout)

    def call(self, path: str, query: dict[str, str] | None = None, body: object = None) -> bytes:
        """Makes a GET request, or a POST if there is a body, and returns the answer's bytes."""
        with _as_retryable():
            content: bytes = self.request("GET" if body is None else "POST", path, query, body).content
        return content

    def listen(self, on_open: Callable[[], None], on_line: Callable[[bytes], None]) -> None:
        """Reads one connection until it closes or a callback raises. A keep-alive comes as an empty line."""
        self._on_open, self.on_data = on_open, on_line
        self.max_retries = 0
        with _as_retryable():
            self.filter(**{name.replace(".", "_"): listed for name, listed in FIELDS.items()})

    def on_connect(self) -> None:
        self.max_retries = -1  # or tweepy would connect again by itself, with no delay
        self._on_open()

    def on_keep_alive(self) -> None:
        self.on_data(b"")

    def on_closed(self, response: requests.Response) -> None:
        pass

    def on_request_error(self, status_code: int) -> None:
        raise error_for_response(status_code, b"", {})

    def on_connection_error(self) -> None:
        raise  # tweepy calls this while it handles the error, and does not pass it

    def on_exception(self, exception: Exception) -> None:
        raise exception


@contextmanager
def _as_retryable() -> Iterator[None]:
    try:
        yield
    except (requests.exceptions.InvalidURL, requests.exceptions.InvalidSchema) as error:
        raise CredstreamError(f"Cannot use --x-api-url, or the proxy for it: {error}") from error
    except (requests.ReadTimeout, urllib3.exceptions.ReadTimeoutError) as error:
        raise RetryableError("stall", "X has gone silent.", NETWORK) from error
    except (OSError, urllib3.exceptions.HTTPError) as error:
        message = f"The connection to X failed ({root_cause(error)})."
        raise RetryableError("network", message, NETWORK) from error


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


def error_for_response(status: int, body: bytes, headers: Mapping[str, str]) -> Exception:
    """A `RetryableError` for an error answer, or a `CredstreamError` that says what the user must do."""
    try:
        error_body = msgspec.json.decode(body, type=ErrorBody)
    except (ValueError, RecursionError):
        error_body = ErrorBody()
    details = describe(error_body)
    message = f"HTTP {status}, {details}" if details else f"HTTP {status}"
    for problem in (error_body, *error_body.errors):
        known_error = error_for_problem(problem, message)
        if known_error:
            return known_error
    if status in _ADVICE_BY_STATUS:
        return CredstreamError(f"{_ADVICE_BY_STATUS[status]} X said: {message}")
    if status == 404:
        return NotFound(f"X does not know the endpoint. Check --x-api-url. X said: {message}")
    if status == 400:
        return BadRequest(f"X refused the request: {message}")
    if status in (420, 429):
        reset = headers.get("x-rate-limit-reset", "")
        until_reset = float(reset) - time.time() if reset.isdecimal() else 0
        return RetryableError(
            "rate_limit", f"X's rate limit is reached ({message}).", RATE_LIMIT, until_reset
        )
    if status == 409:
        return RetryableError(NO_RULES, f"The X app's rules are gone ({message}).", HTTP)
    return RetryableError("http_error", f"X answered with an error ({message}).", HTTP)


def error_for_problem(problem: Problem, message: str) -> Exception | None:
    """Recognises the problems that mean the same under any HTTP status, and also inside the stream."""
    for name in (problem.title, (problem.type or "").rpartition("/")[2]):
        if name in _ADVICE_BY_NAME:
            return CredstreamError(f"{_ADVICE_BY_NAME[name]} X said: {message}")
    if problem.connection_issue == "TooManyConnections":
        return RetryableError(
            "too_many_connections",
            "X allows one stream per app, and counts another: a second program's, or one that just closed.",
            RATE_LIMIT,
        )
    return None


def describe(problem: Problem) -> str:
    """All that X says about a problem, in one line."""
    parts = [problem.title, problem.detail, problem.disconnect_type]
    if isinstance(problem, ErrorBody):
        parts += [problem.message, *problem.details, *map(describe, problem.errors)]
    return ": ".join(dict.fromkeys(filter(None, parts)))[:1000]
