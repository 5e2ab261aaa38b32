"""Statuses of Mastodon's API, which Truth Social and Gab also use."""

from urllib.parse import urlsplit

import msgspec

from ...core.fields import Network
from ...core.items import ParsedPost
from ...core.post import Mention, Post, Profile, stored_id
from .networks import stored_account_id
from .posts import hashtags_in, parse_html, with_embedded
from .times import WireTime, read_time, time_if_readable
from .values import BadRecord, Wire, count, language

_NETWORKS = {"truthsocial.com": "truthsocial", "gab.com": "gab"}


class Account(Wire):
    """A status's author, or with fewer fields, an account that it mentions."""

    id: str | int
    acct: str | None = None
    username: str | None = None
    url: str | None = None
    display_name: str | None = None
    note: str | None = None
    avatar: str | None = None
    website: str | None = None
    created_at: WireTime = None
    followers_count: int | None = None
    following_count: int | None = None
    statuses_count: int | None = None
    verified: bool | None = None


class Named(Wire):
    """A hashtag, a link card or a client."""

    name: str | None = None
    url: str | None = None


class Quote(Wire):
    """Truth Social gives the quoted status itself, and Mastodon wraps it."""

    id: str | int | None = None
    quoted_status: "Quote | None" = None


class Status(Wire):
    id: str | int
    account: Account
    created_at: WireTime
    content: str | None
    spoiler_text: str | None = None
    url: str | None = None
    language: str | None = None
    edited_at: WireTime = None
    in_reply_to_id: str | int | None = None
    in_reply_to_account_id: str | int | None = None
    replies_count: int | None = None
    reblogs_count: int | None = None
    favourites_count: int | None = None
    quotes_count: int | None = None
    reblog: "Status | None" = None
    quote: Quote | None = None
    application: Named | None = None
    card: Named | None = None
    media_attachments: tuple[Wire, ...] | None = None
    mentions: tuple[Account, ...] | None = None
    tags: tuple[Named, ...] | None = None
    sponsored: bool | None = None


_decode = msgspec.json.Decoder(Status, strict=False).decode


def read(raw: bytes) -> ParsedPost:
    status = _decode(raw)
    network = _NETWORKS.get(_server(status.account.url or status.url), "mastodon")
    post = _post(status, network, None)
    if not status.reblog:
        return ParsedPost(post)
    original = _post(status.reblog, network, post.created_at)
    boost = Post(post.id, post.author_id, post.created_at, "", post.profile, network=network)
    boost.retweet_of, boost.mentions = original.id, (_mention(status.reblog.account, network),)
    return with_embedded(boost, [ParsedPost(original)])


def _post(status: Status, network: Network, as_of: int | None) -> Post:
    created_at, markup = read_time(status.created_at), parse_html(status.content or "")
    if status.id == "" or status.account.id == "":
        raise BadRecord("the id of the post or of its account is missing")
    text = f"{status.spoiler_text}\n\n{markup.text}" if status.spoiler_text else markup.text
    card = status.card.url if status.card else None
    post = Post(
        stored_id(network, str(status.id)),
        _account_id(status.account, network),
        created_at,
        text,
        _profile(status.account, as_of or created_at),
        language(status.language),
        retweet_count=count(status.reblogs_count),
        mentions=tuple([_mention(each, network) for each in status.mentions or ()]),
        hashtags=tuple([tag.name.lower() for tag in status.tags or () if tag.name]) or hashtags_in(text),
        edit=time_if_readable(status.edited_at) or 0,
        network=network,
        links=tuple(dict.fromkeys(markup.links or filter(None, [card]))),
        has_media=None if status.media_attachments is None else bool(status.media_attachments),
        client=status.application.name if status.application else None,
        like_count=count(status.favourites_count),
        reply_count=count(status.replies_count),
        quote_count=count(status.quotes_count),
        address=status.url if _server(status.url) else None,
        promoted=bool(status.sponsored),
    )
    _set_references(post, status)
    return post


def _set_references(post: Post, status: Status) -> None:
    if status.in_reply_to_id:
        post.reply_to_post = stored_id(post.network, str(status.in_reply_to_id))
    for account in (status.account, *(status.mentions or ())):
        if str(account.id) == str(status.in_reply_to_account_id):
            post.reply_to = _account_id(account, post.network)
    quoted = status.quote and (status.quote.quoted_status or status.quote).id
    if quoted:
        post.quote_of = stored_id(post.network, str(quoted))


def _profile(account: Account, as_of: int) -> Profile:
    description = None if account.note is None else parse_html(account.note).text
    return Profile(
        as_of,
        handle=account.acct or account.username,
        name=account.display_name,
        followers=count(account.followers_count),
        friends=count(account.following_count),
        verified=account.verified,
        statuses=count(account.statuses_count),
        created_at=time_if_readable(account.created_at),
        bio_length=None if description is None else len(description),
        has_url=None if account.website is None else bool(account.website),
        default_image=account.avatar.endswith("/missing.png") if account.avatar else None,
        description=description,
        link=account.website or None,
    )


def _mention(account: Account, network: Network) -> Mention:
    return Mention(account.acct or account.username, _account_id(account, network))


def _account_id(account: Account, network: Network) -> str:
    server = _server(account.url) if network == "mastodon" else None
    return stored_account_id(network, str(account.id), server)


def _server(url: str | None) -> str:
    """The host of a web address. Empty for anything else."""
    if url and url.startswith(("https://", "http://")):
        return urlsplit(url).hostname or ""
    return ""
