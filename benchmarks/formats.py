"""Posts per second of CPU time for each archive format, from bytes on disk to normalised posts.

    python -m benchmarks.formats [--data ../shared/data] [--posts 10000] [--only 'table|CSV']

Each format is measured on its own real sample, repeated. v1.1 in all its wrappings is StockNet.
"""

import argparse
import bz2
import csv
import gzip
import io
import json
import lzma
import re
import tempfile
import time
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import bson
import openpyxl
import pyarrow.parquet
import zstandard

from credstream.core.fields import to_datetime
from credstream.core.items import ParsedPost
from credstream.sources.archives import Archives
from credstream.sources.formats.times import read_time

BASELINE = "v1.1 lines"
ROUNDS = 5
RTWEET_ROWS = 2778
SAMPLES = {
    "v2 pages": "formats/twarc2/2sets.jsonl",
    "v2 stream lines": "formats/v2-stream-twittered/multiple_tweet_stream_example_part1.data",
    "v2 flattened": "formats/twarc2/flat.jsonl",
    "GNIP": "formats/tweet_parser/activity_streams_examples.json",
    "snscrape": "formats/snscrape/text-query-tweets.json",
    "Zeeschuimer": "formats/zeeschuimer/zeeschuimer-export-twitter.com-2026-01-23T160038.ndjson",
    "Bluesky post views": "formats/twitwi/bluesky-posts.json",
    "twitwi JSON": "formats/twitwi/normalized-alternative-payload.json",
}


def as_lines(records: list[Any]) -> bytes:
    return b"".join(json.dumps(record).encode() + b"\n" for record in records)


def as_csv(records: list[dict[str, Any]]) -> bytes:
    out = io.StringIO()
    writer = csv.DictWriter(out, list(dict.fromkeys(key for record in records for key in record)))
    writer.writeheader()
    writer.writerows(records)
    return out.getvalue().encode()


def as_zip(content: bytes) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("posts.jsonl", content)
    return out.getvalue()


def dotted(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, json.dumps(value) if isinstance(value, list) else value


def twarc_csv_row(flattened: dict[str, Any]) -> dict[str, Any]:
    """As twarc-csv writes a post: references cut to their ids, and mentions and hashtags to their names."""
    references = {each["type"]: {"id": each["id"]} for each in flattened.get("referenced_tweets", ())}
    entities = flattened.get("entities", {})
    names = {
        "mentions": [f"@{each['username']}" for each in entities.get("mentions", ())],
        "hashtags": [f"#{each['tag']}" for each in entities.get("hashtags", ())],
    }
    return dict(dotted(flattened | {"referenced_tweets": references, "entities": names}))


def export_rows(path: Path) -> list[dict[str, Any]]:
    posts = [entry.item.post for entry in Archives([path]) if isinstance(entry.item, ParsedPost)]
    return [
        {
            "post_id": post.id,
            "account_id": post.author_id,
            "handle": post.profile.handle if post.profile else None,
            "created_at": to_datetime(post.created_at).isoformat(),
            "text": post.text,
            "lang": post.lang,
            "topics": "stocks",
            "retweet_of": post.retweet_of,
            "retweet_count": post.retweet_count,
        }
        for post in posts
    ]


def home_made_row(status: dict[str, Any]) -> dict[str, Any]:
    user = status["user"]
    return {
        "Tweet Id": status["id_str"],
        "Datetime": to_datetime(read_time(status["created_at"])).replace(tzinfo=None),
        "Username": user["screen_name"],
        "Followers": user["followers_count"],
        "Following": user["friends_count"],
        "Text": status["text"],
        "Retweets": status["retweet_count"],
        "Likes": status["favorite_count"],
    }


def home_made_tables(statuses: list[dict[str, Any]]) -> Iterator[tuple[str, bytes]]:
    rows = list(map(home_made_row, statuses))
    yield "table, CSV", as_csv(rows)
    # Without ids to settle the order of day and month, every row waits for the end of the file.
    vague = [row | {"Tweet Id": "", "Datetime": f"{row['Datetime']:%m/%d/%Y %H:%M}"} for row in rows]
    yield "table, CSV, month first and no ids", as_csv(vague)
    printed = [row | {"user": each["user"]} for row, each in zip(rows, statuses, strict=True)]
    yield "table, CSV, printed user objects", as_csv(printed)
    yield "table, JSON lines", as_lines([row | {"Datetime": str(row["Datetime"])} for row in rows])
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), out := io.BytesIO())
    yield "table, Parquet", out.getvalue()
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for cells in (rows[0], *(row.values() for row in rows)):
        sheet.append(list(cells))
    book.save(out := io.BytesIO())
    yield "table, Excel", out.getvalue()


def inputs(data: Path, posts: int, scratch: Path) -> Iterator[tuple[str, bytes]]:
    with zstandard.open(data / "tweets/stocknet.jsonl.zst") as file:
        lines = b"".join(islice(io.BufferedReader(file), posts))
    statuses = [json.loads(line) for line in lines.splitlines()]
    yield BASELINE, lines
    yield "v1.1 array", b"[" + b",".join(lines.splitlines()) + b"]"
    yield "v1.1 pretty-printed", "\n".join(json.dumps(status, indent=2) for status in statuses).encode()
    yield (
        "v1.1 search pages",
        as_lines([{"statuses": statuses[at : at + 100]} for at in range(0, posts, 100)]),
    )
    yield "mongoexport", repeated(data / "formats/mongoexport-smapputil/test.json", posts)
    yield "mongodump (BSON)", b"".join(map(bson.encode, statuses))
    for name, sample in SAMPLES.items():
        yield name, repeated(data / sample, posts)
    frames = json.loads((data / "formats/twitwi/bluesky-firehose-posts.json").read_bytes())
    yield "Jetstream", as_lines(frames * (posts // len(frames)))

    header, rows = (data / "tweets/rtweet/twts_lifestyle_18112020.csv").read_bytes().split(b"\n", 1)
    yield "rtweet CSV", header + b"\n" + rows * max(posts // RTWEET_ROWS, 1)
    flattened = (data / SAMPLES["v2 flattened"]).read_bytes().splitlines()
    yield (
        "twarc-csv",
        as_csv([twarc_csv_row(json.loads(line)) for line in flattened] * (posts // len(flattened))),
    )
    scratch.write_bytes(lines)
    exported = export_rows(scratch)
    yield "export, JSON lines", as_lines(exported)
    yield "export, CSV", as_csv(exported)
    yield from home_made_tables(statuses)

    yield "v1.1 lines, zstd", zstandard.compress(lines)
    yield "v1.1 lines, gzip", gzip.compress(lines, 6)
    yield "v1.1 lines, zip", as_zip(lines)
    yield "v1.1 lines, xz", lzma.compress(lines, preset=1)
    yield "v1.1 lines, bzip2", bz2.compress(lines)


def repeated(sample: Path, posts: int) -> bytes:
    return (sample.read_bytes().rstrip() + b"\n") * max(posts // count_posts(sample), 1)


def count_posts(path: Path) -> int:
    return sum(isinstance(entry.item, ParsedPost) for entry in Archives([path]))


def seconds_per_post(path: Path) -> float:
    start = time.process_time()
    posts = count_posts(path)
    return (time.process_time() - start) / posts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--posts", type=int, default=10_000)
    parser.add_argument("--only", default="", help="A regular expression for the names of the formats.")
    options = parser.parse_args()
    print("| Format | Posts/s | Bytes per post | Time against v1.1 lines |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path, baseline = Path(folder, "sample"), Path(folder, "baseline")
        for name, content in inputs(options.data, options.posts, path):
            path.write_bytes(content)
            if name == BASELINE:
                baseline.write_bytes(content)
            if not re.search(options.only, name):
                continue
            # In turns, so that a busy moment on the machine slows both alike.
            rounds = [(seconds_per_post(path), seconds_per_post(baseline)) for _ in range(ROUNDS)]
            best, best_baseline = map(min, zip(*rounds, strict=True))
            size = len(content) / count_posts(path)
            print(
                f"| {name} | {round(1 / best, -3):,.0f} | {size:,.0f} | {best / best_baseline:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
