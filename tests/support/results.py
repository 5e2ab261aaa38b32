"""Everything that a user can get out of a store. New exports, routes and pages are found by themselves."""

import html
import re
from itertools import product
from urllib.parse import quote, urlencode

from click.testing import CliRunner
from pyarrow import parquet

from credstream.daemon.cli import main
from credstream.queries.exports.edges import CO_ACTIONS
from tests.support.browser import visit

_LISTS = ("top", "stories", "groups", "links", "status")
_PAGES_OF_A_KIND = 2


def of_commands(store, subjects, folder):
    """Maps each export in each format, each list, and `explain` and `report` of subjects to its output."""

    def run(*arguments):
        return CliRunner().invoke(main, [*arguments, "--store", store], catch_exceptions=False)

    choices = {each.name: getattr(each.type, "choices", ()) for each in main.commands["export"].params}
    exports = [[kind] for kind in choices["kind"]] + [["edges", "--kind", kind] for kind in CO_ACTIONS]
    results = {}
    for export in exports:
        for file_format in choices["file_format"]:
            path = folder / f"export.{file_format}"
            if run("export", *export, "--format", file_format, "-o", str(path)).exit_code == 0:
                is_parquet = file_format == "parquet"
                text = str(parquet.read_table(path).to_pylist()) if is_parquet else path.read_text()
                results[f"export {' '.join(export)} {file_format}"] = text
        assert f"export {' '.join(export)} jsonl" in results
    commands = [[name] for name in _LISTS] + [["explain", each] for each in subjects]
    for command in [*commands, ["top", "--by", "retweeters"]]:
        results[" ".join(command)] = run(*command, "--json").stdout
    for subject in _one_of_each_kind(subjects):
        results[f"report {subject}"] = run("report", subject, "-o", "-").stdout
    return results


def _one_of_each_kind(subjects):
    """An account, a story and a group. The overview comes from the report's route."""
    for kind in (r"\d+", "story-.*", "group-.*"):
        yield from [each for each in subjects if re.fullmatch(kind, each)][:1]


def of_questions(store, claim):
    """Maps the reading commands that `of_commands` leaves out to their output."""
    commands = [["amplified", "--json"], ["annotations", "--json"], ["trace", claim, "--json"]]
    commands.append(["posts", "--json", "--limit", "1000"])
    for table in ("posts", "accounts", "stories", "groups", "links", "edges"):
        commands.append(["sql", f"SELECT * FROM {table}", "--format", "jsonl"])
    results = {}
    for command in commands:
        result = CliRunner().invoke(main, [*command, "--store", store], catch_exceptions=False)
        assert result.exit_code == 0 or "No stored post has the words" in result.output, result.output
        results[" ".join(command)] = result.output
    return results


def of_routes(site, kinds):
    """Maps each GET route to its answers. `kinds` maps a parameter's name to the subjects to try for it.

    A required parameter of any other name is tried with all of them.
    """
    everything = [subject for subjects in kinds.values() for subject in subjects]
    results = {}
    for path, methods in site.get("/openapi.json")["paths"].items():
        if "get" not in methods:
            continue
        parameters = methods["get"].get("parameters", [])
        required = [each for each in parameters if each.get("required")]
        formats = [{}, {"csv": "true"}] if any(each["name"] == "csv" for each in parameters) else [{}]
        subjects = kinds.get(required[0]["name"], everything) if required else [""]
        for subject, query in product(subjects, formats):
            query = query | {each["name"]: subject for each in required if each["in"] == "query"}
            address = re.sub(r"{.*?}", quote(subject, safe=""), path) + "?" + urlencode(query)
            response = site.request(address)
            assert response.status < 500 or path == "/readyz", address
            if response.status == 200:
                results[address] = response.body.decode()
    return results


def of_pages(page, site, places):
    """Maps these places, and a few pages of each kind that their links lead to, to their HTML."""
    results, waiting, kinds = {}, list(places), []
    while waiting:
        place = waiting.pop(0)
        visit(page, site, place)
        results[place] = page.content()
        for link in map(html.unescape, re.findall(r'href="(#/[^"]*)"', results[place])):
            parts = link.partition("?")[0].split("/")[1:]
            kind = parts[0], *parts[2:]
            if link[2:] not in (*results, *waiting) and kinds.count(kind) < _PAGES_OF_A_KIND:
                kinds.append(kind)
                waiting.append(link[2:])
    return results


def holding(results, words):
    """The names of the results that hold any of the words."""
    return sorted(name for name, text in results.items() if any(word in text.lower() for word in words))
