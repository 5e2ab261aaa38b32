"""The tables in which the analysis of stories leaves its results. `core/stories` explains the terms.

They hold keys, counts and hashed words, but no text. Readers take everything else from the posts.
"""

import pyarrow as pa

from ..slices import ResultTable

_VECTOR = {"key": pa.int64(), "terms": pa.list_(pa.int32()), "weights": pa.list_(pa.uint8())}
"""A post's key, and the hashed words of a TF-IDF vector. A weight of 1 is stored as 255."""

STORY_POSTS = ResultTable(
    "story_posts",
    pa.schema(
        {
            "key": pa.int64(),
            "part": pa.int64(),
            # It rises with how typical the text is, and how often it is shared. 0 unless it opens a thread.
            "weight": pa.float32(),
            "sketch_low": pa.int64(),
            "sketch_high": pa.int64(),
            "disputes": pa.bool_(),  # It is worded as a correction.
        }
    ),
)
PARTS = ResultTable(
    "story_parts",
    pa.schema(
        {
            "part": pa.int64(),  # The key of its first post, or of the original if that post is a retweet.
            "awaits": pa.int64(),  # The key of the post that it hangs from, or 0.
            "cluster": pa.int32(),
            "last": pa.int64(),  # The key of the post that opens its last thread.
            "stuffing": pa.float64(),  # Its posts that are stuffed with tags, less the others.
            "posts": pa.int32(),
            "retweets": pa.int32(),
            "reported": pa.float64(),
        }
    ),
)
CLUSTERS = ResultTable(
    "story_clusters",
    pa.schema(
        {
            **_VECTOR,  # The key is its first post's.
            "hours": pa.float64(),
            "size": pa.float64(),
            "author": pa.int64(),
            "disputes": pa.bool_(),
            "signature": pa.int64(),  # Of its most typical wording.
        }
    ),
)
CORRECTIONS = ResultTable("story_corrections", pa.schema(_VECTOR))
"""The posts that open a thread and are worded as a correction."""

MOVES = ResultTable(
    "story_moves", pa.schema({"part": pa.int64(), "story": pa.int64(), "is_answer": pa.bool_()})
)
"""The parts that do not give their story its name. `is_answer` if one hangs from a post that it answers."""
SIZES = ResultTable(
    "story_sizes",
    pa.schema(
        {
            "story": pa.int64(),
            "size": pa.float64(),  # Its posts, plus the reported retweets beyond the stored ones.
            "all_posts": pa.int64(),
            "all_retweets": pa.int64(),
            "is_stuffed": pa.bool_(),
        }
    ),
)
"""The stories that are large enough to list."""
HEIRS = ResultTable("story_heirs", pa.schema({"story": pa.int64(), "heir": pa.int64()}))
"""For each story that is or was listed, a late post of it. Its id leads there once its own post is deleted.

Each join carries the former rows over. No story depends on them.
"""


def members_query(posts: str = STORY_POSTS.name, moves: str = MOVES.name) -> str:
    """A query that gives each post its story, before the user's annotations."""
    return f"""
        SELECT key, coalesce(story, part) AS story, if(is_answer, 0, weight) AS weight,
            sketch_low, sketch_high, disputes
        FROM {posts} LEFT JOIN {moves} USING (part)
    """
