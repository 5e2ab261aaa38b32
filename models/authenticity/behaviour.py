"""Counts the habits that an account's newest posts show, and turns them into the model's signals.

Every signal is oriented so that a higher value looks more genuine.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct, structs

from ...core.arrays import Ints, expand, is_run_start
from ...core.fields import DAY
from ...core.model_inputs import AccountInputs, first_items
from ...core.scores import AccountView
from ..arrays import Floats, Indexes, Mask, as_floats, as_mask, is_set, list_sizes
from ..text.words import WordBatch
from .disclosure import FEED_SHORTENERS, SHORTENERS, client_kind, say_they_are_automated

HISTORY_DEPTH = 8

_MINUTE = 60_000
_JITTER = 2_000
_SHARED_WORDS = 0.6
_NO_AUDIENCE = 3
_SHORTENERS, _FEED_SHORTENERS = pa.array(SHORTENERS), pa.array(FEED_SHORTENERS)


class Habits(Struct, gc=False):
    """How many of an account's newest posts show each habit. Of a retweet, only time and client count."""

    posts: int = 0
    own: int = 0
    """Posts that are not retweets."""
    answers: int = 0
    """Replies and quotes."""
    links: int = 0
    short_links: int = 0
    feed_links: int = 0
    same_site: int = 0
    """Posts that link to the same site as the previous link."""
    templates: int = 0
    """Posts that mostly repeat the words of the previous post."""
    on_schedule: int = 0
    phone: int = 0
    feed_tool: int = 0
    other_client: int = 0
    declared: bool = False
    """Whether the profile says that the account is automated."""
    only_boosts: bool = False
    """Whether the account only retweets and has almost no followers, like a bought retweeter."""


def habits_of(views: Sequence[AccountView]) -> list[Habits]:
    counts = count_habits(AccountInputs.of(views))
    columns = [counts[each.name].astype(each.type).tolist() for each in structs.fields(Habits)]
    return list(map(Habits, *columns))


def count_habits(inputs: AccountInputs) -> dict[str, Floats]:
    """A column for each field of `Habits`."""
    inputs = inputs.newest(HISTORY_DEPTH)
    posts, (authors, rows) = inputs.posts, expand(inputs.starts, inputs.ends)

    def count(of_authors: Indexes) -> Floats:
        return np.bincount(of_authors, minlength=len(inputs)).astype(np.float64)

    clients = posts["client"].fill_null("").dictionary_encode()
    kind_of = np.array([name and client_kind(name) for name in clients.dictionary.to_pylist()], str)
    client = clients.indices.to_numpy()[rows]
    is_own = ~is_set(posts["retweet_of"])[rows]
    answers = is_set(posts["reply_to"]) | is_set(posts["reply_to_post"]) | is_set(posts["quote_of"])
    has_link = is_own & (list_sizes(posts["links"])[rows] > 0)
    linkers, sites = authors[has_link], _sites(first_items(posts["links"]).take(rows[has_link]))
    is_same_site = (linkers[1:] == linkers[:-1]) & as_mask(pc.equal(sites[1:], sites[:-1]))
    stored, own = count(authors), count(authors[is_own])
    # With fewer own posts, the count of templates could not exceed what is put down to chance.
    is_writer = is_own & (own[authors] > 2)
    has_no_audience = as_floats(inputs.subjects["followers"]) <= _NO_AUDIENCE
    return {
        "posts": stored,
        "own": own,
        "answers": count(authors[is_own & answers[rows]]),
        "links": count(linkers),
        "short_links": count(linkers[as_mask(pc.is_in(sites, _SHORTENERS))]),
        "feed_links": count(linkers[as_mask(pc.is_in(sites, _FEED_SHORTENERS))]),
        "same_site": count(linkers[1:][is_same_site]),
        "templates": count(_repeaters(authors[is_writer], posts["text"].take(rows[is_writer]))),
        "on_schedule": count(_on_schedule(authors, posts["created_at"].to_numpy()[rows])) * (stored > 3),
        "phone": count(authors[(kind_of == "phone")[client]]),
        "feed_tool": count(authors[(kind_of == "feed_tool")[client]]),
        "other_client": count(authors[(kind_of == "other")[client]]),
        "declared": say_they_are_automated(inputs.subjects).astype(np.float64),
        "only_boosts": ((stored > 0) & (own == 0) & has_no_audience).astype(np.float64),
    }


def _sites(links: pa.Array) -> pa.Array:
    """What each link has between its first `//` and the next `/`."""
    halves = pc.split_pattern(links, "//", max_splits=1)
    after_scheme = halves.values.take(halves.offsets.to_numpy()[1:] - 1)
    return first_items(pc.split_pattern(after_scheme, "/", max_splits=1))


def _repeaters(authors: Indexes, texts: pa.Array) -> Indexes:
    """The author of each post that shares most of its words with that author's post before."""
    words = WordBatch.verbatim(texts)
    starts_with_letter = pc.utf8_is_alpha(pc.utf8_slice_codeunits(words.distinct, 0, 1))
    is_word = np.asarray(pc.and_not(starts_with_letter, pc.starts_with(words.distinct, "http")))
    posts = np.repeat(np.arange(len(authors)), np.diff(words.offsets))
    # A key holds a word and a post. Once sorted, a step of 1 means that the post before has the word too.
    keys = np.sort((words.indexes.astype(np.int64) << 32 | posts)[is_word[words.indexes]])
    steps, posts = np.diff(keys, prepend=-2), keys & 0xFFFFFFFF
    sizes = np.bincount(posts[steps > 0], minlength=len(authors))
    shared = np.bincount(posts[steps == 1], minlength=len(authors))
    repeats: Mask = shared[1:] >= _SHARED_WORDS * np.maximum(sizes[1:], sizes[:-1]).clip(2)
    repeats &= authors[1:] == authors[:-1]
    return authors[1:][repeats]


def _on_schedule(authors: Indexes, times: Ints) -> Indexes:
    """The author of each pause that equals the previous pause, or is a multiple of five minutes.

    Short pauses and whole days are ignored, because a source with rounded times has them by chance.
    """
    pauses = np.diff(times, prepend=0) * ~is_run_start(authors)
    is_repeated = np.abs(np.diff(pauses, prepend=0)) <= _JITTER
    is_round = (pauses + _JITTER) % (5 * _MINUTE) <= 2 * _JITTER
    is_scheduled: Mask = (pauses > 4 * _MINUTE) & (pauses % DAY > 0) & (is_repeated | is_round)
    return authors[is_scheduled]


def habit_signals(counts: dict[str, Floats]) -> dict[str, Floats]:
    """Most counts are scaled so that a habit shown by all n posts weighs √n. No posts give 0."""
    scale = 1 / np.sqrt(np.maximum(counts["posts"], 1))

    def against(name: str, *, by_chance: int = 0) -> Floats:
        return -np.maximum(counts[name] - by_chance, 0) * scale

    return {
        "answers": counts["answers"] * scale,
        "no_links": against("links"),
        "no_short_links": against("short_links"),
        "no_feed_links": against("feed_links"),
        "varied_sites": against("same_site", by_chance=1),
        "varied_wording": against("templates", by_chance=1),
        "irregular": against("on_schedule", by_chance=2),
        "phone": counts["phone"] * scale**2,
        "no_feed_tool": against("feed_tool"),
        "no_other_client": against("other_client"),
        "undeclared": -counts["declared"],
        "no_boosting": -counts["only_boosts"],
    }
