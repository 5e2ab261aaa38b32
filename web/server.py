"""Builds the web application, and runs it with uvicorn as one of the daemon's roles."""

import logging
import socket
from collections.abc import Callable
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from ..core.errors import CredstreamError
from ..runtime.heartbeat import Heartbeat, RoleStatus
from ..runtime.settings import Settings
from .monitoring.health import add_health_routes
from .monitoring.metrics import add_metrics_route
from .open_pages import OpenPages

log = logging.getLogger(__name__)


def web_role(
    settings: Settings,
    reports: Callable[[], list[RoleStatus]],
    *,
    with_data: bool,
    open_pages: OpenPages | None = None,
    on_bound: Callable[[int], None] = lambda _: None,
) -> Callable[[Heartbeat], None]:
    """Binds the port at once, tells it to `on_bound`, and returns a function that serves until stopped."""
    config = uvicorn.Config(
        create_app(settings, reports, with_data=with_data, open_pages=open_pages),
        log_config=None,
        access_log=False,  # a query may name an account
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=1,
    )
    listener = _listen(settings.host, settings.port or 0)
    host, port = listener.getsockname()[:2]
    log.info("Listening on http://%s:%d", f"[{host}]" if ":" in host else host, port)
    on_bound(port)
    return lambda heartbeat: _Server(config, heartbeat).run([listener])


def create_app(
    settings: Settings,
    reports: Callable[[], list[RoleStatus]],
    *,
    with_data: bool,
    open_pages: OpenPages | None = None,
) -> FastAPI:
    # The Swagger and ReDoc pages would load their scripts from other sites.
    app = FastAPI(title="credstream", version=version("credstream"), docs_url=None, redoc_url=None)
    app.exception_handler(RequestValidationError)(_refuse_invalid)
    add_health_routes(app, settings, reports)
    add_metrics_route(app, settings, reports, with_store=with_data)
    if with_data:
        from .api import add_data_routes

        add_data_routes(app, settings, open_pages)
    return app


async def _refuse_invalid(_: Request, error: RequestValidationError) -> Response:
    """FastAPI's own answer repeats the input, and fails on what JSON cannot hold: NaN, a lone surrogate."""
    detail = []
    for problem in error.errors():
        detail.append({key: problem[key] for key in ("type", "loc", "msg")})
    return JSONResponse({"detail": detail}, 422)


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, heartbeat: Heartbeat) -> None:
        super().__init__(config)
        self._heartbeat = heartbeat

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or self._heartbeat.stopping.is_set()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise CredstreamError(
            f"Cannot listen on port {port}: {error.strerror}. Choose another --port or --host."
        ) from error
    # Connections inherit this. Without it, each reply on a kept connection waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
