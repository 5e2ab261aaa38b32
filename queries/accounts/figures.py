"""Each account's figures on each topic, as SQL. Every list, explanation and export reads these."""

from collections.abc import Collection
from functools import cached_property

from msgspec import structs

from ...core.equations import EQUATIONS, with_credibility
from ...core.fields import Network
from ...core.predicted_class import with_predicted_class
from ...store.ratings import read_ratings
from ...store.snapshots import add_populations, stored_totals
from ...store.table.rows import key_of
from ..database import Database
from ..filters import REACH, Filter
from ..labels import label_table
from ..links import post_ratings
from ..resolving import require_account, require_topics
from ..score_meanings import LOW_AUTHENTICITY
from .windows import TOTALS, Window
from .wording import RetweetSource

Keys = Collection[int] | None
"""The keys of some accounts, or None for all."""

MEASURED = (*REACH, "link_rating")
"""The fields that take a pass over the posts. The others are in the accounts' own rows."""
OF_POPULATION = (*EQUATIONS, "credibility", "credibility_class", "predicted_class")
"""The fields that depend on the topic's other accounts."""


class Figures:
    """The accounts as one filter sees them.

    A window changes every figure: the scores are those of a store that holds only the window's posts. A
    search, story, group, language or link chooses which posts and retweets are counted. It leaves the scores
    alone, because a standing among a handful of accounts would mean nothing. An account chooses a row.
    """

    def __init__(self, db: Database, wanted: Filter, window: Window | None = None) -> None:
        require_topics(db.store, wanted.topics)
        self.db, self.wanted = db, wanted
        self.window = window or Window(db, wanted)
        self._counted = structs.replace(wanted, topics=(), conditions=(), account=None)
        self.chooses_posts = structs.replace(self._counted, since=0, until=Filter().until).narrows_posts
        if not self.chooses_posts:  # A count names nobody, so it is the same for every reader.
            self._counted = structs.replace(self._counted, public=False)
        self.keys: Keys = None
        if wanted.account:
            self.keys = [key_of(require_account(db.store, wanted.account, public=wanted.public).id)]
        self.topics = [each for each in db.snapshot.topics if wanted.admits_topic(each.network, each.topic)]
        self._topic_names = sorted({each.topic for each in self.topics})

    def on(self, network: Network, topic: str) -> "Figures":
        """The figures of one topic. They share the work that was done for the window."""
        return Figures(self.db, structs.replace(self.wanted, network=network, topics=(topic,)), self.window)

    def query(self, fields: Collection[str], keys: Keys = None, *, with_retweeted: bool = False) -> str:
        """A row for each account and topic that passes the filter, but for its conditions.

        It has the account's columns, the equations, and those of `MEASURED` that are among `fields`.
        In a window or among chosen posts, an account is listed if it posted or was retweeted there.
        `with_retweeted` asks for that in the whole store too.
        """
        db, wanted = self.db, self.wanted
        keys = self.keys if keys is None else keys
        with_retweeted = with_retweeted or self._counted.narrows_posts
        retweets = None
        if with_retweeted or set(REACH) & set(fields):
            retweets = db.keep(self._retweets_by_account(keys, "inauthentic_retweeters" in fields))
        counts = db.keep(self._counts(keys)) if self.chooses_posts else None
        if keys is not None:
            profiles = db.profiles_with(keys)
        elif self._counted.narrows_posts:
            listed = f"SELECT key FROM {counts or self.window.totals} UNION SELECT key FROM {retweets}"
            profiles = db.profiles_with(db.table(listed)["key"])
        else:
            profiles = "profiles"
        rows = self._totals(profiles)
        if retweets and with_retweeted:
            rows += f" UNION ALL BY NAME {self._only_retweeted(profiles, retweets)}"
        # Without a window's own snapshot the equations are null, and cost nothing.
        population = self.window.snapshot.topics if set(OF_POPULATION) & set(fields) else []
        rows = with_credibility(rows, add_populations(db, population, db.snapshot.weights))
        if "predicted_class" in fields:
            rows = with_predicted_class(rows)

        columns, joins, is_listed = ["account.* RENAME (posts AS topic_posts)"], [], "true"
        counted = "account"
        if counts:
            counted = "counted"
            joins.append(f"LEFT JOIN {counts} counted USING (key, topic)")
            is_listed = "(counted.posts > 0 OR stored > 0)"
        columns.append(f"coalesce({counted}.posts, 0) AS posts")
        if retweets:
            joins.append(f"LEFT JOIN {retweets} USING (key, topic)")
            columns += [
                f"{self._received(f'coalesce({counted}.retweets, 0)')} AS retweets_received",
                "coalesce(retweeters, 0) AS retweeters",
                "coalesce(scored_retweeters, 0) AS scored_retweeters",
                "inauthentic_retweeters",
                f"retweets_received / greatest({counted}.originals, retweeted_posts, 1) AS retweets_per_post",
            ]
        if "link_rating" in fields:
            joins.append(f"LEFT JOIN ({self._link_ratings(keys)}) USING (key, topic)")
            columns.append("link_rating")
        if "label" in fields:
            joins.append(f"LEFT JOIN {label_table(db, 'account')} USING (key)")
            columns.append("label")
        is_wanted = [is_listed, "NOT signed_in_only" if wanted.public else "true"]
        if wanted.network:
            is_wanted.append(f"network = {db.bind(wanted.network)}")
        if wanted.topics and not self.window.only_topic:
            is_wanted.append(f"list_contains({db.bind(list(wanted.topics))}, topic)")
        elif not self.topics:
            is_wanted.append("false")
        return f"""
            SELECT {", ".join(columns)} FROM ({rows}) account {" ".join(joins)}
            WHERE {" AND ".join(is_wanted)}
        """

    def retweets(self, keys: Keys = None) -> str:
        """The counted retweets of these accounts, each with the `key` of the account that it credits.

        That is the author of the stored original, or else the account that `RT @name:` names. A row has
        `retweeter`, `created_at`, `topics`, and the original's key and reported count: `post`, `reported`.
        """
        db = self.db
        originals, retweets = "posts", "posts"
        if keys is not None:
            originals = db.keep(f"SELECT key, author, retweets FROM {db.posts_with('author', keys)}")
            of_originals = db.posts_with("retweet_of_key", db.table(f"SELECT key FROM {originals}")["key"])
            retweets = f"""(
                FROM {of_originals} UNION ALL
                FROM {db.posts_with("written_by_key", keys)}
                WHERE retweet_of_key NOT IN (SELECT key FROM {originals})
            )"""
        retweets = f"""(
            SELECT author, created_at, topics, retweet_of_key,
                if(network = 'x', written_by_key, NULL) AS named
            FROM {retweets} WHERE retweet_of_key IS NOT NULL AND {self._admitted()}
        )"""
        if keys is None:  # A join with all posts would hold them all in memory.
            originals = db.posts_with("key", db.table(f"SELECT DISTINCT retweet_of_key FROM {retweets}")[0])
        return f"""
            SELECT coalesce(original.author, named) AS key, retweet.author AS retweeter, created_at, topics,
                original.key AS post, original.retweets AS reported
            FROM {retweets} retweet
            LEFT JOIN (SELECT key, author, retweets FROM {originals}) original
                ON retweet_of_key = original.key
            WHERE original.key IS NOT NULL OR named IS NOT NULL
        """

    def retweet_source(self, network: Network, topic: str) -> RetweetSource:
        """What `retweets_received` counts on this topic."""
        if not self.wanted.has_window:
            return "all"
        return "stored" if (network, topic) in self._with_stored_retweets else "reported"

    @cached_property
    def _with_stored_retweets(self) -> list[tuple[Network, str]]:
        found = []
        for each in self.topics if self.wanted.has_window else ():
            on_topic = self.db.where_posts(Filter(topics=(each.topic,), network=each.network))
            names_its_source = "retweet_of_key != 0 OR written_by_key IS NOT NULL"
            if self.db.value(f"SELECT true FROM posts WHERE ({names_its_source}) AND {on_topic} LIMIT 1"):
                found.append((each.network, each.topic))
        return found

    def _received(self, reported: str) -> str:
        """A post's retweets are its reported count, or its stored retweets if those are more.

        Retweets whose original is not stored may be among the reported ones. So they raise an account's sum
        only to the number of all its stored retweets.
        """
        if not self.wanted.has_window:
            return f"greatest({reported} + coalesce(unreported, 0), coalesce(stored, 0))"
        populations = self.db.bind([f"{network}/{topic}" for network, topic in self._with_stored_retweets])
        is_stored = f"list_contains({populations}::TEXT[], network || '/' || topic)"
        return f"if({is_stored}, coalesce(stored, 0), {reported})"

    def _retweets_by_account(self, keys: Keys, with_authenticity: bool) -> str:
        db = self.db
        retweets = db.keep(f"""
            SELECT key, {self._topic_of_post()} AS topic, retweeter, post, reported
            FROM ({self.retweets(keys)})
        """)
        scored = db.table(f"SELECT DISTINCT retweeter FROM {retweets}")[0] if with_authenticity else []
        authenticity = f"SELECT key, authenticity FROM {db.profiles_with(scored)}"
        if not len(scored):
            authenticity = "SELECT 0::BIGINT AS key, 0::DOUBLE AS authenticity LIMIT 0"
        return f"""
            WITH by_post AS (
                SELECT key, topic, count(*) AS stored,
                    greatest(count(post) - coalesce(any_value(reported), 0), 0) AS unreported
                FROM {retweets} GROUP BY key, topic, post
            ), by_retweeter AS (
                SELECT pair.key, topic, count(*) AS retweeters, count(authenticity) AS scored_retweeters,
                    avg((authenticity < {LOW_AUTHENTICITY})::INTEGER) AS inauthentic_retweeters
                FROM (SELECT DISTINCT key, topic, retweeter FROM {retweets}) pair
                LEFT JOIN ({authenticity}) scored ON retweeter = scored.key
                GROUP BY pair.key, topic
            )
            SELECT key, topic, sum(stored)::BIGINT AS stored, sum(unreported)::BIGINT AS unreported,
                count(*) AS retweeted_posts, retweeters, scored_retweeters, inauthentic_retweeters
            FROM by_post JOIN by_retweeter USING (key, topic) GROUP BY ALL
        """

    def _totals(self, profiles: str) -> str:
        """The accounts' columns with their totals, as `with_credibility` takes them."""
        if not self.wanted.has_window:
            populations = [(each.network, each.topic) for each in self.db.snapshot.topics]
            return stored_totals(self.db, profiles, populations)
        return f"""
            SELECT profile.* EXCLUDE (topics, posts, originals, retweets), profile.posts AS stored_posts,
                topic, totals.posts, totals.originals, totals.retweets, all_posts, all_originals, all_retweets
            FROM {profiles} profile JOIN {self.window.totals} totals USING (key)
        """

    def _only_retweeted(self, profiles: str, retweets: str) -> str:
        """What `_totals` lacks: accounts that were retweeted on a topic without a post on it."""
        if self.wanted.has_window:
            has_no_post = f"ANTI JOIN {self.window.totals} USING (key, topic) WHERE posts + copies > 0"
        else:
            has_no_post = "WHERE copies > 0 AND NOT list_contains([each.topic FOR each IN topics], topic)"
        return f"""
            SELECT profile.* EXCLUDE (topics, posts, originals, retweets), profile.posts AS stored_posts,
                topic, 0 AS posts, 0 AS originals, 0 AS retweets
            FROM {profiles} profile JOIN {retweets} USING (key) {has_no_post}
                AND (profile.posts > 0 OR same_as IS NULL)
        """

    def _counts(self, keys: Keys) -> str:
        return f"""
            SELECT key, topic, {TOTALS} FROM (
                SELECT author AS key, {self._topic_of_post()} AS topic, is_retweet, retweets
                FROM {self._posts_by(keys)} WHERE {self._admitted()}
            ) GROUP BY key, topic
        """

    def _link_ratings(self, keys: Keys) -> str:
        """The mean over an account's posts. It is rounded, as the order of a sum moves its last digit."""
        if not read_ratings(self.db.store):
            return "SELECT 0::BIGINT AS key, '' AS topic, 0::DOUBLE AS link_rating LIMIT 0"
        rated = post_ratings(self.db)
        return f"""
            SELECT author AS key, topic,
                round(avg(coalesce(original.link_rating, own.link_rating)), 12) AS link_rating
            FROM (
                SELECT key, author, retweet_of_key, {self._topic_of_post()} AS topic
                FROM {self._posts_by(keys)} WHERE {self._admitted()}
            ) post
            LEFT JOIN {rated} own ON own.key = post.key
            LEFT JOIN {rated} original ON original.key = retweet_of_key
            WHERE own.key IS NOT NULL OR original.key IS NOT NULL GROUP BY author, topic
        """

    def _posts_by(self, keys: Keys) -> str:
        return "posts" if keys is None else self.db.posts_with("author", keys)

    def _admitted(self) -> str:
        topics = () if self.window.only_topic else self.wanted.topics
        return self.db.where_posts(structs.replace(self._counted, topics=topics))

    def _topic_of_post(self) -> str:
        """A post counts once on each of its topics. With one topic wanted, no list has to be unpacked."""
        return self.db.bind(self._topic_names[0]) if len(self._topic_names) == 1 else "unnest(topics)"
