"""`next_mention_verified`: whether the author's next mention goes to a verified account (Kyriazidou).

A small convolutional network reads a window of the post and its author's earlier posts. A window holds only
what was known when the post was made. So a mentioned account's badge counts only from when that account was
first seen, and an earlier post is skipped if only a later retweet or quote revealed it.
"""

from math import ceil

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..core.model_inputs import PostInputs
from .arrays import Floats, Indexes, Mask, Platt, as_floats, as_mask, as_scores, is_set, list_sizes
from .part import Part, PostModel
from .text import bytes_of

NETWORK_FILE, SETTINGS_FILE = "network.onnx", "settings.json"

HISTORY_DEPTH = 8
STEPS = 6
"""A window has the post and five earlier posts. The history is deeper, to replace skipped posts."""

_CONTEXT = ("present", "to_verified", "to_unverified", "to_unknown", "same_target", "same_last_target", "age")
_PROFILE = ("followers", "friends", "statuses", "verified")
_CONTENT = ("mentions", "hashtags", "cashtags", "letters", "retweet", "reply", "to_self", "link", "question")
CHANNELS = (*_CONTEXT, "posts_since", *_PROFILE, *_CONTENT)

_TIMES_AND_TARGETS = 6
"""How many columns of `_post_table` come before the channels."""
_BATCH_SIZE = 1024
"""Larger batches are slower per post."""


class Settings(msgspec.Struct, frozen=True):
    calibration: Platt
    threshold: float
    """The probability from which a prediction counts as yes. It has the best MCC on validation data."""


class MentionModel(PostModel):
    columns = ("next_mention_verified",)

    def __init__(self, part: Part) -> None:
        self._network = part.network(NETWORK_FILE)
        self.settings = part.data(SETTINGS_FILE, Settings)

    def score(self, inputs: PostInputs) -> dict[str, pa.Array]:
        return {"next_mention_verified": as_scores(self.predict(inputs))}

    def predict(self, inputs: PostInputs) -> Floats:
        batch = windows(inputs)
        count = len(batch)
        if not count:
            return np.zeros(0)
        if count == 1:
            # ONNX Runtime sums a single row in another order, which could change the last stored digit.
            batch = batch.repeat(2, axis=0)
        chunks = np.array_split(batch, ceil(count / _BATCH_SIZE))
        margins = np.concatenate([self._network(posts=chunk)[:, 0] for chunk in chunks])
        return self.settings.calibration(margins[:count])


def windows(inputs: PostInputs) -> NDArray[np.float32]:
    """Returns a (STEPS, CHANNELS) window for each input: the post, earlier posts, then padding."""
    if not len(inputs):
        return np.zeros((0, STEPS, len(CHANNELS)), np.float32)
    return _windows(_post_table(inputs.posts), inputs.ends - 1, inputs.starts)


def _post_table(posts: pa.RecordBatch) -> Floats:
    """A row for each post: its times, mention targets, `_PROFILE` and `_CONTENT`. Unknown counts are -1."""
    seen_at, *counts, is_verified = posts["audience"].flatten()
    seen_at = as_floats(seen_at.fill_null(0))

    mentions, offsets = list_sizes(posts["mentions"]), posts["mentions"].offsets.to_numpy()
    first = pa.array(offsets[:-1], mask=mentions == 0)
    last = pa.array(offsets[1:] - 1, mask=mentions == 0)
    handles, account_ids, sent_badges = posts["mentions"].values.flatten()
    # A target is only tested for equality. It is 0 without a mention.
    targets = pc.add(pc.coalesce(account_ids, handles).dictionary_encode().indices, 1)
    badge_since, badge = posts["badge"].flatten()
    sent_badge = sent_badges.take(first)

    # A retweet's text is ignored, since it is stored only if the original did not come along.
    is_own = ~is_set(posts["retweet_of"])
    cashtags, links, questions = _count_marks(posts["text"]) * is_own
    columns = (
        as_floats(posts["created_at"]),
        seen_at,
        np.where(is_set(sent_badge), seen_at, as_floats(badge_since)),
        as_mask(pc.coalesce(sent_badge, badge)),
        targets.take(first).fill_null(0),
        targets.take(last).fill_null(0),
        *(count.fill_null(-1) for count in counts),
        as_mask(is_verified),
        mentions,
        list_sizes(posts["hashtags"]) * is_own,
        cashtags,
        pc.utf8_length(posts["text"]).to_numpy() * is_own,
        ~is_own,
        is_set(posts["reply_to"]),
        as_mask(pc.equal(account_ids.take(first), posts["author_id"])),
        links > 0,
        questions > 0,
    )
    return np.array([np.asarray(column) for column in columns], np.float64).T


def _count_marks(texts: pa.Array) -> Indexes:
    """How often each text has `$`, `://` and `?`. Comparing bytes is several times quicker than a search."""
    data, offsets = bytes_of(texts)
    colons = np.flatnonzero(data[:-2] == ord(":"))
    links = colons[(data[colons + 1] == ord("/")) & (data[colons + 2] == ord("/"))]
    links = links[offsets.searchsorted(links, "right") == offsets.searchsorted(links + 2, "right")]
    places = np.flatnonzero(data == ord("$")), links, np.flatnonzero(data == ord("?"))
    return np.diff([each.searchsorted(offsets) for each in places])


def _windows(table: Floats, wanted: Indexes, starts: Indexes) -> NDArray[np.float32]:
    """Builds the windows. `wanted` has each post's row in `table`, and `starts` the first that it may use."""
    created_at, seen_at, badge_since, badge, target, last_target = table[:, :_TIMES_AND_TARGETS].T
    rows, present = _visible_rows(wanted, starts, created_at, seen_at)
    now = created_at[rows[:, :1]]
    known, verified = badge_since[rows] <= now, badge[rows] > 0
    targets, last_targets = target[rows], last_target[rows]
    mentions_anyone = targets != 0
    statuses = table[rows, _TIMES_AND_TARGETS + _PROFILE.index("statuses")]
    # An embedded post's counts are those of the later moment when it was seen.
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
    batch = _own_channels(table[:, _TIMES_AND_TARGETS:]).take(rows, axis=0)
    for channel, values in enumerate(context):
        batch[:, :, channel] = values
    batch[~counted, 0, len(context) : len(context) + len(_PROFILE)] = 0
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


def _own_channels(table: Floats) -> NDArray[np.float32]:
    """Returns each post's CHANNELS, scaled to about 1. Those that depend on the window are left at 0."""
    own = np.zeros((len(table), len(CHANNELS)), np.float32)
    own[:, -table.shape[1] :] = table
    counts = own[:, CHANNELS.index("followers") : CHANNELS.index("statuses") + 1]
    counts[:] = np.log(counts + 2) / 6
    amounts = own[:, CHANNELS.index("mentions") : CHANNELS.index("cashtags") + 1]
    amounts[:] = np.log1p(np.minimum(amounts, 12))
    letters = own[:, CHANNELS.index("letters")]
    letters[:] = np.minimum(letters, 160) / 140
    return own
