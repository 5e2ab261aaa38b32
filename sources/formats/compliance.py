"""The results of X's batch compliance jobs: a line for each post or account that is deleted or hidden."""

from datetime import UTC, datetime
from typing import Literal

import msgspec

from ...core.events import AccountRemoval, Deletion
from ...core.fields import now, to_millis
from ...core.items import Item, Notice
from .posts import Page
from .times import snowflake_time, time_if_readable
from .values import PARSE_ERRORS, BadRecord, Wire, WireId, damaged, x_id

Kind = Literal["tweets", "users"]

_PERMANENT = ("deleted", "bounced")
_TEMPORARY = ("protected", "suspended", "deactivated")
_ONLY_OF_POSTS = ("bounced", "scrub_geo")

# Ids were counted up from 1, posts and accounts apart, until each changed to snowflakes, which hold a time.
_LAST_SERIAL_ID = 30 * 10**9
_POST_SNOWFLAKES_SINCE = to_millis(datetime(2010, 11, 6, tzinfo=UTC))
_ACCOUNT_SNOWFLAKES_SINCE = to_millis(datetime(2015, 1, 1, tzinfo=UTC))
# Posts had passed this id by 2008, and accounts had not reached it when posts changed to snowflakes.
_DIVIDING_ID = 300 * 10**6
_POSTS_PASSED_IT_BY = to_millis(datetime(2008, 1, 1, tzinfo=UTC))


class Line(Wire):
    id: WireId
    action: str
    reason: str
    created_at: str | None = None
    redacted_at: str | None = None


_decode = msgspec.json.Decoder(Line).decode


def item(raw: bytes, kind: Kind | None = None) -> Item:
    """Reads one line of a job of the given kind. Never raises.

    Without `kind`, a line that could be about either a post or an account is returned as Damaged.
    """
    try:
        line = _decode(raw)
        return _item(line, kind or _infer_kind(line))
    except PARSE_ERRORS as error:
        return damaged(error)


def read(raw: bytes) -> Item | Page:
    """Reads a line from a file, where the job's kind is unknown.

    A snowflake id is unique across posts and accounts, so it is safe to delete both. An older, serial id can
    name a post and also an unrelated account, so such a line is rejected unless its kind is evident.
    """
    line = _decode(raw)
    kind = _infer_kind(line)
    if kind is None and int(x_id(line.id)) > _LAST_SERIAL_ID:
        return [(_item(line, "tweets"), raw), (_item(line, "users"), raw)]
    return _item(line, kind)


def _item(line: Line, kind: Kind | None) -> Item:
    if line.reason == "scrub_geo":  # its action is `delete` too, but only a location went, and we keep none
        return Notice(line.reason)
    if line.action != "delete" or line.reason not in _PERMANENT + _TEMPORARY:
        raise BadRecord(f"the compliance result {line.action[:30]!a} for {line.reason[:30]!a} is not known")
    if kind is None:
        raise BadRecord(
            "the compliance result does not show whether its id is a post or an account: "
            "use `credstream purge` with --posts-from or --account"
        )
    if kind == "tweets":
        return Deletion(x_id(line.id), may_return=line.reason in _TEMPORARY)
    account_id = x_id(line.id, "account")
    if line.reason in _PERMANENT:
        return AccountRemoval(account_id)
    return AccountRemoval(account_id, until=min(time_if_readable(line.redacted_at) or now(), now()))


def _infer_kind(line: Line) -> Kind | None:
    """Tells from a line's reason, id and date whether it is about a post or an account. None if unclear."""
    if line.reason in _ONLY_OF_POSTS:
        return "tweets"
    number, created_at = int(x_id(line.id)), time_if_readable(line.created_at)
    if number > _LAST_SERIAL_ID:
        # X knows a post's time to the millisecond, and an account's only to the second.
        issued_at = snowflake_time(number)
        return "tweets" if issued_at == created_at or issued_at < _ACCOUNT_SNOWFLAKES_SINCE else None
    if created_at is None:
        return None
    if created_at > _POST_SNOWFLAKES_SINCE:
        return "users"
    if number > _DIVIDING_ID:
        return "tweets"
    return "users" if created_at > _POSTS_PASSED_IT_BY else None
