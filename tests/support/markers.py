"""A pytest plugin that marks each test with what it needs, so that `make quick` can leave it out.

A need follows from the test's fixtures. A fixture that requests a server only for some of its parameters
must call those parameters "kafka" or "mongodb".
"""

import pytest

NEEDS = {
    "server": {"kafka", "own_kafka", "mongodb", "own_mongodb"},
    "browser": {"browser"},
    "shared_data": {"shared_data"},
}

sqlite_only = pytest.mark.parametrize("store_location", ["sqlite"], indirect=True)
"""Runs a test that uses `store` on SQLite alone."""


def pytest_itemcollected(item):
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    used = {*item.fixturenames, *(each for each in parameters if isinstance(each, str))}
    for marker, fixtures in NEEDS.items():
        if used & fixtures:
            item.add_marker(marker)
