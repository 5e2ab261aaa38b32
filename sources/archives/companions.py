"""Reads formats that spread a post over several files: X's account download, and academictwitteR."""

import re
from collections.abc import Iterator
from itertools import count
from pathlib import PurePath

from ...core.items import Damaged, Entry
from ..formats import own_download, repairs, v2
from ..formats.records import RecordReader
from ..formats.values import UNREADABLE, Foreign, damaged
from .folders import Folder, folder_of, read_text
from .json_values import JsonValues
from .stream import CHUNK_BYTES, DamagedContainer, Stream, as_utf8

# Each file of a download is a script that assigns an array to a name.
_ASSIGNMENT = re.compile(
    rb"\s*(?:window\.YTD\.(\w+)\.part\d+|window\.(__THAR_CONFIG)|(Grailbird)\.data\.\w+) *="
)
_ASSIGNMENT_BYTES = 256
_PUBLIC_POSTS = ("tweet", "tweets", "community_tweet")
_OLDER_DOWNLOAD = "Grailbird"
_DOWNLOAD_EXTRA = re.compile(
    r"(.*[/\\]|)(?:assets[/\\].+|Your archive\.html|data[/\\](?:README\.txt|\w+_media[/\\].+))"
)
_ACADEMIC = re.compile(r"(data|users|errors)_(\d+)\.json")


def is_accessory(stream: Stream, origin: str) -> bool:
    """Whether the file is part of such a format but holds no posts, and so is skipped without a message."""
    if name := _assigned_name(stream):
        return name not in (*_PUBLIC_POSTS, _OLDER_DOWNLOAD)
    if (found := _ACADEMIC.fullmatch(PurePath(origin).name)) and found[1] != "data":
        folder = folder_of(origin)
        return folder is not None and (folder / f"data_{found[2]}.json").is_file()
    if found := _DOWNLOAD_EXTRA.fullmatch(origin):
        return folder_of(found[1] + "data/account.js") is not None
    return False


def entries_of(stream: Stream, origin: str) -> Iterator[Entry] | None:
    """Reads a file of posts in such a format. Returns None for any other file, and leaves it unread."""
    if name := _assigned_name(stream):
        return _download(as_utf8(stream), origin, name)
    found = _ACADEMIC.fullmatch(PurePath(origin).name)
    if found and b'"author_id"' in _start(stream, CHUNK_BYTES):
        folder, companion = folder_of(origin), f"users_{found[2]}.json"
        if found[1] == "data" and folder is not None and (folder / companion).is_file():
            return _academic(as_utf8(stream), origin, folder, companion)
    return None


def _start(stream: Stream, size: int) -> bytes:
    """The first bytes, without byte order marks and UTF-16's zeros, so that ASCII can be matched in them."""
    return stream.peek(size).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff")


def _assigned_name(stream: Stream) -> str | None:
    """The name that a script of X's download assigns its array to, or None for any other file."""
    if not _start(stream, 5).lstrip().startswith((b"w", b"G")):
        return None  # without waiting for more bytes from a pipe
    found = _ASSIGNMENT.match(_start(stream, _ASSIGNMENT_BYTES))
    return (found[1] or found[2] or found[3]).decode() if found else None


def _download(stream: Stream, origin: str, name: str) -> Iterator[Entry]:
    """Reads only public posts. Messages, likes and deleted posts are private, so no reject keeps them."""
    stream.unread(_array(stream.read(_ASSIGNMENT_BYTES)))
    if name == _OLDER_DOWNLOAD:
        yield from JsonValues(stream, origin, RecordReader())
    elif name not in _PUBLIC_POSTS:
        yield Entry(Foreign("a file of X's download of one's own account, but not its public posts"), origin)
    else:
        try:
            posts = _own_posts(folder_of(origin))
        except DamagedContainer as error:
            yield Entry(
                Foreign(f"X's download of one's own account, whose posts name no author: {error}"), origin
            )
        else:
            yield from JsonValues(stream, origin, posts)


def _array(script: bytes) -> bytes:
    return script.partition(b"=")[2] if _ASSIGNMENT.match(script) else script


def _own_posts(folder: Folder | None) -> own_download.OwnPosts:
    if folder is None:
        raise DamagedContainer("replay its zip file or its unpacked folder")
    account = next((each.account for each in _elements(folder, "account") if each.account), None)
    if account is None:
        raise DamagedContainer("put its account.js beside this file")
    profile = next((each.profile for each in _elements(folder, "profile")), None)
    user = own_download.author(account, profile, _listed(folder, "follower"), _listed(folder, "following"))
    return own_download.OwnPosts(
        user, filter(None, (each.note_tweet for each in _elements(folder, "note-tweet")))
    )


def _elements(folder: Folder, name: str) -> Iterator[own_download.Element]:
    for script in _parts(folder, name):
        try:
            yield from own_download.decode_elements(_array(script).rstrip(b"; \t\r\n"))
        except UNREADABLE as error:
            raise DamagedContainer(f"its {name}.js is damaged ({damaged(error).reason})") from None


def _listed(folder: Folder, name: str) -> int | None:
    """Counts the accounts in a list of followers or friends. None if the list is missing or cut short."""
    parts = [
        (part.count(b'"accountId"'), part.rstrip(b"; \t\r\n").endswith(b"]")) for part in _parts(folder, name)
    ]
    return sum(size for size, _ in parts) if parts and all(whole for _, whole in parts) else None


def _parts(folder: Folder, name: str) -> Iterator[bytes]:
    for number in count():
        script = read_text(folder, f"{name}-part{number}.js" if number else f"{name}.js")
        if script is None:
            return
        yield script


def _academic(stream: Stream, origin: str, folder: Folder, companion: str) -> Iterator[Entry]:
    """Reads academictwitteR's pair of files, which are the `data` and the `includes` of one v2 page."""
    try:
        includes = repairs.from_r(repairs.bare_lone_surrogates(read_text(folder, companion) or b""))
        page = v2.SplitPage(includes)
    except (DamagedContainer, *UNREADABLE) as error:
        reason = f"{companion} is damaged, so these posts have no profiles ({damaged(error).reason})"
        yield Entry(Damaged(reason), origin)
        page = v2.SplitPage(b"{}")
    yield from JsonValues(stream, origin, page)
