"""Times each reading command, API call and export. It changes no post or account of a store that it is given.

    python -m benchmarks.queries STORE... [--only queries|export]
    python -m benchmarks.queries --million [--only queries|export]

--million makes a SQLite store of 1.1 million posts with ratings, keeps it under build/, and copies it into a
MongoDB of its own. A query should answer within 300 ms, and a search within a second.

Start-up (imports, connecting) is left out. CPU time is this process's alone, so MongoDB's own work shows only
in the wall clock.
"""

import argparse
import io
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, redirect_stdout
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote

import psutil

import credstream.daemon.cli  # noqa: F401 - for its choice of Arrow's allocator
from benchmarks import inputs
from credstream.daemon.jobs.analysing import open_analysed
from credstream.daemon.views.explanation import print_explanation
from credstream.daemon.views.links import print_links
from credstream.daemon.views.ranking import print_rankings
from credstream.daemon.views.stories import print_stories, print_story
from credstream.queries.accounts.explanation import explain_account
from credstream.queries.accounts.ranking import Order, rankings
from credstream.queries.columns import Columns
from credstream.queries.exports.rows import open_rows, select_rows
from credstream.queries.exports.sharing import Pseudonyms
from credstream.queries.exports.writing import write_rows
from credstream.queries.filters import ACCOUNT_NUMBERS, Filter, parse_moment
from credstream.queries.links.ranking import LinkOrder, Links
from credstream.queries.posts.explanation import explain_post
from credstream.queries.posts.lists import timeline_page
from credstream.queries.stories.explanation import explain_story
from credstream.queries.stories.ranking import rank_stories
from credstream.runtime.process import collect_garbage_rarely
from credstream.store.snapshots import current_snapshot
from deploy.services import MongoDB

REPEATS = 5
_OF_ROWS = ("jsonl", "csv", "parquet", "pseudonymous")
EXPORTS = {"accounts": _OF_ROWS, "posts": _OF_ROWS, "links": ("csv",), "edges": ("csv", "gexf")}
WEEK = ("2015-01-05", "2015-01-12")
"""The busiest of the real archives."""
EARLY = "2014-02-01"
"""A month after they begin."""


def timed(work):
    """Milliseconds of wall clock and of CPU."""
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)


def medians(timings):
    return " ".join(f"{statistics.median(each):9.0f}" for each in zip(*timings, strict=True))


def time_commands(store, account, post):
    def top(wanted, order):
        print_rankings(rankings(Columns(store), wanted, order))

    def links(wanted, order):
        print_links(Links(Columns(store), wanted, order).page(0, 20))

    filtered = Filter().where(("followers>=100", "verified=0"), ACCOUNT_NUMBERS)
    week, always = Filter().during(*map(parse_moment, WEEK)), Filter(since=1)
    story = rank_stories(store, Filter(), limit=1).stories[0].story_id
    commands = {
        "top": partial(top, Filter(), Order()),
        "top, two filters": partial(top, filtered, Order(by="authenticity")),
        "top --search": partial(top, Filter(), Order(search="an")),
        "top, by reach": partial(top, Filter(), Order(by="retweeters")),
        "top, by link_rating": partial(top, Filter(), Order(by="link_rating")),
        "top, a week": partial(top, week, Order()),
        "top, a window of most posts": partial(top, Filter(since=parse_moment(EARLY)), Order()),
        "top, a window of all posts": partial(top, always, Order()),
        "links": partial(links, Filter(), LinkOrder()),
        "links --domains": partial(links, Filter(), LinkOrder(domains=True)),
        "links, a week": partial(links, week, LinkOrder()),
        "stories": lambda: print_stories(rank_stories(store, Filter())),
        "stories --by checkworthy": lambda: print_stories(rank_stories(store, Filter(), by="checkworthy")),
        "stories --search": lambda: print_stories(rank_stories(store, Filter(search="police"))),
        "explain STORY": lambda: print_story(explain_story(store, story, Filter())),
        "explain POST": lambda: print_explanation(explain_post(Columns(store), post, Filter())),
        "explain": lambda: print_explanation(explain_account(Columns(store), account, Filter())),
    }
    for name, command in commands.items():
        with redirect_stdout(io.StringIO()):
            timings = [timed(command) for _ in range(REPEATS)]
        print(f"{name:34} {medians(timings)}")


@contextmanager
def fresh_server(location):
    """Yields a function that requests a path. The server has read no column yet."""
    import uvicorn

    from credstream.runtime.settings import Settings
    from credstream.web.server import create_app

    app = create_app(Settings(store=location), list, with_data=True)
    server = uvicorn.Server(uvicorn.Config(app, port=0, log_level="warning"))
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    while not server.started and thread.is_alive():
        time.sleep(0.01)
    connection = HTTPConnection(*server.servers[0].sockets[0].getsockname(), timeout=30)

    def request(path, status=200):
        connection.request("GET", path)
        response = connection.getresponse()
        body = response.read()
        assert response.status == status, body

    try:
        request("/api/accounts/@", 404)  # connects to the store
        yield request
    finally:
        connection.close()
        server.should_exit = True
        thread.join()


def time_api(location, topic, account, post):
    ranking = f"/api/topics/{quote(topic.topic)}/accounts?network={topic.network}"
    calls = {
        "/api/topics": "/api/topics",
        "ranking": ranking,
        "ranking, middle page by class": f"{ranking}&by=credibility_class&offset={topic.accounts // 2}",
        "ranking, search and filter": f"{ranking}&search=a&where=posts>1&by=followers",
        "/api/accounts/ID": f"/api/accounts/{quote(account)}",
        "/api/accounts/ID/posts": f"/api/accounts/{quote(account)}/posts",
        "/api/accounts/ID/amplifiers": f"/api/accounts/{quote(account)}/amplifiers",
        "/api/topics/NAME/activity": f"/api/topics/{quote(topic.topic)}/activity",
        "/api/spreading": "/api/spreading",
        "ranking, by reach": f"{ranking}&by=retweeters",
        "ranking, a week": f"{ranking}&since={WEEK[0]}&until={WEEK[1]}",
        "/api/links": "/api/links",
        "/api/stories": "/api/stories",
        "/api/groups": "/api/groups",
        "/api/posts": "/api/posts",
        "/api/posts/ID": f"/api/posts/{quote(post)}",
        "/api/threads/ID": f"/api/threads/{quote(post)}",
        "search, a rare word": "/api/posts?search=zeppelin",
        "search, the commonest word": "/api/posts?search=the",
        "search, a word and a phrase": "/api/posts?search=" + quote('police "charlie hebdo"'),
    }
    for name, path in calls.items():
        timings = []
        for _ in range(REPEATS):
            with fresh_server(location) as request:
                timings.append((*timed(partial(request, path)), *timed(partial(request, path))))
        print(f"{name:34} {medians(timings)}")


def time_export(location, kind, variant):
    """In a process of its own, so that the memory is this export's alone."""
    collect_garbage_rarely()
    process, memory, written = psutil.Process(), [], []

    def watching(batches):
        for batch in batches:
            yield batch
            memory.append(process.memory_info().rss / 2**20)

    def export():
        is_plain = variant != "pseudonymous"
        with open_rows(location, partial(select_rows, kind=kind, wanted=Filter())) as rows:
            rows, form = (rows, variant) if is_plain else (Pseudonyms(None).apply(rows), "jsonl")
            written.append(write_rows(rows._replace(batches=watching(rows.batches)), form, Path(os.devnull)))

    wall, cpu = timed(export)
    early = max(memory[: len(memory) // 4 + 1])
    rates = f"{1000 * written[0] / wall:9,.0f} {1000 * written[0] / cpu:9,.0f}"
    return f"{kind + ', ' + variant:24} {written[0]:9,} {rates} {early:9.0f} {max(memory):9.0f}"


def measure(location, only):
    with open_analysed(location) as store:
        topic = max(current_snapshot(store).topics, key=lambda each: each.accounts)
        print(f"\n{store.name}: its largest topic has {topic.posts:,} posts by {topic.accounts:,} accounts")
        if only != "export":
            wanted = Filter(topics=(topic.topic,), network=topic.network)
            busiest = rankings(Columns(store), wanted, Order(by="posts", limit=1))[0].accounts[0].account_id
            post = timeline_page(store, busiest, Filter(), None, 1).posts[0].post_id
            print(f"\n{f'ms, median of {REPEATS}':34} cold wall  cold CPU warm wall  warm CPU")
            time_commands(store, busiest, post)
            time_api(location, topic, busiest, post)
    if only != "queries":
        print(f"\n{'export':24}      rows   /s wall    /s CPU MB at 1/4   MB peak")
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
            for kind, variants in EXPORTS.items():
                for variant in variants:
                    print(pool.submit(time_export, location, kind, variant).result(), flush=True)


def run_command(*arguments):
    subprocess.run([Path(sys.executable).with_name("credstream"), *arguments], check=True)


def million_posts():
    path = inputs.CACHE / "million.db"
    if not path.exists():
        unfinished = path.with_suffix(".part")
        run_command("replay", *inputs.enlarged(5), "--store", unfinished)
        run_command(
            "import", "ratings", inputs.TWEETS.parent / "ratings" / "domain_pc1.csv", "--store", unfinished
        )
        unfinished.rename(path)
    return str(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("stores", nargs="*", metavar="STORE")
    parser.add_argument("--million", action="store_true")
    parser.add_argument("--only", choices=["queries", "export"])
    arguments = parser.parse_args()
    if not (arguments.stores or arguments.million):
        parser.error("name a store, or --million")
    collect_garbage_rarely()
    for location in arguments.stores:
        measure(location, arguments.only)
    if arguments.million:
        measure(file := million_posts(), arguments.only)
        with tempfile.TemporaryDirectory() as folder, MongoDB(Path(folder)) as server:
            run_command("copy", file, server.url("million"))
            measure(server.url("million"), arguments.only)


if __name__ == "__main__":
    main()
