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

_EARLIER_ACCOUNT_NETWORKS = {
    "6117a77a98dd2220bb2ea3c5458d7e3d7243dd641eea98e2a1f0e5cf9c879aa2",
    "4c4917edf812d58780016596d05fd3a46adecf6e3332dbd045f1c65d49f25551",
}
"""The checksums of those that 0.1.0 and 0.2.0 shipped, and copied into users' bundles."""


def read_parts(folder: Path, names: Iterable[str] = PARTS) -> dict[str, Part]:
    if not is_bundle(folder):
        raise CredstreamError(f"There is no model bundle in {folder}. `credstream train` makes one.")
    return _completed({name: Part.read(source_of(name, folder) / name) for name in names})


def source_of(name: str, folder: Path) -> Path:
    """Returns the folder of the bundle that supplies a part.

    A dangling link counts as present, so that reading it fails instead of using the shipped part.
    """
    return folder if os.path.lexists(folder / name) else SHIPPED


def files_of(parts: Mapping[str, Part]) -> dict[str, bytes]:
    return {
        f"{name}/{file}": content
        for name, part in parts.items()
        for file, content in part.with_manifest().items()
    }


def parts_from_files(files: Mapping[str, bytes]) -> dict[str, Part]:
    def read(path: Path) -> bytes:
        if path.as_posix() not in files:
            raise CredstreamError(f"The stored bundle is damaged: it lacks {path}.")
        return files[path.as_posix()]

    present = {path.partition("/")[0] for path in files}
    if present.isdisjoint(PARTS):
        raise CredstreamError("The stored bundle is damaged: it has no part.")
    return _completed(
        {
            name: Part.read(Path(name), read) if name in present else Part.read(SHIPPED / name)
            for name in PARTS
        }
    )


def _completed(parts: dict[str, Part]) -> dict[str, Part]:
    """Brings up to date what an earlier release supplied, and keeps what the user trained."""
    if "trust" in parts:
        parts["trust"] = with_shipped_scores(parts["trust"])
    if "account" in parts and parts["account"].checksums().get("network.onnx") in _EARLIER_ACCOUNT_NETWORKS:
        parts["account"] = Part.read(SHIPPED / "account")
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
    if stray := next(_foreign_files(folder), None):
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
            others = (file for file in entry.iterdir() if file.name != MANIFEST)
            yield from (file for file in others if f'"{file.name}"' not in manifest)
        else:
            yield entry


_FIRST_SHIPPED_WEIGHTS = "fc697e1655a80950adc5c0856cb89748ef639c7bcf6b0f577092f6b5992b22b5"


def with_shipped_scores(part: Part) -> Part:
    """Adds the shipped files to a part that holds only the user's own `text_trust` model."""
    if "wording.msgpack.gz" in part.files:
        return part
    shipped = Part.read(SHIPPED / "trust")
    # Release 0.1.0 copied its own part into users' bundles. Its `text_trust` measured `unconfirmed`.
    if part.checksums().get("weights.json.gz") == _FIRST_SHIPPED_WEIGHTS:
        return shipped
    return Part(part.card, {**shipped.files, **part.files})
