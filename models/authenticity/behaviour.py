"""What an account's newest posts show. More of a signal never makes an account look less genuine."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct, structs

from ...core.fields import DAY
from ...core.records import StoredPost
from ...core.scores import AccountView
from ..calibration import Floats
from .disclosure import FEED_SHORTENERS, SHORTENERS, client_kind, says_it_is_automated

HISTORY_DEPTH = 8

_MINUTE = 60_000
_JITTER = 2_000
_SHARED_WORDS = 0.6
_NO_AUDIENCE = 3


class Habits(Struct, gc=False):
    """Counts of posts. A retweet's content is another's, so only its time and client count."""

    posts: int = 0
    own: int = 0
    """Not retweets."""
    answers: int = 0
    """Replies and quotes."""
    links: int = 0
    short_links: int = 0
    feed_links: int = 0
    same_site: int = 0
    """Posts that link to the site of the link before."""
    templates: int = 0
    """Posts that mostly repeat the words of the one before."""
    on_schedule: int = 0
    phone: int = 0
    feed_tool: int = 0
    other_client: int = 0
    declared: bool = False
    """Whether the profile says that it is automated."""
    only_boosts: bool = False
    """Whether it only retweets, to next to no followers, as bought retweeters do."""


def habits_of(view: AccountView) -> Habits:
    posts, profile = view.recent[-HISTORY_DEPTH:], view.account.profile
    habits, last_site = Habits(len(posts)), None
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
    if habits.own > 2:  # fewer could not exceed what chance is allowed
        habits.templates = _templates(posts)
    if len(posts) > 3:
        habits.on_schedule = _on_schedule(posts)
    return habits


def _templates(posts: Sequence[StoredPost]) -> int:
    texts = [
        {word for word in post.content.text.split() if word[0].isalpha() and not word.startswith("http")}
        for post in posts
        if not post.retweet_of
    ]
    return sum(len(a & b) >= _SHARED_WORDS * max(len(a), len(b), 2) for a, b in pairwise(texts))


def _on_schedule(posts: Sequence[StoredPost]) -> int:
    """Pauses as long as the one before, or a round multiple of five minutes.

    Short pauses and whole days do not count: a table with rounded times has them by chance.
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
    table = np.array(list(map(structs.astuple, habits)), np.float64).reshape(-1, len(names))
    return dict(zip(names, table.T, strict=True))


def habit_signals(counts: dict[str, Floats]) -> dict[str, Floats]:
    """All are 0 without posts. A habit weighs more when more posts show it, by the root of their number."""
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
