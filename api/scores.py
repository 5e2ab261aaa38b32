"""Reading stores from Python. Rows come as Arrow tables."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, Unpack

import msgspec
import pyarrow as pa

from . import lists, scoring
from .arguments import Location, absolute_location, listed
from .core.ledger import Ledger
from .daemon.jobs import factchecking, labelling, rescoring
from .daemon.jobs.analysing import open_analysed
from .queries.accounts.amplified import Amplified, amplified_page
from .queries.annotations import AnnotationRow, Change, Changed, annotate, list_annotations, undo_annotations
from .queries.database import Database, open_database
from .queries.explain import explain_subject
from .queries.exports import provenance
from .queries.exports.arrow import to_table
from .queries.exports.edges import EdgeChoice
from .queries.exports.given_ids import with_given_ids
from .queries.exports.rows import StoryOrder, select_rows
from .queries.exports.sql import run_sql
from .queries.exports.writing import open_output, refuse_store_as_output
from .queries.filter_options import Filters, Texts
from .queries.filters import Filter
from .queries.labels import set_label
from .queries.links import LinkOrder
from .queries.posts.rows import PostRow
from .queries.posts.suggestions import worth_labelling
from .queries.rows import Rows
from .queries.stories.ranking import By
from .queries.stories.trace import trace
from .runtime.settings import Settings
from .sources.archives.objects import as_records
from .sources.lists.ratings import read_rating_list
from .store.base import Store
from .store.counters import read_ledger
from .store.opening import open_store
from .store.ratings import add_ratings


class Scores:
    """A store, as `read` and `replay` return it. Each call reads the store as it is at that moment.

    Every method that returns rows takes the same `filters`, as keywords. All but `where` choose posts, and
    the other rows then count only those posts:

    - `search`: words and "quoted phrases" that a post must all have.
    - `story`, `group`, `account`, `link`: an id, or a handle or an address.
    - `since`, `until`: a date, a datetime, an ISO 8601 text, or a time ago such as "90m". In UTC by default.
    - `topic`, `lang`: one name or code, or several. `network`: one name.
    - `where`: a condition on the rows, such as "followers>=1000", or several.
    """

    def __init__(self, store: str, folder: TemporaryDirectory[str] | None = None) -> None:
        self._location = store
        self._folder = folder

    def accounts(self, **filters: Unpack[Filters]) -> pa.Table:
        """The rows of `export accounts`: one for each account and topic."""
        return self._table("accounts", filters)

    def posts(self, **filters: Unpack[Filters]) -> pa.Table:
        """The rows of `export posts`."""
        return self._table("posts", filters)

    def stories(
        self, *, by: By = "spread", period: str | None = None, **filters: Unpack[Filters]
    ) -> pa.Table:
        """The rows of `export stories`.

        `by` is "spread", "posts", "rise", "checkworthy" or "factcheck_similarity". `period` is the time over
        which `rise` is measured, such as "6h".
        """
        return self._table("stories", filters, stories=StoryOrder(by, period))

    def groups(self, **filters: Unpack[Filters]) -> pa.Table:
        """The rows of `export groups`, the largest first."""
        return self._table("groups", filters)

    def amplified(self, **filters: Unpack[Filters]) -> pa.Table:
        """The accounts whose retweets look bought, with the evidence. It does not show who bought them."""
        with self._database() as db:
            page = amplified_page(db, Filter.parse(filters, "accounts"), limit=sys.maxsize)
            return to_table(Rows(Amplified, [page.accounts]))

    def links(self, *, domains: bool = False, **filters: Unpack[Filters]) -> pa.Table:
        """The rows of `export links`: one for each address, or with `domains=True` for each domain."""
        return self._table("links", filters, links=LinkOrder(domains=domains))

    def edges(
        self, *, kind: Texts = (), within: float = 60, min_weight: int = 2, **filters: Unpack[Filters]
    ) -> pa.Table:
        """The rows of `export edges`, of one `kind` or several, such as "retweet" or "co-link".

        Two acts are a co-action if they are at most `within` seconds apart. Co-action edges under
        `min_weight` are left out.
        """
        return self._table("edges", filters, edges=EdgeChoice(listed(kind), within, min_weight))

    def sql(self, statement: str, **filters: Unpack[Filters]) -> pa.Table:
        """The result of one SELECT in DuckDB's dialect, such as "SELECT max(like_count) FROM posts".

        The tables `posts`, `accounts`, `stories`, `groups`, `links` and `edges` hold what the methods of
        those names return with the same filters. `sql("DESCRIBE posts")` lists a table's columns.
        """
        with self._database() as db:
            return to_table(run_sql(db, statement, Filter.parse(filters)))

    def explain(self, subject: str | int, **filters: Unpack[Filters]) -> dict[str, Any]:
        """What `explain --json` prints for an account, post, story or group."""
        with self._database() as db:
            found = explain_subject(db, str(subject), Filter.parse(filters))
        explained: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(found))
        return explained

    def trace(self, claim: str, *, limit: int = 10, **filters: Unpack[Filters]) -> dict[str, Any]:
        """What `trace --json` prints for a claim, some words or a link. `limit` holds for each list."""
        with self._database() as db:
            found = trace(db, claim, Filter.parse(filters), limit)
        traced: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(found))
        return traced

    def report(
        self, subject: str | int | None = None, *, output: Location | None = None, **filters: Unpack[Filters]
    ) -> str:
        """The HTML of `credstream report`: on a story, group or account, or on the posts that pass.

        With `output`, it is also written to that file.
        """
        from .web.report import make_report  # slow: it imports the web server

        if output:
            refuse_store_as_output(Path(output), self._location)
        with open_analysed(self._location):
            wanted = Filter.parse(filters)
        html = make_report(self._location, None if subject is None else str(subject), wanted)
        if output:
            with open_output(Path(output), "html") as file:
                file.write(html.encode())
        return html

    def label(self, subject: str | int, label: str, note: str | None = None) -> None:
        """Labels a post `trusted` or `untrusted`, or an account `genuine` or `bot`. `none` removes it."""
        with open_store(self._location) as store:
            set_label(store, str(subject), label, note)

    def import_labels(self, table: Any) -> labelling.Imported:
        """Stores the labels in a file, a data frame or a list of records, as `import labels` does."""
        rows = Path(table) if isinstance(table, str | PathLike) else as_records(table)
        with open_store(self._location) as store:
            return labelling.import_labels(store, rows)

    def labels(self) -> pa.Table:
        """All the stored labels, in the form that `import_labels` reads."""
        return self._read(lists.labels)

    def annotate(
        self,
        subject: str,
        *,
        title: str | None = None,
        verdict: str | None = None,
        note: str | None = None,
        hidden: bool | None = None,
        join: str | None = None,
        take_out: str | int | None = None,
    ) -> Changed:
        """Changes the story or group with this id, as `credstream annotate` does. An empty text removes one.

        `join` is another story's id, and `take_out` a post's id or link. These and `title` are only for a
        story. The result has the subject's present id, and in `made` the ids that `undo` takes.
        """
        change = Change(title, verdict, note, hidden, join, None if take_out is None else str(take_out))
        with open_analysed(self._location) as store:
            return annotate(store, subject, change)

    def annotations(self, subject: str | None = None) -> pa.Table:
        """All annotations, or those on one story or group, the newest first."""
        with self._database() as db:
            return to_table(Rows(AnnotationRow, [list_annotations(db, subject)]))

    def undo(self, *annotation_ids: str) -> None:
        """Erases these annotations. An earlier title, verdict or note then shows again."""
        with open_store(self._location) as store:
            undo_annotations(store, annotation_ids)

    def worth_labelling(self, limit: int = 20, **filters: Unpack[Filters]) -> pa.Table:
        """The posts whose labels would teach `text_trust` most."""
        with self._database() as db:
            return to_table(Rows(PostRow, [worth_labelling(db, Filter.parse(filters, "posts"), limit)]))

    def rescore(self, *, bundle: Location | None = None) -> rescoring.Rescored:
        """Adapts the models to the labels where that helps, and scores everything again.

        The result's `gains` says how much the labels helped. `bundle` is a folder of models to score with.
        """
        return rescoring.rescore(Settings(store=self._location, bundle=fspath(bundle) if bundle else None))

    def import_ratings(self, path: Location, *, replace: bool = False, column: str | None = None) -> int:
        """Stores a file's ratings of sites, and returns how many. `replace` drops all earlier ones.

        `column` is the heading of the ratings, for a file in which several columns could hold them.
        """
        ratings = read_rating_list(Path(path), column).ratings
        with open_store(self._location) as store:
            add_ratings(store, ratings, replace=replace)
        return len(ratings)

    def import_factchecks(
        self,
        path: Location,
        *,
        replace: bool = False,
        encoder: Location | None = None,
        min_similarity: float | None = None,
    ) -> factchecking.Imported:
        """Matches stories to a file's fact checks, with the options of `import factchecks`.

        `stories()` then shows the matches, for a person to confirm.
        """
        named = fspath(encoder) if encoder else None
        return factchecking.import_factchecks(
            self._location, Path(path), replace=replace, encoder=named, min_similarity=min_similarity
        )

    def score_texts(self, texts: Any, **options: Any) -> pa.Table:
        """As `credstream.score_texts`, with this store's models."""
        return scoring.score_texts(texts, store=self._location, **options)

    def score_profiles(self, profiles: Any, **options: Any) -> pa.Table:
        """As `credstream.score_profiles`, with this store's models."""
        return scoring.score_profiles(profiles, store=self._location, **options)

    def provenance(self) -> dict[str, Any]:
        """The store's versions, weights, topics and inputs. Each table has them in its metadata too."""
        with open_store(self._location) as store:
            return provenance.of_store(store)

    def rejects(self) -> pa.Table:
        """The records that could not be used. `line` is the position in a frame or list, from 0."""
        return self._read(lists.rejects)

    @property
    def ledger(self) -> Ledger:
        """Counts of what became of every record that was ever read into the store."""
        with open_store(self._location) as store:
            return read_ledger(store)

    def close(self) -> None:
        """Deletes the store if it is a temporary one. Tables that were read stay valid."""
        if self._folder:
            self._folder.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _database(self) -> Iterator[Database]:
        with open_analysed(self._location) as store, open_database(store) as db:
            yield db

    def _table(self, kind: str, filters: Filters, **options: Any) -> pa.Table:
        wanted = Filter.parse(filters, kind)
        with self._database() as db:
            rows = with_given_ids(select_rows(db, kind, wanted, **options))
            return to_table(rows._replace(provenance=provenance.of_export(db.store, kind, wanted, **options)))

    def _read(self, select: Callable[[Store], Rows]) -> pa.Table:
        with open_store(self._location) as store:
            return to_table(select(store))


def read(store: Location = "credstream.db") -> Scores:
    """Opens an existing store: a SQLite file, or `mongodb://HOST/DATABASE`."""
    open_store(fspath(store)).close()
    return Scores(absolute_location(store))
