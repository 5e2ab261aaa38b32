"""Encodes a post and the author's earlier posts, using only what was known when the post was made.

So a mentioned account's badge counts only from when that account was first seen, and an earlier post is
skipped if only a later retweet or quote revealed it. `_facts` reads each post once in Python; numpy computes
whatever depends on which post is being scored.
"""

import struct
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ...core.post import Mention
from ...core.records import Audience, Badge, StoredPost
from ...core.scores import Timeline
from ..arrays import Floats, Indexes, Mask

HISTORY_DEPTH = 8
STEPS = 6
"""A window has the post and five earlier posts. The history is deeper, to replace skipped posts."""

_CONTEXT = ("present", "to_verified", "to_unverified", "to_unknown", "same_target", "same_last_target", "age")
_AUDIENCE = ("followers", "friends", "statuses", "verified")
_CONTENT = ("mentions", "hashtags", "cashtags", "letters", "retweet", "reply", "to_self", "link", "question")
CHANNELS = (*_CONTEXT, "posts_since", *_AUDIENCE, *_CONTENT)

_NOBODY = (Mention(None),)
_NO_BADGE = Badge(since=2**62, verified=False)
_NO_AUDIENCE = Audience(0, None, None, None, None)
_TIMES_AND_TARGETS = 6
_pack_facts = struct.Struct(f"{_TIMES_AND_TARGETS + len(_AUDIENCE) + len(_CONTENT)}q").pack


def windows(timelines: Sequence[Timeline], badges: Mapping[str, Badge]) -> NDArray[np.float32]:
    """Returns a (STEPS, CHANNELS) window for each wanted post: the post, earlier posts, then padding."""
    posts: list[StoredPost] = []
    wanted: list[int] = []
    starts: list[int] = []
    for timeline in timelines:
        start = len(posts)
        skipped = _first_needed(timeline) if len(timeline.posts) > STEPS else 0
        for index in timeline.wanted:
            wanted.append(start + index - skipped)
            starts.append(start)
        posts += timeline.posts[skipped:] if skipped else timeline.posts
    if not wanted:
        return np.zeros((0, STEPS, len(CHANNELS)), np.float32)
    facts = np.frombuffer(b"".join([_facts(post, badges) for post in posts]), np.int64)
    return _gather(facts.reshape(len(posts), -1).astype(np.float64), wanted, starts)


def last_known_mention(batch: NDArray[np.float32]) -> Mask:
    """The baseline: whether the newest mention of known status went to a verified account."""
    verified = batch[:, :, CHANNELS.index("to_verified")] > 0
    known = verified | (batch[:, :, CHANNELS.index("to_unverified")] > 0)
    newest: Mask = verified[np.arange(len(batch)), known.argmax(axis=1)]
    return newest


def _first_needed(timeline: Timeline) -> int:
    """Returns the index of the oldest post that a window can use.

    Posts before the first window matter only if a post inside that window is skipped, which is rare.
    """
    first = min(timeline.wanted) if timeline.wanted else 0
    if first < STEPS:
        return 0
    oldest, now = first - (STEPS - 1), timeline.posts[first].created_at
    for post in timeline.posts[oldest:first]:
        if (post.audience or _NO_AUDIENCE).as_of > now:
            return 0
    return oldest


def _facts(post: StoredPost, badges: Mapping[str, Badge]) -> bytes:
    """Packs a post's times, mention targets, `_AUDIENCE` and `_CONTENT` as int64. Unknown counts are -1."""
    content, audience = post.content, post.audience or _NO_AUDIENCE
    mentions = content.mentions or _NOBODY
    first, last = mentions[0], mentions[-1]
    if first.verified is None:
        badge = badges.get(first.account_id or "", _NO_BADGE)
    else:
        badge = Badge(audience.as_of, first.verified)
    # A retweet's text is ignored, since it is stored only if the original did not come along.
    text, hashtags = ("", ()) if post.retweet_of else (content.text, content.hashtags)
    return _pack_facts(
        post.created_at,
        audience.as_of,
        badge.since,
        badge.verified,
        hash(first.account_id or first.handle or ""),  # Only tested for equality. It is 0 without a mention.
        hash(last.account_id or last.handle or ""),
        -1 if audience.followers is None else audience.followers,
        -1 if audience.friends is None else audience.friends,
        -1 if audience.statuses is None else audience.statuses,
        audience.verified is True,
        len(content.mentions),
        len(hashtags),
        text.count("$"),
        len(text),
        post.retweet_of is not None,
        content.reply_to is not None,
        first.account_id == post.author_id,
        "://" in text,
        "?" in text,
    )


def _gather(facts: Floats, wanted: list[int], starts: list[int]) -> NDArray[np.float32]:
    """Builds the windows. `wanted` has each post's row in `facts`, and `starts` its timeline's first row."""
    created_at, seen_at, badge_since, badge, target, last_target = facts[:, :_TIMES_AND_TARGETS].T
    rows, present = _visible_rows(np.array(wanted), np.array(starts), created_at, seen_at)
    now = created_at[rows[:, :1]]
    known, verified = badge_since[rows] <= now, badge[rows] > 0
    targets, last_targets = target[rows], last_target[rows]
    mentions_anyone = targets != 0
    statuses = facts[rows, _TIMES_AND_TARGETS + _AUDIENCE.index("statuses")]
    # An embedded post's counts are those of its later sighting.
    counted = seen_at[rows[:, 0]] <= now[:, 0]
    comparable = counted[:, None] & (statuses >= 0)
    context = (
        present,
        known & verified,
        known & ~verified,
        ~known & mentions_anyone,
        mentions_anyone & (targets == targets[:, :1]),
        mentions_anyone & (last_targets == last_targets[:, :1]),
        np.log1p((now - created_at[rows]).astype(np.float32) / 1000) / 8,
        np.log1p(np.maximum(statuses[:, :1] - statuses, 0).astype(np.float32)) / 4 * comparable,
    )
    batch = _own_channels(facts[:, _TIMES_AND_TARGETS:]).take(rows, axis=0)
    for channel, values in enumerate(context):
        batch[:, :, channel] = values
    batch[~counted, 0, len(context) : len(context) + len(_AUDIENCE)] = 0
    batch[~present] = 0
    return batch


def _visible_rows(
    wanted: Indexes,
    starts: Indexes,
    created_at: Floats,
    seen_at: Floats,
) -> tuple[Indexes, Mask]:
    """Returns the rows of each window's posts, newest first, and a mask that is False for padding."""
    rows = wanted[:, None] - np.arange(HISTORY_DEPTH + 1)
    visible = (rows >= starts[:, None]) & (seen_at[np.maximum(rows, 0)] <= created_at[wanted, None])
    visible[:, 0] = True
    steps_back = np.argsort(~visible, axis=1, kind="stable")[:, :STEPS]
    present = np.arange(STEPS) < visible.sum(axis=1, keepdims=True)
    return wanted[:, None] - steps_back * present, present


def _own_channels(facts: Floats) -> NDArray[np.float32]:
    """Returns each post's CHANNELS, scaled to about 1. Those that depend on the window are left at 0."""
    own = np.zeros((len(facts), len(CHANNELS)), np.float32)
    own[:, -facts.shape[1] :] = facts
    counts = own[:, CHANNELS.index("followers") : CHANNELS.index("statuses") + 1]
    counts[:] = np.log(counts + 2) / 6
    amounts = own[:, CHANNELS.index("mentions") : CHANNELS.index("cashtags") + 1]
    amounts[:] = np.log1p(np.minimum(amounts, 12))
    letters = own[:, CHANNELS.index("letters")]
    letters[:] = np.minimum(letters, 160) / 140
    return own
