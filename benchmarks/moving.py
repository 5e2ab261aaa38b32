"""The speed and memory of the upgrade from format 1, and of `copy`, on a million posts."""

import argparse
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from credstream.queries.resolving import stored_posts
from credstream.store.opening import open_store
from tests.support.releases import Release

from .inputs import CACHE, enlarged
from .measuring import back_ends, heading, measure, show

_INTO_MONGODB = """
import sys
from credstream.backends.opening import open_store
from credstream.backends.schema import TABLES
with open_store(sys.argv[1]) as source, open_store(sys.argv[2], create=True) as target:
    for table in TABLES:
        for page in source.scan(table):
            (target.put if table.name == "info" else target.insert)(table, page)
"""


def store_of_format_1(release: Release, times: int) -> Path:
    path = CACHE / f"format-1-{times}.db"
    if not path.exists():
        release.run("replay", *enlarged(times), "--store", unfinished := path.with_suffix(".part"))
        unfinished.rename(path)
    return path


def timed(name: str, arguments: list[str], result: str) -> None:
    memory: list[float] = []
    run = measure([*arguments, "--log-level", "warning"], memory.append)
    with open_store(result) as store:
        posts = stored_posts(store)
    show(name, posts, posts / run.seconds, max(memory[: len(memory) // 4], default=""), run.peak_megabytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=5, help="how many times the real archives")
    times = parser.parse_args().times
    with TemporaryDirectory() as folder, back_ends() as (sqlite, mongodb):
        release = Release(Path(folder))
        old, file, database = store_of_format_1(release, times), sqlite.new_store(), mongodb.new_store()
        shutil.copy(old, file)
        release.run(old, database, code=_INTO_MONGODB)
        heading("From start to exit", "Posts", "Posts/s", "Peak MB, first quarter", "Peak MB")
        timed("upgrade, SQLite", ["status", "--store", file], file)
        timed("upgrade, MongoDB", ["status", "--store", database], database)
        for name, source, target in (
            ("copy, SQLite to SQLite", file, sqlite.new_store()),
            ("copy, SQLite to MongoDB", file, mongodb.new_store()),
            ("copy, MongoDB to SQLite", database, sqlite.new_store()),
        ):
            timed(name, ["copy", source, target], target)


if __name__ == "__main__":
    main()
