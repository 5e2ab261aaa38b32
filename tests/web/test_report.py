"""Reports, from the command line, Python and the page's button. Chromium opens each as a file."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

import credstream
from credstream.core.errors import CredstreamError
from credstream.store.opening import open_store
from tests.made_up import small_corpus, web_corpus
from tests.support.browser import card, names, stat, visit

ADDRESSES = "(all) => all.map((each) => each.href)"
HOSTILE = '</style></title><script>alert(1)</script><img src="//example.org/x"> &amp; "'


def show(page, html):
    """Opens a report without a server. The `page` fixture fails the test if it asks for anything."""
    assert not re.search(r"<(script|img|link|form|button|input|select)|url\(|@import", html)
    assert 'href="#' not in html and "Loading…" not in html and "undefined" not in html
    page.goto("about:blank")
    page.set_content(html)


def download(page):
    with page.expect_download() as saved:
        page.get_by_role("button", name="download the report").click()
    return saved.value.suggested_filename, saved.value.path().read_text()


def test_the_button_saves_what_the_page_shows(page, serve, web_store):
    site, shown = serve(web_store), ".stat, .post, .readout, .item .text, .cited li, td"
    story = site.get("/api/stories?search=pellin")["stories"][0]["story_id"]
    group = site.get("/api/groups")["groups"][0]["group_id"]
    for place, chart in ((f"story/{story}", ".timeline i"), (f"group/{group}", ".lanes circle")):
        visit(page, site, place)
        on_the_page = page.locator(shown).all_text_contents(), page.locator(chart).count()
        addresses = page.locator("a.outside").evaluate_all(ADDRESSES)
        name, html = download(page)
        assert name == f"report-{place.partition('/')[2]}.html"
        assert web_store not in html
        show(page, html)
        assert (page.locator(shown).all_text_contents(), page.locator(chart).count()) == on_the_page
        assert page.locator("a.outside").evaluate_all(ADDRESSES) == addresses != []
        expect(card(page, "Caveats")).to_contain_text("They check no facts")
        expect(card(page, "Provenance")).to_contain_text(place.partition("/")[2])
    expect(card(page, "Caveats")).to_contain_text("That is no offence")

    visit(page, site, "topic/x/dam?since=2020-01-01T00:00:00Z&until=2020-01-01T00:02:00Z")
    show(page, download(page)[1])
    expect(page.locator("h1")).to_have_text("Posts on “dam” on X · 1 Jan 2020, 00:00–00:02")
    expect(stat(page, "Posts")).to_have_text("13")
    expect(card(page, "Stories").locator(".size .value")).to_have_text(["10", "3"])
    assert max(each.bounding_box()["height"] for each in page.locator(".columns > i").all()) > 50


def test_notes_are_shown_and_all_text_stays_text(page, command, tmp_path):
    with open_store("own.db", create=True) as store:
        small_corpus.fill(store)
    scores = credstream.read("own.db")
    story = scores.stories()["story_id"][0].as_py()
    command(
        "annotate", story, "--title", HOSTILE, "--verdict", "false", "--note", HOSTILE, "--store", "own.db"
    )
    command("report", story, "-o", "story.html", "--store", "own.db")
    show(page, (tmp_path / "story.html").read_text())
    expect(page.locator(".own-title bdi, .own-note bdi")).to_have_text([HOSTILE] * 2)
    expect(page.locator(".verdict")).to_have_text("Your verdict: false")

    scores.label("@made_up_2", "bot", HOSTILE)
    show(page, scores.report("@made_up_2"))
    expect(page.locator("h1")).to_contain_text(small_corpus.MARKUP)
    expect(page.locator(".heading")).to_contain_text(f"labelled botYour note: {HOSTILE}")

    show(page, scores.report(search=HOSTILE))
    expect(page.locator("h1")).to_contain_text(HOSTILE)
    expect(page.locator("main")).to_contain_text("No stored post passes these filters.")


def test_filters_apply_to_every_part_and_signed_in_only_accounts_stay_out(page, web_sqlite_store, tmp_path):
    scores = credstream.read(web_sqlite_store)

    async def in_a_notebook():
        return scores.report(search="pellin", output=tmp_path / "pellin.html")

    with ThreadPoolExecutor(1) as thread:  # Playwright has this thread's event loop.
        html = thread.submit(asyncio.run, in_a_notebook()).result()
    assert (tmp_path / "pellin.html").read_text() == html
    show(page, html)
    assert set(page.locator(".item .text").all_text_contents()) == {web_corpus.CLAIM}
    expect(names(page).first).to_have_text("@made_up_50")
    sky = scores.report(network="bluesky")
    assert "wren.example" in sky and "shy" not in sky and "my own sky" not in sky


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
