"""The clustering, on made-up texts."""

import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from credstream.core.arrays import keys_of
from credstream.core.stories.clustering import Clustering
from credstream.core.stories.members import ROW, Role
from credstream.core.stories.threads import gains_of, tops_of
from credstream.core.stories.words import signatures, words_of
from credstream.core.terms import fold
from credstream.core.topics import Matcher, Topic
from tests.made_up.stories import random_texts

_OWN_WORDS = random_texts(2200, words=4)[2000:]
"""None of them is in the other chatter of a test."""


def assign(clustering, texts, first_key=1, replies=0):
    keys, times = (
        np.arange(first_key, first_key + len(texts), dtype=np.uint64),
        np.zeros(len(texts), np.int64),
    )
    threads = times + 1 + replies
    clustering.count(times.repeat(threads))
    return clustering.assign(words_of(texts), [None] * len(texts), times, keys, threads).tolist()


def rewordings(count):
    """Each has the same five words, and four of its own."""
    return [f"mayor Quill bans Harbour bicycles {text}" for text in _OWN_WORDS[-count:]]


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize(
    ("claim", "reworded", "other"),
    [
        (
            "Mayor Quill bans bicycles from Harbour Bridge on Monday https://example.org/a",
            "@someone bicycles are forbidden on Harbour Bridge, says mayor Quill",
            "The mayor opens a bakery in the old station https://example.org/a",
        ),
        (
            "Мэр запретил велосипеды на портовом мосту с понедельника",
            "С понедельника велосипедам запретили ездить по мосту, сообщил мэр",
            "Мэр открыл пекарню в здании вокзала",
        ),
        (
            "市长宣布周一起海港大桥禁止自行车通行",
            "海港大桥周一起禁止自行车，市长刚刚宣布",
            "市长在旧车站开了一家面包店",
        ),
        ("นายกเทศมนตรีสั่งห้ามจักรยานบนสะพานท่าเรือ", "ด่วน ห้ามจักรยานบนสะพานท่าเรือแล้ว", "ร้านขนมปังเปิดใหม่ที่สถานีเก่า"),
    ],
)
def test_a_reworded_claim_joins_and_another_does_not(claim, reworded, other, together):
    clustering, texts = Clustering(), [claim, other, reworded]
    assign(clustering, random_texts(300), 100)
    if together:
        assert assign(clustering, texts) == [1, 2, 1]
    else:
        assert [assign(clustering, [text], key)[0] for key, text in enumerate(texts, 1)] == [1, 2, 1]


def test_texts_that_claim_nothing_stay_apart():
    texts = [
        "good morning",
        "I really love you so much",
        "https://example.org/a/long/path @a @b @c",
        "",
        "🙂",
    ] * 3
    assert assign(Clustering(), texts) == list(range(1, 16))


def test_the_words_of_the_subject_make_no_story():
    labels = assign(Clustering(), [f"volcano eruption island {text}" for text in random_texts(400, words=4)])
    assert len(set(labels)) == 400


@pytest.mark.parametrize("batch", [1000, 50])
def test_a_claim_that_is_a_tenth_of_a_mixed_stream_is_one_story(batch):
    clustering, claims = Clustering(), rewordings(100)
    texts = random.Random(0).sample(claims + random_texts(900), 1000)
    labels = [
        each for at in range(0, 1000, batch) for each in assign(clustering, texts[at : at + batch], at + 1)
    ]
    [(story, size)] = Counter(labels).most_common(1)
    assert size >= 95
    assert {text for text, label in zip(texts, labels, strict=True) if label == story} <= set(claims)


def test_two_claims_with_half_their_words_in_common_stay_apart():
    deeds = ["bans bicycles", "sells ferries"] * 61
    claims = [f"Quill Harbour {deed} {own}" for deed, own in zip(deeds, _OWN_WORDS, strict=False)]
    texts = random.Random(0).sample(claims + random_texts(1000), 1122)
    labels = dict(zip(texts, assign(Clustering(), texts), strict=True))
    bans, sales = ({labels[text] for text in claims[first::2]} for first in (0, 1))
    assert len(bans) == len(sales) == 1
    assert bans != sales


@pytest.mark.parametrize("replies", [0, 9])
def test_on_one_subject_only_copies_make_a_story_of_over_a_twentieth(replies):
    def largest(claims):
        texts = [f"volcano {text}" for text in claims + random_texts(900)]
        threads = np.repeat([replies, 0], [100, 900])
        sizes = Counter(np.repeat(assign(Clustering(), texts, replies=threads), threads + 1))
        return max(sizes.values()) / sizes.total()

    assert 0.02 < largest(rewordings(100)) <= 0.05
    assert largest(rewordings(1) * 100) >= 0.1


def test_replies_that_come_later_fill_a_story():
    clustering, claims = Clustering(), rewordings(12)
    story = assign(clustering, claims[:10] + random_texts(300))[0]
    assert assign(clustering, claims[10:11], 500) == [story]
    clustering.grow(np.uint64([999, story]), np.array([1, 300]))
    assert assign(clustering, [f"{claims[11]} {random_texts(400)[-1]}"], 501) == [501]


def test_a_stream_of_nothing_but_copies_is_one_story():
    clustering = Clustering()
    assert {label for n in range(1, 400, 10) for label in assign(clustering, rewordings(1) * 10, n)} == {1}


def test_a_burst_of_copies_is_one_story_even_when_the_memory_is_full():
    clustering = Clustering(capacity=1024)
    for start in range(0, 2000, 500):
        assign(clustering, random_texts(start + 500)[start:], start + 1)
    assert set(assign(clustering, rewordings(1) * 600, 5000)) == {5000}


def test_a_story_outlasts_the_chatter_that_fills_the_memory():
    clustering, claim = Clustering(capacity=1024), "Mayor Quill bans bicycles from Harbour Bridge"
    noise = random_texts(3000)
    for start in range(0, 3000, 200):
        assert assign(clustering, [claim, *noise[start : start + 200]], start + 1)[0] == 1
    assert assign(clustering, noise[:1], 9000) == [9000]


@given(st.text("aB1_ #$@:/.é市长ーาhtp", max_size=24), st.integers(0, 23), st.integers(1, 12))
def test_a_signature_never_hides_a_match(text, start, length):
    if (phrase := fold(text[start : start + length])) and Matcher([Topic("t", (phrase,))])(text):
        whole, part = signatures(words_of([text, phrase]))
        assert (whole & part == part).all()


def test_a_key_is_fixed_and_does_not_depend_on_the_other_ids():
    assert keys_of(["", "20", "at://did:plc:made-up/app.bsky.feed.post/1"]).tolist()[:2] == [
        0,
        0x3E809B26196F49DD,
    ]
    assert keys_of(["20"]).tolist() == [0x3E809B26196F49DD]


def test_a_thread_of_any_depth_has_one_root_and_a_cycle_has_none():
    rows = np.zeros(103, ROW)
    rows["key"], rows["parent"] = range(1, 104), [*range(100), 102, 103, 101]
    order = random.Random(0).sample(range(103), 103)
    rows = rows[order]
    tops = dict(zip(rows["key"].tolist(), rows["key"][tops_of(rows, np.arange(103))].tolist(), strict=True))
    assert tops == dict.fromkeys(range(1, 101), 1) | {101: 101, 102: 102, 103: 103}


def test_a_thread_gains_its_new_posts_and_those_that_waited_but_no_retweet():
    rows, new = np.zeros(7, ROW), np.arange(4)
    rows["key"], rows["parent"] = range(1, 8), [0, 1, 1, 5, 0, 2, 9]
    rows["role"][2], rows["awaits"][5:] = Role.RETWEET, [2, 9]
    assert gains_of(rows, new, tops_of(rows, new)).tolist() == [3, 0, 0, 0, 1, 0, 0]
