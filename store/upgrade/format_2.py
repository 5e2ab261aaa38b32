"""The records of format 2, and the stages that convert them to format 3.

Posts and accounts get their rows, with the scores that they had. The posts also get what ingest now does to a
new one, so that no later pass has to replace a row and lose its scores.
"""

from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, Self

import msgspec
import pyarrow as pa
import zstandard
from msgspec import field, structs

from ...core.batch import Batch
from ...core.fields import FOREVER
from ...core.merging import as_retweet
from ...core.post import DERIVED
from ...core.records import Account, StoredPost
from ...core.references import referred_accounts, without_purged
from ...core.store_info import StoreInfo
from ...core.values import Positional, Value, default_of
from ...core.workspace import Changes, count_copy, idle_since
from .. import log, rejects, schema
from ..base import Store
from ..counters import CounterUpdates
from ..info import read_info
from ..reading import holder_of
from ..schema import BY_HANDLE, Blob, Cursor, Table, TableEdits
from ..snapshots import save_snapshot
from ..table import edits, segments
from ..table.compaction import compact
from ..table.rows import ACCOUNT_TABLE, POST_TABLE, TABLES, ColumnTable, account_rows, post_rows
from ..writing import open_batch
from .stages import Rewrite, Stages, Write

ROWS_PER_PAGE = 2700
"""Few enough for a busy MongoDB to finish the transaction in time. Six pages fill a segment."""
_ACCOUNT_FIELDS = 13
"""Format 2 had one more after these, which is dropped."""


class OldInfo(StoreInfo):
    store_id: str = field(name="uid")


class OldPostScore(Positional):
    id: str
    next_mention_verified: float | None = None
    text_trust: float | None = None
    text_trust_reason: str | None = None
    unconfirmed: float | None = None
    checkworthy: float | None = None
    stance: str | None = None
    wording_reason: str | None = None
    model: str | None = None


class OldAccountScore(Positional):
    """The scores of one revision of an account. Without a `model`, it has none yet."""

    id: str
    revision: int
    written_at: int = 0
    predicted_class: int | None = None
    authenticity: float | None = None
    authenticity_reason: str | None = None
    openly_automated: bool | None = None
    model: str | None = None


class _ForScorer(Value):
    edited: list[tuple[str, str, int]] = []
    """The id, author and time of each post."""
    accounts: list[str] = []


class OldEntry(Value):
    id: str
    lane: str
    number: int
    changes: bytes

    @classmethod
    def for_scorer(cls, entry_id: str, posts: list[tuple[str, str, int]], accounts: list[str]) -> Self:
        changes = zstandard.compress(msgspec.msgpack.encode(_ForScorer(posts, accounts)))
        return cls(entry_id, "jobs", 1, changes)


_OldAccount: Any = msgspec.defstruct(
    "OldAccount",
    [(each.name, each.type, default_of(each)) for each in structs.fields(Account)[:_ACCOUNT_FIELDS]],
    bases=(Positional,),
)


class Enrolment(Value):
    id: str
    rebuilding_after: tuple[str, int, str] | None = None


INFO = Table("info", OldInfo)
ACCOUNTS: Table[Any] = Table("accounts", _OldAccount)
POST_SCORES = Table("post_scores", OldPostScore)
ACCOUNT_SCORES = Table("account_scores", OldAccountScore)
LOG = Table("log", OldEntry, page=4, is_binary=True)
CURSORS = Table("cursors", Cursor)
FOLLOWERS = Table("followers", Enrolment)
RESCORING = Enrolment("score", ("", 0, ""))
"""Says that every post is to be scored again."""
INDEXED = (
    Table(
        "posts",
        Blob,
        (
            ("author_id", "created_at", "id"),
            ("created_at",),
            ("copy_of",),
            ("written_by", "created_at"),
            ("spread_at",),
        ),
    ),
    Table("accounts", Blob, (("handle_key",), ("chore",), ("idle_since",), ("awaits_id",))),
)
# The followers and cursors come first. Without those, an old follower that still runs can commit nothing.
_DERIVED = (
    *("followers", "cursors", "log", "attachments", "standings"),
    *("score_manifests", "score_columns", "post_manifest", "post_columns"),
    *("story_manifest", "story_columns", "story_scopes", "story_vectors", "story_matches"),
    *("act_manifest", "act_columns", "group_members", "group_evidence", "account_groups", "group_totals"),
)


def create_tables(store: Store) -> None:
    """Creates the missing tables of both formats, without indexes."""
    tables = *schema.TABLES, *INDEXED, POST_SCORES, ACCOUNT_SCORES, LOG, CURSORS, FOLLOWERS
    store.retry_on_conflict(partial(store.create_tables, tables, with_indexes=False))


def fence_direct_writers(store: Store) -> None:
    """Makes a purge or a step of maintenance fail, if it began before the store's info was replaced."""
    head = store.one(CURSORS, "head/direct") or Cursor("head/direct")
    store.put(CURSORS, [structs.replace(head, total=head.total + 1)])


class Upgrade:
    def __init__(self, store: Store, reader: Store) -> None:
        self._store, self._reader = store, reader
        self.stages: Stages = {
            "tables": self._prepare,
            "log": Rewrite(LOG, self._entries),
            "derived": self._drop_derived,
            "reject_keys": Rewrite(schema.REJECTS, self._reject_keys),
            "account_documents": Rewrite(replace(ACCOUNTS, page=ROWS_PER_PAGE), self._account_documents),
            "account_indexes": self._index_accounts,
            "post_rows": Rewrite(replace(schema.POSTS, page=ROWS_PER_PAGE), self._post_rows),
            "account_rows": Rewrite(replace(schema.ACCOUNTS, page=ROWS_PER_PAGE), self._account_rows),
            "replace": self.replace_tables,
            "compaction": partial(compact, store),
            "snapshot": self._take_snapshot,
        }

    def replace_tables(self) -> None:
        """Leaves just the tables, views and indexes of a new store."""
        store = self._store
        self._drop_derived()
        for name in POST_SCORES.name, ACCOUNT_SCORES.name:
            store.retry_on_conflict(partial(store.drop_table, Table(name, Blob)))
        store.retry_on_conflict(store.create_score_views)
        store.retry_on_conflict(store.create_tables)

    def _prepare(self) -> Write:
        store = self._store
        create_tables(store)
        for old, kept in zip(INDEXED, (schema.POSTS.indexes, schema.ACCOUNTS.indexes), strict=True):
            unused = tuple(index for index in old.indexes if index not in kept)
            store.retry_on_conflict(partial(store.drop_indexes, replace(old, indexes=unused)))

        def hand_on() -> None:
            # The cleaner has yet to compare the rejects with what was deleted.
            if kept := [reject.id for reject in rejects.read_rejects(store)]:
                log.append(store, log.DIRECT_LANE, Changes(rejects=kept))
            scorer = store.one(FOLLOWERS, RESCORING.id)
            if scorer and scorer.rebuilding_after:
                store.put(schema.RESCORING, [schema.Rescoring()])
            log.count_rescoring(store)  # A store that counts no change at all passes for empty.

        return hand_on

    def _entries(self, old: list[OldEntry]) -> Write:
        """Hands on the work that the old log still held for the cleaner and the scorer."""
        store = self._store
        applied = {cursor.id: cursor.number for cursor in self._reader.all(CURSORS)}

        def write() -> None:
            for entry in old:
                data = zstandard.decompress(entry.changes)
                if entry.number > applied.get(f"cleaning/{entry.lane}", 0):
                    changes = msgspec.msgpack.decode(data, type=Changes)
                    if changes != Changes():
                        log.append(store, log.DIRECT_LANE, changes)
                if entry.number > applied.get(f"score/{entry.lane}", 0):
                    due = msgspec.msgpack.decode(data, type=_ForScorer)
                    store.delete(POST_SCORES, [post_id for post_id, _, _ in due.edited])
                    outdated = store.get(ACCOUNT_SCORES, due.accounts).values()
                    store.put(ACCOUNT_SCORES, [structs.replace(each, revision=-1) for each in outdated])

        return write

    def _drop_derived(self) -> None:
        """It comes early, so that the rows reuse the space."""
        for name in _DERIVED:
            self._store.retry_on_conflict(partial(self._store.drop_table, Table(name, Blob)))

    def _reject_keys(self, kept: list[Any]) -> Write:
        """Rejects are now also found by the `RT @name:` texts in them. They are counted already."""
        return partial(rejects.index, self._store, kept, CounterUpdates())

    def _account_documents(self, old: list[Any]) -> Write:
        store, accounts = self._store, [Account(*structs.astuple(each)) for each in old]

        def write() -> None:
            store.put(schema.ACCOUNTS, accounts)
            if any(account.removed_until == FOREVER for account in accounts):
                store.put(schema.INFO, [structs.replace(read_info(store), has_purged_accounts=True)])

        return write

    def _index_accounts(self) -> None:
        """The next stage looks up handles, and a store of format 1 has lost its indexes on the way here."""
        self._store.retry_on_conflict(partial(self._store.create_tables, [schema.ACCOUNTS]))

    def _post_rows(self, old: list[StoredPost]) -> Write:
        store = self._store
        old_scores = self._reader.get(POST_SCORES, [post.id for post in old if post.is_live])

        def write() -> None:
            records = _by_present_rules(store, old)
            pairs = zip(records, old, strict=True)
            erased = {new.id for new, was in pairs if new.content.text != was.content.text}
            scores = {key: score for key, score in old_scores.items() if key not in erased}
            posts = sorted((post for post in records if post.is_live), key=lambda post: post.id not in scores)
            _number(store, POST_TABLE, posts, due=sum(post.id not in scores for post in posts))
            _add_rows(store, POST_TABLE, post_rows(posts, [0] * len(posts)), scores)
            store.put(_clearing(schema.POSTS), records)

        return write

    def _account_rows(self, accounts: list[Account]) -> Write:
        store = self._store
        scores = self._reader.get(ACCOUNT_SCORES, [account.id for account in accounts])
        scored = {key: score.revision for key, score in scores.items() if score.model}
        due = {each.id for each in accounts if each.totals.posts and scored.get(each.id) != each.revision}
        accounts.sort(key=lambda account: account.id in due)

        def write() -> None:
            _number(store, ACCOUNT_TABLE, accounts, len(due))
            _add_rows(store, ACCOUNT_TABLE, account_rows(accounts), scores)
            store.put(_clearing(schema.ACCOUNTS), accounts)

        return write

    def _take_snapshot(self) -> None:
        store = self._store
        store.atomically(partial(store.delete, schema.SNAPSHOTS, ["current", "latest"]))
        save_snapshot(store)


def _by_present_rules(store: Store, old: list[StoredPost]) -> list[StoredPost]:
    """Applies ingest's rules for copies and purged accounts, and counts each copy for its writer."""
    info = read_info(store)
    batch = open_batch(store, info)
    work = batch.work
    records = [structs.replace(post) for post in old]  # The transaction may be tried again.
    for post in records:
        if post.is_live and post.retweet_of:
            as_retweet(post)
    copies = [post for post in records if post.is_live and (post.copy_of or post.written_by)]
    writer_ids = {copy.written_by for copy in copies if copy.written_by}
    work.load([copy.copy_of for copy in copies if copy.copy_of], writer_ids)
    changed = _join_writers(store, batch, copies)
    work.load(account_ids=filter(None, [work.account(each).same_as for each in writer_ids]))
    if info.has_purged_accounts:
        referred = (referred_accounts(post.content, post.retweet_of, post.network or "x") for post in records)
        work.load(account_ids=[each for ids in referred for each in ids])

    for place, post in enumerate(records):
        if post.is_live:
            post = batch.with_real_writer(post)
            if batch.must_erase(post):
                post = as_retweet(structs.replace(post, erased=True))
        if info.has_purged_accounts:
            post = without_purged(post, work.account)
        if post.is_live and post.written_by:
            writer = work.account(post.written_by)
            count_copy(writer, post, +1)
            changed[writer.id] = writer
        records[place] = post

    for account in changed.values():
        account.revision = account.revision or work.now  # A new revision would make its scores look outdated.
        account.idle_since = None if account.totals.posts else idle_since(account, work.now)
    store.put(schema.ACCOUNTS, changed.values())
    return records


def _join_writers(store: Store, batch: Batch, copies: list[StoredPost]) -> dict[str, Account]:
    """Makes the aliases for accounts that retweets name by handle, and that are stored under a real id."""
    handles = {}
    for copy in copies:
        if copy.written_by and not batch.work.account(copy.written_by).revision:
            handles[copy.written_by] = (copy.content.mentions[0].handle or "").lower()
    holders: dict[str, list[Account]] = {}
    for account in store.find(schema.ACCOUNTS, BY_HANDLE, set(handles.values())):
        if account.handle_id in handles and not account.id.startswith(DERIVED):
            holders.setdefault(account.handle_id, []).append(account)
    aliases = {}
    for alias_id, candidates in holders.items():
        alias, real = batch.work.account(alias_id), holder_of(candidates)
        assert real
        alias.same_as, alias.network = real.id, real.network
        aliases[alias_id] = alias
    return aliases


def _clearing(table: Table[Any]) -> Table[Any]:
    """No later write touches a field whose index was dropped, so its copy would outlast a purge."""
    [old] = [each for each in INDEXED if each.name == table.name]
    kept = {"id", *chain(*table.indexes)}
    return replace(table, cleared=tuple(sorted({*chain(*old.indexes)} - kept)))


def _number(store: Store, table: ColumnTable, records: list[Any], due: int) -> None:
    """Gives the records their rows. Only the last `due` get a log entry, so the others keep their scores."""
    head = log.Head(store, log.DIRECT_LANE)
    _, end = edits.assign_rows(records, table, head)
    if due:
        added = {each.name: TableEdits((end - due, end) if each is table else (0, 0)) for each in TABLES}
        head.append(Changes(), added)
    head.save()


def _add_rows(store: Store, table: ColumnTable, rows: pa.Table, old_scores: dict[str, Any]) -> None:
    """A score that format 2 did not have is null."""
    scores = [old_scores.get(key) for key in rows["id"].to_pylist()]
    for column in table.scores:
        values = [getattr(score, column.name, None) for score in scores]
        rows = rows.append_column(column, pa.array(values, column.type))
    segments.add(store, table, rows)
