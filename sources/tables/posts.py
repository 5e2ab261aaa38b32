"""Builds a post from each row's values, or says what the row lacks. `references` adds retweets and quotes."""

import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ...core.post import Mention, Post, derived_id, handle_id
from ..formats.entities import hashtags_in, links_in, mentions_in
from ..formats.posts import set_history, set_links
from ..formats.values import BadRecord, optional_id, unescape
from .authors import authors_of, handles_of, networks_of, profiles_of
from .ids import Rounded
from .layouts import Layout
from .mapping import AUTHOR_FIELDS
from .values import Values, build


def posts_of(values: Values, layout: Layout, author: str | None) -> tuple[list[Post], dict[int, str]]:
    """Returns a post for every row, and for each row whose post is unusable, the reason."""
    handles, times = handles_of(values, author), values["created_at"]
    networks = networks_of(values, handles)
    authors = authors_of(values, handles, networks)
    texts = _texts(values, layout, networks)
    profiles = profiles_of(values, handles, times)
    has_media = values["has_media"]
    if _knows_media(values, layout):
        has_media = list(map(bool, has_media))
    posts = build(
        Post,
        id=values["id"],
        author_id=authors,
        created_at=times,
        text=texts,
        profile=[
            each if each.handle or each.name or each.followers is not None else None for each in profiles
        ],
        lang=values["lang"],
        retweet_count=values["retweet_count"],
        reply_to=values["reply_to"],
        mentions=_mentions(values, layout, texts, networks),
        hashtags=_hashtags(values, layout, texts),
        network=networks,
        has_media=has_media,
        reply_to_post=values["reply_to_post"],
        quote_of=values["quote_of"],
        client=values["client"],
        like_count=values["like_count"],
        reply_count=values["reply_count"],
        quote_count=values["quote_count"],
    )
    problems = {}
    for row, post in enumerate(posts):
        if not (post.id and post.author_id and post.created_at) or "network" in values:
            if problem := _problem(values, row, post):
                problems[row] = problem
            elif not post.id:
                post.id = derived_id(post.author_id, post.created_at, _normalised_text(post.text))
    if "reply_to_handle" in values:
        _set_replies(posts, values["reply_to_handle"])
    if "edit_ids" in values:
        _set_histories(posts, values["edit_ids"])
    return posts, problems


def add_links(posts: Sequence[Post], values: Values, layout: Layout) -> None:
    """Call this once `quote_of` is set, because the quoted post's address does not count as a link."""
    is_complete = layout.trusts_empty_cells and "links" in values
    for post, links in zip(posts, values["links"], strict=True):
        if layout.is_export and links:
            post.links = links
        elif links or (not is_complete and "://" in post.text):
            set_links(post, links or links_in(post.text))


def _normalised_text(text: str) -> str:
    """For derived ids, which must not depend on how line breaks, spaces and accents were saved."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _problem(values: Values, row: int, post: Post) -> str | None:
    """Why the row is unusable. The cell is not quoted, so that rows with one cause are counted together."""
    if cause := values.unclear("network", row):
        return f"`{values.heading('network')}`: {cause}"
    if not post.id and (cause := values.unclear("id", row)):
        remedy = ": use the original file, or --column id= to read the posts without their ids"
        return f"`{values.heading('id')}`: {cause}{remedy if isinstance(cause, Rounded) else ''}"
    if not post.created_at:
        return _why_missing(values, row, ("created_at", "id", "url"), "date")
    return None if post.author_id else _why_missing(values, row, (*AUTHOR_FIELDS, "url", "id"), "author")


def _why_missing(values: Values, row: int, sources: Sequence[str], what: str) -> str:
    name = next((name for name in sources if name in values), "text")
    return f"`{values.heading(name)}`: {values.unclear(name, row) or f'the {what} is missing'}"


def _texts(values: Values, layout: Layout, networks: Sequence[str]) -> list[str]:
    texts: list[str] = values["text"]
    if "full_text" in values:
        texts = [max(text, full, key=len) for text, full in zip(texts, values["full_text"], strict=True)]
    if layout.backslash_n:
        texts = [text.replace("\\n", "\n") for text in texts]
    if layout.has_html_entities:
        pairs = zip(texts, networks, strict=True)
        texts = [unescape(text) if "&" in text and network == "x" else text for text, network in pairs]
    return texts


def _knows_media(values: Values, layout: Layout) -> bool:
    """Whether an empty cell means that the post has no media, as opposed to unknown."""
    return (
        "has_media" in values
        and not layout.is_export
        and (layout.trusts_empty_cells or values.is_filled("has_media"))
    )


def _hashtags(values: Values, layout: Layout, texts: Sequence[str]) -> list[tuple[str, ...]]:
    if layout.trusts_empty_cells and "hashtags" in values:
        return [tags or () for tags in values["hashtags"]]
    return [tags or hashtags_in(text) for tags, text in zip(values["hashtags"], texts, strict=True)]


def _mentions(
    values: Values, layout: Layout, texts: Sequence[str], networks: Sequence[str]
) -> list[tuple[Mention, ...]]:
    in_text = not (layout.trusts_empty_cells and "mentions" in values)
    rows = zip(values["mentions"], values["mention_ids"], texts, networks, strict=True)
    mentions = []
    for listed, ids, text, network in rows:
        if listed:
            mentions.append(_listed_mentions(listed, ids, text, layout))
        else:
            mentions.append(mentions_in(text) if in_text and network == "x" else ())
    return mentions


def _listed_mentions(
    listed: Sequence[Any], ids: Sequence[Any] | None, text: str, layout: Layout
) -> tuple[Mention, ...]:
    mentions = [Mention(*each) for each in listed]
    if ids and len(ids) == len(mentions):
        for mention, account_id in zip(mentions, map(str, ids), strict=True):
            mention.handle = mention.handle or mention.account_id  # a handle of digits alone
            mention.account_id = (
                account_id if account_id.startswith("did:") else optional_id(account_id.lstrip("x"))
            )
    if layout.sorted_mentions and len(mentions) > 1:
        order = [(each.handle or "").lower() for each in mentions_in(text)]

        def place_in_text(mention: Mention) -> int:
            handle = (mention.handle or "").lower()
            return order.index(handle) if handle in order else len(order)

        mentions.sort(key=place_in_text)
    return tuple(mentions)


def _set_replies(posts: Sequence[Post], replied_to: Sequence[Any]) -> None:
    for post, accounts in zip(posts, replied_to, strict=True):
        # twint's `reply_to` also lists the author, and everyone whom the post mentions.
        others = [each for each in accounts or () if each[1] != post.author_id]
        if others and not post.reply_to:
            handle, account_id = others[0]
            if not account_id or post.text.startswith("@"):
                post.reply_to = account_id or (handle and handle_id(post.network, handle))


def _set_histories(posts: Sequence[Post], histories: Sequence[Any]) -> None:
    for post, history in zip(posts, histories, strict=True):
        if history and len(history) > 1:
            with suppress(BadRecord):
                set_history(post, list(map(str, history)))
