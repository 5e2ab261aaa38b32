"""Texts and profiles that are scored directly get the pipeline's scores. All of them are made up."""

from datetime import date
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import credstream
from credstream.core.model_inputs import AccountInputs
from credstream.core.scores import ACCOUNT_COLUMNS, AccountView
from credstream.models.bundle import read_parts, write_bundle
from credstream.models.part import SHIPPED, Part
from credstream.models.serving import load_bundle
from credstream.store.bundles import save_bundle
from credstream.store.schema import ACCOUNTS
from tests.made_up import small_corpus, tweets
from tests.support.pipeline import Pipeline, shipped_models

TEXTS = [small_corpus.RUMOUR, "What a lovely morning for a walk &amp; a cup of tea with my friends"]
SEEN = date(2020, 1, 1)
V1 = tweets.user(1, 1520, 310)
FLAT = {
    "Username": "made_up_1",
    "Followers": "1,520",
    "following_count": 310.0,
    "tweets": 1000,
    "likes": 200,
    "listed": 3,
    "verified": "no",
    "created_at": V1["created_at"],
}
METRICS = {"followers_count": 1520, "following_count": 310, "tweet_count": 1000, "like_count": 200}
V2 = {"id": "1", "username": "made_up_1", "created_at": V1["created_at"], "verified": False}
V2["public_metrics"] = METRICS | {"listed_count": 3}


def test_texts_get_the_scores_of_stored_posts(tmp_store, caplog):
    posts = [
        tweets.tweet(1, text=TEXTS[0]),
        tweets.tweet(2, text=TEXTS[1]),
        tweets.tweet(3, text="That is not true, the police denied it", in_reply_to_status_id_str="1"),
        tweets.tweet(4, text="Une belle matinée pour se promener", lang="fr"),
    ]
    stored = Pipeline(tmp_store).feed(*posts).score().posts().values()
    texts, replies = [each["text"] for each in posts], [False, False, True, False]
    direct = credstream.score_texts(texts, lang=[each["lang"] for each in posts], is_reply=replies)
    assert direct.to_pylist() == [{name: row[name] for name in direct.column_names} for row in stored]
    assert direct["text_trust"].null_count == 1
    assert direct["stance"].to_pylist() == [None, None, "deny", None]
    assert credstream.score_texts(posts).equals(direct)
    assert credstream.score_texts(pd.json_normalize(posts)).equals(direct)
    assert not caplog.records  # such as a model's failure


@pytest.mark.parametrize(
    "shape",
    [
        iter,
        lambda texts: pd.Series(texts, index=[7, 3, 5, 1]),
        lambda texts: pd.Series(texts).to_numpy(),
        lambda texts: [each and each.encode() for each in texts],
        pl.Series,
        pa.array,
        lambda texts: pa.chunked_array([texts]),
        lambda texts: pd.DataFrame({"n": range(4), "Tweet Text": texts}),
        lambda texts: pl.DataFrame({"content": texts}),
        lambda texts: pa.table({"full_text": texts}),
    ],
)
def test_each_text_has_its_row_in_any_container(shape):
    first, second = (credstream.score_texts(text).to_pylist()[0] for text in TEXTS)
    rows = credstream.score_texts(shape([TEXTS[0], None, " ", TEXTS[1]])).to_pylist()
    assert (rows[0], rows[3]) == (first, second)
    assert first["text_trust"] != second["text_trust"]
    assert {(row["text_trust"], row["text_trust_reason"]) for row in rows[1:3]} == {
        (None, "there is no text")
    }


def test_what_cannot_be_scored_has_a_reason():
    reasons = credstream.score_texts([float("nan"), pd.NA, "tea " * 30_000])["text_trust_reason"].to_pylist()
    assert reasons == ["there is no text", "there is no text", "the text has more than 100,000 characters"]
    assert len(credstream.score_texts('{"looks": "like a record"}')) == 1
    assert credstream.score_texts([]).schema == credstream.score_texts("tea").schema
    assert credstream.score_profiles([]).schema == credstream.score_profiles(V1).schema


def test_a_profile_scores_alike_in_every_form(tmp_store):
    post = tweets.tweet(1, V1, second=0)
    Pipeline(tmp_store).feed(post)
    [stored] = (
        shipped_models()
        .score_accounts(AccountInputs.of([AccountView(tmp_store.one(ACCOUNTS, "1"), [])]))
        .to_pylist()
    )
    [expected] = credstream.score_profiles([post]).to_pylist()
    assert expected["authenticity"] == stored["authenticity"] is not None
    assert set(ACCOUNT_COLUMNS) - set(expected) == {"predicted_class"}
    for profiles in (V1, [V2], [FLAT], pd.DataFrame([V1]), pl.DataFrame([V2]), pd.json_normalize([V2])):
        assert credstream.score_profiles(profiles, as_of=SEEN).to_pylist() == [expected]
    assert credstream.score_profiles(pd.DataFrame([FLAT | {"crawled_at": SEEN}])).to_pylist() == [expected]
    renamed = [{"fans" if name == "Followers" else name: value for name, value in FLAT.items()}]
    assert credstream.score_profiles(renamed, as_of=SEEN, columns={"followers": "fans"}).to_pylist() == [
        expected
    ]


def test_profiles_keep_their_order_and_an_unclear_cell_is_named(caplog):
    rows = credstream.score_profiles([FLAT, None, V1, FLAT | {"Followers": "many"}], as_of=SEEN).to_pylist()
    assert rows[0] == rows[2]
    assert (rows[1]["authenticity"], rows[1]["authenticity_reason"]) == (None, "there is no profile")
    assert (
        "`Followers`: the cell is not a whole number. Cells left unknown: 1, the first at list:3"
        in caplog.text
    )


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (
            lambda: credstream.score_texts(pd.DataFrame({"headline": TEXTS})),
            "no column with the text.*headline",
        ),
        (lambda: credstream.score_texts([{"a": "b"}], columns={"text": "c"}), "without the column `c`"),
        (lambda: credstream.score_texts({"text": TEXTS}), "Make a data frame"),
        (lambda: credstream.score_texts(["tea", ["a", "b"]]), "row 1: it is a list"),
        (lambda: credstream.score_texts(TEXTS, lang=["en"] * 3), "3 values, and there are 2"),
        (lambda: credstream.score_texts(TEXTS, bundle="absent"), "no model bundle"),
        (lambda: credstream.score_profiles(["made_up_1"]), "row 0: it is a str"),
        (lambda: credstream.score_profiles([{"fans": 3}]), "no column with the followers"),
    ],
)
def test_mistakes_name_their_cause(mistake, message):
    with pytest.raises(credstream.CredstreamError, match=message):
        mistake()


def test_the_models_may_be_a_folders_or_a_stores(tmp_store):
    trust = read_parts(SHIPPED)["trust"]
    write_bundle({"trust": Part(trust.card, {**trust.files, "note.txt": b"mine"})}, Path("mine"))
    mine, scores = load_bundle(Path("mine")), credstream.read(tmp_store.name)
    shipped = scores.score_texts("tea")["model"][0].as_py()
    assert scores.provenance()["models"]["version"] == shipped != mine.version
    save_bundle(tmp_store, mine.version, mine.files)
    for table in (scores.score_profiles(V1), credstream.score_texts("tea", bundle="mine")):
        assert table["model"].to_pylist() == [mine.version]
    assert scores.provenance()["models"]["version"] == mine.version
