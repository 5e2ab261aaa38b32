"""The commands that read a store and print a list or an explanation.

In a variable or the settings file, `by` and `where` are about accounts. So a command that gives
one of them another meaning takes it from the command line only.
"""

from typing import TYPE_CHECKING, Any

import click

from ...core.coordination.records import ORDERS as GROUP_ORDERS
from .command import Decorator, command, json_option, limit_option, option
from .filters import (
    ACCOUNT_CONDITIONS,
    DOMAINS,
    filter_option,
    filter_options,
    parse_filter,
)
from .settings import STORE, with_settings

if TYPE_CHECKING:
    from ...queries.stories.ranking import By
    from ...runtime.settings import Settings

_ASCENDING: Decorator = option("--ascending", is_flag=True, help="Put the lowest first.")


@command(
    "stories --by rise --period 6h",
    "stories --topic storm --where 'denials>=1'",
    "stories --search 'dam burst' --since 2024-10-15",
)
@option(
    "--by",
    type=click.Choice(["spread", "posts", "rise", "checkworthy", "factcheck_similarity"]),
    default="spread",
    metavar="FIELD",
    command_line_only=True,
    help="Rank by spread, posts, rise, checkworthy or factcheck_similarity.",
)
@option(
    "--period",
    metavar="DURATION",
    command_line_only=True,
    help="Measure the rise over this time, such as 30m, 6h or 2d.",
    default_text="the window, or what suits the stream's pace",
)
@limit_option("Show N stories.")
@json_option()
@filter_options("stories")
@with_settings(STORE)
def stories(
    settings: "Settings", by: "By", period: str | None, limit: int, as_json: bool, **given: Any
) -> None:
    """Rank the claims that are spreading.

    A story is the posts that make one claim, with their retweets, quotes and replies.
    """
    from ...queries.database import open_database
    from ...queries.stories.ranking import rank_stories
    from ..jobs.analysing import open_analysed
    from ..views.stories import print_stories

    with open_analysed(settings.store) as store, open_database(store) as db:
        ranking = rank_stories(db, parse_filter(store, given, "stories"), by=by, period=period, limit=limit)
    print_stories(ranking, as_json=as_json)


@command("trace dam burst", "trace 'The Velmora dam has burst' --json", "trace https://news.example/dam")
@click.argument("claim", nargs=-1, required=True, metavar="WORDS|LINK")
@option(
    "--limit",
    type=click.IntRange(1, 1000),
    default=5,
    metavar="N",
    command_line_only=True,
    help="List N rows in each part.",
)
@json_option("Print one JSON object, with every field.")
@filter_options()
@with_settings(STORE)
def trace(settings: "Settings", claim: tuple[str, ...], limit: int, as_json: bool, **given: Any) -> None:
    """Follow a claim or a link from its earliest posts.

    It shows the posts that have the words or the link, who spread them, their corrections, and the stories
    that they are in. A whole sentence also finds posts that have most of its words.
    """
    from ...queries.database import open_database
    from ...queries.stories import trace as tracing
    from ..jobs.analysing import open_analysed
    from ..views.stories import print_trace

    with open_analysed(settings.store) as store, open_database(store) as db:
        found = tracing.trace(db, " ".join(claim), parse_filter(store, given), limit)
    print_trace(found, as_json=as_json)


@command("top --by retweets_received", "top --topic storm --by authenticity --ascending --min-posts 5")
@option(
    "--by",
    metavar="FIELD",
    help="Rank by this score or count, such as retweets_received, authenticity or followers.",
    default_text="credibility, or retweets_received if no account has one",
)
@_ASCENDING
@limit_option("Show N accounts for each topic.")
@json_option()
@filter_options("accounts", from_settings=("where",))
@filter_option("--handle", default="", metavar="TEXT", help="Keep accounts whose handle contains this text.")
@ACCOUNT_CONDITIONS
@with_settings(STORE)
def top(
    settings: "Settings",
    by: str | None,
    ascending: bool,
    limit: int,
    handle: str,
    as_json: bool,
    **given: Any,
) -> None:
    """Rank each topic's accounts by any score or count."""
    from ...queries.accounts.ranking import Order, rankings
    from ...queries.database import open_database
    from ..jobs.analysing import open_analysed
    from ..views.ranking import print_rankings

    order = Order(by=by, ascending=ascending, handle=handle, limit=limit)
    with open_analysed(settings.store) as store, open_database(store) as db:
        wanted = parse_filter(store, given, "accounts")
        found = rankings(db, wanted, order)
    print_rankings(found, as_json=as_json, is_windowed=wanted.has_window)


@command("amplified", "amplified --topic election --since 2d")
@limit_option("Show N accounts.")
@json_option()
@filter_options("accounts")
@with_settings(STORE)
def amplified(settings: "Settings", limit: int, as_json: bool, **given: Any) -> None:
    """List accounts whose retweets look bought.

    They draw far more retweets than their audience explains, and many of the retweeters score low on
    authenticity. Anyone can buy retweets for any account, so this does not show who did.
    """
    from ...queries.accounts.amplified import amplified_page
    from ...queries.database import open_database
    from ..jobs.analysing import open_analysed
    from ..views.ranking import print_amplified

    with open_analysed(settings.store) as store, open_database(store) as db:
        page = amplified_page(db, parse_filter(store, given, "accounts"), limit=limit)
    print_amplified(page, as_json=as_json)


@command("groups", "groups --topic election --by last_at")
@option(
    "--by",
    type=click.Choice(GROUP_ORDERS),
    default="accounts",
    command_line_only=True,
    help="Put first the groups with the highest count, the strongest evidence or the latest time.",
)
@limit_option("Show N groups.")
@json_option()
@filter_options("groups")
@with_settings(STORE)
def groups(settings: "Settings", by: str, limit: int, as_json: bool, **given: Any) -> None:
    """List groups of accounts that act together.

    A group is three or more accounts that retweet or answer the same posts, or post the same links, texts
    or new hashtags, far more often than chance allows. It is listed if one of those posts passes the filters.
    """
    from ...queries.database import open_database
    from ...queries.groups.rows import group_page
    from ..jobs.analysing import open_analysed
    from ..views.groups import print_groups

    with open_analysed(settings.store) as store, open_database(store) as db:
        page = group_page(db, parse_filter(store, given, "groups"), by, limit=limit)
    print_groups(page, as_json=as_json)


@command(
    "posts --search 'dam burst' --ascending",
    "posts --by retweet_count --where 'text_trust<0.5' --since 2d",
)
@option(
    "--by",
    default="created_at",
    metavar="FIELD",
    command_line_only=True,
    help="Sort by the time, or by a number such as retweet_count, like_count, text_trust or checkworthy.",
)
@_ASCENDING
@limit_option("Show N posts.")
@json_option()
@filter_options("posts")
@with_settings(STORE)
def posts(settings: "Settings", by: str, ascending: bool, limit: int, as_json: bool, **given: Any) -> None:
    """List posts: the newest, or those that spread most.

    A post and its retweets are one row. `export posts` writes every one of them.
    """
    from ...queries.database import open_database
    from ...queries.posts.lists import PostOrder, posts_page
    from ..jobs.analysing import open_analysed
    from ..views.posts import print_posts

    order = PostOrder(by=by, ascending=ascending, fold=True)
    with open_analysed(settings.store) as store, open_database(store) as db:
        page = posts_page(db, parse_filter(store, given, "posts"), None, limit, order)
    print_posts(page, as_json=as_json)


@command("links --domains", "links --domain ilvery.example --by posts")
@option(
    "--by",
    default="accounts",
    metavar="FIELD",
    command_line_only=True,
    help="Rank by this number, such as accounts, posts, retweets or link_rating.",
)
@_ASCENDING
@limit_option("Show N rows.")
@json_option()
@DOMAINS
@filter_options("links", from_settings=("where",))
@with_settings(STORE)
def links(settings: "Settings", by: str, ascending: bool, limit: int, as_json: bool, **given: Any) -> None:
    """Rank the pages or sites that posts link to, with who shares them."""
    from ...queries.database import open_database
    from ...queries.links import LinkOrder, link_page
    from ..jobs.analysing import open_analysed
    from ..views.links import print_links

    order = LinkOrder(domains=given["domains"], domain=given["domain"], by=by, ascending=ascending)
    with open_analysed(settings.store) as store, open_database(store) as db:
        page = link_page(db, parse_filter(store, given, "links"), order, 0, limit)
    print_links(page, as_json=as_json)


@command("explain @town-hall", "explain https://x.com/i/status/9001729001520000000")
@click.argument("subject", metavar="ACCOUNT|POST|STORY|GROUP")
@option(
    "--recent",
    type=click.IntRange(0, 1000),
    default=5,
    metavar="N",
    help="List N posts in each part, or N of a group's shared acts.",
)
@json_option("Print one JSON object, with every field.")
@filter_options()
@with_settings(STORE)
def explain(settings: "Settings", subject: str, recent: int, as_json: bool, **given: Any) -> None:
    """Show the evidence on an account, post, story or group.

    Give a handle, a link, or an id as another command printed it.
    """
    from ...queries.database import open_database
    from ...queries.explain import explain_subject
    from ..jobs.analysing import open_analysed
    from ..views.explanation import print_explanation

    with open_analysed(settings.store) as store, open_database(store) as db:
        found = explain_subject(db, subject, parse_filter(store, given), recent)
    print_explanation(found, as_json=as_json)
