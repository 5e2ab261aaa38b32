"""Expands the paths on a command line into the files to read."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from ...core.errors import CredstreamError
from .containers import is_hidden


class InputFile(NamedTuple):
    path: Path | None
    """None for standard input."""
    size: int | None
    """None for a pipe."""
    name: str
    """The file's name, relative to the parent of the path that the user gave."""
    named: bool = True
    """Whether the user named the file, as opposed to a folder that holds it."""
    held_as: Literal["table", "records"] | None = None
    """Set if the file is a temporary copy of Python objects, made by `objects.save`."""

    @property
    def origin(self) -> str:
        return _printable(self.path) if self.path and not self.held_as else self.name


def find(name: str | Path | InputFile) -> list[InputFile]:
    if isinstance(name, InputFile):
        return [name]
    if name == "-" or name == Path("-"):
        return [InputFile(None, None, "stdin")]
    path = Path(name)
    try:
        if path.is_dir():
            top = path.resolve().name
            return [_checked(file, top / file.relative_to(path), named=False) for file in _walk(path, ())]
        return [_checked(path, Path(path.name), named=True)]
    except OSError as error:
        raise CredstreamError(f"Cannot read {error.filename}: {error.strerror}.") from None


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # a link back up
        return
    for path in sorted(folder.iterdir()):
        if is_hidden(path.name):
            continue
        if path.is_dir():
            yield from _walk(path, (*above, real))
        elif path.is_file() or not path.exists():  # a dangling link is a missing file
            yield path


def _checked(path: Path, name: Path, named: bool) -> InputFile:
    size = path.stat().st_size
    if not path.is_file():
        return InputFile(path, None, _printable(name), named)
    path.open("rb").close()
    return InputFile(path, size, _printable(name), named)


def _printable(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")
