"""Loads the shipped part's public data: labelled profiles, and streams in which clients serve as labels."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from msgspec import structs

from ...core.scores import AccountView
from ..part import ReadArchives
from .behaviour import HISTORY_DEPTH, habits_of
from .labels import Labelled, read_labelled

T = TypeVar("T")

ONLY_TESTED = ("midterm-2018", "twibot-20")
"""These sets' licences allow measuring, but no shipped weights."""
CRESCI = "cresci-2017"
CREDITS = [
    *("Cresci et al. 2015 and 2017", "Lee et al. 2011", "Gilani et al. 2017", "Mazza et al. 2019"),
    *("Yang et al. 2019 and 2020", "Feng et al. 2021 and 2022", "Martín-Gutiérrez", "JaschParmar/ATProtocol"),
    *("PHEME: Zubiaga et al. 2016", "StockNet: Xu and Cohen, ACL 2018", "Archive Team's Stream Grab"),
]

_SETS = (
    *("botwiki-2019+verified-2019", "vendor-purchased-2019+cresci-2015-e13", "cresci-rtbust-2019"),
    *("gilani-2017", "caverlee-2011", "twibot-22-sample", "kaggle-human-bots", "bluesky-2025", *ONLY_TESTED),
)
"""A set with only one class is joined by + to a set with the other class."""
_STREAMS = {
    "StockNet": ("stocknet.jsonl.zst",),
    "PHEME": ("pheme", "pheme-retweets.jsonl.zst"),
    "2019 sample": ("streamgrab",),
}
_FIELDS = {"favourites": "favourites", "age": "created_at"}
_MOST_OF_A_KIND = 2000


class Stream(NamedTuple):
    """A stream's accounts, grouped by the kind of client that all their newest posts came from."""

    feeds: list[AccountView]
    phones: list[AccountView]
    verified: list[AccountView]
    """Verified accounts without a feed tool. Many are newsrooms, whose counts resemble those of feeds."""

    @classmethod
    def of(cls, views: Sequence[AccountView]) -> "Stream":
        stream = cls([], [], [])
        for view, habits in zip(views, habits_of(views), strict=True):
            profile = view.account.profile
            if habits.feed_tool == habits.posts:
                stream.feeds.append(view)
            elif habits.phone == habits.posts:
                stream.phones.append(view)
            elif profile and profile.verified and not habits.feed_tool:
                stream.verified.append(view)
        return stream

    def examples(self, seed: int) -> list[tuple[AccountView, bool]]:
        """Returns accounts, each with whether it is genuine. Clients and badges gave the labels, so are
        hidden.
        """
        # Bought retweeters use phone apps too, and most of them have no follower at all.
        followed = [each for each in self.phones if each.account.profile and each.account.profile.followers]
        genuine = [*_some(followed, seed), *map(without_badge, self.verified)]
        labelled = [*((each, False) for each in self.feeds), *((each, True) for each in genuine)]
        return [(without_client(view), label) for view, label in labelled if view.account.profile]


def profile_sets(folder: Path) -> dict[str, list[Labelled]]:
    def read(*names: str) -> list[Labelled]:
        return [each for name in names for each in read_labelled(folder / f"labels/profiles/{name}.csv.zst")]

    sets = {name: read(*name.split("+")) for name in _SETS}
    files = sorted(folder.glob("labels/cresci2017/*.csv.gz"))
    sets[CRESCI] = [each for file in files for each in read_labelled(file, genuine="genuine" in file.name)]
    return sets


def streams(folder: Path, read: ReadArchives) -> Iterator[tuple[str, Stream, Stream]]:
    """Yields each stream's name, the half of its accounts for training, and the half for testing."""
    for name, files in _STREAMS.items():
        halves: tuple[list[AccountView], list[AccountView]] = [], []
        views = read([folder / "tweets" / each for each in files]).account_views(HISTORY_DEPTH)
        for view in sorted(views, key=lambda view: view.account.id):
            halves[zlib.crc32(view.account.id.encode()) % 2].append(view)
        yield name, Stream.of(halves[0]), Stream.of(halves[1])


def thinned(labelled: Sequence[Labelled], seed: int) -> list[Labelled]:
    """Samples each class. A set's weight does not depend on its size, so more rows would only take longer."""
    kinds = ([each for each in labelled if each.genuine is kind] for kind in (True, False))
    return [each for kind in kinds for each in _some(kind, seed)]


def without_client(view: AccountView) -> AccountView:
    return AccountView(view.account, [structs.replace(post, client=None) for post in view.recent])


def without_badge(view: AccountView) -> AccountView:
    return _without(view, ["verified"])


def with_only(view: AccountView, optional: Sequence[str]) -> AccountView:
    """Hides the count of likes and the account's age, unless they are named in `optional`."""
    return _without(view, [field for name, field in _FIELDS.items() if name not in optional])


def _without(view: AccountView, names: Sequence[str]) -> AccountView:
    profile = view.account.profile and structs.replace(view.account.profile, **dict.fromkeys(names))
    return AccountView(structs.replace(view.account, profile=profile), view.recent)


def _some(items: Sequence[T], seed: int) -> list[T]:
    return [items[at] for at in np.random.default_rng(seed).permutation(len(items))[:_MOST_OF_A_KIND]]
