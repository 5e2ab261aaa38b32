"""The steps of building a post that all formats share: edits, links, retweets, embedded posts and entities.

Entities are mentions, hashtags and links. Where a format does not list them, they are found in the text as
X's own clients find them, or in its HTML.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from html import unescape
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from ...core.items import Item, ParsedPost
from ...core.post import Mention, Post
from .values import WireId, x_id

Page = list[tuple[Item, bytes]]
"""The items of a record that holds several, each with bytes that can be read again by themselves."""

_X_POST_LINK = re.compile(
    r"https?://(?:\w+\.)?(?:twitter|x)\.com/(?:#!/)?(\w+|i/web)/status(?:es)?/(\d+)(/(?:photo|video)/)?"
)

_LATIN_ACCENTS = "\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0300-\u036f\u1e00-\u1eff"
# Each pattern starts at the sign and then looks behind it, so that the search can skip to the signs.
_MENTION = re.compile(
    r"[@＠](?:(?<![\w!#$%&*@＠].)|(?<=[Rr][Tt].)(?<![\w+~.-]...))"
    rf"(\w{{1,20}}+)(?![\w@＠{_LATIN_ACCENTS}]|://)",
    re.ASCII,
)
_JOINERS = "_\u200c\u200d\ua67e\u05be\u05f3\u05f4\uff5e\u301c\u309b\u309c\u30a0\u30fb\u3003\u0f0b\u0f0c\u00b7"
_LINK = re.compile(r"https?://(?:t\.co/[0-9A-Za-z]++(?:…|\.\.\.)?|[^\s<>\"“”]+)")
_LINK_WITH_FRAGMENT = re.compile(r"(?<!\S)(?=\S*?[a-z]\.[a-z]{2,12}/)\S+")

_HTML_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9]*+)([^<>]*)>")
_USUAL_HTML = re.compile(r"\A\s*<(?:p|div|span)\b[^<>]*>|<br ?/?>|<a\s[^<>]*href=")
_HREF = re.compile(r"""\bhref=["']?(https?://[^"'\s]+)""")
_PROFILE_LINK = re.compile(r"https?://([^/]+)/(?:@|users/|u/|n/)?([^/?#]+)/?")
_BREAKS = {"br": "\n", "/p": "\n\n", "/div": "\n", "/li": "\n", "/blockquote": "\n\n"}


def first_id(own_id: WireId, history: Sequence[WireId]) -> str:
    """The id of a post's first version, under which an edited post is stored."""
    return x_id(history[0] if own_id in history else own_id)


def set_history(post: Post, history: Sequence[WireId]) -> None:
    """Gives an edited post the id of its first version. `history` is X's list of all versions' ids."""
    versions = [x_id(version) for version in history]
    if post.id in versions:
        post.edit = versions.index(post.id)
        post.id, post.later_ids = versions[0], tuple(versions[1:])


def set_links(post: Post, addresses: Iterable[str | None]) -> None:
    """Sets a post's links, without the addresses of its own media, its quoted post and its own whole text.

    Call this once `quote_of` and `has_media` are set.
    """
    links: dict[str, None] = {}
    for address in addresses:
        if not address:
            continue
        found = _X_POST_LINK.match(address) if "/status" in address else None
        if found:
            where, post_id, media = found.groups()
            if media:
                post.has_media = True
            elif where == "i/web" and post_id == post.id:  # the text was cut, and any media went with it
                post.has_media = post.has_media or None
            if media or post_id in (post.quote_of, post.id):
                continue
        links[address] = None
    post.links = tuple(links)


def copy_content(retweet: Post, original: Post) -> None:
    """Copies content to a retweet whose original will not be stored, because it came without a profile."""
    retweet.text, retweet.links, retweet.hashtags = original.text, original.links, original.hashtags
    retweet.has_media, retweet.quote_of = original.has_media, original.quote_of


def drop_copy(retweet: Post) -> None:
    """Clears what a retweet repeats of its embedded original, since formats differ in how much that is."""
    retweet.links, retweet.has_media, retweet.quote_of = (), None, None


def set_original(post: Post, original_id: str, author_id: str | None, handle: str | None) -> None:
    """Makes the post a retweet. Its first mention becomes the original's author, as far as that is known."""
    post.retweet_of, post.retweet_count = original_id, None
    post.like_count = post.reply_count = post.quote_count = None
    if not (author_id or handle):
        return
    first = post.mentions[0] if post.mentions else Mention(None)
    same_handle = handle and first.handle and handle.lower() == first.handle.lower()
    if same_handle or (author_id and author_id == first.account_id):
        first.account_id = author_id or first.account_id
    elif post.mentions and post.text.startswith(f"RT @{first.handle}:"):  # renamed since, or not resolved
        post.mentions = (Mention(handle or first.handle, author_id or first.account_id), *post.mentions[1:])
    else:
        post.mentions = (Mention(handle, author_id), *post.mentions)


def with_embedded(post: Post, inner: Iterable[ParsedPost | None]) -> ParsedPost:
    """Returns the post with those of its retweeted and quoted posts, at any depth, that have a profile."""
    embedded: dict[str, Post] = {}
    for parsed in inner:
        if parsed:
            for each in (parsed.post, *parsed.embedded):
                if each.profile and each.id != post.id:
                    embedded.setdefault(each.id, each)
    return ParsedPost(post, tuple(embedded.values()))


if TYPE_CHECKING:
    import regex


@cache
def _hashtag_pattern() -> "regex.Pattern[str]":
    import regex  # the standard library has no class for combining marks

    inside = rf"\p{{L}}\p{{M}}\p{{Nd}}{_JOINERS}"
    return regex.compile(
        rf"[#＃](?:(?<![&{inside}].)|(?<=[\ufe0e\ufe0f].))(?![\ufe0f\u20e3])"
        rf"(?=[\p{{Nd}}{_JOINERS}]*+[\p{{L}}\p{{M}}])([{inside}]++)(?![#＃]|://)"
    )


def mentions_in(text: str) -> tuple[Mention, ...]:
    if "@" not in text and "＠" not in text:
        return ()
    return tuple([Mention(handle) for handle in _MENTION.findall(text)])


def links_in(text: str) -> tuple[str, ...]:
    """The links in a text. A link that ends in an ellipsis was cut short, and is left out."""
    if "://" not in text:
        return ()
    whole = [_without_punctuation(link) for link in _LINK.findall(text) if not link.endswith(("…", "..."))]
    return tuple(dict.fromkeys([link for link in whole if "." in link]))


def _without_punctuation(link: str) -> str:
    link = link.rstrip(".,;:!?'")
    return link[:-1] if link.endswith(")") and "(" not in link else link


def hashtags_in(text: str) -> tuple[str, ...]:
    if "#" not in text and "＃" not in text:
        return ()
    if "/#" in text:
        text = _LINK_WITH_FRAGMENT.sub("", text)
    return tuple([tag.lower() for tag in _hashtag_pattern().findall(text)])


class Markup(NamedTuple):
    text: str
    links: list[str]
    """Without those of hashtags and mentions."""
    mentioned: list[tuple[str, str]]
    """The name and the server of each mentioned account."""


def is_html(text: str) -> bool:
    """Whether it has the tags that sites write. A `<` that an author typed does not make it HTML."""
    return "<" in text and _USUAL_HTML.search(text) is not None


def parse_html(html: str) -> Markup:
    """Turns the HTML in which Mastodon and other sites give a post into its text, links and mentions."""
    parts: list[str] = []
    links: list[str] = []
    mentioned: list[tuple[str, str]] = []
    end = link_start = 0
    href = None
    for tag in _HTML_TAG.finditer(html):
        parts.append(html[end : tag.start()])
        end, name = tag.end(), tag[1] + tag[2].lower()
        if name == "a":
            href, link_start = _HREF.search(tag[3]), len(parts)
        elif name == "/a" and href:
            shown, address = "".join(parts[link_start:]), unescape(href[1])
            if shown.startswith("@"):
                profile = _PROFILE_LINK.fullmatch(address)
                if profile:
                    mentioned.append((unquote(profile[2]), profile[1].lower()))
            elif not shown.startswith("#"):
                links.append(address)
            href = None
        elif name in _BREAKS:
            parts.append(_BREAKS[name])
    parts.append(html[end:])
    return Markup(unescape("".join(parts)).strip(), links, mentioned)
