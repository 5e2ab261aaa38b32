"""A pytest plugin that marks each test with what it needs, and adds `--quick` to leave such tests out.

A need follows from the test's fixtures. A fixture that requests a server only for some of its parameters
must call those parameters "kafka" or "mongodb".
"""

import pytest

NEEDS = {
    "server": {"kafka", "own_kafka", "mongodb", "own_mongodb", "mongos"},
    "browser": {"browser"},
    "shared_data": {"shared_data"},
}

sqlite_only = pytest.mark.parametrize("store_location", ["sqlite"], indirect=True)
"""Runs a test that uses `store` on SQLite alone."""


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Run only tests that have none of our markers.")


def pytest_configure(config):
    if config.option.quick:
        config.option.markexpr = f"not ({' or '.join([*NEEDS, 'slow'])})"


def pytest_ignore_collect(collection_path, config):
    """With `--quick`, a file that is slow as a whole is not even imported: TensorFlow alone takes seconds."""
    if config.option.quick and collection_path.match("test_*.py"):
        return b"\npytestmark = pytest.mark.slow" in collection_path.read_bytes() or None
    return None


def pytest_itemcollected(item):
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    used = {*item.fixturenames, *(each for each in parameters if isinstance(each, str))}
    for marker, fixtures in NEEDS.items():
        if used & fixtures:
            item.add_marker(marker)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Moves the browser's files and those that are slow as a whole to the front, so workers end together."""
    first = {item.path for item in items if item.get_closest_marker("browser")}
    first |= {item.path for item in items if item.getparent(pytest.Module).get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in first)
