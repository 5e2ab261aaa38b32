"""How a story shows the fact check that it matches."""

from credstream.daemon.jobs.factchecking import import_factchecks
from credstream.daemon.views.stories import print_stories, print_story
from credstream.queries.filters import Filter
from credstream.queries.stories.explanation import explain_story
from credstream.queries.stories.ranking import rank_stories
from tests.made_up.factchecks import OTHER, story, write_table
from tests.made_up.stories import BRIDGE
from tests.support.pipeline import Pipeline, ask

URL = "https://checks.example/bridge"


def test_a_story_shows_its_match_as_one_to_confirm(tmp_store, tmp_path, encoder, capsys):
    Pipeline(tmp_store).feed(*story(1, BRIDGE), *story(2, OTHER)).analyse()
    checks = write_table(tmp_path / "checks.csv", (BRIDGE, "A title\x1b[2J", "[red]False", URL))
    import_factchecks(tmp_store.name, checks, encoder=encoder)
    ranking = ask(tmp_store, rank_stories, Filter())
    matched, other = sorted(ranking.stories, key=lambda row: row.first_post_id)
    assert (matched.factcheck_claim, matched.factcheck_verdict) == (BRIDGE, "[red]False")
    assert (matched.factcheck_url, other.factcheck_url) == (URL, None)

    print_stories(ranking)
    assert capsys.readouterr().out.count("Possible fact check, to confirm") == 1
    print_story(ask(tmp_store, explain_story, matched.story_id, Filter()))
    shown = capsys.readouterr().out
    assert "to confirm" in shown and "rated [red]False" in shown and URL in shown and "\x1b" not in shown
