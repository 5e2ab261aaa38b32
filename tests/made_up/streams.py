"""Made-up messages of X's filtered stream (`x_*`) and Bluesky's Jetstream (`sky_*`)."""

import json
from datetime import UTC, datetime

from credstream.core.fields import now
from tests.made_up.archives import v2_user

FIRST_ID = 1_900_000_000_000_000_000
NOON = "2026-09-01T12:00:00.000Z"
JETSTREAM = "network.bsky.jetstream.subscribeEvents"


def x_id(number):
    return str(FIRST_ID + number)


def x_ids(numbers):
    return {x_id(number) for number in numbers}


def x_post(number, text="tea at noon", author=1, **fields):
    return {"id": x_id(number), "author_id": str(author), "created_at": NOON, "text": text} | fields


def x_line(number, text="tea at noon", **fields):
    """A line of the stream. `FakeX` adds `matching_rules`, unless the line has them."""
    author = number % 7 + 1
    return {"data": x_post(number, text, author, **fields), "includes": {"users": [v2_user(author)]}}


def x_lines(numbers):
    return [x_line(number) for number in numbers]


def did(number):
    return f"did:plc:madeup{number:018}"


def uri(number, author=None):
    return f"at://{did(number if author is None else author)}/app.bsky.feed.post/3k{number:011}"


def uris(numbers):
    return {uri(number) for number in numbers}


def iso(millis):
    return (
        datetime.fromtimestamp(millis / 1000, UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
    )


def sky_post(number, text="tea at noon", author=None, operation="create", at=None):
    """The payload of an event that creates a post. `FakeJetstream` adds `seq`."""
    payload = sky_delete(number, author, at) | {"operation": operation, "cid": "bafyreimadeup"}
    record = {"$type": "app.bsky.feed.post", "text": text, "createdAt": payload["time"], "langs": ["en"]}
    return payload | {"record": record}


def sky_posts(numbers):
    return [sky_post(number) for number in numbers]


def sky_delete(number, author=None, at=None):
    return sky_event("commit", number if author is None else author, at) | {
        "rev": "3kmadeup",
        "operation": "delete",
        "collection": "app.bsky.feed.post",
        "rkey": uri(number).rpartition("/")[2],
    }


def repost_uri(number, author):
    return uri(number, author).replace("feed.post", "feed.repost")


def sky_repost(number, author, of, at=None):
    payload = sky_undo(number, author, at) | {"operation": "create", "cid": "bafyreimadeup"}
    subject = {"uri": of, "cid": "bafyreimadeup"}
    return payload | {
        "record": {"$type": payload["collection"], "subject": subject, "createdAt": payload["time"]}
    }


def sky_undo(number, author, at=None):
    return sky_delete(number, author, at) | {"collection": "app.bsky.feed.repost"}


def sky_account(number, status):
    return sky_event("account", number) | {"account": {"did": did(number), "active": False, "status": status}}


def sky_event(kind, author, at=None):
    return {"$type": f"{JETSTREAM}#{kind}", "did": did(author), "time": iso(at or now())}


def sky_frame(payload):
    return json.dumps({"$type": "message", "payload": payload})
