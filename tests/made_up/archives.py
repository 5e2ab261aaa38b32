"""Made-up records in several file formats, and the containers that files come in."""

import bz2
import csv
import gzip
import io
import lzma
import tarfile
import zipfile

import zstandard

from credstream.core.items import Damaged, ParsedPost
from tests.made_up.tweets import as_lines

NOON = 1_600_000_000_000
V1_NOON, ISO_NOON = "Sun Sep 13 12:26:40 +0000 2020", "2020-09-13T12:26:40.000Z"
V1_EARLIER, ISO_EARLIER = "Sun Sep 13 11:26:40 +0000 2020", "2020-09-13T11:26:40.000Z"
FIRST_ID = 1_305_000_000_000_000_001


def v1_user(number=1, **fields):
    return {
        "id": number,
        "id_str": str(number),
        "screen_name": f"heron{number}",
        "followers_count": 100 * number,
        "friends_count": 10 * number,
        "verified": False,
    } | fields


def v1_post(number=0, **fields):
    return {
        "created_at": V1_NOON,
        "id": FIRST_ID + number,
        "id_str": str(FIRST_ID + number),
        "text": f'Tide {number}: "high" }},{{ café 🌊',
        "user": v1_user(),
        "entities": {"hashtags": [], "user_mentions": []},
        "retweet_count": 0,
        "lang": "en",
    } | fields


def v2_user(number=1, **fields):
    metrics = {"followers_count": 100 * number, "following_count": 10 * number, "tweet_count": 5}
    return {
        "id": str(number),
        "username": f"heron{number}",
        "verified": False,
        "public_metrics": metrics,
    } | fields


def v2_post(number=0, **fields):
    return {"id": str(FIRST_ID + number), "author_id": "1", "created_at": ISO_NOON, "text": "Tide"} | fields


def rtweet_row(number=0, **cells):
    return {
        "user_id": "x1",
        "status_id": f"x{FIRST_ID + number}",
        "created_at": "2020-09-13 12:26:40",
        "screen_name": "heron1",
        "text": f'Tide {number}; "high",\ncafé 🌊',
        "is_retweet": "FALSE",
        "followers_count": "1200",
        "friends_count": "10",
        "verified": "FALSE",
    } | cells


def lines(*records):
    """The records as JSON lines."""
    return as_lines(records)


def table(*rows, **dialect):
    """The rows as CSV."""
    out = io.StringIO()
    columns = list(dict.fromkeys(column for row in rows for column in row))
    writer = csv.DictWriter(out, columns, **{"lineterminator": "\n"} | dialect)
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue().encode()


def as_tar(members, format=tarfile.PAX_FORMAT):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=format) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


def as_zip(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return out.getvalue()


COMPRESSORS = {
    "gzip": lambda content: gzip.compress(content, mtime=0),
    "bzip2": lambda content: bz2.compress(content, 1),
    "xz": lambda content: lzma.compress(content, preset=0),
    "zstd": zstandard.compress,
}
CONTAINERS = COMPRESSORS | {
    "tar": lambda content: as_tar({"posts": content}),
    "zip": lambda content: as_zip({"posts": content}),
}


def numbers(items):
    """The `number` that each post was made with, and None for each damaged record."""
    return [
        None if isinstance(item, Damaged) else int(item.post.id) - FIRST_ID
        for item in items
        if isinstance(item, ParsedPost | Damaged)
    ]


def small_archive(folder):
    """Saves 12 posts by 4 accounts, a repeat of one post and a damaged line. Returns the path."""
    posts = [
        v1_post(number, user=v1_user(1 + number % 4, friends_count=7, statuses_count=50))
        for number in range(12)
    ]
    path = folder / "posts.jsonl"
    path.write_bytes(lines(*posts, posts[0]) + b"{damaged\n")
    return path
