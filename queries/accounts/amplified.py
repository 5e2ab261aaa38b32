"""Accounts whose retweets look bought: far more than their audience explains, from doubtful accounts.

Either sign alone is innocent. An eyewitness with few followers goes viral, and bots retweet every newsroom.
"""

from typing import Annotated

from msgspec import Meta, Struct

from ...core.fields import Network
from ...store.table.rows import key_of
from ..database import Database
from ..filters import REACH, Filter
from ..posts.rows import PostRow, posts_by_key
from ..score_meanings import FEW_RETWEETERS
from . import wording
from .figures import Figures, Keys
from .rows import as_row

TIMES_USUAL = 10
LEAST_SHARE = 0.25
"""The share of low-scoring retweeters must surely be above this. Large newsrooms have 4-13 %."""
_FEW_PEERS = 10
_FOLLOWERS_PER_RETWEET = 1000
"""Stands in for the peers where a store has too few."""


class Amplified(Struct):
    """An account on a topic, with the evidence that its retweets there look bought."""

    account_id: str
    handle: str | None
    name: str | None
    network: Network
    topic: str
    verified: bool | None
    followers: int
    posts: int
    retweets_received: int
    retweets_per_post: float
    usual_per_post: Annotated[
        float, Meta(description="The median of the topic's retweeted accounts with about as many followers.")
    ]
    retweeters: int
    scored_retweeters: int
    low_retweeters: Annotated[int, Meta(description="The scored retweeters whose authenticity is low.")]
    inauthentic_retweeters: float
    finding: Annotated[str, Meta(description="The evidence and its caveat, in one sentence.")]
    post_id: Annotated[str | None, Meta(description="Its post with the most stored retweets.")] = None
    post_url: str | None = None
    post_text: str | None = None


class AmplifiedPage(Struct):
    """One page of such accounts. Those with the most low-scoring retweeters come first."""

    total: int
    offset: int
    accounts: list[Amplified]


def amplified_page(db: Database, wanted: Filter, offset: int = 0, limit: int = 20) -> AmplifiedPage:
    figures = Figures(db, wanted)
    found = find_amplified(figures)
    page = found[offset : offset + limit]
    posts = _most_retweeted(figures, [key_of(row.account_id) for row in page])
    for row in page:
        if post := posts.get((key_of(row.account_id), row.topic)):
            row.post_id, row.post_url, row.post_text = post.post_id, post.url, post.text
    return AmplifiedPage(len(found), offset, page)


def find_amplified(figures: Figures, keys: Keys = None) -> list[Amplified]:
    """Those of the accounts that show both signs, without their posts."""
    db = figures.db
    fields = [*REACH, *(each.field for each in figures.wanted.conditions)]
    suspects = db.table(f"""
        SELECT key, id AS account_id, handle, name, network, topic, verified, followers, posts,
            retweets_received, retweets_per_post, retweeters, scored_retweeters, inauthentic_retweeters,
            round(scored_retweeters * inauthentic_retweeters)::BIGINT AS low_retweeters
        FROM ({figures.query(fields, keys, with_retweeted=True)})
        WHERE scored_retweeters >= {FEW_RETWEETERS} AND followers IS NOT NULL
            AND {db.where_fields(figures.wanted)}
            AND {_surely_above("inauthentic_retweeters", "scored_retweeters", LEAST_SHARE)}
    """)
    if not suspects.num_rows:
        return []
    # What is usual is learnt from the whole topic, whichever posts the filter chooses.
    wanted = figures.wanted
    whole = Filter(topics=wanted.topics, network=wanted.network).during(*wanted.span)
    size = "floor(log10(followers + 1))"
    rows = db.rows(f"""
        SELECT suspect.*,
            greatest(coalesce(usual, followers / {_FOLLOWERS_PER_RETWEET}), 1) AS usual_per_post
        FROM (SELECT *, {size} AS size FROM {db.add_unnamed(suspects)}) suspect
        LEFT JOIN (
            SELECT network, topic, {size} AS size, median(retweets_per_post) AS usual
            FROM ({Figures(db, whole, figures.window).query(["retweets_received"])})
            WHERE retweets_received > 0 GROUP BY ALL HAVING count(*) >= {_FEW_PEERS}
        ) USING (network, topic, size)
        WHERE retweets_per_post >= {TIMES_USUAL} * usual_per_post
        ORDER BY low_retweeters DESC, account_id, topic
    """)
    return [as_row(row | {"finding": wording.amplification(row)}, Amplified) for row in rows]


def _surely_above(share: str, count: str, least: float) -> str:
    """Whether a share of so many cases is two standard errors above `least`."""
    return f"{share} > {least} + 2 * sqrt({least} * (1 - {least}) / {count})"


def _most_retweeted(figures: Figures, keys: list[int]) -> dict[tuple[int, str], PostRow]:
    """For each account and topic, the post with the most stored retweets."""
    db = figures.db
    best = db.rows(f"""
        SELECT key, topic, post
        FROM (SELECT key, post, unnest(topics) AS topic FROM ({figures.retweets(keys)}))
        WHERE post IS NOT NULL GROUP BY key, topic, post
        QUALIFY row_number() OVER (PARTITION BY key, topic ORDER BY count(*) DESC, post) = 1
    """)
    posts = posts_by_key(db, [row["post"] for row in best], public=figures.wanted.public)
    by_key = {key_of(post.post_id): post for post in posts}
    return {(row["key"], row["topic"]): by_key[row["post"]] for row in best if row["post"] in by_key}
