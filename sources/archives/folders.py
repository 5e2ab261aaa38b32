"""Finds and reads the files beside a given file, in a folder or a zip on disk."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from .limits import MAX_COMPANION_BYTES, MIB
from .stream import DamagedContainer, Stream, as_utf8

Folder = Path | zipfile.Path


def folder_of(origin: str) -> Folder | None:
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


def read_text(folder: Folder, name: str) -> bytes | None:
    """Returns the file's content as UTF-8, or None if there is no such file. Raises DamagedContainer."""
    file = folder / name
    if not file.is_file():
        return None
    with _read_errors(name), file.open("rb") as opened:
        content = opened.read(MAX_COMPANION_BYTES + 1)
    if len(content) > MAX_COMPANION_BYTES:
        raise DamagedContainer(f"{name} is larger than {MAX_COMPANION_BYTES // MIB} MiB")
    return b"".join(as_utf8(Stream(iter([content]))))


@contextmanager
def _read_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise DamagedContainer(f"{name} cannot be read ({error})") from None
