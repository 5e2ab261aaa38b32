"""Replaying files, data frames and records from Python."""

import logging
from collections.abc import Mapping
from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from .arguments import Location, Texts, absolute_location, listed
from .core.topics import Topic, parse_topic
from .daemon.replaying import Replay, Replayed, check_usable
from .runtime.settings import Settings
from .scores import Scores
from .sources.archives import Archives, TableSettings, objects

log = logging.getLogger(__name__)


def replay(
    paths: Any,
    *,
    topics: Mapping[str, Texts] | Texts = (),
    store: Location | None = None,
    bundle: Location | None = None,
    readers: int | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: str | None = None,
    thousands: str | None = None,
    encoding: str | None = None,
    author: str | None = None,
    network: str | None = None,
    keep: Texts = (),
) -> Scores:
    """Stores and scores posts, and returns when that is done.

    `paths` is a file, a folder or a data frame (pandas, Polars or Arrow), or several of those. It may also be
    a list or generator of records: an API's objects, or flat rows.

    `topics` maps names to terms, or lists them as `--topic` does. Without a `store`, a temporary one lasts
    until the result is closed. `bundle` is a folder of models, and `readers` the number of reading processes.

    `columns` maps fields to a table's headings. `date_order`, `thousands`, `encoding`, `author`, `network`
    and `keep` also say how to read a table, like the command's options of the same names.
    """
    tables = TableSettings(
        columns or {}, date_order, thousands, encoding, author, network, tuple(listed(keep))
    )
    parsed = _topics(topics)
    with TemporaryDirectory(prefix="credstream-") as saved:
        sources = []
        for number, part in enumerate(objects.parts_of(paths)):
            if isinstance(part, str | PathLike):
                sources.append(fspath(part))
            else:
                sources.append(objects.save(part, Path(saved, str(number)), tables))
        archives = Archives(sources, tables)
        folder = None
        if store is None:
            folder = TemporaryDirectory(prefix="credstream-")
            store = Path(folder.name, "credstream.db")
        settings = Settings(
            store=absolute_location(store),
            topics=parsed,
            bundle=fspath(bundle) if bundle else None,
            readers=readers,
        )
        scores = Scores(settings.store, folder)
        try:
            replayed = Replay(settings).run(archives)
            check_usable(archives, replayed.ledger)
        except BaseException:
            scores.close()
            raise
    _warn_of_rejects(replayed)
    for hint in replayed.unread.values():
        log.warning("%s, or its like in `columns`.", hint)
    return scores


def _topics(topics: Mapping[str, Texts] | Texts) -> tuple[Topic, ...]:
    if isinstance(topics, Mapping):
        topics = [f"{name}={','.join(listed(terms))}" for name, terms in topics.items()]
    return tuple(map(parse_topic, listed(topics)))


def _warn_of_rejects(replayed: Replayed) -> None:
    for reason, number in replayed.reject_reasons.most_common(3):
        log.warning(
            "Rejected %s of %s: %s. `rejects()` has the rows.",
            f"{number:,}",
            f"{replayed.ledger.read:,}",
            reason,
        )
