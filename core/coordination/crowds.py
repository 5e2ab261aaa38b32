"""Finds the crowds in a period: the accounts that did the same thing at about the same time.

A post is in one crowd at most, so that a copied text with a link counts once. An account is in a crowd once.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..arrays import (
    Ints,
    Mask,
    among,
    codes,
    components,
    firsts,
    is_run_start,
    locate,
    mix,
    numbered,
    ranks,
    run_starts,
)
from ..fields import DAY, HOUR
from .acts import BAND_COLUMNS, UNKNOWN_BITS
from .records import HASHTAG, LINK, REPLY, RETWEET, TEXT
from .wording import are_alike

_BURST_GAP = HOUR // 6
"""A crowd ends after a day without an act. One of a slogan or hashtag, often equal by chance, after this."""
_LARGE_CROWD = 200
"""A larger crowd is cut at every `_BURST_GAP`, so that a campaign within it is still compared with itself."""
PAUSE = 30_000
LEAST_AHEAD, SHARE_AHEAD = 3, 0.75
"""An account is a source if, that many times and in that share of its crowds, a `PAUSE` follows its post."""
_LARGE_ACCOUNT_BITS, _LARGER_BY_BITS = 14, 6
"""About 8,000 followers, and 64 times as many as another."""


@dataclass(frozen=True)
class Crowds:
    # A value for each act, in order of crowd and then of account.
    post: Ints
    account: Ints
    time: Ints
    account_posts: NDArray[np.int16]
    """How many posts the account has in the slice of this act."""

    starts: Ints
    """The first act of each crowd, and then the number of acts."""

    # A value for each crowd.
    kind: NDArray[np.int8]
    network: NDArray[np.object_]
    thing: Ints
    source: Ints
    """The account or site that the thing came from. Things of unknown source have their kind here."""
    from_account: NDArray[np.bool_]
    began: Ints
    """When the source posted the thing if that is known, and otherwise the time of the first act."""
    has_origin: NDArray[np.bool_]

    def crowd_of(self, acts: Ints) -> Ints:
        return self.starts.searchsorted(acts, "right") - 1

    def digests(self) -> Ints:
        """A hash of each crowd, which changes with anything that its members' ties depend on."""
        per_act = _digest(self.post, self.account, self.time, self.account_posts)
        acts = np.add.reduceat(per_act, self.starts[:-1])
        return _digest(
            acts, self.kind, self.thing, self.source, self.from_account, self.began, self.has_origin
        )


def find_crowds(acts: pa.Table, margin: int) -> tuple[Crowds, Mask]:
    """`acts` has the rows that `acts_of` gave for the period's slices, in order of time.

    A crowd that begins in the last `margin` rows is left to the next period, where it may go on. The mask
    marks those of these rows that are thus in no crowd.
    """
    gathering = _Gathering(acts)
    gathering.add(RETWEET, *_present(_column(acts, "retweet")), DAY)
    gathering.add(TEXT, *_copies(acts), DAY)
    gathering.add(LINK, *_listed(acts["links"]), DAY)
    gathering.add(TEXT, *_present(_column(acts, "slogan")), _BURST_GAP)
    gathering.add(REPLY, *_present(_column(acts, "reply")), DAY)
    gathering.add(HASHTAG, *_listed(acts["hashtags"]), _BURST_GAP)
    is_handed_on = gathering.release(len(acts) - margin)
    return gathering.crowds(), is_handed_on


class _Gathering:
    """Puts each post into the first crowd that it is offered."""

    def __init__(self, acts: pa.Table) -> None:
        self._acts = acts
        self._author, self._time = _column(acts, "author"), _column(acts, "created_at")
        self._crowd = np.full(len(acts), -1)
        self._things: list[Ints] = []
        self._kinds: list[NDArray[np.int8]] = []

    def add(self, kind: int, rows: Ints, things: Ints, gap: int) -> None:
        """Makes crowds of the posts in `rows`, which ascend, that have the same thing and no crowd yet."""
        is_free = self._crowd[rows] < 0
        rows, things = _repeated(rows[is_free], things[is_free])
        is_start = is_run_start(things)
        is_start[1:] |= np.diff(self._time[rows]) > gap
        run, starts = is_start.cumsum() - 1, np.flatnonzero(is_start)
        has_company = np.bincount(run, self._author[rows] != self._author[rows[starts]][run]) > 0
        # A post with several things takes the newest, since an old link or hashtag says less.
        offers = np.flatnonzero(has_company[run])
        offers = offers[np.lexsort((things[offers], -self._time[rows[starts]][run[offers]]))]
        offers = offers[firsts(rows[offers])]
        self._crowd[rows[offers]] = run[offers] + sum(map(len, self._things))
        self._things.append(things[starts])
        self._kinds.append(np.full(len(starts), kind, np.int8))

    def release(self, start: int) -> Mask:
        """Undoes the crowds that have no post before row `start`. Marks the free rows from there on."""
        late = self._crowd[start:]
        late[~among(late, self._crowd[:start])] = -1
        return late < 0

    def crowds(self) -> Crowds:
        rows = np.flatnonzero(self._crowd >= 0)
        rows = rows[firsts(self._crowd[rows] << 32 | codes(self._author[rows]))]
        rows = rows[np.argsort(self._crowd[rows], stable=True)]
        # From here on, every array has a value for each act.
        crowd, author, time = self._crowd[rows], self._author[rows], self._time[rows]
        kind, thing = np.concatenate(self._kinds)[crowd], np.concatenate(self._things)[crowd]
        first = np.arange(len(rows)) - ranks(crowd)
        is_copy = (kind == LINK) | (kind == TEXT)

        origin = np.where(kind <= REPLY, self._originals(thing, rows[first]), -1)
        origin = np.where(self._follows_first(rows, first, is_copy), rows[first], origin)
        has_origin = origin >= 0
        retweeted = _column(self._acts, "credited")[rows[first]] * (kind == RETWEET)
        account = np.where(has_origin, self._author[origin], retweeted)
        site = _column(self._acts, "site")[rows]
        has_site = (
            (is_copy | (kind == RETWEET))
            & (site != 0)
            & (np.bincount(first, site != site[first])[first] == 0)
        )
        from_account = (account != 0) & (kind != REPLY)
        source = np.select([from_account, has_site], [account, site], kind)

        is_large = np.bincount(first)[first] > _LARGE_CROWD
        part = codes((2 * first + has_origin) << 32 | is_large * (time // _BURST_GAP))
        # An account does not act with those who retweet or answer it.
        kept = np.flatnonzero(author != account)
        kept = kept[np.bincount(part[kept])[part[kept]] > 1]
        kept = kept[np.lexsort((author[kept], part[kept]))]
        starts = run_starts(part[kept])
        each = kept[starts]
        network, names = numbered(self._acts["network"].take(rows[each]))
        return Crowds(
            post=_column(self._acts, "key")[rows[kept]],
            account=author[kept],
            time=time[kept],
            account_posts=self._acts["author_posts"].to_numpy()[rows[kept]],
            starts=np.append(starts, len(kept)),
            kind=kind[each],
            network=np.array(names.to_pylist(), object)[network],
            thing=thing[each],
            source=source[each],
            from_account=from_account[each],
            began=self._time[np.where(has_origin, origin, rows[first])[each]],
            has_origin=has_origin[each],
        )

    def _originals(self, things: Ints, first_rows: Ints) -> Ints:
        """The row of the post that each act retweets or answers, or -1."""
        named = locate(things, _column(self._acts, "key"))
        worded = locate(things, _column(self._acts, "slogan"))  # for retweets that name no original
        return np.where(named >= 0, named, np.where(worded < first_rows, worded, -1))

    def _follows_first(self, rows: Ints, first: Ints, is_copy: Mask) -> Mask:
        """Marks the copies that are taken from their crowd's first post, whose author is then a source.

        So it is if one of them names that author, or if the author has far more followers than any of them.
        It is also so if the author is nearly always ahead of its crowds, except for the copies that come
        without a pause: a publisher may have many feeds.
        """
        author, time = self._author[rows], self._time[rows]
        pauses = (np.diff(time, prepend=0) > PAUSE).cumsum()
        is_late = pauses > pauses[first]
        number = codes(author)
        ahead = np.bincount(number, is_copy & ~is_late)
        is_publisher = (ahead >= LEAST_AHEAD) & (ahead >= SHARE_AHEAD * np.bincount(number, is_copy))
        is_credited = np.bincount(first, _column(self._acts, "credited")[rows] == author[first]) > 0

        bits, is_first = _column(self._acts, "follower_bits")[rows], first == np.arange(len(rows))
        has_rival = np.bincount(first, ~is_first & (bits > bits[first] - _LARGER_BY_BITS)) > 0
        is_large = (bits >= _LARGE_ACCOUNT_BITS) & (bits != UNKNOWN_BITS)
        is_source = is_credited[first] | is_large[first] & ~has_rival[first]
        return np.asarray(is_copy & (is_source | is_publisher[number[first]] & is_late))


def _copies(acts: pa.Table) -> tuple[Ints, Ints]:
    """The rows of the texts that are like another, and for each a thing that all its copies have."""
    sketch, time = _column(acts, "sketch"), _column(acts, "created_at")
    earlier, later = [], []
    for name in BAND_COLUMNS:
        rows, bands = _repeated(*_present(_column(acts, name)))
        one, other = rows[:-1], rows[1:]
        is_copy = (bands[:-1] == bands[1:]) & (time[other] - time[one] <= DAY)
        is_copy &= are_alike(sketch[one], sketch[other])
        earlier.append(one[is_copy])
        later.append(other[is_copy])
    roots = components(len(acts), np.concatenate(earlier), np.concatenate(later))
    rows = np.flatnonzero(np.bincount(roots)[roots] > 1)
    return rows, sketch[roots[rows]]


def _repeated(rows: Ints, things: Ints) -> tuple[Ints, Ints]:
    """Keeps the things that occur more than once, and puts equal things next to each other, by row."""
    number = codes(things)
    kept = np.flatnonzero(np.bincount(number)[number] > 1)
    kept = np.sort(number[kept] << 32 | kept) & 2**32 - 1
    return rows[kept], things[kept]


def _present(things: Ints) -> tuple[Ints, Ints]:
    rows = np.flatnonzero(things)
    return rows, things[rows]


def _listed(lists: pa.ChunkedArray) -> tuple[Ints, Ints]:
    return pc.list_parent_indices(lists).to_numpy(), pc.list_flatten(lists).to_numpy()


def _column(acts: pa.Table, name: str) -> Ints:
    return np.asarray(acts[name].to_numpy())


def _digest(*columns: NDArray[np.integer] | NDArray[np.bool_]) -> Ints:
    digest = np.ones(len(columns[0]), np.uint64)
    for column in columns:
        digest = mix(digest + column.astype(np.uint64))
    return digest.view(np.int64)
