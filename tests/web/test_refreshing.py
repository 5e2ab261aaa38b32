"""The page while its store changes, and while its server comes and goes, in Chromium."""

import shlex
import subprocess
from contextlib import suppress

import requests
from playwright.sync_api import expect

from credstream.core.events import Gap
from credstream.core.fields import to_millis
from credstream.store.opening import open_store
from deploy.services.service import free_port
from tests.made_up import small_corpus
from tests.made_up.campaigns import sentence
from tests.made_up.streams import did, sky_delete, sky_post
from tests.made_up.tweets import START, as_lines, delete, tweet, user, write
from tests.support import commands
from tests.support.browser import PHONE, button, link, names, refresh, settled, stat, visit
from tests.support.fake_servers import FakeAppView, FakeJetstream
from tests.support.http import Site
from tests.support.waiting import eventually


def listening(port):
    def answers():
        with suppress(requests.ConnectionError):
            return requests.get(f"http://127.0.0.1:{port}/api/topics", timeout=30).ok

    eventually(answers)
    return Site(port, None)


def test_a_refresh_keeps_selection_and_focus_although_rows_move(page, serve, store, store_location):
    pipeline = small_corpus.fill(store)
    visit(page, serve(store_location), "topic/x/tea?show=accounts&by=followers")
    link(page, "@made_up_13").evaluate("(link) => link.focus()")
    page.evaluate("getSelection().selectAllChildren(document.querySelector('[href*=\"account/5/\"]'))")
    pipeline.feed(
        tweet(900, user(5, 10**6)), tweet(901, user(13, 10**5)), tweet(902, user(99, 95_000))
    ).settle()
    refresh(page)
    expect(names(page).nth(2)).to_have_text("@made_up_99")
    assert names(page).all_inner_texts()[:4] == [f"@made_up_{n}" for n in (5, 13, 99, 1)]
    expect(link(page, "@made_up_13")).to_be_focused()
    assert page.evaluate("getSelection().toString()") == "@made_up_5"


def test_what_is_read_or_typed_stays_while_posts_arrive_and_the_next_visit_tells_of_them(
    page, serve, store, store_location
):
    def teas(numbers):
        return (tweet(900 + n, user(7), f"tea {n}", second=60 * n) for n in numbers)

    def are_shown(*numbers):
        expect(page.locator(".post .text")).to_have_text([f"tea {n}" for n in numbers])

    pipeline = small_corpus.fill(store).feed(*teas(range(13))).settle()
    site = serve(store_location)
    page.set_viewport_size(PHONE)
    visit(page, site)
    eventually(lambda: page.evaluate("localStorage.length"))
    expect(page.locator("main")).not_to_contain_text("last visit")
    visit(page, site, "account/7")
    page.get_by_text("Type a range").click()
    page.get_by_label("Until", exact=True).fill("2020-01-01T00:05")
    pipeline.feed(*teas(range(13, 26)), delete(911, 7))
    refresh(page)
    are_shown(12, *range(10, 2, -1))
    expect(page.get_by_label("Until", exact=True)).to_have_value("2020-01-01T00:05")
    button(page, "Show 13 new posts").click()
    are_shown(*range(25, 15, -1))

    button(page, "Older posts").click()
    are_shown(15, 14, 13, 12, *range(10, 4, -1))
    expect(page.locator(":focus")).to_be_in_viewport()
    settled(page)
    pipeline.feed(delete(914, 7))
    refresh(page)
    are_shown(15, 13, 12, *range(10, 3, -1))
    button(page, "Newer posts").click()
    are_shown(*range(25, 15, -1))

    claim = f"tea {sentence(0)}"
    pipeline.feed(*(tweet(950 + n, user(60 + n), claim, second=2000 + n) for n in range(3))).settle()
    page.goto(f"{site.url}/?another-visit")
    expect(page.locator(".topic").filter(has_text="tea")).to_contain_text("14 new posts")
    news = page.locator(".card").filter(has_text="Since your last visit")
    expect(news.locator(".story").filter(has_text=claim).locator(".tag.support")).to_have_text("New")


def test_loading_and_a_stopped_server_show_and_no_wrong_rows_do(page, serve):
    site, held = serve(), []
    visit(page, site, "topic/x/tea?show=accounts")
    page.route("**/accounts?*where*", lambda route: held.append(route), times=1)
    with page.expect_request("**/accounts?*where*"):
        page.get_by_label("Filter").select_option("Verified")
    expect(page.locator(".loading")).to_have_css("opacity", "1")
    expect(page.locator("table")).to_have_css("opacity", "0")
    held[0].continue_()
    expect(names(page)).to_have_text(["@made_up_1"])

    page.locator("footer").scroll_into_view_if_needed()
    site.stop()
    page.get_by_label("Filter").select_option("5 posts or more")
    expect(page.locator(".failure")).to_have_text("The server does not answer.")
    expect(names(page)).to_have_count(0)
    expect(page.get_by_role("alert").get_by_text("does not answer")).to_be_in_viewport()
    page.get_by_role("button", name="download the accounts").click()
    expect(page.get_by_role("alert")).to_contain_text("The download failed")


def test_a_store_that_does_not_answer_is_reported(page, serve):
    page.goto(serve("absent.db").url)
    expect(page.get_by_role("alert")).to_contain_text("The store does not answer")


def test_an_empty_store_shows_the_command_that_fills_it(page, serve, tmp_path):
    location = str(tmp_path / "my posts.db")
    open_store(location, create=True).close()
    visit(page, serve(location))
    shown = page.locator("pre").first
    expect(shown).to_contain_text("my posts.db")
    archive = write(tmp_path / "posts.jsonl", [tweet(1), tweet(2)])
    commands.run(*shlex.split(shown.inner_text().replace("ARCHIVE", str(archive)))[1:])
    refresh(page)
    expect(page.locator(".topic")).to_contain_text("2 posts")


def test_a_gap_is_drawn_and_named(page, serve):
    with open_store("gap.db", create=True) as store:
        small_corpus.fill(store).feed(
            Gap("a", "x", to_millis(START), to_millis(START) + 600_000, "<b>cut</b>")
        )
    visit(page, serve("gap.db"), "topic/x/rain%20%26%20%23wind")
    expect(page.locator("h1")).to_have_text("rain & #wind")
    expect(page.locator(".timeline .gap")).to_be_visible()
    expect(page.locator(".gaps")).to_contain_text("10 minutes from 1 Jan 2020, 00:00: <b>cut</b>")


def test_a_watched_replay_ends_with_its_final_totals(page):
    port = free_port()
    with commands.start("replay", "-", "--port", port, stdin=subprocess.PIPE) as replay:
        try:
            visit(page, listening(port), "topic/x/all")
            expect(page.get_by_text("Replaying")).to_be_visible()
            replay.stdin.write(as_lines(tweet(n, user(n)) for n in range(1, 51)))
            replay.stdin.close()
            expect(page.get_by_role("status")).to_contain_text("The replay has ended")
            assert replay.wait(120) == 0
        finally:
            replay.kill()
    with page.expect_event("requestfailed"):
        refresh(page)
    expect(stat(page, "Posts")).to_have_text("50")
    expect(page.get_by_role("status")).to_contain_text("credstream serve --store /")
    expect(page.get_by_role("alert")).to_be_empty()


def test_the_page_follows_a_live_source(page, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    port, jetstream, appview = free_port(), FakeJetstream(), FakeAppView()
    source = "--source", "bluesky", "--bluesky-jetstream-url", jetstream.url, "--bluesky-api-url", appview.url
    with jetstream, appview, commands.start("run", *source, "--topic", "tea=tea", "--port", port) as run:
        try:
            site = listening(port)
            jetstream.add(*(sky_post(n, f"tea {sentence(0)}") for n in range(4)))
            eventually(
                lambda: (
                    site.get("/api/topics")
                    and requests.get(f"{site.url}/api/stories", timeout=30).json().get("total")
                )
            )
            visit(page, site, "topic/bluesky/tea")
            expect(page.locator(".segments [aria-current]")).to_have_text(["Rising", "Auto"])
            expect(page.locator(".story .tag")).to_contain_text("▲ 4")
            page.locator(".story .text").click()
            expect(stat(page, "Posts")).to_have_text("4")
            jetstream.add(sky_delete(0))
            eventually(lambda: site.get("/api/posts")["total"] == 3)
            refresh(page)
            expect(stat(page, "Posts")).to_have_text("3")
            assert did(0) not in page.content()
        finally:
            run.terminate()
