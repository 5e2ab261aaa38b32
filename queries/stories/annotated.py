"""Works out what the user's annotations do to the stories as they were analysed. `members.py` applies it.

Posts are taken out first, then stories are joined, and then each story gets what was said about it.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import TypeAlias

import pyarrow as pa

from ...core.annotations import Anchor, Annotation, Said
from ...core.stories.ids import MIN_POSTS
from ...store.analyses.stories import HEIRS, MOVES, PARTS, SIZES, STORY_POSTS, members_query
from ...store.key_filters import Lookup
from ...store.labels import current_post_ids
from ...store.slices import ResultTable
from ...store.table.rows import key_of
from ..tables import Tables

Keys: TypeAlias = Collection[int] | pa.ChunkedArray


class AnnotatedStories:
    def __init__(self, db: Tables, annotations: Sequence[Annotation]) -> None:
        """`annotations` are those on stories, the oldest first."""
        self.holders: dict[str, int] = {}
        """The story of each annotation whose posts are here, by the annotation's id."""
        self.taken_from: dict[str, int] = {}
        """The story that each post was taken out of, by the annotation's id."""
        self.said: defaultdict[int, Said] = defaultdict(dict)
        self._moved: dict[int, int] = {}
        """The story of each post that was taken out, or went with one."""
        self._renamed: dict[int, int] = {}
        """The new number of each analysed story that has one."""
        self._sources: defaultdict[int, set[int]] = defaultdict(set)
        """The analysed stories that give posts to each story that has changed."""
        self._tables: tuple[str, str] | None = None
        self._analysed: dict[str, tuple[int, int]] = {}
        """The key and the analysed story of each anchor that has one, by its post's id."""
        if not annotations:
            return
        self._look_up(db, [anchor for each in annotations for anchor in (*each.posts, *each.joined)])
        taken = [
            each
            for each in annotations
            if each.action == "take out" and each.posts[0].post.id in self._analysed
        ]
        if taken:
            self._take_out(db, [each.posts[0] for each in taken])
        self._join([each for each in annotations if each.action == "join"])
        for each in annotations:
            story = self._plurality(each.posts)
            if each.action and story is not None:
                self.holders[each.id] = story
                self.said[story][each.action] = each
        for each in taken:
            _, story = self._analysed[each.posts[0].post.id]
            self.taken_from[each.id] = self._renamed.get(story, story)
        if self._sources:
            self._tables = _add_pairs(db, "key", self._moved), _add_pairs(db, "story", self._renamed)

    @property
    def hidden(self) -> set[int]:
        return {story for story, said in self.said.items() if "hide" in said}

    def judged_posts(self, db: Tables) -> str:
        """The name of a table `(story, key, place)` of the posts that verdicts were given on.

        A story's first place is that of its headline at the time.
        """
        rows = []
        for story, said in self.said.items():
            if "verdict" in said:
                ids = [anchor.post.id for anchor in said["verdict"].posts]
                keys = dict.fromkeys(self._analysed[each][0] for each in ids if each in self._analysed)
                rows += [{"story": story, "key": key, "place": place} for place, key in enumerate(keys)]
        schema = pa.schema(dict.fromkeys(("story", "key", "place"), pa.int64()))
        return db.add_unnamed(pa.Table.from_pylist(rows, schema))

    def applied_to(self, members: str) -> str:
        """Turns a query for members as they were analysed into one for what the user sees."""
        if self._tables is None:
            return members
        moved, renamed = self._tables
        return f"""
            SELECT member.* REPLACE (coalesce(moved.now_in, renamed.now_in, member.story) AS story)
            FROM ({members}) member
            LEFT JOIN {moved} moved ON moved.key = member.key
            LEFT JOIN {renamed} renamed ON renamed.story = member.story
        """

    def sources_of(self, stories: Collection[int]) -> list[int]:
        """The analysed stories that have the posts of these."""
        return list({source for story in stories for source in self._sources.get(story, (story,))})

    def story_holding(self, db: Tables, anchors: Sequence[Anchor]) -> int | None:
        self._look_up(db, anchors)
        return self._plurality(anchors)

    def sizes(self, db: Tables, analysed: str) -> str:
        """A query for the stories to list, given the table of their sizes as they were analysed."""
        sources = self.sources_of(self._sources)
        if not (sources or self.hidden):
            return f"FROM {analysed}"
        outdated = db.add_unnamed(pa.table({"story": pa.array([*sources, *self.hidden], pa.int64())}))
        unchanged = f"FROM {analysed} ANTI JOIN {outdated} USING (story)"
        if not sources:
            return unchanged
        members = db.keep(f"SELECT key, story AS source, story FROM ({analysed_members_of(db, sources)})")
        counted = db.keep(f"""
            SELECT story, count(*) AS all_posts, count(retweet_of_key) AS all_retweets,
                all_posts + greatest(sum(retweets) FILTER (top_level) - all_retweets, 0)::DOUBLE AS size,
                avg(coalesce(is_stuffed, false)::INT) > 0.5 AS is_stuffed
            FROM ({self.applied_to(f"FROM {members}")})
            JOIN {db.posts_with("key", db.table(f"SELECT key FROM {members}")[0])} USING (key)
            LEFT JOIN (
                SELECT story AS source, is_stuffed FROM {db.add_unnamed(rows_of(db, SIZES, "story", sources))}
            ) USING (source)
            WHERE story NOT IN (SELECT unnest({db.bind(list(self.hidden))}::BIGINT[]))
            GROUP BY story HAVING size >= {MIN_POSTS}
        """)
        return f"{unchanged} UNION ALL BY NAME FROM {counted}"

    def _look_up(self, db: Tables, anchors: Collection[Anchor]) -> None:
        """A post that is gone counts for the story of its heir, or else of its retweets or answers."""
        keys = {anchor.post.id: key_of(anchor.post.id) for anchor in anchors}
        stories = _analysed_stories(db, set(keys.values()))
        if missing := [anchor for anchor in anchors if keys[anchor.post.id] not in stories]:
            current = current_post_ids(db.store, {anchor.post.id for anchor in missing})
            for anchor in missing:
                post_id = anchor.post.id
                keys[post_id] = key_of(current[post_id]) if post_id in current else _root(anchor)
            sought = {keys[anchor.post.id] for anchor in missing}
            stories |= _stories_below(db, sought) | _analysed_stories(db, sought)
        self._analysed |= {name: (key, stories[key]) for name, key in keys.items() if key in stories}

    def _take_out(self, db: Tables, anchors: Sequence[Anchor]) -> None:
        members = db.keep(
            analysed_members_of(db, list({self._analysed[each.post.id][1] for each in anchors}))
        )
        moved = below(db, members, anchors)
        for row in db.rows(f"SELECT key, root, story FROM {moved} JOIN {members} USING (key)"):
            self._moved[row["key"]] = self._moved[row["root"]] = row["root"]
            self._sources[row["root"]].add(row["story"])
        # An id leads to its post's story, so a story that loses the post that named it needs another id.
        left = db.table(f"SELECT key FROM {members} ANTI JOIN {moved} USING (key)")[0]
        for row in db.rows(f"""
            SELECT story, arg_min(key, (created_at, is_retweet, key)) AS name
            FROM {members} JOIN {db.posts_with("key", left)} USING (key) GROUP BY story
        """):
            story = row["story"]
            if story in self._moved:
                self._renamed[story] = row["name"]
            self._sources[self._renamed.get(story, story)].add(story)

    def _join(self, joins: Sequence[Annotation]) -> None:
        for join in joins:
            kept, joined = self._plurality(join.posts), self._plurality(join.joined)
            if kept is None or joined is None or kept == joined:
                continue
            if joined not in self._moved:  # It is an analysed story, or what is left of one.
                self._renamed.setdefault(joined, joined)
            for stories in self._moved, self._renamed:
                stories.update({key: kept for key, story in stories.items() if story == joined})
            self._sources[kept] = set(self.sources_of([kept, joined]))
            self._sources.pop(joined, None)

    def _plurality(self, anchors: Sequence[Anchor]) -> int | None:
        """The story that has most of these posts. In a tie, the earlier anchor decides."""
        found = [self._analysed[each.post.id] for each in anchors if each.post.id in self._analysed]
        # A post that is taken out does not take the story's title along.
        found = [(key, story) for key, story in found if key not in self._moved] or found
        votes = Counter(self._moved.get(key, self._renamed.get(story, story)) for key, story in found)
        return votes.most_common(1)[0][0] if votes else None


def below(db: Tables, members: str, anchors: Sequence[Anchor]) -> str:
    """The name of a table `(key, root)` of these posts, and of the members that retweet or answer them."""
    current = current_post_ids(db.store, {each.post.id for each in anchors if not each.original})
    roots = {key_of(current[each.post.id]) if each.post.id in current else _root(each) for each in anchors}
    named = db.add_unnamed(pa.table({"key": pa.array(roots, pa.int64())}))
    posts = db.keep(f"""
        SELECT key, coalesce(nullif(retweet_of_key, 0), reply_to_post_key, quote_of_key) AS parent
        FROM {db.posts_with("key", db.table(f"SELECT key FROM {members}")[0])} ANTI JOIN {named} USING (key)
    """)
    return db.keep(f"""
        WITH RECURSIVE found(key, root) AS (
            SELECT key, key FROM {named}
            UNION SELECT post.key, root FROM {posts} post JOIN found ON parent = found.key
        ) FROM found
    """)


def analysed_members_with(db: Tables, keys: Keys) -> str:
    """A query for these posts' stories, before any annotation."""
    posts = rows_of(db, STORY_POSTS, "key", keys)
    return members_query(db.add_unnamed(posts), db.add_unnamed(rows_of(db, MOVES, "part", posts["part"])))


def analysed_members_of(db: Tables, stories: Sequence[int]) -> str:
    """A query for these stories' posts, before any annotation."""
    parts = [*stories, *rows_of(db, MOVES, "story", stories)["part"].to_pylist()]
    posts, moves = (db.add_unnamed(rows_of(db, table, "part", parts)) for table in (STORY_POSTS, MOVES))
    return f"FROM ({members_query(posts, moves)}) WHERE story IN (SELECT unnest({db.bind(stories)}))"


def rows_of(db: Tables, table: ResultTable, column: str, values: Keys) -> pa.Table:
    return db.results.look_up(table, Lookup(column, values))


def _analysed_stories(db: Tables, keys: Collection[int]) -> dict[int, int]:
    return {row["key"]: row["story"] for row in db.rows(analysed_members_with(db, keys))}


def _stories_below(db: Tables, keys: Collection[int]) -> dict[int, int]:
    parts = rows_of(db, PARTS, "awaits", keys)
    moves = db.add_unnamed(rows_of(db, MOVES, "part", parts["part"]))
    rows = db.rows(f"""
        SELECT awaits, arg_min(coalesce(story, part), (part != awaits, part)) AS story
        FROM {db.add_unnamed(parts)} LEFT JOIN {moves} USING (part) GROUP BY awaits
    """)
    heirs = rows_of(db, HEIRS, "story", keys).to_pylist()
    stories = _analysed_stories(db, [each["heir"] for each in heirs]) if heirs else {}
    inherited = {each["story"]: stories[each["heir"]] for each in heirs if each["heir"] in stories}
    return {row["awaits"]: row["story"] for row in rows} | inherited


def _root(anchor: Anchor) -> int:
    """The key that retweets and answers refer to."""
    return key_of(anchor.original.id if anchor.original and anchor.original.id else anchor.post.id)


def _add_pairs(db: Tables, name: str, stories: dict[int, int]) -> str:
    columns = {name: list(stories), "now_in": list(stories.values())}
    return db.add_unnamed(pa.table(columns, pa.schema(dict.fromkeys(columns, pa.int64()))))
