"""Where a post or an account is on the web, and which site a link leads to."""

import re
from collections.abc import Iterable

from .fields import Network
from .post import DERIVED

_X_HANDLE = re.compile(r"\w{1,50}", re.ASCII)
_BLUESKY_POST = re.compile(r"at://([^/]+)/app\.bsky\.feed\.post/([^/]+)")
_HOST = re.compile(r"(?:[a-z][a-z0-9+.-]*://)?(?:[^/?#@\\]*@)?(?:www\.)?([^/?#:\\\s]+)")


def post_url(network: Network, post_id: str, handle: str | None) -> str | None:
    """The post's page. None for a derived id, and for a Bluesky repost, which has no page."""
    if network == "bluesky":
        parts = _BLUESKY_POST.fullmatch(post_id)
        return f"https://bsky.app/profile/{parts[1]}/post/{parts[2]}" if parts else None
    if post_id[0] == DERIVED:
        return None
    return f"https://x.com/{handle if handle and _X_HANDLE.fullmatch(handle) else 'i'}/status/{post_id}"


def account_url(network: Network, account_id: str, handle: str | None) -> str | None:
    has_id = account_id[0] != DERIVED
    if network == "bluesky":
        return f"https://bsky.app/profile/{account_id}" if has_id else None
    if handle and _X_HANDLE.fullmatch(handle):
        return f"https://x.com/{handle}"
    return f"https://x.com/i/user/{account_id}" if has_id else None


def domains(links: Iterable[str]) -> tuple[str, ...]:
    """The links' hosts, once each, in lower case and without `www.`."""
    hosts = (_HOST.match(link.lower()) for link in links)
    return tuple(dict.fromkeys([host[1].rstrip(".") for host in hosts if host]))
