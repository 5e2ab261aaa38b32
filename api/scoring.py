"""Scoring texts and profiles that are in no store."""

import logging
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import repeat
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
from msgspec import convert

from .arguments import Location, Moment, absolute_location, millis
from .consumers.scoring.bundles import StoreModels
from .core.errors import CredstreamError
from .core.events import Sighting
from .core.fields import MAX_TEXT_LENGTH, Network, now
from .core.merging import to_stored
from .core.model_inputs import AccountInputs, PostInputs
from .core.post import UNKNOWN_POST, Post, Profile
from .core.records import Account
from .core.scores import AccountScores, AccountView, PostScores, Timeline
from .models.serving import Bundle, BundleWatcher
from .queries.accounts.rows import unscored
from .queries.exports.arrow import to_table
from .queries.exports.provenance import of_models
from .queries.rows import Rows
from .sources.archives import TableSettings, objects
from .sources.formats.values import language
from .sources.tables.partial import PartialTable
from .sources.tables.report import TableReport
from .store.info import read_info
from .store.opening import open_store

log = logging.getLogger(__name__)

T = TypeVar("T")
S = TypeVar("S", PostScores, AccountScores)

_BATCH = 2000
_NEED_A_TIMELINE = ("next_mention_verified", "predicted_class")


def score_texts(
    texts: Any,
    *,
    lang: Any = None,
    is_reply: Any = None,
    columns: Mapping[str, str] | None = None,
    bundle: Location | None = None,
    store: Location | None = None,
) -> pa.Table:
    """A row of scores for each text, in order. A score that cannot be given is null, beside its reason.

    `texts` is a list or column of texts, or a data frame or list of records that has them. `lang` and
    `is_reply` give one value for all, or one each; only a reply gets a `stance`. The models are those of a
    `bundle` folder or a `store`, or else the shipped ones.
    """
    records = objects.as_records(texts, bare="text")
    is_bare = all(each.keys() <= {"text"} for each in records)
    settings = TableSettings(columns or ({"text": "text"} if is_bare else {}))
    posts = PartialTable(objects.name_of(texts), settings, TableReport()).posts(records) if records else []
    for post, tag, answers in zip(
        posts, _each(lang, "lang", posts), _each(is_reply, "is_reply", posts), strict=False
    ):
        if tag:
            post.lang = language(str(tag))
        if answers:
            post.reply_to_post = UNKNOWN_POST
        elif answers is not None:
            post.reply_to_post = post.reply_to = post.quote_of = None
    models = _models(bundle, store)

    def score(some: list[Post]) -> pa.Table:
        timelines = [Timeline([to_stored(Sighting(post, ()))], [0]) for post in some]
        return models.score_posts(PostInputs.of(timelines))

    return _table(PostScores, _in_batches(list(map(_usable, posts)), score, PostScores), models)


def score_profiles(
    profiles: Any,
    *,
    as_of: Moment | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: str | None = None,
    thousands: str | None = None,
    bundle: Location | None = None,
    store: Location | None = None,
) -> pa.Table:
    """A row of scores for each profile, in order, from the profile alone.

    `profiles` is a data frame or a list of records: rows, the user objects of an API, or posts with their
    authors. An account's age counts up to its post, its column `as_of`, the argument `as_of`, or now.
    """
    records, report = objects.as_records(profiles), TableReport()
    table = PartialTable(
        objects.name_of(profiles), TableSettings(columns or {}, date_order, thousands), report
    )
    found = table.profiles(records, millis(as_of) or now())
    for loss in report.losses():
        log.warning("%s", loss)
    models = _models(bundle, store)
    views = [_view(row, *each) for row, each in enumerate(found)]

    def score(some: list[AccountView]) -> pa.Table:
        return models.score_accounts(AccountInputs.of(some))

    return _table(AccountScores, _in_batches(views, score, AccountScores), models)


def _each(given: Any, name: str, posts: list[Post]) -> Iterator[Any]:
    """The value of an argument for each post. A single value applies to all of them."""
    values = [each.get(name) for each in objects.as_records(given, bare=name)]
    if len(values) not in (1, len(posts)):
        raise CredstreamError(f"`{name}` has {len(values):,} values, and there are {len(posts):,} texts.")
    return repeat(values[0]) if len(values) == 1 else iter(values)


def _usable(post: Post) -> Post | str:
    """The post, or else the reason why it cannot be scored."""
    if len(post.text) > MAX_TEXT_LENGTH:
        return f"the text has more than {MAX_TEXT_LENGTH:,} characters"
    return post if post.text.strip() else "there is no text"


def _view(row: int, network: Network, profile: Profile | None) -> AccountView | str:
    return AccountView(Account(str(row), 0, profile, network), []) if profile else "there is no profile"


def _in_batches(
    inputs: list[T | str], score: Callable[[list[T]], pa.Table], kind: type[S]
) -> Iterator[list[S]]:
    """Scores the inputs in batches. An input that is a string is the reason why its row has no scores."""
    for start in range(0, len(inputs), _BATCH):
        batch = inputs[start : start + _BATCH]
        scored = iter(score([each for each in batch if not isinstance(each, str)]).to_pylist())
        yield [
            unscored(kind, each) if isinstance(each, str) else convert(next(scored), kind) for each in batch
        ]


def _table(kind: type[S], batches: Iterator[list[S]], models: Bundle) -> pa.Table:
    table = to_table(Rows(kind, batches, provenance=of_models(models.version)))
    return table.select([name for name in table.column_names if name not in _NEED_A_TIMELINE])


def _models(bundle: Location | None, store: Location | None) -> Bundle:
    if bundle and store:
        raise CredstreamError("Give a `bundle` or a `store`, and not both.")
    if store:
        with open_store(absolute_location(store)) as opened:
            version = read_info(opened).bundle
        if version:
            return _models_of_store(absolute_location(store), version)
    return _watcher(Path(bundle).expanduser().absolute() if bundle else None).current()


@lru_cache(maxsize=4)
def _watcher(folder: Path | None) -> BundleWatcher:
    """Caches the models, which load again only when their folder changes."""
    return BundleWatcher(folder, interval=0)


@lru_cache(maxsize=2)
def _models_of_store(store: str, _version: str) -> Bundle:
    """The version is an argument only so that the cache misses when the store's models change."""
    with open_store(store) as opened:
        return StoreModels(opened, None, may_replace=True)()
