"""Trains the authenticity part, and measures it on bot families, sets and accounts that it did not see."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from msgspec import structs

from ..core.model_inputs import AccountInputs
from ..core.records import Account
from ..core.scores import AccountView
from ..models.adaptation import BOT_SHARE, at_bot_share
from ..models.arrays import Floats, Mask, auc
from ..models.authenticity import (
    BEHAVIOUR_FILE,
    FIELDS,
    HISTORY_DEPTH,
    WEIGHTS_FILE,
    AuthenticityModel,
    LinearModel,
    habits_of,
)
from ..models.part import SHIPPED, Card, Figure, Part, pack
from . import ReadArchives
from .authenticity_fitting import (
    FORMATS,
    Sample,
    fields_of,
    fit_behaviour,
    fit_profiles,
    fold_weights,
    labels_of,
    score_held_out,
)
from .label_files import LabelledProfile, read_profiles
from .metrics import calibration_error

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
_MAX_PER_CLASS = 2000

_FOLLOWERS_ALONE = "follower count alone"
_BY_FAMILY = "Each bot family, with a share of the genuine accounts, is scored by a model made without them."
_AT_RANDOM = "Five random folds. Bots of one family may be on both sides, which flatters the figures."
_BY_SET = (
    "Each profile set is scored by a model made without it and its accounts, but all except "
    f"{' and '.join(ONLY_TESTED)} guided the choice of signals. "
    "Half of each stream's accounts are kept for testing."
)
_LIMITS = [
    "A fake that likes posts, has an audience and posts from a phone passes.",
    f"It is calibrated for {BOT_SHARE:.0%} bots. Among an account's bought followers, it is too high.",
    "New and silent accounts look like bought ones. Without the count of likes it is weaker.",
]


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
        genuine = [*_sample(followed, seed), *map(without_badge, self.verified)]
        labelled = [*((each, False) for each in self.feeds), *((each, True) for each in genuine)]
        return [(without_client(view), label) for view, label in labelled if view.account.profile]


def train(data: Path, seed: int) -> Part:
    """Trains on a file of profiles. It shows no behaviour, so the shipped behaviour models are kept."""
    sample = Sample.by_family(read_profiles(data), data, seed)
    held_out = "held-out bot families" if sample.names else "held-out profiles"
    folds = [
        _measured(
            f"{sample.names[fold]} held out" if sample.names else "", sample.without(held), sample[held]
        )
        for fold, held in enumerate(sample.held_out())
    ]
    figures = _means(held_out, folds) + [each for each, _ in folds if sample.names]
    card = _card("your labelled profiles", _BY_FAMILY if sample.names else _AT_RANDOM, seed, figures)
    behaviour = Part.read(SHIPPED / "authenticity").files[BEHAVIOUR_FILE]
    return Part(card, {WEIGHTS_FILE: pack(fit_profiles(sample)), BEHAVIOUR_FILE: behaviour})


def train_shipped(folder: Path, read: ReadArchives, seed: int) -> Part:
    sets = _read_profile_sets(folder)
    examples, tests = {}, {}
    for name, taught, tested in _read_streams(folder, read):
        examples[name], tests[name] = taught.examples(seed), tested
    tested_ids = {view.account.id for stream in tests.values() for views in stream for view in views}
    collections = {
        name: _undersampled([each for each in rows if each.account_id not in tested_ids], seed)
        for name, rows in sets.items()
        if name not in ONLY_TESTED
    }
    for name, views in examples.items():
        collections[name] = [
            LabelledProfile(view.account.profile, genuine, account_id=view.account.id)
            for view, genuine in views
            if view.account.profile
        ]
    folds = [_left_out(name, rows, collections) for name, rows in sets.items() if name != CRESCI]
    figures = _means(f"{len(folds)} profile sets, each left out", folds) + [each for each, _ in folds]
    data = f"the profiles of {', '.join(collections)}"
    card = structs.replace(_card(data, _BY_SET, seed, figures), credits=CREDITS)
    files = {WEIGHTS_FILE: pack(fit_profiles(Sample.by_collection(collections))), BEHAVIOUR_FILE: pack([])}
    files[BEHAVIOUR_FILE] = pack(
        list(_behaviour(AuthenticityModel(Part(card, files)), list(examples.values())))
    )
    figures += _on_streams(AuthenticityModel(Part(card, files)), tests)
    return Part(structs.replace(card, figures=figures), files)


def evaluate(part: Part, data: Path) -> list[Figure]:
    labelled = read_profiles(data)
    genuine, profiles = labels_of(labelled, data, fewest=1), [each.profile for each in labelled]
    said = _served(AuthenticityModel(part), [AccountView(Account("", profile=each), []) for each in profiles])
    return _figures("your profiles", genuine, said, fields_of(profiles))


def _card(data: str, split: str, seed: int, figures: list[Figure]) -> Card:
    summary = (
        "The probability that the account is neither a fake nor a feed, from its profile and newest posts."
    )
    return Card(
        score="authenticity",
        summary=summary,
        data=data,
        split=split,
        seed=seed,
        figures=figures,
        limits=_LIMITS,
    )


def _behaviour(
    model: AuthenticityModel, streams: Sequence[Sequence[tuple[AccountView, bool]]]
) -> Iterator[LinearModel]:
    views, labels = zip(*(example for examples in streams for example in examples), strict=True)
    genuine = np.array(labels)
    weights = fold_weights(np.repeat(np.arange(len(streams)), [len(each) for each in streams]), genuine)
    for optional in FORMATS:
        evidence = model.evidence(AccountInputs.of([with_only(view, optional) for view in views]))
        yield from fit_behaviour(optional, evidence.deviations, model.margins(evidence), genuine, weights)


def _on_streams(model: AuthenticityModel, streams: Mapping[str, Stream]) -> Iterator[Figure]:
    for name, stream in streams.items():
        for kind, views, hide, hidden in (
            ("feed tools only", stream.feeds, without_client, "client hidden"),
            ("phones only", stream.phones, without_client, "client hidden"),
            ("verified", stream.verified, without_badge, "badge hidden"),
        ):
            for shown, note in (views, ""), (list(map(hide, views)), f", {hidden}"):
                low = float(np.mean(_served(model, shown) < 0.5))
                yield Figure(f"{name}, {kind}{note}", "share under 0.5", low, {}, len(views))


def _left_out(
    name: str, rows: Sequence[LabelledProfile], collections: Mapping[str, list[LabelledProfile]]
) -> list[Figure]:
    sample = Sample.by_collection({**collections, name: rows})
    held = sample.folds == sample.names.index(name)
    return _measured(f"{name} left out", sample.without(held), sample[held])


def _measured(data: str, taught: Sample, tested: Sample) -> list[Figure]:
    return _figures(data, tested.genuine, score_held_out(taught, tested.table), tested.table)


def _figures(data: str, genuine: Mask, said: Floats, table: Floats) -> list[Figure]:
    baseline = {_FOLLOWERS_ALONE: auc(genuine, table[:, FIELDS.index("followers")])}
    error = calibration_error(genuine, said, at_bot_share(genuine))
    return [
        Figure(data, "AUC", auc(genuine, said), baseline, len(said)),
        Figure(data, f"calibration error at {BOT_SHARE:.0%} bots", error, {}, len(said)),
    ]


def _means(data: str, folds: Sequence[Sequence[Figure]]) -> list[Figure]:
    return [
        Figure(
            data,
            f"mean {alike[0].metric}",
            float(np.mean([each.value for each in alike])),
            {name: float(np.mean([each.baselines[name] for each in alike])) for name in alike[0].baselines},
            sum(each.examples for each in alike),
        )
        for alike in zip(*folds, strict=True)
    ]


def _served(model: AuthenticityModel, views: Sequence[AccountView]) -> Floats:
    return model.probabilities(model.evidence(AccountInputs.of(views)))


def _read_profile_sets(folder: Path) -> dict[str, list[LabelledProfile]]:
    def read(*names: str) -> list[LabelledProfile]:
        return [each for name in names for each in read_profiles(folder / f"labels/profiles/{name}.csv.zst")]

    sets = {name: read(*name.split("+")) for name in _SETS}
    files = sorted(folder.glob("labels/cresci2017/*.csv.gz"))
    sets[CRESCI] = [each for file in files for each in read_profiles(file, genuine="genuine" in file.name)]
    return sets


def _read_streams(folder: Path, read: ReadArchives) -> Iterator[tuple[str, Stream, Stream]]:
    """Yields each stream's name, the half of its accounts for training, and the half for testing."""
    for name, files in _STREAMS.items():
        halves: tuple[list[AccountView], list[AccountView]] = [], []
        views = read([folder / "tweets" / each for each in files]).account_views(HISTORY_DEPTH)
        for view in sorted(views, key=lambda view: view.account.id):
            halves[zlib.crc32(view.account.id.encode()) % 2].append(view)
        yield name, Stream.of(halves[0]), Stream.of(halves[1])


def _undersampled(labelled: Sequence[LabelledProfile], seed: int) -> list[LabelledProfile]:
    """Samples each class. A set's weight does not depend on its size, so more rows would only take longer."""
    kinds = ([each for each in labelled if each.genuine is kind] for kind in (True, False))
    return [each for kind in kinds for each in _sample(kind, seed)]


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


def _sample(items: Sequence[T], seed: int) -> list[T]:
    return [items[at] for at in np.random.default_rng(seed).permutation(len(items))[:_MAX_PER_CLASS]]
