"""Bluesky's post records, and the views of posts and profiles that its public API returns."""

import re
from operator import attrgetter

import msgspec
from msgspec import field

from ...core.items import ParsedPost
from ...core.post import Mention, Post, Profile, derived_id
from .posts import hashtags_in, with_embedded
from .times import time_if_readable
from .values import PARSE_ERRORS, BadRecord, Wire, count, language

POSTS = "app.bsky.feed.post"
REPOSTS = "app.bsky.feed.repost"

_MAX_SPAN_BYTES = 256
_MAX_CLIENT_LENGTH = 100
_IN_TEXT_ORDER = attrgetter("index.byte_start")
_DID = re.compile(r"did:[a-z]+:[\w.:%-]+", re.ASCII)
_SIGNED_IN_ONLY = "!no-unauthenticated"
_GIF_HOSTS = ("https://media.tenor.com/", "https://static.klipy.com/")
_REPOST_URI = re.compile(rf"at://({_DID.pattern})/{re.escape(REPOSTS)}/[\w.:~-]+", re.ASCII)
_POST_URI = re.compile(rf"at://({_DID.pattern})/{re.escape(POSTS)}/[\w.:~-]+", re.ASCII)


class Feature(Wire):
    type: str = field(name="$type", default="")
    did: str | None = None
    tag: str | None = None
    uri: str | None = None


class Span(Wire, rename="camel"):
    byte_start: int = 0
    byte_end: int = 0


class Facet(Wire):
    index: Span = field(default_factory=Span)
    features: tuple[Feature, ...] = ()


class Reference(Wire):
    uri: str = ""


class Reply(Wire):
    parent: Reference = field(default_factory=Reference)


class Attachment(Wire):
    """A record's embed: media, a link card, a quoted post, or a quoted post with one of the first two."""

    images: tuple[Wire, ...] | None = None
    items: tuple[Wire, ...] | None = None
    video: Wire | None = None
    external: Reference | None = None
    media: "Attachment | None" = None
    record: "Attachment | None" = None
    uri: str | None = None


class Record(Wire, rename="camel"):
    text: str
    created_at: str | None = None
    langs: tuple[str, ...] | None = None
    facets: tuple[Facet, ...] | None = None
    tags: tuple[str, ...] | None = None
    reply: Reply | None = None
    embed: msgspec.Raw = msgspec.Raw()
    """Left undecoded, because clients invent shapes of their own."""
    via: object = None
    """Not in the lexicon, but where clients name themselves."""


class Repost(Wire, rename="camel"):
    subject: Reference
    created_at: str | None = None


class Verification(Wire, rename="camel"):
    verified_status: str | None = None
    trusted_verifier_status: str | None = None


class Label(Wire):
    val: str | None = None
    neg: bool | None = None


class ProfileView(Wire, rename="camel"):
    """The detailed view (getProfiles) has the counts. The author of a post view has none."""

    did: str
    handle: str | None = None
    display_name: str | None = None
    description: str | None = None
    avatar: str | None = None
    created_at: str | None = None
    followers_count: int | None = None
    follows_count: int | None = None
    posts_count: int | None = None
    website: str | None = None
    verification: Verification | None = None
    labels: tuple[Label, ...] | None = None


class Embed(Wire, rename="camel"):
    """A quoted post, or one of the wrappers around it. Other embeds have none of these fields."""

    record: "Embed | None" = None
    uri: str = ""
    author: msgspec.Raw = msgspec.Raw()
    value: msgspec.Raw = msgspec.Raw()
    indexed_at: str | None = None
    repost_count: int | None = None
    like_count: int | None = None
    reply_count: int | None = None
    quote_count: int | None = None
    embeds: "tuple[Embed, ...] | None" = None


class PostView(Wire, rename="camel"):
    uri: str
    author: ProfileView
    record: Record
    indexed_at: str | None = None
    repost_count: int | None = None
    like_count: int | None = None
    reply_count: int | None = None
    quote_count: int | None = None
    embed: Embed | None = None


class Reason(Wire, rename="camel"):
    """Why a post is in a feed. Only a repost has `by`, and older responses lack its `uri`."""

    by: ProfileView | None = None
    uri: str | None = None
    indexed_at: str | None = None


class FeedItem(Wire):
    post: PostView
    reason: Reason | None = None


decode_record = msgspec.json.Decoder(Record).decode
decode_repost = msgspec.json.Decoder(Repost).decode
_decode_attachment = msgspec.json.Decoder(Attachment | None).decode
_decode_view = msgspec.json.Decoder(PostView, strict=False).decode
_decode_feed_item = msgspec.json.Decoder(FeedItem, strict=False).decode
_decode_author = msgspec.json.Decoder(ProfileView).decode


def account_id(did: str | None) -> str:
    """Returns the DID unchanged. Raises BadRecord if it is not one."""
    if not did or not _DID.fullmatch(did):
        raise BadRecord("the account id is not a DID")
    return did


def author_of(uri: str) -> str:
    """The DID in a post's address. Raises BadRecord for any other text."""
    if match := _POST_URI.fullmatch(uri):
        return match[1]
    raise BadRecord("the post id is not the at:// address of a post")


def reposter_of(uri: str) -> str:
    """The DID in a repost's address. Raises BadRecord for any other text."""
    if match := _REPOST_URI.fullmatch(uri):
        return match[1]
    raise BadRecord("the repost id is not the at:// address of a repost")


def post(uri: str, record: Record, seen_at: int | None) -> Post:
    """Converts a post record. `seen_at` is when a server first saw it."""
    result = Post(uri, author_of(uri), _time(record.created_at, seen_at), record.text, network="bluesky")
    if record.langs:
        result.lang = language(record.langs[0])
    parent = record.reply and _POST_URI.fullmatch(record.reply.parent.uri)
    if parent:
        result.reply_to_post, result.reply_to = parent[0], parent[1]
    if isinstance(record.via, str):
        result.client = record.via.strip()[:_MAX_CLIENT_LENGTH] or None
    if record.facets or record.tags:
        _set_entities(result, record)
    result.has_media = False
    if record.embed:
        _set_attachment(result, record.embed)
    return result


def repost(uri: str, record: Repost, seen_at: int | None) -> Post | None:
    """Converts a repost record. Returns None if what was reposted is not a post."""
    original = _POST_URI.fullmatch(record.subject.uri)
    if original is None:
        return None
    result = Post(uri, reposter_of(uri), _time(record.created_at, seen_at), "", network="bluesky")
    result.retweet_of, result.mentions = original[0], (Mention(None, original[1]),)
    return result


def _time(claimed: str | None, seen_at: int | None) -> int:
    """The earlier of the two times. The client chooses `createdAt`, so it may be false or unreadable."""
    created_at = time_if_readable(claimed)
    if created_at is None or (seen_at is not None and seen_at < created_at):
        created_at = seen_at
    if created_at is None:
        raise BadRecord("the post has no usable date")
    return created_at


def _set_entities(result: Post, record: Record) -> None:
    mentions, tags, links = [], [], []
    text = record.text.encode()
    for facet in sorted(record.facets or (), key=_IN_TEXT_ORDER):
        for feature in facet.features:
            if feature.tag:
                tags.append(feature.tag)
            elif feature.did and _DID.fullmatch(feature.did):
                shown = _text_of_span(text, facet.index)
                mentions.append(Mention(shown[1:] if shown.startswith("@") else None, feature.did))
            elif feature.uri:
                links.append(feature.uri)
            elif feature.type.endswith("tag"):  # some clients mark the place and leave the tag out
                tags += hashtags_in(_text_of_span(text, facet.index))
    tags += [tag for tag in record.tags or () if tag not in tags]
    result.mentions, result.links = tuple(mentions), tuple(dict.fromkeys(links))
    result.hashtags = tuple([tag.strip().lstrip("#").lower() for tag in tags])


def _set_attachment(result: Post, embed: msgspec.Raw) -> None:
    try:
        attachment = _decode_attachment(embed)
    except PARSE_ERRORS:
        result.has_media = None
        return
    if attachment is None:
        return
    shown = attachment.media or attachment
    card = shown.external.uri if shown.external else ""
    is_gif = card.startswith(_GIF_HOSTS)
    result.has_media = bool(shown.images or shown.items or shown.video or is_gif)
    if card and not is_gif and card not in result.links:
        result.links += (card,)
    quoted = attachment.record and (attachment.record.record or attachment.record).uri
    if quoted and _POST_URI.fullmatch(quoted):
        address_end = "/post/" + quoted.rpartition("/")[2]
        result.quote_of = quoted
        result.links = tuple([link for link in result.links if not link.endswith(address_end)])


def _text_of_span(text: bytes, span: Span) -> str:
    start = max(span.byte_start, 0)
    return text[start : min(max(span.byte_end, 0), start + _MAX_SPAN_BYTES)].decode(errors="ignore")


def profile(view: ProfileView, as_of: int) -> Profile:
    """Converts a profile. The API omits `verification` and `description` when an account has none."""
    detailed, badges = view.followers_count is not None, view.verification or Verification()
    return Profile(
        as_of,
        handle=None if view.handle == "handle.invalid" else view.handle,
        name=view.display_name or ("" if detailed else None),
        followers=count(view.followers_count),
        friends=count(view.follows_count),
        verified="valid" in (badges.verified_status, badges.trusted_verifier_status),
        statuses=count(view.posts_count),
        created_at=time_if_readable(view.created_at),
        bio_length=len(view.description or "") if detailed else None,
        has_url=bool(view.website) if detailed else None,
        default_image=view.avatar is None,
        description=view.description or ("" if detailed else None),
        link=view.website or None,
        signed_in_only=any(label.val == _SIGNED_IN_ONLY and not label.neg for label in view.labels or ()),
    )


def read_view(raw: bytes) -> ParsedPost:
    return _with_quoted(_decode_view(raw))


def read_feed_item(raw: bytes) -> ParsedPost:
    """A post that is in a feed because an account reposted it becomes that repost, with the post embedded."""
    item = _decode_feed_item(raw)
    original, reason = _with_quoted(item.post), item.reason
    if not (reason and reason.by):
        return original
    reposter, created_at = account_id(reason.by.did), _time(reason.indexed_at, None)
    has_id = reason.uri and reposter_of(reason.uri) == reposter
    repost_id = reason.uri if reason.uri and has_id else derived_id("repost", reposter, original.post.id)
    result = Post(repost_id, reposter, created_at, "", profile(reason.by, created_at), network="bluesky")
    result.retweet_of, result.mentions = original.post.id, (Mention(None, original.post.author_id),)
    return with_embedded(result, [original])


def _with_quoted(view: PostView) -> ParsedPost:
    if view.embed and view.embed.record:
        return _parse_view(view, (view.embed,))
    return _parse_view(view)


def _parse_view(view: PostView, embeds: tuple[Embed, ...] = (), as_of: int | None = None) -> ParsedPost:
    result = post(view.uri, view.record, time_if_readable(view.indexed_at))
    as_of = as_of or result.created_at
    result.profile, result.retweet_count = profile(view.author, as_of), count(view.repost_count)
    result.like_count, result.reply_count = count(view.like_count), count(view.reply_count)
    result.quote_count = count(view.quote_count)
    if not embeds:
        return ParsedPost(result)
    return with_embedded(result, [_quoted(embed, as_of) for embed in embeds])


def _quoted(embed: Embed, as_of: int) -> ParsedPost | None:
    while embed.record:
        embed = embed.record
    if not embed.value:
        return None
    try:
        author, record = _decode_author(embed.author), decode_record(embed.value)
        counts = embed.repost_count, embed.like_count, embed.reply_count, embed.quote_count
        view = PostView(embed.uri, author, record, embed.indexed_at, *counts)
        return _parse_view(view, embed.embeds or (), as_of)
    except ValueError:
        return None
