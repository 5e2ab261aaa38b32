from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs

from credstream.core.scores import AccountView
from credstream.daemon.jobs.corpus import from_archives
from credstream.models.account import COUNTS, ClassModel, Encoder, Settings
from credstream.models.bundle import files_of, parts_from_files
from credstream.models.part import SHIPPED, Part
from credstream.models.text import TAGS, Lemmatizer, Lexicon
from tests.made_up.account_archive import write_archive
from tests.support.models import score_rows, view
from tests.support.releases import Release

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def shipped():
    return Part.read(SHIPPED / "account")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return from_archives([write_archive(tmp_path_factory.mktemp("accounts") / "posts.jsonl", accounts=300)])


def encoder(known_words_only):
    return Encoder(Lemmatizer(Lexicon.shipped()), Settings(["cat", "dog", "bird"], 2, 3, known_words_only))


@pytest.mark.parametrize("known_words_only", [False, True])
def test_the_newest_content_words_are_kept_in_order(known_words_only):
    encode = encoder(known_words_only)
    features = encode([view("birds", "birds, the cats", "dogs and tables"), view(), view("the", "dog!")])
    assert features.words.tolist() == [[2, 3, 1], [0, 0, 0], [3, 0, 0]]
    assert features.tags[:, TAGS.index("NOUN")].tolist() == [4, 0, 1]


def test_known_words_are_found_between_marks_but_not_in_links_or_tags():
    text = "(CATS),dogs @bird #bird $bird a_bird https://bird.example/bird zzyzxq 鳥 \ud800"
    features = encoder(known_words_only=True)([view(text)])
    assert features.words.tolist() == [[2, 3, 0]]
    assert features.tags.sum() == 2


def test_a_part_of_the_first_release_scores_as_it_did(tmp_path, shipped):
    release, store = Release(tmp_path), tmp_path / "old.db"
    archive = write_archive(tmp_path / "posts.jsonl", accounts=300)
    release.run("replay", archive, "--store", store)
    then = {row["account_id"]: row["predicted_class"] for row in release.export("accounts", store)}
    old = Part.read(release.package / "models" / "shipped" / "account")
    model = ClassModel(old)
    views = list(from_archives([archive]).account_views(model.history_depth))
    rows = score_rows(model, views)
    assert {each.account.id: row[0] for each, row in zip(views, rows, strict=True)} == then
    assert {row[1:] for row in rows} == {(None, None, None)}
    assert len(set(then.values())) > 2

    # A stored copy of what that release shipped is brought up to date. A network of the user's own is kept.
    own = replace(old, files={**old.files, "network.onnx": b"retrained"})
    assert parts_from_files(files_of({"account": old}))["account"] == shipped
    assert parts_from_files(files_of({"account": own}))["account"] == own


def test_an_unknown_count_is_not_zero(shipped):
    features = ClassModel(shipped).encode([view("a", followers=0), view("a")])
    zero, unknown = features.inputs()["numbers"]
    assert np.isnan(features.counts[1, COUNTS.index("followers")])
    assert np.isfinite(unknown).all()
    assert (zero != unknown).any()


def test_padding_and_batch_mates_change_no_score(shipped, corpus):
    model = ClassModel(shipped)
    views = [view(), *list(corpus.account_views(8))[:300]]
    alone = [model.outputs(model.encode([each]))[0] for each in views]
    np.testing.assert_allclose(model.outputs(model.encode(views)), alone, atol=1e-4)


def test_the_shipped_model_ranks_accounts_even_without_follower_counts(shipped):
    small = view("nice day", followers=40, friends=200, listed=0, statuses=900, verified=False)
    large = view("nice day", followers=9_000_000, friends=200, listed=90_000, statuses=90_000, verified=True)
    blind = [
        AccountView(
            structs.replace(each.account, profile=structs.replace(each.account.profile, followers=None)),
            each.recent,
        )
        for each in (small, large)
    ]
    for pair in ([small, large], blind):
        (low, *_), (high, *_) = score_rows(ClassModel(shipped), pair)
        assert low == 1
        assert high >= 3
