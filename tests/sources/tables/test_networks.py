"""Ids of any form, and tables from any network. All rows are made up."""

import pytest

from credstream.core.post import Mention, given_id
from tests.made_up.archives import ISO_NOON, NOON, lines, table

from .made_up import row, snowflake

ANN, BOB = "ypeBEsobvcr6wjGzmiPcTaeG7/gUfE5yuYB3ha/uSLs=", "PiPoFgA5WUoziU9lZOGxNIu9egCI1CxKy3PurtWcAJ0="


def test_hashed_accounts_keep_their_ids_beside_real_ones(read):
    def released(number, account, handle, mentions):
        return row(number, username=None, userid=account, user_screen_name=handle, user_mentions=mentions)

    reading = read(
        table(released(0, ANN, ANN, "[]"), released(1, BOB, BOB, [ANN]), released(2, 77, "heron1", "[]"))
    )
    assert [post.author_id for post in reading.posts] == [ANN, BOB, "77"]
    assert [post.profile and post.profile.handle for post in reading.posts] == [None, None, "heron1"]
    assert (reading.posts[1].mentions, reading.losses) == ((Mention(None, ANN),), "")


@pytest.mark.parametrize("form", ["{:x<32}", "u_{}", "пост:{}"])
def test_ids_of_any_form_are_given_back(read, form):
    post_id, author, original = (form.format(each) for each in "123")
    (post,) = read(table(row(id=post_id, user_id=author, repost_id=original))).posts
    assert list(map(given_id, (post.id, post.author_id, post.retweet_of))) == [post_id, author, original]
    assert post.network == "x"


def test_an_id_of_x_is_preferred_to_a_tools_own(read):
    assert read(table(row(id="a1b2", serial=snowflake()))).posts[0].id == snowflake()
    assert read(table(row(id="a1b2", url="https://x.com/heron1/status/9"))).posts[0].id == "9"


@pytest.mark.parametrize("save", [table, lines])
@pytest.mark.parametrize(
    ("network", "url"),
    [
        ("mastodon", "https://social.example/@heron1/500"),
        ("truthsocial", "https://truthsocial.com/@heron1/posts/500"),
        ("telegram", "https://t.me/heron1/500"),
        ("reddit", "https://www.reddit.com/r/tides/comments/500/high_tide/"),
        ("weibo", "https://weibo.com/6000000001/NsAbc"),
        ("forum.example", "https://forum.example/posts/500"),
    ],
)
def test_an_address_tells_the_network(read, save, network, url):
    (post,) = read(save(row(url=url))).posts
    (on_x,) = read(save(row())).posts
    assert (post.network, post.address, given_id(post.id), post.links) == (network, url, "500", ())
    assert post.id != on_x.id
    assert post.author_id != on_x.author_id


@pytest.mark.parametrize("url", ["https://news.example/ferry", "https://youtube.com/watch?v=aaaaaaaaaa1"])
def test_a_shared_link_does_not_tell_the_network(read, url):
    (post,) = read(table(row(text="Look https://t.co/a1", url=url))).posts
    assert (post.network, post.address, post.links) == ("x", None, (url,))


def test_equal_ids_and_handles_of_several_networks_stay_apart(read):
    posts = read(
        table(*(row(user_id=7, platform=each) for each in ("Twitter", "Reddit", "Truth Social")))
    ).posts
    posts += read(table(row(user_id=7)), network="My Forum").posts
    assert [post.network for post in posts] == ["x", "reddit", "truthsocial", "my-forum"]
    assert len({post.id for post in posts}) == len({post.author_id for post in posts}) == 4
    assert {(given_id(post.id), given_id(post.author_id)) for post in posts} == {("500", "7")}


@pytest.mark.parametrize("cells", [{}, {"user_id": 1}])
def test_namesakes_on_two_servers_stay_apart(read, cells):
    rows = [row(n, url=f"https://{host}.example/@heron1/{500 + n}", **cells) for n, host in enumerate("aba")]
    first, other, same = read(table(*rows)).posts
    assert first.author_id == same.author_id != other.author_id


def test_each_channel_of_telegram_numbers_its_own_messages(read):
    def message(channel, number, answers=""):
        return {
            "channel": channel,
            "id": number,
            "date": ISO_NOON,
            "message": channel,
            "reply_to_msg_id": answers,
        }

    first, other, answer = read(
        table(message("tides", 1), message("ferries", 1), message("tides", 2, 1))
    ).posts
    assert (first.network, first.profile.handle, given_id(other.id)) == ("telegram", "tides", "1")
    assert answer.reply_to_post == first.id != other.id


def test_html_becomes_text_but_not_on_x(read):
    html = '<p>Ebb &amp; <a href="https://s.example/tags/tide">#<span>tide</span></a></p>'
    html += '<p><a href="https://n.example/a">here</a></p>'
    (post,) = read(table(row(text=html, url="https://s.example/@heron1/500"))).posts
    assert (post.text, post.links, post.hashtags) == (
        "Ebb & #tide\n\nhere",
        ("https://n.example/a",),
        ("tide",),
    )
    assert read(table(row(text="Type <br> there"))).posts[0].text == "Type <br> there"


def test_a_table_of_shared_objects(read):
    def shared(what):
        cells = {"account_id": "ann.example.social", "content_id": "3kaaaaaaaaa2a", "object_id": what}
        return read(table(cells | {"timestamp_share": NOON // 1000})).posts[0]

    post = shared("High tide")
    assert (post.network, post.text, post.created_at) == ("bluesky", "High tide", NOON)
    assert shared("https://news.example/a").links == ("https://news.example/a",)
    assert given_id(shared("3kbbbbbbbbb2b").retweet_of) == "3kbbbbbbbbb2b"


@pytest.mark.parametrize("cell", ["#DIV/0!", "about 502"])
def test_a_damaged_id_among_numbers_is_not_taken_for_a_text_id(read, cell):
    assert read(table(row(0), row(1), row(2, id=cell))).reasons == ["`id`: the cell is not an id"]


def test_only_the_ids_of_x_stand_in_for_a_date(read):
    assert "no date" in read(table(row(id=4968000000000001, date=None)), network="weibo").refusal


def test_comments_do_not_take_the_id_of_their_thread(read):
    def comments(thread):
        url = f"https://www.reddit.com/r/tides/comments/{thread}/high_tide/"
        return [
            row(id=None, text=None, url=url, username=f"heron{at}", comment=f"On {thread}", comment_id=place)
            for at, place in enumerate(["1", "1_1", "2"])
        ]

    posts = read(table(*comments("9ka1hp"))).posts + read(table(*comments("9kb2hq"))).posts
    assert len({post.id for post in posts}) == 6
    assert [post.reply_to_post for post in posts] == ["reddit:9ka1hp"] * 3 + ["reddit:9kb2hq"] * 3
    assert {(post.network, post.address) for post in posts} == {("reddit", None)}


def test_comments_do_not_take_the_author_of_their_video(read):
    url = "https://www.tiktok.com/@harbour/video/6871947673600000001"
    rows = [row(at, id=None, username=None, cid=500 + at, uid=70 + at, videoWebUrl=url) for at in range(3)]
    posts = read(table(*rows)).posts
    assert [(post.id, post.profile) for post in posts] == [(f"tiktok:50{at}", None) for at in range(3)]


def test_a_reddit_post_does_not_link_to_itself(read):
    urls = ["https://news.example/ferry", "https://www.reddit.com/r/tides/comments/9ka1/high_tide/"]
    rows = [row(id=f"9ka{at}", subreddit="tides", url=url) for at, url in enumerate(urls)]
    found = [(post.links, post.address) for post in read(table(*rows)).posts]
    assert found == [((urls[0],), None), ((), urls[1])]


def test_the_user_is_told_when_x_is_only_assumed(read):
    assert "stored as X's" in read(table(row())).shown
    assert "stored as X's" not in read(table(row(id=snowflake()))).shown
    assert "stored as X's" not in read(table(row()), network="x").shown


@pytest.mark.parametrize("heading", ["user_hash", "hashed_user_id", "author_id_anonymized"])
def test_a_heading_may_say_that_its_ids_are_hashed(read, heading):
    assert read(table(row(username=None, **{heading: ANN}))).posts[0].author_id == ANN


def test_comments_do_not_take_the_title_of_their_video(read):
    video = {"title": "The last ferry", "pageUrl": "https://www.youtube.com/watch?v=a1b2C3d4e5F"}
    posts = read(table(*(row(at, **video) for at in range(3)))).posts
    assert [(post.network, post.text) for post in posts] == [("youtube", f"Tide {at}") for at in range(3)]
