"""Tells the network of a post from its web address, and with that whatever the address says of the post."""

import re
from typing import NamedTuple

from ...core.fields import Network, is_network_name
from ...core.post import stored_id

_X_POST = re.compile(
    r"(?:(?:https?://)?(?:\w+\.)?(?:twitter\.com|x\.com|nitter\.\w+))?/(?:#!/)?(i/web|\w+)/status(?:es)?/(\d{1,20})\b",
    re.ASCII,
)
_BLUESKY_POST = re.compile(r"https?://bsky\.app/profile/([\w.:%-]+)/post/([\w.:~-]+)", re.ASCII)
_PLACEHOLDER_HANDLES = ("i", "i/web", "twitter", "user", "anyuser", "undefined", "None", "x", "_")
"""What scripts put in an address in place of a handle, since X accepts anything there."""
_WEB_ADDRESS = re.compile(r"https?://(?:www\.)?([a-z0-9.-]+)(?::\d+)?(/\S*)?", re.IGNORECASE)
_MASTODON_POST = r"/(?:@|users/)(?P<who>[\w.-]+)(?:@[\w.-]+)?/(?:posts/|statuses/)?(?P<id>\d+)"

# For each network: its hosts, and the path of a post. `id` must be the id that the network's own data gives.
_SITES = {
    "truthsocial": ("truthsocial.com", _MASTODON_POST),
    "gab": ("gab.com", r"/(?P<who>\w+)/posts/(?P<id>\d+)"),
    "gettr": ("gettr.com", r"/(?:post|comment)/(?P<id>\w+)"),
    "telegram": ("t.me telegram.me", r"/(?:[sc]/)?(?P<chat>\w+)/(?:\d+/)?(?P<id>\d+)"),
    "reddit": ("reddit.com", r"/(?:r|u|user)/[\w-]+/comments/(?:\w+/[^/]*/)?(?P<id>\w+)"),
    "weibo": ("weibo.com weibo.cn", r"/(?:detail|status)/(?P<id>\d+)|/\w+/\w+"),
    "facebook": (
        "facebook.com",
        r"/[^?]+/(?:posts|videos|photos|permalink)/|/(?:permalink|story|photo|reel|watch)",
    ),
    "instagram": ("instagram.com", r"(?:/[\w.]+)?/(?:p|reel|tv)/"),
    "threads": ("threads.net threads.com", r"/@(?P<who>[\w.]+)/post/"),
    "tiktok": ("tiktok.com", r"/@(?P<who>[\w.]+)?/(?:video|photo)/(?P<id>\d+)"),
    "youtube": ("youtube.com youtu.be", r"/watch|/shorts/|/[\w-]{11}\b"),
    "linkedin": ("linkedin.com", r"/posts/|/feed/update/"),
    "vk": ("vk.com vk.ru", r".*wall-?\d+_\d+"),
}
_BY_HOST = {
    host: (network, re.compile(path)) for network, (hosts, path) in _SITES.items() for host in hosts.split()
}
_ON_ANY_SERVER = ("mastodon", re.compile(_MASTODON_POST))
KNOWN_NETWORKS = ("x", "bluesky", "mastodon", *_SITES)
_LONG_ID_DIGITS = 15


class Address(NamedTuple):
    """What the web address of a post tells about the post."""

    network: Network
    post_id: str | None = None
    author_id: str | None = None
    handle: str | None = None
    url: str | None = None
    """None on X and Bluesky, where a post's id gives its address."""
    site: str | None = None
    """The host, unless it is a known network's own. Two sites may each have an account of one name."""
    chat: str | None = None
    """On Telegram, the channel or group. Each numbers its messages from 1."""

    @property
    def is_post(self) -> bool:
        """False for a page of an unknown site, whose network is only its host."""
        return self.network != self.site


def address_of(url: str) -> Address | None:
    """None if it is no web address, or is some other page of a known network."""
    if found := _X_POST.match(url):
        who, post_id = found.groups()
        if who.isdigit():
            return Address("x", post_id, who)
        return Address("x", post_id, None, None if who in _PLACEHOLDER_HANDLES else who)
    if found := _BLUESKY_POST.match(url):
        who, key = found.groups()
        if who.startswith("did:"):
            return Address("bluesky", f"at://{who}/app.bsky.feed.post/{key}", who)
        return Address("bluesky", None, None, who)
    return _on_other_network(f"https://www.reddit.com{url}" if url.startswith("/r/") else url)


def _on_other_network(url: str) -> Address | None:
    found = _WEB_ADDRESS.fullmatch(url)
    if not found:
        return None
    host = found[1].lower()
    domain = ".".join(host.split(".")[-2:])
    network, pattern = _BY_HOST.get(domain, _ON_ANY_SERVER)
    site = None if domain in _BY_HOST else host
    if post := pattern.match(found[2] or ""):
        parts = post.groupdict()
        return Address(network, parts.get("id"), None, parts.get("who"), url, site, parts.get("chat"))
    if not site or domain in ("t.co", "twitter.com", "x.com", "twimg.com", "bsky.app"):
        return None
    return Address(site, url=url, site=site) if is_network_name(site) else None


def stored_account_id(network: Network, account_id: str, site: str | None) -> str:
    """A site that counts its accounts from 1 shares those ids with other sites, so its name is added."""
    return stored_id(network, account_id, site if len(account_id) < _LONG_ID_DIGITS else None)
