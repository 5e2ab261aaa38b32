"""Turns the HTML in which Mastodon and other sites give a post into its text, links and mentions."""

import re
from html import unescape
from typing import NamedTuple
from urllib.parse import unquote

_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9]*+)([^<>]*)>")
_USUAL_TAG = re.compile(r"\A\s*<(?:p|div|span)\b[^<>]*>|<br ?/?>|<a\s[^<>]*href=")
_HREF = re.compile(r"""\bhref=["']?(https?://[^"'\s]+)""")
_PROFILE = re.compile(r"https?://([^/]+)/(?:@|users/|u/|n/)?([^/?#]+)/?")
_BREAKS = {"br": "\n", "/p": "\n\n", "/div": "\n", "/li": "\n", "/blockquote": "\n\n"}


class Markup(NamedTuple):
    text: str
    links: list[str]
    """Without those of hashtags and mentions."""
    mentioned: list[tuple[str, str]]
    """The name and the server of each mentioned account."""


def is_html(text: str) -> bool:
    """Whether it has the tags that sites write. A `<` that an author typed does not make it HTML."""
    return "<" in text and _USUAL_TAG.search(text) is not None


def parse_html(html: str) -> Markup:
    parts: list[str] = []
    links: list[str] = []
    mentioned: list[tuple[str, str]] = []
    end = link_start = 0
    href = None
    for tag in _TAG.finditer(html):
        parts.append(html[end : tag.start()])
        end, name = tag.end(), tag[1] + tag[2].lower()
        if name == "a":
            href, link_start = _HREF.search(tag[3]), len(parts)
        elif name == "/a" and href:
            shown, address = "".join(parts[link_start:]), unescape(href[1])
            if shown.startswith("@") and (profile := _PROFILE.fullmatch(address)):
                mentioned.append((unquote(profile[2]), profile[1].lower()))
            elif not shown.startswith(("#", "@")):
                links.append(address)
            href = None
        elif name in _BREAKS:
            parts.append(_BREAKS[name])
    parts.append(html[end:])
    return Markup(unescape("".join(parts)).strip(), links, mentioned)
