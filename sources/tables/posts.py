"""Builds a post from each row's values, with its author and what it refers to, or says what the row lacks."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import compress, count
from typing import Any

from ...core.fields import LIVE_NETWORKS, Network
from ...core.items import Damaged, ParsedPost
from ...core.merging import original_id
from ...core.post import UNKNOWN_POST, Mention, OwnColumn, Post, Profile, derived_id, handle_id, stored_id
from ..formats.networks import Address, address_of, stored_account_id
from ..formats.posts import (
    Markup,
    copy_content,
    drop_copy,
    hashtags_in,
    is_html,
    links_in,
    mentions_in,
    parse_html,
    set_history,
    set_links,
    set_original,
    with_embedded,
)
from ..formats.values import BadRecord, badge, is_default_image, optional_id, unescape
from .columns import is_placeholder
from .ids import Rounded, is_rounded_from
from .mapping import AUTHOR_FIELDS, ColumnMapping
from .rows import MISSING
from .settings import Layout
from .values import Values, build

_RETWEET = re.compile(r"RT @(\w{1,20}):", re.ASCII)
_REDDIT_KIND = re.compile(r"^t[13]_")
"""Reddit puts this before the id of a comment or a submission where another refers to it."""
_WEB = "web"
_MENTION_LIKE_X = ("x", "truthsocial", "gab", "gettr")
_MAX_ADDRESS = 1024
_handle_id = lru_cache(maxsize=4096)(handle_id)


def posts_with_references(
    values: Values, layout: Layout, author: str | None
) -> tuple[list[Post], dict[int, str]]:
    """A post for each row, with its links and the ids that it refers to, and why rows are unusable."""
    posts, problems = _build_posts(values, layout, author)
    _set_references(posts, values)
    _add_links(posts, values, layout)
    return posts, problems


def parse_rows(
    values: Values, layout: Layout, author: str | None, read_at: int
) -> list[ParsedPost | Damaged]:
    """The finished item for each row: its post with any posts that it embeds, or why it is unusable."""
    posts, problems = posts_with_references(values, layout, author)
    _set_retweets(posts, values, layout)
    _set_stored_ids(posts, values)
    _set_own_columns(posts, values, read_at)
    items: list[ParsedPost | Damaged] = list(map(ParsedPost, posts))
    if "topics" in values:
        for row, topics in enumerate(values["topics"]):
            items[row] = ParsedPost(posts[row], topics=tuple(map(str, topics or ())))
    retweeted, quoted = (
        _embedded_posts(values, layout, "retweeted"),
        _embedded_posts(values, layout, "quoted"),
    )
    for row in retweeted.keys() | quoted.keys():
        post = posts[row]
        original = retweeted.get(row)
        if original:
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


def _set_references(posts: Sequence[Post], values: Values) -> None:
    for row in _filled_rows(values["retweet_of"]):
        posts[row].retweet_of = values["retweet_of"][row]
    for row in _filled_rows(values["retweeted.url"]):
        posts[row].retweet_of = posts[row].retweet_of or values["retweeted.url"][row].post_id
    for row in _filled_rows(values["quoted.url"]):
        posts[row].quote_of = posts[row].quote_of or values["quoted.url"][row].post_id
    if "parent" in values or "parent_url" in values:
        _set_parents(posts, values)
    for row, kind, post_id in _typed_references(values):
        post = posts[row]
        if kind == "retweeted":
            post.retweet_of = post_id or post.retweet_of or UNKNOWN_POST
        elif kind == "quoted":
            post.quote_of = post_id or post.quote_of
        elif kind == "replied_to":
            post.reply_to_post = post.reply_to_post or post_id


def _filled_rows(column: Sequence[Any]) -> Iterator[int]:
    """The numbers of the rows that have a value. Most columns of references are nearly empty."""
    return compress(count(), column)


def _set_parents(posts: Sequence[Post], values: Values) -> None:
    """A `parent` is what a row retweets or answers. Some tools give a post without one as its own parent."""
    for row, post in enumerate(posts):
        address, kinds = values["parent_url"][row], values["type"][row] or ()
        parent = values["parent"][row] or (address and address.post_id)
        if not parent or parent == post.id:
            continue
        if values["is_retweet"][row] or "retweeted" in kinds or _RETWEET.match(post.text):
            post.retweet_of = post.retweet_of or parent
        elif "quoted" in kinds:
            post.quote_of = post.quote_of or parent
        elif kinds or post.network != "x" or post.text.startswith("@"):
            post.reply_to_post = post.reply_to_post or parent


def _set_stored_ids(posts: Sequence[Post], values: Values) -> None:
    """Puts the network before every id that needs it. Until now, ids were as the table gives them."""
    if not values.has_text_ids and all(post.network == "x" for post in posts):
        return
    for row, post in enumerate(posts):
        network, address = post.network, values["url"][row]
        if not (post.id and post.author_id):
            continue
        chat = None
        if network == "telegram":
            chat = (address and address.chat) or values["chat"][row] or post.author_id
        site = _site_of(address, network)
        for name in ("id", "retweet_of", "reply_to_post", "quote_of"):
            given = getattr(post, name)
            if given and given != UNKNOWN_POST:
                if network == "reddit" and not _REDDIT_KIND.match(values["id"][row] or ""):
                    given = _REDDIT_KIND.sub("", given)
                setattr(post, name, stored_id(network, given, chat or (site if network == _WEB else None)))
        post.author_id = stored_account_id(network, post.author_id, site)
        post.reply_to = post.reply_to and stored_account_id(network, post.reply_to, site)
        mentions = []
        for each in post.mentions:
            account_id = each.account_id and stored_account_id(network, each.account_id, site)
            mentions.append(Mention(each.handle, account_id))
        post.mentions = tuple(mentions)


def _site_of(address: Address | None, network: Network) -> str | None:
    """The site that an account's name belongs to, on a network of many sites."""
    return address.site if address and network in ("mastodon", _WEB) else None


def _set_own_columns(posts: Sequence[Post], values: Values, read_at: int) -> None:
    for name, cells in values.own_cells().items():
        for post, cell in zip(posts, cells, strict=True):
            post.own_columns += (OwnColumn(name, cell, read_at),)


def _typed_references(values: Values) -> Iterator[tuple[int, object, str | None]]:
    """Yields a row, a type and an id, from API v2's lists or from a column of types beside one of ids."""
    for row in _filled_rows(values["references"]):
        for each in values["references"][row]:
            if isinstance(each, dict):
                yield row, each.get("type"), optional_id(str(each.get("id")))
    for row in _filled_rows(values["type"]):
        kinds, ids = values["type"][row], values["referenced_id"][row] or ()
        for at, kind in enumerate(kinds):
            yield row, kind, optional_id(str(ids[at])) if len(ids) == len(kinds) else None


def _set_retweets(posts: Sequence[Post], values: Values, layout: Layout) -> None:
    # Scripts often fill `is_retweet` from a field that means something else, so it cannot overrule `RT @`.
    trusts_text = not (
        layout.trusts_empty_cells or values.is_filled("retweet_of") or values.is_filled("references")
    )
    flags, original_ids = values["is_retweet"], values.cells("retweet_of")
    for row, post in enumerate(posts):
        prefix = _RETWEET.match(post.text)
        has_damaged_id = original_ids[row] not in MISSING and values.error("retweet_of", row)
        reads_as_retweet = prefix and trusts_text and post.network in LIVE_NETWORKS
        if post.retweet_of or flags[row] or has_damaged_id or reads_as_retweet:
            author_id = _of_original(values, "author_id", row)
            handle = _of_original(values, "handle", row) or (prefix[1] if prefix else None)
            if not (author_id or handle or values["mentions"][row]):
                post.mentions = ()  # or the first mention would be taken for the original's author
            set_original(post, post.retweet_of or UNKNOWN_POST, author_id, handle)
            if post.retweet_of == UNKNOWN_POST and handle and post.network == "x":
                post.retweet_of = original_id(handle, post.text[prefix.end() if prefix else 0 :])


def _of_original(values: Values, name: str, row: int) -> Any:
    return values[f"retweeted.{name}"][row] or values[f"referenced.{name}"][row]


def _embedded_posts(values: Values, layout: Layout, role: str) -> dict[int, ParsedPost]:
    """By row, the retweeted or quoted post that it holds in full. An incomplete one is just left out."""
    if f"{role}.text" not in values:
        return {}
    rows = [row for row, text in enumerate(values.cells(f"{role}.text")) if text not in MISSING]
    if not rows:
        return {}
    inner = values.embedded(role, rows)
    posts, problems = _build_posts(inner, layout, None)
    _add_links(posts, inner, layout)
    _set_stored_ids(posts, inner)
    embedded = {}
    for at, (row, post) in enumerate(zip(rows, posts, strict=True)):
        if at not in problems and inner["id"][at]:
            if post.profile:
                post.profile.as_of = values["created_at"][row]
            embedded[row] = ParsedPost(post)
    return embedded


def _build_posts(values: Values, layout: Layout, author: str | None) -> tuple[list[Post], dict[int, str]]:
    """Returns a post for every row, and for each row whose post is unusable, the reason."""
    handles, times = handles_of(values, author), values["created_at"]
    networks = networks_of(values, handles)
    authors = _authors_of(values, handles, networks)
    texts = _texts(values, layout, networks)
    markups = _markups(values, networks)
    for row, markup in markups.items():
        texts[row] = markup.text
    if "title" in values:
        texts = list(map(_with_title, texts, values["title"], networks))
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
    if "promoted" in values:
        for post, is_promoted in zip(posts, values["promoted"], strict=True):
            post.promoted = bool(is_promoted)
    if values.mapping.style.on_other_network:
        _set_other_networks_fields(posts, values, markups)
    problems = {}
    for row, post in enumerate(posts):
        if not (post.id and post.author_id and post.created_at) or "network" in values:
            if problem := _problem(values, row, post):
                problems[row] = problem
            elif not post.id:
                post.id = _derived_post_id(post)
    if "reply_to_handle" in values:
        _set_replies(posts, values["reply_to_handle"])
    if "edit_ids" in values:
        _set_histories(posts, values["edit_ids"])
    return posts, problems


def _add_links(posts: Sequence[Post], values: Values, layout: Layout) -> None:
    """Call this once `quote_of` is set, because the quoted post's address does not count as a link."""
    is_complete = layout.trusts_empty_cells and "links" in values
    listed = values["links"]
    if "other_links" in values:
        listed = [links or others for links, others in zip(listed, values["other_links"], strict=True)]
    for post, links in zip(posts, listed, strict=True):
        if layout.is_export and links:
            post.links = links
        elif links or (not is_complete and not post.links and "://" in post.text):
            set_links(post, links or links_in(post.text))
        if post.network == "reddit" and not post.address:
            post.address = next((link for link in post.links if _is_own_address(link, post)), None)
        if post.address in post.links:  # Reddit gives a post without a link its own address.
            post.links = tuple(link for link in post.links if link != post.address)


def _is_own_address(link: str, post: Post) -> bool:
    address = address_of(link) if len(link) <= _MAX_ADDRESS else None
    return address is not None and (address.network, address.post_id) == (post.network, post.id)


def _derived_post_id(post: Post) -> str:
    author = post.author_id if post.network in LIVE_NETWORKS else stored_id(post.network, post.author_id)
    return derived_id(author, post.created_at, _normalised_text(post.text) or post.address or "")


def _markups(values: Values, networks: Sequence[Network]) -> dict[int, Markup]:
    """By row, the texts that are HTML. On X and Bluesky, a tag is something that the author typed."""
    style = values.mapping.style
    if not style.on_other_network or style.is_export:
        return {}
    markups = {}
    for row, text in enumerate(values["text"]):
        if networks[row] not in LIVE_NETWORKS and is_html(text or ""):
            markups[row] = parse_html(text)
    return markups


def _with_title(text: str, title: str | None, network: Network) -> str:
    if not title or network in LIVE_NETWORKS or title.rstrip(".…") in text:
        return text
    return unescape(title) if text in MISSING or is_placeholder(text) else f"{unescape(title)}\n\n{text}"


def _set_other_networks_fields(posts: Sequence[Post], values: Values, markups: dict[int, Markup]) -> None:
    for post, address in zip(posts, values["url"], strict=True):
        if address and address.url and post.network not in LIVE_NETWORKS and len(address.url) <= _MAX_ADDRESS:
            post.address = address.url
    for row, markup in markups.items():
        post = posts[row]
        post.links = tuple(dict.fromkeys(markup.links))
        if not post.mentions:
            is_by_site = post.network == "mastodon" and "author_id" not in values
            post.mentions = tuple(
                Mention(name, handle_id(post.network, f"{name}@{site}") if is_by_site else None)
                for name, site in markup.mentioned
            )


def _normalised_text(text: str) -> str:
    """For derived ids, which must not depend on how line breaks, spaces and accents were saved."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _problem(values: Values, row: int, post: Post) -> str | None:
    """Why the row is unusable. The cell is not quoted, so that rows with one cause are counted together."""
    if cause := values.error("network", row):
        return f"`{values.heading('network')}`: {cause}"
    cause = values.error("id", row)
    if cause and not post.id:
        remedy = ": use the original file, or --column id= to read the posts without their ids"
        return f"`{values.heading('id')}`: {cause}{remedy if isinstance(cause, Rounded) else ''}"
    if not post.created_at:
        return _why_missing(values, row, ("created_at", "id", "url"), "date")
    return None if post.author_id else _why_missing(values, row, (*AUTHOR_FIELDS, "url", "id"), "author")


def _why_missing(values: Values, row: int, sources: Sequence[str], what: str) -> str:
    name = next((name for name in sources if name in values), "text")
    return f"`{values.heading(name)}`: {values.error(name, row) or f'the {what} is missing'}"


def _texts(values: Values, layout: Layout, networks: Sequence[str]) -> list[str]:
    texts: list[str] = list(values["text"]) if "text" in values else [""] * values.size
    if "full_text" in values:
        texts = [max(text, full, key=len) for text, full in zip(texts, values["full_text"], strict=True)]
    if layout.backslash_n:
        texts = [text.replace("\\n", "\n") for text in texts]
    if layout.has_html_entities:
        pairs = zip(texts, networks, strict=True)
        texts = [unescape(text) if "&" in text and network != "bluesky" else text for text, network in pairs]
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
            mentions.append(mentions_in(text) if in_text and network in _MENTION_LIKE_X else ())
    return mentions


def _listed_mentions(
    listed: Sequence[Any], ids: Sequence[Any] | None, text: str, layout: Layout
) -> tuple[Mention, ...]:
    mentions = [Mention(*each) for each in listed]
    if ids and len(ids) == len(mentions):
        for mention, account_id in zip(mentions, map(str, ids), strict=True):
            mention.handle = mention.handle or mention.account_id  # a handle of digits alone
            is_did = account_id.startswith("did:")
            mention.account_id = account_id if is_did else optional_id(account_id.lstrip("x"))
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


_PROFILE_PAGES = ("//t.co/", "//twitter.com/", "//x.com/", "//bsky.app/profile/")
"""A profile's link is ignored if it is shortened, or only the address of the profile itself."""


def handles_of(values: Values, default: str | None) -> list[str | None]:
    """From the handle's column or the post's address. `default` is --author, for a table without authors."""
    handles = values["handle"]
    if all(handles):
        return handles
    if "url" in values:
        handles = list(handles)
        has_authors = any(name in values for name in AUTHOR_FIELDS)
        for row, address in enumerate(values["url"]):
            if address and not handles[row]:
                # Where no column names an author, a channel writes its own posts.
                handles[row] = address.handle if has_authors else address.handle or address.chat
    if default and not any(name in values for name in ("author_id", "author_key", "name")):
        handles = [own or default.lstrip("@") for own in handles]
    return handles


def networks_of(values: Values, handles: Sequence[str | None]) -> list[Network]:
    """From the row's address or its column of networks, or else the table's. The default is X or Bluesky."""
    mapping = values.mapping
    if mapping.style.on_other_network or mapping.network:
        return [
            _network_of(address, named, mapping)
            for address, named in zip(values["url"], values["network"], strict=True)
        ]
    if "network" not in values and "".join(filter(None, values["id"])).isdigit() and all(values["id"]):
        return ["x"] * values.size
    has_bluesky = any(address and address.network == "bluesky" for address in values["url"])
    has_bluesky = has_bluesky or any(handle and handle.endswith(".bsky.social") for handle in handles)
    networks = []
    rows = zip(values["id"], values["author_id"], values["network"], handles, strict=True)
    for post_id, author_id, named, handle in rows:
        networks.append(named or _x_or_bluesky(author_id or post_id, has_bluesky and "." in (handle or "")))
    return networks


def _network_of(address: Address | None, named: Network | None, mapping: ColumnMapping) -> Network:
    if address and not address.site:
        return address.network
    if named:
        return named
    if mapping.network and (mapping.is_network_given or not address):
        return mapping.network
    if not address:
        return "x"
    return _WEB if mapping.has_many_sites and not address.is_post else address.network


def _x_or_bluesky(some_id: str | None, has_bluesky_handle: bool) -> Network:
    if some_id and some_id.isdigit():
        return "x"
    return "bluesky" if has_bluesky_handle or (some_id or "").startswith(("did:", "at://")) else "x"


def _authors_of(
    values: Values, handles: Sequence[str | None], networks: Sequence[Network]
) -> list[str | None]:
    """The account id of each row: the real one if the row has it, and otherwise a derived one."""
    return [
        author_id or _author_without_id(values, row, handles[row], networks[row])
        for row, author_id in enumerate(values["author_id"])
    ]


def _author_without_id(values: Values, row: int, handle: str | None, network: Network) -> str | None:
    if network == "bluesky" and (values["id"][row] or "").startswith("at://"):
        return str(values["id"][row].split("/")[2])
    address = values["url"][row]
    if address and address.author_id and is_rounded_from(values.cells("author_id")[row], address.author_id):
        return str(address.author_id)
    site = _site_of(address, network)
    if handle and site and "@" not in handle:
        handle = f"{address.handle or handle}@{site}"
    if handle:
        return _handle_id(network, handle)
    if key := values["author_key"][row]:
        return derived_id(network, "key", _composed(key))
    name = values["name"][row] or values.cells("handle")[row].strip()
    if name:
        # Names are not unique. The day of an account's creation tells namesakes apart, or else its profile.
        created = values["account_created_at"][row] or values.cells("account_created_at")[row]
        profile = _composed(values["description"][row]), _composed(values["location"][row])
        return derived_id(site or network, _composed(name), created or profile)
    return None


def _composed(text: str | None) -> str | None:
    """macOS saves an accent apart from its letter, which must not change a derived id."""
    return text and unicodedata.normalize("NFC", text)


def profiles_of(values: Values, handles: Sequence[str | None], times: Sequence[Any]) -> list[Profile]:
    descriptions, links = _or_empty(values, "description"), _or_empty(values, "profile_link")
    verified = values["verified"]
    if "verified_type" in values or "blue" in values:
        verified = list(map(badge, verified, values["verified_type"], values["blue"]))
    return build(
        Profile,
        as_of=times,
        handle=handles,
        name=values["name"],
        followers=values["followers"],
        friends=values["friends"],
        verified=verified,
        statuses=values["statuses"],
        favourites=values["favourites"],
        listed=values["listed"],
        created_at=values["account_created_at"],
        bio_length=[
            length if text is None else len(text)
            for text, length in zip(descriptions, values["bio_length"], strict=True)
        ],
        has_url=_are_filled(links),
        has_location=_are_filled(_or_empty(values, "location")),
        default_image=[
            is_default_image(image) if flag is None else flag
            for flag, image in zip(values["default_image"], values["profile_image"], strict=True)
        ],
        description=descriptions,
        link=[_expanded(each[0]) if each else None for each in links],
    )


def _or_empty(values: Values, name: str) -> list[Any]:
    """Gives "" where the profile has no such value, and None where the row has no profile at all."""
    if name not in values:
        return values[name]
    if "followers" not in values:
        return [each or "" for each in values[name]]
    pairs = zip(values[name], values["followers"], strict=True)
    return [each or (None if followers is None else "") for each, followers in pairs]


def _are_filled(cells: Iterable[Any]) -> list[bool | None]:
    return [None if each is None else bool(each) for each in cells]


def _expanded(link: str) -> str | None:
    return None if link.partition(":")[2].startswith(_PROFILE_PAGES) else link
