"""The addresses and sites that posts link to."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from msgspec.structs import replace

from ...queries.columns import Columns
from ...queries.exports.rows import Rows
from ...queries.filters import LINK_NUMBERS
from ...queries.links.ranking import LinkOrder, LinkPage, LinkRow, Links
from ..api_schemas import responses
from .parameters import Conditions, Csv, Limit, Narrowed, Offset, OneAccount, Runner

router = APIRouter()


@router.get("/links", responses=responses(LinkPage))
def links(
    runner: Runner,
    wanted: Narrowed,
    domains: Annotated[bool, Query(description="A row for each domain, not each address.")] = False,
    domain: Annotated[str | None, Query(max_length=256, description="With its subdomains.")] = None,
    account: OneAccount = None,
    by: Annotated[str, Query(json_schema_extra={"enum": list(LINK_NUMBERS)})] = "accounts",
    ascending: bool = False,
    where: Conditions = (),
    offset: Offset = 0,
    limit: Limit = 50,
    csv: Csv = False,
) -> Response:
    """The addresses or domains that posts link to, and who shares them."""

    def counted(columns: Columns) -> Links:
        order = LinkOrder(domains=domains, domain=domain, by=by, ascending=ascending)
        return Links(columns, replace(wanted, account=account).where(where, LINK_NUMBERS), order)

    if csv:
        return runner.csv("links", lambda columns: Rows(LinkRow, counted(columns).batches()))
    return runner.json(lambda columns: counted(columns).page(offset, limit))
