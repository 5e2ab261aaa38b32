"""`rescore`, and the models' adaptation to a user's labels."""

import random
import subprocess
import sys

import pytest

from credstream.consumers.purging import purge
from credstream.consumers.scoring.adapting import adapt_to_labels
from credstream.consumers.scoring.bundles import StoreModels
from credstream.core.events import Deletion
from credstream.daemon.jobs.labelling import import_labels
from credstream.daemon.jobs.rescoring import rescore
from credstream.models.part import SHIPPED
from credstream.models.serving import load_bundle
from credstream.runtime.settings import Settings
from tests.made_up.labels import LABELS, POSTS, VERDICTS, WORDS, post
from tests.made_up.tweets import tweet, user, write
from tests.support.commands import replay
from tests.support.pipeline import Pipeline

pytestmark = pytest.mark.slow


def test_text_trust_learns_another_language_and_a_running_scorer_follows(store, store_location):
    models = StoreModels(store, str(SHIPPED))
    pipeline = Pipeline(store).feed(*POSTS, post(200, "trusted"), post(201, "untrusted")).score(models)
    assert pipeline.posts()["200"]["text_trust"] is None
    import_labels(store, LABELS)

    done = rescore(Settings(store=store_location))
    [gain] = done.gains
    assert (gain.score, gain.labels, gain.before, gain.is_adapted) == ("text_trust", 60, 0.5, True)
    assert gain.after > 0.9
    posts = pipeline.feed(post(202, "trusted"), post(203, "untrusted")).score(models).posts()
    assert [posts[key]["text_trust"] > 0.5 for key in ("200", "201", "202", "203")] == [True, False] * 2
    assert {row["model"] for row in posts.values()} == {done.model}
    assert StoreModels(store, str(SHIPPED))().version == done.model
    assert rescore(Settings(store=store_location)).model == done.model

    purge(store, [Deletion(str(number)) for number in VERDICTS])
    assert rescore(Settings(store=store_location)).model == load_bundle().version


def test_a_batch_that_was_scored_before_a_rescore_does_not_undo_it(tmp_store):
    models, pipeline = StoreModels(tmp_store, None), Pipeline(tmp_store).feed(*POSTS)
    import_labels(tmp_store, LABELS)
    adapted, _ = adapt_to_labels(tmp_store, models())

    def overtaken():
        if (bundle := models()) is not adapted:
            models.replace(adapted)
        return bundle

    assert {row["model"] for row in pipeline.score(overtaken).posts().values()} == {adapted.version}


def test_labels_that_teach_nothing_leave_the_model_alone(tmp_store):
    Pipeline(tmp_store).feed(*POSTS).score()
    import_labels(tmp_store, LABELS[:12])
    done = rescore(Settings(store=tmp_store.name))
    assert [(gain.labels, gain.after, gain.is_adapted) for gain in done.gains] == [(12, None, False)]

    rng = random.Random(0)
    import_labels(tmp_store, [{"post_id": number, "label": rng.choice([*WORDS])} for number in VERDICTS])
    done = rescore(Settings(store=tmp_store.name))
    assert done.gains[0].after < 0.65
    assert done.model == load_bundle().version


def test_authenticity_learns_without_tensorflow(tmp_path):
    """The made-up bots have many followers, which the shipped model takes for a good sign."""
    rng = random.Random(0)
    bots = {number: number % 2 == 1 for number in range(1, 61)}
    authors = [user(number, rng.randint(100, 200) * (50 if is_bot else 1)) for number, is_bot in bots.items()]
    store, labels = tmp_path / "credstream.db", tmp_path / "labels.csv"
    replay(
        write(tmp_path / "a.jsonl", [tweet(1000 + at, each) for at, each in enumerate(authors)]),
        "--store",
        store,
    )
    labels.write_text(
        "account_id,label\n" + "".join(f"{n},{'bot' if b else 'human'}\n" for n, b in bots.items())
    )
    program = (
        "import sys; sys.modules.update(keras=None, tensorflow=None); import credstream; "
        "from credstream.daemon.cli import main; store, labels = sys.argv[1:]; "
        "main(['import', 'labels', labels, '--store', store], standalone_mode=False); "
        "main(['rescore', '--store', store])"
    )
    said = subprocess.run(
        [sys.executable, "-c", program, store, labels], capture_output=True, check=True
    ).stdout
    assert b"authenticity: adapted to 60 labels (cross-validated AUC 0." in said
    assert b"1.00 with them" in said
