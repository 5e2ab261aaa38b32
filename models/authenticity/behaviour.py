"""Counts the habits that an account's newest posts show, and turns them into the model's signals.

Every signal is oriented so that a higher value looks more genuine.
"""

from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
import pyarrow.compute as pc
from msgspec import Struct, structs

from ...core.fields import DAY
from ...core.records import StoredPost
from ...core.scores import AccountView
from ..arrays import Floats
from ..text.words import WordBatch
from .disclosure import FEED_SHORTENERS, SHORTENERS, client_kind, says_it_is_automated

HISTORY_DEPTH = 8

_MINUTE = 60_000
_JITTER = 2_000
_SHARED_WORDS = 0.6
_NO_AUDIENCE = 3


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
    habits = list(map(_count_habits, views))
    # With fewer own posts, the count could not exceed what is put down to chance.
    writers = [index for index, each in enumerate(habits) if each.own > 2]
    for index, count in zip(writers, _count_templates([views[index] for index in writers]), strict=True):
        habits[index].templates = count
    return habits


def _count_habits(view: AccountView) -> Habits:
    """Counts everything but the templates, which are quicker to count for many accounts at once."""
    posts = view.recent[-HISTORY_DEPTH:]
    profile = view.account.profile
    habits = Habits(len(posts))
    last_site = None
    habits.declared = profile is not None and says_it_is_automated(profile)
    for post in posts:
        if post.client:
            kind = client_kind(post.client)
            if kind == "phone":
                habits.phone += 1
            elif kind == "feed_tool":
                habits.feed_tool += 1
            elif kind == "other":
                habits.other_client += 1
        if post.retweet_of:
            continue
        habits.own += 1
        content = post.content
        if content.reply_to or content.reply_to_post or content.quote_of:
            habits.answers += 1
        if content.links:
            site = content.links[0].split("//", 1)[-1].partition("/")[0]
            habits.links += 1
            habits.short_links += site in SHORTENERS
            habits.feed_links += site in FEED_SHORTENERS
            habits.same_site += site == last_site
            last_site = site
    if posts and not habits.own and profile and profile.followers is not None:
        habits.only_boosts = profile.followers <= _NO_AUDIENCE
    if len(posts) > 3:
        habits.on_schedule = _on_schedule(posts)
    return habits


def _count_templates(views: Sequence[AccountView]) -> list[int]:
    """For each account, how many own posts share most of their words with the own post before."""
    texts = [
        [post.content.text for post in view.recent[-HISTORY_DEPTH:] if not post.retweet_of] for view in views
    ]
    authors = np.repeat(np.arange(len(views)), list(map(len, texts)))
    words = WordBatch.verbatim([text for own in texts for text in own])
    starts_with_letter = pc.utf8_is_alpha(pc.utf8_slice_codeunits(words.distinct, 0, 1))
    is_word = np.asarray(pc.and_not(starts_with_letter, pc.starts_with(words.distinct, "http")))
    posts = np.repeat(np.arange(len(authors)), np.diff(words.offsets))
    # A key holds a word and a post. Once sorted, a step of 1 means that the post before has the word too.
    keys = np.sort((words.indexes.astype(np.int64) << 32 | posts)[is_word[words.indexes]])
    steps, posts = np.diff(keys, prepend=-2), keys & 0xFFFFFFFF
    sizes = np.bincount(posts[steps > 0], minlength=len(authors))
    shared = np.bincount(posts[steps == 1], minlength=len(authors))
    repeats = shared[1:] >= _SHARED_WORDS * np.maximum(sizes[1:], sizes[:-1]).clip(2)
    repeats &= authors[1:] == authors[:-1]
    return list(np.bincount(authors[1:][repeats], minlength=len(views)).tolist())


def _on_schedule(posts: Sequence[StoredPost]) -> int:
    """Counts the pauses that equal the previous pause, or are a multiple of five minutes.

    Short pauses and whole days are ignored, because a source with rounded times has them by chance.
    """
    count = before = 0
    for earlier, later in pairwise(posts):
        pause = later.created_at - earlier.created_at
        if pause > 4 * _MINUTE and pause % DAY:
            count += abs(pause - before) <= _JITTER or (pause + _JITTER) % (5 * _MINUTE) <= 2 * _JITTER
        before = pause
    return count


def habit_columns(habits: Sequence[Habits]) -> dict[str, Floats]:
    names = Habits.__struct_fields__
    # Each count fits a byte, and numpy reads bytes far faster than tuples.
    table = np.frombuffer(bytes(chain.from_iterable(map(structs.astuple, habits))), np.uint8)
    return dict(zip(names, table.reshape(-1, len(names)).T.astype(np.float64, order="C"), strict=True))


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
