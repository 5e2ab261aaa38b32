from itertools import pairwise

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from credstream.models.text import TAGS, Lemmatizer, Lexicon, Token, WordBatch, WordCache, words


@pytest.fixture(scope="module")
def lexicon():
    return Lexicon.shipped()


@pytest.fixture(scope="module")
def spelling():
    """With no lexicon, a token's lemma is its spelling."""
    return Lemmatizer(Lexicon({}, {}, frozenset()))


def test_words_get_their_lemma_and_part_of_speech(lexicon):
    assert Lemmatizer(lexicon).read("The children BOUGHT $12.50!") == [
        Token("the", "DET", is_stop=True),
        Token("child", "NOUN"),
        Token("buy", "VERB"),
        Token("$", "SYM"),
        Token("00.00", "NUM"),
        Token("!", "PUNCT"),
    ]


def test_links_mentions_and_hashtags_are_left_out(spelling):
    tokens = spelling.read("@madeup see:https://example.com/a #tag (@other) www.example.com ok")
    assert [token.lemma for token in tokens] == ["see", ":", "(", ")", "ok"]


@pytest.mark.parametrize(
    "text",
    [
        "don't (cats), (dogs), can't... it's they’re o'clock",
        'well-known and/or "quoted" “curly” a{b} {0} {{}} xxx-xxxx',
        "$aapl,$goog +0.00% wait...what?! e.g. u.s. café. naïve, :) 😀 a\u00a0b",
    ],
)
def test_tokens_are_split_as_spacy_splits_them(spelling, text):
    expected = [token.text for token in spacy.blank("en")(text) if not token.is_space]
    assert [token.lemma for token in spelling.read(text)] == expected


@given(st.text("abx'’.,-{}$( t😀é\u00a0", max_size=12))
def test_no_character_is_lost_or_added(spelling, text):
    assert "".join(token.lemma for token in spelling.read(text)) == "".join(text.split())


@given(st.text(st.characters()))
def test_any_text_is_read(spelling, text):
    assert all(token.tag in TAGS for token in spelling.read(text + "\ud800"))


def test_a_very_long_word_is_one_token(spelling):
    assert len(spelling.read("(" * 100_000)) == 1


def test_the_cache_is_bounded_and_asks_once_per_word(monkeypatch):
    monkeypatch.setattr("credstream.models.text.CACHED_WORDS", 3)
    asked = []
    cache = WordCache(lambda word: asked.append(word) or word.decode())
    assert [cache[word] for word in words("a a 1 2 b c d e")] == list("aa00bcde")
    assert asked.count(b"a") == asked.count(b"0") == 1
    assert len(cache) <= 3


@given(st.lists(st.text(st.sampled_from("aB1 \t\n\x1c\u00a0\u3000é😀\ud800"), max_size=9), max_size=6))
def test_a_batch_is_split_as_each_text_would_be_alone(texts):
    def split(batch):
        found = batch.distinct.take(batch.indexes).to_pylist()
        return [
            [word.encode() for word in found[start:end] if word] for start, end in pairwise(batch.offsets)
        ]

    assert split(WordBatch.of(texts)) == list(map(words, texts))
    verbatim = [[word.encode("utf-8", "replace") for word in text.split()] for text in texts]
    assert split(WordBatch.verbatim(texts)) == verbatim


def test_a_batch_replaces_each_word_by_its_codes():
    table = {b"one": np.int32([1]).tobytes(), b"two": np.int32([2, 2]).tobytes()}
    batch = WordBatch.without_punctuation(["One, other two!", "", "https://one.org/two @one", "two"])
    codes, offsets = batch.encode(table.get)
    assert codes.tolist() == [1, 2, 2, 2, 2]
    assert offsets.tolist() == [0, 3, 3, 3, 5]


def test_links_and_long_words_are_not_remembered():
    cache = WordCache(len)
    assert [cache[word] for word in (b"https://a.org", b"a" * 49, b"a")] == [len("https:"), 49, 1]
    assert list(cache) == [b"a"]


def test_the_shipped_lexicon_holds_plain_words_only(lexicon):
    assert len(lexicon.tags) > 30_000
    assert all(word.replace("'", "").replace("’", "").isalpha() for word in lexicon.tags)
