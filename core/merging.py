"""What wins when the same post or account is seen twice. No rule here depends on the order of arrival."""

from msgspec import structs

from .events import Sighting
from .post import Profile
from .records import Audience, Badge, StoredPost


def to_stored(sighting: Sighting) -> StoredPost:
    post, profile = sighting.post, sighting.post.profile
    count = None if post.retweet_of else post.retweet_count
    return StoredPost(
        id=post.id,
        author_id=post.author_id,
        created_at=post.created_at,
        text=post.text,
        topics=sighting.topics if len(sighting.topics) == 1 else tuple(sorted(set(sighting.topics))),
        lang=post.lang,
        retweet_of=post.retweet_of,
        retweet_count=count,
        reply_to=post.reply_to,
        mentions=post.mentions,
        hashtags=post.hashtags,
        audience=(
            Audience(profile.as_of, profile.followers, profile.friends, profile.statuses, profile.verified)
            if profile and _has_counts(profile)
            else None
        ),
        edit=post.edit,
        top_level=sighting.top_level,
        spread_at=(profile.as_of if profile else post.created_at) if count else None,
        copy_of=post.retweet_of if post.text else None,
    )


def merge_posts(known: StoredPost, seen: StoredPost) -> StoredPost:
    """The newest text, the highest count, the earliest audience, and every topic."""
    most_retweeted = max(known, seen, key=_spread)
    return structs.replace(
        max(known, seen, key=_completeness),
        id=known.id,
        created_at=min(known.created_at, seen.created_at),
        topics=known.topics if known.topics == seen.topics else tuple(sorted({*known.topics, *seen.topics})),
        retweet_count=most_retweeted.retweet_count,
        spread_at=most_retweeted.spread_at,
        audience=min(filter(None, (known.audience, seen.audience)), key=_earliness, default=None),
        top_level=known.top_level or seen.top_level,
    )


def supersedes(seen: Profile, known: Profile | None) -> bool:
    """The newest profile wins, but one without any count never hides one with counts."""
    if known is None:
        return True
    if _has_counts(seen) != _has_counts(known):
        return _has_counts(seen)
    if seen.as_of != known.as_of:
        return seen.as_of > known.as_of
    return seen != known and _size(seen) > _size(known)


def earliest_badge(seen: Profile, known: Badge | None) -> Badge | None:
    if seen.verified is None or (
        known and (known.since, not known.verified) <= (seen.as_of, not seen.verified)
    ):
        return known
    return Badge(seen.as_of, seen.verified)


def _has_counts(profile: Profile) -> bool:
    return profile.followers is not None or profile.friends is not None or profile.statuses is not None


def _completeness(post: StoredPost) -> tuple[bool, int, int, str, int]:
    # Of one version, the longer text is the one that was not cut short.
    return post.retweet_of is not None, post.edit, len(post.text), post.text, len(post.mentions)


def _spread(post: StoredPost) -> tuple[int, int]:
    return _unknown_first(post.retweet_count), -(post.spread_at or 0)


def _earliness(audience: Audience) -> tuple[int, int, int, int]:
    counts = audience.followers, audience.friends, audience.statuses
    followers, friends, statuses = map(_unknown_first, counts)
    return audience.as_of, -followers, -friends, -statuses


def _size(profile: Profile) -> tuple[int, int, int, str]:
    followers, friends, verified = map(_unknown_first, (profile.followers, profile.friends, profile.verified))
    return followers, friends, verified, repr(profile)


def _unknown_first(value: int | None) -> int:
    return -1 if value is None else value
