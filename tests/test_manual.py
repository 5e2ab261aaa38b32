"""Checks that the manual agrees with itself and with the program: its links, options and exported fields."""

import re
from pathlib import Path

import click
import pytest

from credstream.consumers.analyst import Analyst
from credstream.core.message import decode
from credstream.daemon.cli import main
from credstream.queries.database import open_database
from credstream.queries.filters import Filter
from credstream.store.cloning import COPY_MARKS, EVERY_TABLE
from tests.made_up.tweets import delete, tweet
from tests.support.commands import run
from tests.support.pipeline import Pipeline

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
MANUAL = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def prose_of(page):
    """The page without its code blocks, in which `#` starts a comment and not a heading."""
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors_of(page):
    """The anchors that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.+)$", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    """Each relative link, as the file that it points to and its anchor."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def options_of(command):
    """The command's own options, and those of its subcommands."""
    context = click.Context(command)
    options = {name for each in command.get_params(context) for name in each.opts + each.secondary_opts}
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            options |= options_of(command.get_command(context, name))
    return options


@pytest.mark.parametrize("page", [*MANUAL, ROOT / "CHANGELOG.md"], ids=name_of)
def test_links_and_anchors_resolve(page):
    for target, anchor in links_of(page):
        assert target.exists()
        assert not anchor or anchor in anchors_of(target), f"{target.name} has no #{anchor}"


def test_the_table_of_stored_records_is_complete():
    section = prose_of(DOCS / "maintaining.md").partition("## Stored records")[2]
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", section.partition("\n## ")[0], re.MULTILINE))
    assert set(re.findall(r"`(\w+)`", first_cells)) == {table.name for table in (*EVERY_TABLE, COPY_MARKS)}


def test_the_examples_of_a_question_and_an_analysis_work(tmp_store):
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / "maintaining.md").read_text("utf-8"), re.DOTALL)
    exec("\n".join(blocks), example := {})
    Pipeline(tmp_store).feed(tweet(1, lang="de"), tweet(2, lang="fr"), tweet(3, lang="de"), delete(2))
    Analyst(tmp_store, [example["Languages"]]).catch_up()
    with open_database(tmp_store) as database:
        database.add_results(example["LANGUAGES"])
        assert database.rows("FROM languages") == [{"lang": "de", "posts": 2}]
        assert example["count_languages"](database, Filter()) == [example["LanguageRow"]("de", 2)]


def test_the_example_of_a_message_can_be_read():
    [message] = re.findall(r"```json\n(.*?)```", (DOCS / "architecture.md").read_text("utf-8"), re.DOTALL)
    [event] = decode(message.encode()).events
    assert (event.post.profile.followers, event.post.profile.friends) == (10, 5)


@pytest.mark.parametrize("page", MANUAL, ids=name_of)
def test_the_source_files_that_a_page_names_exist(page):
    for path in re.findall(r"`(\w+/[\w/]+\.py)`", prose_of(page)):
        assert (ROOT / path).exists()


def test_every_page_is_linked_from_another():
    linked = {target for page in MANUAL for target, _ in links_of(page) if target != page}
    assert set(MANUAL[1:]) <= linked


@pytest.mark.parametrize("page", MANUAL, ids=name_of)
def test_each_command_shown_takes_the_options_shown(page):
    text = page.read_text(encoding="utf-8")
    for name, arguments in re.findall(
        r"(?:^|`|\$ |\| )credstream ([a-z]+) (-[^`|\n]*|[^`|\n]* -[^`|\n]*)", text, re.M
    ):
        command = main.get_command(click.Context(main), name)
        assert command, f"there is no command {name}"
        assert set(re.findall(r"(?<!\S)--[a-z-]+", arguments)) <= options_of(command), arguments


@pytest.fixture(scope="module")
def small_store(tmp_path_factory):
    store = tmp_path_factory.mktemp("manual") / "credstream.db"
    made_up = b"text,created_at,handle\nA made-up post,2026-01-01,made_up\n"
    run("replay", "-", "--store", store, input=made_up)
    return store


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "pages"),
    [
        ("accounts", ["exports.md", "scores.md", "labels.md"]),
        ("posts", ["exports.md", "scores.md", "labels.md"]),
        ("links", ["exports.md"]),
        ("edges", ["exports.md"]),
        ("stories", ["stories.md"]),
        ("groups", ["groups.md"]),
    ],
)
def test_every_exported_field_is_documented(small_store, rows, pages):
    header = run("export", rows, "--format", "csv", "--store", small_store).stdout.splitlines()[0]
    documented = {name for page in pages for name in re.findall(r"`(\w+)`", prose_of(DOCS / page))}
    assert set(header.split(",")) <= documented
