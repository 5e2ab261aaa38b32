"""Reduces the posts of one slice to hashes of what each does: retweet, answer, link, say and tag.

A hash of that sort is a *thing*. Two retweets of one post have the same thing, and 0 means none.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Ints, among, codes, hashes, numbered
from .records import SHORTENERS
from .wording import BANDS, Wordings

READS = (
    "key", "author", "network", "created_at", "text", "canonical_links", "domains", "hashtags",
    "retweet_of_key", "reply_to_post_key", "audience",
)  # fmt: skip
BAND_COLUMNS = tuple(f"band_{number}" for number in range(BANDS))
_NUMBERS = ("key", "author", "created_at", "credited", "site", "retweet", "reply", "slogan", "sketch")
ACTS_SCHEMA = pa.schema(
    dict.fromkeys((*_NUMBERS, *BAND_COLUMNS), pa.int64())
    | dict.fromkeys(("links", "hashtags"), pa.list_(pa.int64()))
    | {"author_posts": pa.int16(), "follower_bits": pa.int8(), "network": pa.string()}
)
UNKNOWN_BITS = 127
"""`follower_bits` is the length in bits of the author's follower count, or else this."""
_THINGS_PER_LIST = 4
"""Of a post's links or hashtags, only this many are compared."""


def acts_of(posts: pa.Table, credited: Ints) -> pa.Table:
    """A row for each post. A retweet gets only the thing of its original: the words are not its own.

    `credited` has the account that each post names as its writer or mentions first, or 0.
    """
    column = {name: posts[name].combine_chunks() for name in READS}
    # Two networks have different things, so that no group spans both.
    network = _hashed(column["network"])
    is_retweet = np.asarray(column["retweet_of_key"].is_valid())
    is_unnamed = np.asarray(pc.equal(column["retweet_of_key"], 0).fill_null(False))
    wordings = Wordings(pc.if_else(is_retweet & ~is_unnamed, "", column["text"].fill_null("")))
    exact = _salted(wordings.exact(), network)
    followers = np.asarray(pc.struct_field(column["audience"], "followers").fill_null(-1))
    author = codes(np.asarray(column["author"]))

    acts = {
        "key": column["key"],
        "author": column["author"],
        "created_at": column["created_at"],
        "author_posts": np.bincount(author)[author].clip(max=2**15 - 1).astype(np.int16),
        "follower_bits": np.where(followers < 0, UNKNOWN_BITS, np.frexp(followers)[1]).astype(np.int8),
        "network": column["network"],
        "credited": credited,
        "site": _first_site(column["domains"]),
        # Retweets that name no original are of the same post if they have the same words.
        "retweet": np.where(is_unnamed, exact, np.asarray(column["retweet_of_key"].fill_null(0))),
        "reply": np.asarray(column["reply_to_post_key"].fill_null(0)) * ~is_retweet,
        "slogan": exact * ~is_retweet,
        "sketch": wordings.sketches() * ~is_retweet,
    }
    for name, band in zip(BAND_COLUMNS, wordings.bands(), strict=True):
        acts[name] = _salted(band, network) * ~is_retweet
    for name, source in ("links", "canonical_links"), ("hashtags", "hashtags"):
        lists = pc.list_slice(pc.if_else(is_retweet, None, column[source]), 0, _THINGS_PER_LIST)
        rows = np.asarray(pc.list_parent_indices(lists))
        offsets = np.searchsorted(rows, np.arange(len(posts) + 1)).astype(np.int32)
        acts[name] = pa.ListArray.from_arrays(offsets, _salted(_hashed(lists.flatten()), network[rows]))
    return pa.table(acts).select(ACTS_SCHEMA.names)


def _hashed(texts: pa.Array) -> Ints:
    numbers, distinct = numbered(texts.fill_null(""))
    return hashes(distinct.to_pylist())[numbers]


def _first_site(lists: pa.Array) -> Ints:
    """The hash of each list's first domain. It is 0 if there is none, or if that is a shortener's."""
    firsts = pc.list_slice(lists, 0, 1)
    result = np.zeros(len(lists), np.int64)
    result[np.asarray(pc.list_parent_indices(firsts))] = _hashed(firsts.flatten())
    return result * ~among(result, hashes(SHORTENERS))


def _salted(things: Ints, salt: Ints) -> Ints:
    return np.where(things != 0, things ^ salt, 0)
