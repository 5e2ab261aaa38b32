"""Runs the README and the walk-through as a reader would, and compares the output that they show.

In a `sh` block, each line is a command that must succeed. In a `console` block, a command follows `$ `, and
the lines after it are all that it prints: spacing aside, and with `…` for any text that is left out. A
`pycon` block is a doctest.
"""

import doctest
import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import requests

from deploy.services import free_port
from tests import ROOT
from tests.made_up.streams import sky_post
from tests.made_up.tweets import tweet, user, write
from tests.support.fake_servers import FakeAppView, FakeJetstream
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


class Terminal:
    """Each command gets a new shell, after the earlier lines that changed the environment."""

    def __init__(self, **variables):
        self.port = free_port()
        self.variables = os.environ | variables | {"CREDSTREAM_PORT": "0", "PYTHONUNBUFFERED": "1"}
        # The Makefile's own recipes run, on the installation that is under test.
        Path(".venv").symlink_to(sys.prefix)
        makefile = shlex.quote(str(ROOT / "Makefile"))
        self.preamble = ["set -e", f'make() {{ command make -s -f {makefile} -o .venv/.serving "$@"; }}']
        self.printed = {}

    def follow(self, page):
        blocks = re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)
        for language, block in blocks:
            if language == "sh":
                for line in block.splitlines():
                    self.type(line)
            elif language == "console":
                for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
                    line, _, shown = step.partition("\n")
                    printed = self.type(line)
                    assert shows(shown, printed), f"{page} is out of date. `{line}` prints:\n{printed}"
            else:
                assert language == "pycon", f"Nothing runs the {language!r} block of {page}."
                example = doctest.DocTestParser().get_doctest(block, {}, page, page, 0)
                result = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example)
                assert result.attempted and not result.failed

    def type(self, line):
        if line.startswith(("export ", ". ")):
            self.preamble.append(line)
            return ""
        is_server = line.startswith("credstream serve")
        with subprocess.Popen(
            ["bash", "-c", "\n".join([*self.preamble, f"exec {line}" if is_server else line])],
            env=self.variables | ({"CREDSTREAM_PORT": str(self.port)} if is_server else {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                if is_server:
                    self.printed["/api/stories"] = eventually(lambda: self._get("/api/stories"))
                    process.terminate()
                self.printed[line] = process.communicate(timeout=120)[0]
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
        assert process.returncode == 0, f"`{line}` failed:\n{self.printed[line]}"
        return self.printed[line]

    def _get(self, path):
        with suppress(requests.ConnectionError):
            return requests.get(f"http://127.0.0.1:{self.port}{path}", timeout=30).text


def shows(shown, printed):
    parts = [" ".join(part.split()) for part in shown.split("…")]
    # A part must begin and end with whole words, or `22` would be found in `220`.
    pattern = ".*".join(rf"(?<!\S){re.escape(part)}(?!\S)" if part else "" for part in parts)
    return re.fullmatch(pattern, " ".join(printed.split())) is not None


@pytest.mark.parametrize(
    ("shown", "is_right"),
    [
        ("posts 220\n  rise +9", True),
        ("… 220 …", True),
        ("posts …\n+9", True),
        ("posts 220", False),
        ("posts 22…", False),
        ("… rise … posts …", False),
        ("", False),
    ],
)
def test_output_may_be_cut_but_not_changed(shown, is_right):
    assert shows(shown, "posts   220\nrise +9\n") == is_right


def test_the_readme(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    claim = "The summit has agreed to end coal by next year #climate"
    Path("dumps").mkdir()
    write(Path("dumps/a.jsonl"), [tweet(number, user(number), claim) for number in range(1, 6)])
    with FakeJetstream() as jetstream, FakeAppView() as appview:
        jetstream.add(*(sky_post(number, claim) for number in range(3)))
        terminal = Terminal(
            CREDSTREAM_BLUESKY_JETSTREAM_URL=jetstream.url,
            CREDSTREAM_BLUESKY_API_URL=appview.url,
            CREDSTREAM_MAX_POSTS="3",
        )
        terminal.follow("README.md")
    assert "Pellin dam" in terminal.printed["/api/stories"]
    assert "The summit has agreed" in terminal.printed["credstream stories"]
    assert re.search(r"^ *8 posts +climate=", terminal.type("credstream topics"))


def test_the_walkthrough():
    terminal = Terminal()
    terminal.follow("docs/walkthrough.md")

    # What the page says in prose.
    worth_checking = terminal.type("credstream stories --by checkworthy -n 5")
    assert "home insurance" in worth_checking and "Vantry by text" not in worth_checking
    [group] = [text for line, text in terminal.printed.items() if line.startswith("credstream explain group")]
    assert "@golden-grebe" not in group
    network = Path("retweets.gexf").read_text()
    assert all(f'title="{field}"' in network for field in ("retweets_received", "group_id"))
