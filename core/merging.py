"""How two sightings of one post or profile are merged. No rule depends on which of them came first."""

import re
from operator import attrgetter
from typing import Any, TypeVar

from msgspec import Struct, structs

from .events import Sighting
from .origins import ARCHIVED, Origin
from .post import DERIVED, UNKNOWN_POST, Content, Mention, OwnColumn, Profile, derived_id
from .records import Account, Badge, ProfileCounts, StoredPost

S = TypeVar("S", bound=Struct)

_RETWEET_PREFIX = re.compile(r"RT @(\w{1,20}):", re.ASCII)
_UNCUT = 110
"""A retweet that was cut to 140 characters, `RT @name: ` included, still has this many of its original's."""


def to_stored(sighting: Sighting, origin: Origin = ARCHIVED) -> StoredPost:
    """The record for a post, as if this sighting were the only one."""
    post, profile = sighting.post, sighting.post.profile
    stored = StoredPost(
        post.id,
        post.author_id,
        post.created_at,
        post.content,
        sighting.topics if len(sighting.topics) == 1 else tuple(sorted(set(sighting.topics))),
        post.network,
        post.lang,
        post.client,
        post.retweet_of,
        post.retweet_count,
        post.like_count,
        post.reply_count,
        post.quote_count,
        edit=post.edit,
        top_level=sighting.top_level,
        origins=origin,
        address=post.address,
        promoted=post.promoted,
        own_columns=post.own_columns,
    )
    if profile and sighting.topics and _has_counts(profile):
        stored.audience = ProfileCounts(
            profile.as_of, profile.followers, profile.friends, profile.statuses, profile.verified
        )
    if post.retweet_of:
        return as_retweet(stored)
    if post.retweet_count:
        stored.spread_at = profile.as_of if profile else post.created_at
    return stored


def as_retweet(post: StoredPost) -> StoredPost:
    """Makes the record a proper retweet, in place.

    Its counts are cleared, because they belong to the original. If it holds a copy of the original's content,
    it is marked so that a deletion can find it.
    """
    post.retweet_count = post.like_count = post.reply_count = post.quote_count = post.spread_at = None
    post.copy_of = post.written_by = None
    if post.erased:
        post.content = Content(mentions=post.content.mentions[:1])  # The others were in the original.
        post.own_columns = ()  # They may repeat the original, as a translation does.
        return post
    if not post.content.text:
        post.content = post.content.of_retweet()
        return post
    post.copy_of = copied_id(post.retweet_of, post.content.text)
    if post.network and (mentions := post.content.mentions):
        post.written_by = mentions[0].id_on(post.network)
    return post


def copied_id(retweet_of: str | None, text: str) -> str | None:
    """The id of the post whose text a retweet repeats: the real one, or a stand-in if the text allows."""
    if retweet_of == UNKNOWN_POST and (prefix := _RETWEET_PREFIX.match(text)):
        retweet_of = original_id(prefix[1], text[prefix.end() :])
    return None if retweet_of == UNKNOWN_POST else retweet_of


def original_id(handle: str, text: str) -> str:
    """The stand-in id of a post that retweets name only by its author's handle and its text.

    Only the start of the text counts, because retweets are often cut short.
    """
    start = " ".join(text.lstrip()[:_UNCUT].split())
    return derived_id("original", handle.lower(), start) if start else UNKNOWN_POST


def merge_posts(known: StoredPost, seen: StoredPost) -> StoredPost:
    """Takes the fuller or higher value of each field, apart from the exceptions in the code below."""
    merged = _merge_fields(known, seen)
    merged.id = known.id
    merged.origins = known.origins | seen.origins
    merged.author_id = min(known.author_id, seen.author_id, key=lambda each: each.startswith(DERIVED))
    merged.created_at = min(known.created_at, seen.created_at)
    if known.retweet_of != seen.retweet_of:
        merged.retweet_of = max(known.retweet_of, seen.retweet_of, key=_id_rank)
    if known.topics != seen.topics:
        merged.topics = tuple(sorted({*known.topics, *seen.topics}))
    if known.own_columns != seen.own_columns:
        merged.own_columns = _newest_columns((*known.own_columns, *seen.own_columns))
    if known.edit != seen.edit:
        newest = known if known.edit > seen.edit else seen
        merged.content, merged.lang, merged.client = newest.content, newest.lang, newest.client
    if known.spread_at != seen.spread_at:
        merged.spread_at = max(known, seen, key=_retweet_count_rank).spread_at
    audiences = known.audience, known.last_audience, seen.audience, seen.last_audience
    if observed := [each for each in audiences if each]:
        merged.audience, latest = min(observed, key=_earliest_first), max(observed, key=recency)
        merged.last_audience = None if latest == merged.audience else latest
    return as_retweet(merged) if merged.retweet_of else merged


def _newest_columns(columns: tuple[OwnColumn, ...]) -> tuple[OwnColumn, ...]:
    by_name = {each.name: each for each in sorted(columns, key=attrgetter("name", "read_at", "value"))}
    return tuple(by_name.values())


def merge_profiles(known: tuple[Profile, ...], seen: Profile) -> tuple[Profile, ...]:
    """Of these profiles, those that hold the newest known value of some field, newest first.

    That is usually one, because most sources give the same fields every time.
    """
    if not known:
        return (seen,)
    if len(known) == 1:
        stored = known[0]
        if seen == stored or (seen.as_of < stored.as_of and not _may_fill_gap(seen, stored)):
            return known
        if seen.as_of > stored.as_of and not _may_fill_gap(stored, seen):
            return (seen,)
    by_recency = {recency(profile): profile for profile in known}
    by_recency[recency(seen)] = _merge_fields(by_recency.get(recency(seen), seen), seen)
    kept: list[Profile] = []
    covered: set[str] = set()
    for profile in sorted(by_recency.values(), key=recency, reverse=True):
        fields = _known_fields(profile)
        if not fields <= covered:
            kept.append(profile)
            covered |= fields
    return tuple(kept)


def set_profiles(account: Account, newest_first: tuple[Profile, ...]) -> None:
    """Gives the account the profile in which each field has its newest known value."""
    if len(newest_first) == 1:
        account.profile, account.profile_parts = newest_first[0], None
    else:
        values = {}
        for profile in reversed(newest_first):
            for name in _known_fields(profile):
                values[name] = getattr(profile, name)
        account.profile, account.profile_parts = Profile(**values), newest_first
    account.handle_key = account.profile.handle.lower() if account.profile.handle else None


def earliest_badge(known: Badge | None, since: int, verified: bool | None) -> Badge | None:
    """The badge that was seen first. Of two with the same time, a verified one wins."""
    if verified is None:
        return known
    if known and (known.since, not known.verified) <= (since, not verified):
        return known
    return Badge(since, verified)


def recency(seen: Profile | ProfileCounts) -> tuple[int, int, int, int, int]:
    """A sort key for profiles. Of two with the same time, the one with larger counts is taken as newer."""
    followers, friends, verified, statuses = seen.followers, seen.friends, seen.verified, seen.statuses
    return (
        seen.as_of,
        -1 if followers is None else followers,
        -1 if friends is None else friends,
        -1 if verified is None else verified,
        -1 if statuses is None else statuses,
    )


def _merge_fields(one: S, other: S) -> S:
    values = []
    for first, second in zip(structs.astuple(one), structs.astuple(other), strict=True):
        if second is None or first == second:
            values.append(first)
        elif first is None:
            values.append(second)
        else:
            values.append(_better_value(first, second))
    return type(one)(*values)


def _better_value(one: Any, other: Any) -> Any:
    """The better of two values: a longer text was not cut short, and a higher count is more recent."""
    if isinstance(one, int):
        return max(one, other)
    if isinstance(one, Content):
        return _merge_fields(one, other)
    if isinstance(one, ProfileCounts):
        return one  # `merge_posts` decides
    return max(one, other, key=lambda value: (len(value), _mention_detail(value), repr(value)))


def _id_rank(original_id: str | None) -> tuple[bool, int, str]:
    """A sort key for a retweet's original: a real id is above a derived one, and that above an unknown."""
    key = original_id or ""
    return key not in ("", UNKNOWN_POST) and key[0] != DERIVED, len(key), key


def _mention_detail(values: Any) -> int:
    """How much a tuple of mentions knows about the mentioned accounts."""
    mentions = (each for each in values if isinstance(each, Mention))
    return sum(2 * (each.account_id is not None) + (each.verified is not None) for each in mentions)


def _known_fields(profile: Profile) -> set[str]:
    known = {name for name, value in structs.asdict(profile).items() if value is not None}
    if profile.has_url is False:
        known.add("link")  # It is known to have none, so an older link must not come back.
    # A table's row cannot lift this wish. The network's own profile can, and that always tells of the image.
    if not profile.signed_in_only and profile.default_image is None:
        known.remove("signed_in_only")
    return known


def _may_fill_gap(older: Profile, newer: Profile) -> bool:
    """A quick test, which is False only if `newer` has all of `older`'s `_known_fields`."""
    for old, new in zip(structs.astuple(older), structs.astuple(newer)):  # noqa: B905
        if new is None and old is not None:
            return True
    lacks_link = newer.has_url is True and newer.link is None
    return older.signed_in_only or (lacks_link and older.has_url is False)


def _has_counts(profile: Profile) -> bool:
    return profile.followers is not None or profile.friends is not None or profile.statuses is not None


def _retweet_count_rank(post: StoredPost) -> tuple[int, bool, int]:
    """A sort key that is highest for the first sighting of the highest retweet count."""
    return post.retweet_count or 0, post.spread_at is not None, -(post.spread_at or 0)


def _earliest_first(audience: ProfileCounts) -> tuple[int, ...]:
    as_of, followers, friends, verified, statuses = recency(audience)
    return as_of, -followers, -friends, -statuses, -verified
