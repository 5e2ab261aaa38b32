"""Mentions, hashtags and links for formats that give them only in the text, as X's own clients find them."""

import re
from functools import cache
from typing import TYPE_CHECKING

from ...core.post import Mention

if TYPE_CHECKING:
    import regex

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


@cache
def _hashtag() -> "regex.Pattern[str]":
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
    return tuple([tag.lower() for tag in _hashtag().findall(text)])
