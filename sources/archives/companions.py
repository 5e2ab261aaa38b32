"""Reads formats that spread a post over several files: X's account download, and academictwitteR.

A companion is a file that holds no posts but completes those of another, such as a download's `account.js`.
"""

import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from pathlib import Path, PurePath

from ...core.items import Damaged, Entry
from ..formats import own_download, repairs, v2
from ..formats.records import RecordReader
from ..formats.values import PARSE_ERRORS, Unrecognised, damaged
from .json_values import JsonSplitter
from .stream import CHUNK_BYTES, MAX_COMPANION_BYTES, MIB, DamagedContainer, Stream, as_utf8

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

Folder = Path | zipfile.Path


def is_companion(stream: Stream, origin: str) -> bool:
    """Whether the file is part of such a format but holds no posts, and so is skipped without a message."""
    if name := _assigned_name(stream):
        return name not in (*_PUBLIC_POSTS, _OLDER_DOWNLOAD)
    found = _ACADEMIC.fullmatch(PurePath(origin).name)
    if found and found[1] != "data":
        folder = _folder_of(origin)
        return folder is not None and (folder / f"data_{found[2]}.json").is_file()
    if found := _DOWNLOAD_EXTRA.fullmatch(origin):
        return _folder_of(found[1] + "data/account.js") is not None
    return False


def read_with_companions(stream: Stream, origin: str) -> Iterator[Entry] | None:
    """Reads a file of posts in such a format. Returns None for any other file, and leaves it unread."""
    if name := _assigned_name(stream):
        return _read_download(as_utf8(stream), origin, name)
    found = _ACADEMIC.fullmatch(PurePath(origin).name)
    if found and b'"author_id"' in _ascii_start(stream, CHUNK_BYTES):
        folder, companion = _folder_of(origin), f"users_{found[2]}.json"
        if found[1] == "data" and folder is not None and (folder / companion).is_file():
            return _read_academic(as_utf8(stream), origin, folder, companion)
    return None


def _ascii_start(stream: Stream, size: int) -> bytes:
    """The first bytes, without byte order marks and UTF-16's zeros, so that ASCII can be matched in them."""
    return stream.peek(size).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff")


def _assigned_name(stream: Stream) -> str | None:
    """The name that a script of X's download assigns its array to, or None for any other file."""
    if not _ascii_start(stream, 5).lstrip().startswith((b"w", b"G")):
        return None  # without waiting for more bytes from a pipe
    found = _ASSIGNMENT.match(_ascii_start(stream, _ASSIGNMENT_BYTES))
    return (found[1] or found[2] or found[3]).decode() if found else None


def _read_download(stream: Stream, origin: str, name: str) -> Iterator[Entry]:
    """Reads only public posts. Messages, likes and deleted posts are private, so no reject keeps them."""
    stream.unread(_without_assignment(stream.read(_ASSIGNMENT_BYTES)))
    if name == _OLDER_DOWNLOAD:
        yield from JsonSplitter(stream, origin, RecordReader())
    elif name not in _PUBLIC_POSTS:
        yield Entry(
            Unrecognised("a file of X's download of one's own account, but not its public posts"), origin
        )
    else:
        try:
            posts = _own_posts(_folder_of(origin))
        except DamagedContainer as error:
            what = f"X's download of one's own account, whose posts name no author: {error}"
            yield Entry(Unrecognised(what), origin)
        else:
            yield from JsonSplitter(stream, origin, posts)


def _without_assignment(script: bytes) -> bytes:
    return script.partition(b"=")[2] if _ASSIGNMENT.match(script) else script


def _own_posts(folder: Folder | None) -> own_download.OwnPosts:
    """Makes the reader of a download's posts from its companions. Raises DamagedContainer."""
    if folder is None:
        raise DamagedContainer("replay its zip file or its unpacked folder")
    account = next((each.account for each in _read_elements(folder, "account") if each.account), None)
    if account is None:
        raise DamagedContainer("put its account.js beside this file")
    profile = next((each.profile for each in _read_elements(folder, "profile")), None)
    followers, friends = _count_accounts(folder, "follower"), _count_accounts(folder, "following")
    notes = [each.note_tweet for each in _read_elements(folder, "note-tweet") if each.note_tweet]
    return own_download.OwnPosts(own_download.author(account, profile, followers, friends), notes)


def _read_elements(folder: Folder, name: str) -> Iterator[own_download.Element]:
    for script in _scripts(folder, name):
        try:
            yield from own_download.decode_elements(_without_assignment(script).rstrip(b"; \t\r\n"))
        except PARSE_ERRORS as error:
            raise DamagedContainer(f"its {name}.js is damaged ({damaged(error).reason})") from None


def _count_accounts(folder: Folder, name: str) -> int | None:
    """Counts the accounts in a list of followers or friends. None if the list is missing or cut short."""
    counts, is_whole = [], True
    for script in _scripts(folder, name):
        counts.append(script.count(b'"accountId"'))
        is_whole &= script.rstrip(b"; \t\r\n").endswith(b"]")
    return sum(counts) if counts and is_whole else None


def _scripts(folder: Folder, name: str) -> Iterator[bytes]:
    """Yields the parts of one of a download's lists: `name.js`, `name-part1.js` and so on."""
    for number in count():
        script = _read_text(folder, f"{name}-part{number}.js" if number else f"{name}.js")
        if script is None:
            return
        yield script


def _read_academic(stream: Stream, origin: str, folder: Folder, companion: str) -> Iterator[Entry]:
    """Reads academictwitteR's pair of files, which are the `data` and the `includes` of one v2 page."""
    try:
        includes = repairs.from_r(repairs.unescape_lone_surrogates(_read_text(folder, companion) or b""))
        page = v2.SplitPage(includes)
    except (DamagedContainer, *PARSE_ERRORS) as error:
        reason = f"{companion} is damaged, so these posts have no profiles ({damaged(error).reason})"
        yield Entry(Damaged(reason), origin)
        page = v2.SplitPage(b"{}")
    yield from JsonSplitter(stream, origin, page)


def _folder_of(origin: str) -> Folder | None:
    """The folder that holds a file. None in a pipe, a tar or a nested zip, which allow no random access."""
    path = Path(origin)
    try:
        outer = next((each for each in (path, *path.parents) if each.is_file()), None)
        if outer is None or outer == path:
            return path.absolute().parent if outer else None
        root = _zip_root(outer, outer.stat().st_mtime_ns)
    except (OSError, ValueError, zipfile.BadZipFile):
        return None
    member = root / path.relative_to(outer).as_posix()
    return root / member.at.rpartition("/")[0] if member.exists() else None


@lru_cache(maxsize=1)
def _zip_root(path: Path, _modified: int) -> zipfile.Path:
    """Opening a zip reads its whole list of files, and each member asks for it, so the result is cached."""
    return zipfile.Path(path)


def _read_text(folder: Folder, name: str) -> bytes | None:
    """Returns the file's content as UTF-8, or None if there is no such file. Raises DamagedContainer."""
    file = folder / name
    if not file.is_file():
        return None
    try:
        with file.open("rb") as opened:
            content = opened.read(MAX_COMPANION_BYTES + 1)
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise DamagedContainer(f"{name} cannot be read ({error})") from None
    if len(content) > MAX_COMPANION_BYTES:
        raise DamagedContainer(f"{name} is larger than {MAX_COMPANION_BYTES // MIB} MiB")
    return b"".join(as_utf8(Stream(iter([content]))))
