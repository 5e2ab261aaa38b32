"""What is behind an export: the program, the models, the settings and the data.

It never holds the store's address, which may have a password, or a pseudonym key.
"""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec
from msgspec import Struct, structs

from ...core.fields import now, to_datetime
from ...core.topics import Topic
from ...models.bundle import parts_from_files, read_parts, version_of
from ...models.part import SHIPPED, Part
from ...store.base import Store
from ...store.bundles import read_bundle
from ...store.info import read_info
from ...store.inputs import read_inputs
from ..filters import Filter

Provenance = dict[str, Any]
"""A dictionary that holds only JSON's types."""


def of_models(models: str) -> Provenance:
    """The provenance of scores that come from no store."""
    return _plain(credstream=_version(), time=to_datetime(now()), models={"version": models})


def of_store(store: Store) -> Provenance:
    info = read_info(store)
    return _plain(
        credstream=_version(),
        time=to_datetime(now()),
        store_format=info.format,
        models=_own_models(store, info.bundle) if info.bundle else _shipped_models(),
        weights=info.weights,
        topics={topic.name: _terms(topic) for topic in info.topics},
        inputs=read_inputs(store),
    )


def of_export(store: Store, kind: str, wanted: Filter, **choices: Struct) -> Provenance:
    """The store's provenance with the filter and options. `choices` are the keywords of `select_rows`."""
    narrowed = _changed(wanted)
    narrowed |= {name: to_datetime(narrowed[name]) for name in ("since", "until") if name in narrowed}
    if wanted.languages:
        narrowed["languages"] = sorted(wanted.languages)
    if wanted.conditions:
        narrowed["conditions"] = [f"{each.field}{each.comparison}{each.value}" for each in wanted.conditions]
    options = _changed(choices[kind]) if kind in choices else {}
    return of_store(store) | _plain(rows=kind, filter=narrowed, options=options)


def _plain(**fields: object) -> Provenance:
    return msgspec.json.decode(msgspec.json.encode(fields), type=Provenance)


def _changed(options: Struct) -> dict[str, Any]:
    """The fields that differ from their defaults."""
    defaults = structs.asdict(type(options)())
    return {name: value for name, value in structs.asdict(options).items() if value != defaults[name]}


def _terms(topic: Topic) -> str:
    return str(topic).partition("=")[2]


@cache
def _version() -> str:
    return version("credstream")


@cache
def _shipped_models() -> dict[str, Any]:
    parts = read_parts(SHIPPED)
    return {"version": version_of(parts), "shipped": True, "parts": _versions(parts)}


def _own_models(store: Store, named: str) -> dict[str, Any]:
    files = read_bundle(store, named)
    return {"version": named, "shipped": False, "parts": _versions(parts_from_files(files) if files else {})}


def _versions(parts: Mapping[str, Part]) -> dict[str, str]:
    return {name: version_of({name: part}) for name, part in parts.items()}
