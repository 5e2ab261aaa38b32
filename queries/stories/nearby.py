"""What lies around a story: the posts that correct it, and the stories that are like it."""

from msgspec import Struct

from ...core.fields import DAY
from ...core.stories.disputes import dispute
from ...core.stories.ids import story_id
from ...store.analyses.stories import CLUSTERS, CORRECTIONS
from ..database import Database
from .members import members_of, members_with, slices_between
from .rows import heads, posts_of

MOST_READ = 2000
"""How many posts of each kind are read for corrections."""
_SLICES_AROUND = 2
_RELATED, _CORRECTS = 0.15, 0.15
"""The least similarity of a related story, and of a correction. Each is a cosine without its largest term."""
_RESTATES = 0.25
"""A post as similar as this is read even if it has no word such as "false"."""
_OWN_CORRECTION = 0.02
"""That is enough for a correction by one of the story's own authors, within a day of their post."""
_CORRECTED_WITHIN = 30 * DAY


class RelatedStory(Struct):
    story_id: str
    text: str | None
    posts: int
    """All its stored posts, whatever the filter."""
    is_correction: bool
    similarity: float
    """Of the two stories' words, up to 1."""


class Claim:
    """The words of a story, as the analysis weighed them in the slices around its headline."""

    def __init__(self, db: Database, members: str, headline_at: int) -> None:
        self._db, self._members, self._at = db, members, headline_at
        slices = db.results.slices
        place = sum(each.end <= headline_at for each in slices)
        near = slices[max(place - _SLICES_AROUND, 0) : place + _SLICES_AROUND + 1]
        self._clusters = slices_between(db, CLUSTERS, near[0].start, near[-1].end)
        self._terms = db.keep(f"""
            SELECT term, total / sqrt(sum(total * total) OVER ()) AS share FROM (
                SELECT term, sum(weight * size) AS total FROM (
                    SELECT unnest(terms) AS term, unnest(weights) AS weight, size FROM {self._clusters}
                    WHERE key IN (SELECT key FROM {members} WHERE weight > 0)
                ) GROUP BY term
            )
        """)
        self._near = db.keep(f"FROM ({self._similar(self._clusters)}) WHERE similarity >= {_RELATED}")

    def related(self, story: int, limit: int, public: bool) -> list[RelatedStory]:
        db, similar = self._db, self._near
        found = members_with(db, db.table(f"SELECT key FROM {similar}")[0])
        best = db.rows(f"""
            SELECT story, all_posts, round(max(similarity), 3) AS similarity
            FROM story_sizes JOIN (FROM {similar} JOIN {found} USING (key)) USING (story)
            WHERE story != {story} AND weight > 0 AND NOT is_stuffed
            GROUP BY story, all_posts, size
            ORDER BY round(max(similarity), 3) * ln(size) DESC, story LIMIT {limit}
        """)
        members = members_of(db, [row["story"] for row in best])
        chosen = heads(db, members, posts_of(db, members), public)
        is_shown = db.shown_to(public, "coalesce(written_by_key, author)")
        headlines = db.rows(f"""
            SELECT story, is_correction, if({is_shown}, nullif(text, ''), NULL) AS text FROM {chosen}
            JOIN {db.posts_with("key", db.table(f"SELECT headline FROM {chosen}")[0])} ON key = headline
        """)
        by_story = {row["story"]: row for row in headlines}
        related = []
        for row in best:
            if headline := by_story.get(row["story"]):
                about = headline["text"], row["all_posts"], headline["is_correction"], row["similarity"]
                related.append(RelatedStory(story_id(row["story"]), *about))
        return related

    def corrections(self, posts: str, headline: str, first_at: int, answers: str) -> str:
        """A query for the keys of the posts that dispute the headline.

        It reads the posts whose keys the query `answers` gives, and those with the claim's words.
        """
        db = self._db
        keys = db.table(f"""
            ({answers}) UNION ({self._worded_as_corrections(posts, first_at)})
            UNION (
                SELECT key FROM {self._members} WHERE weight > 0
                ORDER BY disputes DESC, weight DESC, key LIMIT {MOST_READ}
            )
            UNION (
                SELECT key FROM {self._near} WHERE similarity >= {_RESTATES}
                ORDER BY similarity DESC, key LIMIT {MOST_READ}
            )
        """)[0]
        read = db.table(f"SELECT key, text FROM {db.posts_with('key', keys)} WHERE created_at >= {first_at}")
        found = read.select(["key"]).filter(dispute(read["text"].combine_chunks(), headline))
        return f"SELECT key FROM {db.add_unnamed(found)}"

    def _worded_as_corrections(self, posts: str, first_at: int) -> str:
        """A query for the keys of the posts anywhere that call something false in the claim's words."""
        db = self._db
        until = self._at + _CORRECTED_WITHIN
        worded = slices_between(db, CORRECTIONS, first_at, until)
        similar = db.keep(f"FROM ({self._similar(worded)}) WHERE similarity >= {_OWN_CORRECTION}")
        found = db.posts_with("key", db.table(f"SELECT key FROM {similar}")[0])
        return f"""
            SELECT key FROM {similar} JOIN {found} found USING (key)
            WHERE created_at >= {first_at} AND created_at < {until} AND (
                similarity >= {_CORRECTS} OR EXISTS (
                    FROM {posts} own JOIN {self._members} USING (key)
                    WHERE weight > 0 AND own.author = found.author
                        AND found.created_at - own.created_at BETWEEN 0 AND {DAY}
                )
            )
        """

    def _similar(self, vectors: str) -> str:
        """One shared word makes no claim, so the largest term is left out of the cosine."""
        return f"""
            SELECT key, (sum(weight * share) - max(weight * share)) / any_value(length) AS similarity FROM (
                SELECT key, unnest(terms) AS term, unnest(weights) AS weight,
                    sqrt(list_sum([each::INT * each FOR each IN weights])) AS length
                FROM {vectors}
            ) JOIN {self._terms} USING (term) GROUP BY key
        """
