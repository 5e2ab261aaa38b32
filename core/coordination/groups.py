"""Joins tied accounts into groups, and lists the acts that each group's members share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..arrays import Ints, Mask, among, codes, components, firsts, is_run_start, locate, mix, occurrences
from .crowds import LEAST_AHEAD, PAUSE, SHARE_AHEAD, Crowds
from .records import HASHTAG, ID_DIGITS, LEAST_ACCOUNTS, LINK, RETWEET, TEXT
from .ties import Floats, Ties, take_rows

_STRONG, _WEAK = 10.0, 6.0
"""A tie of the first surprise links two accounts. Two ties of the second let an account join a cluster."""
_LEAST_JOINT_ACTS, _LEAST_RETWEETS = 2, 3
_NO_CLUSTER = -1


class Groups(NamedTuple):
    """In each table, `group_key` is the number in the group's id."""

    accounts: pa.Table
    """`group_key`, `author`, `network` and `strength`: the surprise of its strongest tie in the group."""
    acts: pa.Table
    """A row for each post in each shared act: `group_key`, `act`, `kind`, `key`, `author`, `created_at`, and
    `source`, which is the account that was retweeted or copied, or null."""
    aliases: pa.Table
    """`alias` and `group_key`, by which an id still leads to its group after another has replaced it."""


class _Graph(NamedTuple):
    """Each tie is listed in both directions. `one` and `other` are places in `accounts`."""

    accounts: Ints
    one: Ints
    other: Ints
    surprise: Floats


class _Shares(NamedTuple):
    """A row for each member in each crowd that has another member of its cluster."""

    act: Ints
    crowd: Ints
    thing: Ints
    member: Ints
    post: Ints
    time: Ints
    kind: NDArray[np.int8]
    source: Ints
    network: NDArray[np.object_]


def find_groups(periods: Sequence[Crowds], ties: Ties) -> Groups:
    """There must be at least one period."""
    graph = _graph(ties)
    cluster = _clusters(graph)
    shares = _shares(periods, graph.accounts, cluster)
    if len(leading := _leading(shares)):
        led_crowds, leaders = shares.crowd[leading], shares.member[leading]
        is_leaders = among(graph.one, leaders) | among(graph.other, leaders)
        cluster = _clusters(graph._replace(surprise=graph.surprise * ~is_leaders))
        shares = _shares(periods, graph.accounts, cluster)
        led = locate(shares.crowd, led_crowds)
        shares.source[led >= 0] = graph.accounts[leaders[led[led >= 0]]]
    shares = take_rows(shares, _is_evidence(shares))
    shares = take_rows(shares, _are_groups(shares, cluster)[cluster[shares.member]])

    # A group is named after the member that acted first, so that its id stays as it grows.
    alias = _aliases(graph.accounts)
    founders = shares.member[np.lexsort((alias[shares.member], shares.time))]
    founders = founders[firsts(cluster[founders])]
    members, first_shares = np.unique(shares.member, return_index=True)
    group = np.full(len(cluster), _NO_CLUSTER)
    group[members] = alias[founders][locate(cluster[members], cluster[founders])]

    is_within = group[graph.one] == group[graph.other]
    strength = np.zeros(len(group))
    np.maximum.at(strength, graph.one[is_within], graph.surprise[is_within])
    accounts = {
        "group_key": group[members],
        "author": graph.accounts[members],
        "network": pa.array(shares.network[first_shares], pa.string()),
        "strength": strength[members],
    }
    acts = {
        "group_key": group[shares.member],
        "act": shares.act,
        "kind": shares.kind,
        "key": shares.post,
        "author": graph.accounts[shares.member],
        "created_at": shares.time,
        "source": pa.array(shares.source, mask=shares.source == 0),
    }
    return Groups(pa.table(accounts), pa.table(acts), _alias_table(graph, group, shares))


def _graph(ties: Ties) -> _Graph:
    """A tie's surprise is the mean of what its two accounts see, so one busy account cannot tie many."""
    accounts, ends = np.unique(np.append(ties.account, ties.partner), return_inverse=True)
    one, other = ends.reshape(2, -1)
    pairs, pair = np.unique(np.append(one << 32 | other, other << 32 | one), return_inverse=True)
    surprise = np.bincount(pair, np.tile(ties.surprise, 2), len(pairs)) / 2
    return _Graph(accounts, pairs >> 32, pairs & 2**32 - 1, surprise)


def _clusters(graph: _Graph) -> Ints:
    """A number for each account's cluster, or `_NO_CLUSTER`."""
    is_strong = graph.surprise >= _STRONG
    cluster = components(len(graph.accounts), graph.one[is_strong], graph.other[is_strong])
    is_linked = np.bincount(cluster)[cluster] > 1
    cluster[~is_linked] = _NO_CLUSTER

    is_offer = (graph.surprise >= _WEAK) & ~is_linked[graph.one] & is_linked[graph.other]
    offers, ties = np.unique(graph.one[is_offer] << 32 | cluster[graph.other[is_offer]], return_counts=True)
    offers = offers[ties > 1][np.argsort(-ties[ties > 1], stable=True)]
    offers = offers[firsts(offers >> 32)]
    cluster[offers >> 32] = offers & 2**32 - 1
    return cluster


def _shares(periods: Sequence[Crowds], accounts: Ints, cluster: Ints) -> _Shares:
    """In order of act and then of time. An act is numbered by the key of its first post."""
    members, found = np.flatnonzero(cluster != _NO_CLUSTER), []
    for period, crowds in enumerate(periods):
        rows, places = occurrences([crowds.account], accounts[members])
        act = codes(crowds.crowd_of(rows) << 32 | cluster[members[places]])
        kept = np.flatnonzero(np.bincount(act)[act] > 1)
        kept = kept[np.lexsort((crowds.post[rows[kept]], crowds.time[rows[kept]], act[kept]))]
        rows, member, is_first = rows[kept], members[places[kept]], is_run_start(act[kept])
        post, crowd = crowds.post[rows], crowds.crowd_of(rows)
        found.append(
            _Shares(
                act=post[is_first][is_first.cumsum() - 1],
                crowd=period << 32 | crowd,
                thing=crowds.thing[crowd],
                member=member,
                post=post,
                time=crowds.time[rows],
                kind=crowds.kind[crowd],
                source=crowds.source[crowd] * crowds.from_account[crowd],
                network=crowds.network[crowd],
            )
        )
    return _Shares(*map(np.concatenate, zip(*found, strict=True)))


def _leading(shares: _Shares) -> Ints:
    """The rows in which a source leads its act. No single period may have had enough of them to tell."""
    is_first = is_run_start(shares.act)
    is_ahead = is_first & ((shares.kind == TEXT) | (shares.kind == LINK))
    is_ahead[:-1] &= np.diff(shares.time) > PAUSE
    ahead = np.bincount(shares.member, is_ahead)
    is_source = (ahead >= LEAST_AHEAD) & (ahead >= SHARE_AHEAD * np.bincount(shares.member))
    return np.flatnonzero(is_ahead & is_source[shares.member])


def _is_evidence(shares: _Shares) -> Mask:
    """A hashtag is no evidence once all who post it have shared it before."""
    act = codes(shares.act)
    is_new = (shares.kind != HASHTAG) | firsts(shares.member << 32 | codes(shares.thing))
    return np.asarray(np.bincount(act, is_new)[act] > 0)


def _are_groups(shares: _Shares, cluster: Ints) -> Mask:
    """Whether each cluster is a group.

    People who argue in a thread, or share an outlet's headlines, also meet often, but only in pairs. So three
    members must have acted together twice. Accounts that retweet in changing pairs are a group even so.
    """
    act = codes(shares.act)
    is_joint = is_run_start(act) & (np.bincount(act)[act] >= LEAST_ACCOUNTS)
    joint_acts = np.bincount(cluster[shares.member[is_joint]], minlength=len(cluster))
    retweets = np.bincount(shares.member[shares.kind == RETWEET], minlength=len(cluster))
    retweeters = np.bincount(cluster[retweets >= _LEAST_RETWEETS], minlength=len(cluster))
    return (joint_acts >= _LEAST_JOINT_ACTS) | (retweeters >= LEAST_ACCOUNTS)


def _alias_table(graph: _Graph, group: Ints, shares: _Shares) -> pa.Table:
    """An id was named after a member. That account may since have become a source, or be tied only weakly."""
    members = np.flatnonzero(group != _NO_CLUSTER)
    ties = np.flatnonzero(group[graph.other] != _NO_CLUSTER)
    ties = ties[np.argsort(-graph.surprise[ties], stable=True)]
    sourced = np.flatnonzero(shares.source)
    accounts = [graph.accounts[members], graph.accounts[graph.one[ties]], shares.source[sourced]]
    groups = [group[members], group[graph.other[ties]], group[shares.member[sourced]]]
    alias = _aliases(np.concatenate(accounts))
    is_first = firsts(alias)
    return pa.table({"alias": alias[is_first], "group_key": np.concatenate(groups)[is_first]})


def _aliases(accounts: Ints) -> Ints:
    return (mix(accounts.view(np.uint64)) >> np.uint64(64 - 4 * ID_DIGITS)).view(np.int64)
