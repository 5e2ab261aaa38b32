"""Access control for the API: when a request needs the token, and which requests may write."""

import hmac
import re
from http import HTTPStatus
from ipaddress import ip_address
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPBearer

from ..runtime.settings import Settings

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}

_SET_BY_PROXIES = re.compile(
    r"via|.*forwarded.*|.*-(real|client|connecting)-ip|x-original-.*|x-envoy-.*|tailscale-.*"
)

_bearer = HTTPBearer(auto_error=False, scheme_name="token", description="The server's --api-token, if any.")
_DeclaresToken = Annotated[object, Depends(_bearer)]
"""Depending on this only puts the token in a route's OpenAPI description. It checks nothing."""


class Guard:
    """Three access checks for routes to depend on, each stricter than the one before."""

    def __init__(self, settings: Settings) -> None:
        self._token = (settings.api_token or "").strip().encode(errors="surrogateescape")
        self._on_loopback = _is_loopback(settings.host)

    def proved_token(self, request: Request) -> bool:
        """Whether the request has the right token. It is always false on a server without a token."""
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        matches = hmac.compare_digest(given.strip().encode("latin-1"), self._token)
        return bool(self._token) and scheme.lower() == "bearer" and matches

    async def totals(self, request: Request, _: _DeclaresToken) -> None:
        """Stops DNS rebinding: another site can point its name at 127.0.0.1, but the Host header shows it."""
        if self._on_loopback and not _is_loopback(_host_name(request)):
            self._require_token(request, "under a name other than localhost")

    async def accounts_and_posts(self, request: Request, declared: _DeclaresToken) -> None:
        """Requires the token, unless the server has none and the request is local and direct."""
        await self.totals(request, declared)
        if self._token or not self._on_loopback:
            self._require_token(request, "on an address other than loopback")
        elif _is_forwarded(request):
            self._require_token(request, "through a proxy")

    async def writing(self, request: Request, declared: _DeclaresToken) -> None:
        """Also refuses requests from other sites. Browsers name the sending site; other clients need not."""
        await self.accounts_and_posts(request, declared)
        site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
        is_own = origin is None or origin.partition("://")[2] == request.headers.get("host")
        if not (site == "same-origin" if site else is_own):
            raise HTTPException(HTTPStatus.FORBIDDEN, "Another site may not write to this store.")

    def _require_token(self, request: Request, where: str) -> None:
        if not self._token:
            raise HTTPException(
                HTTPStatus.FORBIDDEN,
                f"This data is served {where} only with a token, and the server has none. "
                "Start it with CREDSTREAM_API_TOKEN set.",
            )
        if not self.proved_token(request):
            raise HTTPException(
                HTTPStatus.UNAUTHORIZED,
                "This data needs the server's token, as `Authorization: Bearer TOKEN`.",
                {"WWW-Authenticate": "Bearer"},
            )


def _is_forwarded(request: Request) -> bool:
    """Whether a proxy sent the request. nginx may add no header, but then speaks HTTP/1.0."""
    return request.scope["http_version"] == "1.0" or any(map(_SET_BY_PROXIES.fullmatch, request.headers))


def _host_name(request: Request) -> str:
    host = request.headers.get("host", "")
    name, _, port = host.rpartition(":")
    return (name if port.isdigit() else host).removeprefix("[").removesuffix("]")


def _is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
