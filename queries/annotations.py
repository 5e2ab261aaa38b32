"""Makes, lists and undoes the user's annotations. The `members` modules of stories and groups apply them."""

import secrets
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from ..core.annotations import MAX_LENGTHS, Action, Anchor, Annotation
from ..core.fields import now, to_datetime
from ..core.stories.ids import parse_story_id, story_id
from ..core.workspace import PostRef
from ..store.annotations import read_annotations, write_annotations
from ..store.base import Store
from ..store.table.rows import key_of
from .database import Database, open_database
from .filters import BadQuery, Filter, encodable
from .groups.members import annotated_groups, is_group_id, resolve_group
from .groups.rows import Evidence
from .posts.explanation import require_post, subject_key
from .posts.rows import posts_by_key
from .resolving import NotFound
from .stories.annotated import below
from .stories.members import annotated_stories, members_of, members_with, resolve_story
from .stories.rows import story_rows

_TYPICAL_POSTS, _NEWEST_POSTS, _MEMBERS = 10, 5, 20
"""How many an annotation names. The newest posts keep it on a story whose beginning expires."""


class Change(Struct):
    """What to do to a story or a group. An empty text removes the earlier ones, and None leaves them."""

    title: str | None = None
    verdict: str | None = None
    note: str | None = None
    hidden: bool | None = None
    join: str | None = None
    """The id of another story, which becomes a part of this one."""
    take_out: str | None = None
    """A post's id or link. Its retweets and answers leave the story with it."""


class Changed(Struct):
    subject_id: Annotated[str, Meta(description="The id that the story or the group has now.")]
    made: Annotated[list[str], Meta(description="The ids of the new annotations, with which to undo them.")]
    removed: int


class AnnotationRow(Struct):
    annotation_id: str
    made_at: datetime
    action: Action
    text: Annotated[str | None, Meta(description="What the user wrote.")]
    kind: Literal["story", "group"]
    subject_id: Annotated[
        str | None,
        Meta(description="Null if none holds its posts or accounts. A post that is taken out has its own."),
    ]
    about: Annotated[str | None, Meta(description="The story's headline, or some of the group's members.")]
    joined_text: Annotated[str | None, Meta(description="A main post of the story that was joined to it.")]
    is_replaced: Annotated[bool, Meta(description="A newer one takes its place, until that is undone.")]


def annotate(store: Store, subject: str, change: Change, *, public: bool = False) -> Changed:
    """Applies all of the change or none of it. `subject` is the id of a story or a group."""
    texts = _checked_texts(change)
    with open_database(store) as db:
        if is_group_id(subject):
            draft = _on_group(db, subject, change, public)
        elif parse_story_id(subject) is not None:
            draft = _on_story(db, subject, change, public)
        else:
            raise BadQuery(f"{subject[:80]!r} is not the id of a story or a group.")
    for action, text in texts.items():
        draft.set(action, text, is_wanted=bool(text))
    if change.hidden is not None:
        draft.set("hide", None, is_wanted=change.hidden)
    write_annotations(store, draft.made, draft.undone)
    if draft.undone:
        store.scrub()
    if change.take_out:  # The story has another id if that post gave it its name.
        with open_database(store) as db:
            story = annotated_stories(db).story_holding(db, draft.posts)
        draft.subject_id = draft.subject_id if story is None else story_id(story)
    return Changed(draft.subject_id, [each.id for each in draft.made], len(draft.undone))


def undo_annotations(store: Store, ids: Sequence[str]) -> None:
    """Erases these annotations, or none if an id is unknown."""
    typed = list(dict.fromkeys(each.strip().lower() for each in ids))
    known = {each.id for each in read_annotations(store)}
    for each in typed:
        if each not in known:
            raise NotFound(f"The store has no annotation {each[:80]!r}. `credstream annotations` lists them.")
    write_annotations(store, [], typed)
    store.scrub()


def list_annotations(
    db: Database, subject: str | None = None, *, public: bool = False
) -> list[AnnotationRow]:
    """The newest first: all of them, or those on one story or group."""
    annotations, wanted = read_annotations(db.store), Filter(public=public)
    if subject:
        is_group = is_group_id(subject)
        subject = (
            resolve_group(db, subject, public=public) if is_group else story_id(resolve_story(db, subject))
        )
    if not annotations:
        return []
    stories, groups = annotated_stories(db), annotated_groups(db, public=public)
    holders = {key: story_id(story) for key, story in stories.holders.items()} | groups.holders
    if subject:
        former = {key for key, story in stories.taken_from.items() if story_id(story) == subject}
        annotations = [each for each in annotations if holders.get(each.id) == subject or each.id in former]
    numbers = {stories.holders[each.id] for each in annotations if each.id in stories.holders}
    about = {row.story_id: row.text for row in story_rows(db, list(numbers), wanted, None)}
    if any(each.id in groups.holders for each in annotations):
        about |= Evidence(db, wanted).names()
    newest = {each.id for said in (*stories.said.values(), *groups.said.values()) for each in said.values()}
    joined = [key_of(anchor.post.id) for each in annotations for anchor in each.joined[:1]]
    texts = {row.post_id: row.text for row in posts_by_key(db, joined, public=public)} if joined else {}
    rows = []
    for each in reversed(annotations):
        holder = holders.get(each.id)
        if each.action and not (public and holder and holder not in about):
            rows.append(
                AnnotationRow(
                    annotation_id=each.id,
                    made_at=to_datetime(each.made_at),
                    action=each.action,
                    text=each.text,
                    kind="group" if each.accounts else "story",
                    subject_id=holder,
                    about=about.get(holder or ""),
                    joined_text=texts.get(each.joined[0].post.id) if each.joined else None,
                    is_replaced=bool(holder and each.text) and each.id not in newest,
                )
            )
    return rows


class _Draft:
    """The annotations that one change adds and undoes."""

    def __init__(self, db: Database, subject_id: str, own_ids: set[str]) -> None:
        stored = read_annotations(db.store)
        self.subject_id = subject_id
        self.posts: tuple[Anchor, ...] = ()
        self.accounts: tuple[str, ...] = ()
        self.made: list[Annotation] = []
        self.undone: list[str] = []
        self._earlier = [each for each in stored if each.id in own_ids]
        # The newest one holds, even if an earlier one came from a machine whose clock is ahead.
        self._time = max(now(), stored[-1].made_at + 1 if stored else 0)

    def add(
        self, action: Action, text: str | None, posts: tuple[Anchor, ...], joined: tuple[Anchor, ...] = ()
    ) -> None:
        made_at = self._time + len(self.made)
        self.made.append(
            Annotation(secrets.token_hex(5), action, made_at, text, posts, joined, self.accounts)
        )

    def set(self, action: Action, text: str | None, *, is_wanted: bool) -> None:
        earlier = [each for each in self._earlier if each.action == action]
        if not is_wanted:
            self.undone += [each.id for each in earlier]
        elif not earlier or earlier[-1].text != text:
            self.add(action, text, self.posts)


def _checked_texts(change: Change) -> dict[Action, str]:
    if change == Change():
        raise BadQuery("Give a title, a verdict or a note, or say what to hide, join or take out.")
    given: dict[Action, str | None] = {"title": change.title, "verdict": change.verdict, "note": change.note}
    texts: dict[Action, str] = {}
    for action, text in given.items():
        if text is not None:
            if len(text) > MAX_LENGTHS[action]:
                raise BadQuery(f"A {action} can have up to {MAX_LENGTHS[action]:,} characters.")
            texts[action] = encodable(text.strip() if action == "note" else " ".join(text.split()))
    return texts


def _on_group(db: Database, typed: str, change: Change, public: bool) -> _Draft:
    if change.title or change.join is not None or change.take_out is not None:
        raise BadQuery("A group can get a verdict and a note, or be hidden. The rest is only for stories.")
    group_id = resolve_group(db, typed, public=public)
    holders = annotated_groups(db, public=public).holders
    draft = _Draft(db, group_id, {key for key, holder in holders.items() if holder == group_id})
    members = Evidence(db, Filter(group=group_id, public=public)).members
    ids = db.table(f"SELECT id FROM {members} ORDER BY strength DESC, id LIMIT {_MEMBERS}")[0]
    draft.accounts = tuple(ids.to_pylist())
    if not draft.accounts:
        raise NotFound(f"The store has no group {typed!r}. `credstream groups` lists them.")
    return draft


def _on_story(db: Database, typed: str, change: Change, public: bool) -> _Draft:
    story, stories = resolve_story(db, typed), annotated_stories(db)
    draft = _Draft(db, story_id(story), {key for key, holder in stories.holders.items() if holder == story})
    taken = None
    if change.take_out is not None:
        taken = _post_to_take_out(db, story, change.take_out, public)
        draft.add("take out", None, (taken,))
    draft.posts = _main_posts(db, story, public, taken)
    if change.join is not None:
        other = resolve_story(db, change.join)
        if other == story:
            raise BadQuery("These two are one story already.")
        draft.add("join", None, draft.posts, _main_posts(db, other, public))
    return draft


def _post_to_take_out(db: Database, story: int, typed: str, public: bool) -> Anchor:
    """A retweet says what its original does, so that is taken out with all its retweets."""
    wanted = Filter(public=public)
    key = subject_key(db, require_post(db, typed, wanted), wanted)
    if db.value(f"SELECT story FROM {members_with(db, [key])}") != story:
        raise BadQuery(f"The post {typed!r} is not in {story_id(story)}.")
    return _anchors(db, f"FROM {db.posts_with('key', [key])}")[0]


def _main_posts(db: Database, story: int, public: bool, without: Anchor | None = None) -> tuple[Anchor, ...]:
    """Those that make the claim. Retweets and answers stand in only if there is none."""
    members = members_of(db, [story])
    if without:
        members = f"(FROM {members} ANTI JOIN {below(db, members, [without])} USING (key))"
    posts = db.posts_with("key", db.table(f"SELECT key FROM {members}")[0])
    anchors = _anchors(
        db,
        f"""
        FROM (
            FROM {members} JOIN {posts} USING (key) WHERE {db.shown_to(public)}
            QUALIFY rank() OVER (ORDER BY weight = 0, is_retweet) = 1
        )
        QUALIFY row_number() OVER (ORDER BY weight DESC, created_at, key) <= {_TYPICAL_POSTS}
            OR row_number() OVER (ORDER BY created_at DESC, key) <= {_NEWEST_POSTS}
        ORDER BY weight DESC, created_at, key
        """,
    )
    if not anchors and without:
        raise BadQuery("The story has nothing but this post, and its retweets and answers. Hide it instead.")
    if not anchors:
        raise NotFound(f"No story {story_id(story)!r} has a post here. `credstream stories` lists them.")
    return anchors


def _anchors(db: Database, posts: str) -> tuple[Anchor, ...]:
    anchors = []
    for row in db.rows(f"SELECT id, author_id, created_at, is_retweet, retweet_of, written_by {posts}"):
        post, original = PostRef(row["id"], row["author_id"], row["created_at"]), None
        if row["is_retweet"]:
            original = PostRef(row["retweet_of"] or "", row["written_by"] or "", post.created_at)
        anchors.append(Anchor(post, original))
    return tuple(anchors)
