"""Sets what each row retweets, quotes and answers, from the many ways in which tables say so."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress, count
from typing import Any

from ...core.items import Damaged, Delivery
from ...core.merging import original_id
from ...core.post import UNKNOWN_POST, Post
from ..formats.posts import copy_content, drop_copy, set_original, with_embedded
from ..formats.values import optional_id
from .cells import MISSING
from .layouts import Layout
from .posts import add_links, posts_of
from .values import Values

_RETWEET = re.compile(r"RT @(\w{1,20}):", re.ASCII)


def referring_posts(values: Values, layout: Layout, author: str | None) -> tuple[list[Post], dict[int, str]]:
    """Like `posts_of`, but the posts also have their links, and the ids of the posts that they refer to."""
    posts, problems = posts_of(values, layout, author)
    _set_pointers(posts, values)
    add_links(posts, values, layout)
    return posts, problems


def deliveries_of(values: Values, layout: Layout, author: str | None) -> list[Delivery | Damaged]:
    """The finished item for each row: its post with any posts that it embeds, or why it is unusable."""
    posts, problems = referring_posts(values, layout, author)
    _set_retweets(posts, values, layout)
    if "topics" in values:
        topics = [tuple(map(str, each or ())) for each in values["topics"]]
        items: list[Delivery | Damaged] = [
            Delivery(post, (), on) for post, on in zip(posts, topics, strict=True)
        ]
    else:
        items = list(map(Delivery, posts))
    retweeted, quoted = _carried(values, layout, "retweeted"), _carried(values, layout, "quoted")
    for row in retweeted.keys() | quoted.keys():
        post = posts[row]
        if original := retweeted.get(row):
            original.post.lang = original.post.lang or post.lang
            post.retweet_of = original.post.id
            if original.post.profile:
                drop_copy(post)
            else:
                copy_content(post, original.post)
        items[row] = with_embedded(post, (original, quoted.get(row)))
    for row, problem in problems.items():
        items[row] = Damaged(problem)
    return items


def _set_pointers(posts: Sequence[Post], values: Values) -> None:
    for row in compress(count(), values["retweet_of"]):
        posts[row].retweet_of = values["retweet_of"][row]
    for role, field in (("retweeted", "retweet_of"), ("quoted", "quote_of")):
        for row in compress(count(), values[f"{role}.url"]):
            setattr(posts[row], field, getattr(posts[row], field) or values[f"{role}.url"][row].post_id)
    for row, kind, post_id in _typed_references(values):
        post = posts[row]
        if kind == "retweeted":
            post.retweet_of = post_id or post.retweet_of or UNKNOWN_POST
        elif kind == "quoted":
            post.quote_of = post_id or post.quote_of
        elif kind == "replied_to":
            post.reply_to_post = post.reply_to_post or post_id


def _typed_references(values: Values) -> Iterator[tuple[int, object, str | None]]:
    """Yields a row, a type and an id, from API v2's lists or from a column of types beside one of ids."""
    for row in compress(count(), values["references"]):
        for each in values["references"][row]:
            if isinstance(each, dict):
                yield row, each.get("type"), optional_id(str(each.get("id")))
    for row in compress(count(), values["type"]):
        kinds, ids = values["type"][row], values["referenced_id"][row] or ()
        for at, kind in enumerate(kinds):
            yield row, kind, optional_id(str(ids[at])) if len(ids) == len(kinds) else None


def _set_retweets(posts: Sequence[Post], values: Values, layout: Layout) -> None:
    # Scripts often fill `is_retweet` from a field that means something else, so it cannot overrule `RT @`.
    trusts_text = not (
        layout.trusts_empty_cells or values.is_filled("retweet_of") or values.is_filled("references")
    )
    flags, pointers = values["is_retweet"], values.cells("retweet_of")
    for row, post in enumerate(posts):
        prefix = _RETWEET.match(post.text)
        is_lost = pointers[row] not in MISSING and values.unclear("retweet_of", row)
        if post.retweet_of or flags[row] or is_lost or (prefix and trusts_text):
            author_id = _of_original(values, "author_id", row)
            handle = _of_original(values, "handle", row) or (prefix[1] if prefix else None)
            if not (author_id or handle or values["mentions"][row]):
                post.mentions = ()  # or the first mention would be taken for the original's author
            set_original(post, post.retweet_of or UNKNOWN_POST, author_id, handle)
            if post.retweet_of == UNKNOWN_POST and handle and post.network == "x":
                post.retweet_of = original_id(handle, post.text[prefix.end() if prefix else 0 :])


def _of_original(values: Values, name: str, row: int) -> Any:
    return values[f"retweeted.{name}"][row] or values[f"referenced.{name}"][row]


def _carried(values: Values, layout: Layout, role: str) -> dict[int, Delivery]:
    """By row, the retweeted or quoted post that it holds in full. An incomplete one is just left out."""
    if f"{role}.text" not in values:
        return {}
    rows = [row for row, text in enumerate(values.cells(f"{role}.text")) if text not in MISSING]
    if not rows:
        return {}
    inner = values.inner(role, rows)
    posts, problems = posts_of(inner, layout, None)
    add_links(posts, inner, layout)
    carried = {}
    for at, (row, post) in enumerate(zip(rows, posts, strict=True)):
        if at not in problems and inner["id"][at]:
            if post.profile:
                post.profile.as_of = values["created_at"][row]
            carried[row] = Delivery(post)
    return carried
