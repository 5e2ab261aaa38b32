"""Normalises links, so that the many spellings of one page's address compare as equal."""

import re
from urllib.parse import parse_qs, unquote

_ADDRESS = re.compile(r"(?:https?://)?([^/?#\s]+)([^?#]*)(?:\?([^#]*))?(?:#(.*))?", re.IGNORECASE | re.DOTALL)
_PLAIN = re.compile(r"https?://(?:www\.)?([a-z0-9.-]*[a-z0-9])(/[^?#%\s]*)?")
_OTHER_SCHEME = re.compile(r"(?!https?:)[a-z][a-z0-9+-]*:(?!\d)", re.IGNORECASE)
_TRACKING = re.compile(
    r"(?:amp;)?(?:(?:utm|mtm|pk|mc|hsa|at|ns|_hs|__twitter)_\w*|_hs\w+|wt\.\w+"
    r"|(?:fb|g|d|ms|tw|tt|y)clid|[gw]braid|igshid|igsh|mibextid|mkt_tok|_ga|_gl|yptr|guccounter"
    r"|cmpid|cmp|ncid|ocid|smid|smtyp|mbid|xtor|soc_src|soc_trk|sr_share|ref_src|ref_url)(?:=|\Z)"
    r"|amp(?:=\w*)?\Z|(?:output(?:type)?|format)=amp\Z",
    re.IGNORECASE,
)
# These parameters track only on these sites. Elsewhere, the same short names may select the page.
_TRACKING_ON = {
    "x.com": {"s", "t", "lang"},
    "youtube.com": {"si", "feature", "pp"},
    "open.spotify.com": {"si"},
    "tiktok.com": {"_r", "_t", "is_from_webapp", "sender_device", "web_id", "lang"},
    "instagram.com": {"hl", "img_index"},
    "facebook.com": {"sfnsn", "ref", "rdid", "share_url"},
    "reddit.com": {"share_id", "rdt"},
    "t.me": {"single"},
}
_SAME_SITE = {
    "twitter.com": "x.com",
    "youtube-nocookie.com": "youtube.com",
    "music.youtube.com": "youtube.com",
    "web.facebook.com": "facebook.com",
    "old.reddit.com": "reddit.com",
    "telegram.me": "t.me",
}
_EDITION = re.compile(
    r"^(?:m|mobile|amp)\.(?=.+\.)(?!(?:co|com|org|net|gov|ac)\.\w\w$)|(?<=\.)m\.(?=wikipedia)"
)
"""The part of a host that selects the same pages for another device."""
_SAME_PAGE = re.compile(r"(?<=[^/])/amp/*$|\.amp(?=\.html$|$)|/index\.html?$")
_VIDEO = re.compile(
    r"(?:youtu\.be/|youtube\.com/(?:(?:shorts|embed|live|v)/|watch/?\?(?:.*[&;])?v=))"
    r"([\w-]{11})(?![\w-])"
)
_X_POST = re.compile(r"(?:/i/web|/\w+)/status(?:es)?/(\d+)(?:/(?:photo|video)/\d)?")
_AMP_CACHE = re.compile(r"(?:google\.[a-z.]+/amp|[\w-]+\.cdn\.ampproject\.org/[cv])/(?:s/)?(.+)")
_REDIRECTS = {"l.facebook.com/l.php": "u", "lm.facebook.com/l.php": "u", "google.com/url": "url q"}
"""Pages that only forward the reader, with the parameters that may hold the target."""
_ESCAPES = re.compile(r"(?:%(?:[89a-f][0-9a-f]|2[cde7-9]|5f|7e))+", re.IGNORECASE)
"""Escaped letters, and punctuation that means the same when it is not escaped."""
# A fragment is dropped if a share button added it, or if it names a place on the page. Any other may be an
# app's route or a key, which selects the page.
_NEEDLESS_FRAGMENT = re.compile(
    r"\.|axzz|ixzz|_=_|:~:|(?![/!]).*\b(?i:utm_\w+|xtor|ref|echobox)="
    r"|[A-Za-z][a-z]*(?:[-_][A-Za-z]+|[-_]\d+)*\Z"
)
_MAX_FORWARDS = 3


def canonical(url: str) -> str:
    """The link with `https://`, and without what does not change the page.

    That is `www.`, a mobile or AMP edition, a trailing slash, tracking parameters and a place on the page.
    Anything but a web address is returned unchanged. Shortened links are not followed.
    """
    for _ in range(_MAX_FORWARDS):
        url = url.strip()
        if plain := _PLAIN.fullmatch(url):  # Most links, and quick to split.
            host, path, query, fragment = plain[1], plain[2] or "", "", ""
        elif not _OTHER_SCHEME.match(url) and (parts := _ADDRESS.fullmatch(url)):
            host, path, query, fragment = parts.groups("")
            host = host.lower().removesuffix(":443").removesuffix(":80").rstrip(".").removeprefix("www.")
        else:
            return url
        target = _forwarded_to(host, path, query)
        if not target:
            break
        url = target
    return _canonical_from_parts(host, path, query, fragment)


def _forwarded_to(host: str, path: str, query: str) -> str | None:
    """The address that a redirect, or Google's copy of a page, has inside its own."""
    if not host.startswith(("google.", "l.", "lm.")) and not host.endswith(".ampproject.org"):
        return None
    if copy := _AMP_CACHE.fullmatch(host + path):
        return f"https://{copy[1]}?{query}"
    parameters = parse_qs(query)
    for name in _REDIRECTS.get(host + path, "").split():
        if name in parameters and parameters[name][0].startswith("http"):
            return parameters[name][0]
    return None


def _canonical_from_parts(host: str, path: str, query: str, fragment: str) -> str:
    if host.startswith(("m", "amp.")) or ".m." in host:
        host = _EDITION.sub("", host)
    host = _SAME_SITE.get(host, host)
    if host.startswith("youtu") and (video := _VIDEO.match(f"{host}{path}?{query}")):
        return f"https://youtube.com/watch?v={video[1]}"
    if host == "x.com" and (post := _X_POST.fullmatch(path.rstrip("/"))):
        return f"https://x.com/i/status/{post[1]}"  # X ignores the handle, which may have changed.
    if "%" in path:
        path = _ESCAPES.sub(_unescaped, path)
    if "amp" in path or "index." in path:
        path = _SAME_PAGE.sub("", path)
    path = path.rstrip("/")
    address = f"https://{host}{path}"
    if query and (kept := _without_tracking(query, host)):
        address += f"?{kept}"
    if fragment and not _NEEDLESS_FRAGMENT.match(fragment):
        address += f"#{fragment}"
    return address


def _unescaped(escapes: re.Match[str]) -> str:
    text = unquote(escapes[0])
    return text if text.isprintable() and "\N{REPLACEMENT CHARACTER}" not in text else escapes[0].upper()


def _without_tracking(query: str, host: str) -> str:
    """The other parameters, sorted by name."""
    own = _TRACKING_ON.get(host, ())
    kept = []
    for parameter in query.replace("&amp;", "&").split("&"):
        if parameter and not _TRACKING.match(parameter) and _name_of(parameter) not in own:
            kept.append(parameter)
    return "&".join(sorted(kept, key=_name_of))


def _name_of(parameter: str) -> str:
    return parameter.partition("=")[0]
