"""The row of a post. A retweet shows its original's content, and the scores of that content."""

from collections.abc import Sequence
from datetime import datetime

from ...core.fields import Network
from ...core.labels import Verdict
from ...core.post import UNKNOWN_POST
from ...core.scores import POST_COLUMNS, PostScores
from ...store.slices import NotAnalysed
from ...store.table.rows import key_of
from ..accounts.rows import NOT_SCORED
from ..database import Database
from ..labels import label_table
from ..links import post_ratings
from ..rows import fetch
from ..stories.members import add_story_members, members_with
from ..tables import joined_with_originals

_REASONS = [name for name in PostScores.__struct_fields__ if name.endswith("_reason")]
_SCORES = [name for name in PostScores.__struct_fields__ if name not in _REASONS]
_TEXT_SCORES = [name for name, meaning in POST_COLUMNS.items() if meaning.of_text]
_URL = r"""CASE
    WHEN address != '' THEN address
    WHEN network = 'bluesky' THEN nullif(
        regexp_replace(id, '^at://([^/]+)/app\.bsky\.feed\.post/([^/]+)$', 'https://bsky.app/profile/\1/post/\2'),
        id
    )
    WHEN network = 'x' AND regexp_full_match(id, '[0-9]+') THEN
        'https://x.com/' || if(regexp_full_match(handle, '\w{1,50}'), handle, 'i') || '/status/' || id
END"""
"""The post's page. A derived or hashed id gives none, and a Bluesky repost has none."""
_HOST = r"^(?:[a-z][a-z0-9+.-]*://)?(?:[^/?#@\\]*@)?(?:www\.)?([^/?#:\\\s]+)"
_HOSTS = f"[rtrim(regexp_extract(lower(link), '{_HOST}', 1), '.') FOR link IN links]"
_DOMAINS = f"list_filter({_HOSTS}, lambda host, place: host != '' AND list_position({_HOSTS}, host) = place)"
"""The links' hosts, once each, in lower case and without `www.`."""


class PostRow(PostScores, omit_defaults=False):
    """The fields of `export posts`. The scores come last."""

    post_id: str
    account_id: str
    handle: str | None
    created_at: datetime
    text: str | None
    """None on a retweet whose original is deleted or not stored."""
    topics: tuple[str, ...]
    lang: str | None
    is_retweet: bool
    retweet_of: str | None
    retweet_count: int | None
    network: Network
    url: str | None
    links: tuple[str, ...]
    domains: tuple[str, ...]
    hashtags: tuple[str, ...]
    mentions: tuple[str, ...]
    has_media: bool | None
    reply_to_post: str | None
    quote_of: str | None
    client: str | None
    like_count: int | None
    reply_count: int | None
    quote_count: int | None
    link_rating: float | None = None
    story_id: str | None = None
    """None until the post is analysed."""
    label: Verdict | None = None
    label_note: str | None = None
    labelled_at: datetime | None = None
    """A retweet without a label of its own shows its original's label."""
    promoted: bool = False
    """Whether it was shown as an advert. It then has no `retweet_count`."""


def fetch_posts(db: Database, query: str, *, public: bool = False) -> list[PostRow]:
    """The rows of the posts whose keys are the first column of `query`, in its order. It is for a page.

    For the `public`, accounts that ask for a signed-in reader are left out, and so are their words.
    """
    return posts_by_key(db, db.table(query)[0].to_pylist(), public=public)


def posts_by_key(db: Database, keys: Sequence[int | None], *, public: bool = False) -> list[PostRow]:
    """As `fetch_posts`. A key of no post that the reader may see gives no row."""
    known = [key for key in keys if key is not None]
    if not known:
        return []
    posts = db.keep(f"FROM {db.posts_with('key', known)} WHERE {db.shown_to(public)}")
    originals = db.keep(f"FROM {db.originals_of(posts, public)}")
    authors = db.table(f"SELECT author FROM {posts}")[0]
    fields = post_fields(db, posts, originals, db.profiles_with(authors), _stories(db, known))
    rows = fetch(db, PostRow, fields)
    by_key = {key_of(row.post_id): row for row in rows}
    return [by_key[key] for key in known if key in by_key]


def shown_posts(db: Database, posts: str, originals: str) -> str:
    """A query for these rows of `posts` as a reader sees them, with every field that a condition may name.

    `originals` has at least the posts that they retweet.
    """
    with_links = f"(SELECT key, domains FROM {posts} UNION ALL SELECT key, domains FROM {originals})"
    labels = label_table(db, "post")
    of_text = ", ".join(f"if(lacks_text, NULL, {name}) AS {name}" for name in _TEXT_SCORES)
    return f"""
        SELECT post.* REPLACE ({of_text}, retweets AS retweet_count),
            link_rating, label, label_note, labelled_at
        FROM (
            SELECT *, is_retweet AND text = '' AND original_author IS NULL AS lacks_text,
                if(original_author IS NULL, key, retweet_of_key) AS shown_key
            FROM ({joined_with_originals(posts, originals)})
        ) post
        LEFT JOIN {post_ratings(db, with_links)} rated ON rated.key = shown_key
        -- A retweet without a label of its own shows its original's.
        LEFT JOIN {labels} labelled
            ON labelled.key = if(post.key IN (SELECT key FROM {labels}), post.key, shown_key)
    """


def post_fields(
    db: Database, posts: str, originals: str, profiles: str = "profiles", stories: str | None = None
) -> str:
    """A query for `key`, `own_columns` and `PostRow`'s fields of these rows of `posts`, with times in ms.

    `originals` has at least the posts that they retweet, `profiles` their authors, and `stories` their rows
    of `story_members`.
    """
    reasons = ", ".join(
        f"""CASE WHEN lacks_text THEN 'the original is deleted or not stored'
            WHEN text_model IS NULL THEN '{NOT_SCORED}' ELSE {name} END AS {name}"""
        for name in _REASONS
    )
    return f"""
        SELECT post.key, id AS post_id, author_id AS account_id, handle, created_at,
            if(lacks_text, NULL, text) AS text, topics, lang, is_retweet,
            nullif(retweet_of, '{UNKNOWN_POST}') AS retweet_of, retweet_count, network,
            {_URL} AS url, links, {_DOMAINS} AS domains, hashtags,
            -- The first mention is the retweeted author. The others were in the original.
            [coalesce(nullif(each.handle, ''), each.account_id, '')
                FOR each IN if(lacks_text, own_mentions[:1], own_mentions)] AS mentions,
            has_media, if(is_retweet, NULL, reply_to_post) AS reply_to_post,
            if(is_retweet, NULL, quote_of) AS quote_of, client, like_count, reply_count, quote_count,
            promoted, own_columns, link_rating, story_id, label, label_note, labelled_at,
            {", ".join(_SCORES)}, {reasons}
        FROM ({shown_posts(db, posts, originals)}) post
        LEFT JOIN (SELECT key, handle FROM {profiles}) author ON author.key = post.author
        LEFT JOIN (
            SELECT key, story_id FROM {stories or _stories(db)} WHERE key IN (SELECT key FROM {posts})
        ) story ON story.key = post.key
    """


def _stories(db: Database, keys: Sequence[int] | None = None) -> str:
    """The rows of `story_members` for these posts or for all, and none if the store is not analysed."""
    try:
        add_story_members(db)
        return "story_members" if keys is None else members_with(db, keys)
    except NotAnalysed:
        return "(SELECT 0::BIGINT AS key, NULL::TEXT AS story_id LIMIT 0)"
