"""The health checks. /healthz fails when a restart would help, and /readyz when another server is down."""

from collections.abc import Callable
from http import HTTPStatus

from fastapi import FastAPI
from fastapi.responses import JSONResponse

from ...runtime.heartbeat import RoleStatus
from ...runtime.settings import Settings
from .probe import Probe


def add_health_routes(app: FastAPI, settings: Settings, reports: Callable[[], list[RoleStatus]]) -> None:
    store = Probe(settings.store, lambda _: None)

    # Both run on the event loop, so API calls that fill the thread pool cannot starve them.
    @app.head("/healthz", include_in_schema=False)
    @app.get("/healthz", tags=["operations"])
    async def health() -> JSONResponse:
        """503 while a loop is stuck."""
        stuck = [report for report in reports() if report.is_stuck]
        return _verdict([f"{each.name} has been silent for {each.silent_for:.0f} s" for each in stuck])

    @app.head("/readyz", include_in_schema=False)
    @app.get("/readyz", tags=["operations"])
    async def readiness() -> JSONResponse:
        """503 while the store or the bus does not answer."""
        waiting = [f"{each.name} waits for the {each.waiting_for}" for each in reports() if each.waiting_for]
        return _verdict(waiting or ([] if await store.ask() else ["the store does not answer"]))


def _verdict(problems: list[str]) -> JSONResponse:
    status = HTTPStatus.SERVICE_UNAVAILABLE if problems else HTTPStatus.OK
    return JSONResponse({"ok": not problems, "problems": problems}, status)
