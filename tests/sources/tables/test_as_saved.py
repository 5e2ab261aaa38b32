"""Dates, counts and ids as spreadsheets and scripts leave them."""

import pytest

from credstream.core.fields import DAY, HOUR
from credstream.core.post import handle_id
from credstream.sources.formats.times import read_time
from credstream.sources.formats.values import BadRecord
from tests.made_up.archives import NOON, lines, table

from .made_up import row, snowflake

MIDNIGHT = NOON // DAY * DAY
FIRST_OF_SEPTEMBER, NINTH_OF_JANUARY = MIDNIGHT - 12 * DAY, MIDNIGHT - 248 * DAY


@pytest.mark.parametrize(
    ("text", "millis"),
    [
        ("Sun Sep 13 2020 12:26:40 GMT+0200", NOON - 2 * HOUR),
        ("Sun Sep 13 2020 12:26:40 GMT+0200 (Central European Summer Time)", NOON - 2 * HOUR),
        ("2020-09-13 12:26:40 UTC+2", NOON - 2 * HOUR),
        ("2020-09-13 12:26:40 UTC-03:30", NOON + 3.5 * HOUR),
        ("Sun Sep 13 05:26:40 PDT 2020", NOON),
        ("Sep 13, 2020 · 12:26 PM UTC", NOON - 40_000),
        ("September 13, 2020 at 12:26AM", NOON - 40_000 - 12 * HOUR),
        ("202009131226", NOON - 40_000),
        ("20200913122640", NOON),
        (20200913, MIDNIGHT),
    ],
)
def test_spellings_of_a_time(text, millis):
    assert read_time(text) == millis


@pytest.mark.parametrize("text", ["20-09-13 12:26", "01/02/2020", "2020091312"])
def test_a_time_with_two_meanings_is_refused(text):
    with pytest.raises(BadRecord, match="ambiguous"):
        read_time(text)


@pytest.mark.slow
@pytest.mark.parametrize("save", [table, lines])
@pytest.mark.parametrize(
    ("proof", "millis"), [("13/9/2020", FIRST_OF_SEPTEMBER), ("9/13/2020", NINTH_OF_JANUARY)]
)
@pytest.mark.parametrize("place", [0, 2500])
def test_one_date_anywhere_settles_the_order_of_its_column(read, save, proof, millis, place):
    rows = [row(number, date="1/9/2020") for number in range(2500)]
    rows.insert(place, row(date=proof))
    times = [post.created_at for post in read(save(*rows)).posts]
    assert (times.pop(place), times) == (MIDNIGHT, [millis] * 2500)


@pytest.mark.parametrize("others", [[], ["13/9/2020", "9/13/2020"]], ids=["open", "mixed"])
def test_an_unsettled_order_is_one_reason_that_names_the_column_and_the_option(read, others):
    content = table(*(row(date=date) for date in ["1/9/2020", "2/9/2020", *others]))
    first, second = read(content).reasons
    assert first == second
    assert "`date`" in first
    assert "--date-order" in first
    assert read(content, date_order="dmy").posts[0].created_at == FIRST_OF_SEPTEMBER


def test_an_unclear_optional_cell_costs_only_itself(read):
    reading = read(
        table(
            row(0, followers="7", user_created="1/2/2019", verified="true"),
            row(1, followers="many", user_created="3/4/2019", verified="false"),
        )
    )
    assert [(post.profile.followers, post.profile.created_at) for post in reading.posts] == [
        (7, None),
        (None, None),
    ]
    assert (
        "`followers`: the cell is not a whole number. Cells left unknown: 1, the first at" in reading.losses
    )
    assert "`user_created`: the order" in reading.losses


@pytest.mark.parametrize(
    ("cells", "settings", "counts"),
    [
        (["1.000", "1.520"], {}, [1000, 1520]),
        (["1,000", "2,500,000"], {}, [1000, 2_500_000]),
        (["1.000", "1520.000"], {}, [1, 1520]),
        (["1 520", "1.2K", "-1", "100+", "1e+05"], {}, [1520, 1200, None, 100, 100_000]),
        (["1.000", "48"], {}, [None, 48]),
        (["1.000", "48"], {"thousands": "."}, [1000, 48]),
        (["1.000", "48"], {"thousands": ","}, [1, 48]),
    ],
)
def test_thousands_are_decided_by_the_column(read, cells, settings, counts):
    reading = read(table(*(row(followers=cell) for cell in cells)), **settings)
    assert [post.profile.followers for post in reading.posts] == counts
    assert ("--thousands" in reading.losses) == (counts == [None, 48])


@pytest.mark.parametrize(
    "cells",
    [
        {"date": "2020-09-01 17:56:40"},
        {"date": "01/09/2020 12:26:40"},
        {"date": "2020-09-01"},
        {"date": "1 syyskuuta 2020, 14:26"},
        {"date": None},
        {"date": None, "created_at": "2011-01-01 10:00:00", "timestamp": "2020-09-01 12:26:40"},
    ],
)
def test_an_id_gives_the_time_that_a_date_leaves_open(read, cells):
    (post,) = read(table(row(id=snowflake(NOON - 12 * DAY), **cells))).posts
    assert post.created_at == NOON - 12 * DAY


@pytest.mark.parametrize(
    "date",
    [
        "44087.5185185",
        "44087,5185185",
        "dom., 13 de septiembre de 2020 a las 12:26:40",
        "Sonntag, 13. September 2020 um 12:26:40 Uhr",
        "13 sept. 2020 à 12:26:40",
        "13 Eylül 2020 12:26:40",
        "13 сентября 2020 г., 12:26:40",
        "2020年9月13日 12:26:40",
    ],
)
def test_day_numbers_and_months_in_other_languages(read, date):
    assert read(table(row(date=date))).posts[0].created_at == NOON


def test_the_unicode_form_of_a_name_does_not_change_its_id(read):
    one, other = read(table(row(0, username="Zoé Tide"), row(1, username="Zoe\u0301 Tide"))).posts
    assert one.author_id == other.author_id


def test_an_id_does_not_overrule_a_zone(read):
    (post,) = read(table(row(id=snowflake(), date="2020-09-13 12:26:40+02:00"))).posts
    assert post.created_at == NOON - 2 * HOUR


def test_a_day_a_time_and_a_zone_in_three_columns(read):
    assert read(table(row(date="2020-09-13", time="17:56:40", timezone="+0530"))).posts[0].created_at == NOON


IDS = [snowflake(NOON + 977 * number, serial=number + 1) for number in range(40)]
ROUNDINGS = {
    "Excel": lambda exact: f"{int(exact):.5E}",
    "zeros": lambda exact: exact[:15] + "0000",
    "grouped": lambda exact: f"{int(exact[:15]) * 10_000:,}",
    "JavaScript": lambda exact: f"{float(exact)!r}".replace(".", "").partition("e")[0].ljust(19, "0"),
    "pandas": lambda exact: str(int(float(exact))),
}


@pytest.mark.parametrize("how", ROUNDINGS)
@pytest.mark.parametrize(("heading", "form"), [("id_str", "{}"), ("where", "https://x.com/heron1/status/{}")])
def test_a_column_of_rounded_ids_is_repaired_from_another(read, how, heading, form):
    rows = [row(id=ROUNDINGS[how](exact), **{heading: form.format(exact)}) for exact in IDS]
    assert [post.id for post in read(table(*rows)).posts] == IDS


@pytest.mark.parametrize("how", ["Excel", "zeros", "grouped", "JavaScript"])
def test_rounded_ids_that_cannot_be_repaired_are_named(read, how):
    content = table(*(row(number, id=ROUNDINGS[how](exact)) for number, exact in enumerate(IDS)))
    reading = read(content)
    assert "`id` is not taken for post ids: they were rounded" in reading.shown
    assert reading.posts == read(content, columns={"id": ""}).posts
    assert len({post.id for post in reading.posts}) == len(IDS)


def test_ids_that_all_fit_in_floats_are_named(read):
    assert "`id` seem rounded" in read(table(*(row(id=ROUNDINGS["pandas"](each)) for each in IDS))).shown
    assert "rounded" not in read(table(*(row(id=each) for each in IDS))).shown


def test_a_rounded_account_id_gives_way_to_the_handle(read):
    (post,) = read(table(row(user_id="9.06E+17"))).posts
    assert post.author_id == handle_id("x", "heron1")


def test_printed_bytes_lists_and_dictionaries(read):
    joined = "datetime.datetime(2020, 9, 13, 12, 26, 40, tzinfo=datetime.timezone.utc)"
    user = f"{{'username': 'heron1', 'displayname': \"O'Heron\", 'verified': True, 'created': {joined}}}"
    (post,) = read(
        table(row(username=None, user=user, text=repr("Café".encode()), hashtags="['A' 'b']"))
    ).posts
    assert (post.text, post.hashtags) == ("Café", ("a", "b"))
    assert (post.profile.name, post.profile.verified, post.profile.created_at) == ("O'Heron", True, NOON)
