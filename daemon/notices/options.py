"""Checks --notify, --watch and --page-url before anything starts, and finds the page's address."""

import logging
import socket

from ...queries.search import Search
from ...runtime.settings import Settings
from ...sources.live.options import checked_url

log = logging.getLogger(__name__)

_SERVED_LATER = "http://127.0.0.1:8300"
"""Where `credstream serve` shows the page by default."""


def check_options(settings: Settings) -> None:
    for words in settings.watches:
        Search(words)
    if not settings.notify:
        log.warning("--watch does nothing without --notify, which says where to send its notices.")
        return
    from .sending import load_services

    load_services(settings.notify)
    page_url(settings, None)


def page_url(settings: Settings, port: int | None) -> str:
    """`port` is that of the page, if this command serves it."""
    if settings.page_url:
        return checked_url(settings.page_url, "--page-url", ("https", "http"))
    if port is None:
        return _SERVED_LATER
    host = socket.gethostname() if settings.host in ("", "0.0.0.0", "::") else settings.host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
