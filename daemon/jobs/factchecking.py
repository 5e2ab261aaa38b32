"""Adds fact checks to a store, and matches its stories to them."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...consumers.analyses.factchecks import FactCheckMatcher
from ...core.errors import CredstreamError, Fenced
from ...core.factchecks import MAX_CHECKS, Collected, EncoderFiles, FactCheck, Vectors
from ...models.factchecks.encoder import DEFAULT_ENCODER, Encoder, fetch_encoder
from ...models.factchecks.index import text_of
from ...queries.database import open_database
from ...queries.filters import Filter
from ...queries.stories.ranking import rank_stories
from ...runtime.process import usable_cores
from ...runtime.progress import progress_bar
from ...sources.lists.factchecks import read_factcheck_list
from ...store.analyses import factchecks
from ...store.base import Store
from ...store.opening import open_store
from .analysing import analyse_once


class Imported(NamedTuple):
    taken: int
    total: int
    """The number of fact checks that the store has afterwards."""
    matched: int
    stories: int
    problems: Counter[str]
    """How many of the file's entries had each problem."""


def import_factchecks(
    location: str,
    path: Path,
    *,
    replace: bool = False,
    encoder: str | None = None,
    min_similarity: float | None = None,
) -> Imported:
    """Returns once the stored stories are matched. The store remembers `encoder` and `min_similarity`."""
    if min_similarity is not None and not 0 < min_similarity <= 1:
        raise CredstreamError(f"The least similarity must lie above 0 and up to 1, not {min_similarity}.")
    checks, problems = read_factcheck_list(path)

    def combine(old: Collected | None) -> Collected:
        files = old.encoder if old and not encoder else fetch_encoder(encoder or DEFAULT_ENCODER)
        joined = _joined(checks, old.checks if old and not replace else [])
        kept_minimum = old.min_similarity if old and not replace and old.encoder == files else None
        return Collected(joined, _vectors(joined, files, [old]), files, min_similarity or kept_minimum)

    with open_store(location, create=True) as store:
        total = _update(store, combine)
        analyse_once(store)
        FactCheckMatcher(store).catch_up()
        with open_database(store) as db:
            matched = rank_stories(db, Filter(), by="factcheck_similarity", limit=0).total
            stories = db.value("SELECT count(*) FROM story_sizes")
    return Imported(len(checks), total, matched, stories, problems)


def merge_factchecks(source: Store, target: Store) -> None:
    """Adds the source's fact checks to the target, which keeps its own encoder and `min_similarity`."""
    _, theirs = _read(source)
    if theirs is None:
        return

    def combine(ours: Collected | None) -> Collected:
        if ours is None:
            return theirs
        joined = _joined(ours.checks, theirs.checks)
        return dataclasses.replace(
            ours, checks=joined, vectors=_vectors(joined, ours.encoder, [ours, theirs])
        )

    _update(target, combine)


def _read(store: Store) -> tuple[factchecks.Catalogue | None, Collected | None]:
    """Reads the store's fact checks, and starts again if an import replaces them meanwhile."""
    while catalogue := factchecks.read_catalogue(store):
        with suppress(Fenced):
            return catalogue, factchecks.read_collected(store, catalogue)
    return None, None


def _update(store: Store, combine: Callable[[Collected | None], Collected]) -> int:
    """Stores what `combine` returns, and counts it. Starts again if another import writes first."""
    while True:
        catalogue, old = _read(store)
        new = combine(old)
        with suppress(Fenced):
            if new != old:
                factchecks.write_collected(store, new, catalogue)
            return len(new.checks)


def _joined(preferred: list[FactCheck], others: list[FactCheck]) -> list[FactCheck]:
    taken = {check.identity for check in preferred}
    joined = preferred + [check for check in others if check.identity not in taken]
    if len(joined) > MAX_CHECKS:
        raise CredstreamError(
            f"A store holds up to {MAX_CHECKS:,} fact checks, not {len(joined):,}. "
            "`import factchecks --replace` drops the old ones."
        )
    return joined


def _vectors(checks: list[FactCheck], files: EncoderFiles, earlier: Sequence[Collected | None]) -> Vectors:
    """A vector for each fact check. Vectors that the same encoder made `earlier` are reused."""
    known = {}
    for each in earlier:
        if each and each.encoder.fingerprint == files.fingerprint:
            for check, vector in zip(each.checks, each.vectors, strict=True):
                known[text_of(check)] = vector
    encoder = Encoder(files)
    texts = list(map(text_of, checks))
    missing = list(set(texts) - known.keys())
    threads = ThreadPoolExecutor(usable_cores())
    try:
        with progress_bar("Encoding", len(missing)) as advance:
            for text, vector in zip(missing, threads.map(encoder, missing), strict=True):
                known[text] = vector
                advance(1)
    finally:
        threads.shutdown(cancel_futures=True)
    return np.array([known[text] for text in texts])
