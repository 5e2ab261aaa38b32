"""Raises the similarity that joining a story needs, so that no story grows to cover its whole topic.

In a large stream, or a stream on one subject, unrelated posts share words by chance. Also, the larger a
story's share of the stream, the closer a text must be to join it.
"""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Ints
from ..fields import DAY

_WEEK, _WEEKS = 7 * DAY, 4096
_SHARE = 0.04
"""A story is full at this share of the posts of its three weeks, retweets aside."""
_STEEPNESS = 6

# Each of these holds the x and y values for `np.interp`. x is `Vocabulary.focus`, or the number of posts.
_BY_FOCUS, _BY_POSTS = ((0.6, 0.7), (0, 1)), ((10_000, 50_000), (0, 1))
_WHEN_FULL = (0.3, 0.5), (0.6, 0.95)
"""The cosine that a text needs to join a full story."""
_LEAST_FULL = (0.6, 0.7), (200, 15)
"""A story with fewer posts than this is never full, because a share of a small stream means little."""


class Crowding:
    def __init__(self) -> None:
        self.level = 0.0
        """From 0 in a small, mixed stream to 1 in a large or focused one."""
        self._weekly = np.zeros(_WEEKS, np.int64)
        self._when_full = self._least_full = 1.0

    def count(self, times: Ints) -> None:
        np.add.at(self._weekly, times // _WEEK % _WEEKS, 1)

    def adjust(self, focus: float) -> None:
        """Sets the limits by the posts counted so far, and by the share of texts with the commonest word."""
        total = int(self._weekly.sum())
        self.level = float(max(np.interp(focus, *_BY_FOCUS), np.interp(total, *_BY_POSTS)))
        self._when_full = np.interp(focus, *_WHEN_FULL)
        self._least_full = np.clip(_SHARE * total, np.interp(focus, *_LEAST_FULL), max(_LEAST_FULL[1]))

    def cosines_needed(self, posts: NDArray[np.float64], times: Ints) -> NDArray[np.float64]:
        """The cosine that a text needs to make a story of that many posts at that time."""
        nearby = sum(self._weekly[(times // _WEEK + offset) % _WEEKS] for offset in (-1, 0, 1))
        fullness = np.minimum(posts / np.maximum(_SHARE * nearby, self._least_full), 1)
        needed: NDArray[np.float64] = self._when_full * fullness**_STEEPNESS
        return needed
