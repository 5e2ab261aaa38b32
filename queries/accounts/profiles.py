"""An account's profile, authenticity, group and label. These need no equation, so they are quick to read."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from ...core.fields import Network, to_datetime
from ...core.labels import Verdict
from ...core.post import Profile
from ...core.scores import AccountScores
from ...core.urls import account_url
from ...store.base import Store
from ...store.reading import read_accounts
from ..filters import Filter
from ..groups.rows import group_ids
from ..labels import show_label
from .rows import unscored


class ProfileRow(Struct, kw_only=True):
    account_id: str
    handle: str | None
    name: str | None
    network: Network
    url: str | None
    description: str | None
    created_at: datetime | None
    verified: bool | None
    followers: int | None
    posts: Annotated[int, Meta(description="Stored posts, on all topics.")]
    authenticity: float | None
    authenticity_reason: str | None
    group_id: str | None
    label: Verdict | None = None
    label_note: str | None = None
    labelled_at: datetime | None = None


def profile_rows(store: Store, ids: Sequence[str], wanted: Filter) -> list[ProfileRow]:
    """The rows of the accounts that this reader may see, in the order of `ids`."""
    page, groups = read_accounts(store, ids), group_ids(store, ids, public=wanted.public)
    rows = []
    for account in page.accounts:
        if wanted.public and account.signed_in_only:
            continue
        assert account.network
        profile, scores = account.profile or Profile(0), page.scores.get(account.id)
        shown = scores if scores and scores.model else unscored(AccountScores)
        row = ProfileRow(
            account_id=account.id,
            handle=profile.handle,
            name=profile.name,
            network=account.network,
            url=account_url(account.network, account.id, profile.handle),
            description=profile.description,
            created_at=None if profile.created_at is None else to_datetime(profile.created_at),
            verified=profile.verified,
            followers=profile.followers,
            posts=account.totals.posts,
            authenticity=shown.authenticity,
            authenticity_reason=shown.authenticity_reason,
            group_id=groups.get(account.id),
        )
        show_label(row, page.labels.get(account.id))
        rows.append(row)
    return rows
