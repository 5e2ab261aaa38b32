"""Seconds from start to exit of each command and Python call, on a small and a large store of each kind.

    python -m benchmarks.commands [--only embedded|Kafka]

The stores are copies, since the last commands delete from them. `benchmarks.queries` times the routes.
"""

import argparse
import json
import os
import time
from tempfile import TemporaryDirectory

import credstream

from .inputs import TWEETS
from .measuring import back_ends, heading, measure, show
from .queries import million_posts

SMALL = TWEETS / "pheme" / "sydneysiege.jsonl.zst"
RATINGS = TWEETS.parent / "ratings" / "domain_pc1.csv"
ROWS = ("accounts", "posts", "stories", "groups", "links", "edges")


def seconds_of_each(source, store):
    def first(*command):
        return json.loads(measure([*command, "-n", "1", "--json", "--store", store]).output)

    yield "copy into it", measure(["copy", source, store]).seconds
    story, account = first("stories"), first("top", "--by", "posts")["account_id"]
    post = story["first_post_id"]
    commands = {
        **{
            name: name.split()
            for name in ("status", "topics", "rejects", "top", "stories", "groups", "links")
        },
        "explain ACCOUNT": ["explain", account],
        "explain POST": ["explain", post],
        "explain STORY": ["explain", story["story_id"]],
        "label": ["label"],
        "label POST": ["label", post, "trusted"],
        "import ratings": ["import", "ratings", RATINGS],
        **{f"export {kind}": ["export", kind, "--format", "csv", "-o", os.devnull] for kind in ROWS},
    }
    for name, command in commands.items():
        yield name, measure([*command, "--store", store]).seconds
    for kind in ROWS:
        started = time.perf_counter()
        getattr(credstream.read(store), kind)()
        yield f"Python, {kind}()", time.perf_counter() - started
    for name, command in {
        "rescore": ["rescore"],
        "purge --post": ["purge", "--post", post],
        "purge --account, the busiest": ["purge", "--account", account],
        "purge --before": ["purge", "--before", "2014-06-01"],
    }.items():
        yield name, measure([*command, "--store", store]).seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["embedded", "Kafka"], default="")
    only = parser.parse_args().only
    with back_ends() as both, TemporaryDirectory() as folder:
        measure(["replay", SMALL, "--store", small := f"{folder}/small.db"])
        for back_end in (each for each in both if each.name.startswith(only)):
            heading(back_end.name, "24,000 posts", "A million")
            stores = (seconds_of_each(source, back_end.new_store()) for source in (small, million_posts()))
            for (name, on_small), (_, on_large) in zip(*stores, strict=True):
                show(name, f"{on_small:.2f}", f"{on_large:.2f}")


if __name__ == "__main__":
    main()
