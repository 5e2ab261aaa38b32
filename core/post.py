"""A post and a profile, in the one shape that every source is normalised to. None means unknown."""

import re
import unicodedata
from hashlib import blake2b
from operator import attrgetter
from urllib.parse import quote, unquote

from .fields import Count, Id, Millis, Network, ShortText, Text
from .values import Positional, Value

UNKNOWN_POST = "-"
"""The `retweet_of` of a retweet whose source does not say what was retweeted. It sorts before any real id."""

DERIVED = "~"
"""The first character of an id that credstream derived because the source gave none. No real id has it."""

_DERIVED_ID = re.compile(r"~[0-9a-f]{20}")
_OWN_IDS = {
    "x": re.compile(r"[0-9A-Za-z+/_=][0-9A-Za-z+/_=.-]*"),
    "bluesky": re.compile(r"(?:did:|at://)[!-~]+"),
}
_NETWORK_PREFIX = re.compile(r"(?!at:|did:)[a-z0-9.-]+:")
_UNESCAPED = "".join(map(chr, range(ord("!"), ord("~") + 1))).replace("%", "")


def stored_id(network: Network, given: str, within: str | None = None) -> str:
    """The id under which a store keeps a post or an account that its source calls `given`, which is any text.

    X's and Bluesky's own ids stay as they are. Any other gets its network in front, as in `reddit:t3_1a`, so
    that equal ids of two networks never meet. Spaces and other alphabets are escaped as in a web address.

    `within` names the channel or server, if the id is unique only there.
    """
    own = _OWN_IDS.get(network)
    if (own and own.fullmatch(given)) or _DERIVED_ID.fullmatch(given):
        return given
    if not (given.isascii() and given.isalnum()):
        given = quote(given, _UNESCAPED, errors="replace")
    if within:
        return (
            f"{network}.{blake2b(within.lower().encode(errors='replace'), digest_size=5).hexdigest()}:{given}"
        )
    return f"{network}:{given}"


def given_id(stored: str) -> str:
    """The reverse of `stored_id`. Exports give this, so that their rows can be joined to the source's."""
    prefix = _NETWORK_PREFIX.match(stored)
    return unquote(stored[prefix.end() :]) if prefix else stored


def derived_id(*facts: object) -> str:
    """An id that depends only on these facts, so that replaying the same file again adds nothing."""
    return DERIVED + blake2b(repr(facts).encode(), digest_size=10).hexdigest()


def handle_id(network: Network, handle: str) -> str:
    """The stand-in id of an account that is known only by its handle, until a profile gives the real id."""
    return derived_id(network, unicodedata.normalize("NFC", handle.lower()))


class Profile(Positional):
    as_of: Millis
    """When the profile was seen: the time of the outermost post that carried it, or the time of a fetch."""
    handle: ShortText | None = None
    name: ShortText | None = None
    followers: Count | None = None
    friends: Count | None = None
    verified: bool | None = None
    """A legacy, business or government badge. A bought one does not count."""
    statuses: Count | None = None
    favourites: Count | None = None
    listed: Count | None = None
    created_at: Millis | None = None
    bio_length: Count | None = None
    has_url: bool | None = None
    has_location: bool | None = None
    default_image: bool | None = None
    description: Text | None = None
    link: Text | None = None
    """The address that the profile names, expanded."""
    signed_in_only: bool = False
    """The account asks not to be shown to readers who have not signed in."""


class Mention(Value, array_like=True):
    handle: ShortText | None
    account_id: Id | None = None
    verified: bool | None = None
    """Set where the source sent the mentioned account's profile along."""

    def id_on(self, network: Network) -> str | None:
        return self.account_id or (handle_id(network, self.handle) if self.handle else None)


class OwnColumn(Value, array_like=True):
    """A cell of the user's own, such as a coding, that `replay --keep` took from the post's row."""

    name: ShortText
    value: Text
    read_at: Millis = 0
    """The value that was read last wins, so that replaying a corrected file corrects the store."""


class Content(Positional):
    """What an author wrote. Deleting a post erases this whole value, wherever it was copied to."""

    text: str = ""
    links: tuple[str, ...] = ()
    hashtags: tuple[str, ...] = ()
    mentions: tuple[Mention, ...] = ()
    has_media: bool | None = None
    reply_to: str | None = None
    reply_to_post: str | None = None
    quote_of: str | None = None

    def of_retweet(self) -> "Content":
        """What a retweet keeps when its copy of the original is dropped: only whom it mentions."""
        return Content(mentions=self.mentions)


class Post(Value):
    """A post as a source reads it. It has every field of `Content` under the same name, with its limits."""

    id: Id
    """For an edited post, the first id in its history."""
    author_id: Id
    created_at: Millis
    text: Text
    """The full text, with HTML entities decoded."""
    profile: Profile | None = None
    lang: ShortText | None = None
    retweet_of: Id | None = None
    retweet_count: Count | None = None
    """Ignored on a retweet, which has no counts of its own."""
    reply_to: Id | None = None
    """The id of the account that it replies to."""
    mentions: tuple[Mention, ...] = ()
    """In the order of the text. A retweet's first is the author of its original."""
    hashtags: tuple[ShortText, ...] = ()
    """Lower case, without the #."""
    later_ids: tuple[Id, ...] = ()
    """The other ids in its edit history."""
    edit: Millis = 0
    """Orders the versions of an edited post, by position or by time. The text with the highest value wins."""
    network: Network = "x"
    links: tuple[Text, ...] = ()
    """Expanded addresses, as the source gave them. Those of its own media and quoted post are left out."""
    has_media: bool | None = None
    reply_to_post: Id | None = None
    quote_of: Id | None = None
    client: ShortText | None = None
    """The plain name of the program that posted it."""
    like_count: Count | None = None
    reply_count: Count | None = None
    quote_count: Count | None = None
    address: ShortText | None = None
    """Its page on the web, on a network where the id does not give that."""
    promoted: bool = False
    """Whether it was shown as an advert."""
    own_columns: tuple[OwnColumn, ...] = ()
    """Sorted by name."""

    @property
    def content(self) -> Content:
        return Content(*_content_fields(self))

    @property
    def is_repost(self) -> bool:
        """Whether it is Bluesky's kind of retweet, which has no text and only refers to its original."""
        return self.network == "bluesky" and self.retweet_of is not None and not self.text


_content_fields = attrgetter(*Content.__struct_fields__)
