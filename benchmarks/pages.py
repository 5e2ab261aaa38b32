"""Times every page in Chromium, from its address to its main part and to its last answer.

    python -m benchmarks.pages STORE

`python -m benchmarks.queries --million` leaves a store of a million posts under build/. Each page is opened
first on a server that has read nothing yet, and then again. It should be usable within a second. The server's
CPU time is given too, since it depends little on what else the machine does.
"""

import argparse
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import quote

import requests
from playwright.sync_api import Browser, sync_playwright

from deploy.services.service import free_port

from .measuring import CREDSTREAM, heading, show, total

# Playwright's own waiting looks only every half second.
_AWAIT_PART = "async (it) => { while (!document.querySelector(it)) await new Promise(requestAnimationFrame) }"
_IS_LOADING = "import('/static/lib/answers.js').then((answers) => answers.isLoading())"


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


def pages(url: str) -> dict[str, tuple[str, str]]:
    """The address of each, with the largest thing of its kind, and the selector of its main part."""

    def get(path: str):
        return requests.get(f"{url}/api/{path}", timeout=60).json()

    largest = max(get("topics"), key=lambda each: each["posts"])
    network, name = largest["network"], quote(largest["topic"])
    topic, story, group = f"topic/{network}/{name}", get("stories")["stories"][0], get("groups")["groups"][0]
    account = get(f"topics/{name}/accounts?network={network}&by=retweeters")["accounts"][0]["account_id"]
    site, day = get("links?domains=true")["links"][0]["domain"], story["first_at"][:10]
    return {
        "Topics": ("", ".story"),
        "A topic": (topic, ".story"),
        "A range": (f"{topic}?since={day}&until={day}T23:59", ".story"),
        "Accounts": (f"{topic}?show=accounts", "td"),
        "Posts": (f"{topic}?show=posts", ".post"),
        "Groups": (f"{topic}?show=groups", ".item"),
        "Links": (f"{topic}?show=links", "td"),
        "Labelling": (f"{topic}?show=labelling", ".post"),
        "A story": (f"story/{story['story_id']}", ".post"),
        "Its posts": (f"posts?story={story['story_id']}", ".post"),
        "A site's posts": (f"posts?domain={site}", ".post"),
        "A group": (f"group/{group['group_id']}", ".lanes"),
        "A post": (f"post/{quote(story['first_post_id'], safe='')}", ".focus"),
        "An account": (f"account/{account}", ".sentences"),
        "Search": ("search?q=police", ".item"),
    }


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("store")
    store = parser.parse_args().store
    with serving(store) as (_, url):
        found = pages(url)
    heading("Wall clock (server's CPU)", "First: usable", "whole", "Again: usable", "whole")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, (place, main_part) in found.items():
            with serving(store) as (server, url):
                show(
                    name,
                    *(
                        cell
                        for _ in range(2)
                        for cell in timed(browser, server, f"{url}/#/{place}", main_part)
                    ),
                )


if __name__ == "__main__":
    main()
