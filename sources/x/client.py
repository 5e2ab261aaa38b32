"""Requests to X, through tweepy's StreamingClient. Each is tried once, and the caller decides on retries."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import requests
import tweepy
import urllib3

from ...core.errors import CredstreamError
from ...runtime.retry import RetryableError, root_cause
from .errors import from_response
from .timing import NETWORK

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
        self._hung_up = threading.Event()
        self.auth = self._sign

    def request(self, method: Any, url: Any, *args: Any, **options: Any) -> requests.Response:
        options |= {"timeout": self._timeout, "allow_redirects": False}
        response = super().request(method, self._url + url.removeprefix(_TWEEPY_HOST), *args, **options)
        if response.status_code not in (200, 201):
            with response:
                raise from_response(response.status_code, self.redacted(response.content), response.headers)
        if options.get("stream"):
            self._stream = response
            response.iter_lines = lambda **_: self._lines(response.raw)  # type: ignore[method-assign,assignment]
        return response

    def redacted(self, said: bytes) -> bytes:
        """Hides the token in something that X sent back, before that is logged or stored."""
        return said.replace(self._token.encode(), b"[token]")

    def hang_up(self) -> None:
        """Ends the stream for good, from any thread. tweepy's `disconnect` does not interrupt a read."""
        self._hung_up.set()
        if self._stream is not None:
            with suppress(OSError, ValueError, RuntimeError):  # it is closed already
                self._stream.raw.shutdown()

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _lines(self, body: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
        """Unlike requests' `iter_lines`, keeps the whole lines of a cut-off chunk, and limits their size."""
        rest = b""
        while not self._hung_up.is_set() and (block := body.read1(_READ_BYTES, decode_content=True)):
            *lines, unfinished = block.split(b"\n")
            for line in lines:
                yield (rest + line)[:MAX_LINE_BYTES].strip()
                rest = b""
            if len(rest) < MAX_LINE_BYTES:
                rest += unfinished
        if rest and not self._hung_up.is_set():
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
        raise from_response(status_code, b"", {})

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
        raise RetryableError(
            "network", f"The connection to X failed ({root_cause(error)}).", NETWORK
        ) from error
