"""Resolves what a person types (an id, a handle, a link or a topic's name) to what the store holds."""

import re
from collections.abc import Collection, Sequence

from ..core.errors import CredstreamError
from ..core.fields import LIVE_NETWORKS, Network
from ..core.records import Account
from ..core.sums import WHOLE_NETWORK
from ..core.topics import check_topics
from ..store.base import Store
from ..store.counters import read_sums
from ..store.info import read_info
from ..store.reading import find_account, stored_post_ids
from .filters import encodable

_X = r"(?:https?://)?(?:(?:www|mobile|m)\.)?(?:x|twitter)\.com(?:/#!)?"
_BLUESKY = r"(?:https?://)?(?:www\.)?bsky\.app/profile"
_REST = r"(?:[/?#].*)?"
_INTENT = r"intent/\w+/?\?(?:[^#]*?&)?"
_X_POST = re.compile(
    rf"{_X}/(?:(?:(\w+)/|i/web/)?status(?:es)?/|{_INTENT}(?:tweet_id|in_reply_to)=)([0-9]+)(?:[/?#&].*)?",
    re.I,
)
_BLUESKY_POST = re.compile(rf"{_BLUESKY}/([^/]+)/post/([^/?#]+){_REST}", re.IGNORECASE)
_PROFILE = re.compile(
    rf"(?:(?:{_X}/(?:i/user/|{_INTENT}user_id=)|{_BLUESKY}/)(?P<name>[^/?#&]+)"
    rf"|{_X}/(?:{_INTENT}screen_name=|(?!intent/))@?(?P<handle>[\w-]+))(?:[/?#&].*)?",
    re.IGNORECASE,
)


class NotFound(CredstreamError):
    """The store has no such account, post, story, group or topic. The API answers with status 404."""


def is_link_to_post(typed: str) -> bool:
    return any(pattern.fullmatch(typed.strip()) for pattern in (_X_POST, _BLUESKY_POST))


def find_post_id(store: Store, id_or_link: str) -> str:
    """The stored id of the post that a link leads to, or that its source gave this id."""
    return find_post_ids(store, [id_or_link])[id_or_link]


def find_post_ids(store: Store, ids_or_links: Collection[str]) -> dict[str, str]:
    """Like `find_post_id`, for many at once. An id that names no stored post is returned as it is."""
    ids = {each: _id_in(store, each) for each in ids_or_links}
    stored = stored_post_ids(store, {ids[each] for each in ids if not is_link_to_post(each)})
    return {each: ids[each] if is_link_to_post(each) else stored[ids[each]] for each in ids}


def _id_in(store: Store, id_or_link: str) -> str:
    typed = encodable(id_or_link.strip())
    if link := _BLUESKY_POST.fullmatch(typed):
        author = find_account(store, link[1])
        return f"at://{author.id if author else link[1]}/app.bsky.feed.post/{link[2]}"
    return link[2] if (link := _X_POST.fullmatch(typed)) else typed


def handle_in(typed: str) -> str:
    """The handle in a link to a post or a profile, or else the text itself without its @."""
    typed = encodable(typed.strip())
    if link := _X_POST.fullmatch(typed) or _BLUESKY_POST.fullmatch(typed):
        return "" if link[1] in (None, "i") else link[1]
    link = _PROFILE.fullmatch(typed)
    return (link["name"] or link["handle"]) if link else typed.removeprefix("@")


def require_account(store: Store, id_or_handle: str, *, public: bool = False) -> Account:
    """Finds an account by its id, its handle or a link to its profile, or raises `NotFound`."""
    link = _PROFILE.fullmatch(id_or_handle.strip())
    account = find_account(store, (link["name"] or f"@{link['handle']}") if link else id_or_handle)
    if account is None or not account.is_shown or (public and account.signed_in_only):
        raise NotFound(f"The store has no post by an account with the id or handle {id_or_handle!r}.")
    return account


def posts_by_topic(store: Store) -> dict[str, int]:
    """The number of posts, on all networks together, of every topic that is defined or has posts."""
    posts = {topic.name: 0 for topic in read_info(store).topics}
    for (_, name), sums in read_sums(store).items():
        if name != WHOLE_NETWORK and sums.posts:
            posts[name] = posts.get(name, 0) + sums.posts
    return dict(sorted(posts.items()))


def require_topics(store: Store, names: Sequence[str]) -> None:
    """Raises `NotFound` for an unknown topic, so that a misspelling does not look like an empty topic."""
    known = posts_by_topic(store) if names else {}
    for name in names:
        if name not in known:
            others = f"It has {', '.join(known)}." if known else "It has none yet."
            raise NotFound(f"The store has no topic {name!r}. {others}")


def require_network(store: Store, name: Network | None) -> None:
    """Raises `NotFound` for a network that has no live source and no stored post."""
    if name and name not in LIVE_NETWORKS:
        known = sorted({network for (network, _), sums in read_sums(store).items() if sums.posts})
        if name not in known:
            raise NotFound(f"The store has no post on {name!r}. It has {', '.join(known) or 'none yet'}.")


def topic_names(store: Store, specs: Sequence[str]) -> tuple[str, ...]:
    """The names in `--topic` values. NAME=TERMS is accepted too, as `replay` reads the same setting."""
    names = tuple(spec.partition("=")[0].strip() for spec in specs)
    require_topics(store, names)
    check_topics(specs, read_info(store).topics)
    return names


def stored_posts(store: Store) -> int:
    return sum(sums.posts for (_, name), sums in read_sums(store).items() if name == WHOLE_NETWORK)
