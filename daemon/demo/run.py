"""The `demo` command: replays the sample, and answers four questions about it."""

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
from ...queries.database import open_database
from ...queries.filters import Filter
from ...queries.groups.rows import group_page
from ...queries.stories.explanation import explain_story
from ...queries.stories.ranking import rank_stories
from ...runtime.settings import Settings
from ...sources.archives import Archives
from ...store.base import Store
from ...store.counters import read_ledger
from ...store.info import read_info
from ...store.opening import open_store
from ..replaying import Replay
from ..views.formatting import open_console
from ..views.groups import print_groups
from ..views.ranking import print_rankings
from ..views.replay import print_ledger, showing_progress
from ..views.stories import print_stories, print_story
from .sample import TOPICS, sample_lines
from .statuses import OUTAGE_HOUR, START

_PLANTED = """\
The rising story is a hoax, planted in the sample. The group that started it
campaigns for another candidate. The account that spread it has the highest
credibility, because that score measures attention and not truth.
docs/walkthrough.md goes through all this step by step."""


def run_demo(settings: Settings) -> None:
    settings = structs.replace(settings, topics=tuple(map(parse_topic, TOPICS)))
    _refuse_store_in_use(settings)
    print("Replaying three made-up days in Velmora, a town that does not exist.", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        sample = Path(folder, "velmora.jsonl")
        sample.write_bytes(b"".join(sample_lines()))
        archives = Archives([sample])
        with showing_progress(archives) as follow:
            print_ledger(Replay(settings).run(archives, follow, then=[_outage()]))
    with open_store(settings.store) as store:
        hints = _show_findings(store)
    print(f"\n{_PLANTED}\n\nTry next:")
    location = "URL" if "://" in settings.store else shlex.quote(settings.store)  # A URL may hold a password.
    for hint in (*hints, "stories --topic storm", "serve"):
        print(f"  credstream {hint} --store {location}")


def _refuse_store_in_use(settings: Settings) -> None:
    with open_store(settings.store, create=True) as store:
        topics = set(read_info(store).topics)
        if (topics or read_ledger(store).read) and topics != set(settings.topics):
            raise CredstreamError(
                f"{store.name} is in use for other topics, and the demo would mix made-up posts into it. "
                "Name a new store with --store."
            )


def _show_findings(store: Store) -> list[str]:
    """Returns commands that say more about what was shown."""
    _ask("What is spreading?")
    with open_database(store) as db:
        rising = rank_stories(db, Filter(), by="rise", limit=3)
        explained = [explain_story(db, row.story_id, Filter(), 2) for row in rising.stories[:1]]
    print_stories(rising)

    _ask("Who drives it?")
    for story in explained:
        print_story(story)

    _ask("Is it organised?")
    with open_database(store) as db:
        groups = group_page(db, Filter(), limit=3)
    print_groups(groups)

    _ask("How far can these accounts be trusted?")
    with open_database(store) as db:
        ranked = rankings(db, Filter(topics=("election",)), Order(limit=3))
    print_rankings(ranked)

    leaders = [row.handle for ranking in ranked for row in ranking.accounts[:1]]
    return [f"explain {each}" for each in (*leaders, *(row.group_id for row in groups.groups[:1]))]


def _ask(question: str) -> None:
    open_console().print(f"\n== {question} ==\n", style="bold cyan")


def _outage() -> Entry:
    start = to_millis(START) + OUTAGE_HOUR * HOUR
    return Entry(Gap("demo", "x", start, start + HOUR, "a made-up power cut at the collector"), "demo")
