"""The browser, and the stores that the page tests share."""

import os
import shutil
import uuid

import pytest
from playwright.sync_api import expect, sync_playwright

from credstream.store.opening import open_store
from tests.made_up import web_corpus

# The limits are only there to end a failing test.
expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def web_sqlite_store(tmp_path_factory):
    """The path of a store that holds `made_up.web_corpus`. Tests share it, so none may change it."""
    return _filled(str(tmp_path_factory.mktemp("web") / "web.db"))


@pytest.fixture(scope="session", params=["sqlite", "mongodb"])
def web_store(request):
    """Like `web_sqlite_store`, on each kind of store."""
    if request.param == "sqlite":
        return request.getfixturevalue("web_sqlite_store")
    return _filled(request.getfixturevalue("mongodb").url(f"test_{uuid.uuid4().hex[:12]}"))


def _filled(location):
    with open_store(location, create=True) as store:
        web_corpus.fill(store)
    return location


@pytest.fixture(scope="package")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a breach of the content policy, or a request to anywhere else."""
    with browser.new_context(has_touch=True, timezone_id="Asia/Kolkata") as context:
        context.set_default_timeout(60_000)
        page, problems = context.new_page(), []
        page.on("pageerror", problems.append)
        page.on("console", lambda said: "Failed to load" in said.text or problems.append(said.text))
        page.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or problems.append(sent.url))
        yield page
    assert problems == []
