"""What is said about groups, in the terminal, on the page and in reports.

These sentences name people. They say what was seen and how much of it, and never why it was done.
"""

from collections.abc import Callable
from datetime import timedelta
from math import ceil
from typing import Literal

from msgspec import Struct

from ...core.coordination.records import Kind

Pattern = Literal[
    "feeds", "copied_texts", "same_links", "same_hashtags", "same_replies",
    "retweet_each_other", "retweet_one_account", "same_retweets",
]  # fmt: skip
Confidence = Literal["weak", "moderate", "strong"]

CAVEAT = "Acting together is no offence: newsrooms do it too. Judge by the evidence."
NO_GROUPS = (
    "No groups found. A group is three or more accounts that repeatedly retweet or answer the same posts, "
    "or post the same links, texts or new hashtags, at close times. Posts without a time of day show that "
    "poorly."
)
OWN_APPS = r"(?i)^(twitter|x|tweetdeck|mobile web|web|bluesky)\b"
"""Matches the networks' own apps. It says nothing that many accounts use one of them."""

_MOST, _NEARLY_ALL = 0.6, 0.8
_AT_ONCE, _SLOW = timedelta(seconds=10), timedelta(minutes=10)
_WEAK_STRENGTH, _STRONG_STRENGTH, _MANY_ACTS = 15, 20, 20
_PATTERN_OF_KIND: dict[Kind, Pattern] = {
    "retweet": "same_retweets",
    "text": "copied_texts",
    "link": "same_links",
    "hashtag": "same_hashtags",
    "reply": "same_replies",
}
_HABITS: dict[Pattern, str] = {
    "feeds": "post the same items, as automatic feeds do",
    "copied_texts": "post the same texts",
    "same_links": "share the same links",
    "same_hashtags": "post the same hashtags at the same time",
    "same_replies": "answer the same posts",
    "retweet_each_other": "retweet one another",
    "same_retweets": "retweet the same posts",
}
_DEEDS: dict[Kind, str] = {
    "retweet": "retweeted the same post",
    "reply": "answered the same post",
    "link": "shared the same link",
    "text": "posted the same or a similar text",
    "hashtag": "used the same hashtag",
}
_CONFIDENCE: dict[Confidence, str] = {
    "weak": "The evidence is weak: people who read the same things can act this alike without any plan.",
    "moderate": "The evidence is moderate: chance hardly explains the group, but may explain a member.",
    "strong": "The evidence is strong: chance alone is a very unlikely reason.",
}


class Habits(Struct):
    """What was counted in a group's shared acts. A share is a part of all their posts."""

    kind: Kind
    """The commonest."""
    second_kind: Kind | None
    """The next commonest, if it makes up a good part of the acts."""
    shared_acts: int
    strength: float
    spread: timedelta
    """The median time from an act's first post to its last."""
    has_seconds: bool
    """Whether the times are exact enough to tell acts within a minute apart."""
    linking_share: float
    known_site_share: float
    """The share that has a link which is not shortened."""
    of_members_share: float
    """Of the retweets alone, the share that retweet a member."""
    source: str | None
    source_share: float
    site: str | None
    site_share: float
    app: str | None
    app_share: float


def pattern_of(habits: Habits) -> Pattern:
    if habits.kind == "retweet" and habits.source_share >= _MOST:
        return "retweet_one_account"
    if habits.kind == "retweet" and habits.of_members_share >= _MOST:
        return "retweet_each_other"
    # Those who share one site's links in their own words are its readers or promoters, not its feeds.
    if habits.kind == "text" and habits.linking_share >= _MOST:
        is_at_once = habits.has_seconds and habits.spread <= _AT_ONCE
        # Outlets that each link to their own copy of a text may well use the same app.
        is_one_app = habits.app_share >= _NEARLY_ALL and habits.known_site_share < _MOST
        if is_at_once or is_one_app or habits.site_share >= _MOST:
            return "feeds"
    return _PATTERN_OF_KIND[habits.kind]


def confidence_of(strength: float, shared_acts: int) -> Confidence:
    """For a group, or for one of its members."""
    if strength >= _STRONG_STRENGTH:
        return "strong"
    return "weak" if strength < _WEAK_STRENGTH and shared_acts < _MANY_ACTS else "moderate"


def summary_of(habits: Habits) -> str:
    """What the members do, to follow their names or "They"."""
    pattern = pattern_of(habits)
    main = _main_habit(habits, pattern)
    if habits.second_kind is None or pattern == "feeds":
        return main
    if habits.second_kind == "retweet" and habits.of_members_share >= _MOST:
        return f"{main}, and {_HABITS['retweet_each_other']}"
    return f"{main}, and {_HABITS[_PATTERN_OF_KIND[habits.second_kind]]}"


def _main_habit(habits: Habits, pattern: Pattern) -> str:
    if pattern == "retweet_one_account":
        return f"retweet {habits.source}"
    if pattern == "feeds" and habits.site_share >= _MOST:
        return f"post the same items from {habits.site}, as one publisher's feeds do"
    if pattern == "same_links" and habits.site_share >= _MOST:
        return f"share the same links to {habits.site}"
    if pattern == "copied_texts" and habits.source_share >= _MOST:
        return f"repeat texts that {habits.source} posted first"
    if _may_share_a_source(habits):
        return "post the same texts, perhaps from a common source"
    return _HABITS[pattern]


def _may_share_a_source(habits: Habits) -> bool:
    """Outlets that print the same press releases are far from chance, and need not know of each other."""
    return pattern_of(habits) == "copied_texts" and habits.source_share < _MOST and habits.spread > _SLOW


def description_of(habits: Habits) -> list[str]:
    """The sentences that open a group's explanation."""
    timing = _within(habits.spread)
    if not habits.has_seconds and not habits.spread:
        timing = "at the same recorded time, which has no seconds"
    elif habits.spread < timedelta(seconds=1):
        timing = "within a second"
    sentences = [
        f"They {summary_of(habits)}.",
        f"Two or more of them did the same thing {habits.shared_acts:,} times, typically {timing}.",
    ]
    if _may_share_a_source(habits):
        sentences.append("Accounts that print the same press releases look like this, without any plan.")
    if habits.app_share >= _MOST:
        sentences.append(f"The app “{habits.app}” sent {habits.app_share:.0%} of those posts.")
    return [*sentences, _CONFIDENCE[confidence_of(habits.strength, habits.shared_acts)], CAVEAT]


def describe_act(kind: Kind, accounts: int, spread: timedelta) -> str:
    timing = _within(spread) if spread else "at the same recorded time"
    return f"{accounts:,} accounts {_DEEDS[kind]} {timing}"


def _within(span: timedelta) -> str:
    """It is a bound, so it rounds up."""
    return f"within {rough_duration(span, ceil)}"


def rough_duration(span: timedelta, rounded: Callable[[float], int] = round) -> str:
    seconds = span.total_seconds()
    for unit, length in ("days", 86_400), ("h", 3600), ("min", 60):
        if seconds >= 2 * length:
            return f"{rounded(seconds / length)} {unit}"
    # Many tables give times to the minute, and "60 s" would claim more.
    return "1 min" if seconds == 60 else f"{rounded(seconds)} s"
