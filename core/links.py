"""Normalises links, so that the many spellings of one page's address compare as equal."""

import re

_ADDRESS = re.compile(r"(?:https?://)?([^/?#\s]+)([^?#]*)(?:\?([^#]*))?(?:#(.*))?", re.IGNORECASE | re.DOTALL)
_PLAIN = re.compile(r"https?://(?:www\.)?([a-z0-9.-]*[a-z0-9])(/[^?#\s]*)?")
_OTHER_SCHEME = re.compile(r"(?!https?:)[a-z][a-z0-9+-]*:(?!\d)", re.IGNORECASE)
_TRACKING = re.compile(
    r"(?:amp;)?(?:(?:utm|mtm|pk|mc|hsa|at|ns|_hs|__twitter)_\w*|_hs\w+|wt\.\w+"
    r"|(?:fb|g|d|ms|tw|tt|y)clid|[gw]braid|igshid|igsh|mibextid|mkt_tok|_ga|_gl|yptr|guccounter"
    r"|cmpid|cmp|ncid|ocid|smid|smtyp|mbid|xtor|soc_src|soc_trk|sr_share|ref_src|ref_url)(?:=|\Z)",
    re.IGNORECASE,
)
# These parameters track only on these sites. Elsewhere, the same short names may select the page.
_TRACKING_ON = {
    "x.com": {"s", "t"},
    "youtube.com": {"si", "feature", "pp"},
    "youtu.be": {"si", "feature"},
    "open.spotify.com": {"si"},
}
_SAME_SITE = {
    "twitter.com": "x.com",
    "mobile.twitter.com": "x.com",
    "m.youtube.com": "youtube.com",
    "m.facebook.com": "facebook.com",
}
# Fragments that share buttons add. Any other is kept, since it names a place on the page or an app's route.
_TRACKING_FRAGMENT = re.compile(
    r"\.|axzz|ixzz|_=_|:~:|(?![/!]).*\b(?:utm_\w+|xtor|ref|echobox)=", re.IGNORECASE
)


def canonical(url: str) -> str:
    """The link with `https://`, and without `www.`, a trailing slash or tracking parameters.

    Anything but a web address is returned unchanged. Shortened links are not followed.
    """
    if plain := _PLAIN.fullmatch(url):  # Most links need no more than this.
        return f"https://{_SAME_SITE.get(plain[1], plain[1])}{(plain[2] or '').rstrip('/')}"
    url = url.strip()
    if _OTHER_SCHEME.match(url) or not (parts := _ADDRESS.fullmatch(url)):
        return url
    host, path, query, fragment = parts.groups()
    host = host.lower().removesuffix(":443").removesuffix(":80").rstrip(".").removeprefix("www.")
    host = _SAME_SITE.get(host, host)
    address = f"https://{host}{path.rstrip('/')}"
    if query and (kept := _without_tracking(query, host)):
        address += f"?{kept}"
    if fragment and not _TRACKING_FRAGMENT.match(fragment):
        address += f"#{fragment}"
    return address


def _without_tracking(query: str, host: str) -> str:
    own = _TRACKING_ON.get(host, ())
    return "&".join(
        [
            each
            for each in query.split("&")
            if each and not (_TRACKING.match(each) or each.split("=")[0] in own)
        ]
    )
