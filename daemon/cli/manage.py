"""The commands that look after a store: `status`, `topics`, `copy`, `purge` and `rejects`.

An option that deletes anything is taken from the command line only, never from a stray variable or file.
"""

from functools import partial
from typing import TYPE_CHECKING, TextIO

import click

from ...core.plurals import counted
from .command import Moment, command, json_option, option
from .confirming import confirm_removal, yes_option
from .settings import BUNDLE, KAFKA, STORE, with_settings

if TYPE_CHECKING:
    from ...runtime.settings import Settings

_typed_flag = partial(option, is_flag=True, command_line_only=True)
_to_purge = partial(option, command_line_only=True, default_text="none")
_ID_FILE = click.File(encoding="utf-8-sig")


@command("status")
@json_option("Print one JSON object.")
@with_settings(STORE, KAFKA)
def status(settings: "Settings", as_json: bool) -> None:
    """Show what a store holds, what it missed, and what still waits.

    With --kafka, that includes the messages that are not yet stored.
    """
    from contextlib import closing

    from ...queries.summaries.status import IngestLag, Status
    from ...store.opening import open_store
    from ..views.status import print_status

    with open_store(settings.store) as store:
        unstored = None
        try:
            if settings.kafka:
                with closing(IngestLag(settings.kafka)) as lag:
                    unstored = lag.read(store)
        finally:  # The store's part is worth seeing when Kafka is down.
            print_status(store.name, Status.read(store), unstored, as_json=as_json)


@command("topics", "topics set 'dam=pellin dam,reservoir'", "topics drop dam")
@click.argument("action", required=False, type=click.Choice(["set", "drop"]))
@click.argument("specs", nargs=-1, metavar="[NAME=TERMS | NAME]...")
@yes_option
@json_option("Print each topic as a line of JSON.")
@with_settings(STORE)
def topics(
    settings: "Settings", action: str | None, specs: tuple[str, ...], yes: bool, as_json: bool
) -> None:
    """List the store's topics, or change them.

    `set` adds a topic or gives it new terms, and `drop` removes one. Both apply to the posts that are
    already stored.
    """
    from ...core.topics import parse_topic
    from ...queries.resolving import topic_names
    from ...store.opening import open_store
    from ..jobs.analysing import complete_topics
    from ..jobs.topics import apply_topic_changes
    from ..views.status import print_topics

    if action and not specs:
        raise click.UsageError(f"Name a topic to {action}.")
    confirm = partial(confirm_removal, yes=yes)
    with open_store(settings.store) as store:
        if action == "set":
            apply_topic_changes(store, {topic.name: topic for topic in map(parse_topic, specs)}, confirm)
        elif action == "drop":
            apply_topic_changes(store, dict.fromkeys(topic_names(store, specs)), confirm)
        complete_topics(store)
        print_topics(store, as_json=as_json)


@command("copy credstream.db backup.db", "copy credstream.db mongodb://db.example/credstream")
@click.argument("source", metavar="FROM")
@click.argument("target", metavar="TO")
@_typed_flag("--merge", help="Merge even into an earlier backup of FROM.")
@yes_option
@with_settings()
def copy(settings: "Settings", source: str, target: str, merge: bool, yes: bool) -> None:
    """Back up or move a store, or merge it into another.

    FROM and TO are each a SQLite file or a mongodb:// address. FROM may be in use. A new TO, or an earlier
    backup of FROM, becomes an exact copy. Any other store gains the posts of FROM. If TO would lose posts or
    work of its own, you are asked first.
    """
    from ..jobs.copying import copy_store

    print(copy_store(source, target, partial(confirm_removal, yes=yes), merge=merge))


@command("purge --account @town-hall", "purge --before 2024-01-01", "purge --posts-from deleted.txt")
@_to_purge(
    "--post",
    "posts",
    multiple=True,
    metavar="ID,ID",
    help="Delete these posts, or keep them out if they are not stored yet.",
)
@_to_purge(
    "--account",
    "accounts",
    multiple=True,
    metavar="ID|@HANDLE",
    help="Delete this account with all its posts. Repeat it for more.",
)
@_to_purge(
    "--posts-from",
    type=_ID_FILE,
    help="Delete the posts in this file: a list of ids, or the result of one of X's compliance jobs.",
)
@_to_purge(
    "--accounts-from",
    type=_ID_FILE,
    help="Delete the accounts in this file: a list of ids or handles, or the result of a compliance job.",
)
@_to_purge("--before", type=Moment(), help="Delete every post from before this time.")
@with_settings(STORE)
def purge(
    settings: "Settings",
    posts: tuple[str, ...],
    accounts: tuple[str, ...],
    posts_from: TextIO | None,
    accounts_from: TextIO | None,
    before: int | None,
) -> None:
    """Delete posts or accounts for good.

    A later replay does not bring them back.
    """
    from ...store.opening import open_store
    from ..jobs.purging import PurgeRequest

    if not (posts or accounts or posts_from or accounts_from or before):
        raise click.UsageError(
            "Say what to delete: --post, --posts-from, --account, --accounts-from or --before."
        )
    request = PurgeRequest(before)
    request.add("tweets", [*posts, *_lines(posts_from)])
    request.add("users", [*accounts, *_lines(accounts_from)])
    with open_store(settings.store) as store:
        deleted = request.run(store, settings.store)
    print(f"Deleted {counted(deleted, 'post')}.")
    if accounts or accounts_from:
        click.echo("Also erased: their profiles, their words in retweets, and mentions of them.", err=True)


def _lines(file: TextIO | None) -> list[str]:
    try:
        return list(file or ())
    except UnicodeError as error:
        raise click.UsageError(f"Save {file and file.name} as UTF-8.") from error


@command("rejects", "rejects --raw > to-mend.jsonl", "rejects --retry")
@json_option("Print each reject as a line of JSON, with its record.")
@_typed_flag("--raw", help="Print only the records, so that you can mend and replay them.")
@_typed_flag("--retry", help="Read the records again. Those that pass leave the list.")
@_typed_flag("--clear", help="Delete all rejects.")
@option(
    "--topic",
    "topics",
    multiple=True,
    metavar="NAME=TERM,TERM",
    help="With --retry, match the records against this topic. Repeat it for more.",
    default_text="the store's topics",
)
@with_settings(STORE, KAFKA, BUNDLE)
def rejects(settings: "Settings", as_json: bool, raw: bool, retry: bool, clear: bool) -> None:
    """List the records that could not be read, or try them again."""
    from ..jobs.rejects import clear_rejects, retry_rejects, stored_rejects
    from ..views.rejects import print_records, print_rejects
    from ..views.replay import print_ledger

    if raw + retry + clear > 1:
        raise click.UsageError("Choose one of --raw, --retry and --clear.")
    if retry:
        print_ledger(retry_rejects(settings), as_json=as_json)
    elif clear:
        print(f"Deleted {counted(clear_rejects(settings.store), 'reject')}.")
    elif raw:
        print_records(stored_rejects(settings.store))
    else:
        print_rejects(stored_rejects(settings.store), as_json=as_json)
