"""The row of an account on one topic, with its profile and every score."""

from datetime import datetime
from typing import TypeVar

from ...core.equations import Inputs, credibility_class, evaluate
from ...core.fields import Network, to_datetime
from ...core.labels import Verdict
from ...core.post import Profile
from ...core.records import Account, Totals
from ...core.scores import AccountScore, AccountScores, PostScores
from ...core.snapshot import Snapshot
from ...core.urls import account_url
from ...store.reading import ScoredAccounts
from ..labels import show_label

S = TypeVar("S", AccountScores, PostScores)


def unscored(scores: type[S], reason: str = "not scored yet") -> S:
    """Scores that are all None, each with this reason."""
    blank = scores()
    for name in scores.__struct_fields__:
        if name.endswith("_reason"):
            setattr(blank, name, reason)
    return blank


_NOT_SCORED = unscored(AccountScores)
_NO_PROFILE = Profile(0)


class AccountRow(AccountScores, omit_defaults=False):
    """The fields of `export accounts`. The models' scores come last."""

    account_id: str
    handle: str | None
    network: Network
    topic: str
    posts: int
    followers: int | None
    friends: int | None
    verified: bool | None
    retweet_rate: float
    url: str | None
    statuses: int | None
    favourites: int | None
    listed: int | None
    created_at: datetime | None
    description: str | None
    link: str | None
    cred_rt: float | None = None
    utility_rt: float | None = None
    cred_social: float | None = None
    balance_social: float | None = None
    cred_social_topic: float | None = None
    focus: float | None = None
    raw: float | None = None
    credibility: float | None = None
    credibility_class: int | None = None
    credibility_reason: str | None = None
    retweets_received: int | None = None
    retweeters: int | None = None
    """This and `retweets_received` are None only while the store is not analysed."""
    inauthentic_retweeters: float | None = None
    link_rating: float | None = None
    group_id: str | None = None
    label: Verdict | None = None
    label_note: str | None = None
    labelled_at: datetime | None = None


def account_row(
    account: Account, topic: str, snapshot: Snapshot | None, score: AccountScore | None
) -> AccountRow:
    profile = account.profile or _NO_PROFILE
    totals, network = account.topics[topic], account.network
    assert network
    row = AccountRow(
        account.id,
        profile.handle,
        network,
        topic,
        totals.posts,
        profile.followers,
        profile.friends,
        profile.verified,
        totals.retweet_rate,
        account_url(network, account.id, profile.handle),
        profile.statuses,
        profile.favourites,
        profile.listed,
        None if profile.created_at is None else to_datetime(profile.created_at),
        profile.description,
        profile.link,
    )
    population = snapshot.topic(network, topic) if snapshot else None
    means, scale = (population.means, population.scale) if population else (None, None)
    if snapshot and means and scale and (inputs := Inputs.of(account, topic)):
        found = evaluate(inputs, means, snapshot.weights)
        row.cred_rt, row.utility_rt, row.cred_social = found.cred_rt, found.utility_rt, found.cred_social
        row.balance_social, row.cred_social_topic = found.balance_social, found.cred_social_topic
        row.focus, row.raw = found.focus, found.raw
        row.credibility = scale.credibility(found.raw, profile.verified)
        row.credibility_class = credibility_class(row.credibility)
    else:
        row.credibility_reason = account.unscorable_reason or "the topic's means are not computed yet"
    scores = score if score and score.model else _NOT_SCORED
    for name in AccountScores.__struct_fields__:
        setattr(row, name, getattr(scores, name))
    return row


def row_without_posts(account_id: str, handle: str | None, network: Network, topic: str) -> AccountRow:
    """The row of an account that others retweet on the topic, but that has no stored post on it."""
    account = Account(account_id, profile=Profile(0, handle), network=network, topics={topic: Totals()})
    row = account_row(account, topic, None, None)
    for name in row.__struct_fields__:
        if name.endswith("_reason"):
            setattr(row, name, "known only from retweets of it")
    return row


def account_rows(page: ScoredAccounts, snapshot: Snapshot, *, public: bool = False) -> list[AccountRow]:
    """A row for each account and each of its topics. `Columns.rows` adds reach, link rating and group."""
    rows = [
        account_row(account, topic, snapshot, page.scores.get(account.id))
        for account in page.accounts
        if not (public and account.signed_in_only)
        for topic in sorted(account.topics)
    ]
    for row in rows if page.labels else ():
        show_label(row, page.labels.get(row.account_id))
    return rows
