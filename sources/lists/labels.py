"""Reads a table of the user's labels for posts and accounts."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import CredstreamError
from ...core.fields import LIVE_NETWORKS, is_network_name, now
from ...core.labels import Kind, Label, meanings_of
from ...core.post import DERIVED
from ...runtime.table_files import Row, read_records, read_table
from ..formats.times import read_time
from ..formats.values import BadRecord
from ..tables.ids import plain_id
from ..tables.rows import MISSING

_COLUMNS = {
    "post_id": ("tweet_id", "status_id", "post"),
    "account_id": ("user_id", "author_id", "account", "handle", "screen_name", "username"),
    "id": ("id_str", "url", "tweet_url", "post_url", "permalink", "link"),
    "label": ("verdict",),
    "note": ("label_note", "notes", "comment"),
    "labelled_at": (),
    "network": (),
    "text": ("full_text", "tweet_text", "tweet"),  # only shows that the rows are posts
}
_UNLABELLED = {each.lower() for each in MISSING} | {"unlabelled", "unlabeled"}


class LabelledRow(NamedTuple):
    place: str
    """The file and line, for messages."""
    candidates: dict[Kind, Label]
    """The label under the id, handle or link as typed. A word like `fake` may fit a post and an account."""


class LabelList(NamedTuple):
    origin: str
    rows: list[LabelledRow]


def read_label_list(table: Path | Sequence[Mapping[str, Any]]) -> LabelList:
    """Skips the rows without a label, and raises CredstreamError at the first unclear row."""
    if isinstance(table, Path):
        return _label_list(str(table), read_table(table, _COLUMNS, ["label"]))
    return _label_list("The table", read_records("The table", table, _COLUMNS, ["label"]))


def _label_list(origin: str, rows: Iterable[Row]) -> LabelList:
    labelled, imported_at = [], now()
    for place, cells in rows:
        try:
            if cells["label"].lower() not in _UNLABELLED:
                labelled.append(LabelledRow(place, _candidates(cells, imported_at)))
        except (CredstreamError, BadRecord) as error:
            raise CredstreamError(f"{place}: {str(error).rstrip('.')}. No label was stored.") from None
    if not labelled:
        raise CredstreamError(f"{origin} has no row with a label.")
    return LabelList(origin, labelled)


def _on_network(typed: str, network: str | None) -> str:
    """An export gives ids as the source had them, and only its `network` tells equal ones apart."""
    if (
        not network
        or network in (*LIVE_NETWORKS, "twitter")
        or not is_network_name(network)
        or typed.startswith((DERIVED, "@", "http", f"{network}:", f"{network}."))
    ):
        return typed
    return f"{network}:{typed}"


def _candidates(cells: dict[str, str], imported_at: int) -> dict[Kind, Label]:
    verdicts = meanings_of(cells["label"])
    filled = {name: cell for name, cell in cells.items() if cell not in MISSING}
    if "post" in verdicts and ("post_id" in filled or "text" in filled):
        verdicts = {"post": verdicts["post"]}  # beside a post, `fake` is not about its author
    typed_ids = {kind: typed for kind in verdicts if (typed := filled.get(f"{kind}_id") or filled.get("id"))}
    if not typed_ids:
        wanted = " or ".join(f"{kind}_id" for kind in verdicts)
        raise CredstreamError(
            f"the label {cells['label']!r} needs a filled column {wanted}, with an id or a link. "
            "`credstream export` writes tables with those ids, and a column label to fill in"
        )
    labelled_at = read_time(filled["labelled_at"]) if "labelled_at" in filled else imported_at
    return {
        kind: Label(
            _on_network(plain_id(typed), filled.get("network")),
            verdicts[kind],
            labelled_at,
            filled.get("note"),
        )
        for kind, typed in typed_ids.items()
    }
