"""The addresses and sites that posts link to."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from ...queries.filters import LINK_NUMBERS, Filter
from ...queries.links import LinkOrder, LinkPage, all_links, link_page
from ..api_schemas import responses
from .parameters import Csv, Limit, Offset, Runner, filtered

router = APIRouter()


@router.get("/links", responses=responses(LinkPage))
def links(
    runner: Runner,
    wanted: Annotated[Filter, filtered("links")],
    domains: Annotated[bool, Query(description="A row for each domain, not each address.")] = False,
    domain: Annotated[str | None, Query(max_length=256, description="With its subdomains.")] = None,
    by: Annotated[str, Query(json_schema_extra={"enum": list(LINK_NUMBERS)})] = "accounts",
    ascending: bool = False,
    offset: Offset = 0,
    limit: Limit = 50,
    csv: Csv = False,
) -> Response:
    """The addresses or domains that posts link to, and who shares them."""

    def order() -> LinkOrder:
        return LinkOrder(domains=domains, domain=domain, by=by, ascending=ascending)

    if csv:
        return runner.download("links", lambda db: all_links(db, wanted, order()))
    return runner.ask(lambda db: link_page(db, wanted, order(), offset, limit))
