"""Trains the authenticity part, and measures it on bot families, sets and accounts that it did not see."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from msgspec import structs

from ...core.model_inputs import AccountInputs
from ...core.records import Account
from ...core.scores import AccountView
from ..arrays import Floats, Mask
from ..metrics import auc, calibration_error
from ..part import SHIPPED, Card, Figure, Part, ReadArchives, pack
from . import public
from .features import FIELDS, fields_of
from .fitting import BOT_SHARE, FORMATS, at_bot_share, fit, fit_behaviour, score_unseen
from .labels import Labelled, read_labelled
from .public import Stream
from .sample import Sample, fold_weights, labels_of
from .serving import BEHAVIOUR_FILE, WEIGHTS_FILE, AuthenticityModel, LinearModel

_FOLLOWERS_ALONE = "follower count alone"
_BY_FAMILY = "Each bot family, with a share of the genuine accounts, is scored by a model made without them."
_AT_RANDOM = "Five random folds. Bots of one family may be on both sides, which flatters the figures."
_BY_SET = (
    "Each profile set is scored by a model made without it and its accounts, but all except "
    f"{' and '.join(public.ONLY_TESTED)} guided the choice of signals. "
    "Half of each stream's accounts are kept for testing."
)
_LIMITS = [
    "A fake that likes posts, has an audience and posts from a phone passes.",
    f"It is calibrated for {BOT_SHARE:.0%} bots. Among an account's bought followers, it is too high.",
    "New and silent accounts look like bought ones. Without the count of likes it is weaker.",
]


def train(data: Path, seed: int) -> Part:
    """Trains on a file of profiles. It shows no behaviour, so the shipped behaviour models are kept."""
    sample = Sample.by_family(read_labelled(data), data, seed)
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
    return Part(card, {WEIGHTS_FILE: pack(fit(sample)), BEHAVIOUR_FILE: behaviour})


def train_shipped(folder: Path, read: ReadArchives, seed: int) -> Part:
    sets = public.profile_sets(folder)
    examples, tests = {}, {}
    for name, taught, tested in public.streams(folder, read):
        examples[name], tests[name] = taught.examples(seed), tested
    tested_ids = {view.account.id for stream in tests.values() for views in stream for view in views}
    collections = {
        name: public.thinned([each for each in rows if each.account_id not in tested_ids], seed)
        for name, rows in sets.items()
        if name not in public.ONLY_TESTED
    }
    for name, views in examples.items():
        collections[name] = [
            Labelled(view.account.profile, genuine, account_id=view.account.id)
            for view, genuine in views
            if view.account.profile
        ]
    folds = [_left_out(name, rows, collections) for name, rows in sets.items() if name != public.CRESCI]
    figures = _means(f"{len(folds)} profile sets, each left out", folds) + [each for each, _ in folds]
    data = f"the profiles of {', '.join(collections)}"
    card = structs.replace(_card(data, _BY_SET, seed, figures), credits=public.CREDITS)
    files = {WEIGHTS_FILE: pack(fit(Sample.by_collection(collections))), BEHAVIOUR_FILE: pack([])}
    files[BEHAVIOUR_FILE] = pack(
        list(_behaviour(AuthenticityModel(Part(card, files)), list(examples.values())))
    )
    figures += _on_streams(AuthenticityModel(Part(card, files)), tests)
    return Part(structs.replace(card, figures=figures), files)


def evaluate(part: Part, data: Path) -> list[Figure]:
    labelled = read_labelled(data)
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
        evidence = model.evidence(AccountInputs.of([public.with_only(view, optional) for view in views]))
        yield from fit_behaviour(optional, evidence.deviations, model.margins(evidence), genuine, weights)


def _on_streams(model: AuthenticityModel, streams: Mapping[str, Stream]) -> Iterator[Figure]:
    for name, stream in streams.items():
        for kind, views, hide, hidden in (
            ("feed tools only", stream.feeds, public.without_client, "client hidden"),
            ("phones only", stream.phones, public.without_client, "client hidden"),
            ("verified", stream.verified, public.without_badge, "badge hidden"),
        ):
            for shown, note in (views, ""), (list(map(hide, views)), f", {hidden}"):
                low = float(np.mean(_served(model, shown) < 0.5))
                yield Figure(f"{name}, {kind}{note}", "share under 0.5", low, {}, len(views))


def _left_out(name: str, rows: Sequence[Labelled], collections: Mapping[str, list[Labelled]]) -> list[Figure]:
    sample = Sample.by_collection({**collections, name: rows})
    held = sample.folds == sample.names.index(name)
    return _measured(f"{name} left out", sample.without(held), sample[held])


def _measured(data: str, taught: Sample, tested: Sample) -> list[Figure]:
    return _figures(data, tested.genuine, score_unseen(taught, tested.table), tested.table)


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
