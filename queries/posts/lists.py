"""Lists of posts, newest first: those that are spreading, an account's own, and those that pass a filter."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from typing import Annotated

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Meta, Struct

from ...core.arrays import Mask, among
from ...core.fields import FOREVER, to_datetime, to_millis
from ...core.links import canonical
from ...core.stories.members import parse_story_id
from ...store.analyses import post_table
from ...store.base import Store
from ...store.labels import scan_labels
from ...store.ratings import site_of
from ...store.reading import read_posts, read_rising, read_timeline
from ..arrays import as_mask, is_in
from ..filters import BadQuery, Filter
from ..resolving import require_account, require_topics
from ..stories.member_table import MemberTable
from .explanation import rows_by_id
from .rows import Lookups, PostRow, post_rows
from .search import candidates, post_selector

RISING_POSTS = 3000
"""`spreading` looks at this many posts: the last ones whose retweet counts rose, on any topic."""
LOOKED_AT = 4000
"""The most posts that are read to fill one page."""
_NEWEST_FIRST = [("created_at", "descending"), ("id", "descending")]


class PostChoice(Struct, frozen=True, kw_only=True):
    """Narrows a list to the posts of one story, or to those that share a link or a domain."""

    story: str | None = None
    link: str | None = None
    domain: str | None = None


ANY_POST = PostChoice()


class Spreading(Struct):
    """A post whose retweet count is rising."""

    spread_at: Annotated[datetime, Meta(description="When the count was last seen to rise.")]
    post: PostRow


class Timeline(Struct):
    """One page of posts, newest first."""

    posts: list[PostRow]
    next_cursor: Annotated[str | None, Meta(description="Null on the last page.")]


class PostPage(Timeline):
    originals: Annotated[list[PostRow], Meta(description="Of the retweets, where they are stored.")]


def spreading(store: Store, wanted: Filter, below: float, min_retweets: int, limit: int) -> list[Spreading]:
    """The posts whose retweet counts rose last, and whose `text_trust` is under `below`."""
    page = read_rising(store, RISING_POSTS)
    doubted = {
        key for key, each in page.scores.items() if each.text_trust is not None and each.text_trust < below
    }
    rising = {
        post.id: post
        for post in page.posts
        if post.id in doubted and (post.retweets or 0) >= min_retweets and wanted.admits_post(post)
    }
    rows = post_rows(store, page._replace(posts=list(rising.values())), public=wanted.public)
    return [Spreading(to_datetime(rising[row.post_id].spread_at or 0), row) for row in rows[:limit]]


def timeline_page(
    store: Store, id_or_handle: str, wanted: Filter, cursor: str | None, limit: int
) -> Timeline:
    """A page of an account's posts. A cursor is a point in time, so new posts shift no page."""
    account = require_account(store, id_or_handle, public=wanted.public)
    page = read_timeline(store, account.id, limit + 1, _start(wanted, cursor))
    posts = [post for post in page.posts if post.created_at >= wanted.since]
    shown = posts[:limit]
    following = _cursor(shown[-1].created_at, shown[-1].id) if len(posts) > limit else None
    return Timeline(post_rows(store, page._replace(posts=shown), public=wanted.public), following)


def posts_page(
    store: Store, wanted: Filter, cursor: str | None, limit: int, choice: PostChoice = ANY_POST
) -> PostPage:
    """A page of the posts that pass the filter. If few pass, it may be short although more follow."""
    places = _newest(_candidates(store, wanted, choice), _start(wanted, cursor))
    select = post_selector(store, wanted)
    rows: list[PostRow] = []
    following: str | None
    done = 0
    while len(rows) <= limit and done < min(len(places), LOOKED_AT):
        end = min(2 * done + limit + 1, LOOKED_AT)
        rows += select(read_posts(store, [post_id for _, post_id in places[done:end]]))
        done = end
    if len(rows) > limit:
        rows = rows[:limit]
        following = _cursor(to_millis(rows[-1].created_at), rows[-1].post_id)
    else:
        following = _cursor(*places[done - 1]) if done < len(places) else None
    originals = rows_by_id(store, {row.retweet_of for row in rows}, wanted)
    return PostPage(rows, following, list(originals.values()))


def post_batches(store: Store, wanted: Filter, choice: PostChoice) -> Iterator[list[PostRow]]:
    """Every post that `posts_page` would list, for a download."""
    found = _candidates(store, wanted, choice).sort_by(_NEWEST_FIRST)
    select = post_selector(store, wanted, Lookups.preloaded(store) if found.num_rows > LOOKED_AT else None)
    return (select(read_posts(store, batch["id"].to_pylist())) for batch in found.to_batches(LOOKED_AT))


def _candidates(store: Store, wanted: Filter, choice: PostChoice) -> pa.Table:
    require_topics(store, wanted.topics)
    one = require_account(store, wanted.account, public=wanted.public).id if wanted.account else None
    found = candidates(store, wanted, one)
    for ids in _chosen_ids(store, wanted, choice):
        found = found.filter(as_mask(pc.is_in(found["id"], ids)))
    return found


def _chosen_ids(store: Store, wanted: Filter, choice: PostChoice) -> Iterator[pa.Array]:
    """Sets of post ids. A post is listed only if it is in every set."""
    if choice.story:
        members = MemberTable(store, wanted).members_of(parse_story_id(choice.story) or 0)
        yield pa.array(members.post_ids(), pa.string())
    if choice.link:
        yield _with_retweets(store, "links", partial(_lists_holding, canonical(choice.link)))
    if choice.domain:
        yield _with_retweets(store, "domains", partial(_lists_holding, site_of(canonical(choice.domain))))
    if any(each.field == "label" for each in wanted.conditions):  # Labels are too rare to find by paging.
        labelled = [label.id for labels in scan_labels(store, "post") for label in labels]
        yield _with_retweets(store, "id", partial(is_in, wanted=labelled))


def _with_retweets(store: Store, column: str, test: Callable[[pa.ChunkedArray], Mask]) -> pa.Array:
    """The ids of the posts whose value in that column passes the test, and of their retweets."""

    def tested(rows: pa.Table) -> pa.Table:
        return rows.select(names).append_column("passes", pa.array(test(rows[column])))

    names = ["id", "key", "retweet_of"]
    posts = post_table.read(store, list({*names, column}), tested)
    passes = as_mask(posts["passes"])
    originals = posts["key"].to_numpy()[passes]
    return (
        posts["id"]
        .filter(passes | among(posts["retweet_of"].fill_null(0).to_numpy(), originals))
        .combine_chunks()
    )


def _lists_holding(value: str, column: pa.ChunkedArray) -> Mask:
    """Marks the rows of a list column that contain the value."""
    lists = column.combine_chunks()
    found = np.zeros(len(column), np.bool_)
    found[pc.list_parent_indices(lists).filter(pc.equal(lists.flatten(), value)).to_numpy()] = True
    return found


def _newest(posts: pa.Table, before: tuple[int, str]) -> list[tuple[int, str]]:
    """The time and id of the newest posts before a cursor: one more than a page may look at."""
    times = posts["created_at"].to_numpy()
    passes = (times < before[0]) | ((times == before[0]) & as_mask(pc.less(posts["id"], before[1])))
    if passes.sum() > LOOKED_AT:
        passes &= times >= np.sort(times[passes])[-LOOKED_AT - 1]
    newest = posts.filter(passes).sort_by(_NEWEST_FIRST)[: LOOKED_AT + 1]
    return list(zip(newest["created_at"].to_pylist(), newest["id"].to_pylist(), strict=True))


def _start(wanted: Filter, cursor: str | None) -> tuple[int, str]:
    return min(_parse_cursor(cursor), (wanted.until, "")) if cursor else (wanted.until, "")


def _cursor(created_at: int, post_id: str) -> str:
    return f"{created_at}_{post_id}"


def _parse_cursor(cursor: str) -> tuple[int, str]:
    millis, _, post_id = cursor.partition("_")
    if not (millis.isdecimal() and len(millis) <= len(str(FOREVER)) and post_id):
        raise BadQuery("The cursor must be the `next_cursor` of an earlier page.")
    return int(millis), post_id
