"""Erases purged posts and accounts from the lines that wait in a store's spool."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from ...store.base import Store
from ...store.live_sources import read_state, stored_posts
from ...store.opening import read_info
from ..formats.times import time_if_readable
from .spool import Record, rewrite, spool_folder

Json = dict[str, Any]

_NUMBER = re.compile(rb"\d+")
_RETWEET = ("retweeted", "reposted")
_RETWEETS_OWN_FIELDS = ("id", "author_id", "created_at", "referenced_tweets", "referenced_posts")


def purge_spool(
    store: Store,
    location: str,
    *,
    post_ids: Iterable[str] = (),
    account_ids: Iterable[str] = (),
    before: int | None = None,
) -> int:
    """Returns how many lines were changed. `location` is --store. The source may keep running meanwhile."""
    default = spool_folder(location, read_info(store).store_id)
    known = dict.fromkeys([default, *map(Path, read_state(store, "x").spools)])
    folders = [folder for folder in known if folder.is_dir()]
    if not folders:
        return 0
    posts = set(post_ids)
    posts |= {each.edit_of for each in stored_posts(store, posts).values() if each.edit_of}
    purge = _Purge(posts, set(account_ids), before or 0)
    return sum(rewrite(folder, purge.without_purged) for folder in folders)


class _Purge:
    """Drops a line whose own post is purged. Any other line was paid for, and loses only the purged parts."""

    def __init__(self, post_ids: set[str], account_ids: set[str], before: int) -> None:
        self._post_ids = post_ids
        self._account_ids = account_ids
        self._before = before

    def without_purged(self, record: Record) -> bytes:
        """The record's line without what is purged, or no bytes if all of it must go."""
        if record.result_of:  # only an id, whose deletion must still arrive
            return record.raw
        try:
            return self._line_without_purged(record.raw)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            # Not a post, so it could only become a reject or a notice.
            numbers = {number.decode() for number in _NUMBER.findall(record.raw)}
            is_named = numbers & self._post_ids or numbers & self._account_ids
            return b"" if is_named or (record.heard_at or 0) < self._before else record.raw

    def _line_without_purged(self, raw: bytes) -> bytes:
        line = msgspec.json.decode(raw)
        whole = msgspec.json.encode(line)
        if self._is_purged(line["data"]):
            return b""
        includes = line.get("includes") or {}
        posts, gone = [line["data"]], set()
        for name in includes.keys() & {"tweets", "posts"}:
            included = _objects(includes[name])
            gone |= {str(post.get("id")) for post in included if self._is_purged(post)}
            includes[name] = [post for post in included if str(post.get("id")) not in gone]
            posts += includes[name]
        if users := _objects(includes.get("users")):
            includes["users"] = [user for user in users if str(user.get("id")) not in self._account_ids]
        for post in posts:
            if self._is_copy(post, gone):
                own = {name: post[name] for name in _RETWEETS_OWN_FIELDS if name in post}
                post.clear()
                post.update(own, text="")
        rest = msgspec.json.encode(line)
        return raw if rest == whole else rest

    def _is_purged(self, post: Json) -> bool:
        history = post.get("edit_history_tweet_ids") or post.get("edit_history_post_ids") or ()
        versions = {str(version) for version in (post.get("id"), *history)}
        created_at = time_if_readable(post.get("created_at"))
        if versions & self._post_ids:
            # An earlier version names no later one, but is met after it, as lines come newest first.
            self._post_ids |= versions
            return True
        is_old = created_at is not None and created_at < self._before
        return is_old or str(post.get("author_id")) in self._account_ids

    def _is_copy(self, post: Json, gone: set[str]) -> bool:
        """Whether the post is a retweet of purged text. A retweet first mentions the original's author."""
        references = _objects(post.get("referenced_tweets") or post.get("referenced_posts"))
        originals = {str(each.get("id")) for each in references if each.get("type") in _RETWEET}
        mentions = _objects((post.get("entities") or {}).get("mentions"))
        by_purged = any(str(first.get("id")) in self._account_ids for first in mentions[:1])
        return bool(originals and (by_purged or originals & gone or originals & self._post_ids))


def _objects(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
