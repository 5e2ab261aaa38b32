import json

import numpy as np
import pytest

from credstream.core.errors import CredstreamError
from credstream.core.model_inputs import PostInputs
from credstream.core.records import StoredPost
from credstream.core.scores import Timeline
from credstream.models.mention import MentionModel, windows
from credstream.models.part import SHIPPED, Part
from credstream.training.mention import evaluate, train
from credstream.training.networks import fit_mention, network_margins
from credstream.training.studies.kyriazidou import Schedule, run
from tests.made_up.mention_corpus import conversations

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def trained():
    """A part, and the Keras network that it was made from."""
    networks, fit = [], fit_mention

    def recording_fit(*arguments):
        networks.append(fit(*arguments))
        return networks[-1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("credstream.training.networks.fit_mention", recording_fit)
        return train(conversations(3000), seed=0), networks[0]


def test_served_scores_equal_keras(trained):
    part, keras_network = trained
    model, corpus = MentionModel(part), conversations(seed=1)
    margins = network_margins(keras_network, windows(PostInputs.of(corpus.timelines(), corpus.badges())))
    served = model.predict(PostInputs.of(corpus.timelines(), corpus.badges()))
    np.testing.assert_allclose(served, model.settings.calibration(margins), atol=1e-5)


def test_the_model_learns_a_habit_that_the_last_mention_alone_does_not_show(trained):
    part, _ = trained
    for figures in part.card.figures, evaluate(part, conversations(seed=1)):
        by_metric = {figure.metric: figure for figure in figures}
        assert by_metric["MCC"].value > by_metric["MCC"].baselines["same as the last mention"] + 0.05
        assert by_metric["calibration error"].value < 0.1


@pytest.mark.parametrize("posts", [0, 40])
def test_too_few_examples_are_refused_with_their_count(posts):
    with pytest.raises(CredstreamError, match=r"Too few examples.* \d+ whose next mention"):
        train(conversations(posts), seed=0)


def test_the_shipped_model_scores_every_post_whatever_its_batch_mates():
    model, corpus = MentionModel(Part.read(SHIPPED / "mention")), conversations(300)
    timelines, badges = [*corpus.timelines(), Timeline([StoredPost("1", "bare")], [0])], corpus.badges()
    together = model.predict(PostInputs.of(timelines, badges))
    alone = [score for timeline in timelines for score in model.predict(PostInputs.of([timeline], badges))]
    assert len(together) == 301
    assert all(0 < score < 1 for score in together)
    assert together.tolist() == pytest.approx(alone, abs=1e-6)
    assert model.predict(PostInputs.of([], {})).tolist() == []


def test_the_study_reports_every_model_with_every_metric(tmp_path, monkeypatch):
    monkeypatch.setattr("credstream.training.studies.kyriazidou.SCHEDULES", {"CNN1": Schedule(30, 100)})
    monkeypatch.setattr("credstream.training.networks.MAX_MENTION_EPOCHS", 8)
    page = tmp_path / "study.html"
    figures = json.loads(run(conversations(600)).write(page).read_text())
    tables = {
        (each["title"], block["title"]): block for each in figures["sections"] for block in each["blocks"]
    }
    table = tables["All examples", "Table 5"]
    assert [row[0] for row in table["rows"]] == [
        "same as the last mention",
        "logistic",
        "CNN1",
        "convolution",
    ]
    assert all(row[table["columns"].index("Accuracy")] > 0.5 for row in table["rows"])
    assert {"MCC", "Type II", "Markedness"} < set(tables["All examples", "Table 5, continued"]["columns"])
    assert [row[0] for row in tables["The data", "Table 3: top hashtags"]["rows"]] == ["#rain", "#<b>sun"]
    assert "<b>" not in page.read_text()
