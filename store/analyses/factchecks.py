"""The tables of imported fact checks, their encoder, and the matches of the stories' main posts.

A list is too large for one transaction. So it is written in pages under a new revision, and takes effect when
the catalogue names that revision.
"""

import uuid
from collections.abc import Collection
from typing import Any

import numpy as np

from ...core.errors import Fenced
from ...core.factchecks import Collected, EncoderFiles, FactCheck
from ...core.values import Value
from ..base import Store
from ..schema import Blob, Index, Table

_CATALOGUE_ID = "current"
_CHECKS_PER_PAGE = 250
_BLOB_BYTES = 4 * 2**20
_BY_FOUND: Index = ("is_found",)


class Catalogue(Value):
    """The single record that names the current import."""

    id: str
    revision: str
    """A number that rises with each import, and a part that tells two simultaneous imports apart."""
    count: int
    encoder: str
    """The encoder's name, for display."""
    fingerprint: str
    """A hash of the encoder's files."""
    min_similarity: float | None


class _Page(Value):
    id: str
    checks: list[FactCheck]
    vectors: bytes


class Match(Value):
    """The result of matching one of a story's main posts. It is stored even if no fact check was found."""

    id: str
    """The post's row in the post table. A post gets a new row when its text changes."""
    key: int
    revision: str
    sample: str | None
    """A hash of the sample of stories that told what is common. None if no sample would give a match."""
    check: FactCheck | None = None
    similarity: float = 0.0
    is_found: bool | None = None

    def is_fresh(self, revision: str, sample: str) -> bool:
        """Whether matching the post now would give the same. So the order of arrival leaves no trace."""
        return self.revision == revision and self.sample in (None, sample)


class PostVector(Value):
    id: str
    """As in `Match`."""
    fingerprint: str
    """The encoder's."""
    data: bytes


CATALOGUE = Table("factcheck_catalogue", Catalogue)
_PAGES = Table("factcheck_pages", _Page, page=16)
_ENCODER = Table("factcheck_encoder", Blob, page=4)
IMPORTED: tuple[Table[Any], ...] = (_PAGES, _ENCODER, CATALOGUE)
"""These tables are made by the first import."""
MATCHES = Table("story_matches", Match, (_BY_FOUND,))
VECTORS = Table("story_vectors", PostVector)
DERIVED: tuple[Table[Any], ...] = (MATCHES, VECTORS)


def read_catalogue(store: Store) -> Catalogue | None:
    return store.one(CATALOGUE, _CATALOGUE_ID) if store.has_table(CATALOGUE) else None


def require_current(store: Store, catalogue: Catalogue | None) -> None:
    if store.one(CATALOGUE, _CATALOGUE_ID) != catalogue:
        raise Fenced


def read_collected(store: Store, catalogue: Catalogue) -> Collected:
    """Raises Fenced if another import has come since `catalogue` was read."""
    pages = store.all(_PAGES, f"{catalogue.revision}/")
    graph, tokenizer = (
        b"".join(blob.data for blob in store.all(_ENCODER, f"{catalogue.revision}/{part}/"))
        for part in ("graph", "tokenizer")
    )
    require_current(store, catalogue)
    return Collected(
        [check for page in pages for check in page.checks],
        np.frombuffer(b"".join(page.vectors for page in pages), np.float16).reshape(catalogue.count, -1),
        EncoderFiles(catalogue.encoder, graph, tokenizer),
        catalogue.min_similarity,
    )


def write_collected(store: Store, new: Collected, replaced: Catalogue | None) -> None:
    """Raises Fenced if another import has come since `replaced` was read."""
    store.retry_on_conflict(lambda: store.create_tables((*DERIVED, *IMPORTED)))
    number = f"{int(replaced.revision.partition('-')[0]) + 1 if replaced else 1:08}"
    revision = f"{number}-{uuid.uuid4().hex[:8]}"

    def put(table: Table[Any], record: Value) -> None:
        store.atomically(lambda: store.put(table, [record]))

    for start in range(0, len(new.checks), _CHECKS_PER_PAGE):
        part = slice(start, start + _CHECKS_PER_PAGE)
        put(_PAGES, _Page(f"{revision}/{start:08}", new.checks[part], new.vectors[part].tobytes()))
    for name, data in ("graph", new.encoder.graph), ("tokenizer", new.encoder.tokenizer):
        for start in range(0, len(data), _BLOB_BYTES):
            put(_ENCODER, Blob(f"{revision}/{name}/{start:012}", data[start : start + _BLOB_BYTES]))
    catalogue = Catalogue(
        _CATALOGUE_ID,
        revision,
        len(new.checks),
        new.encoder.name,
        new.encoder.fingerprint,
        new.min_similarity,
    )

    def switch() -> None:
        require_current(store, replaced)
        store.put(CATALOGUE, [catalogue])

    store.atomically(switch)
    store.retry_on_conflict(lambda: store.delete_between(_PAGES, "", number))
    store.retry_on_conflict(lambda: store.delete_between(_ENCODER, "", number))


def read_found(store: Store) -> list[Match]:
    """The matches that found one of the present fact checks. Their posts may have changed or gone."""
    catalogue = read_catalogue(store)
    if catalogue is None or not store.has_table(MATCHES):
        return []
    return [each for each in store.find(MATCHES, _BY_FOUND, [True]) if each.revision == catalogue.revision]


def drop_matches(store: Store, ids: Collection[str]) -> None:
    """Call inside a transaction."""
    for table in DERIVED:
        store.delete(table, ids)
