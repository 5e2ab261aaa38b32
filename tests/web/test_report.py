"""Reports, from the command line, Python and the page's button. Chromium opens each as a file."""

import asyncio
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

import credstream
from credstream.core.errors import CredstreamError
from credstream.core.items import ParsedPost
from credstream.core.post import Post, Profile
from credstream.queries.annotations import Change, annotate
from credstream.store.opening import open_store
from tests.made_up import web_corpus
from tests.made_up.campaigns import START, campaign
from tests.support.browser import card, names, stat, visit
from tests.support.pipeline import Pipeline

ADDRESSES = "(all) => all.map((each) => each.href)"
SHOWN = '</style></title><script>alert(1)</script><img src="//example.org/x"> &amp; "'
HOSTILE = f"\u2069\u202e{SHOWN}"
"""The first two characters would reverse the rest of a sentence, so a report drops them."""
ADVERT = "Cheap watches and handbags for sale today only"
GROWING = (
    "Pellin bridge collapsed near Underhay this morning",
    "twelve lorries stranded, police say",
    "mayor Vantry blames rusty cables",
    "sadly",
)


def show(page, html):
    """Opens a report without a server. The `page` fixture fails the test if it asks for anything."""
    assert not re.search(r"<(script|img|link|form|button|input|select)|url\(|@import", html)
    assert 'href="#' not in html and "Loading…" not in html and "undefined" not in html
    page.goto("about:blank")
    page.set_content(html)
    assert all(re.match("https?://", each) for each in page.locator("[href]").evaluate_all(ADDRESSES))
    assert not re.search(r"\u202e|\b(NaN|null|Your (note|title|verdict))\b|\[object", page.inner_text("body"))


def download(page):
    with page.expect_download() as saved:
        page.get_by_role("button", name="download the report").click()
    return saved.value.suggested_filename, saved.value.path().read_text()


def test_the_button_saves_what_the_page_shows(page, serve, web_store):
    site, shown = serve(web_store), ".stat, .post, .readout, .item .text, .cited li, td"
    story = site.get("/api/stories?search=pellin")["stories"][0]["story_id"]
    group = site.get("/api/groups")["groups"][0]["group_id"]
    for place, chart, finding in (
        (f"story/{story}", ".timeline i", "This story has 65 collected posts by 64 accounts"),
        (f"group/{group}", ".lanes circle", "4 accounts shared the same link"),
    ):
        visit(page, site, place)
        on_the_page = page.locator(shown).all_text_contents(), page.locator(chart).count()
        addresses = page.locator("a.outside").evaluate_all(ADDRESSES)
        name, html = download(page)
        assert name == f"report-{place.partition('/')[2]}.html"
        assert web_store not in html
        show(page, html)
        assert (page.locator(shown).all_text_contents(), page.locator(chart).count()) == on_the_page
        assert page.locator("a.outside").evaluate_all(ADDRESSES) == addresses != []
        expect(page.locator(".card").first).to_contain_text(finding)
        expect(card(page, "Caveats")).to_contain_text("They check no facts")
        expect(card(page, "Provenance")).to_contain_text(place.partition("/")[2])
    expect(card(page, "Caveats")).to_contain_text("That is no offence")

    visit(page, site, "topic/x/dam?since=2020-01-01T00:00:00Z&until=2020-01-01T00:02:00Z")
    show(page, download(page)[1])
    expect(page.locator("h1")).to_have_text("Posts on “dam” on X · 1 Jan 2020, 00:00–00:02")
    expect(stat(page, "Posts")).to_have_text("13")
    expect(card(page, "In short")).to_contain_text("It has 10 posts here, by 10 accounts")
    expect(card(page, "Provenance")).to_contain_text("credstream report --topic=dam --network=x --since=2020")
    expect(card(page, "Stories").locator(".size .value")).to_have_text(["10", "3"])
    assert max(each.bounding_box()["height"] for each in page.locator(".columns > i").all()) > 50


@pytest.fixture(scope="module")
def annotated(tmp_path_factory):
    """A store with markup wherever a stranger or the user can write, with its story and group."""

    def post(post_id, author, text, **more):
        profile = Profile(START, f"{author}{HOSTILE}", name=HOSTILE, description=HOSTILE)
        return ParsedPost(Post(post_id, author, START + int(post_id), text, profile, **more))

    links = {"address": "javascript:alert(1)", "links": ("javascript:alert(2)", 'https://a.example/"><b>')}
    posts = [post("1", "eve", f"The dam burst {HOSTILE}", retweet_count=5, **links)]
    posts += [post(f"1{n}", f"fan{n}", "", retweet_of="1") for n in range(3)]
    posts += [post(f"2{n}", f"seller{n}", ADVERT, retweet_count=99) for n in range(4)]
    # Each repeats the one before and adds to it, so the earliest has few of the headline's words.
    posts += [
        post(f"3{n}0000", f"witness{n}", ", ".join(GROWING[: n + 1]), retweet_count=n * n) for n in range(4)
    ]
    location = str(tmp_path_factory.mktemp("report") / "own.db")
    with open_store(location, create=True) as store:
        Pipeline(store).feed(*posts, *campaign("text")).settle()
        scores = credstream.read(location)
        story, advert = (scores.stories(search=word)["story_id"][0].as_py() for word in ("dam", "watches"))
        group = scores.groups()["group_id"][0].as_py()
        annotate(store, story, Change(title=HOSTILE, verdict="false", note=HOSTILE))
        annotate(store, group, Change(verdict="harmless", note=HOSTILE))
        annotate(store, advert, Change(hidden=True))
    scores.label("eve", "bot", HOSTILE)
    return location, story, group


def test_notes_are_shown_and_all_text_stays_text(page, command, tmp_path, annotated):
    store, story, group = annotated
    command("report", story, "-o", "story.html", "--store", store)
    show(page, (tmp_path / "story.html").read_text())
    expect(page.locator(".own-title, .own-note")).to_have_text(
        [f"Sender’s title {SHOWN}", f"Sender’s note {SHOWN}"]
    )
    expect(page.locator(".verdict")).to_have_text("Sender’s verdict: false")
    expect(card(page, "In short")).to_contain_text(f"is by @eve{SHOWN}, on")
    expect(card(page, "First post").locator(".text")).to_have_text(f"The dam burst {SHOWN}")

    scores = credstream.read(store)
    show(page, scores.report(group))
    expect(page.locator(".annotating")).to_have_text(f"Sender’s verdict: harmlessSender’s note {SHOWN}")

    show(page, scores.report(scores.stories(group=group)["story_id"][0].as_py()))
    expect(card(page, "In short")).to_contain_text("Accounts that often act together took part")

    show(page, scores.report("eve"))
    expect(page.locator("h1")).to_have_text(SHOWN)
    expect(page.locator(".heading")).to_contain_text(f"labelled botSender’s note: {SHOWN}")

    show(page, scores.report(search=f"unsaid {HOSTILE}"))
    expect(page.locator("h1")).to_contain_text(SHOWN)
    expect(page.locator("main")).to_contain_text("No stored post passes these filters.")


def test_an_overview_has_the_notes_and_no_hidden_story(page, annotated):
    html = credstream.read(annotated[0]).report()
    assert ADVERT not in html
    show(page, html)
    expect(card(page, "Stories")).to_contain_text(f"Sender’s note: {SHOWN}")
    expect(card(page, "Caveats")).to_contain_text("have hidden some stories")
    expect(card(page, "Caveats")).to_contain_text("added by the people who sent this")


def test_the_first_post_is_not_called_the_earliest_if_others_came_before(page, annotated):
    scores = credstream.read(annotated[0])
    show(page, scores.report(scores.stories(search="bridge")["story_id"][0].as_py()))
    expect(card(page, "In short")).to_contain_text("worded like the headline is by @witness1")
    expect(card(page, "In short")).to_contain_text("Posts in other words were matched to the story from")
    expect(card(page, "In short")).not_to_contain_text("act together")
    expect(card(page, "First post")).to_contain_text("Posts in other words begin on")
    expect(card(page, "Caveats")).not_to_contain_text("added by the people who sent this")
    assert page.locator("h1").bounding_box()["height"] < 60, "a quotation mark has a line of its own"


def test_a_report_replaces_no_store_and_a_failed_one_no_file(command, tmp_path, annotated):
    store, earlier = tmp_path / "store.html", tmp_path / "earlier.html"
    shutil.copy(annotated[0], store)
    earlier.write_text("an earlier report")
    before = {each: each.read_bytes() for each in tmp_path.iterdir()}
    assert "is a database" in command("report", "-o", store, "--store", annotated[0], status=1).stderr
    with pytest.raises(CredstreamError, match="the store itself"):
        credstream.read(annotated[0]).report(output=annotated[0])
    command("report", "eve", "--until", "2000-01-01", "-o", earlier, "--store", annotated[0], status=1)
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == before


def test_only_a_report_loads_the_javascript_engine():
    imports = "import sys, credstream.scores, credstream.daemon.cli.export, credstream.web.api"
    subprocess.run(
        [sys.executable, "-c", f"{imports}; assert 'py_mini_racer' not in sys.modules"], check=True
    )


def test_filters_apply_to_every_part_and_signed_in_only_accounts_stay_out(page, web_sqlite_store, tmp_path):
    scores = credstream.read(web_sqlite_store)

    async def in_a_notebook():
        return scores.report(search="pellin", output=tmp_path / "pellin.html")

    with ThreadPoolExecutor(1) as thread:  # Playwright has this thread's event loop.
        html = thread.submit(asyncio.run, in_a_notebook()).result()
    assert (tmp_path / "pellin.html").read_text() == html
    show(page, html)
    assert set(page.locator(".item .text").all_text_contents()) == {web_corpus.CLAIM, web_corpus.DENIAL}
    expect(card(page, "Possible corrections")).to_contain_text(web_corpus.DENIAL)
    expect(names(page).first).to_have_text("@made_up_50")
    show(page, scores.report("@made_up_1", topic="tea"))
    expect(page.locator("main")).to_contain_text("Its scores are for the topic “tea”.")
    sky = scores.report(network="bluesky")
    assert "wren.example" in sky and not re.search(r"\bshy", sky) and "my own sky" not in sky


@pytest.mark.parametrize(
    ("subject", "filters", "told"),
    [
        ("5000", {}, "is a post"),
        ("@nobody", {}, "no post by an account"),
        ("story-0000000000000001", {}, "No story"),
        (None, {"topic": "snow"}, "snow"),
        ("50", {"account": "49"}, "Name the account once"),
    ],
)
def test_what_cannot_be_reported_is_refused_and_nothing_is_written(
    web_sqlite_store, tmp_path, subject, filters, told
):
    with pytest.raises(CredstreamError, match=told):
        credstream.read(web_sqlite_store).report(subject, output=tmp_path / "none.html", **filters)
    assert not (tmp_path / "none.html").exists()
