"""The clustering and the joining of slices, on made-up texts."""

import random
from collections import Counter

import pyarrow as pa
import pytest

from credstream.consumers.analyses.stories import Stories
from credstream.core.fields import DAY
from credstream.core.stories.corrections import are_corrections
from credstream.core.stories.joining import Joiner, SliceTables
from credstream.core.stories.slices import find_stories
from tests.made_up.stories import BRIDGE, random_texts

_OWN_WORDS = random_texts(2200, words=4)[2000:]
"""None of them is in the other chatter of a test."""


def table_of(texts, first_key=1, step=1000, **given):
    """Posts by one author each, `step` milliseconds apart."""
    keys = range(first_key, first_key + len(texts))
    columns = dict.fromkeys(Stories.columns, pa.nulls(len(keys), pa.int64()))
    columns |= {"key": keys, "author": keys, "created_at": [step * key for key in keys], "text": texts}
    return pa.table(columns | {"reposts": [0] * len(keys), "top_level": [True] * len(keys)} | given)


def assign(texts, **given):
    return find_stories(table_of(texts, **given)).posts["part"].to_pylist()


def assign_in_slices(*slices):
    """Each post's story, for lists of texts that are a slice each."""
    found, first_key = [], 1
    for texts in slices:
        found.append(find_stories(table_of(texts, first_key)))
        first_key += len(texts)
    tables = [
        SliceTables(str(number), *(lambda table=table: table for table in each[:3]))
        for number, each in enumerate(found)
    ]
    moves = {row["part"]: row["story"] for row in Joiner().join(tables)[0].to_pylist()}
    return [moves.get(part, part) for each in found for part in each.posts["part"].to_pylist()]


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
    noise = random_texts(300)
    slices = [[claim, other, *noise, reworded]] if together else [[claim, other, *noise], [*noise, reworded]]
    stories = assign_in_slices(*slices)
    assert (stories[0], stories[1], stories[-1]) == (1, 2, 1)


def test_texts_that_claim_nothing_stay_apart():
    texts = [
        "good morning",
        "I really love you so much",
        "https://example.org/a/long/path pic.twitter.com/abcdef @a @b @c",
        "",
        "🙂",
        "#harbour #bridge #mayor",
    ] * 3
    assert assign(texts) == list(range(1, 19))


@pytest.mark.parametrize(
    "link",
    [
        "https://example.org/a",
        " https://example.org/economía/mañana-cierran-varias-oficinas",
        " example.org/world/europe/long-path-full-other-words...",
        "pic.twitter.com/abcdef",
        " http…",
    ],
)
def test_a_link_does_not_part_a_short_text_from_its_copy(link):
    assert assign_in_slices(["Vote by text"], [f"Vote by text{link}", "Vote by text"]) == [1, 1, 1]
    assert assign([f"Wow{link}", f"Sad{link}"]) == [1, 2]


def test_neither_the_subjects_words_nor_a_name_or_a_date_make_a_story():
    texts = [f"volcano eruption island {text}" for text in random_texts(400, words=4)]
    texts += [f"{text} Ana Maria Quill Lopez" for text in _OWN_WORDS[30:130]]
    texts += [f"{text} 2020-02-{day} 10:15:30" for day, text in enumerate(_OWN_WORDS[10:30], 10)]
    assert len(set(assign(texts))) == len(texts)


@pytest.mark.parametrize("size", [1000, 250])
def test_a_claim_that_is_a_twentieth_of_a_stream_is_one_story(size):
    claims = rewordings(50)
    texts = random.Random(0).sample(claims + random_texts(950), 1000)
    stories = assign_in_slices(*(texts[at : at + size] for at in range(0, 1000, size)))
    [(story, _)] = Counter(stories).most_common(1)
    assert {text for text, each in zip(texts, stories, strict=True) if each == story} == set(claims)


def test_two_claims_with_half_their_words_in_common_stay_apart():
    deeds = ["bans rented bicycles", "sells old ferries"] * 20
    claims = [f"Quill Harbour {deed} {own}" for deed, own in zip(deeds, _OWN_WORDS, strict=False)]
    texts = random.Random(0).sample(claims + random_texts(1000), 1040)
    stories = dict(zip(texts, assign(texts), strict=True))
    bans, sales = ({stories[text] for text in claims[first::2]} for first in (0, 1))
    assert len(bans) == len(sales) == 1
    assert bans != sales


def test_a_much_shared_story_keeps_only_what_is_like_its_headline():
    texts = [*rewordings(1), *(f"{text} mayor Quill Harbour" for text in _OWN_WORDS[:4]), *random_texts(300)]
    assert assign(texts)[:5] == [1] * 5
    assert assign(texts, retweet_count=[60] + [4] * 304)[:5] == [1, 2, 2, 2, 2]


def test_a_few_shared_words_do_not_join_two_texts_in_one_slice_or_across_two():
    one, other = (f"Quill Harbour bicycles {own} {own[::-1]}" for own in _OWN_WORDS[:2])
    assert assign([one, other, *random_texts(300)])[:2] == [1, 2]
    assert assign_in_slices([one], [other]) == [1, 2]


def test_a_much_shared_theme_is_not_one_claim():
    rng, words = random.Random(0), " ".join(_OWN_WORDS[100:102]).split()
    texts = [f"{' '.join(rng.sample(words, 5))} {own} {own[::-1]}" for own in _OWN_WORDS[:12]]
    texts += random_texts(300)
    assert len(set(assign(texts)[:12])) == 1
    assert len(set(assign(texts, retweet_count=[9] * 12 + [2] * 300)[:12])) > 1


def test_an_update_of_a_report_begins_a_new_story():
    def stories(updated):
        texts = [f"{text} {_OWN_WORDS[place % 10]}" for place, text in enumerate(rewordings(20))]
        for place in updated:
            texts[place] += " indefinitely"
        return assign(texts + random_texts(300))[:20]

    assert stories(range(10, 20)) == [1] * 10 + [11] * 10
    assert stories(range(5, 15)) == [1] * 20


def test_a_story_skips_slices_but_does_not_drift_through_them():
    noise = random_texts(900)
    stories = assign_in_slices([BRIDGE, *noise[:300]], noise[300:600], [*noise[600:], BRIDGE])
    assert stories[-1] == 1

    words = " ".join(_OWN_WORDS).split()
    stories = assign_in_slices(*([" ".join(words[at : at + 8])] for at in range(0, 24, 3)))
    assert stories[0] == stories[1] != stories[3]


def test_only_a_slow_mixed_stream_makes_a_story_of_a_loose_burst():
    rng, words = random.Random(0), " ".join(_OWN_WORDS[100:103]).split()
    burst = [f"{' '.join(rng.sample(words, 3))} {own} {own[::-1]}" for own in _OWN_WORDS[:30]]
    texts = burst + random_texts(600)
    assert len(set(assign(texts, step=DAY // 20)[:30])) <= 2
    assert len(set(assign([f"volcano {text}" for text in texts], step=DAY // 20)[:30])) > 10


def test_a_thread_of_any_depth_has_one_story_and_a_cycle_has_none():
    parents = pa.array([None, *range(1, 100), 102, 103, 101], pa.int64())
    assert assign([""] * 103, reply_to_post_key=parents) == [1] * 100 + [101, 102, 103]


def test_a_correction_is_told_from_an_insult_and_from_the_claim():
    corrections = [
        f"{BRIDGE}: this is false",
        "CORRECTION: the bridge stays open",
        "We withdraw our earlier report",
        "La policía desmiente el cierre del puente",
    ]
    others = [BRIDGE, "You are a liar", "fake news, you idiot", "A satirical weekly", "A false flag"]
    assert are_corrections(pa.array(corrections + others)).tolist() == [True] * 4 + [False] * 5
    assert assign([BRIDGE, corrections[0], BRIDGE]) == [1, 2, 1]
