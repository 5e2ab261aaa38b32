"""Profiles that come without a post: the user objects of X's APIs, and Bluesky's profile views."""

from typing import Any

import msgspec

from ...core.fields import Network
from ...core.post import Profile
from . import bluesky, graphql, v1, v2, v2_wire


def read(record: dict[str, Any], as_of: int) -> tuple[Network, Profile | None] | None:
    """Returns a user's network and profile, or None for any other record. Raises one of UNREADABLE."""
    keys = record.keys()
    if keys & {"text", "full_text"}:
        return None
    if keys >= {"id_str", "screen_name", "followers_count"}:
        return "x", v1.profile(msgspec.convert(record, v1.User, strict=False), as_of)
    if keys >= {"username", "public_metrics"}:
        return "x", v2.profile(msgspec.convert(record, v2_wire.User, strict=False), as_of)
    if "rest_id" in keys and keys & {"legacy", "relationship_counts"}:
        user = msgspec.convert(record, graphql.User, strict=False)
        return "x", v1.profile(graphql.as_v1_user(user, user.rest_id), as_of)
    if keys >= {"did", "followersCount"}:
        return "bluesky", bluesky.profile(msgspec.convert(record, bluesky.ProfileView, strict=False), as_of)
    return None
