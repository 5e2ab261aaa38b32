"""The user's options for reading tables. Each is only needed where a table is ambiguous or misread."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass, field

from ...core.errors import CredstreamError
from ..formats.times import ORDERS
from .fields import FIELDS


@dataclass(frozen=True)
class TableSettings:
    columns: Mapping[str, str] = field(default_factory=dict)
    """For a field, the heading or the number of its column. An empty one leaves the field unread."""
    date_order: str | None = None
    thousands: str | None = None
    encoding: str | None = None
    author: str | None = None
    """The handle of the account that wrote a table which names no author."""

    def __post_init__(self) -> None:
        if unknown := [name for name in self.columns if name not in FIELDS]:
            own = ", ".join(name for name in FIELDS if "." not in name)
            raise CredstreamError(
                f"There is no field `{unknown[0]}` to read a column as. Choose from: {own}."
            )
        if self.date_order not in (None, *ORDERS):
            raise CredstreamError("The order of a date is dmy, mdy or ymd.")
        if self.thousands not in (None, ",", "."):
            raise CredstreamError("The thousands separator is a comma or a full stop.")
        try:
            b"-".decode(codecs.lookup(self.encoding or "utf-8").name, "ignore")
        except (LookupError, ValueError):
            raise CredstreamError(f"There is no encoding `{self.encoding}`. Try utf-8 or cp1252.") from None

    def given(self) -> dict[str, str]:
        """The options that are set, as text."""
        columns = ", ".join(f"{name}={heading}" for name, heading in sorted(self.columns.items()))
        return {name: value for name, value in (vars(self) | {"columns": columns}).items() if value}
