"""Turns profiles into the model's signals, each oriented so that a higher value looks more genuine.

No signal uses a date, a language or a page design, which would only identify the crawl that an example came
from. Signals are capped, so that a quirk of the training data cannot dominate a score.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from math import log
from typing import Literal, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct, structs

from ..core.arrays import Ints, expand, is_run_start
from ..core.fields import DAY
from ..core.model_inputs import AccountInputs, first_items
from ..core.scores import AccountView
from .arrays import (
    DECIMALS,
    Floats,
    Indexes,
    Mask,
    as_floats,
    as_mask,
    as_scores,
    is_answer,
    is_set,
    list_sizes,
    sigmoid,
)
from .part import ADAPTED_FILE, AccountModel, Part
from .text import WordBatch

COUNTS = ("followers", "friends", "statuses")
OPTIONAL = ("favourites", "listed", "age", "bio_length", "default_image")
FIELDS = (*COUNTS, *OPTIONAL, "verified")


def profile_fields(profiles: pa.RecordBatch) -> Floats:
    """Returns a row of FIELDS for each profile, with NaN for unknown values."""
    age = np.maximum(as_floats(profiles["as_of"]) - as_floats(profiles["created_at"]), 0) / DAY
    derived = {"age": age, "verified": as_mask(profiles["verified"])}
    return np.column_stack(
        [derived[name] if name in derived else as_floats(profiles[name]) for name in FIELDS]
    )


def is_known(table: Floats, names: Iterable[str]) -> Mask:
    """Returns a mask with a column for each named field, True where its value is known."""
    return np.asarray(~np.isnan(table[:, [FIELDS.index(name) for name in names]]))


def deviations(table: Floats) -> Floats:
    """Returns each of PROFILE_SIGNALS minus an ordinary account's value, or 0 where it is unknown."""
    found: Floats = np.array(list(_profile_signals(table).values())).T - ORDINARY
    found[np.isnan(found)] = 0
    return found


def _profile_signals(table: Floats) -> dict[str, Floats]:
    followers, friends, statuses, favourites, listed, age, bio_length = np.log1p(table[:, :-2]).T
    return {
        "followers": followers,
        "first_followers": np.minimum(followers, log(100)),
        "large_audience": np.maximum(followers - np.maximum(friends, log(1000)), 0),
        "followers_per_post": np.minimum(followers - statuses + 2, 0),
        "first_friends": np.minimum(friends, log(100)),
        "friends_per_post": np.minimum(friends - statuses + 3, 0),
        "few_friends": np.minimum(log(500) - friends, 0),
        "followed_back": np.minimum(followers - friends, 0),
        "no_mass_following": np.minimum(np.maximum(followers - 1, log(1000)) - friends, 0),
        "follows_slowly": np.minimum(age - friends, 0),
        "posts": np.minimum(statuses, log(5000)),
        "posts_per_friend": np.minimum(statuses - friends, 1),
        "posts_slowly": np.minimum(log(5) + age - statuses, 0),
        "likes": favourites,
        "first_likes": np.minimum(favourites, log(100)),
        "likes_per_post": np.minimum(favourites - statuses, 0),
        "listed": listed,
        "age": np.minimum(age, log(730)),
        "description": np.minimum(bio_length, log(30)),
        "picture": 1 - table[:, -2],
        "badge": table[:, -1],
    }


_ORDINARY = _profile_signals(np.array([[200, 200, 2000, 100, 1, 730, 30, 0, 0]], np.float64))  # as FIELDS
PROFILE_SIGNALS, ORDINARY = tuple(_ORDINARY), np.concatenate(list(_ORDINARY.values()))


# Written rules that recognise automation by a client's name, a link's shortener or a profile's words.


ClientKind = Literal["phone", "feed_tool", "usual", "other"]

_CLIENTS: dict[ClientKind, str] = {
    "phone": r" for\s+(iphone|ipad|i.s|android|blackberry|windows phone|nokia)|^(ios|iphone|android|ipad)$"
    r"|tweetbot|echofon|twitterrific|tweetlogix|twicca|ubersocial|ubertwitter|graysky|skeets",
    "feed_tool": r"ifttt|dlvr\.it|feed\b(?<!buzzfeed)|roundteam|tweetadder|zapier|wordpress|socialoomph"
    r"|jukebox|integromat|make\.com|n8n|revive ?(old|social)|tweet old post|paper\.li|^google$|rss"
    r"|auto ?(post|tweet)|bot(s|ize|bird|maker)?(?![a-z])",
    "usual": r"^(twitter|x|bluesky)\b|\bweb\b|^txt$| for (mac|windows)|tweetdeck|tweet button|tweetie"
    r"|janetter|tokimeki|bridgy|hootsuite|buffer|socialflow|sprout|sprinklr|echobox|hubspot|facebook"
    r"|instagram|linkedin|tumblr|flipboard",
}
"""The first matching kind applies. Both people and scripts use the `usual` clients."""
_CLIENT_PATTERNS = {kind: re.compile(pattern) for kind, pattern in _CLIENTS.items()}

_FEED_SITES = frozenset({"ift.tt", "dlvr.it", "zpr.io", "wp.me", "feeds.feedburner.com"})
_SHORTENER_SITES = frozenset({"bit.ly", "goo.gl", "tinyurl.com", "j.mp", "is.gd", "adf.ly"})

_BOT_NAME = re.compile(
    r"(?:[\W_](?:[bB]ot|BOT)|[a-z](?:Bot|BOT)|[^\x00-\x7f]bot)[\W\d_]*$|bot\.bsky\.social$"
)
_BOT_DESCRIPTION = re.compile(
    r"(?:^|[.!|] |i'?m |i am |this is )(?:an? |just an? )?(?:[\w-]+ )?(?<!not )(?<!no )(?<!not a )bot\b"
    r"(?! ?(?:hunt|research|develop|maker|detect|block|account))"
    r"|\bbot (?:that|which|by|made|run)\b|bot。|botで|非公式bot|^(?:unofficial )?rss\b"
    r"|\bautomated (?:account|feed|bot|posts|tweets|updates|alerts|news)|\bauto-?(?:posts|tweets|posted)\b"
)
_FEED_NAME = "news|feed|alert|headline|update|jobs|deals|ticker|digest|bot"


@lru_cache(4096)
def client_kind(client: str) -> ClientKind:
    name = client.lower()
    return next((kind for kind, pattern in _CLIENT_PATTERNS.items() if pattern.search(name)), "other")


def _declares_automation(profiles: pa.RecordBatch) -> Mask:
    texts = [profiles[name].fill_null("") for name in ("handle", "name", "description")]
    # Few profiles have any of these words, and only those need the slow patterns.
    says = as_mask(pc.match_substring_regex(pc.binary_join_element_wise(*texts, " "), "(?i)bot|auto|rss"))
    candidates = zip(*(each.filter(says).to_pylist() for each in texts), strict=True)
    says[says] = [
        bool(
            _BOT_NAME.search(handle) or _BOT_NAME.search(name) or _BOT_DESCRIPTION.search(description.lower())
        )
        for handle, name, description in candidates
    ]
    return says


def _is_named_like_feed(profiles: pa.RecordBatch) -> Mask:
    names = pc.binary_join_element_wise(profiles["handle"], profiles["name"], " ", null_handling="replace")
    return as_mask(pc.match_substring_regex(names, _FEED_NAME, ignore_case=True))


# Counts the habits that an account's newest posts show, and turns them into the model's signals.
#
# Every signal is oriented so that a higher value looks more genuine.


HISTORY_DEPTH = 8

_MINUTE = 60_000
_JITTER = 2_000
_SHARED_WORDS = 0.6
_NO_AUDIENCE = 3
_SHORTENERS, _FEED_SHORTENERS = pa.array(_SHORTENER_SITES), pa.array(_FEED_SITES)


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
    answers = is_answer(posts)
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
        "declared": _declares_automation(inputs.subjects).astype(np.float64),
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


# Serves `authenticity` and `openly_automated`.
#
# An account that is not genuine is a fake or a feed. Each kind has its own linear model, and the odds of the
# two kinds are added. So an account that is plainly one kind is not cleared by being unlike the other.


Kind = Literal["fake", "feed"]

KINDS: tuple[Kind, ...] = ("fake", "feed")
WEIGHTS_FILE = "weights.json"
BEHAVIOUR_FILE = "behaviour.json"
"""Models that are added to the profile's for an account with posts. Release 0.1.0 had none."""

_MIN_COUNTS, _MIN_POSTS = 2, 3
_TOO_LITTLE = f"too little evidence: it needs {_MIN_COUNTS} profile counts or {_MIN_POSTS} own posts"
_NO_COUNTS = "follower, friend or post count unknown"
SIGNALS = (*PROFILE_SIGNALS, *habit_signals(count_habits(AccountInputs.of([]))))


class LinearModel(msgspec.Struct, frozen=True):
    """The log-odds of being genuine rather than of `kind`, for profiles with these `optional` fields."""

    optional: tuple[str, ...]
    intercept: float
    weights: dict[str, float]
    kind: Kind = "fake"

    @classmethod
    def of(cls, optional: tuple[str, ...], kind: Kind, at_ordinary: float, slopes: Floats) -> "LinearModel":
        """Builds a model from its log-odds for an ordinary account, and the weights of the first SIGNALS."""
        weights = {name: slope for name, slope in zip(SIGNALS, slopes.tolist(), strict=False) if slope}
        return cls(optional, float(at_ordinary - slopes[: len(ORDINARY)] @ ORDINARY), weights, kind)


class AccountCorrection(msgspec.Struct, frozen=True):
    """A linear correction of the log-odds, learnt from the user's labels."""

    slope: float = 1.0
    intercept: float = 0.0
    weights: dict[str, float] = {}

    def __call__(self, log_odds: Floats, deviations: Floats) -> Floats:
        weighted: Floats = np.einsum("as,s->a", deviations, by_signal(self.weights))
        return self.slope * log_odds + self.intercept + weighted


class Evidence(NamedTuple):
    """The model's inputs. Each array has one row for each account."""

    deviations: Floats
    """Each of SIGNALS, minus an ordinary account's value."""
    formats: Indexes
    """Selects the weights. It has a bit for each known optional field, and one for any behaviour."""
    habits: dict[str, Floats]
    is_enough: Mask
    """Whether enough is known of the account to give it a score."""


def by_signal(values: Mapping[str, float]) -> Floats:
    return np.array([values.get(name, 0.0) for name in SIGNALS])


def combine_margins(margins: Floats) -> Floats:
    """Returns the log-odds of being genuine, given a column of margins for each of KINDS."""
    return np.asarray(-np.logaddexp.reduce(-margins, axis=1))


class AuthenticityModel(AccountModel):
    columns = ("authenticity", "authenticity_reason", "openly_automated")

    def __init__(self, part: Part) -> None:
        lines = part.data(WEIGHTS_FILE, list[LinearModel])
        self.reads_posts = BEHAVIOUR_FILE in part.files
        self._optional = [name for name in OPTIONAL if any(name in line.optional for line in lines)]
        self._bits = 2 ** np.arange(len(self._optional) + 1)
        self._intercepts = np.zeros((2 * self._bits[-1], len(KINDS)))
        self._weights = np.zeros((*self._intercepts.shape, len(SIGNALS)))
        for line in lines:
            self._add(line, has_behaviour=False)
        for line in lines + (part.data(BEHAVIOUR_FILE, list[LinearModel]) if self.reads_posts else []):
            self._add(line, has_behaviour=True)
        # A kind without a model, as in release 0.1.0, is ruled out for every account.
        self._intercepts[:, [all(line.kind != kind for line in lines) for kind in KINDS]] = np.inf
        self._correction = (
            part.data(ADAPTED_FILE, AccountCorrection) if ADAPTED_FILE in part.files else AccountCorrection()
        )

    def score(self, inputs: AccountInputs) -> dict[str, pa.Array]:
        evidence = self.evidence(inputs)
        values, is_scored = self.probabilities(evidence), evidence.is_enough
        is_open = self._openly_automated(inputs, evidence, values.round(DECIMALS))
        return {
            "authenticity": as_scores(values),
            "authenticity_reason": pc.if_else(
                is_scored, None, _TOO_LITTLE if self.reads_posts else _NO_COUNTS
            ),
            "openly_automated": pa.array(is_open, mask=~(is_scored & self.reads_posts)),
        }

    def evidence(self, inputs: AccountInputs) -> Evidence:
        table, habits = profile_fields(inputs.subjects), count_habits(inputs)
        found = np.column_stack([deviations(table), *habit_signals(habits).values()])
        has = np.column_stack([is_known(table, self._optional), habits["posts"] + habits["declared"] > 0])
        counts = is_known(table, COUNTS).sum(axis=1)
        is_enough = counts == len(COUNTS)
        if self.reads_posts:
            is_enough = (counts >= _MIN_COUNTS) | (habits["own"] >= _MIN_POSTS)
            is_enough |= (habits["feed_tool"] > 0) | (habits["declared"] > 0)
        return Evidence(found, has @ self._bits, habits, is_enough)

    def margins(self, evidence: Evidence) -> Floats:
        """Returns the log-odds against each of KINDS, one column for each."""
        terms = np.einsum("as,aks->ak", evidence.deviations, self._weights[evidence.formats])
        return np.asarray(self._intercepts[evidence.formats] + terms)

    def log_odds(self, evidence: Evidence) -> Floats:
        return self._correction(combine_margins(self.margins(evidence)), evidence.deviations)

    def probabilities(self, evidence: Evidence) -> Floats:
        """Returns the probability of being genuine, or NaN where too little is known."""
        return np.where(evidence.is_enough, sigmoid(self.log_odds(evidence)), np.nan)

    def _add(self, line: LinearModel, *, has_behaviour: bool) -> None:
        has = [*(name in line.optional for name in self._optional), has_behaviour]
        place = self._bits @ has, KINDS.index(line.kind)
        weights = by_signal(line.weights)
        self._intercepts[place] += line.intercept + weights[: len(ORDINARY)] @ ORDINARY
        self._weights[place] += weights

    def _openly_automated(self, inputs: AccountInputs, evidence: Evidence, values: Floats) -> Mask:
        """Whether a low-scoring account shows that it is a feed, by its profile, tools or name.

        A journalist may schedule a post or two, so tools and names count only in a clear case.
        """
        habits = evidence.habits
        fake, feed = self.margins(evidence).T
        through_own_app = np.minimum(habits["other_client"], habits["links"])
        fed = np.maximum.reduce([habits["feed_tool"], habits["feed_links"], through_own_app])
        has_signs = (fed > habits["posts"] / 2) | ((feed < fake) & _is_named_like_feed(inputs.subjects))
        is_clear = (values < 0.25) & (habits["posts"] >= _MIN_POSTS)
        return np.asarray(((values < 0.5) & (habits["declared"] > 0)) | (is_clear & has_signs))
