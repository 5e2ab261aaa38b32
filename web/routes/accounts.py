"""Accounts: ranked, found by handle, and one by one."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from msgspec.structs import replace

from ...queries.accounts.amplified import Amplified, AmplifiedPage, amplified_page
from ...queries.accounts.amplifiers import Amplifier, Amplifiers, read_amplifiers
from ...queries.accounts.explanation import Explanation, explain_account
from ...queries.accounts.ranking import Order, Ranking, ranking_of, whole_ranking
from ...queries.accounts.rows import ProfileRow, profile_rows
from ...queries.accounts.search import Found, find
from ...queries.database import Database
from ...queries.filters import ACCOUNT_NUMBERS, Filter
from ...queries.posts import lists
from ...queries.resolving import require_account
from ...queries.rows import Rows
from ...queries.summaries.activity import Activity, read_activity
from ...store.table.rows import key_of
from ..api_schemas import responses
from .parameters import EVERY_ROW, Csv, Limit, Offset, Recent, Runner, filtered

router = APIRouter()

Account = Annotated[str, Path(max_length=1025, description="An id, or a handle with or without its @.")]
AboutOne = Annotated[Filter, filtered(without=("account",))]


@router.get("/topics/{topic}/accounts", responses=responses(Ranking))
def ranking(
    runner: Runner,
    wanted: Annotated[Filter, filtered("accounts", without=("topic",))],
    topic: str,
    by: Annotated[str | None, Query(json_schema_extra={"enum": list(ACCOUNT_NUMBERS)})] = None,
    ascending: bool = False,
    handle: Annotated[str, Query(max_length=256, description="A part of the handle.")] = "",
    offset: Offset = 0,
    limit: Limit = 50,
    csv: Csv = False,
) -> Response:
    """A topic's accounts in the order of any score. Name the `network` if the topic is on several."""
    on_topic = replace(wanted, topics=(topic,))

    def order() -> Order:
        return Order(by=by, ascending=ascending, handle=handle, offset=offset, limit=limit)

    if csv:
        return runner.download("accounts", lambda db: whole_ranking(db, on_topic, order()))
    return runner.ask(lambda db: ranking_of(db, on_topic, order()))


@router.get("/amplified", responses=responses(AmplifiedPage))
def amplified(
    runner: Runner,
    wanted: Annotated[Filter, filtered("accounts")],
    offset: Offset = 0,
    limit: Limit = 50,
    csv: Csv = False,
) -> Response:
    """Accounts whose retweets look bought, with the evidence. It does not show who bought them."""

    def every_row(db: Database) -> Rows:
        return Rows(Amplified, [amplified_page(db, wanted, 0, EVERY_ROW).accounts])

    if csv:
        return runner.download("amplified", every_row)
    return runner.ask(lambda db: amplified_page(db, wanted, offset, limit))


@router.get("/find", responses=responses(Found))
def found(
    runner: Runner,
    wanted: Annotated[Filter, filtered()],
    text: Annotated[
        str, Query(max_length=10_000, description="An id, a link, or a part of a handle or name.")
    ],
    offset: Offset = 0,
    limit: Limit = 10,
    csv: Csv = False,
) -> Response:
    """What the text names, and the accounts whose handles or names hold it or are spelt like it."""
    if csv:
        return runner.download(
            "accounts", lambda db: Rows(ProfileRow, [find(db, text, wanted, 0, EVERY_ROW).accounts])
        )
    return runner.ask(lambda db: find(db, text, wanted, offset, limit))


@router.get("/accounts/{account}", responses=responses(Explanation))
def account(runner: Runner, wanted: AboutOne, account: Account, recent: Recent = 10) -> Response:
    """What was seen of an account, its scores, and how they come about."""
    return runner.ask(lambda db: explain_account(db, account, wanted, recent))


@router.get("/accounts/{account}/profile", responses=responses(ProfileRow))
def profile(runner: Runner, wanted: AboutOne, account: Account) -> Response:
    """Who an account is, with its address on the network and your label."""

    def query(db: Database) -> ProfileRow:
        found = require_account(db.store, account, public=wanted.public)
        return profile_rows(db, [key_of(found.id)], public=wanted.public)[0]

    return runner.ask(query)


@router.get("/accounts/{account}/posts", responses=responses(lists.PostPage))
def account_posts(
    runner: Runner,
    wanted: Annotated[Filter, filtered("posts", without=("account",))],
    account: Account,
    cursor: str | None = None,
    limit: Limit = 50,
) -> Response:
    """An account's posts, newest first."""
    return runner.ask(lambda db: lists.posts_page(db, replace(wanted, account=account), cursor, limit))


@router.get("/accounts/{account}/activity", responses=responses(Activity | None))
def account_activity(runner: Runner, wanted: AboutOne, account: Account) -> Response:
    """An account's posts over time. Null if none passes the filters."""
    return runner.ask(lambda db: read_activity(db, replace(wanted, account=account)))


@router.get("/accounts/{account}/amplifiers", responses=responses(Amplifiers))
def amplifiers(
    runner: Runner,
    wanted: AboutOne,
    account: Account,
    offset: Offset = 0,
    limit: Limit = 50,
    csv: Csv = False,
) -> Response:
    """The accounts with a stored retweet of this one's posts."""

    def every_row(db: Database) -> Rows:
        return Rows(Amplifier, [read_amplifiers(db, account, wanted, 0, EVERY_ROW).amplifiers])

    if csv:
        return runner.download("amplifiers", every_row)
    return runner.ask(lambda db: read_amplifiers(db, account, wanted, offset, limit))
