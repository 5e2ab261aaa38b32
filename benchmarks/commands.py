"""Times every route, command and Python call, on a small and a million-post store, in SQLite and MongoDB.

    python -m benchmarks.commands [--only SQLite|MongoDB] [--pages] [--slow] [STORE...]

The two stores are replayed once and kept under build/inputs; delete them when the store's format changes.
Each is copied once into each back end. All timings use that copy, and those that delete from it come last.
"""

import argparse
import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import credstream
from credstream.daemon.cli import COMMANDS_BY_TASK
from deploy.services import MongoDB

from . import inputs
from .measuring import heading, measure, show
from .pages import serving, time_pages
from .queries import time_routes

SMALL = inputs.TWEETS / "pheme" / "sydneysiege.jsonl.zst"
RATINGS = inputs.TWEETS.parent / "ratings" / "domain_pc1.csv"
FACT_CHECKS = inputs.TWEETS.parent / "factchecks" / "verified_claims.docs.tsv.zst"
ROWS = ("accounts", "posts", "stories", "groups", "links", "edges")
RECORD = {
    "post_id": "1",
    "account_id": "2",
    "created_at": "2016-01-01T12:00Z",
    "text": "A made-up post on tea",
}


class Subjects(NamedTuple):
    """The ids of a store's busiest account, largest story, that story's first post, and largest group."""

    account: str
    story: str
    post: str
    group: str

    @classmethod
    def of(cls, store: str) -> "Subjects":
        def first(*command: str) -> dict:
            return json.loads(measure([*command, "-n", "1", "--json", "--store", store]).output)

        account, story, group = first("top", "--by", "posts"), first("stories"), first("groups")
        return cls(account["account_id"], story["story_id"], story["first_post_id"], group["group_id"])


def harmless_commands(subjects: Subjects, folder: Path) -> dict[str, list]:
    (labels := folder / "labels.csv").write_text(f"post_id,label\n{subjects.post},trusted\n")
    (record := folder / "record.jsonl").write_text(json.dumps(RECORD))
    exports = [f"{kind} --format csv" for kind in ROWS]
    exports += ["posts", "posts --format parquet", "posts --pseudonymous", "edges --format gexf"]
    return {
        **{name: [name] for name in ("status", "topics", "rejects", "top", "stories", "groups", "links")},
        **{f"explain {kind.upper()}": ["explain", key] for kind, key in subjects._asdict().items()},
        **{f"export {words}": ["export", *words.split(), "-o", os.devnull] for words in exports},
        "label": ["label"],
        "label POST": ["label", subjects.post, "trusted"],
        "import labels": ["import", "labels", labels],
        "import ratings": ["import", "ratings", RATINGS],
        "replay of one post": ["replay", record],
    }


def rewriting_commands(subjects: Subjects, *, slow: bool) -> dict[str, list]:
    if_slow = {"evaluate": ["evaluate"], "import factchecks": ["import", "factchecks", FACT_CHECKS]}
    return (if_slow if slow else {}) | {
        "rescore": ["rescore"],
        "topics set": ["topics", "set", "police=police"],
        "topics drop": ["topics", "drop", "police"],
        "purge --post": ["purge", "--post", subjects.post],
        "purge --account, the busiest": ["purge", "--account", subjects.account],
        "purge --before": ["purge", "--before", "2014-06-01"],
    }


def python_calls(store: str, subjects: Subjects, *, slow: bool) -> dict[str, Callable[[], object]]:
    scores = credstream.read(store)
    plain = (*ROWS, "labels", "worth_labelling", "provenance", "rejects", "close")
    if_slow = {"rescore": scores.rescore, "import_factchecks": partial(scores.import_factchecks, FACT_CHECKS)}
    return {
        "read": partial(credstream.read, store),
        **{name: getattr(scores, name) for name in plain},
        "ledger": lambda: scores.ledger,
        "explain": partial(scores.explain, subjects.account),
        "label": partial(scores.label, subjects.post, "trusted"),
        "import_labels": partial(scores.import_labels, [{"post_id": subjects.post, "label": "trusted"}]),
        "import_ratings": partial(scores.import_ratings, RATINGS),
        "score_texts, 1,000": partial(scores.score_texts, [f"{RECORD['text']} {n}" for n in range(1000)]),
        "score_profiles, 1,000": partial(
            scores.score_profiles, [{"followers": n, "friends": 9, "statuses": 99} for n in range(1000)]
        ),
        "replay of one post": partial(credstream.replay, [RECORD | {"post_id": "3"}], store=store),
    } | (if_slow if slow else {})


def time_commands(commands: dict[str, list], store: str) -> None:
    for name, command in commands.items():
        measured = measure([*command, "--store", store])
        show(name, f"{measured.seconds:.2f}", measured.peak_megabytes or "")


def time_everything(source: str, store: str, folder: Path, *, pages: bool, slow: bool) -> None:
    copied = measure(["copy", source, store])
    time_routes(store)
    if pages:
        time_pages(store)
    subjects = Subjects.of(store)
    harmless, rewriting = harmless_commands(subjects, folder), rewriting_commands(subjects, slow=slow)
    calls = python_calls(store, subjects, slow=slow)

    heading("From start to exit", "Seconds", "Peak MB")
    show("copy into it", f"{copied.seconds:.2f}", copied.peak_megabytes)
    started = time.perf_counter()
    with serving(store):
        show("serve, until it answers", f"{time.perf_counter() - started:.2f}", "")
    time_commands(harmless, store)
    for name, call in calls.items():
        started = time.perf_counter()
        call()
        show(f"Python: {name}", f"{time.perf_counter() - started:.2f}", "")
    time_commands(rewriting, store)

    commands = [command.name for listed in COMMANDS_BY_TASK.values() for command in listed]
    public_calls = [name for name in (*credstream.__all__, *dir(credstream.Scores)) if name[0].islower()]
    print("\nCommands not timed:", _missing(commands, ["copy", "serve", *harmless, *rewriting]))
    print("Python calls not timed:", _missing(public_calls, calls))


def _missing(names: Sequence[str], timed: Sequence[str]) -> str:
    return ", ".join(sorted(set(names) - {name.split()[0].rstrip(",") for name in timed})) or "none"


def kept_store(name: str, archives: Callable[[], list[Path]]) -> str:
    """A SQLite store of these archives, with ratings. It is replayed only if it does not exist yet."""
    path = inputs.CACHE / f"{name}.db"
    if not path.exists():
        inputs.CACHE.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part")
        measure(["replay", *archives(), "--store", unfinished])
        measure(["import", "ratings", RATINGS, "--store", unfinished])
        unfinished.rename(path)
    return str(path)


def small_and_large() -> Iterator[str]:
    yield kept_store("small", lambda: [SMALL])
    yield kept_store("million", partial(inputs.enlarged, 5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("stores", nargs="*", metavar="STORE", help="to copy, in place of those two")
    parser.add_argument("--only", choices=["SQLite", "MongoDB"])
    parser.add_argument("--pages", action="store_true", help="also every page, in Chromium")
    parser.add_argument("--slow", action="store_true", help="also evaluate, fact checks and Python's rescore")
    options = parser.parse_args()
    inputs.CACHE.mkdir(parents=True, exist_ok=True)
    for source in options.stores or small_and_large():
        for back_end in [options.only] if options.only else ["SQLite", "MongoDB"]:
            print(f"\n## {Path(source).name} in {back_end}")
            with ExitStack() as stack:
                folder = Path(stack.enter_context(TemporaryDirectory(dir=inputs.CACHE.parent)))
                store = str(folder / "copy.db")
                if back_end == "MongoDB":
                    store = stack.enter_context(MongoDB(folder)).url("copy")
                time_everything(source, store, folder, pages=options.pages, slow=options.slow)


if __name__ == "__main__":
    main()
