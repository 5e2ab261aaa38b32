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
    PATTERNS,
    Sample,
    fields_of,
    fit_behaviour,
    fit_profiles,
    fold_weights,
    labels_of,
    score_held_out,
)
from .label_files import LabelledProfile, read_profiles
from .metrics import calibration_error, mean_figure

T = TypeVar("T")

TEST_ONLY = ("midterm-2018", "twibot-20")
"""These sets' licences allow measuring, but no shipped weights."""
CRESCI = "cresci-2017"
CREDITS = [
    *("Cresci et al. 2015 and 2017", "Lee et al. 2011", "Gilani et al. 2017", "Mazza et al. 2019"),
    *("Yang et al. 2019 and 2020", "Feng et al. 2021 and 2022", "Martín-Gutiérrez", "JaschParmar/ATProtocol"),
    *("PHEME: Zubiaga et al. 2016", "StockNet: Xu and Cohen, ACL 2018", "Archive Team's Stream Grab"),
]

_SETS = (
    *("botwiki-2019+verified-2019", "vendor-purchased-2019+cresci-2015-e13", "cresci-rtbust-2019"),
    *("gilani-2017", "caverlee-2011", "twibot-22-sample", "kaggle-human-bots", "bluesky-2025", *TEST_ONLY),
)
"""A set with only one class is joined by + to a set with the other class."""
_STREAMS = {
    "StockNet": ("stocknet.jsonl.zst",),
    "PHEME": ("pheme", "pheme-retweets.jsonl.zst"),
    "2019 sample": ("streamgrab",),
}
_FIELDS = {"favourites": "favourites", "age": "created_at"}
_MAX_PER_CLASS = 2000

_BY_FAMILY = "Each bot family, with a share of the genuine accounts, is scored by a model made without them."
_AT_RANDOM = "Five random folds. Bots of one family may be on both sides, which flatters the figures."
_BY_SET = (
    "Each profile set is scored by a model made without it and its accounts, but all except "
    f"{' and '.join(TEST_ONLY)} guided the choice of signals. "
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
        """Returns accounts and whether each is genuine. Hides clients and badges, which gave the labels."""
        # Bought retweeters use phone apps too, and most of them have no follower at all.
        followed = [each for each in self.phones if each.account.profile and each.account.profile.followers]
        genuine = [*_sample(followed, seed), *map(_without_badge, self.verified)]
        labelled = [(each, False) for each in self.feeds] + [(each, True) for each in genuine]
        return [(_without_client(view), label) for view, label in labelled if view.account.profile]


def train(data: Path, seed: int) -> Part:
    """Trains on a file of profiles. It shows no behaviour, so the shipped behaviour models are kept."""
    sample = Sample.by_family(read_profiles(data), data, seed)
    held_out = "held-out bot families" if sample.names else "held-out profiles"
    folds = []
    for fold, is_test in enumerate(sample.held_out()):
        name = f"{sample.names[fold]} held out" if sample.names else ""
        folds.append(_measured(name, sample, is_test))
    figures = _means(held_out, folds)
    if sample.names:
        figures += [auc_figure for auc_figure, _ in folds]
    card = _card("your labelled profiles", _BY_FAMILY if sample.names else _AT_RANDOM, seed, figures)
    behaviour = Part.read(SHIPPED / "authenticity").files[BEHAVIOUR_FILE]
    return Part(card, {WEIGHTS_FILE: pack(fit_profiles(sample)), BEHAVIOUR_FILE: behaviour})


def train_shipped(folder: Path, read: ReadArchives, seed: int) -> Part:
    sets = _read_profile_sets(folder)
    examples, tests = {}, {}
    for name, train_half, test_half in _read_streams(folder, read):
        examples[name], tests[name] = train_half.examples(seed), test_half
    test_ids = {view.account.id for stream in tests.values() for views in stream for view in views}
    collections = {
        name: _undersampled([each for each in rows if each.account_id not in test_ids], seed)
        for name, rows in sets.items()
        if name not in TEST_ONLY
    }
    for name, views in examples.items():
        collections[name] = [
            LabelledProfile(view.account.profile, genuine, account_id=view.account.id)
            for view, genuine in views
            if view.account.profile
        ]
    folds = []
    for name, rows in sets.items():
        if name != CRESCI:
            sample = Sample.by_collection({**collections, name: rows})
            folds.append(_measured(f"{name} left out", sample, sample.folds == sample.names.index(name)))
    figures = _means(f"{len(folds)} profile sets, each left out", folds) + [each for each, _ in folds]
    data = f"the profiles of {', '.join(collections)}"
    card = structs.replace(_card(data, _BY_SET, seed, figures), credits=CREDITS)
    files = {WEIGHTS_FILE: pack(fit_profiles(Sample.by_collection(collections))), BEHAVIOUR_FILE: pack([])}
    profile_model = AuthenticityModel(Part(card, files))
    files[BEHAVIOUR_FILE] = pack(list(_behaviour(profile_model, list(examples.values()))))
    figures += _on_streams(AuthenticityModel(Part(card, files)), tests)
    return Part(structs.replace(card, figures=figures), files)


def evaluate(part: Part, data: Path) -> list[Figure]:
    labelled = read_profiles(data)
    genuine = labels_of(labelled, data, minimum=1)
    profiles = [each.profile for each in labelled]
    predicted = _served(
        AuthenticityModel(part), [AccountView(Account("", profile=each), []) for each in profiles]
    )
    return _figures("your profiles", genuine, predicted, fields_of(profiles))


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
    for optional in PATTERNS:
        hidden = [field for name, field in _FIELDS.items() if name not in optional]
        evidence = model.evidence(AccountInputs.of([_without(view, hidden) for view in views]))
        yield from fit_behaviour(optional, evidence.deviations, model.margins(evidence), genuine, weights)


def _on_streams(model: AuthenticityModel, streams: Mapping[str, Stream]) -> Iterator[Figure]:
    for name, stream in streams.items():
        for kind, views, hide, hidden in (
            ("feed tools only", stream.feeds, _without_client, "client hidden"),
            ("phones only", stream.phones, _without_client, "client hidden"),
            ("verified", stream.verified, _without_badge, "badge hidden"),
        ):
            for shown, note in (views, ""), (list(map(hide, views)), f", {hidden}"):
                low = float(np.mean(_served(model, shown) < 0.5))
                yield Figure(f"{name}, {kind}{note}", "share under 0.5", low, {}, len(views))


def _measured(data: str, sample: Sample, is_test: Mask) -> list[Figure]:
    """Measures a model that is fitted without the test rows and their accounts."""
    test = sample[is_test]
    return _figures(data, test.genuine, score_held_out(sample.without(is_test), test.table), test.table)


def _figures(data: str, genuine: Mask, predicted: Floats, table: Floats) -> list[Figure]:
    baseline = {"follower count alone": auc(genuine, table[:, FIELDS.index("followers")])}
    error = calibration_error(genuine, predicted, at_bot_share(genuine))
    return [
        Figure(data, "AUC", auc(genuine, predicted), baseline, len(predicted)),
        Figure(data, f"calibration error at {BOT_SHARE:.0%} bots", error, {}, len(predicted)),
    ]


def _means(data: str, folds: Sequence[Sequence[Figure]]) -> list[Figure]:
    return [mean_figure(data, f"mean {same[0].metric}", same) for same in zip(*folds, strict=True)]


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
    genuine = [each for each in labelled if each.genuine]
    bots = [each for each in labelled if not each.genuine]
    return _sample(genuine, seed) + _sample(bots, seed)


def _without_client(view: AccountView) -> AccountView:
    return AccountView(view.account, [structs.replace(post, client=None) for post in view.recent])


def _without_badge(view: AccountView) -> AccountView:
    return _without(view, ["verified"])


def _without(view: AccountView, names: Sequence[str]) -> AccountView:
    profile = view.account.profile and structs.replace(view.account.profile, **dict.fromkeys(names))
    return AccountView(structs.replace(view.account, profile=profile), view.recent)


def _sample(items: Sequence[T], seed: int) -> list[T]:
    return [items[at] for at in np.random.default_rng(seed).permutation(len(items))[:_MAX_PER_CLASS]]
