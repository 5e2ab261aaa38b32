"""Tables of known tools, in the dialects and encodings that people save them in."""

import codecs
import csv
import json
from datetime import UTC, datetime

import pyarrow
import pyarrow.parquet
import pytest

from credstream.core.post import Mention, Profile
from credstream.sources.archives import Archives, read_bytes
from tests.made_up.archives import FIRST_ID, ISO_NOON, NOON, lines, numbers, rtweet_row, table

ROWS = [rtweet_row(number) for number in range(3)]
CLEAN = table(*ROWS)
HEADER, BODY = CLEAN.split(b"\n", 1)
SAVED = {
    "BOM": codecs.BOM_UTF8 + CLEAN,
    "CRLF": table(*ROWS, lineterminator="\r\n"),
    "CR": table(*ROWS, lineterminator="\r"),
    "UTF-16": CLEAN.decode().encode("utf-16"),
    "semicolons": table(*ROWS, delimiter=";"),
    "tabs": table(*ROWS, delimiter="\t"),
    "all quoted": table(*ROWS, quoting=csv.QUOTE_ALL),
    "spaces after commas": CLEAN.replace(b",", b", ").replace(b", \n", b",\n"),
    "header case": HEADER.replace(b"_", b" ").title() + b"\n" + BODY,
    "title rows": b"Tides, September 2020\n\nsep=,\n" + CLEAN,
    "blank rows": HEADER + b"\n\n,,,,,,,,\n" + BODY + b"\n \n",
    "no final newline": CLEAN.rstrip(),
    "joined files": table(ROWS[0]) + table(*ROWS[1:]),
    "row names and bare ids": table(*({"": "1"} | row | {"user_id": "1"} for row in ROWS)),
    "a last column without a heading": table(*(row | {"": "1"} for row in ROWS)),
    "counts as pandas writes them": table(*(row | {"followers_count": "1200.0"} for row in ROWS)),
}


@pytest.mark.parametrize("name", SAVED)
def test_however_it_is_saved_it_reads_the_same(read, name):
    assert numbers(read(CLEAN)) == [0, 1, 2]
    assert read(SAVED[name]) == read(CLEAN)


@pytest.mark.parametrize(
    "date",
    [
        "2020-09-13T14:26:40+02:00",
        "13/09/2020 12:26:40",
        "9/13/2020 12:26:40 PM",
        "2020/09/13 12:26:40 UTC",
        "1600000000",
    ],
)
def test_other_spellings_of_a_date(read, date):
    assert read(table(rtweet_row(created_at=date)))[0].post.created_at == NOON


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"created_at": "01/02/2020 12:00"}, "ambiguous"),
        ({"created_at": "12:26"}, "ambiguous"),
        ({"created_at": "13 Sep 2020 12:26 CST"}, "cannot be read"),
        ({"status_id": "1.305E+18"}, "spreadsheets"),
    ],
)
def test_a_doubtful_cell_is_refused_with_its_cause(archive, cells, cause):
    good, bad = archive(table(ROWS[0], rtweet_row(1, **cells)))
    assert (good.line, bad.line) == (2, 4)
    assert cause in bad.item.reason
    assert [entry.item for entry in read_bytes(bad.raw, "again")] == [bad.item]


def test_a_file_of_rounded_ids_is_never_merged_into_one_post(archive):
    archives = archive(table(*[rtweet_row(number, status_id="1.305E+18") for number in range(3)]))
    assert len({entry.item.post.id for entry in archives}) == 3


@pytest.mark.parametrize(
    ("encoding", "text"), [("cp1252", "Café, £5, it’s late…"), ("cp1251", "Сегодня вечером большой прилив")]
)
def test_the_encodings_of_excel(read, encoding, text):
    rows = [*[rtweet_row(text="Tide")] * 2000, rtweet_row(1, text=text)]
    assert read(table(*rows).decode().encode(encoding))[-1].post.text == text


def test_a_bad_byte_in_utf8_costs_only_its_character(archive):
    archives = archive(CLEAN.replace(b"Tide 1", b"Tide \xff"))
    assert [entry.item.post.text[:6] for entry in archives] == ["Tide 0", "Tide \ufffd", "Tide 2"]
    assert "Such rows: 1, the first at" in archives.losses()[0]


def test_quotation_marks_between_tabs_may_be_plain_text(read):
    content = table(rtweet_row(text="Tide"), delimiter="\t").replace(b"Tide", b'"High" tide')
    assert read(content)[0].post.text == '"High" tide'


def test_a_separator_without_quotes_does_not_cut_a_text(read):
    (item,) = read(f"user,date,text,,,\nheron1,{ISO_NOON},High tide, and rising,,\n".encode())
    assert "more cells than the header" in item.reason


def test_an_open_quote_does_not_swallow_the_rows_after_it(read):
    content = table(*(rtweet_row(number, text=f"Tide {number}") for number in range(4)))
    assert numbers(read(content.replace(b"Tide 1", b'"Tide 1'))) == [0, None, 2, 3]


def test_a_cut_row_is_rejected(read):
    assert numbers(read(table(ROWS[0], rtweet_row(1, text="Tide"))[:-12])) == [0, None]


def test_escapes_and_missing_values_written_by_r_are_read(read):
    (item,) = read(table(rtweet_row(text="NA", hashtags="Caf<U+00E9> <U+0001F30A>", friends_count="NA")))
    assert (item.post.text, item.post.hashtags, item.post.profile.friends) == ("NA", ("café", "🌊"), None)


@pytest.mark.parametrize(
    "columns",
    [
        {
            "referenced_tweets.retweeted.id": "5",
            "entities.mentions": '["@heron2"]',
            "entities.hashtags": '["#Ebb"]',
        },
        {
            "referenced_tweets": json.dumps([{"type": "retweeted", "id": "5"}]),
            "entities.mentions": json.dumps([{"username": "heron2"}]),
            "entities.hashtags": json.dumps([{"tag": "Ebb"}]),
        },
    ],
)
def test_twarc_csv(read, columns):
    author = {
        "author.username": "heron1",
        "author.public_metrics.followers_count": "7",
        "author.verified": "True",
    }
    (item,) = read(
        table({"id": FIRST_ID, "author_id": 1, "created_at": ISO_NOON, "text": r"a\nb"} | author | columns)
    )
    post = item.post
    assert (post.text, post.retweet_of, post.mentions, post.hashtags) == (
        "a\nb",
        "5",
        (Mention("heron2"),),
        ("ebb",),
    )
    assert post.profile == Profile(NOON, "heron1", followers=7, verified=True)


def test_our_own_export_in_its_three_forms(read, tmp_path):
    shared = {"account_id": "1", "handle": "heron1", "created_at": ISO_NOON, "topics": ["sea", "moon"]}
    rows = [
        shared | {"post_id": "5", "text": "@heron2 &amp; #Ebb", "retweet_of": None, "retweet_count": 3},
        shared | {"post_id": "6", "text": None, "retweet_of": "5", "retweet_count": None},
    ]
    original, retweet = items = read(lines(*rows))
    assert (original.post.text, original.topics) == ("@heron2 &amp; #Ebb", ("sea", "moon"))
    assert (original.post.mentions, original.post.hashtags) == ((Mention("heron2"),), ("ebb",))
    assert (original.post.profile, retweet.post.retweet_of) == (Profile(NOON, "heron1"), "5")

    guarded = [row | {"topics": "sea|moon", "text": row["text"] and "'" + row["text"]} for row in rows]
    assert read(table(*guarded)) == items
    typed = [row | {"created_at": datetime.fromtimestamp(NOON / 1000, UTC)} for row in rows]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(typed), tmp_path / "export")
    assert [entry.item for entry in Archives([tmp_path / "export"])] == items


@pytest.mark.slow
def test_endless_blank_rows_are_refused_after_the_rows_before_them(read):
    *posts, refusal = read(CLEAN + b"\n" * 20_000_000)
    assert numbers(posts) == [0, 1, 2]
    assert "are blank" in refusal.reason
