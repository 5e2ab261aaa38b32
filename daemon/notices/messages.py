"""Builds the text of notices from the store as it is now. What has been deleted since is left out."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from urllib.parse import quote

import pyarrow as pa

from ...core.fields import to_datetime
from ...core.plurals import counted
from ...queries.database import Database
from ...queries.filters import Filter
from ...queries.groups import words as group_words
from ...queries.groups.members import add_group_members
from ...queries.groups.rows import group_page
from ...queries.posts.rows import posts_by_key
from ...queries.stories.members import members_with
from ...queries.stories.rows import StoryRow, story_rows
from ...runtime.settings import Settings
from ...runtime.terminal import printable
from ...store.notices import Notice
from .finding import hashed, keys_in

_EXCERPT, _NAMES, _WATCHED_POSTS = 280, 5, 5
# Services differ in their markup and in how it is escaped, and some have no escape for a mention. So each
# character that any of them acts on is replaced by one that looks like it.
_LOOKALIKES = str.maketrans("@#$*~`|\\<>[]{}", "﹫﹟﹩∗∼ˋ∣⧵‹›⟦⟧﹛﹜")
_MARKUP = {
    re.compile(r"(?<![^\W_])_|_(?![^\W_])"): "ˍ",  # A single one inside a word, as in a handle, is no markup.
    re.compile(r"&(?=\w+;)"): "﹠",  # an HTML entity
    re.compile(r":(?=[\w+-]+:|//)"): "꞉",  # an emoji's name, or an address
    re.compile(r"(?<!\S)/(?=\w)"): "∕",  # a command to a chat's bots
}
_LINK = re.compile(r"https?://\S+", re.IGNORECASE)
_DOT_OF_A_DOMAIN = re.compile(r"(?<=\w)\.(?=[^\W\d_]{2})")


class Message(NamedTuple):
    """Plain text. The title holds no untrusted text."""

    title: str
    body: str
    notices: int = 1


def plain(text: str) -> str:
    """Puts untrusted text on one line, such that no service takes it for markup or a mention."""
    text = printable(" ".join(text.split())).translate(_LOOKALIKES)
    for pattern, lookalike in _MARKUP.items():
        text = pattern.sub(lookalike, text)
    return text


def quoted(text: str | None) -> str:
    """The start of a post, without anything that a chat would turn into a link and preview."""
    if not text or not text.strip():
        return "(no text)"
    text = plain(_DOT_OF_A_DOMAIN.sub("․", _LINK.sub("(link)", text)))
    return f"“{text if len(text) <= _EXCERPT else text[: _EXCERPT - 1] + '…'}”"


def as_markdown(body: str) -> str:
    """Each line as a paragraph. A line that is an address is ours, since `plain` leaves none."""
    lines = [f"[Open the page]({line})" if _LINK.fullmatch(line) else line for line in body.splitlines()]
    return "\n\n".join(filter(None, lines))


class MessageBuilder:
    def __init__(self, settings: Settings) -> None:
        self._page_url = settings.page_url
        self._watches = {hashed(words): words for words in settings.watches}

    def message(self, db: Database, events: Sequence[Sequence[Notice]]) -> Message | None:
        """One event's message, or a digest of several. None if nothing is left of them."""
        described = [self._describe(db, event) for event in events]
        parts = [part for part in described if part]
        if not parts:
            return None
        if len(parts) == 1:
            return parts[0]
        body = "\n\n".join(f"{part.title}\n{part.body}" for part in parts)
        return Message(f"Digest of {len(parts)} notices", body, len(parts))

    def _describe(self, db: Database, event: Sequence[Notice]) -> Message | None:
        notice, keys = event[0], keys_in(event)
        if notice.kind == "watch":
            return self._watch(db, notice.watch, keys)
        if notice.kind == "group":
            return self._group(db, keys)
        story = _story_holding(db, keys)
        if story is None or story.is_hidden:
            return None
        return self._surge(notice, story) if notice.kind == "surge" else self._factcheck(story)

    def _surge(self, notice: Notice, story: StoryRow) -> Message:
        end = to_datetime(notice.until)
        size = f"{counted(notice.posts, 'post')} by {counted(notice.accounts, 'account')}"
        before = "Nothing was collected in the hour before."
        if notice.earlier_posts is not None:
            before = f"The hour before had {notice.earlier_posts or 'none'}."
        lines = [*_named(story), f"{size} in the hour to {_time(end)}. {before}", _origin(story)]
        return Message(f"A story surges{_on(story.topics)}", self._with_link(lines, "story", story.story_id))

    def _factcheck(self, story: StoryRow) -> Message | None:
        if story.factcheck_claim is None:
            return None
        verdict = f" Its verdict: {quoted(story.factcheck_verdict)}" if story.factcheck_verdict else ""
        lines = [
            *_named(story),
            f"{counted(story.posts, 'post')} by {counted(story.accounts, 'account')}. {_origin(story)}",
            f"The fact check is on this claim: {quoted(story.factcheck_claim)}{verdict}",
            "Read both: the story may repeat that claim, deny it, or only be near it.",
        ]
        title = f"A story{_on(story.topics)} resembles a fact check"
        return Message(title, self._with_link(lines, "story", story.story_id))

    def _group(self, db: Database, keys: pa.Array) -> Message | None:
        add_group_members(db, public=True)
        notified = db.add_unnamed(pa.table({"author": keys}))
        group_id = db.value(f"""
            SELECT group_id FROM group_members SEMI JOIN {notified} USING (author)
            GROUP BY group_id ORDER BY count(*) DESC, group_id
        """)
        groups = group_page(db, Filter(group=group_id, public=True)).groups if group_id else []
        if not groups or groups[0].is_hidden:
            return None
        group = groups[0]
        names = [handle or key for handle, key in zip(group.handles, group.account_ids, strict=True)]
        lines = [
            f"{_listed(names)} {plain(_DOT_OF_A_DOMAIN.sub('․', group.summary))}.",
            f"Two or more of them did the same thing {counted(group.shared_acts, 'time')}, from "
            f"{_time(group.first_at)} to {_time(group.last_at)}.",
            f"The evidence that this is more than chance is {group.confidence}. {group_words.CAVEAT}",
        ]
        title = f"A new group of {group.accounts:,} accounts{_on(group.topics)}"
        return Message(title, self._with_link(lines, "group", group.group_id))

    def _watch(self, db: Database, watch: str, keys: pa.Array) -> Message | None:
        """Where a retweeted post is not stored, its first retweet stands for it."""
        found = pa.chunked_array([keys])
        columns = "key, author, created_at, retweet_of_key, text"
        posts = db.keep(f"""
            SELECT key, author, created_at, coalesce(nullif(retweet_of_key, 0), key) AS original FROM (
                SELECT {columns} FROM {db.posts_with("key", found)}
                UNION ALL
                SELECT {columns} FROM {db.posts_with("retweet_of_key", found)}
            ) WHERE text != '' AND {db.shown_to(True)}
            QUALIFY row_number() OVER (PARTITION BY original ORDER BY key != original, created_at) = 1
        """)
        newest = db.table(f"SELECT key FROM {posts} ORDER BY created_at DESC LIMIT {_WATCHED_POSTS}")
        rows = posts_by_key(db, newest["key"].to_pylist(), public=True)
        if not rows:
            return None
        [size] = db.rows(f"SELECT count(*) AS posts, count(DISTINCT author) AS accounts FROM {posts}")
        lines = []
        for row in rows:
            who = f"{'Retweeted by ' if row.is_retweet else ''}{_name(row.handle or row.account_id)}"
            retweets = f", {counted(row.retweet_count, 'retweet')}" if row.retweet_count else ""
            lines.append(f"{who}, {_time(row.created_at)}{retweets}: {quoted(row.text)}")
        if size["posts"] > len(rows):
            lines.insert(0, f"They are by {counted(size['accounts'], 'account')}. The newest {len(rows)}:")
        words = self._watches.get(watch)
        title = f"{counted(size['posts'], 'post')} {'matches' if size['posts'] == 1 else 'match'} "
        title += f"the watch {quoted(words)}" if words else "a watch of another run"
        if words and size["posts"] > 1:
            return Message(title, "\n".join([*lines, f"{self._page_url}/#/search?q={_in_url(words)}"]))
        return Message(title, self._with_link(lines, "post", rows[0].post_id))

    def _with_link(self, lines: Sequence[str], page: str, subject_id: str) -> str:
        return "\n".join([*lines, f"{self._page_url}/#/{page}/{_in_url(subject_id)}"])


def _story_holding(db: Database, keys: pa.Array) -> StoryRow | None:
    members = members_with(db, pa.chunked_array([keys]))
    story = db.value(f"SELECT story FROM {members} GROUP BY story ORDER BY count(*) DESC, story")
    rows = story_rows(db, [] if story is None else [story], Filter(public=True), None)
    return rows[0] if rows else None


def _named(story: StoryRow) -> list[str]:
    """The headline, after the user's title and verdict. Their note stays in the store."""
    own = {"Your title": story.user_title, "Your verdict": story.user_verdict}
    return [*(f"{name}: {plain(text)}" for name, text in own.items() if text), quoted(story.text)]


def _origin(story: StoryRow) -> str:
    author = story.first_handle or story.first_account_name or story.first_account_id
    who = _name(author) if author else "an unknown account"
    if story.first_is_copy:
        return f"The earliest stored is a retweet of {who}, from {_time(story.first_at)}."
    return f"The earliest stored post is by {who}, from {_time(story.first_at)}."


def _name(handle: str) -> str:
    """Without an @, which would mention whoever has that name in the chat."""
    return plain(_LINK.sub("(link)", handle))[:80]


def _listed(names: Sequence[str]) -> str:
    shown = list(map(_name, names[:_NAMES]))
    last = f"{len(names) - _NAMES:,} more" if len(names) > _NAMES else shown.pop()
    return f"{', '.join(shown)} and {last}"


def _on(topics: Sequence[str]) -> str:
    named = [plain(topic) for topic in topics if topic != "all"]
    return f" on {', '.join(named[:3])}" if named else ""


def _time(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y %H:%M} UTC"


def _in_url(text: str) -> str:
    """Also encodes the two characters of markup that `quote` leaves."""
    return quote(text, safe="", errors="replace").replace("_", "%5F").replace("~", "%7E")
