"""The product's pipeline on one thread, so that a test decides when each step runs."""

from functools import cache

import msgspec

from credstream.bus.inprocess import InProcessBus
from credstream.consumers import analyst
from credstream.consumers.analyses import ANALYSES
from credstream.consumers.analyses.groups import Grouping
from credstream.consumers.ingest import Ingest
from credstream.consumers.maintenance.steps import Maintenance
from credstream.consumers.scoring.scorer import Scorer
from credstream.core.items import Entry
from credstream.core.topics import parse_topic
from credstream.daemon.connecting import prepare_to_write
from credstream.models.serving import load_bundle
from credstream.queries.database import open_database
from credstream.queries.exports.rows import select_rows
from credstream.queries.filters import Filter
from credstream.queries.groups.rows import group_page
from credstream.queries.stories.explanation import explain_story
from credstream.queries.stories.ranking import rank_stories
from credstream.runtime.settings import Settings
from credstream.sources.archives import read_bytes
from credstream.sources.publisher import Publisher
from credstream.store.counters import read_ledger
from credstream.store.schema import ACCOUNTS, POSTS
from credstream.store.table.reader import TableReader
from credstream.store.table.rows import ACCOUNT_TABLE, POST_TABLE, account_rows, post_rows
from tests.made_up.tweets import as_lines

shipped_models = cache(load_bundle)


class Pipeline:
    """A publisher, an in-process bus, ingest and the followers on one store. Steps can be chained."""

    def __init__(self, store, topics=(), bus=None, retention_days=None, selection=None):
        self.store = store
        self.bus = bus or InProcessBus()
        topics = tuple(map(parse_topic, topics))
        info = prepare_to_write(store, Settings(topics=topics))
        self.publisher = Publisher(self.bus, topics, selection, info.topics_revision)
        self.ingest = Ingest(store, self.bus, retention_days=retention_days)
        self.maintenance = Maintenance(store, retention_days)

    def publish(self, *records):
        """Sends v1.1 dictionaries or parsed items to the bus, each in a message of its own."""
        for record in records:
            is_raw = isinstance(record, dict)
            for entry in read_bytes(as_lines([record]), "made-up") if is_raw else [Entry(record, "made-up")]:
                self.publisher.publish(entry)
            self.publisher.flush(0)

    def store_only(self, *records, batch_bytes=2**20):
        """Publishes and ingests the records, but runs no maintenance, so deletions are left half done."""
        self.publish(*records)
        while not self.publisher.flush(0):
            self.ingest.step(0, batch_bytes)
        return self

    def feed(self, *records, batch_bytes=2**20):
        """Publishes and ingests the records, and lets maintenance finish any deletions."""
        self.store_only(*records, batch_bytes=batch_bytes).maintenance.clean_up()
        return self

    def scorer(self, models=shipped_models):
        return Scorer(self.store, models)

    def score(self, models=shipped_models):
        self.scorer(models).catch_up()
        return self

    def analyse(self):
        analyst.Analyst(self.store, ANALYSES).catch_up()
        return self

    def settle(self):
        """Lets every follower catch up, as a command does before it ends."""
        self.maintenance.clean_up()
        self.score().analyse().maintenance.finish()
        return self

    @property
    def ledger(self):
        return read_ledger(self.store, self.publisher.run)

    def accounts(self):
        """The exported account rows."""
        return exported_accounts(self.store)

    def posts(self):
        """The exported post rows, by post id."""
        return exported_posts(self.store)


class StoryPipeline(Pipeline):
    """A pipeline that finds stories. Its analyst keeps its caches from batch to batch."""

    def __init__(self, store, topics=()):
        super().__init__(store, topics)
        self._analyst = analyst.Analyst(store, ANALYSES)

    def analyse(self, *records):
        """Feeds the records, and lets the analyst catch up."""
        self.feed(*records)
        self._analyst.catch_up()
        return self

    def stories(self, wanted=None, search="", **options):
        return ask(self.store, rank_stories, wanted or Filter(search=search), **options).stories

    def explain(self, story_id, wanted=None, **options):
        return ask(self.store, explain_story, story_id, wanted or Filter(), **options)

    def sizes(self, wanted=None, **options):
        """Maps the id of each story's first post to the story's number of posts."""
        return {row.first_post_id: row.posts for row in self.stories(wanted, **options)}


class GroupPipeline(Pipeline):
    """A pipeline that finds groups. Its analyst keeps its caches from batch to batch until `restart`."""

    def __init__(self, store, topics=()):
        super().__init__(store, topics)
        self.restart()

    def restart(self):
        self.analyst = analyst.Analyst(self.store, [Grouping])
        return self

    def analyse(self, *records):
        """Feeds the records, and lets the analyst catch up."""
        self.feed(*records).analyst.catch_up()
        return self

    def ask(self, query, *arguments, **options):
        with open_database(self.store) as db:
            return query(db, *arguments, **options)

    def groups(self, **wanted):
        return self.ask(group_page, Filter(**wanted)).groups

    def members(self, **wanted):
        """The account ids of each group."""
        return [list(row.account_ids) for row in self.groups(**wanted)]


def ask(store, query, *arguments, **options):
    """Calls a function that takes a `Database` first."""
    with open_database(store) as db:
        return query(db, *arguments, **options)


def export_rows(store, kind, wanted=None, **options):
    """The rows that `credstream export KIND` would write, as structs."""
    with open_database(store) as db:
        batches = select_rows(db, kind, wanted or Filter(), **options).as_structs()
        return [row for rows in batches for row in rows]


def exported(store, kind, wanted=None, **options):
    """The rows that `credstream export KIND` would write, as dictionaries."""
    return msgspec.to_builtins(export_rows(store, kind, wanted, **options))


def exported_accounts(store):
    return exported(store, "accounts")


def exported_posts(store):
    return {row["post_id"]: row for row in exported(store, "posts")}


def table_rows(store, table, names=None):
    """The live rows of the post table or the account table, in order of id."""
    with store.snapshot():
        return TableReader(store).read(table, names or table.schema.names).sort_by("id")


def scored_ids(store, table=POST_TABLE):
    """The id of each live row that has scores, sorted."""
    return table_rows(store, table, ["id", "model"]).drop_null()["id"].to_pylist()


def assert_tables_equal_documents(store):
    """Checks that the tables have one row for each live post and each account, with its current values."""
    posts, accounts = [post for post in store.all(POSTS) if post.is_live], store.all(ACCOUNTS)
    for table, expected in (
        (POST_TABLE, post_rows(posts, [0] * len(posts))),
        (ACCOUNT_TABLE, account_rows(accounts)),
    ):
        names = [name for name in table.facts.names if name != "version"]
        assert table_rows(store, table, names).to_pylist() == expected.select(names).to_pylist()
