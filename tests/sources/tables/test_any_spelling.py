"""The same posts are parsed alike, and so give the same store, however their table is written."""

import io
from datetime import timedelta, timezone

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from credstream.core.fields import to_datetime
from credstream.core.post import Post, Profile
from credstream.sources.archives import read_bytes
from tests.made_up.archives import NOON, lines, table

from .made_up import row, snowflake

HEADINGS = {
    "id": ["id", "tweet_id", "status_id", "id_str", "post_id"],
    "author_id": ["user_id", "author_id", "user_id_str", "from_user_id"],
    "handle": ["screen_name", "username", "user_screen_name", "handle", "author"],
    "created_at": ["created_at", "date", "timestamp", "tweet_created_at", "posted_at"],
    "text": ["text", "full_text", "tweet", "content", "tweet_text"],
    "followers": ["followers", "followers_count", "user_followers", "number_of_followers"],
    "retweet_count": ["retweets", "retweet_count", "num_retweets", "repost_count"],
}
STYLES = [
    str,
    str.upper,
    lambda name: name.replace("_", " ").title(),
    lambda name: name.title().replace("_", ""),
]
DATES = [
    lambda moment: moment.isoformat(),
    lambda moment: moment.astimezone(timezone(timedelta(hours=-7))).strftime("%a %b %d %Y %H:%M:%S GMT%z"),
    lambda moment: int(moment.timestamp()),
    lambda moment: int(moment.timestamp()) * 1000,
    *(
        lambda moment, form=form: moment.strftime(form)
        for form in (
            "%a %b %d %H:%M:%S %z %Y",
            "%d/%m/%Y %H:%M:%S",
            "%m/%d/%y %I:%M:%S %p",
            "%d.%m.%Y %H:%M:%S",
            "%Y/%m/%d %H:%M:%S",
            "%d %B %Y, %H:%M:%S",
        )
    ),
]
COUNTS = [int, float, "{:,}".format, lambda count: f"{count:,}".replace(",", ".")]


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for cells in rows:
            sheet.append(list(cells))
    book.save(out := io.BytesIO())
    return out.getvalue()


def parquet(*rows):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(list(rows)), out := io.BytesIO())
    return out.getvalue()


FILES = [
    *(lambda *rows, each=each: table(*rows, delimiter=each, lineterminator="\r\n") for each in ",;\t|"),
    lambda *rows: workbook([rows[0], *(each.values() for each in rows)]),
    lines,
    parquet,
]


def post(number, millis, account, text, followers, retweets):
    profile = Profile(millis, f"heron{account}", followers=followers)
    return Post(str(500 + number), str(account), millis, text, profile, retweet_count=retweets)


# The first settles the order of day and month, and the thousands separator.
PROOF = (NOON, 1, "High tide", 1520, 2500)
FACTS = st.tuples(
    st.integers(1_300_000_000, 1_700_000_000).map(lambda seconds: seconds * 1000),
    st.integers(1, 5),
    st.text("ab é🌊,;|\t\n\"'", max_size=12).map("Tide {}.".format),
    st.integers(0, 10**7) | st.just(1000),
    st.integers(0, 2000),
)


@pytest.mark.slow
@settings(
    max_examples=150, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(st.lists(FACTS, max_size=6).flatmap(lambda facts: st.permutations([PROOF, *facts])), st.data())
def test_however_it_is_written(read, facts, data):
    posts = [post(number, *each) for number, each in enumerate(facts)]
    style, date, count, save = (data.draw(st.sampled_from(each)) for each in (STYLES, DATES, COUNTS, FILES))
    fields = data.draw(st.permutations(list(HEADINGS)))
    headings = {name: style(data.draw(st.sampled_from(HEADINGS[name]))) for name in fields}

    def cells(post):
        values = {
            "handle": post.profile.handle,
            "created_at": date(to_datetime(post.created_at)),
            "followers": count(post.profile.followers),
            "retweet_count": count(post.retweet_count),
        }
        return {
            heading: values[name] if name in values else getattr(post, name)
            for name, heading in headings.items()
        }

    assert read(save(*map(cells, posts))).posts == posts


def test_each_sheet_of_a_workbook_is_a_table(read):
    good = row(id=snowflake(), date=to_datetime(NOON).replace(tzinfo=None))
    rounded = good | {"id": float(snowflake())}
    reading = read(workbook([["Notes"], ["None"]], [["Tides"], [], good, good.values(), rounded.values()]))
    assert [(post.id, post.created_at) for post in reading.posts] == [(snowflake(), NOON)]
    assert [(entry.origin[-7:], entry.line) for entry in reading.entries] == [("/Sheet2", 4), ("/Sheet2", 5)]
    assert [entry.item for entry in read_bytes(reading.entries[1].raw, "again")] == reading.items[1:]
    assert "Sheet1: no posts" in reading.refusal


def test_a_damaged_workbook_is_named(read):
    assert "the workbook is damaged" in read(b"\xd0\xcf\x11\xe0" + bytes(600)).refusal
