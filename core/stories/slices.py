"""Finds the stories within one slice of time.

A *thread* is a post with the replies, quotes and retweets below it. Only the post that opens it is
clustered. A *part* is a set of threads that is in one story whatever the other slices hold: either a thread
that hangs from a post outside the slice, or the other threads of a cluster. `joining` gives each its story.
"""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..arrays import Ints, Mask, codes, firsts, is_run_start, locate
from ..fields import HOUR
from .corrections import are_corrections
from .linkage import ALIKE, Clusters, cluster, cosines, merged
from .vectors import TERMS, Texts, sketches, vectorise

CUT = 0.07
"""The least mean similarity between two clusters that merge."""
_BURST_CUT, _BURST_WORDINGS, _BURST_DAYS = 0.01, 15, 60
"""A burst is a loose cluster of that many wordings, which lie on average that near their mean time."""
_CLAIM_USES, _BURST_USES = 20, 120
"""A word that more wordings use than this says less about their claim, or their burst."""
_LEAST_SUPPORT = 0.001
"""A text without a claim can still head a story."""
_PROMINENT, _CAUTION, _PULL = 30, 0.4, 10
"""A wording that is shared `_PROMINENT` times more than the average would speak for its whole story.

So its similarities are lowered by the share `_CAUTION`, and it counts as `_PULL` more texts in a mean.
"""
_AROUND_UPDATE, _UPDATED = 8, 0.75
"""An update's word is in none of that many wordings, then in as many, and in this share of the rest."""
_LEADING, _DOMINANT, _LOOSE = 8, 0.25, 0.2
"""A cluster that is shared `_LEADING` times as often as an average wording is held to its headline, if that
has the share `_DOMINANT` of the spread, or if the others' mean cosine with it is below `_LOOSE`."""


class Found(NamedTuple):
    """`store/analyses/stories.py` describes the columns."""

    posts: pa.Table
    parts: pa.Table
    clusters: pa.Table
    corrections: pa.Table


def find_stories(posts: pa.Table, cut: float = CUT) -> Found:
    """`posts` are rows of the post table, in order of time."""
    keys = posts["key"].to_numpy()
    original = posts["retweet_of_key"].fill_null(0).to_numpy()
    answered = pc.coalesce(posts["reply_to_post_key"], posts["quote_of_key"]).fill_null(0).to_numpy()
    parents = np.where(original != 0, original, answered)
    tops = _tops(keys, parents, original != 0)
    is_top = tops == np.arange(len(posts))
    thread = (is_top.cumsum() - 1)[tops]

    is_retweet = np.asarray(posts["retweet_of_key"].is_valid())
    reported = np.maximum(posts["retweet_count"].fill_null(0).to_numpy(), posts["reposts"].to_numpy())
    reported *= np.asarray(posts["top_level"])
    shares = np.maximum(np.bincount(thread, is_retweet), reported[is_top])
    disputes = are_corrections(posts["text"].combine_chunks())
    openers = posts.select(["text", "created_at", "author", "written_by_key"]).filter(is_top)
    texts, wordings = _wordings(openers, shares, disputes[is_top], _CLAIM_USES)
    spread = np.bincount(texts.wording, 1.0 + shares)
    labels = _split_at_updates(cluster(wordings, cut), wordings)
    labels = _true_to_headlines(labels, wordings, spread, cut)
    if _is_slow_and_mixed(texts.focus, wordings.hours):
        labels = _with_bursts(labels, _wordings(openers, shares, disputes[is_top], _BURST_USES)[1])
    clusters = merged(wordings, labels, int(labels.max()) + 1)
    support = _support(wordings, clusters, labels)
    support[wordings.disputes != clusters.disputes[labels]] = 0  # A correction does not speak for a burst.
    has_text = np.asarray(pc.not_equal(openers["text"], ""))
    weight = (support[texts.wording] + _LEAST_SUPPORT) * (1 + shares) * has_text

    label, awaits = labels[texts.wording], parents[is_top]
    part = codes(np.where(awaits != 0, -1 - np.arange(len(label)), label))
    is_first = firsts(part)
    names = np.where(original != 0, original, keys)[is_top][is_first]
    low, high = sketches(wordings.vectors).view(np.int64)[texts.wording[thread]].T * is_top
    members = {
        "key": keys,
        "part": names[part[thread]],
        "weight": (weight[thread] * is_top).astype(np.float32),
    }
    members |= {"sketch_low": low, "sketch_high": high, "disputes": disputes}
    parts = {"part": names, "awaits": awaits[is_first], "cluster": label[is_first]}
    parts["last"] = keys[is_top][_highest(np.arange(len(part), dtype=np.float64), part)]
    parts["stuffing"] = np.bincount(part, np.where(texts.is_stuffed, 1, -1) * (1 + shares) * has_text)
    for name, counts in ("posts", None), ("retweets", is_retweet), ("reported", reported):
        parts[name] = np.bincount(part[thread], counts)
    described = _vector_table(keys[is_top][firsts(label)], clusters.vectors)
    described |= {"hours": clusters.hours, "size": clusters.sizes, "author": clusters.authors}
    signatures = texts.signatures[_highest(support, labels)]
    described |= {"disputes": clusters.disputes, "signature": signatures}
    corrections = _vector_table(keys[is_top & disputes], wordings.vectors[texts.wording[disputes[is_top]]])
    return Found(*map(pa.table, (members, parts, described, corrections)))


def clusters_of(table: pa.Table) -> Clusters:
    """Reads `Found.clusters`."""
    terms, weights = table["terms"].combine_chunks(), table["weights"].combine_chunks()
    offsets = terms.offsets.to_numpy()
    data = weights.flatten().to_numpy() / np.float32(255)
    vectors = csr_array((data, terms.flatten().to_numpy(), offsets - offsets[0]), (len(table), TERMS))
    return Clusters(vectors, *(table[name].to_numpy() for name in ("hours", "size", "author", "disputes")))


def _vector_table(keys: Ints, vectors: csr_array) -> dict[str, pa.Array]:
    offsets = vectors.indptr.astype(np.int32)
    terms = pa.ListArray.from_arrays(offsets, vectors.indices.astype(np.int32))
    weights = pa.ListArray.from_arrays(offsets, np.round(vectors.data * 255).astype(np.uint8))
    return {"key": keys, "terms": terms, "weights": weights}


def _tops(keys: Ints, parents: Ints, is_retweet: Mask) -> Ints:
    """For each post, the row of the post that opens its thread. A first retweet stands in for an original."""
    own = np.arange(len(keys))
    rows = np.concatenate([own, own[is_retweet], [-1]])
    above = rows[locate(parents, np.append(keys, parents[is_retweet]))]
    above = np.where(above < 0, own, above)
    tops = above
    for _ in range(len(keys).bit_length()):  # Each pass doubles the distance.
        tops = tops[tops]
    # Faulty data can make a cycle. Its posts then stand alone.
    return np.where(above[tops] == tops, tops, own)


def _wordings(openers: pa.Table, shares: Ints, disputes: Mask, few_uses: int) -> tuple[Texts, Clusters]:
    """The openers' texts, and a cluster of one for each wording."""
    text = openers["text"].combine_chunks()
    # Copies count as another author's, or they would be kept from their original.
    authors = pc.coalesce(pc.bit_wise_not(openers["written_by_key"]), openers["author"]).to_numpy()
    texts = vectorise(text, authors, disputes, few_uses)
    is_first = firsts(texts.wording)
    spread = np.bincount(texts.wording, 1.0 + shares)
    prominence = np.clip((spread / spread.mean() - 1) / _PROMINENT, 0, 1)
    texts.vectors.data *= np.repeat(1 - _CAUTION * prominence, np.diff(texts.vectors.indptr))
    hours = openers["created_at"].to_numpy()[is_first] / HOUR
    author = authors[is_first]
    author[texts.wording[author[texts.wording] != authors]] = 0
    return texts, Clusters(texts.vectors, hours, 1 + _PULL * prominence, author, disputes[is_first])


def _support(wordings: Clusters, clusters: Clusters, labels: Ints) -> NDArray[np.float64]:
    """How much of its cluster says what each wording says."""
    return np.asarray(
        wordings.vectors.multiply(clusters.vectors[labels]).sum(axis=1) * clusters.sizes[labels]
    )


def _highest(values: NDArray[np.float64], labels: Ints) -> Ints:
    """For each label, the row with the highest value."""
    order = np.lexsort((-values, labels))
    return order[is_run_start(labels[order])]


def _split_at_updates(labels: Ints, wordings: Clusters) -> Ints:
    """Splits a cluster where a new word appears that nearly all its later wordings have.

    In breaking news, "10 dead" becomes "11 dead" and "to be named" becomes a name, in otherwise equal words.
    """
    sizes = np.bincount(labels)
    for label in np.flatnonzero(sizes >= 2 * _AROUND_UPDATE):
        rows = np.flatnonzero(labels == label)
        terms, count = wordings.vectors[rows].tocoo(), len(rows)
        _, first_use, uses = np.unique(terms.col, return_index=True, return_counts=True)
        before = terms.row[first_use]
        is_update = (np.minimum(before, uses) >= _AROUND_UPDATE) & (uses >= _UPDATED * (count - before))
        if is_update.any():
            labels[rows[: before[is_update].min()]] = -1 - label
    return codes(labels)


def _true_to_headlines(labels: Ints, wordings: Clusters, spread: NDArray[Any], cut: float) -> Ints:
    """Takes the wordings that are unlike the headline out of much shared clusters, and clusters them anew.

    These stories get printed, so two for one claim do less harm than one for two claims.
    """
    for _ in range(2):
        rows = np.flatnonzero(np.bincount(labels, spread - 1)[labels] >= _LEADING * spread.mean())
        leading, numbers = wordings.take(rows), codes(labels[rows])
        support = _support(leading, merged(leading, numbers, numbers.max(initial=-1) + 1), numbers)
        headline = _highest(support * spread[rows], numbers)[numbers]
        is_other = headline != np.arange(len(rows))
        likeness = cosines(leading.vectors, leading.vectors[headline]) * is_other
        is_loose = np.bincount(numbers, likeness) < _LOOSE * np.bincount(numbers, is_other)
        is_dominated = spread[rows][headline] >= _DOMINANT * np.bincount(numbers, spread[rows])[numbers]
        is_unlike = is_other & (likeness < ALIKE) & (is_dominated | is_loose[numbers])
        if not is_unlike.any():
            break
        labels[rows[is_unlike]] = -1 - cluster(leading.take(np.flatnonzero(is_unlike)), cut)
        labels = codes(labels)
    return labels


def _is_slow_and_mixed(focus: float, hours: NDArray[np.float64]) -> bool:
    """Whether the wordings have no common subject, and a hundred of them usually take over half a day."""
    return len(hours) >= 500 and focus < 0.35 and bool(np.median(hours[100:] - hours[:-100]) > 12)


def _with_bursts(labels: Ints, wordings: Clusters) -> Ints:
    """Makes one cluster of each burst.

    On a slow stream of many subjects, many posts that suddenly share rare words answer the same report,
    although they are too unlike to be clustered otherwise. Some of them may dispute it.
    """
    loose = cluster(wordings._replace(disputes=np.zeros_like(wordings.disputes)), _BURST_CUT)
    sizes = np.bincount(loose)
    apart = np.abs(wordings.hours - (np.bincount(loose, wordings.hours) / sizes)[loose])
    is_burst = (sizes >= _BURST_WORDINGS) & (np.bincount(loose, apart) / sizes <= 24 * _BURST_DAYS)
    return codes(np.where(is_burst[loose], -1 - loose, labels))
