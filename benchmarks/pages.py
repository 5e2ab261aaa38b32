"""Times every page in Chromium, from its address to its main part and to its last answer.

    python -m benchmarks.pages STORE

Each page is opened first on a server that has read nothing yet, and then again. It should be usable within a
second. The server's CPU time is given too, since it depends little on what else the machine does.
"""

import argparse
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import requests
from playwright.sync_api import Browser, sync_playwright

from deploy.services.service import free_port

from .measuring import CREDSTREAM, heading, show, total
from .queries import largest_of_each

# Playwright's own waiting looks only every half second.
_AWAIT_PART = "async (it) => { while (!document.querySelector(it)) await new Promise(requestAnimationFrame) }"
_IS_LOADING = "import('/static/lib/answers.js').then((answers) => answers.isLoading())"

_TOPIC = "topic/{network}/{topic}"
PAGES = {
    "Topics": ("", ".story"),
    "A topic": (_TOPIC, ".story"),
    "A range": (_TOPIC + "?since={day}&until={day}T23:59", ".story"),
    "Accounts": (_TOPIC + "?show=accounts", "td"),
    "Posts": (_TOPIC + "?show=posts", ".post"),
    "Groups": (_TOPIC + "?show=groups", ".item"),
    "Links": (_TOPIC + "?show=links", "td"),
    "Labelling": (_TOPIC + "?show=labelling", ".post"),
    "A story": ("story/{story_id}", ".post"),
    "Its posts": ("posts?story={story_id}", ".post"),
    "A site's posts": ("posts?domain={domain}", ".post"),
    "A group": ("group/{group_id}", ".lanes"),
    "A post": ("post/{post}", ".focus"),
    "An account": ("account/{account}", ".sentences"),
    "Search": ("search?q=police", ".item"),
}
"""The address of each page, to fill in from `largest_of_each`, and the selector of its main part."""


@contextmanager
def serving(store: str) -> Iterator[tuple[subprocess.Popen, str]]:
    url = f"http://127.0.0.1:{(port := free_port())}"
    with subprocess.Popen(
        [CREDSTREAM, "serve", "--store", store, "--port", str(port), "--log-level", "error"]
    ) as server:
        try:
            while server.poll() is None:
                with suppress(requests.ConnectionError):
                    requests.get(f"{url}/healthz", timeout=60)
                    break
                time.sleep(0.1)
            yield server, url
        finally:
            server.terminate()


def timed(browser: Browser, server: subprocess.Popen, address: str, main_part: str) -> list[str]:
    def clocks() -> tuple[float, float]:
        return time.perf_counter(), total(server, lambda process: sum(process.cpu_times()[:2]))

    with browser.new_context() as context:
        page, started = context.new_page(), clocks()
        page.goto(address)
        page.evaluate(_AWAIT_PART, main_part)
        usable = clocks()
        while page.evaluate(_IS_LOADING):
            time.sleep(0.02)
        return [f"{wall - started[0]:.2f} s ({cpu - started[1]:.2f})" for wall, cpu in (usable, clocks())]


def time_pages(store: str) -> None:
    with serving(store) as (_, url):
        names = largest_of_each(url)
    heading("Wall clock (server's CPU)", "First: usable", "whole", "Again: usable", "whole")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, (place, main_part) in PAGES.items():
            with serving(store) as (server, url):
                address = f"{url}/#/{place.format_map(names)}"
                first = timed(browser, server, address, main_part)
                show(name, *first, *timed(browser, server, address, main_part))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("store")
    time_pages(parser.parse_args().store)


if __name__ == "__main__":
    main()
