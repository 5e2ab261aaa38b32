"""Decides which posts are kept, and which topics each of them is on."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import Struct, structs

from .events import Sighting
from .fields import FOREVER, to_datetime
from .items import ParsedPost
from .post import Content, Post
from .topics import Matcher, Topic


class Selection(Struct, frozen=True):
    """The times and languages to replay, from --since, --until and --lang.

    A top-level post outside the selection counts as off topic. Embedded posts older than `since` are left
    out.
    """

    since: int = 0
    until: int = FOREVER + 1
    languages: frozenset[str] = frozenset()

    @classmethod
    def of(cls, since: int | None, until: int | None, languages: Iterable[str]) -> "Selection":
        codes = {code.strip().lower() for listed in languages for code in listed.split(",")} - {""}
        return cls(since or 0, FOREVER + 1 if until is None else until, frozenset(codes))

    def given(self) -> dict[str, str]:
        """The options that narrow this selection, by name, as a store lists them with its inputs."""
        bounds = {"since": self.since, "until": self.until}
        given = {name: to_datetime(at).isoformat() for name, at in bounds.items() if 0 < at <= FOREVER}
        return given | ({"lang": ",".join(sorted(self.languages))} if self.languages else {})

    def admits(self, post: Post) -> bool:
        return self.since <= post.created_at < self.until and (
            not self.languages or post.lang in self.languages
        )


def sightings(parsed: ParsedPost, match: Matcher, since: int = 0) -> list[Sighting]:
    """Returns a sighting for the post and each embedded one that may be kept, with the top-level post last.

    A retweet takes its original's topics. Edits and Bluesky reposts are returned even without a topic,
    because only ingest can tell whether they belong to a stored post.
    """
    post, tags = parsed.post, parsed.topics
    found = []
    topics = None
    for embedded in parsed.embedded:
        matched = match(embedded.text)
        is_left_out = embedded.created_at < since
        if embedded.id == post.retweet_of:
            topics = matched = _union(matched, tags)
            # The retweet keeps a copy of the content only if its original will not be stored.
            copy = _copy_of(embedded.content) if is_left_out else _NO_COPY
            post = structs.replace(post, **copy)
        if not is_left_out and (matched or embedded.edit):
            found.append(Sighting(embedded, matched))
    if topics is None:
        topics = tags if post.is_repost else _union(match(post.text), tags)
    if topics or post.edit or post.is_repost:
        found.append(Sighting(post, topics, top_level=True))
    return found


class Relabeller:
    """Updates a post's topics after `credstream topics` changed them. In `changed`, None means dropped.

    Relabelling is always about topics. It has nothing to do with the user's labels in `labels.py`.
    """

    def __init__(self, changed: Mapping[str, Topic | None], known: Iterable[Topic] = ()) -> None:
        """A post that would be left on no topic is also matched against the other `known` topics.

        It may have come from a source that was not given those.
        """
        others = [topic for topic in known if topic.terms and topic.name not in changed]
        self._match_others = Matcher(others) if others else None
        defined = [topic for topic in changed.values() if topic and topic.terms]
        self._match = Matcher(defined) if defined else None
        self._dropped = {name for name, topic in changed.items() if topic is None}
        self._outdated = self._dropped | {topic.name for topic in defined}

    def __call__(self, topics: tuple[str, ...], text: str | None) -> tuple[str, ...]:
        """Returns the post's new topics. Without a text, as on a deleted post's retweet, it gains none."""
        if text is None:
            return tuple(sorted(set(topics) - self._dropped))
        kept = set(topics) - self._outdated | set(self._match(text) if self._match else ())
        if not kept and self._match_others:
            kept = set(self._match_others(text))
        return tuple(sorted(kept))


def _copy_of(content: Content) -> dict[str, Any]:
    """The fields that a retweet takes from its original. Its mentions are its own."""
    return {name: value for name, value in structs.asdict(content).items() if name != "mentions"}


_NO_COPY = _copy_of(Content())


def _union(matched: tuple[str, ...], tags: tuple[str, ...]) -> tuple[str, ...]:
    return tuple({*matched, *tags}) if tags else matched
