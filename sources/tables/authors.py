"""Finds the author of each row, and its profile. A table may give an id, a handle, or only a name."""

from collections.abc import Iterable, Sequence
from typing import Any

from ...core.fields import Network
from ...core.post import Profile, derived_id, handle_id
from ..formats.values import badge, is_default_image
from .ids import is_near
from .values import Values, build

_PROFILE_PAGES = ("//t.co/", "//twitter.com/", "//x.com/", "//bsky.app/profile/")
"""A profile's link is ignored if it is shortened, or only the address of the profile itself."""


def handles_of(values: Values, default: str | None) -> list[str | None]:
    """From the handle's column or the post's address. `default` is --author, for a table without authors."""
    handles = values["handle"]
    if all(handles):
        return handles
    if "url" in values:
        handles = [
            own or (address and address.handle) for own, address in zip(handles, values["url"], strict=True)
        ]
    if default and not any(name in values for name in ("author_id", "author_key", "name")):
        handles = [own or default.lstrip("@") for own in handles]
    return handles


def networks_of(values: Values, handles: Sequence[str | None]) -> list[Network]:
    """Only Bluesky's ids hold a colon. A table without ids shows Bluesky by its addresses or handles."""
    ids = zip(values["id"], values["author_id"], strict=True)
    on_bluesky = any(address and address.network == "bluesky" for address in values["url"]) or any(
        handle and handle.endswith(".bsky.social") for handle in handles
    )
    return [
        named or _network(author_id or post_id, on_bluesky and "." in (handle or ""))
        for named, (post_id, author_id), handle in zip(values["network"], ids, handles, strict=True)
    ]


def _network(some_id: str | None, has_bluesky_handle: bool) -> Network:
    return "bluesky" if (":" in some_id if some_id else has_bluesky_handle) else "x"


def authors_of(
    values: Values, handles: Sequence[str | None], networks: Sequence[Network]
) -> list[str | None]:
    """The account id of each row: the real one if the row has it, and otherwise a derived one."""
    return [
        author_id or _author_without_id(values, row, handles[row], networks[row])
        for row, author_id in enumerate(values["author_id"])
    ]


def _author_without_id(values: Values, row: int, handle: str | None, network: Network) -> str | None:
    if network == "bluesky" and (post_id := values["id"][row]) and post_id.startswith("at://"):
        return str(post_id.split("/")[2])
    address = values["url"][row]
    if address and address.author_id and is_near(values.cells("author_id")[row], address.author_id):
        return str(address.author_id)
    if handle:
        return handle_id(network, handle)
    if key := values["author_key"][row]:
        return derived_id(network, "key", key)
    if name := values["name"][row] or values.cells("handle")[row].strip():
        # Names are not unique. The day of an account's creation tells namesakes apart, or else its profile.
        created = values["account_created_at"][row] or values.cells("account_created_at")[row]
        return derived_id(network, name, created or (values["description"][row], values["location"][row]))
    return None


def profiles_of(values: Values, handles: Sequence[str | None], times: Sequence[Any]) -> list[Profile]:
    descriptions, links = _or_empty(values, "description"), _or_empty(values, "profile_link")
    verified = values["verified"]
    if "verified_type" in values or "blue" in values:
        verified = list(map(badge, verified, values["verified_type"], values["blue"]))
    return build(
        Profile,
        as_of=times,
        handle=handles,
        name=values["name"],
        followers=values["followers"],
        friends=values["friends"],
        verified=verified,
        statuses=values["statuses"],
        favourites=values["favourites"],
        listed=values["listed"],
        created_at=values["account_created_at"],
        bio_length=[
            length if text is None else len(text)
            for text, length in zip(descriptions, values["bio_length"], strict=True)
        ],
        has_url=_are_filled(links),
        has_location=_are_filled(_or_empty(values, "location")),
        default_image=[
            is_default_image(image) if flag is None else flag
            for flag, image in zip(values["default_image"], values["profile_image"], strict=True)
        ],
        description=descriptions,
        link=[_expanded(each[0]) if each else None for each in links],
    )


def _or_empty(values: Values, name: str) -> list[Any]:
    """Gives "" where the profile has no such value, and None where the row has no profile at all."""
    if name not in values:
        return values[name]
    if "followers" not in values:
        return [each or "" for each in values[name]]
    pairs = zip(values[name], values["followers"], strict=True)
    return [each or (None if followers is None else "") for each, followers in pairs]


def _are_filled(cells: Iterable[Any]) -> list[bool | None]:
    return [None if each is None else bool(each) for each in cells]


def _expanded(link: str) -> str | None:
    return None if link.partition(":")[2].startswith(_PROFILE_PAGES) else link
