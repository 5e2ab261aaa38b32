"""Puts a retweet, a reply or a quote in the story of the post that began its thread."""

import numpy as np
from numpy.typing import NDArray

from ..arrays import locate
from .members import Role, Rows


def tops_of(rows: Rows, new: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each new row, the first row up its thread that is not new or has no parent among `rows`."""
    above = np.arange(len(rows))
    parents = locate(rows["parent"][new], rows["key"])
    above[new] = np.where(parents < 0, new, parents)
    tops = above.copy()
    for _ in range(len(new).bit_length()):  # each pass doubles the distance
        tops[new] = tops[tops[new]]
    # Faulty data can make a cycle. Its posts then stand alone.
    return np.where(above[tops[new]] == tops[new], tops[new], new)


def gains_of(rows: Rows, new: NDArray[np.intp], tops: NDArray[np.intp]) -> NDArray[np.intp]:
    """How many posts each row's thread gains, retweets aside: new posts, and posts that awaited those."""
    is_own = rows["role"] != Role.RETWEET
    met = locate(rows["awaits"][is_own & (rows["awaits"] != 0)], rows["key"][new])
    return np.bincount(np.append(tops[is_own[new]], tops[met[met >= 0]]), minlength=len(rows))


def adopt(rows: Rows) -> None:
    """Moves each waiting row into the story of the post that it awaits, if `rows` has that post. In place."""
    waiting = np.flatnonzero(rows["awaits"])
    for _ in range(len(waiting).bit_length() + 1):
        parents = locate(rows["awaits"][waiting], rows["key"])
        waiting, parents = waiting[parents >= 0], parents[parents >= 0]
        if not len(waiting):
            return
        rows["story"][waiting], rows["awaits"][waiting] = rows["story"][parents], rows["awaits"][parents]
        rows["signature"][waiting] = 0
