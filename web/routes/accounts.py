"""Accounts: ranked, found by handle, and one by one."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from msgspec.structs import replace

from ...core.fields import Network
from ...queries.accounts.amplifiers import Amplifier, Amplifiers, read_amplifiers
from ...queries.accounts.explanation import Explanation, explain_account
from ...queries.accounts.profiles import ProfileRow, profile_rows
from ...queries.accounts.ranking import Order, RankedAccounts, ranked_accounts, ranking_of
from ...queries.accounts.rows import AccountRow
from ...queries.accounts.search import Found, find
from ...queries.columns import Columns
from ...queries.exports.rows import Rows
from ...queries.filters import ACCOUNT_NUMBERS, Filter
from ...queries.posts import lists
from ...queries.resolving import require_account
from ...queries.summaries.activity import Activity, read_activity
from ..api_schemas import responses
from .parameters import EVERY_ROW, Conditions, Csv, Limit, Offset, Recent, Runner, Window

router = APIRouter()

Account = Annotated[str, Path(max_length=1025, description="An id, or a handle with or without its @.")]
_BATCH = 10_000


@router.get("/topics/{topic}/accounts", responses=responses(RankedAccounts))
def ranking(
    runner: Runner,
    window: Window,
    topic: str,
    network: Annotated[Network | None, Query(description="Needed if the topic is on both.")] = None,
    by: Annotated[str | None, Query(json_schema_extra={"enum": list(ACCOUNT_NUMBERS)})] = None,
    ascending: bool = False,
    search: Annotated[str, Query(max_length=256, description="A part of the handle.")] = "",
    where: Conditions = (),
    offset: Offset = 0,
    limit: Limit = 50,
    csv: Csv = False,
) -> Response:
    """A topic's accounts in the order of any score."""

    def wanted() -> Filter:
        return replace(window, topics=(topic,), network=network).where(where, ACCOUNT_NUMBERS)

    def order(offset: int, limit: int) -> Order:
        return Order(by=by, ascending=ascending, search=search, offset=offset, limit=limit)

    def batches(columns: Columns) -> Iterator[list[AccountRow]]:
        start: int | None = 0
        while start is not None:
            page = ranking_of(columns, wanted(), order(start, _BATCH))
            yield page.accounts
            start = page.next_offset

    if csv:
        return runner.csv("accounts", lambda columns: Rows(AccountRow, batches(columns)))
    return runner.json(lambda columns: ranked_accounts(columns, wanted(), order(offset, limit)))


@router.get("/find", responses=responses(Found))
def found(
    runner: Runner,
    window: Window,
    text: Annotated[str, Query(max_length=2048, description="An id, a link, or a part of a handle.")],
    offset: Offset = 0,
    limit: Limit = 10,
    csv: Csv = False,
) -> Response:
    """What the text names, and the accounts whose handles hold it or are spelt like it."""
    if csv:
        return runner.csv(
            "accounts",
            lambda columns: Rows(ProfileRow, [find(columns, text, window, 0, EVERY_ROW).accounts]),
        )
    return runner.json(lambda columns: find(columns, text, window, offset, limit))


@router.get("/accounts/{account}", responses=responses(Explanation))
def account(runner: Runner, window: Window, account: Account, recent: Recent = 10) -> Response:
    """An account's scores, and how they come about."""
    return runner.json(lambda columns: explain_account(columns, account, window, recent))


@router.get("/accounts/{account}/profile", responses=responses(ProfileRow))
def profile(runner: Runner, window: Window, account: Account) -> Response:
    """Who an account is, with its address on the network and your label."""

    def query(columns: Columns) -> ProfileRow:
        found = require_account(columns.store, account, public=window.public)
        return profile_rows(columns.store, [found.id], window)[0]

    return runner.json(query)


@router.get("/accounts/{account}/posts", responses=responses(lists.Timeline))
def account_posts(
    runner: Runner, window: Window, account: Account, cursor: str | None = None, limit: Limit = 50
) -> Response:
    """An account's posts, newest first."""
    return runner.json(lambda columns: lists.timeline_page(columns.store, account, window, cursor, limit))


@router.get("/accounts/{account}/activity", responses=responses(Activity | None))
def account_activity(runner: Runner, window: Window, account: Account) -> Response:
    """An account's posts over time. Null if the window has none."""
    return runner.json(lambda columns: read_activity(columns, replace(window, account=account)))


@router.get("/accounts/{account}/amplifiers", responses=responses(Amplifiers))
def amplifiers(
    runner: Runner, window: Window, account: Account, offset: Offset = 0, limit: Limit = 50, csv: Csv = False
) -> Response:
    """The accounts with a stored retweet of this one's posts."""

    def every_row(columns: Columns) -> Rows:
        return Rows(Amplifier, [read_amplifiers(columns, account, window, 0, EVERY_ROW).amplifiers])

    if csv:
        return runner.csv("amplifiers", every_row)
    return runner.json(lambda columns: read_amplifiers(columns, account, window, offset, limit))
