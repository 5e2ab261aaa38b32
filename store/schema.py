"""The tables of a store. A change here that older stores lack needs a new STORE_FORMAT and a migration."""

from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol, TypeVar

from ..core.events import Gap, Reject
from ..core.labels import Label
from ..core.records import Account, StoredPost
from ..core.snapshot import Snapshot
from ..core.source_state import SourceState
from ..core.store_info import FormatMark, StoreInfo
from ..core.values import Positional, Value

STORE_FORMAT = 3
ROWS_PER_SCORE_PAGE = 128


class Record(Protocol):
    @property
    def id(self) -> str: ...


R = TypeVar("R", bound=Record)
Index = tuple[str, ...]
"""The fields of an index. Records in which the first field is unset are left out of it."""


@dataclass(frozen=True)
class Table(Generic[R]):
    name: str
    record: type[R]
    indexes: tuple[Index, ...] = ()
    only: tuple[str, ...] | None = None
    """Set by `view`. A store may leave all other fields at their defaults."""
    page: int = 5000
    """How many records to hold in memory at a time."""
    is_binary: bool = False
    """Whether its records are mostly bytes, which JSON would have to spell out in base64."""
    cleared: tuple[str, ...] = ()
    """Fields that only an older format indexed. `put` erases the copies that a store kept for the index."""

    @property
    def is_positional(self) -> bool:
        return issubclass(self.record, Positional)

    def view(self, *paths: str) -> "Table[R]":
        """The same table, for a reader that needs only these dotted paths of each record."""
        return replace(self, only=paths)


class Position(Value):
    """The next offset to store from one partition of the bus, and the consumer that owns the partition."""

    id: str
    offset: int
    owner: str = ""
    changed_at: int = 0


class TableEdits(Value):
    """What a transaction did to the post table or the account table. Lists are packed 64-bit integers."""

    added: tuple[int, int]
    """The first new row, and the one after the last."""
    dead: bytes = b""
    """The rows that were deleted or replaced."""
    erased: bytes = b""
    """The keys of the records whose dead rows must soon leave the store altogether."""
    patches: bytes = b""
    """New counts for older rows, as Arrow columns."""
    times: bytes = b""
    """When each post that changed was created."""


class LogEntry(Value):
    """An entry of the change log. It is written in the same transaction as the changes that it lists."""

    id: str
    lane: str
    number: int
    total: int
    """The new rows of all the lane's entries up to this one. A difference of two is a backlog."""
    changes: bytes
    """`core.workspace.Changes`, as MessagePack compressed with zstd."""
    tables: dict[str, TableEdits] = {}
    offsets: list[tuple[int, int]] = []
    """The offset that the batch reached in each partition."""
    sent_at: int | None = None
    """When the batch's oldest message was published."""


class Cursor(Value):
    """A place in one lane of the change log: the last entry written, or the last that a consumer applied."""

    id: str
    number: int = 0
    total: int = 0
    rows: dict[str, int] = {}
    """At the last entry written: how many rows the lane has added to each table."""


class Rescoring(Value, omit_defaults=False):
    """Exists while every row is being scored again. It has the last segment of each table that is done."""

    id: str = "latest"
    posts_to: str = ""
    accounts_to: str = ""


class CounterShare(Value):
    """What one writer has added to a group of counters. With a record each, writers do not conflict."""

    id: str
    changed_at: int
    counts: dict[str, str]
    """As decimal strings, because the fixed-point sums do not fit in 64 bits."""


Ranges = dict[str, tuple[int, int]]
"""The lowest and the highest value of some columns."""


class SegmentInfo(Value):
    """Describes some rows of the post table or the account table. Their columns are blobs."""

    id: str
    first: int
    end: int
    """The segment holds every row that is left from `first` to before `end`."""
    rows: int
    size: int
    """In bytes, uncompressed."""
    span: tuple[int, int]
    """The lowest and the highest `created_at`."""
    hidden: bytes = b""
    """A bit for each row, set if the row is dead."""
    revision: int = 0
    ranges: Ranges = {}


class ScorePage(Value):
    """The scores of those rows of a segment whose `row // ROWS_PER_SCORE_PAGE` is `number`."""

    id: str
    number: int
    columns: dict[str, list[Any]]


class Results(Value):
    """Some tables that the analyses made."""

    id: str
    blobs: dict[str, int]
    """By a table's name, the number of blobs that hold it."""
    ranges: dict[str, Ranges] = {}
    """Those of the key columns of each blob, by its table and number."""


class Slice(Value):
    """The period from `start` to before `end`, which is analysed as a whole."""

    id: str
    start: int
    end: int
    posts: int = 0
    """How many it had when it was last analysed."""
    marks: int = 0
    """How often one of its posts has changed since."""
    marked_at: int = 0
    due_since: int = 0
    """When the oldest of those changes was marked."""
    claimed_at: int = 0
    """When an analyst last began on it."""
    method: str | None = None
    """The analyses and their versions. None if it was never analysed."""
    results: Results | None = None
    revision: int = 0


class Joined(Value):
    """What the analyses made of all slices together."""

    id: str
    number: int
    digest: str
    """Of the method, and of the slices' results that were joined."""
    results: Results


class Requests(Value, omit_defaults=False):
    """Counts how often a command has asked the analysts to catch up, and how often they have."""

    id: str = "latest"
    asked: int = 0
    answered: int = 0


class RejectKey(Value):
    """An index entry: this reject may hold the words of that post or account."""

    id: str
    held_id: str
    reject_id: str


class Blob(Value):
    id: str
    data: bytes


BY_ID: Index = ("id",)
BY_TIMELINE: Index = ("author_id", "created_at", "id")
BY_TIME: Index = ("created_at",)
BY_ORIGINAL: Index = ("copy_of",)
BY_WRITER: Index = ("written_by", "created_at")
BY_HANDLE: Index = ("handle_key",)
BY_CHORE: Index = ("chore",)
BY_IDLENESS: Index = ("idle_since",)
BY_AWAITING: Index = ("awaits_id",)
BY_HELD_ID: Index = ("held_id",)

FORMAT_MARK = Table("info", FormatMark)
INFO = Table("info", StoreInfo)
POSTS = Table("posts", StoredPost, (BY_TIMELINE, BY_TIME, BY_ORIGINAL, BY_WRITER))
ACCOUNTS = Table("accounts", Account, (BY_HANDLE, BY_CHORE, BY_IDLENESS, BY_AWAITING))
SEGMENTS = Table("segments", SegmentInfo, is_binary=True)
COLUMNS = Table("columns", Blob, page=16, is_binary=True)
POST_SCORE_PAGES = Table("post_score_pages", ScorePage, (("number",),), page=200)
ACCOUNT_SCORE_PAGES = Table("account_score_pages", ScorePage, (("number",),), page=200)
SCORE_PAGES = {POSTS.name: POST_SCORE_PAGES, ACCOUNTS.name: ACCOUNT_SCORE_PAGES}
SLICES = Table("slices", Slice)
JOINED = Table("joined", Joined)
REQUESTS = Table("analysis_requests", Requests)
RESULTS = Table("results", Blob, page=16, is_binary=True)
POST_LABELS = Table("post_labels", Label)
ACCOUNT_LABELS = Table("account_labels", Label)
POSITIONS = Table("positions", Position)
LOG = Table("changes", LogEntry, page=32, is_binary=True)
CURSORS = Table("change_cursors", Cursor)
RESCORING = Table("rescoring", Rescoring)
COUNTERS = Table("tallies", CounterShare)
REJECTS = Table("rejects", Reject, page=100)
REJECT_KEYS = Table("reject_keys", RejectKey, (BY_HELD_ID,))
GAPS = Table("gaps", Gap)
SOURCES = Table("sources", SourceState)
SNAPSHOTS = Table("snapshots", Snapshot)
BUNDLES = Table("bundles", Blob, page=4)

TABLES: tuple[Table[Any], ...] = tuple(
    each for each in list(globals().values()) if isinstance(each, Table) and each is not FORMAT_MARK
)
"""Every `Table` above, in order, which puts `info` first. `cloning.py` adds other modules' tables."""
