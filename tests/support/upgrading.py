"""Upgrades a store while killing the process again and again, and checks what is left in it."""

import json
import math
import os
import signal
import sqlite3
import sys
import traceback
from contextlib import closing
from dataclasses import replace

import pymongo

from credstream.store.cloning import EVERY_TABLE
from credstream.store.opening import open_store
from credstream.store.upgrade import format_1, format_2, migration, stages
from tests import ROOT
from tests.made_up.tweets import stream
from tests.support.commands import check

# Earlier releases kept only the newest profile, so with unknown counts they would not agree with the oracle.
RECORDS = json.loads(json.dumps(stream(6, 150)).replace('"followers_count": -1', '"followers_count": 0'))


def upgrade_with_kills(location, module):
    """Kills the upgrade once at every transaction of that module's stages. Returns how often that was."""
    return int(check(sys.executable, "-m", __name__, location, module, cwd=ROOT))


def assert_same(new, old, name):
    """The equations are computed in another order now, which may change a number's last digit."""
    are_close = type(new) is type(old) is float and math.isclose(new, old, rel_tol=1e-12)
    assert are_close or new == old, f"{name} was {old!r}, and is {new!r}"


def assert_tables_of_a_new_store(location):
    """No table or index of an older format is left, and none of the present one is missing."""
    fresh = f"{location}_new"
    with open_store(location) as store, open_store(fresh, create=True) as new:
        new.create_tables(list(filter(store.has_table, EVERY_TABLE)))
    assert _layout(location) == _layout(fresh)
    if "://" not in location:
        with closing(sqlite3.connect(location)) as db, closing(sqlite3.connect(fresh)) as new_db:
            columns = "SELECT name FROM pragma_table_info('posts')"
            for (unused,) in set(db.execute(columns)) - set(new_db.execute(columns)):
                assert db.execute(f"SELECT count({unused}) FROM posts").fetchone() == (0,)


def _layout(location):
    if "://" not in location:
        with closing(sqlite3.connect(location)) as db:
            return sorted(db.execute("SELECT type, name FROM sqlite_schema"))
    with pymongo.MongoClient(location) as client:
        database = client.get_default_database()
        return {
            each["name"]: each["options"] if "viewOn" in each["options"] else _indexes(database[each["name"]])
            for each in database.list_collections()
        }


def _indexes(collection):
    return sorted(map(str, collection.list_indexes()))


def _upgrade_until_second_commit(location, fatal_stages):
    commit, commits = stages._commit, 0

    def dying(store, step, following, write):
        def write_and_die():
            # MongoDB takes seconds to end a dead client's transaction, so only one dies with all it wrote.
            if write and ("://" not in location or step.stage == "account_rows"):
                write()
            os.kill(os.getpid(), signal.SIGKILL)

        nonlocal commits
        commits += step.stage in fatal_stages
        commit(store, step, following, write_and_die if commits == 2 else write)

    stages._commit = dying
    open_store(location).close()


def _main(location, module):
    format_1.POSTS, format_2.ROWS_PER_PAGE = replace(format_1.POSTS, page=60), 150
    migration._TAKE_OVER_SECONDS = 0
    fatal_stages = {"format_1": format_1, "format_2": format_2}[module].Upgrade(None, None).stages
    kills = 0
    while True:
        if os.fork() == 0:  # A new process would spend a second on imports.
            try:
                _upgrade_until_second_commit(location, fatal_stages)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.wait()[1])
        if status != -signal.SIGKILL:
            print(kills)
            sys.exit(status)
        kills += 1


if __name__ == "__main__":
    _main(*sys.argv[1:])
