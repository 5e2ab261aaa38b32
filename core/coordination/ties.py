"""Finds ties: pairs of accounts that do the same things far more often than chance allows.

Say that B did what A did, and that k other posts did it within a day of A's post. If the authors of those
posts were drawn by their activity, B is among them with a chance of about k * (B's posts) / (all posts). The
surprise of a pair is the sum of -ln(chance) over its shared acts, less the logarithm of the number of ways to
pick that many of A's shared posts. So rare acts count for much, and busy accounts for little.

A second test finds accounts that do popular things at the same moment. There, k counts only the posts that
are as close in time to A's post as B's is.

In a large campaign whose members skip rounds, few pairs share enough. So an account that is left over is also
weighed against each cluster of tied accounts as a whole, with the cluster's shared acts in place of A's.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Ints, Mask, among, codes, components, expand, firsts, occurrences, portions, ranks
from .acts import ACCOUNT, KEYS, LONGEST_GAP, POST, TIME, Acts, act_ids, go_together
from .recent import RecentActs

LEAST_SHARED = 3
_SURPRISE_PER_LOG_POSTS = 1.2
"""The surprise that a tie needs rises with the logarithm of the number of posts, as more pairs are tested."""
_SMALLEST_STREAM = 20_000
"""A shorter stream counts as this many posts, or a campaign would be most of it and so look like chance."""
_RECALL = 100
"""How many of an account's earlier posts are weighed with its new ones."""
_NEIGHBOURS = 6
"""An act is compared with only this many on either side, which keeps the cost of a viral post linear."""
_TIES_PER_ACCOUNT = 8
_ACTS_AT_A_TIME = 20_000
_TIME_BITS = 39
"""A `moment` is a key's number above this many bits of seconds, enough for twice the year 9999."""
_ABOVE_ANY_RARITY = 64
_MOST_POSTS = 2**16 - 1
_LOG_FACTORIAL = np.concatenate([[0], np.log(np.arange(1, _MOST_POSTS + 1)).cumsum()])


class Tie(NamedTuple):
    account: int
    partner: int
    needed: int
    """How many of their shared acts it takes to be beyond chance."""


class Findings(NamedTuple):
    ties: list[Tie]
    evidence: Ints
    """The slots of the posts that made them."""


def find_ties(recent: RecentActs, new: Ints) -> Findings:
    """Finds the ties of the accounts that wrote the posts in the `new` slots."""
    weighed = _posts_to_weigh(recent, new)
    if not len(weighed):
        return Findings([], weighed)
    found = list(_Comparison(recent.acts, weighed).findings())
    evidence = np.unique(np.concatenate([weighed[:0], *(each.evidence for each in found)]))
    return Findings([tie for each in found for tie in each.ties], evidence)


def _posts_to_weigh(recent: RecentActs, new: Ints) -> Ints:
    """The slots of the new posts and of their authors' latest earlier posts, for authors who have enough."""
    accounts = recent.acts[ACCOUNT]
    slots = np.flatnonzero(among(accounts, accounts[new]))
    author = codes(accounts[slots])
    enough = np.bincount(author)[author] >= LEAST_SHARED
    slots, author = slots[enough], author[enough]
    age = recent.ages(slots)
    order = np.argsort(author * (recent.capacity + 1) + age)
    new_posts = np.bincount(author, age <= len(new))
    return slots[order][ranks(author[order]) < np.minimum(new_posts[author[order]] + _RECALL, _MOST_POSTS)]


class _Comparison:
    """Every recent act that shares its key with a weighed post, in order of key and time."""

    def __init__(self, acts: Acts, weighed: Ints) -> None:
        self._acts = acts
        wanted = acts[KEYS].take(weighed, axis=1)
        wanted = wanted[wanted != 0]
        slot, thing = occurrences(acts[KEYS], wanted)
        is_shared = np.bincount(thing)[thing] > 1
        slot, thing = slot[is_shared], thing[is_shared]
        moment = thing << _TIME_BITS | acts[TIME][slot] // 1000
        order = np.argsort(moment)
        self._slot, self._key, self._moment = slot[order], wanted[thing[order]], moment[order]

        # The acts of accounts that share too few still make a thing common, but are not compared.
        self._is_weighed, shares = np.zeros((2, acts.shape[1]), np.bool_)
        self._is_weighed[weighed] = True
        shares[slot] = True
        shared = np.flatnonzero(shares)
        sharer = codes(acts[ACCOUNT][shared])
        shared = shared[np.bincount(sharer)[sharer] >= LEAST_SHARED]
        # Accounts are numbered in the order of their hashes, which is the same for every key.
        author = np.full(acts.shape[1], -1)
        self._accounts, author[shared] = np.unique(acts[ACCOUNT][shared], return_inverse=True)
        self._author = author[self._slot]
        self._shared_posts = np.bincount(author[shared[self._is_weighed[shared]]])
        _, posts = np.unique(acts[ACCOUNT][among(acts[ACCOUNT], self._accounts)], return_counts=True)
        stream = max(int(np.count_nonzero(acts[POST])), _SMALLEST_STREAM)
        self._share = posts / stream
        self._bar = _SURPRISE_PER_LOG_POSTS * np.log(stream)
        self._joining_bar = np.log(stream)  # It is lower, as far fewer clusters than partners are tested.

    def findings(self) -> Iterator[Findings]:
        """Pairs each weighed act with its neighbours under the same key, and judges the pairs in parts."""
        author, thing = self._author, self._moment >> _TIME_BITS
        by_time = np.flatnonzero(author >= 0)
        # In a large campaign the neighbours in time differ from round to round. Those by account do not.
        by_account = np.argsort(thing[by_time] << 32 | author[by_time], stable=True)
        place_by_account = np.empty_like(by_account)
        place_by_account[by_account] = np.arange(len(by_account))
        thing = thing[by_time]
        sizes = np.bincount(thing)
        ends = sizes.cumsum()[thing]
        starts = ends - sizes[thing]

        def neighbours(of: Ints, places: Ints) -> tuple[Ints, Ints]:
            first = np.maximum(places - _NEIGHBOURS, starts[of])
            end = np.minimum(places + _NEIGHBOURS + 1, ends[of])
            numbers, others = expand(first, end)
            return of[numbers], others

        weighed = np.flatnonzero(self._is_weighed[self._slot[by_time]])
        weighed = weighed[np.argsort(author[by_time[weighed]])]
        for part in portions(author[by_time[weighed]], np.ones_like(weighed), _ACTS_AT_A_TIME):
            ones, others = neighbours(weighed[part], weighed[part])
            crowded = weighed[part][sizes[thing[weighed[part]]] > _NEIGHBOURS + 1]
            more, places = neighbours(crowded, place_by_account[crowded])
            yield self._judge(by_time[np.append(ones, more)], by_time[np.append(others, by_account[places])])

    def _judge(self, ones: Ints, others: Ints) -> Findings:
        """Finds the ties among pairs of acts. `ones[i]` and `others[i]` have the same key."""
        author, slot = self._author, self._slot
        kept = author[ones] != author[others]
        ones, others = ones[kept], others[kept]
        kept = go_together(self._acts, self._key[ones], slot[ones], slot[others])
        ones, others = ones[kept], others[kept]
        pair = codes(author[ones] << 32 | author[others])
        kept = np.bincount(pair)[pair] >= LEAST_SHARED
        ones, others, pairs = ones[kept], others[kept], codes(pair[kept])

        first = firsts(pairs)
        account, partner = author[ones[first]], author[others[first]]
        gaps = np.abs(self._moment[others] - self._moment[ones])
        posts = self._shared_posts[account]
        slow = self._weigh(ones, others, pairs, posts, LONGEST_GAP // 1000)
        quick = self._weigh(ones, others, pairs, posts, gaps)
        surprise, shared = np.where(quick[0] > slow[0], quick, slow)

        tied = np.flatnonzero(surprise > 0)
        tied = tied[np.lexsort((-surprise[tied], account[tied]))]
        bars = self._bars(account[tied], surprise[tied])
        tied = tied[surprise[tied] >= bars[account[tied]]]
        evidence = np.isin(pairs, tied)
        joining = self._joining(ones, others, pairs, evidence)
        evidence |= np.isin(pairs, joining)
        # Each account's strongest few ties are enough to connect a group, as long as each partner keeps one.
        tied = tied[(ranks(account[tied]) < _TIES_PER_ACCOUNT) | firsts(partner[tied])]
        needed = np.ceil(shared[tied] * bars[account[tied]] / surprise[tied]).clip(LEAST_SHARED).astype(int)
        tied, needed = np.append(tied, joining), np.append(needed, np.full(len(joining), LEAST_SHARED))
        columns = self._accounts[account[tied]], self._accounts[partner[tied]], needed
        ties = list(map(Tie, *(column.tolist() for column in columns)))
        return Findings(ties, slot[np.append(ones[evidence], others[evidence])])

    def _joining(self, ones: Ints, others: Ints, pairs: Ints, is_tied: Mask) -> Ints:
        """Finds untied accounts that act with a whole cluster beyond chance, and returns their best pairs."""
        one, other, thing = self._author[ones], self._author[others], self._moment[ones] >> _TIME_BITS
        roots = components(len(self._accounts), one[is_tied], other[is_tied])
        sizes, done = np.bincount(roots)[roots], roots[one] << 32 | thing
        done_together = np.unique(done[is_tied])
        rows = np.flatnonzero(
            (sizes[one] >= LEAST_SHARED) & (sizes[other] == 1) & np.isin(done, done_together)
        )
        candidates = codes(roots[one[rows]] << 32 | other[rows])
        things = np.bincount(done_together >> 32)[roots[one[rows[firsts(candidates)]]]]
        surprise, _ = self._weigh(
            ones[rows], others[rows], candidates, things.clip(max=_MOST_POSTS), LONGEST_GAP // 1000
        )
        closest = np.argsort(-np.bincount(pairs[rows])[pairs[rows]], stable=True)
        closest = closest[firsts(candidates[closest])]
        joining: Ints = pairs[rows[closest[surprise[candidates[closest]] >= self._joining_bar]]]
        return joining

    def _bars(self, account: Ints, surprise: NDArray[np.float64]) -> NDArray[np.float64]:
        """The surprise that each account's ties need. By Benjamini and Hochberg's rule, many ties need less.

        The pairs must be sorted by account, and within an account the most surprising first.
        """
        bars, lowered = np.full(len(self._accounts), self._bar), self._bar - np.log1p(ranks(account))
        np.minimum.at(bars, account[surprise >= lowered], lowered[surprise >= lowered])
        return bars

    def _weigh(
        self, ones: Ints, others: Ints, pairs: Ints, tries: Ints, within: Ints | int
    ) -> NDArray[np.float64]:
        """Returns two rows: each pair's highest surprise, and how many of its rarest shared acts give it.

        `tries` has, for each pair, the number of acts that it could have shared.
        """
        moments, moment = self._moment, self._moment[ones]
        crowd = moments.searchsorted(moment + within, "right") - moments.searchsorted(moment - within) - 1
        rarity = -np.log(crowd.clip(1) * self._share[self._author[others]])
        rows = np.flatnonzero(rarity > 0)
        rows = rows[np.argsort(pairs[rows] * _ABOVE_ANY_RARITY - rarity[rows])]
        # A post with the same text and link is one act, and so is the same thing done again.
        distinct = codes(act_ids(self._acts, self._key[ones], self._slot[ones]))
        for once_per in self._slot[ones], self._slot[others], moment >> _TIME_BITS, distinct:
            rows = rows[firsts(pairs[rows] << 32 | once_per[rows])]

        pair, shared, sums = pairs[rows], ranks(pairs[rows]) + 1, np.append(0, rarity[rows].cumsum())
        total = sums[1:] - sums[np.arange(len(rows)) + 1 - shared]
        posts = tries[pair]
        surprise = total - _LOG_FACTORIAL[posts] + _LOG_FACTORIAL[shared] + _LOG_FACTORIAL[posts - shared]
        if not isinstance(within, int):  # Some of many gaps are short by luck: Fisher's method corrects it.
            surprise -= np.maximum((shared - 1) * np.log(total) - _LOG_FACTORIAL[shared - 1], 0)
        surprise[shared < LEAST_SHARED] = 0

        best = np.zeros((2, pairs.max(initial=-1) + 1))
        np.maximum.at(best[0], pair, surprise)
        is_best = surprise == best[0, pair]
        best[1, pair[is_best]] = shared[is_best]
        return best
