import json

import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import f1_score

from credstream.core.corpus import Corpus
from credstream.core.errors import CredstreamError
from credstream.daemon.jobs.corpus import from_archives, from_store
from credstream.models.account import SETTINGS_FILE, ClassModel, Settings
from credstream.models.bundle import read_parts
from credstream.models.part import SHIPPED, Part
from credstream.models.serving import load_bundle
from credstream.training import onnx_export
from credstream.training.account import Examples, classes_on_topic, evaluate, train, true_standings
from credstream.training.metrics import macro_f1
from credstream.training.onnx_export import to_onnx
from tests.support.models import view

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def shipped():
    return Part.read(SHIPPED / "account")


@pytest.fixture(scope="module")
def corpus(store):
    return from_store(str(store))


@pytest.fixture(scope="module")
def trained(corpus):
    """The part, and the Keras network that it was exported from."""
    networks, export = [], to_onnx
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(onnx_export, "to_onnx", lambda network: networks.append(network) or export(network))
        return train(corpus, seed=0), networks[0]


def test_true_standings_give_the_true_classes(corpus):
    (examples,) = Examples.by_topic(corpus, 1).values()
    standings = true_standings(examples, np.random.default_rng(0))
    zeros = np.zeros(len(examples))
    scores = pa.table([zeros.astype(int), standings.values[:, 0], zeros, zeros], ClassModel.columns)
    assert np.mean(classes_on_topic(examples, scores) == examples.classes()) > 0.99
    assert set(examples.classes()) == {1, 2, 3, 4, 5}


def test_served_outputs_equal_keras(trained, corpus):
    part, network = trained
    model = ClassModel(part)
    features = model.encode([*corpus.account_views(model.history_depth), view(), view("")])
    np.testing.assert_allclose(model.outputs(features), network(features.inputs()), atol=1e-4)


def test_training_beats_the_majority_class_on_held_out_accounts(trained):
    figures = {figure.metric: figure for figure in trained[0].card.figures}
    assert figures["accuracy"].examples == 160
    assert figures["accuracy"].value > 0.9
    for figure in figures.values():
        assert figure.value > figure.baselines["majority class"] + 0.3


def test_train_gives_the_same_bytes_for_a_seed_and_evaluate_measures_them(trained, store, command, tmp_path):
    output = command("train", "--store", store).stdout
    folder = tmp_path / "credstream-models"
    parts, shipped = read_parts(folder), read_parts(SHIPPED)
    assert [name for name in parts if parts[name] != shipped[name]] == ["account", "mention"]
    assert parts["account"] == trained[0]
    version = load_bundle(folder).version
    assert f"Wrote bundle {version}" in output

    result = json.loads(command("evaluate", "--store", store, "--bundle", folder, "--json").stdout)
    assert result["bundle"] == version
    assert list(result["figures"]) == ["account", "mention"]
    accuracy = result["figures"]["account"][0]
    assert accuracy["examples"] == 800
    assert accuracy["value"] > accuracy["baselines"]["majority class"]


def test_the_vocabulary_holds_no_name_from_the_posts(trained):
    vocabulary = trained[0].data(SETTINGS_FILE, Settings).vocabulary
    assert set(vocabulary) == {"market", "rally", "rain", "garden", "fall"}


def test_the_shipped_model_on_an_event_that_it_never_saw(shipped, shared_data):
    corpus = from_archives([shared_data / "tweets" / "pheme" / "charliehebdo.jsonl.zst"])
    measured = {figure.metric: figure.value for figure in evaluate(shipped, corpus)}
    (on_card,) = [figure.value for figure in shipped.card.figures if "charliehebdo" in figure.data]
    assert measured["accuracy"] == pytest.approx(on_card, abs=0.005)  # The card has half of the accounts.
    assert measured["accuracy"] > 0.95
    assert measured["accuracy, followers unknown"] > 0.85


def test_too_few_accounts_are_refused():
    with pytest.raises(CredstreamError, match="100 or more scorable accounts, and there are 0"):
        train(Corpus({}, {}, {}), seed=0)


def test_macro_f1_agrees_with_scikit_learn():
    classes, predicted = np.random.default_rng(0).choice([1, 2, 3, 5], (2, 50))
    assert macro_f1(classes, predicted) == pytest.approx(f1_score(classes, predicted, average="macro"))
