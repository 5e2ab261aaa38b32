"""The rules for edits, links, retweets and embedded posts, which are the same in every format."""

import re
from collections.abc import Iterable, Sequence

from ...core.items import Delivery, Item
from ...core.post import Mention, Post
from .values import WireId, optional_id, x_id

Page = list[tuple[Item, bytes]]
"""The items of a record that holds several, each with bytes that can be read again by themselves."""

_X_POST = re.compile(
    r"https?://(?:\w+\.)?(?:twitter|x)\.com/(?:#!/)?(\w+|i/web)/status(?:es)?/(\d+)(/(?:photo|video)/)?"
)


def first_id(own_id: WireId, history: Sequence[WireId]) -> str:
    """The id that an edited post is known by."""
    return x_id(history[0] if own_id in history else own_id)


def set_history(post: Post, history: Sequence[WireId]) -> None:
    versions = [x_id(version) for version in history]
    if post.id in versions:
        post.edit = versions.index(post.id)
        post.id, post.later_ids = versions[0], tuple(versions[1:])


def set_links(post: Post, addresses: Iterable[str | None]) -> None:
    """Sets a post's links, without the addresses of its own media, its quoted post and its own whole text.

    Call this once `quote_of` and `has_media` are set.
    """
    links: dict[str, None] = {}
    for address in addresses:
        if not address:
            continue
        if found := "/status" in address and _X_POST.match(address):
            where, post_id, media = found.groups()
            if media:
                post.has_media = True
            elif where == "i/web" and post_id == post.id:  # the text was cut, and any media went with it
                post.has_media = post.has_media or None
            if media or post_id in (post.quote_of, post.id):
                continue
        links[address] = None
    post.links = tuple(links)


def copy_content(retweet: Post, original: Post) -> None:
    """Copies content to a retweet whose original will not be stored, because it came without a profile."""
    retweet.text, retweet.links, retweet.hashtags = original.text, original.links, original.hashtags
    retweet.has_media, retweet.quote_of = original.has_media, original.quote_of


def drop_copy(retweet: Post) -> None:
    """Clears what a retweet repeats of its embedded original, since formats differ in how much that is."""
    retweet.links, retweet.has_media, retweet.quote_of = (), None, None


def set_original(post: Post, original_id: str, author_id: str | None, handle: str | None) -> None:
    """Makes the post a retweet. Its first mention becomes the original's author, as far as that is known."""
    post.retweet_of, post.retweet_count = original_id, None
    post.like_count = post.reply_count = post.quote_count = None
    if not (author_id or handle):
        return
    first = post.mentions[0] if post.mentions else Mention(None)
    same_handle = handle and first.handle and handle.lower() == first.handle.lower()
    if same_handle or (author_id and author_id == first.account_id):
        first.account_id = author_id or first.account_id
    elif post.mentions and post.text.startswith(f"RT @{first.handle}:"):  # renamed since, or not resolved
        post.mentions = (Mention(handle or first.handle, author_id or first.account_id), *post.mentions[1:])
    else:
        post.mentions = (Mention(handle, author_id), *post.mentions)


def named(handles: Sequence[str], ids: Sequence[str]) -> tuple[Mention, ...]:
    """Mentions from two parallel lists. If their lengths differ, the ids cannot be trusted to line up."""
    if len(ids) != len(handles):
        return tuple([Mention(handle) for handle in handles])
    return tuple([Mention(handle, optional_id(id_)) for handle, id_ in zip(handles, ids, strict=True)])


def with_embedded(post: Post, inner: Iterable[Delivery | None]) -> Delivery:
    """Returns the post with those of its retweeted and quoted posts, at any depth, that have a profile."""
    embedded: dict[str, Post] = {}
    for delivery in inner:
        if delivery:
            for each in (delivery.post, *delivery.embedded):
                if each.profile and each.id != post.id:
                    embedded.setdefault(each.id, each)
    return Delivery(post, tuple(embedded.values()))
