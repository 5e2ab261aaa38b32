"""Tables that have no ids, and whose rows may look alike. All rows are made up."""

import pytest


def table(*rows, author="username"):
    return "\n".join([f"date,{author},text", *rows]).encode()


def ids_of(reading):
    return [post.id for post in reading.posts]


@pytest.mark.parametrize("date", ["2023-09-08", "2023-09-08 00:00:00", "2023-09-08 10:15"])
def test_equal_rows_with_rough_times_are_as_many_posts_in_every_replay(read, date):
    row = f"{date},spammer,Buy PELLIN coin now"
    ids = ids_of(read(table(*[row] * 1050)))  # more than one batch
    assert len(set(ids)) == 1050
    assert ids_of(read(table("2023-09-07,ann,tea", *[row] * 50)))[1:] == ids[:50]


def test_rows_that_wait_for_the_order_of_day_and_month_are_numbered_once(read):
    rows = ["08/09/2023,spammer,Buy now"] * 1001 + ["28/09/2023,ann,tea"]
    plain = ["2023-09-08,spammer,Buy now"] * 1001 + ["2023-09-28,ann,tea"]
    assert ids_of(read(table(*rows))) == ids_of(read(table(*plain)))


def test_rows_that_agree_to_the_second_are_one_post(read):
    rows = ["2023-09-08 10:15:07,ann,tea", "2023-09-08 10:16:00,ann,more tea"]
    assert len(set(ids_of(read(table(*rows, *rows))))) == 2


@pytest.mark.parametrize("heading", ["username", "display_name"])
@pytest.mark.parametrize("name", ["[deleted]", "unknown", "Unknown User", "<removed>"])
def test_a_placeholder_is_no_account(read, heading, name):
    rows = [f"2023-09-08,{name},tea {n}" for n in range(3)]
    reading = read(table(*rows, "2023-09-08,ann,tea", author=heading))
    (post,) = reading.posts
    assert (post.profile.handle if heading == "username" else post.profile.name) == "ann"
    assert reading.reasons == [f"`{heading}`: the author is missing"] * 3


def test_an_account_may_really_be_called_unknown(read):
    reading = read(table("2023-09-08,555,unknown,tea", "2023-09-08,,@unknown,tea", author="user_id,username"))
    assert [post.profile.handle for post in reading.posts] == ["unknown", "unknown"]
