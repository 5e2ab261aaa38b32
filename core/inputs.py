"""What was read into a store, kept so that a result can name its data."""

from datetime import datetime
from typing import Literal

from msgspec import structs

from .post import Value, derived_id

InputKind = Literal["file", "pipe", "python", "live", "unrecorded"]


class Input(Value, kw_only=True):
    kind: InputKind
    name: str
    """A file's has no path, except from the folder that was named."""
    size: int | None = None
    xxh128: str | None = None
    """Of all its bytes, as `xxh128sum` prints it."""
    options: dict[str, str] = {}
    """Those that chose its posts, or said how to read its columns."""
    is_unfinished: bool = False
    """Its replay is under way or was stopped, so the store may hold only a part of it."""
    read_at: datetime | None = None
    """The first time."""

    @property
    def key(self) -> str:
        """Alike for the same data that is read in the same way."""
        return derived_id(structs.replace(self, read_at=None))
