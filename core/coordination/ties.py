"""Finds the partners that an account is in crowds with too often for chance.

Suppose that an account is in n crowds, and that a partner acts close to it in k of them. Each of these
meetings has a chance, and the *surprise* is -ln(the product of the k chances) - ln(n choose k). It is worked
out for several meanings of "close", the `PACES`, and the highest counts.

An account's ties depend only on the crowds that it is in, so they stand until one of those changes.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..arrays import Ints, Mask, among, codes, expand, firsts, hash_bits, mix
from ..fields import DAY, HOUR
from .crowds import Crowds
from .records import REPLY, RETWEET

Floats = NDArray[np.float64]
Columns = TypeVar("Columns", bound=tuple[Any, ...])

_MINUTE = HOUR // 60
PACES = np.array([5000, _MINUTE, 5 * _MINUTE, 30 * _MINUTE, DAY])
_LEAST_MEETINGS = 3
_LEAST_SURPRISE = 3.0
"""Weaker ties are not even kept."""

_SLICE_POSTS = 16_000
"""An account's share of the stream is its posts in a slice out of this many, however few the slice has."""
_NEIGHBOURS = 16
"""An act is compared with this many on either side in its crowd, so a viral post costs no more per act."""
_ACTS_AT_A_TIME = 16_000

_FOLLOWER_TURNOUT = 0.5
"""An independent follower is taken to pass on up to this share of a source's things."""
_AUDIENCE_CROWD = 6
_LEAST_STEADY_ACTS, _STEADY_COPIERS = 4, 0.7
_FOLLOWER_DELAY, _UNKNOWN_DELAY, _STEADY_DELAY = _MINUTE, 10 * _MINUTE, 30 * _MINUTE
"""The time over which even the quickest followers are spread: if the original's time is known, if it is not,
and if the same accounts come nearly every time, which those who wait for a notification do not."""
_LONGEST_AGE = 3 * HOUR
_SITTING = 30 * _MINUTE


class Ties(NamedTuple):
    """Each is seen from the side of `account`. The partner's own view of it may differ."""

    account: Ints
    partner: Ints
    surprise: NDArray[np.float32]


NO_TIES = Ties(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32))


class _Acts(NamedTuple):
    """Acts of the accounts that are being judged."""

    period: Ints
    row: Ints
    account: Ints
    time: Ints
    thing: Ints
    source: Ints
    from_account: Mask
    kind: NDArray[np.int8]
    age: Ints
    has_origin: Mask
    others: Ints
    """How many other accounts are in the crowd."""


class _Meetings(NamedTuple):
    act: Ints
    partner: Ints
    partner_posts: NDArray[np.int16]
    delay: Ints
    """How long after the act the partner acted. It is negative if the partner was first."""


def take_rows(columns: Columns, rows: Ints | Mask) -> Columns:
    """These rows of a named tuple of arrays."""
    taken: list[Any] = [column[rows] for column in columns]
    return type(columns)(*taken)


def find_ties(periods: Sequence[Crowds], accounts: Ints) -> Ties:
    """The ties of these accounts. They are judged a part at a time, to save memory."""
    if not periods:
        return NO_TIES
    rows = [np.flatnonzero(among(crowds.account, accounts)) for crowds in periods]
    bits = (sum(map(len, rows)) // _ACTS_AT_A_TIME).bit_length()
    parts = []
    for crowds, its_rows in zip(periods, rows, strict=True):
        parts.append((hash_bits(crowds.account[its_rows], 16) >> 16 - bits).astype(np.uint16))
    found = [NO_TIES]
    for part in range(1 << bits):
        chosen = [its_rows[its_parts == part] for its_rows, its_parts in zip(rows, parts, strict=True)]
        acts = _counted(_read_acts(periods, chosen))
        if len(acts.row):
            found.append(_judge(acts, _meetings(periods, acts)))
    return Ties(*map(np.concatenate, zip(*found, strict=True)))


def _read_acts(periods: Sequence[Crowds], rows: Sequence[Ints]) -> _Acts:
    """The acts in these rows of each period, in order of time."""
    found = []
    for period, (crowds, row) in enumerate(zip(periods, rows, strict=True)):
        crowd, time = crowds.crowd_of(row), crowds.time[row]
        found.append(
            _Acts(
                period=np.full(len(row), period),
                row=row,
                account=crowds.account[row],
                time=time,
                thing=crowds.thing[crowd],
                source=crowds.source[crowd],
                from_account=crowds.from_account[crowd],
                kind=crowds.kind[crowd],
                age=(time - crowds.began[crowd]).clip(0, _LONGEST_AGE),
                has_origin=crowds.has_origin[crowd],
                others=crowds.starts[crowd + 1] - crowds.starts[crowd] - 1,
            )
        )
    acts = _Acts(*map(np.concatenate, zip(*found, strict=True)))
    return take_rows(acts, np.lexsort((acts.thing, acts.time)))


def _counted(acts: _Acts) -> _Acts:
    """Drops the acts that are no new evidence, and the accounts that have too few left for a tie."""
    account = codes(acts.account)
    is_new = firsts(account << 32 | codes(acts.thing))
    # A follower who catches up on an account passes on several of its posts in one sitting.
    is_catching_up = acts.from_account & (acts.age > _SITTING)
    sitting = (acts.account * 31 + acts.source) * 31 + acts.time // _SITTING
    is_new[is_catching_up] &= firsts(sitting[is_catching_up])
    kept = np.flatnonzero(is_new & (np.bincount(account, is_new)[account] >= _LEAST_MEETINGS))
    return take_rows(acts, kept)


def _meetings(periods: Sequence[Crowds], acts: _Acts) -> _Meetings:
    """Pairs each act with its neighbours. Crowds are in order of account, so neighbours meet again."""
    found = []
    for period, crowds in enumerate(periods):
        numbers = np.flatnonzero(acts.period == period)
        row = acts.row[numbers]
        crowd = crowds.crowd_of(row)
        start = np.maximum(crowds.starts[crowd], row - _NEIGHBOURS)
        end = np.minimum(crowds.starts[crowd + 1], row + _NEIGHBOURS + 1)
        at, other = expand(start, end - 1)
        other += other >= row[at]
        act = numbers[at]
        delay = crowds.time[other] - acts.time[act]
        found.append(_Meetings(act, crowds.account[other], crowds.account_posts[other], delay))
    return _Meetings(*map(np.concatenate, zip(*found, strict=True)))


def _judge(acts: _Acts, meetings: _Meetings) -> Ties:
    account = codes(acts.account)
    pace = _quickest_pace(acts, meetings)
    # For each act and pace, how many of its neighbours acted that close to it.
    close = np.bincount(meetings.act * (len(PACES) + 1) + pace, minlength=len(account) * (len(PACES) + 1))
    close = close.reshape(len(account), -1).cumsum(axis=1)

    pair = codes(mix(meetings.partner.view(np.uint64)).view(np.int64) + account[meetings.act])
    repeated = np.flatnonzero(np.bincount(pair)[pair] > 1)
    meetings = take_rows(meetings, repeated)
    pace, pair = pace[repeated], codes(pair[repeated])
    first = np.flatnonzero(firsts(pair))
    tries = np.bincount(account)[account[meetings.act[first]]]
    log_factorial = np.append(0, np.log(np.arange(1, tries.max(initial=0) + 1)).cumsum())

    audience = _Audience(acts, meetings, pair)
    share = meetings.partner_posts / _SLICE_POSTS
    best = np.zeros(len(first))
    for number, longest in enumerate(PACES):
        rows = np.flatnonzero(pace <= number)
        act = meetings.act[rows]
        crowd = close[:, number] * acts.others / close[:, -1]
        chance = np.maximum(crowd[act] * share[rows], audience.chance(longest, rows, close[:, number])[act])
        rows, chance = rows[chance < 1], chance[chance < 1]
        met = np.bincount(pair[rows], minlength=len(first))
        surprise = np.bincount(pair[rows], -np.log(chance), len(first))
        ways = log_factorial[tries] - log_factorial[met] - log_factorial[tries - met]
        best = np.maximum(best, (surprise - ways) * (met >= _LEAST_MEETINGS))

    tied = np.flatnonzero(best >= _LEAST_SURPRISE)
    return Ties(
        acts.account[meetings.act[first[tied]]], meetings.partner[first[tied]], best[tied].astype("f4")
    )


def _quickest_pace(acts: _Acts, meetings: _Meetings) -> Ints:
    """The index of the first of the `PACES` that each meeting is within."""
    # Some archives give only the minute or the day, and equal times then say less.
    precision = np.select([acts.time % DAY == 0, acts.time % _MINUTE == 0], [DAY, _MINUTE], 0)
    return np.asarray(PACES.searchsorted(np.maximum(np.abs(meetings.delay), precision[meetings.act])))


class _Audience:
    """Allows for followers of one source, who pass on the same things without knowing of each other.

    A *habit* is all of one account's acts on one source. An account with two or more follows that source.
    """

    def __init__(self, acts: _Acts, meetings: _Meetings, pair: Ints) -> None:
        self._acts = acts
        self._habit = codes(codes(acts.account) << 32 | codes(acts.source))
        self._habit_acts = np.bincount(self._habit)
        self._companion = codes(pair << 32 | self._habit[meetings.act])
        self._companion_habit = self._habit[meetings.act[firsts(self._companion)]]

        # Where the source is unknown, only the size of the crowds shows an audience.
        usual_crowd = (np.bincount(self._habit, acts.others) / self._habit_acts)[self._habit]
        turnout = np.minimum((usual_crowd / _AUDIENCE_CROWD) ** 4, _FOLLOWER_TURNOUT)
        is_known = (acts.source != acts.kind) | (acts.kind == REPLY)
        self._follower_turnout = np.where(is_known, _FOLLOWER_TURNOUT, turnout)

    def chance(self, pace: int, rows: Ints, close: Ints) -> Floats:
        """For each act, the chance that a given follower of its source does the same within `pace`.

        It is 0 where the account is no mere follower. `rows` are the meetings within the pace, and `close`
        counts them for each act.
        """
        acts, habit_acts = self._acts, self._habit_acts[self._habit]
        retweets_account = acts.from_account & (acts.kind == RETWEET)
        copies_account = acts.from_account & ~retweets_account
        is_steady = self._turnout(rows, close)[self._habit] >= np.where(
            copies_account, _STEADY_COPIERS, _FOLLOWER_TURNOUT
        )
        is_steady &= habit_acts >= _LEAST_STEADY_ACTS

        # Followers come at any time, so the older a thing is, the less often two of them come together.
        delay = np.select([is_steady, acts.has_origin], [_STEADY_DELAY, _FOLLOWER_DELAY], _UNKNOWN_DELAY)
        chance = self._follower_turnout * np.minimum(2 * pace / (acts.age + delay), 1)
        # Steady company is no audience, except that an account can have devoted retweeters.
        follows = (habit_acts > 1) & (retweets_account | ~is_steady)
        return np.asarray(chance * follows)

    def _turnout(self, rows: Ints, close: Ints) -> Floats:
        """For each habit, how often an account that is met in one of its acts is also met in another."""
        met = np.bincount(self._companion[rows], minlength=len(self._companion_habit))
        again = np.bincount(self._companion_habit, met * (met - 1), len(self._habit_acts))
        could = np.bincount(self._habit, close) * (self._habit_acts - 1)
        return np.asarray(again / could.clip(1))
