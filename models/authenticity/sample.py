"""Labelled profiles as arrays, in folds that keep each bot family or each collection whole."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from ...core.errors import CredstreamError
from ..arrays import Floats, Indexes, Mask
from .features import FIELDS, OPTIONAL, fields_of, hiding, known
from .labels import Labelled

_FEWEST_OF_A_KIND = 30
_FEWEST_FAMILIES, _MOST_FOLDS, _RANDOM_FOLDS = 3, 10, 5
_USABLE_SHARE = 0.9
_HALF_WEIGHT_AT = 100


@dataclass(frozen=True)
class Sample:
    table: Floats
    genuine: Mask
    accounts: Indexes
    """A number for each row. Rows of the same account share a number."""
    folds: Indexes
    names: list[str]
    """The name of each fold. Empty if the folds are random."""
    ridge: float = 0.03
    """The strength of the ridge penalty when fitting this sample."""

    @classmethod
    def by_family(cls, labelled: Sequence[Labelled], source: Path, seed: int) -> Self:
        genuine = labels_of(labelled, source, _FEWEST_OF_A_KIND)
        bots = [each.family or "unnamed" for each in labelled if not each.genuine]
        families, family = np.unique(bots, return_inverse=True)
        by_family = len(families) >= _FEWEST_FAMILIES
        count = min(len(families), _MOST_FOLDS) if by_family else _RANDOM_FOLDS
        random, folds = np.random.default_rng(seed), np.zeros(len(labelled), np.intp)
        folds[genuine] = random.permutation(int(genuine.sum())) % count
        folds[~genuine] = (family if by_family else random.permutation(len(bots))) % count
        names = [", ".join(families[fold::count]) for fold in range(count)] if by_family else []
        return cls(comparable_fields(labelled), genuine, np.arange(len(labelled)), folds, names)

    @classmethod
    def by_collection(cls, collections: Mapping[str, Sequence[Labelled]]) -> Self:
        rows = [each for collection in collections.values() for each in collection]
        ids = [each.account_id or f"row {at}" for at, each in enumerate(rows)]
        return cls(
            np.vstack([comparable_fields(each) for each in collections.values()]),
            np.array([each.genuine for each in rows]),
            np.unique(ids, return_inverse=True)[1],
            np.repeat(np.arange(len(collections)), [len(each) for each in collections.values()]),
            list(collections),
            ridge=0.15,
        )

    def __getitem__(self, rows: Mask) -> Self:
        return replace(
            self,
            table=self.table[rows],
            genuine=self.genuine[rows],
            accounts=self.accounts[rows],
            folds=self.folds[rows],
        )

    def without(self, rows: Mask) -> Self:
        """Drops these rows, and all other rows of the same accounts."""
        return self[~np.isin(self.accounts, self.accounts[rows])]

    def hiding(self, names: Iterable[str]) -> Self:
        return replace(self, table=hiding(self.table, names))

    def held_out(self) -> Iterator[Mask]:
        return (self.folds == fold for fold in np.unique(self.folds))

    def weights(self) -> Floats:
        return fold_weights(self.folds, self.genuine)


def fold_weights(folds: Indexes, genuine: Mask) -> Floats:
    """Returns row weights that balance the classes within each fold.

    So what tells folds apart says nothing of the label. All folds weigh about the same, except small ones.
    """
    sizes = np.zeros((folds.max() + 1, 2))
    np.add.at(sizes, (folds, genuine.astype(int)), 1)
    smaller = sizes.min(axis=1)[folds]
    weights: Floats = smaller / (smaller + _HALF_WEIGHT_AT) / sizes[folds, genuine.astype(int)]
    weights /= weights.sum()
    return weights


def comparable_fields(labelled: Sequence[Labelled]) -> Floats:
    """Returns `fields`, hiding any that one class often lacks, since that would reveal the label's source."""
    table, genuine = (
        fields_of(each.profile for each in labelled),
        np.array([each.genuine for each in labelled]),
    )
    described = table[:, FIELDS.index("bio_length")]
    if not (np.any(described[genuine] > 0) and np.any(described[~genuine] > 0)):  # empty cells read as 0
        described[:] = np.nan
    shares = np.minimum(*(known(table[kind], OPTIONAL).mean(axis=0) for kind in (genuine, ~genuine)))
    return hiding(
        table, [name for name, share in zip(OPTIONAL, shares, strict=True) if share < _USABLE_SHARE]
    )


def labels_of(labelled: Sequence[Labelled], source: Path, fewest: int) -> Mask:
    genuine = np.array([each.genuine for each in labelled], bool)
    if min(genuine.sum(), (~genuine).sum()) < fewest:
        raise CredstreamError(
            f"{source} has {genuine.sum():,} genuine accounts and {(~genuine).sum():,} bots with follower, "
            f"friend and post counts. It needs at least {fewest} of each."
        )
    return genuine
