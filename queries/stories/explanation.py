"""One story: how it grew, who spread it, and where it pointed."""

from collections import Counter
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct, structs

from ...core.arrays import keys_of, locate
from ...core.fields import to_datetime
from ...core.links import canonical
from ...core.scores import Stance
from ...core.stories.members import Members, Role, Rows, is_signed, parse_story_id
from ...store.base import Store
from ...store.reading import read_authors, read_live, read_posts
from ..accounts.credits import read_credits
from ..arrays import as_mask, is_in
from ..filters import Filter
from ..posts.rows import PostRow, post_rows
from ..resolving import NotFound
from ..summaries.activity import Activity, activity_of
from .factchecks import FactCheckMatch, factcheck_matches
from .member_table import Counts, MemberTable
from .rows import StoryRow, story_rows

_LINKING_POSTS = 2000
_DOUBTS: tuple[Stance, ...] = ("deny", "query")


class Spreader(Struct):
    account_id: str
    handle: str | None
    posts: int
    """The account's own posts in the story, its retweets included."""
    retweets_received: int
    replies_received: int
    """Replies and quotes. As with the retweets, only stored ones by other accounts count."""
    first_at: datetime | None
    """None if the story has only retweets of the account, and no post by it."""


class StoryLink(Struct):
    url: str
    posts: int
    """The posts that have the link, and their retweets."""


class Story(StoryRow):
    first_post: PostRow | None
    curve: Activity
    spreaders: list[Spreader]
    top_posts: list[PostRow]
    """The posts with the most reactions: stored retweets, replies and quotes."""
    links: list[StoryLink]
    """The links in the 2,000 posts with the most reactions."""
    denying_posts: list[PostRow]
    asking_posts: list[PostRow]
    """Some of its `denials` and `questions`: direct answers to a claim first, then by reactions."""
    factcheck: FactCheckMatch | None


def explain_story(store: Store, story_id: str, wanted: Filter, limit: int = 10) -> Story:
    """Also explains a story that is too small to be listed, since every post's row names its story."""
    table = MemberTable(store, wanted, min_posts=1)
    label = parse_story_id(story_id) or 0
    places = locate(np.array([label], np.uint64), table.stories)
    rows = story_rows(table, places[places >= 0])
    members = table.members_of(label)
    if not (rows and len(members.rows)):
        raise NotFound(f"No story {story_id!r} has a post here. `credstream stories` lists them.")
    parents = locate(members.rows["parent"], members.rows["key"])
    retweets, replies = _received(members.rows, parents)
    order = np.argsort(-(retweets + replies), kind="stable")
    has_own_words = is_signed(members.rows) | (members.rows["role"] != Role.RETWEET)
    order = order[has_own_words[order]]
    top = members.take(order[:limit]).post_ids()
    # Further down a thread, people mostly contradict each other and not the claim.
    is_deep = (parents >= 0) & (members.rows["role"][parents] == Role.REPLY)
    answers = order[np.argsort(is_deep[order], kind="stable")]
    denying, asking = (
        members.take(answers[table.scores.have(members.rows["key"][answers], stance)][:limit]).post_ids()
        for stance in _DOUBTS
    )
    page = read_posts(store, list({rows[0].first_post_id, *top, *denying, *asking}))
    shown = {row.post_id: row for row in post_rows(store, page, public=wanted.public)}
    linking = order[:_LINKING_POSTS]
    return Story(
        **structs.asdict(rows[0]),
        first_post=shown.get(rows[0].first_post_id),
        curve=activity_of(members.rows["at"], members.rows["role"] == Role.RETWEET, wanted),
        spreaders=_spreaders(store, members, retweets, replies, _credits(store, members, parents), limit),
        top_posts=[shown[post_id] for post_id in top if post_id in shown],
        links=_links(table, members.take(linking), retweets[linking], limit),
        denying_posts=[shown[post_id] for post_id in denying if post_id in shown],
        asking_posts=[shown[post_id] for post_id in asking if post_id in shown],
        factcheck=factcheck_matches(store, [rows[0].story_id]).get(rows[0].story_id),
    )


def _received(rows: Rows, parents: Counts) -> tuple[Counts, Counts]:
    """Each member's retweets, and its replies and quotes, by other accounts."""
    counts = (parents >= 0) & (rows["author"][parents] != rows["author"])
    is_retweet = rows["role"] == Role.RETWEET
    return (
        np.bincount(parents[counts & is_retweet], minlength=len(rows)),
        np.bincount(parents[counts & ~is_retweet], minlength=len(rows)),
    )


def _spreaders(
    store: Store, members: Members, retweets: Counts, replies: Counts, credits: pa.Table | None, limit: int
) -> list[Spreader]:
    """The accounts with the highest sum of their own posts and the reactions to those."""
    authors = members.rows["author"]
    credited = keys_of([] if credits is None else credits["account_id"].to_pylist())
    # Each credited retweet is a further entry after the members, which adds one retweet and no post.
    _, firsts, numbers = np.unique(np.append(authors, credited), return_index=True, return_inverse=True)
    entries = np.hstack([[np.ones(len(authors)), retweets, replies], np.tile([[0], [1], [0]], len(credited))])
    figures = np.array([np.bincount(numbers, each) for each in entries], np.intp)
    best = np.lexsort((np.minimum(firsts, len(authors)), -figures.sum(axis=0)))[:limit]
    found = []
    for first, (posts, shared, answered) in zip(firsts[best].tolist(), figures.T[best].tolist(), strict=True):
        if posts:
            [key] = members.take(np.array([first])).author_ids()
            handle, first_at = None, to_datetime(int(members.rows["at"][first]))
        else:
            assert credits is not None
            key = credits["account_id"][first - len(authors)].as_py()
            handle, first_at = (
                pc.min(credits["handle"].filter(is_in(credits["account_id"], [key]))).as_py(),
                None,
            )
        found.append(Spreader(key, handle, posts, shared, answered, first_at))
    stored = read_authors(store, [each.account_id for each in found])
    for each in found:
        if each.account_id in stored:
            each.handle = stored[each.account_id].handle
    return found


def _credits(store: Store, members: Members, parents: Counts) -> pa.Table | None:
    """The story's retweets of other accounts' posts that are not stored. See `read_credits`."""
    orphans = members.where((members.rows["role"] == Role.RETWEET) & (parents < 0)).post_ids()
    if not orphans or (credits := read_credits(store)) is None:
        return None
    return credits.filter(
        is_in(credits["id"], orphans) & as_mask(pc.not_equal(credits["key"], credits["author"]))
    )


def _links(table: MemberTable, members: Members, retweets: Counts, limit: int) -> list[StoryLink]:
    ids = members.post_ids()
    posts = read_live(table.store, ids)
    counts = Counter[str]()
    for post_id, shared in zip(ids, retweets.tolist(), strict=True):
        if (post := posts.get(post_id)) and post.content.links and table.shows_words_of(post):
            counts.update(dict.fromkeys(map(canonical, post.content.links), 1 + shared))
    return [StoryLink(url, count) for url, count in counts.most_common(limit)]
