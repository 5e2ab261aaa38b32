"""Joins the slices' acts into groups, and redoes only what has changed since the last time."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..arrays import Ints, among
from .crowds import Crowds, find_crowds
from .groups import Groups, find_groups
from .ties import NO_TIES, Ties, find_ties, take_rows

PERIOD_POSTS = 2**18
"""A crowd lies within one period: a run of slices with at most this many posts. That bounds the work."""
MARGIN_POSTS = 2**15
"""A period's last slices, up to this many posts, hand their new crowds on to the next period."""


class SliceInfo(NamedTuple):
    start: int
    posts: int
    version: Hashable
    """It changes whenever the slice's acts do."""


Slices = tuple[SliceInfo, ...]
Read = Callable[[Sequence[SliceInfo]], pa.Table]


class _Period(NamedTuple):
    """All that a period's crowds depend on."""

    slices: Slices
    margin: Slices
    margin_before: Slices
    handed_on: bytes
    """A byte for each post of `margin_before`, which is 1 if this period takes the post."""


class GroupFinder:
    """Keeps each period's crowds and each account's ties. A new finder gives the same groups."""

    def __init__(self) -> None:
        self._crowds: dict[_Period, tuple[Crowds, bytes]] = {}
        self._ties = NO_TIES

    def find(self, slices: Sequence[SliceInfo], read: Read) -> Groups:
        """`slices` are in order of time, and `read` gives the acts of some of them."""
        crowds, runs = {}, list(_periods(tuple(slices)))
        margin_before: Slices = ()
        handed_on = b""
        for run in runs:
            period = _Period(run, () if run is runs[-1] else _margin(run), margin_before, handed_on)
            crowds[period] = self._crowds.get(period) or _crowds_of(period, read)
            margin_before, handed_on = period.margin, crowds[period][1]
        gone = [each for period, (each, _) in self._crowds.items() if period not in crowds]
        new = [each for period, (each, _) in crowds.items() if period not in self._crowds]
        changed = np.unique(np.concatenate([NO_TIES.account, *_changed(gone, new), *_changed(new, gone)]))

        periods = [each for each, _ in crowds.values()]
        parts = [take_rows(self._ties, ~among(self._ties.account, changed)), find_ties(periods, changed)]
        self._ties = Ties(*map(np.concatenate, zip(*parts, strict=True)))
        self._crowds = crowds
        return find_groups(periods, self._ties)


def _crowds_of(period: _Period, read: Read) -> tuple[Crowds, bytes]:
    taken = read(period.margin_before).filter(np.frombuffer(period.handed_on, np.bool_))
    acts = pa.concat_tables([taken, read(period.slices)])
    crowds, is_handed_on = find_crowds(acts, sum(each.posts for each in period.margin))
    return crowds, is_handed_on.tobytes()


def _margin(run: Slices) -> Slices:
    posts_to_end = np.cumsum([each.posts for each in reversed(run)])
    return run[len(run) - np.count_nonzero(posts_to_end <= MARGIN_POSTS) :]


def _periods(slices: Slices) -> Iterator[Slices]:
    """Halves time as the slices do, so that new posts move no earlier border."""
    if len(slices) <= 1 or sum(each.posts for each in slices) <= PERIOD_POSTS:
        yield slices
        return
    seconds = [each.start // 1000 for each in slices]
    highest_bit = 1 << (seconds[0] ^ seconds[-1]).bit_length() - 1
    earlier = sum(not second & highest_bit for second in seconds)
    yield from _periods(slices[:earlier])
    yield from _periods(slices[earlier:])


def _changed(periods: Sequence[Crowds], others: Sequence[Crowds]) -> Iterator[Ints]:
    """The accounts in those crowds of `periods` that `others` does not have."""
    known = np.concatenate([np.empty(0, np.int64), *(each.digests() for each in others)])
    for crowds in periods:
        is_changed = ~among(crowds.digests(), known)
        yield np.unique(crowds.account[np.repeat(is_changed, np.diff(crowds.starts))])
