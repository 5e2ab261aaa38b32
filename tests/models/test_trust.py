"""All texts here are made up."""

import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from credstream.core.post import Content
from credstream.core.records import StoredPost
from credstream.models.adaptation import TextLearner, adapt
from credstream.models.part import ADAPTED_FILE, SHIPPED, Part
from credstream.models.text_features import Featurizer, text_tokens
from credstream.models.trust import HEADS_FILE, Heads, TrustModel, Vectors
from credstream.training.trust_validation import labels_of
from tests.made_up.texts import (
    NO_WORDS,
    OPINION,
    RUMOUR,
    UNFAMILIAR,
    made_up,
    post,
    score,
    trust,
)
from tests.support.models import text_rows


@pytest.fixture(scope="module")
def part():
    return Part.read(SHIPPED / "trust")


@pytest.fixture(scope="module")
def model(part):
    return TrustModel(part)


def test_unverified_reporting_is_unconfirmed_and_an_opinion_is_not(model):
    assert 0 < score(model, OPINION).unconfirmed < 0.3 < 0.6 < score(model, RUMOUR).unconfirmed < 1


@pytest.mark.parametrize(
    "text",
    [
        "Fact check: this video does not show soldiers burning ballots",
        "Correction: an earlier post wrongly said that the mayor had been arrested",
        "Police confirm the suspect has been arrested",
    ],
)
def test_a_newsroom_is_not_flagged_and_a_conspiracy_is(model, text):
    assert (
        trust(model, "Vaccines cause autism and the government is hiding it") < 0.4 < 0.5 < trust(model, text)
    )


def test_where_wording_says_little_text_trust_stays_near_its_base_rate(model):
    values = [trust(model, text) for text in ("ok", "Good morning", "what a day", "the blue door", "tea?")]
    assert 0.5 < min(values) <= max(values) < 0.85


def test_a_claim_is_worth_checking_and_a_greeting_is_not(model):
    claim = "The new vaccine has killed 4,000 people in 3 months, and 90% of doctors have refused it"
    assert score(model, "Good morning everyone, have a lovely day").checkworthy < 0.1
    assert score(model, claim).checkworthy > 0.4


@pytest.mark.parametrize(
    ("text", "stance"),
    [
        ("@a This is not true, the picture is fake", "deny"),
        ("@a Is this confirmed? Where is the source?", "query"),
        ("@a @b I hope you all get home soon", "comment"),
    ],
)
def test_only_a_reply_or_a_quote_has_a_stance(model, text, stance):
    assert {
        score(model, text, **{link: "2"}).stance for link in ("reply_to", "reply_to_post", "quote_of")
    } == {stance}
    assert score(model, text).stance is None


@pytest.mark.parametrize("lang", ["en", "en-GB", "EN_us", "und", None])
def test_english_is_scored_however_it_is_tagged(model, lang):
    assert score(model, RUMOUR, lang) == score(model, RUMOUR)


@pytest.mark.parametrize(
    ("text", "lang", "expected"),
    [
        (RUMOUR, "de", UNFAMILIAR),
        ("Según fuentes cercanas, todavía buscan a varias personas", None, UNFAMILIAR),
        ("駅の近くで火事があったらしい", "en", UNFAMILIAR),
        ("", "en", NO_WORDS),
        ("@someone #tag https://example.org/a 12:30 🙂", None, NO_WORDS),
    ],
)
def test_what_cannot_be_scored_has_a_reason(model, text, lang, expected):
    assert score(model, text, lang, reply_to="2") == (None, expected, None, None, None, expected)


def test_batch_mates_do_not_change_a_score(model):
    posts = [
        StoredPost("1", content=Content(text), lang=lang)
        for text in ("", RUMOUR, OPINION)
        for lang in ("fr", "en")
    ]
    assert text_rows(model, posts) == [text_rows(model, [post])[0] for post in posts]
    assert text_rows(model, []) == []


def test_names_and_repetition_do_not_move_a_score(model):
    first, second = (
        "Crowds gather in Paris #one @a https://a.org/1",
        "Crowds gather in Sydney #two @b.org b.org/2",
    )
    assert len({score(model, text).unconfirmed for text in (first, second, f"{first} " * 50)}) == 1
    assert score(model, f"{first} " * 2) == score(model, f"{first} " * 50)


PIECES = [
    "@ab",
    "@a_b",
    "#tag",
    "http://x.co/1",
    "HTTPS:",
    "don’t",
    "Reports",
    "SAY",
    "3.5",
    "…",
    "\xa0",
    " ",
    "é",
]


@pytest.mark.slow
@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join), min_size=1, max_size=4))
def test_a_batch_is_read_as_the_known_tokens_of_each_text(texts):
    vocabulary = sorted({token for text in texts for token in text_tokens(text)})[::2]
    reading = Featurizer(vocabulary)(texts)
    for at, text in enumerate(texts):
        read = {vocabulary[column] for column in reading.tokens[[at]].indices}
        assert read == set(text_tokens(text)).intersection(vocabulary)
        assert (reading.pairs[[at]] != Featurizer(vocabulary)([text]).pairs).nnz == 0


def test_a_mark_at_either_end_of_a_word_is_a_token_of_its_own():
    assert text_tokens("$AAPL (Up now, @a1 x.org/b) w.") == [
        *("$", "aapl", "<capitals>", "(", "up", "<capitalised>", "now", ","),
        *("<mention>", "<link>", "w", "."),
    ]


@pytest.mark.slow
def test_no_other_pair_gets_the_column_of_a_phrase():
    vocabulary = Vectors.shipped().words[:700]
    texts = [f"{first} ".join(["", *(f"{word} " for word in vocabulary)]) for first in vocabulary]
    shared, reserved = (Featurizer(vocabulary, phrases)(texts).pairs for phrases in ([], ["not true"]))
    (column,) = np.flatnonzero(Featurizer(vocabulary, ["not true"]).reserved_for)
    assert shared[:, [column]].nnz > 2
    assert {vocabulary[at] for at in reserved[:, [column]].nonzero()[0]} == {"not", "true"}


def test_length_alone_does_not_make_a_score_more_certain():
    vocabulary = Vectors.shipped().words[:1000]
    long, short = Featurizer(vocabulary)([" ".join(vocabulary), " ".join(vocabulary[:100])]).tokens.sum(
        axis=1
    )
    assert long == pytest.approx(short)


def test_the_word_cache_is_bounded(monkeypatch):
    monkeypatch.setattr("credstream.models.text.CACHED_WORDS", 5)
    read = Featurizer(text_tokens(RUMOUR))
    assert read([RUMOUR, OPINION, RUMOUR]).tokens[[2]].nnz == len(text_tokens(RUMOUR))
    assert len(read._codes) <= 5


def test_the_shipped_part_is_small_and_holds_single_words_only(part):
    assert sum(map(len, part.files.values())) < 4_500_000
    vocabulary = part.data(HEADS_FILE, Heads).vocabulary
    others = {token for token in vocabulary if not token.isalpha() and len(token) > 3}
    assert others == {"<link>", "<mention>", "<hashtag>", "<number>", "<capitals>", "<capitalised>"}


SPANISH = (
    "oficialmente confirmado",
    "supuestamente ocultan",
    "puente río mercado calle jardín escuela torre valle",
)
JAPANESE = ("公式に発表 確認された", "らしいよ 隠している", "橋 川 市場 駅前 朝 港 通り 学校")


def adapted(part, examples, lang):
    posts = [post(each.text.replace(" ", "") if lang == "ja" else each.text, lang) for each in examples]
    return adapt(TextLearner, part, posts, [each.trusted for each in examples]), posts


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cues", "lang", "untrusted", "trusted"),
    [
        (SPANISH, "es", "supuestamente cerca del río", "confirmado cerca del río"),
        (SPANISH, None, "supuestamente cerca del río", "confirmado cerca del río"),
        (JAPANESE, "ja", "市場の橋を隠している", "市場の橋が確認された"),
    ],
)
def test_labels_bring_a_text_trust_to_their_language_and_leave_the_others(
    part, model, cues, lang, untrusted, trusted
):
    adaptation, _ = adapted(part, made_up(*cues), lang)
    assert (adaptation.before, adaptation.after > 0.95) == (0.5, True)
    taught = TrustModel(adaptation.part)
    for tag in {lang or "es", None}:
        assert trust(taught, untrusted, tag) < 0.5 < trust(taught, trusted, tag)
    assert score(taught, trusted, lang)[1:] == (None, None, None, None, UNFAMILIAR)
    for text, tag in (RUMOUR, "en"), ("якобы мост", "ru"), ("якобы мост", None), ("@a https://a.org", lang):
        assert score(taught, text, tag) == score(model, text, tag)
    assert text_rows(taught, []) == []


@pytest.mark.slow
def test_an_adaptation_is_served_as_it_was_measured_and_holds_no_word(part):
    examples = made_up("quietly calmly", "loudly angrily")
    adaptation, posts = adapted(part, examples, "en")
    learner, everything = TextLearner(part, posts), np.arange(len(posts))
    measured = learner.predict(learner.fit(everything, labels_of(examples)), everything)
    assert [row[0] for row in text_rows(TrustModel(adaptation.part), posts)] == measured.round(4).tolist()
    assert b"loud" not in gzip.decompress(adaptation.part.files[ADAPTED_FILE])


def test_labels_on_posts_without_words_adapt_nothing(part):
    posts = [post(f"@a{number} {'#b' * number}") for number in range(40)]
    assert not adapt(TextLearner, part, posts, [True, False] * 20).is_adapted


def test_packed_vectors_keep_similar_words_close():
    vectors = Vectors.shipped()
    reportedly, allegedly, banana = vectors.table[
        [vectors.rows[w] for w in ("reportedly", "allegedly", "banana")]
    ]
    assert reportedly @ allegedly > 0.5 > reportedly @ banana


@pytest.mark.parametrize("word", ["http:", "HTTPS:", "www."])
def test_the_bare_start_of_a_link_is_a_link(word):
    assert text_tokens(f"see: {word} end.") == ["see", ":", "<link>", "end", "."]
