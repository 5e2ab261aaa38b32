"""Replays the sample, and shows what came of it."""

import shlex
import sys
import tempfile
from pathlib import Path

from msgspec import structs

from ...core.errors import CredstreamError
from ...core.events import Gap
from ...core.fields import HOUR, to_millis
from ...core.items import Entry
from ...core.topics import parse_topic
from ...queries.accounts.ranking import Order, rankings
from ...queries.columns import Columns
from ...queries.filters import Filter
from ...queries.groups.rows import group_page
from ...queries.stories.ranking import rank_stories
from ...runtime.settings import Settings
from ...sources.archives import Archives
from ...store.counters import read_ledger
from ...store.opening import open_store, read_info
from ..replaying import Replay
from ..views.groups import print_groups
from ..views.ranking import print_rankings
from ..views.replay import print_ledger, showing_progress
from ..views.stories import print_stories
from .cast import START
from .sample import TOPICS, sample_lines
from .statuses import OUTAGE_HOUR


def run_demo(settings: Settings) -> None:
    settings = structs.replace(settings, topics=tuple(map(parse_topic, TOPICS)))
    with open_store(settings.store, create=True) as store:
        is_in_use = read_info(store).topics or read_ledger(store).read
        if is_in_use and set(read_info(store).topics) != set(settings.topics):
            raise CredstreamError(
                f"{store.name} is in use for other topics, and the demo would mix made-up posts into it. "
                "Name a new store with --store."
            )
    print("Replaying three made-up days in Velmora, a town that does not exist.", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        sample = Path(folder, "velmora.jsonl")
        sample.write_bytes(b"".join(sample_lines()))
        archives = Archives([sample])
        with showing_progress(archives) as follow:
            print_ledger(Replay(settings).run(archives, follow, then=[_outage()]))
    with open_store(settings.store) as store:
        found = rankings(Columns(store), Filter(), Order(limit=3))
        stories, groups = rank_stories(store, Filter(), limit=3), group_page(store, Filter(), limit=3)
    print()
    print_rankings(found)
    print()
    print_stories(stories)
    print()
    print_groups(groups)
    # An address may hold a password.
    where = "--store " + ("URL" if "://" in settings.store else shlex.quote(settings.store))
    subjects = [
        found[0].accounts[0].handle,
        *(row.story_id for row in stories.stories[:1]),
        *(row.group_id for row in groups.groups[:1]),
    ]
    print(
        "\nPlanted in the sample: the largest story is a false rumour, which the town hall denies two hours\n"
        "later. Its retweets still lift its author's credibility. The group campaigns for one candidate.\n"
        "\nTry next:"
    )
    for hint in (*(f"explain {each}" for each in subjects), "top --by authenticity --ascending", "serve"):
        print(f"  credstream {hint} {where}")


def _outage() -> Entry:
    start = to_millis(START) + OUTAGE_HOUR * HOUR
    return Entry(Gap("demo", "x", start, start + HOUR, "a made-up power cut at the collector"), "demo")
