"""The commands that add the user's own knowledge to a store: `annotate`, `label`, `import` and others."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...core.plurals import counted
from .command import EXISTING_FILE, Number, command, json_option, limit_option, option
from .filters import filter_options, parse_filter
from .settings import BUNDLE, STORE, WEIGHTS, with_settings

if TYPE_CHECKING:
    from ...runtime.settings import Settings


@command(
    "annotate story-5d1e0c7a9b3f2e41 --title 'The dam has burst' --verdict false --note 'Photo is from 2013'",
    "annotate story-5d1e0c7a9b3f2e41 --join story-80c2f6d41a7e93b5",
    "annotate group-ff4456d4c02c --hide --note 'Our own regional desks'",
)
@click.argument("subject", metavar="STORY|GROUP")
@option(
    "--title",
    metavar="TEXT",
    command_line_only=True,
    help="Give the story a title of your own.",
    default_text="as it is",
)
@option(
    "--verdict",
    metavar="TEXT",
    command_line_only=True,
    help="Give your verdict, in a word or two.",
    default_text="as it is",
)
@option(
    "--note", metavar="TEXT", command_line_only=True, help="Keep this note with it.", default_text="as it is"
)
@option("--hide", is_flag=True, command_line_only=True, help="Leave it out of lists and notices.")
@option("--show", is_flag=True, command_line_only=True, help="List it again.")
@option(
    "--join",
    metavar="STORY",
    command_line_only=True,
    help="Make this other story a part of it.",
    default_text="none",
)
@option(
    "--take-out",
    metavar="POST",
    command_line_only=True,
    help="Make this post, with its retweets and answers, a story of its own.",
    default_text="none",
)
@with_settings(STORE)
def annotate(settings: "Settings", subject: str, hide: bool, show: bool, **given: str | None) -> None:
    """Title, judge, hide or mend a story or a group.

    What you say stays with it as new posts arrive. An empty text removes a title, a verdict or a note.
    `credstream annotations` lists your changes, and undoes them.
    """
    from ...queries.annotations import Change
    from ...queries.annotations import annotate as apply
    from ..jobs.analysing import open_analysed

    if hide and show:
        raise click.UsageError("Give --hide or --show, not both.")
    with open_analysed(settings.store) as store:
        done = apply(store, subject, Change(hidden=hide if hide or show else None, **given))
    if done.removed:
        print(f"Removed {counted(done.removed, 'annotation')} from {done.subject_id}.")
    if done.made:
        print(f"Annotated {done.subject_id}. To undo: credstream annotations --undo {','.join(done.made)}")
    elif not done.removed:
        print(f"Nothing changed: {done.subject_id} is like that already.")


@command("annotations", "annotations --undo 3fa81c07d2")
@click.argument("subject", metavar="[STORY|GROUP]", required=False)
@option(
    "--undo",
    metavar="ID,ID",
    command_line_only=True,
    help="Erase the annotations with these ids.",
    default_text="list them",
)
@json_option()
@with_settings(STORE)
def annotations(settings: "Settings", subject: str | None, undo: str | None, as_json: bool) -> None:
    """List or undo your changes to stories and groups.

    If you undo a title, a verdict or a note, the one before it shows again.
    """
    from ...queries.annotations import list_annotations, undo_annotations
    from ...queries.database import open_database
    from ..jobs.analysing import open_analysed
    from ..views.annotations import print_annotations

    if undo is not None and subject:
        raise click.UsageError("--undo takes only the ids of annotations, with commas between them.")
    with open_analysed(settings.store) as store:
        if undo is not None:
            undo_annotations(store, undo.split(","))
            print(f"Undid {counted(len(set(undo.split(','))), 'annotation')}.")
        else:
            with open_database(store) as db:
                print_annotations(list_annotations(db, subject), as_json=as_json)


@command(
    "label",
    "label https://x.com/i/status/9001729001520000000 untrusted --note 'The dam is intact'",
    "label @town-hall genuine",
)
@click.argument("subject", metavar="[ACCOUNT|POST", required=False)
@click.argument("word", metavar="LABEL]", required=False)
@option(
    "--note",
    metavar="TEXT",
    command_line_only=True,
    help="Keep this reason with the label. An empty text removes the note.",
    default_text="the earlier note",
)
@limit_option("Suggest N posts.", most=1000)
@json_option("Print each suggested post as a line of JSON, with every field.")
@filter_options("posts")
@with_settings(STORE)
def label(
    settings: "Settings",
    subject: str | None,
    word: str | None,
    note: str | None,
    limit: int,
    as_json: bool,
    **given: Any,
) -> None:
    """Store your verdict on a post or an account.

    Give an id, a handle or a link. A post is trusted or untrusted, and an account genuine or bot. The label
    `none` removes a verdict. No score changes until you run `rescore`.

    With no arguments, it suggests the posts whose labels would teach the model most.
    """
    from ...queries.database import open_database
    from ...queries.labels import set_label
    from ...queries.posts.suggestions import worth_labelling
    from ...store.opening import open_store
    from ..jobs.analysing import open_analysed
    from ..views.labels import print_suggestions

    if subject is None:
        with open_analysed(settings.store) as store, open_database(store) as db:
            suggested = worth_labelling(db, parse_filter(store, given, "posts"), limit)
        print_suggestions(suggested, as_json=as_json)
    elif word is None:
        raise click.UsageError("Add a label: trusted or untrusted for a post, genuine or bot for an account.")
    else:
        with open_store(settings.store) as store:
            kind, stored = set_label(store, subject, word, note)
        print(f"Labelled the {kind} {stored.verdict}." if stored else f"The {kind} has no label now.")


@command("rescore", "rescore --bundle credstream-models")
@with_settings(STORE, BUNDLE, WEIGHTS)
def rescore(settings: "Settings") -> None:
    """Learn from your labels, and score everything stored again.

    It starts from the store's models, or those of --bundle. A model is adapted to the labels only if that
    makes it measurably better on labels that it has not seen.
    """
    from ..jobs import rescoring
    from ..views.labels import print_gain

    done = rescoring.rescore(settings, print_gain)
    print(f"Scored {done.posts:,} posts and their accounts with models {done.model}.")


@command("import ratings domains.csv", "import ratings domains.csv --column quality --replace")
@click.argument("file", type=EXISTING_FILE)
@option(
    "--column",
    metavar="HEADING",
    command_line_only=True,
    help="Read the ratings from this column.",
    default_text="detected from the headings",
)
@option("--replace", is_flag=True, command_line_only=True, help="Drop the store's earlier ratings.")
@with_settings(STORE)
def ratings(settings: "Settings", file: Path, column: str | None, replace: bool) -> None:
    """Rate the sites that posts link to.

    FILE is a table of domains, each with a score from 0 (worst) to 1. A rating also holds for subdomains
    that have none of their own.
    """
    from ...runtime.terminal import printable
    from ...sources.lists.ratings import read_rating_list
    from ...store.opening import open_store
    from ...store.ratings import add_ratings, read_ratings

    found = read_rating_list(file, column)
    with open_store(settings.store, create=True) as store:
        add_ratings(store, found.ratings, replace=replace)
        total = len(read_ratings(store))
    taken = counted(len(found.ratings), "rating")
    print(f"Took {taken} from {printable(found.column)!r}. The store has {total:,}.")
    for reason, count in found.skipped.items():
        print(f"Skipped {count:,} rows that {reason}.")


@command("import labels verdicts.csv")
@click.argument("file", type=EXISTING_FILE)
@with_settings(STORE)
def labels(settings: "Settings", file: Path) -> None:
    """Label many stored posts and accounts at once.

    FILE is a table with the columns post_id or account_id, label, and optionally note. You can fill in
    the label column of `export posts` or `export accounts`, and import that.
    """
    from ...runtime.terminal import printable
    from ...store.opening import open_store
    from ..jobs.labelling import import_labels

    with open_store(settings.store) as store:
        posts, accounts, not_stored = import_labels(store, file)
    labelled = f"{counted(posts, 'post')} and {counted(accounts, 'account')}"
    print(f"Labelled {labelled}. `credstream rescore` learns from them.")
    if not_stored:
        first = printable(not_stored[0])
        print(f"Skipped {len(not_stored):,} rows whose post or account is not stored. The first is {first}.")


@command("import factchecks claimreview.json")
@click.argument("file", type=EXISTING_FILE)
@option(
    "--replace",
    is_flag=True,
    command_line_only=True,
    help="Drop the store's earlier fact checks, and its --min-similarity.",
)
@option(
    "--encoder",
    metavar="MODEL|FOLDER",
    help="Compare texts with this ONNX sentence encoder. The store remembers it.",
    default_text="the store's, at first Xenova/all-MiniLM-L6-v2",
)
@option(
    "--min-similarity",
    type=Number(0, 1, min_open=True),
    metavar="NUMBER",
    help="Match a story only to a fact check that is at least this similar, up to 1. The store remembers it.",
    default_text="about 0.5, and higher for more fact checks",
)
@with_settings(STORE)
def factchecks(
    settings: "Settings", file: Path, replace: bool, encoder: str | None, min_similarity: float | None
) -> None:
    """Match stories to published fact checks.

    FILE is ClaimReview JSON, or a table with the columns claim, title, verdict and url. The first import
    downloads a sentence encoder from the Hugging Face Hub. Stories that come later are matched too.
    """
    from ..jobs.factchecking import import_factchecks

    taken, total, matched, stories, problems = import_factchecks(
        settings.store, file, replace=replace, encoder=encoder, min_similarity=min_similarity
    )
    print(f"Took {counted(taken, 'fact check')}. The store has {total:,}.")
    for problem, count in problems.items():
        print(f"{count:,} {problem}.")
    print(f"{matched:,} of {stories:,} stories resemble a fact check. Read each match before you rely on it.")


@click.group("import", commands=[factchecks, labels, ratings])
def import_group() -> None:
    """Add your labels, ratings of sites, or fact checks from a file."""
