"""What was read into a store, kept so that a result can name its data."""

from datetime import datetime
from typing import Literal

from msgspec import structs

from .post import derived_id
from .values import Value

InputKind = Literal["file", "pipe", "python", "live", "unrecorded"]


class Input(Value, kw_only=True):
    kind: InputKind
    name: str
    """For a file, its path from the folder that the user named, or else its bare name."""
    size: int | None = None
    xxh128: str | None = None
    """The checksum of the whole file, as `xxh128sum` prints it."""
    options: dict[str, str] = {}
    """The options that selected its posts, or said how to read its columns."""
    is_unfinished: bool = False
    """Its replay is under way or was stopped, so the store may hold only a part of it."""
    read_at: datetime | None = None
    """When it was first read."""

    @property
    def key(self) -> str:
        """An id that is the same whenever the same data is read with the same options."""
        return derived_id(structs.replace(self, read_at=None))
