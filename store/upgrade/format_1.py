"""The records of format 1, and the stages that convert them to format 2."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from msgspec import field

from ...core.equations import Weights
from ...core.fields import DAY, HOUR, network_in_format_1, now
from ...core.inputs import Input
from ...core.merging import as_retweet
from ...core.post import Content, Mention, Profile
from ...core.records import UNDATED, Account, Badge, ProfileCounts, StoredPost, Totals
from ...core.store_info import FormatMark
from ...core.sums import RunningSums
from ...core.topics import Topic
from ...core.values import Value, converted, with_names
from ...core.workspace import idle_since
from .. import log, rejects, schema
from ..base import Store
from ..counters import CounterUpdates
from ..info import read_info
from ..inputs import add_inputs
from ..schema import Table
from . import format_2
from .stages import Rewrite, Stages, Write

SHIPPED_MODELS = "f2b2aef0059f"
"""The version of the bundle that came with format 1. Scores of any other are from the user's own."""

NOT_RESCORED = "it was scored before the upgrade, and waits for `credstream rescore`"

_ROUNDING = 0.002
_NOT_IN_A_TOPIC_NAME = re.compile(r"[/\x00-\x1f]")


class OldInfo(FormatMark):
    store_id: str
    weights: Weights
    topics: tuple[Topic, ...] = ()
    cutoff: int = 0
    kafka_topic: str | None = None
    kafka_topic_id: str | None = None


class OldPost(Value):
    id: str
    author_id: str = ""
    created_at: int = 0
    text: str = ""
    topics: tuple[str, ...] = ()
    lang: str | None = None
    retweet_of: str | None = None
    retweet_count: int | None = None
    reply_to: str | None = None
    mentions: tuple[Mention, ...] = ()
    hashtags: tuple[str, ...] = ()
    audience: ProfileCounts | None = None
    edit: int = 0
    top_level: bool = False
    spread_at: int | None = None
    edit_of: str | None = None
    deleted: bool = False

    def upgraded(self) -> StoredPost:
        # Format 1 does not say whether a purge left this record, so it stays for good.
        if not self.author_id:
            return StoredPost(self.id, created_at=UNDATED, edit_of=self.edit_of, deleted=self.deleted)
        post = StoredPost(
            self.id,
            self.author_id,
            self.created_at,
            Content(self.text, (), self.hashtags, self.mentions, reply_to=self.reply_to),
            tuple(sorted(set(map(_topic_name, self.topics)))),
            network_in_format_1(self.author_id),
            self.lang,
            retweet_of=self.retweet_of,
            retweet_count=self.retweet_count,
            audience=self.audience,
            edit=self.edit,
            top_level=self.top_level,
            spread_at=self.spread_at,
        )
        return as_retweet(post) if post.retweet_of else post


class OldAccount(Value):
    id: str
    revision: int = 0
    profile: with_names(Profile) | None = None  # type: ignore[valid-type]
    handle_key: str | None = None
    badge: Badge | None = None
    totals: Totals = field(default_factory=Totals)
    topics: dict[str, Totals] = {}
    removed_until: int = -1

    def upgraded(self, now: int) -> Account:
        profile = converted(self.profile, Profile) if self.profile else None
        if profile and profile.as_of > now + DAY:
            profile.as_of = 0  # It came with a wrong date, and would win over every later one.
        network = network_in_format_1(self.id)
        account = Account(self.id, self.revision, profile, network, self.handle_key, self.badge)
        account.totals = self.totals
        account.topics = {_topic_name(name): totals for name, totals in self.topics.items()}
        account.removed_until = self.removed_until
        if self.removed_until >= 0:
            account.chore = "remove"  # Format 1 left the copies of its text in other people's retweets.
        if not account.totals.posts:
            account.idle_since = idle_since(account, now)
        return account


class OldPostScore(Value):
    id: str
    model: str
    next_mention_verified: float | None = None
    text_trust: float | None = None
    text_trust_reason: str | None = None

    def upgraded(self, is_own_trust: bool) -> format_2.OldPostScore:
        """Unless the user trained that model, the old `text_trust` is 1 - `unconfirmed`."""
        score = format_2.OldPostScore(
            self.id, model=self.model, next_mention_verified=self.next_mention_verified
        )
        if self.text_trust is None:
            score.text_trust_reason = score.wording_reason = self.text_trust_reason
        elif is_own_trust:
            score.text_trust, score.wording_reason = self.text_trust, NOT_RESCORED
        else:
            score.unconfirmed = 1 - self.text_trust
            score.text_trust_reason = score.wording_reason = NOT_RESCORED
        return score


class Job(Value):
    """What a batch left for the scorer: accounts, each with its posts to score, or None for all."""

    id: str
    lane: int
    accounts: list[tuple[str, list[tuple[int, str]] | None]]


INFO = Table("info", OldInfo)
POSTS = Table("posts", OldPost)
ACCOUNTS = Table("accounts", OldAccount)
POST_SCORES = Table("post_scores", OldPostScore)
ACCOUNT_SCORES: Table[Any] = Table("account_scores", with_names(format_2.OldAccountScore))
JOBS = Table("jobs", Job, page=8)
RANKINGS = replace(JOBS, name="rankings")


class Upgrade:
    def __init__(self, store: Store, reader: Store) -> None:
        self._store, self._reader = store, reader
        self._has_own_trust = {SHIPPED_MODELS: False}  # By the version of a bundle.
        # Jobs go first, so that no old scorer is left with work to do.
        self.stages: Stages = {
            "prepare": self._prepare,
            "jobs": Rewrite(JOBS, self._jobs),
            "accounts": Rewrite(ACCOUNTS, self._accounts),
            "posts": Rewrite(POSTS, self._posts),
            "scores": Rewrite(POST_SCORES, self._scores),
            "account_scores": Rewrite(ACCOUNT_SCORES, self._account_scores),
            "rejects": Rewrite(schema.REJECTS, self._rejects),
            "standings": lambda: None,  # The upgrade of format 2's own release may have stopped here.
            "finish": self._finish,
        }

    def _prepare(self) -> Write:
        store = self._store
        # Rebuilding the indexes at the end is quicker than updating them while every record is rewritten.
        for table in format_2.INDEXED:
            store.retry_on_conflict(partial(store.drop_indexes, table))
        format_2.create_tables(store)
        versions = {score.model for score in next(store.scan(ACCOUNT_SCORES), [])}
        own = min(filter(None, versions - {SHIPPED_MODELS}), default=None)

        def write() -> None:
            info = read_info(store)
            info.bundle = own
            store.put(schema.INFO, [info])
            if not own:  # Otherwise the shipped models would overwrite the scores of the user's own models.
                store.put(format_2.FOLLOWERS, [format_2.RESCORING])

        return write

    def _jobs(self, jobs: list[Job]) -> Write:
        def write() -> None:
            # Deleting them fences an old scorer that has taken one.
            self._store.delete(JOBS, [job.id for job in jobs])
            for job in jobs:
                posts = [(key, author, at) for author, keys in job.accounts for at, key in keys or ()]
                entry = format_2.OldEntry.for_scorer(job.id, posts, [author for author, _ in job.accounts])
                self._store.put(format_2.LOG, [entry])
                if any(keys is None for _, keys in job.accounts):
                    self._store.put(format_2.FOLLOWERS, [format_2.RESCORING])

        return write

    def _accounts(self, old: list[OldAccount]) -> Write:
        moment, sums = now(), RunningSums()
        accounts = [each.upgraded(moment) for each in old]
        for account in accounts:
            sums.count(account, +1)
        return self._writer(schema.ACCOUNTS, accounts, lambda counters: counters.add_sums(sums))

    def _posts(self, old: list[OldPost]) -> Write:
        posts = [each.upgraded() for each in old]
        hours = Counter((each.network, on, each.created_at // HOUR) for each in posts for on in each.topics)
        return self._writer(schema.POSTS, posts, lambda counters: counters.add_volume(hours))

    def _scores(self, old: list[OldPostScore]) -> Write:
        is_own = self._has_own_trust
        for model in {each.model for each in old if each.text_trust is not None} - is_own.keys():
            values = {each.id: each.text_trust for each in old if each.model == model and each.text_trust}
            is_own[model] = not self._are_unconfirmed_reversed(values)
        scores = [each.upgraded(is_own.get(each.model, False)) for each in old]
        return partial(self._store.put, format_2.POST_SCORES, scores)

    def _account_scores(self, old: list[Any]) -> Write:
        scores = converted(old, list[format_2.OldAccountScore])
        return partial(self._store.put, format_2.ACCOUNT_SCORES, scores)

    def _are_unconfirmed_reversed(self, values: dict[str, float]) -> bool:
        """Whether these old `text_trust` values came from the shipped text model, now called `unconfirmed`.

        Format 1 recorded only a bundle's version, and most users' bundles held a copy of the shipped text
        model. Scoring the posts again is the only way to tell.
        """
        from ...core.model_inputs import post_columns
        from ...models.part import SHIPPED, Part
        from ...models.trust import TrustModel

        posts = self._reader.get(schema.POSTS, values)
        rows = TrustModel(Part.read(SHIPPED / "trust")).predict(post_columns(list(posts.values())))
        unconfirmed = rows["unconfirmed"].fill_null(0).to_pylist()
        gaps = [abs(1 - each - values[key]) for key, each in zip(posts, unconfirmed, strict=True)]
        return sum(gap < _ROUNDING for gap in gaps) > len(gaps) / 2

    def _rejects(self, kept: list[Any]) -> Write:
        return self._writer(schema.REJECTS, [], partial(rejects.index, self._store, kept))

    def _writer(
        self, table: Table[Any], records: list[Any], count: Callable[[CounterUpdates], None]
    ) -> Write:
        def write() -> None:
            self._store.put(table, records)
            counters = CounterUpdates()
            count(counters)
            counters.save(self._store, log.DIRECT_LANE)

        return write

    def _finish(self) -> None:
        store = self._store
        for table in JOBS, RANKINGS:
            store.retry_on_conflict(partial(store.drop_table, table))
        add_inputs(store, [Input(kind="unrecorded", name="what the store held before its upgrade")])


def _topic_name(name: str) -> str:
    """Replaces the characters that format 1 allowed in a topic's name, but that break the counters' keys."""
    return name if name.isalnum() else _NOT_IN_A_TOPIC_NAME.sub("-", name) or "unnamed"
