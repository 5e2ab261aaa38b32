"""`authenticity` and `openly_automated`: whether an account is genuine, and not bought or automated.

An account that is not genuine is a fake or a feed. Each kind has its own linear model, and the odds of the
two kinds are added. So an account that is plainly one kind is not cleared by being unlike the other.

The features are called signals, and a higher value always looks more genuine. They come from the profile and
from the habits that the newest posts show. `AuthenticityModel`, at the end, weighs them.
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
from msgspec import structs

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

Kind = Literal["fake", "feed"]
ClientKind = Literal["phone", "feed_tool", "usual", "other"]

WEIGHTS_FILE = "weights.json"
BEHAVIOUR_FILE = "behaviour.json"
"""Models that are added to the profile's for an account with posts."""
SETTINGS_FILE = "settings.json"

KINDS: tuple[Kind, ...] = ("fake", "feed")
COUNTS = ("followers", "friends", "statuses")
OPTIONAL = ("favourites", "listed", "age", "bio_length", "default_image")
FIELDS = (*COUNTS, *OPTIONAL, "verified")
HISTORY_DEPTH = 8

_MIN_POSTS = 3
_MINUTE, _JITTER = 60_000, 2_000
_MIN_SHARED_WORDS = 0.6
_FEW_FOLLOWERS = 3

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

_FEED_SHORTENERS = pa.array(["ift.tt", "dlvr.it", "zpr.io", "wp.me", "feeds.feedburner.com"])
_SHORTENERS = pa.array(["bit.ly", "goo.gl", "tinyurl.com", "j.mp", "is.gd", "adf.ly"])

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


def profile_deviations(table: Floats) -> Floats:
    """Returns each of PROFILE_SIGNALS minus an ordinary account's value, or 0 where it is unknown."""
    found: Floats = np.array(list(_profile_signals(table).values())).T - ORDINARY
    found[np.isnan(found)] = 0
    return found


def _profile_signals(table: Floats) -> dict[str, Floats]:
    """No signal uses a date or a language, which would only identify the crawl that an example came from.

    They are capped, so that a quirk of the training data cannot dominate a score.
    """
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


@lru_cache(4096)
def client_kind(client: str) -> ClientKind:
    name = client.lower()
    for kind, pattern in _CLIENTS.items():
        if re.search(pattern, name):
            return kind
    return "other"


def _declares_automation(profiles: pa.RecordBatch) -> Mask:
    texts = [profiles[name].fill_null("") for name in ("handle", "name", "description")]
    # Few profiles have any of these words, and only those need the slow patterns.
    declares = as_mask(pc.match_substring_regex(pc.binary_join_element_wise(*texts, " "), "(?i)bot|auto|rss"))
    candidates = [each.filter(declares).to_pylist() for each in texts]
    for row, handle, name, description in zip(np.flatnonzero(declares), *candidates, strict=True):
        is_named = _BOT_NAME.search(handle) or _BOT_NAME.search(name)
        declares[row] = bool(is_named or _BOT_DESCRIPTION.search(description.lower()))
    return declares


def _is_named_like_feed(profiles: pa.RecordBatch) -> Mask:
    names = pc.binary_join_element_wise(profiles["handle"], profiles["name"], " ", null_handling="replace")
    return as_mask(pc.match_substring_regex(names, _FEED_NAME, ignore_case=True))


class Habits(msgspec.Struct, gc=False):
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
    posts = inputs.posts
    authors, rows = expand(inputs.starts, inputs.ends)

    def count(of_authors: Indexes) -> Floats:
        return np.bincount(of_authors, minlength=len(inputs)).astype(np.float64)

    clients = posts["client"].fill_null("").dictionary_encode()
    kind_of = np.array([name and client_kind(name) for name in clients.dictionary.to_pylist()], str)
    client = clients.indices.to_numpy()[rows]
    is_own = ~is_set(posts["retweet_of"])[rows]
    has_link = is_own & (list_sizes(posts["links"])[rows] > 0)
    linkers = authors[has_link]
    sites = _sites(first_items(posts["links"]).take(rows[has_link]))
    is_same_site = (linkers[1:] == linkers[:-1]) & as_mask(pc.equal(sites[1:], sites[:-1]))
    stored, own = count(authors), count(authors[is_own])
    # With fewer own posts, the count of templates could not exceed what is put down to chance.
    is_writer = is_own & (own[authors] > 2)
    has_few_followers = as_floats(inputs.subjects["followers"]) <= _FEW_FOLLOWERS
    return {
        "posts": stored,
        "own": own,
        "answers": count(authors[is_own & is_answer(posts)[rows]]),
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
        "only_boosts": ((stored > 0) & (own == 0) & has_few_followers).astype(np.float64),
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
    repeats: Mask = shared[1:] >= _MIN_SHARED_WORDS * np.maximum(sizes[1:], sizes[:-1]).clip(2)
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


SIGNALS = (*PROFILE_SIGNALS, *habit_signals(count_habits(AccountInputs.of([]))))


class Settings(msgspec.Struct, frozen=True):
    """When an account gets a score. A part without `SETTINGS_FILE` has these defaults."""

    min_counts: int = 2
    """How many of COUNTS must be known."""
    reads_posts: bool = True
    """Whether habits can make up for unknown counts, and tell that an account is openly automated."""
    reason: str = f"too little evidence: it needs {min_counts} profile counts or {_MIN_POSTS} own posts"


class LinearModel(msgspec.Struct, frozen=True):
    """The log-odds of being genuine rather than of `kind`, for profiles with these `optional` fields."""

    optional: tuple[str, ...]
    intercept: float
    weights: dict[str, float]
    kind: Kind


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
    patterns: Indexes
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
        profile_models = part.data(WEIGHTS_FILE, list[LinearModel])
        behaviour_models = part.data(BEHAVIOUR_FILE, list[LinearModel])
        self._settings = part.data(SETTINGS_FILE, Settings, default=Settings())
        self._correction = part.data(ADAPTED_FILE, AccountCorrection, default=AccountCorrection())

        # The models become two tables, indexed by `Evidence.patterns` and then by kind.
        self._optional = [name for name in OPTIONAL if any(name in each.optional for each in profile_models)]
        self._bits = 2 ** np.arange(len(self._optional) + 1)
        self._intercepts = np.zeros((2 * self._bits[-1], len(KINDS)))
        self._weights = np.zeros((*self._intercepts.shape, len(SIGNALS)))
        for model in profile_models:
            self._add(model, has_behaviour=False)
        for model in profile_models + behaviour_models:
            self._add(model, has_behaviour=True)

    def score(self, inputs: AccountInputs) -> dict[str, pa.Array]:
        evidence = self.evidence(inputs)
        values, is_scored = self.probabilities(evidence), evidence.is_enough
        is_open = self._openly_automated(inputs, evidence, values.round(DECIMALS))
        return {
            "authenticity": as_scores(values),
            "authenticity_reason": pc.if_else(is_scored, None, self._settings.reason),
            "openly_automated": pa.array(is_open, mask=~(is_scored & self._settings.reads_posts)),
        }

    def evidence(self, inputs: AccountInputs) -> Evidence:
        table, habits = profile_fields(inputs.subjects), count_habits(inputs)
        deviations = np.column_stack([profile_deviations(table), *habit_signals(habits).values()])
        has_behaviour = habits["posts"] + habits["declared"] > 0
        patterns = np.column_stack([is_known(table, self._optional), has_behaviour]) @ self._bits
        has_counts = is_known(table, COUNTS).sum(axis=1) >= self._settings.min_counts
        has_habits = (habits["own"] >= _MIN_POSTS) | (habits["feed_tool"] > 0) | (habits["declared"] > 0)
        return Evidence(deviations, patterns, habits, has_counts | (has_habits & self._settings.reads_posts))

    def margins(self, evidence: Evidence) -> Floats:
        """Returns the log-odds against each of KINDS, one column for each."""
        terms = np.einsum("as,aks->ak", evidence.deviations, self._weights[evidence.patterns])
        return np.asarray(self._intercepts[evidence.patterns] + terms)

    def log_odds(self, evidence: Evidence) -> Floats:
        return self._correction(combine_margins(self.margins(evidence)), evidence.deviations)

    def probabilities(self, evidence: Evidence) -> Floats:
        """Returns the probability of being genuine, or NaN where too little is known."""
        return np.where(evidence.is_enough, sigmoid(self.log_odds(evidence)), np.nan)

    def _add(self, model: LinearModel, *, has_behaviour: bool) -> None:
        has = [*(name in model.optional for name in self._optional), has_behaviour]
        index = self._bits @ has, KINDS.index(model.kind)
        weights = by_signal(model.weights)
        self._intercepts[index] += model.intercept + weights[: len(ORDINARY)] @ ORDINARY
        self._weights[index] += weights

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
