"""How much more to ask of a text, so that a story does not grow into its topic.

Where posts are many or have one subject, unrelated ones share words by chance. And the more of the stream
a story holds, the closer a text must come to it.
"""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Ints
from ..fields import DAY

_WEEK, _WEEKS = 7 * DAY, 4096
_SHARE = 0.04
"""A story is full at this share of the posts of its three weeks, retweets aside."""
_STEEPNESS = 6

# Each of these rises or falls between two values of the stream's focus, or of its number of posts.
_BY_FOCUS, _BY_POSTS = ((0.6, 0.7), (0, 1)), ((10_000, 50_000), (0, 1))
_WHEN_FULL = (0.3, 0.5), (0.6, 0.95)
"""The cosine that a full story asks."""
_LEAST_FULL = (0.6, 0.7), (200, 15)
"""In a small stream a share says less. A story is not full with fewer posts than this."""


class Crowding:
    def __init__(self) -> None:
        self.level = 0.0
        """From 0 in a small, mixed stream to 1 in a large or focused one."""
        self._weekly = np.zeros(_WEEKS, np.int64)
        self._when_full = self._least_full = 1.0

    def count(self, times: Ints) -> None:
        np.add.at(self._weekly, times // _WEEK % _WEEKS, 1)

    def adjust(self, focus: float) -> None:
        """To the posts counted so far, of whose texts this share have the commonest word."""
        total = int(self._weekly.sum())
        self.level = float(max(np.interp(focus, *_BY_FOCUS), np.interp(total, *_BY_POSTS)))
        self._when_full = np.interp(focus, *_WHEN_FULL)
        self._least_full = np.clip(_SHARE * total, np.interp(focus, *_LEAST_FULL), max(_LEAST_FULL[1]))

    def cosines_needed(self, posts: NDArray[np.float64], times: Ints) -> NDArray[np.float64]:
        """For stories to grow to so many posts at those times."""
        nearby = sum(self._weekly[(times // _WEEK + offset) % _WEEKS] for offset in (-1, 0, 1))
        fullness = np.minimum(posts / np.maximum(_SHARE * nearby, self._least_full), 1)
        needed: NDArray[np.float64] = self._when_full * fullness**_STEEPNESS
        return needed
