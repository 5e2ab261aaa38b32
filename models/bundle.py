"""Reads and writes bundles. A bundle is a folder with a sub-folder for each part.

A part that a bundle lacks is taken from `models/shipped/`.
"""

import hashlib
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ..core.errors import CredstreamError
from . import PARTS
from .part import MANIFEST, SHIPPED, Part
from .upgrade import upgraded


def read_parts(folder: Path, names: Iterable[str] = PARTS) -> dict[str, Part]:
    if not is_bundle(folder):
        raise CredstreamError(f"There is no model bundle in {folder}. `credstream train` makes one.")
    return {name: upgraded(name, Part.read(source_of(name, folder) / name)) for name in names}


def source_of(name: str, folder: Path) -> Path:
    """Returns the folder of the bundle that supplies a part.

    A dangling link counts as present, so that reading it fails instead of using the shipped part.
    """
    return folder if os.path.lexists(folder / name) else SHIPPED


def files_of(parts: Mapping[str, Part]) -> dict[str, bytes]:
    """Returns the files by their path in the bundle's folder, as a store keeps them."""
    files = {}
    for name, part in parts.items():
        for file, content in part.with_manifest().items():
            files[f"{name}/{file}"] = content
    return files


def parts_from_files(files: Mapping[str, bytes]) -> dict[str, Part]:
    def read(path: Path) -> bytes:
        if path.as_posix() not in files:
            raise CredstreamError(f"The stored bundle is damaged: it lacks {path}.")
        return files[path.as_posix()]

    present = {path.partition("/")[0] for path in files}
    if present.isdisjoint(PARTS):
        raise CredstreamError("The stored bundle is damaged: it has no part.")
    parts = {}
    for name in PARTS:
        part = Part.read(Path(name), read) if name in present else Part.read(SHIPPED / name)
        parts[name] = upgraded(name, part)
    return parts


def version_of(parts: Mapping[str, Part]) -> str:
    """A hash of every file that affects a score. Model cards are not included."""
    checksums = [(name, parts[name].checksums()) for name in sorted(parts)]
    return hashlib.sha256(repr(checksums).encode()).hexdigest()[:12]


def write_bundle(parts: Mapping[str, Part], folder: Path) -> None:
    """Writes a temporary folder and renames it, so that no scorer ever reads a half-written bundle."""
    folder = folder.resolve()
    check_replaceable(folder)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            for name, part in parts.items():
                part.write(new / name)
            try:
                if folder.exists():
                    folder.rename(old)
                new.rename(folder)
            finally:
                if old.exists() and not folder.exists():
                    old.rename(folder)
    except OSError as error:
        raise CredstreamError(f"Cannot write a bundle to {folder}: {error.strerror}.") from error


def check_replaceable(folder: Path) -> None:
    """Raises unless `folder` can be written and holds nothing but a bundle, since writing deletes it."""
    parent = next(each for each in folder.resolve().parents or [folder] if each.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK)) or folder.resolve().is_mount():
        raise CredstreamError(
            f"Cannot put a new folder at {folder}. Choose a name inside a folder that you can write to."
        )
    if not folder.exists():
        return
    if not folder.is_dir():
        raise CredstreamError(f"{folder} is a file, and a bundle is a folder. Choose another name.")
    stray = next(_foreign_files(folder), None)
    if stray:
        raise CredstreamError(
            f"{folder} holds {stray.relative_to(folder)}, which is no part of a bundle. "
            "Choose a new or empty folder."
        )


def is_bundle(folder: Path) -> bool:
    return any((folder / name / MANIFEST).exists() for name in PARTS)


def _foreign_files(folder: Path) -> Iterator[Path]:
    """Yields the files in `folder` that belong to no part."""
    for entry in sorted(folder.iterdir()):
        if entry.name in PARTS and (entry / MANIFEST).is_file():
            # The manifest is searched as text, so that a damaged bundle can be replaced too.
            manifest = (entry / MANIFEST).read_text(errors="replace")
            for file in entry.iterdir():
                if file.name != MANIFEST and f'"{file.name}"' not in manifest:
                    yield file
        else:
            yield entry
