"""Finds the posts in a saved response of X's web site. Each page nests them in its own, changing way."""

from collections.abc import Iterator

import msgspec
from msgspec import Raw

from .values import Records, Wire

_decode_object = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_list = msgspec.json.Decoder(Records).decode


class GlobalObjects(Wire):
    """The older search page lists posts and users by id."""

    tweets: dict[str, Raw] = msgspec.field(default_factory=dict)
    users: dict[str, Raw] = msgspec.field(default_factory=dict)


class Listed(Wire):
    user_id_str: str = ""


def posts_in(value: bytes) -> Iterator[bytes]:
    """Yields each post in a form that `graphql.read` takes. Retweeted and quoted posts stay embedded."""
    if b'"rest_id"' not in value and b'"globalObjects"' not in value:
        return
    value = value.lstrip()
    if value.startswith(b"["):
        for element in _decode_list(value):
            yield from posts_in(bytes(element))
    elif value.startswith(b"{"):
        fields = _decode_object(value)
        if is_post(fields):
            yield value
        elif "globalObjects" in fields:
            yield from _joined(msgspec.json.decode(fields["globalObjects"], type=GlobalObjects))
        else:
            is_advert = bytes(fields.get("promotedMetadata", b"null")) != b"null"
            for inner in fields.values():
                for post in posts_in(bytes(inner)):
                    yield b'{"promoted":true,' + post[1:] if is_advert else post


def is_post(fields: dict[str, Raw]) -> bool:
    """Tells a post from a user, which also has `rest_id` and `legacy`."""
    if "rest_id" not in fields:
        return False
    parts = [bytes(fields[key]) for key in ("legacy", "details") if key in fields]
    if parts and bytes(fields.get("__typename", b"")) == b'"Tweet"':
        return True
    return any(part.startswith(b"{") and "full_text" in _decode_object(part) for part in parts)


def _joined(objects: GlobalObjects) -> Iterator[bytes]:
    for post_id, post in objects.tweets.items():
        user = objects.users.get(msgspec.json.decode(post, type=Listed).user_id_str)
        yield msgspec.json.encode({"rest_id": post_id, "legacy": post, "user": user})
