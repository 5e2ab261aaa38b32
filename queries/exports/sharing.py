"""Exports to give to others: ids without content, or scores without identities."""

import hashlib
import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct, structs

from ...core.errors import CredstreamError
from ...core.fields import Network
from ...core.scores import ACCOUNT_COLUMNS, POST_COLUMNS, AccountScores, PostScores
from ..accounts.rows import AccountRow
from ..posts.rows import PostRow
from ..rows import Rows
from .anonymity import Suppression
from .edges import EdgeRow

MIN_KEY_LENGTH = 16
_BATCH = 5000


def _scores_of(scores: type[Struct]) -> type[Struct]:
    """A type with the scores' fields but not their reasons, which could quote a post."""
    fields = [(each.name, each.type) for each in structs.fields(scores) if not each.name.endswith("_reason")]
    return msgspec.defstruct(scores.__name__, fields, kw_only=True, gc=False)


class AccountIds(Struct, gc=False):
    account_id: str
    topic: str


class PostIds(Struct, gc=False):
    post_id: str
    account_id: str
    topics: tuple[str, ...]


class EdgeIds(Struct, gc=False):
    source: str
    target: str
    kind: str
    weight: int


_ID_ROWS: dict[type[Struct], type[Struct]] = {AccountRow: AccountIds, PostRow: PostIds, EdgeRow: EdgeIds}


class PseudonymousAccount(_scores_of(AccountScores)):  # type: ignore[misc]
    """Eq. 1-5 and 7 are left out, since the exact follower count can be worked back from them."""

    account_id: str
    network: Network
    topic: str
    posts: int
    followers: int | None
    friends: int | None
    verified: bool | None
    retweet_rate: float
    focus: float | None
    credibility: float | None
    credibility_class: int | None


class PseudonymousPost(_scores_of(PostScores)):  # type: ignore[misc]
    """The text is left out: even with the names removed, a search for it would find the author."""

    post_id: str
    account_id: str
    created_at: datetime
    topics: tuple[str, ...]
    lang: str | None
    is_retweet: bool
    retweet_of: str | None
    retweet_count: int | None


def ids_only(rows: Rows) -> Rows:
    kept = _ID_ROWS[rows.type]
    batches = (batch.select(kept.__struct_fields__) for batch in rows.as_arrow())
    return Rows(kept, batches, rows.nodes and ids_only(rows.nodes), _withheld(rows, "ids-only"))


class Pseudonyms:
    """Replaces ids by keyed hashes. Without a key a random one is used, so no other export matches."""

    def __init__(self, key: str | None) -> None:
        if key is not None and len(key) < MIN_KEY_LENGTH:
            raise CredstreamError(
                f"The pseudonym key needs at least {MIN_KEY_LENGTH} characters, or it could be guessed. "
                "`openssl rand -hex 16` makes one."
            )
        secret = (key or secrets.token_hex(32)).encode(errors="surrogateescape")
        self._keyed = hashlib.blake2s(key=hashlib.sha256(secret).digest(), digest_size=12)

    def apply(self, rows: Rows) -> Rows:
        disguises: dict[type[Struct], tuple[type[Struct], Any]] = {
            AccountRow: (PseudonymousAccount, self._account),
            PostRow: (PseudonymousPost, self._post),
            EdgeRow: (EdgeIds, self._edge),
        }
        row_type, disguise = disguises[rows.type]
        disguised = (list(map(disguise, batch)) for batch in rows.as_structs())
        if rows.type is PostRow:
            rare = Suppression()
            batches = rare.apply(_reordered(row_type, rare.count(disguised)))
        else:
            batches = _reordered(row_type, disguised)
        return Rows(row_type, batches, rows.nodes and self.apply(rows.nodes), _withheld(rows, "pseudonymous"))

    def _edge(self, row: EdgeRow) -> EdgeIds:
        return EdgeIds(self._name("a", row.source), self._name("a", row.target), row.kind, row.weight)

    def _account(self, row: AccountRow) -> PseudonymousAccount:
        return PseudonymousAccount(
            self._name("a", row.account_id),
            row.network,
            row.topic,
            row.posts,
            _roughly(row.followers),
            _roughly(row.friends),
            row.verified,
            float(f"{row.retweet_rate:.0e}"),
            _two_places(row.focus),
            _two_places(row.credibility),
            row.credibility_class,
            model=row.model,
            **_rounded(row, ACCOUNT_COLUMNS),
        )

    def _post(self, row: PostRow) -> PseudonymousPost:
        at = row.created_at
        return PseudonymousPost(
            self._name("p", row.post_id),
            self._name("a", row.account_id),
            datetime(at.year, at.month, at.day, 0, 0, 0, 0, at.tzinfo),
            tuple(row.topics),
            row.lang,
            row.is_retweet,
            row.retweet_of and self._name("p", row.retweet_of),
            _magnitude(row.retweet_count),
            model=row.model,
            **_rounded(row, POST_COLUMNS),
        )

    def _name(self, kind: str, real_id: str) -> str:
        digest = self._keyed.copy()
        digest.update((kind + real_id).encode())
        return kind + digest.hexdigest()


def _withheld(rows: Rows, form: str) -> dict[str, Any] | None:
    """The rows' provenance without what could identify anyone: terms, file names, checksums and filters."""
    if not (whole := rows.provenance):
        return None
    harmless = ("topics", "network", "languages", "public")
    return whole | {
        "topics": dict.fromkeys(whole["topics"], "withheld"),
        "inputs": [{"kind": kind} for kind in sorted({each["kind"] for each in whole["inputs"]})],
        "filter": {name: each if name in harmless else "withheld" for name, each in whole["filter"].items()},
        "shared_as": form,
    }


def _roughly(count: int | None) -> int | None:
    """Rounds to one significant digit."""
    return count and round(count, 1 - len(str(count)))


def _magnitude(count: int | None) -> int | None:
    """Rounds down to a power of ten."""
    return count and 10 ** (len(str(count)) - 1)


def _two_places(score: float | None) -> float | None:
    return None if score is None else round(100 * score) / 100


def _rounded(row: AccountRow | PostRow, scores: Iterable[str]) -> dict[str, Any]:
    """Anyone can run the models, so each probability becomes the middle of its fifth: 0.1, 0.3 and so on."""
    rounded = {}
    for name in scores:
        score = getattr(row, name)
        rounded[name] = (2 * min(int(5 * score), 4) + 1) / 10 if isinstance(score, float) else score
    return rounded


def _reordered(row_type: type[Struct], batches: Iterable[Sequence[Struct]]) -> Iterator[list[Struct]]:
    """Sorts the rows by pseudonym. Left in the order of the real ids, they could be matched to those.

    SQLite sorts them in a temporary file, so memory stays flat.
    """
    encode, decode = msgspec.json.Encoder().encode, msgspec.json.Decoder(row_type).decode_lines
    try:
        with closing(sqlite3.connect("")) as spool:
            spool.execute("CREATE TABLE rows (row BLOB)")
            for batch in batches:
                spool.executemany("INSERT INTO rows VALUES (?)", zip(map(encode, batch)))
            ordered = spool.execute("SELECT row FROM rows ORDER BY row")  # each begins with its pseudonym
            while some := ordered.fetchmany(_BATCH):
                yield decode(b"\n".join([row for (row,) in some]))
    except sqlite3.OperationalError as error:
        raise CredstreamError(f"Cannot sort in a temporary file: {error}. TMPDIR moves it.") from error
