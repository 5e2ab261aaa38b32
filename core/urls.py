"""Where a post or an account is on the web, and which site a link leads to."""

import re
from collections.abc import Iterable

from .fields import Network

_X_HANDLE = re.compile(r"\w{1,50}", re.ASCII)
_BLUESKY_POST = re.compile(r"at://([^/]+)/app\.bsky\.feed\.post/([^/]+)")
_HOST = re.compile(r"(?:[a-z][a-z0-9+.-]*://)?(?:[^/?#@\\]*@)?(?:www\.)?([^/?#:\\\s]+)")


def post_url(network: Network, post_id: str, handle: str | None, address: str | None = None) -> str | None:
    """The post's page: the `address` that its source gave, or the one that its id gives on X and Bluesky.

    None for a derived or hashed id, and for a Bluesky repost, which has no page.
    """
    if address:
        return address
    if network == "bluesky":
        parts = _BLUESKY_POST.fullmatch(post_id)
        return f"https://bsky.app/profile/{parts[1]}/post/{parts[2]}" if parts else None
    if network != "x" or not post_id.isdigit():
        return None
    return f"https://x.com/{handle if handle and _X_HANDLE.fullmatch(handle) else 'i'}/status/{post_id}"


def domains(links: Iterable[str]) -> tuple[str, ...]:
    """The links' hosts, once each, in lower case and without `www.`."""
    hosts = (_HOST.match(link.lower()) for link in links)
    return tuple(dict.fromkeys([host[1].rstrip(".") for host in hosts if host]))
