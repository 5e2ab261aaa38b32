"""Which column is read as what, and what a table may lack."""

import pytest

from credstream.core.errors import CredstreamError
from credstream.core.merging import original_id
from credstream.core.post import DERIVED, UNKNOWN_POST, Mention, handle_id
from credstream.sources.archives import TableSettings
from tests.made_up.archives import ISO_NOON, NOON, lines, table

from .made_up import row, snowflake


def test_the_mapping_and_the_unused_columns_are_shown(read):
    shown = read(table(row(Likes=3, mood="calm"))).shown
    assert "read:   id, text, created_at=date, handle=username, like_count=Likes\n  unused: mood" in shown


def test_the_user_corrects_a_column_by_name_or_number(read):
    content = table(row(said="Ebb", n=7, likes=3))
    (post,) = read(content, columns={"text": "Said", "followers": "6", "like_count": ""}).posts
    assert (post.text, post.profile.followers, post.like_count) == ("Ebb", 7, None)
    assert "without the column `sayd`" in read(content, columns={"followers": "sayd"}).refusal


@pytest.mark.parametrize(
    "settings", [{"columns": {"txet": "a"}}, {"date_order": "dym"}, {"thousands": "k"}, {"encoding": "hex"}]
)
def test_a_wrong_setting_is_an_error(settings):
    with pytest.raises(CredstreamError):
        TableSettings(**settings)


def test_without_headings_the_values_decide(read):
    ids = [snowflake(serial=number + 1) for number in range(12)]
    rows = [f"4,{each},{ISO_NOON},NO_QUERY,heron{at},High tide {at}\n" for at, each in enumerate(ids)]
    posts = read("".join(rows).encode()).posts
    assert [(post.id, post.profile.handle, post.text) for post in posts] == [
        (each, f"heron{at}", f"High tide {at}") for at, each in enumerate(ids)
    ]


def test_a_social_listening_export(read):
    cells = {
        "Twitter Followers": 12,
        "Twitter Tweets": 30,
        "Twitter Author ID": 77,
        "Twitter Retweet of": "http://twitter.com/heron2/statuses/9",
    }
    reading = read(table(row(text="RT @heron2: Ebb", **cells)))
    (post,) = reading.posts
    assert (post.profile.followers, post.profile.statuses, post.author_id) == (12, 30, "77")
    assert post.retweet_of == "9"
    assert "matched by the name and text" not in reading.shown


@pytest.mark.parametrize(
    "header",
    [
        "Konto;Datum;Beitrag;Follower;Gefällt mir",
        "Autor;Fecha de publicación;Mensaje;Seguidores;Me gusta",
        "user.name;posted.at;body;n.followers;n.likes",
    ],
)
def test_a_hand_kept_table_without_ids(read, header):
    (post,) = read(f"Made up;;\n\n{header}\n@heron1;{ISO_NOON};High tide;12;3\n".encode()).posts
    assert (post.profile.handle, post.created_at, post.text) == ("heron1", NOON, "High tide")
    assert (post.profile.followers, post.like_count) == (12, 3)


def test_a_refusal_shows_the_headings_as_they_can_be_typed(read):
    refusal = read("a,b,c,d,e,f,Kdo,Příspěvek\n1,2,3,4,5,6,Ana,Ahoj\n".encode()).refusal
    assert "Kdo, Příspěvek" in refusal
    assert "--column text=NAME" in refusal


def test_the_user_is_told_why_results_will_be_empty(read):
    assert "matched by the name and text" in read(table(row(text="RT @heron2: Ebb"))).shown
    assert "--column friends=NAME" in read(table(row(followers=12))).shown
    assert "no time of day" in read(table(row(date="2020-09-13"))).shown
    for date in ISO_NOON, NOON // 1000:
        assert "`groups`" not in read(table(row(date=date))).shown


def test_headings_in_another_language(read):
    cells = {"номер": snowflake(), "когда": ISO_NOON, "кто": "@heron1", "что": "High tide", "где": "bay"}
    (post,) = read(table(cells)).posts
    assert (post.id, post.created_at, post.profile.handle, post.text) == (
        snowflake(),
        NOON,
        "heron1",
        "High tide",
    )


@pytest.mark.parametrize("save", [table, lines])
@pytest.mark.parametrize(
    "cells",
    [
        {"id": snowflake(), "screen_name": "heron1", "created_at": ISO_NOON, "description": "I watch tides"},
        {"id": 7, "date": ISO_NOON, "name": "Ana", "status": "sent", "comment": "Left at the door"},
        {"id": snowflake(), "label": "true"},
        {"text": "High tide", "label": "calm"},
        {"date": ISO_NOON, "user": "heron1", "tweets": 12},
    ],
)
def test_a_table_without_posts_is_refused(read, save, cells):
    reading = read(save(cells, cells))
    assert reading.items == []
    assert "no posts: it appears to be" in reading.refusal


def test_a_table_without_authors_needs_one_named(read):
    content = table(row(username=None))
    assert "--author HANDLE" in read(content).refusal
    assert read(content, author="@Heron1").posts[0].author_id == handle_id("x", "heron1")


def test_a_heading_that_comes_twice_is_not_guessed(read):
    content = f"id,user,date,text,id\n5,heron1,{ISO_NOON},Tide,6\n".encode()
    assert "`id` twice" in read(content).refusal
    assert read(content, columns={"id": "5"}).posts[0].id == "6"


@pytest.mark.parametrize("ids", [[0, 1, 2], [77, 77, 88]], ids=["row numbers", "accounts"])
def test_an_id_that_would_merge_posts_is_not_used(read, ids):
    reading = read(table(*(row(number, id=each) for number, each in enumerate(ids))))
    assert len({post.id for post in reading.posts if post.id.startswith(DERIVED)}) == 3
    assert "`id` is not taken for post ids" in reading.shown


@pytest.mark.parametrize("heading", ["user_location", "user_created"])
def test_namesakes_stay_apart(read, heading):
    facts = ("Bay", "Quay", "Bay")
    first, other, same = read(table(*(row(username="Ana Tide", **{heading: each}) for each in facts))).posts
    assert first.author_id == same.author_id != other.author_id


def test_a_retweet_without_its_original(read):
    marked, flagged = read(
        table(
            row(0, text="RT @heron2: Ebb @heron3", is_retweet=False, retweets=12, likes=3),
            row(1, text="Ebb @heron3", is_retweet=True, retweets=12, likes=3),
        )
    ).posts
    assert (marked.retweet_of, flagged.retweet_of) == (original_id("heron2", "Ebb @heron3"), UNKNOWN_POST)
    assert {(each.retweet_count, each.like_count) for each in (marked, flagged)} == {(None, None)}
    assert (marked.text, marked.mentions[0]) == ("RT @heron2: Ebb @heron3", Mention("heron2"))
    assert flagged.mentions == ()


@pytest.mark.parametrize("save", [table, lines])
def test_a_column_that_fills_late_is_read(read, save):
    original = {"id": 9, "text": "Ebb", "created_at": ISO_NOON, "user": {"id": 2, "screen_name": "heron2"}}
    late = row(1200, retweeted_status=original, followers=7)
    last = read(save(*map(row, range(1200)), late)).items[-1]
    assert (last.post.retweet_of, last.post.profile.followers, last.embedded[0].author_id) == ("9", 7, "2")


LINK = "https://news.example/ferry"


@pytest.mark.parametrize(
    "cells",
    [
        {"URLs in Tweet": LINK},
        {"anything": f'[{{"expanded_url": "{LINK}", "url": "https://t.co/a1"}}]'},
        {"urls/0/url": "https://t.co/a1", "urls/0/expanded_url": LINK, "urls/1/expanded_url": ""},
        {"URLS/0/URL": "https://t.co/a1", "URLS/0/Expanded Url": LINK},
        {"link_1": "", "link_2": LINK},
        {"urls": "https://t.co/a1", "resolved": LINK},
        {"avatar": "https://pictures.example/heron", "photo": "https://pictures.example/a.jpg", "to": LINK},
    ],
)
def test_links_are_found_by_their_values(read, cells):
    assert read(table(row(text="Ferry https://t.co/a1", **cells))).posts[0].links == (LINK,)


def test_numbered_columns_are_one_list(read):
    cells = {"hashtags.0": "Tide", "hashtags.1": "ebb", "mentions[0].username": "ann", "mentions[0].id": 7}
    (post,) = read(table(row(**cells))).posts
    assert (post.hashtags, post.mentions) == (("tide", "ebb"), (Mention("ann", "7"),))


def test_long_headings_are_known_by_their_telling_words(read):
    cells = {
        "source_extended_attributes.twitter_followers": 30,
        "extra_author_attributes.id": "tw:77",
        "extra_author_attributes.name": "Heron",
        "extra_author_attributes.short_name": "heron1",
        "parent_url": "http://twitter.com/heron2/status/9",
    }
    (post,) = read(table(row(username=None, text="RT @heron2: Ebb", **cells))).posts
    assert (post.author_id, post.retweet_of) == ("77", "9")
    assert (post.profile.handle, post.profile.name, post.profile.followers) == ("heron1", "Heron", 30)


def test_a_running_number_is_not_the_accounts_posts(read):
    posts = read(table(*(row(number, Tweet_count=number + 1) for number in range(3)))).posts
    assert [post.profile.statuses for post in posts] == [None] * 3


def test_a_whole_time_is_preferred_to_a_day(read):
    assert read(table(row(date="2020-09-13", timestamp=ISO_NOON))).posts[0].created_at == NOON


def test_a_hashed_account_id_tells_namesakes_apart(read):
    first, other = read(table(*(row(username="Ana Tide", userid=each * 40) for each in "ab"))).posts
    assert first.author_id != other.author_id
    assert first.profile.name == "Ana Tide"
