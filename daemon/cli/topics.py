"""`topics`: what a store keeps."""

import json
import sys
from typing import TYPE_CHECKING

import click

from .options import command, option
from .shared import with_settings

if TYPE_CHECKING:
    from ...consumers.relabelling import TopicChanges
    from ...runtime.settings import Settings
    from ...store.base import Store


@command()
@click.argument("action", required=False, type=click.Choice(["set", "drop"]))
@click.argument("specs", nargs=-1, metavar="[NAME=TERMS | NAME]...")
@click.option("-y", "--yes", is_flag=True, help="Remove the posts that are left on no topic, without asking.")
@option("--json", "as_json", is_flag=True, help="JSON lines.")
@with_settings()
def topics(
    settings: "Settings", action: str | None, specs: tuple[str, ...], yes: bool, as_json: bool
) -> None:
    """List the store's topics, or change them on its stored posts.

    \b
    credstream topics set 'climate=cop26,#climate'    adds a topic, or redefines it
    credstream topics drop all
    """
    from ...core.topics import parse_topic
    from ...queries.resolving import topic_names
    from ...store.opening import open_store

    if action and not specs:
        raise click.UsageError(f"Name a topic to {action}.")
    with open_store(settings.store) as store:
        if action == "set":
            _change(store, {topic.name: topic for topic in map(parse_topic, specs)}, yes)
        elif action == "drop":
            _change(store, dict.fromkeys(topic_names(store, specs)), yes)
        _show(store, as_json)


def _change(store: "Store", changed: "TopicChanges", is_confirmed: bool) -> None:
    from ...consumers.followers import enrol_followers
    from ...consumers.maintenance import Maintenance
    from ...consumers.purging import complete
    from ...consumers.relabelling import change_topics, count_left_on_no_topic
    from ...queries.resolving import posts_by_topic
    from ...runtime.progress import progress_bar
    from ...store.reading import estimate_posts

    size, existing = estimate_posts(store), posts_by_topic(store)
    if not is_confirmed and changed.keys() & existing.keys():  # A new topic takes nothing away.
        with progress_bar("Matching", size) as advance:
            left_out = count_left_on_no_topic(store, changed, advance)
        if left_out:
            _confirm(f"{left_out:,} of the stored posts would be on no topic")
    enrol_followers(store)
    change_topics(store, changed)
    with progress_bar("Changing topics", 2 * size) as advance:
        complete(store, Maintenance(store, advance=advance))


def _confirm(problem: str) -> None:
    from ...core.errors import CredstreamError

    if not (sys.stdin.isatty() and click.confirm(f"{problem}. Remove them?", err=True)):
        raise CredstreamError(f"{problem}, so nothing was changed. --yes removes them.")


def _show(store: "Store", as_json: bool) -> None:
    from ...queries.resolving import posts_by_topic
    from ...runtime.terminal import printable
    from ...store.opening import read_info

    defined, posts = {topic.name: topic for topic in read_info(store).topics}, posts_by_topic(store)
    for name, count in posts.items():
        topic = defined.get(name)
        if as_json:
            terms, rule = (topic.terms, topic.rule) if topic else ((), None)
            print(json.dumps({"name": name, "terms": terms, "rule": rule, "posts": count}))
        else:
            print(f"{count:>11,} posts  {printable(str(topic or name))}")
    if not posts:
        print("No topics yet.", file=sys.stderr)
