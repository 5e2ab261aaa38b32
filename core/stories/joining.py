"""Gives each part of each slice its story.

A part that hangs from an earlier post goes to that post's story. A cluster continues the story of the most
similar cluster in the slices before it, and otherwise begins a story that is named after its first post.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..arrays import Hashes, Ints, Mask, among, firsts, locate, occurrences
from .ids import MIN_POSTS
from .linkage import Clusters, best_matches, stacked
from .slices import CUT, clusters_of
from .vectors import sketches

_REACH, _LARGEST = 16, 300
"""All clusters are compared with the slice before. Further back, up to `_REACH` slices, a cluster finds
only the same wording, unless both are among their slices' `_LARGEST`."""
_KEPT_TERMS = 0.4
"""A cluster must share this much of its sketch with the story's first cluster, or a story could drift."""

_COUNTS = ("posts", "retweets", "reported", "stuffing")

Numbers = NDArray[np.int32]


class SliceTables(NamedTuple):
    """Functions that read what `find_stories` returned for one slice."""

    version: str
    """It changes when the tables do."""
    posts: Callable[[], pa.Table]
    parts: Callable[[], pa.Table]
    clusters: Callable[[], pa.Table]


class Joined(NamedTuple):
    """`store/analyses/stories.py` describes the columns."""

    moves: pa.Table
    sizes: pa.Table
    heirs: pa.Table


class _Slice(NamedTuple):
    """What is kept of a slice between joins."""

    keys: Ints
    part_of_post: Numbers
    names: Ints
    lasts: Ints
    cluster: Numbers
    counts: NDArray[np.float32]
    """A row for each of `_COUNTS`."""
    waiting: Numbers
    """The parts that hang from a post outside the slice."""
    awaited: Ints
    signatures: Ints
    largest: Clusters
    places: Ints
    """The numbers of the `largest` clusters."""


class _Links(NamedTuple):
    """Clusters of one slice, each with its `match` in the slice that lies `back` slices before."""

    cluster: Ints
    back: Ints
    match: Ints
    sketch: Hashes
    match_sketch: Hashes


class Joiner:
    """Keeps what it has read and compared, so that the costly work is done only for slices that changed."""

    def __init__(self) -> None:
        self._slices: dict[str, _Slice] = {}
        self._links: dict[tuple[str, ...], _Links] = {}

    def join(self, tables: Sequence[SliceTables], heirs: pa.Table | None = None) -> Joined:
        """Takes the slices in order of time, at least one, and the `heirs` of the join before."""
        self._slices = {each.version: self._slices.get(each.version) or _read(each) for each in tables}
        versions, slices = list(self._slices), list(self._slices.values())
        known, self._links, links = self._links, {}, []
        for number in range(len(slices)):
            start = max(number - _REACH, 0)
            pair, window = ("near", *versions[start : number + 1][-2:]), tuple(versions[start : number + 1])
            near = known.get(pair) or _link_near(tables[start : number + 1][-2:])
            within = slices[start : number + 1]
            links.append(known.get(window) or _first_of(_link_copies(within), near, _link_far(within)))
            self._links[pair], self._links[window] = near, links[-1]
        stories, hangs = _stories(slices, links)
        names = np.concatenate([each.names for each in slices])
        listed, sizes = _sizes(slices, names, stories)
        lasts = np.zeros(len(names), np.int64)
        lasts[stories[~hangs]] = np.concatenate([each.lasts for each in slices])[~hangs]
        new_heirs = pa.table({"story": names[listed], "heir": lasts[listed]})
        return Joined(_moves(slices, names, stories, hangs), sizes, _with_former(slices, new_heirs, heirs))


def _read(tables: SliceTables) -> _Slice:
    posts, parts, table = tables.posts(), tables.parts(), tables.clusters()
    names, awaits, cluster = (np.array(parts[name]) for name in ("part", "awaits", "cluster"))
    counts = np.array([parts[name].to_numpy() for name in _COUNTS], np.float32)
    waiting = np.flatnonzero(awaits).astype(np.int32)
    places = np.argsort(
        -np.bincount(cluster, parts["posts"].to_numpy() + parts["reported"].to_numpy()), kind="stable"
    )[:_LARGEST].copy()
    return _Slice(
        keys=np.array(posts["key"]),
        part_of_post=locate(posts["part"].to_numpy(), names).astype(np.int32),
        names=names,
        lasts=np.array(parts["last"]),
        cluster=cluster,
        counts=counts,
        waiting=waiting,
        awaited=awaits[waiting],
        signatures=np.array(table["signature"]),
        largest=clusters_of(table).take(places),
        places=places,
    )


def _first_of(*several: _Links) -> _Links:
    """For each cluster, its link in the first of these that has one."""
    links = _Links(*map(np.concatenate, zip(*several, strict=True)))
    is_first = firsts(links.cluster)
    return _Links._make(column[is_first] for column in links)


def _link_copies(window: list[_Slice]) -> _Links:
    """Links the clusters whose wording an earlier one has. They have no sketches, since they cannot drift."""
    new, before = window[-1].signatures, [each.signatures for each in window[-2::-1]]
    starts = np.cumsum([0, *map(len, before)])
    found = locate(new, np.concatenate([new[:0], *before]))
    linked = np.flatnonzero((found >= 0) & (new != 0))
    back = np.searchsorted(starts, found[linked], "right")
    blank = np.zeros((len(linked), 2), np.uint64)
    return _Links(linked, back, found[linked] - starts[back - 1], blank, blank)


def _link_near(pair: Sequence[SliceTables]) -> _Links:
    new = clusters_of(pair[-1].clusters())
    earlier = clusters_of(pair[0].clusters()) if len(pair) > 1 else new.take(np.arange(0))
    linked, matches = best_matches(new, earlier, CUT)
    sketch, match_sketch = sketches(new.vectors[linked]), sketches(earlier.vectors[matches])
    return _Links(linked, np.ones_like(linked), matches, sketch, match_sketch)


def _link_far(window: list[_Slice]) -> _Links:
    new, before = window[-1], window[-3::-1]
    earlier = stacked([new.largest.take(np.arange(0)), *(each.largest for each in before)])
    backs = np.repeat(np.arange(len(before)) + 2, [len(each.places) for each in before] or 0)
    places = np.concatenate([np.arange(0), *(each.places for each in before)])
    linked, matches = best_matches(new.largest, earlier, CUT)
    sketch, match_sketch = sketches(new.largest.vectors[linked]), sketches(earlier.vectors[matches])
    return _Links(new.places[linked], backs[matches], places[matches], sketch, match_sketch)


def _stories(slices: list[_Slice], links: list[_Links]) -> tuple[Numbers, Mask]:
    """For each part, the part that its story began with, and whether it hangs from an earlier part.

    Parts, clusters and links are each numbered through all slices.
    """
    part_starts = np.cumsum([0, *(len(each.names) for each in slices)])
    cluster_starts = np.cumsum([0, *(each.cluster.max() + 1 for each in slices)])
    link_starts = np.cumsum([0, *(len(each.cluster) for each in links)])
    part_story, hangs = np.zeros(part_starts[-1], np.int32), np.zeros(part_starts[-1], np.bool_)
    cluster_story, link_of = np.full((2, cluster_starts[-1]), -1, np.int32)
    origins = np.zeros((link_starts[-1] + 1, 2), np.uint64)  # The last row serves clusters without a link.
    parents = _parents(slices, part_starts)
    for number, (each, link, parent) in enumerate(zip(slices, links, parents, strict=True)):
        start, end = part_starts[number : number + 2]
        is_found = (parent >= 0) & (parent < start)
        hangs[start + each.waiting[is_found]] = True
        staying = np.flatnonzero(~hangs[start:end])[::-1]  # The last write stays, so the first part wins.
        story = cluster_story[cluster_starts[number] : cluster_starts[number + 1]]
        story[each.cluster[staying]] = start + staying

        match = cluster_starts[number - link.back] + link.match
        is_copy = ~link.sketch.any(axis=1)
        origin = origins[link_of[match]]
        is_direct = ~origin.any(axis=1)  # The match has its story's first wording.
        origin[is_direct] = link.match_sketch[is_direct]
        holds = (is_direct | is_copy | _agree(link.sketch, origin)) & (cluster_story[match] >= 0)
        story[link.cluster[holds]] = cluster_story[match[holds]]
        origins[link_starts[number] : link_starts[number + 1]] = origin
        link_of[cluster_starts[number] + link.cluster[holds]] = link_starts[number] + np.flatnonzero(holds)

        part_story[start:end] = story[each.cluster]
        part_story[start + each.waiting[is_found]] = part_story[parent[is_found]]
    return part_story, hangs


def _agree(one: Hashes, other: Hashes) -> Mask:
    shared, first, second = (np.bitwise_count(bits).sum(axis=1) for bits in (one & other, one, other))
    return np.asarray(shared >= np.maximum(_KEPT_TERMS * np.maximum(first, second), 2))


def _parents(slices: list[_Slice], starts: Ints) -> list[Ints]:
    """For each slice's waiting parts, the part that holds the awaited post, or its first retweets, or -1."""
    placed = list(zip(slices, starts.tolist(), strict=False))
    awaited = np.concatenate([each.awaited for each in slices])
    rows = locate(awaited, np.concatenate([each.keys for each in slices]))
    holders = np.concatenate([each.part_of_post + start for each, start in placed])[rows]
    # A part of retweets has its original's name.
    names = np.concatenate([each.names[each.waiting] for each in slices])
    waiting = np.concatenate([*(each.waiting + start for each, start in placed), [-1]])
    parents = np.where(rows >= 0, holders, waiting[locate(awaited, names)])
    return np.split(parents, np.cumsum([len(each.waiting) for each in slices])[:-1])


def _moves(slices: list[_Slice], names: Ints, stories: Numbers, hangs: Mask) -> pa.Table:
    moved = np.flatnonzero(names[stories] != names)
    # Retweets of one post make a part of the same name in each slice. The first speaks for all.
    moved = moved[firsts(names[moved])]
    is_answer = np.zeros(len(names), np.bool_)
    start = 0
    for each in slices:
        is_answer[start + each.waiting] = each.names[each.waiting] != each.awaited
        start += len(each.names)
    moves = {"part": names[moved], "story": names[stories[moved]], "is_answer": (is_answer & hangs)[moved]}
    return pa.table(moves)


def _sizes(slices: list[_Slice], names: Ints, stories: Numbers) -> tuple[Ints, pa.Table]:
    """The parts that begin a listed story, and those stories' sizes."""

    def total(name: str) -> NDArray[np.float64]:
        counts = np.concatenate([each.counts[_COUNTS.index(name)] for each in slices])
        return np.bincount(stories, counts).astype(np.float64)

    posts, retweets = total("posts"), total("retweets")
    size = posts + np.maximum(total("reported") - retweets, 0)
    listed = np.flatnonzero(size >= MIN_POSTS)
    listed = listed[firsts(names[listed])]
    sizes = {"story": names[listed], "size": size[listed], "all_posts": posts[listed]}
    return listed, pa.table(
        sizes | {"all_retweets": retweets[listed], "is_stuffed": total("stuffing")[listed] > 0}
    )


def _with_former(slices: list[_Slice], heirs: pa.Table, former: pa.Table | None) -> pa.Table:
    """Adds the stories that are no longer listed under their name, as long as their heir is stored."""
    heirs = heirs.filter(pc.field("story") != pc.field("heir"))
    if former is None:
        return heirs
    former = former.filter(locate(former["story"].to_numpy(), heirs["story"].to_numpy()) < 0)
    keys = former["heir"].to_numpy()
    stored = keys[occurrences([each.keys for each in slices], keys)[1]]
    return pa.concat_tables([heirs, former.filter(among(keys, stored))])
