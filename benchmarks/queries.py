"""Times every HTTP route on a store, which it leaves as it was.

    python -m benchmarks.queries STORE...

"First" is a request to a server that has read nothing yet, which is the work that a command does too.
"Again" repeats that request. A query should answer within 300 ms, and a search within a second. The CPU time
is this process's alone, so MongoDB's own work shows only in the wall clock.
"""

import argparse
import gc
import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

import requests
import uvicorn
from fastapi import FastAPI

import credstream.daemon.cli  # noqa: F401 - for its choice of Arrow's allocator
from credstream.runtime.process import collect_garbage_rarely
from credstream.runtime.settings import Settings
from credstream.web.server import create_app

from .measuring import heading, show

REPEATS = 3
BUSIEST_WEEK = "since=2015-01-05&until=2015-01-12"
MOST_POSTS = "since=2014-02-01"
"""The real archives begin a month earlier."""

VARIANTS = {
    "/api/topics": ["", BUSIEST_WEEK],
    "/api/topics/{topic}/accounts": [
        "",
        "by=credibility_class&offset=10000",
        "by=followers&search=a&where=posts>1",
        "by=retweeters",
        "by=link_rating",
        BUSIEST_WEEK,
        MOST_POSTS,
    ],
    "/api/find": ["text=news", "text=brekingnwes"],
    "/api/accounts/{account}": ["", MOST_POSTS],
    "/api/posts": [
        "",
        "search=zeppelin",
        "search=the",
        'search=police "charlie hebdo"',
        "story={story_id}",
        "domain={domain}",
        "where=stance=deny",
    ],
    "/api/stories": ["", "by=rise", "by=checkworthy", "search=police"],
    "/api/links": ["", "domains=true", BUSIEST_WEEK],
}
"""The query strings to try on a route. Every other route of the OpenAPI document is requested without one."""


@contextmanager
def serving(app: FastAPI) -> Iterator[str]:
    """Serves the app on a thread of this process, and yields its address."""
    server = uvicorn.Server(uvicorn.Config(app, port=0, log_level="warning"))
    usual_thresholds = gc.get_threshold()
    collect_garbage_rarely()  # as `credstream serve` does
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    while not server.started and thread.is_alive():
        time.sleep(0.01)
    try:
        yield "http://{}:{}".format(*server.servers[0].sockets[0].getsockname())
    finally:
        server.should_exit = True
        thread.join()
        gc.set_threshold(*usual_thresholds)


def largest_of_each(url: str) -> dict[str, str]:
    """The largest topic, story, group and so on of a served store, by the name of the routes' parameter."""

    def get(path: str):
        return requests.get(f"{url}/api/{path}", timeout=60).json()

    topic = max(get("topics"), key=lambda each: each["posts"])
    ranking = get(f"topics/{quote(topic['topic'])}/accounts?network={topic['network']}&by=retweets_received")
    story = get("stories")["stories"][0]
    names = {
        "topic": topic["topic"],
        "network": topic["network"],
        "account": ranking["accounts"][0]["account_id"],
        "story_id": story["story_id"],
        "post": story["first_post_id"],
        "day": story["first_at"][:10],
        "group_id": get("groups")["groups"][0]["group_id"],
        "domain": get("links?domains=true")["links"][0]["domain"],
    }
    return {name: quote(value, safe="") for name, value in names.items()}


def timed(method: str, url: str) -> tuple[float, float]:
    """The milliseconds of wall clock and of CPU that a request takes."""
    wall, cpu = time.perf_counter(), time.process_time()
    body = {"label": "trusted"} if method == "put" else None
    requests.request(method, url, json=body, timeout=60).raise_for_status()
    return 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)


def time_routes(store: str) -> None:
    app = create_app(Settings(store=store), list, with_data=True)
    routes = [(method, path) for path, methods in app.openapi()["paths"].items() for method in methods]
    with serving(app) as url:
        names = largest_of_each(url)
        # The label is put on a post that has none, and the next route deletes it again.
        posts = requests.get(f"{url}/api/posts", timeout=60).json()["posts"]
        names |= {"kind": "post", "subject": next(each["post_id"] for each in posts if not each["label"])}
        heading(f"ms, median of {REPEATS}", "First: wall", "CPU", "Again: wall", "CPU")
        for method, path in routes:
            for query in VARIANTS.get(path, [""]):
                address = f"{url}{path}?network={{network}}&{query}".format_map(names)
                timings = []
                for _ in range(REPEATS):
                    app.state.runner.close()  # It forgets what it has read.
                    timed("get", f"{url}/api/accounts/{names['account']}/posts?limit=1")  # It connects again.
                    timings.append((*timed(method, address), *timed(method, address)))
                name = f"{method.upper()} {path}?{query}".removesuffix("?")
                show(name, *map(statistics.median, zip(*timings, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("stores", nargs="+", metavar="STORE")
    for store in parser.parse_args().stores:
        time_routes(store)


if __name__ == "__main__":
    main()
