"""What `replay --dry-run` shows: the first posts, field by field."""

import json
from collections.abc import Iterable
from itertools import islice
from typing import Any

import msgspec

from ...core.fields import FOREVER, to_datetime
from ...core.items import Damaged, Entry, ParsedPost
from ...core.ledger import Ledger
from ...core.post import Post
from ...core.values import converted, with_names
from ...runtime.terminal import printable

_SHOWN = 5


def print_first_posts(entries: Iterable[Entry], *, as_json: bool) -> Ledger:
    """Prints the first few posts or rejects, and returns the ledger of what it printed."""
    ledger = Ledger()
    for entry in islice((each for each in entries if isinstance(each.item, ParsedPost | Damaged)), _SHOWN):
        ledger.read += 1
        fields = _fields(entry.item.post) if isinstance(entry.item, ParsedPost) else {}
        if isinstance(entry.item, Damaged):
            ledger.rejected += 1
            fields["rejected"] = entry.item.reason
        if as_json:
            print(json.dumps({"origin": entry.origin, "line": entry.line} | fields))
            continue
        print(printable(f"{entry.origin}:{entry.line}"))
        for name, value in fields.items():
            print(printable(f"  {name:20}{', '.join(value) if isinstance(value, list) else value}"))
    return ledger


def _fields(post: Post) -> dict[str, Any]:
    """The post's fields that have a value, under the names that `--column` uses."""
    fields: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(converted(post, with_names(Post))))
    profile = fields.pop("profile", {})
    profile.pop("as_of", None)
    for name, shown in (("created_at", "account_created_at"), ("link", "profile_link")):
        if name in profile:
            profile[shown] = profile.pop(name)
    fields |= profile
    if post.own_columns:
        fields["own_columns"] = [f"{each.name}={each.value}" for each in post.own_columns]
    if post.mentions:
        fields["mentions"] = [each.handle or each.account_id or "" for each in post.mentions]
    for name in ("created_at", "account_created_at"):
        if 0 <= fields.get(name, -1) <= FOREVER:
            fields[name] = to_datetime(fields[name]).isoformat().replace("+00:00", "Z")
    return fields
