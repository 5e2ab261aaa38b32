import json
import re

import numpy as np

from credstream.training.studies.report import Percent, Report, progress

HOSTILE = '<script>alert("$x_{")</script> $'


def filled(text):
    report = Report(text, text, {text: text})
    report.section(text, text)
    report.table(text, [text, "n", "share", "gap"], [[text, np.int64(1200), Percent(0.825), np.nan]], text)
    report.lines(text, [1, 2], {text: np.float32([0.5, 0.75]), "short": [0.5]}, x=text, y=text)
    report.bars(text, [text], {text: [1], "other": [2]}, y=text)
    report.heatmap(text, [text, "b"], {text: np.array([1, 2])}, x=text, y=text)
    return report


def test_the_page_is_self_contained_and_text_stays_text(tmp_path):
    filled(HOSTILE).write(tmp_path / "study.html")
    page = (tmp_path / "study.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert {link[:1] for link in re.findall(r'href="(.*?)"', page)} == {"#"}
    assert re.findall(r'src="(.{5})', page) == ["data:"] * 3
    assert "82.5\N{NO-BREAK SPACE}%" in page


def test_the_json_holds_every_figure_unrounded(tmp_path):
    data = json.loads(filled("a").write(tmp_path / "new" / "study.html").read_text())
    table, lines, bars, heatmap = (block["rows"] for block in data["sections"][0]["blocks"])
    assert table == [["a", 1200, 0.825, None]]
    assert lines == [["a", 0.5, 0.75], ["short", 0.5]]
    assert bars == [["a", 1], ["other", 2]]
    assert heatmap == [["a", 1, 2]]


def test_progress_is_logged_to_stderr_without_a_terminal(capsys):
    with progress("Study", 2) as step:
        step("[bold]first")
        step("second")
    assert capsys.readouterr() == ("", "[1/2] Study: [bold]first\n[2/2] Study: second\n")
