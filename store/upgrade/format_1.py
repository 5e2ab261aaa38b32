"""The records of format 1 that format 2 changed, and what each becomes."""

import re
from dataclasses import replace
from typing import Any

from msgspec import field

from ...core.equations import Weights
from ...core.fields import DAY, network_in_format_1
from ...core.merging import as_retweet
from ...core.post import Content, Mention, Profile
from ...core.records import UNDATED, Account, Audience, Badge, StoredPost, Totals
from ...core.store_info import FormatMark
from ...core.topics import Topic
from ...core.values import Value, converted, with_names
from ...core.workspace import idle_since
from ..schema import Table
from . import format_2

SHIPPED_MODELS = "f2b2aef0059f"
"""The version of the bundle that came with format 1. Scores of any other are from the user's own."""

NOT_RESCORED = "it was scored before the upgrade, and waits for `credstream rescore`"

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
    audience: Audience | None = None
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


def _topic_name(name: str) -> str:
    """Replaces the characters that format 1 allowed in a topic's name, but that break the counters' keys."""
    return name if name.isalnum() else _NOT_IN_A_TOPIC_NAME.sub("-", name) or "unnamed"
