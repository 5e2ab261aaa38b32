"""The records of format 2 that format 3 changed or dropped."""

from typing import Any

import msgspec
import zstandard
from msgspec import field, structs

from ...core.changes import Changes
from ...core.records import Account
from ...core.scores import AccountScores, PostScores
from ...core.store_info import StoreInfo
from ...core.values import Positional, Value, default_of
from ..schema import Blob, Cursor, Enrolment, Table

_ACCOUNT_FIELDS = 13
"""Format 2 had one more after these, which is dropped."""


class OldInfo(StoreInfo):
    store_id: str = field(name="uid")


class OldPostScore(PostScores, Positional, array_like=True):
    id: str


class OldAccountScore(AccountScores, Positional, array_like=True):
    """The scores of one revision of an account. Without a `model`, it has none yet."""

    id: str
    revision: int
    written_at: int = 0


class _Edited(Value):
    edited: list[tuple[str, str, int]] = []


class OldEntry(Value):
    id: str
    lane: str
    number: int
    changes: bytes

    def for_cleaner(self) -> Changes:
        return msgspec.msgpack.decode(zstandard.decompress(self.changes), type=Changes)

    def edited_ids(self) -> list[str]:
        listed = msgspec.msgpack.decode(zstandard.decompress(self.changes), type=_Edited)
        return [post_id for post_id, _, _ in listed.edited]


_OldAccount: Any = msgspec.defstruct(
    "OldAccount",
    [(each.name, each.type, default_of(each)) for each in structs.fields(Account)[:_ACCOUNT_FIELDS]],
    bases=(Positional,),
)

INFO = Table("info", OldInfo)
ACCOUNTS: Table[Any] = Table("accounts", _OldAccount)
POST_SCORES = Table("post_scores", OldPostScore)
ACCOUNT_SCORES = Table("account_scores", OldAccountScore)
LOG = Table("log", OldEntry, page=32, is_binary=True)
CURSORS = Table("cursors", Cursor)
FOLLOWERS = Table("followers", Enrolment)
OF_THE_LOG: list[Table[Any]] = [LOG, CURSORS, FOLLOWERS]
RESCORING = Enrolment("score", ("", 0, ""))
"""Says that every post is to be scored again."""
DROPPED = [
    Table(name, Blob)
    for name in (
        *("log", "cursors", "followers", "attachments", "standings", "post_scores", "account_scores"),
        *("score_manifests", "score_columns", "post_manifest", "post_columns"),
        *("story_manifest", "story_columns", "story_scopes", "story_vectors", "story_matches"),
        *("act_manifest", "act_columns", "group_members", "group_evidence", "account_groups", "group_totals"),
    )
]
"""What these held is either moved, or derived again."""
