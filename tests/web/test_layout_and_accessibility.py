"""Every page on a phone, in the dark, and to a screen reader, in Chromium."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from credstream.store.opening import open_store
from tests.made_up import web_corpus
from tests.made_up.tweets import tweet, user
from tests.support.browser import PHONE, button, link, names, visit


def every_page(site):
    story, group = site.get("/api/stories")["stories"][0], site.get("/api/groups")["groups"][0]
    return [
        "",
        *(
            f"topic/x/tea?show={tab}"
            for tab in ("stories", "accounts", "posts", "groups", "links", "labelling")
        ),
        f"story/{story['story_id']}?since=2020-01-01",
        f"group/{group['group_id']}",
        "post/5001",
        "posts?domain=example.org",
        "search?q=up_5",
        "trace?q=dam",
        "account/50",
    ]


def unfold(page):
    page.locator("details").evaluate_all("(all) => all.forEach((each) => (each.open = true))")


@pytest.mark.parametrize(("scheme", "size"), [("light", {"width": 1280, "height": 800}), ("dark", PHONE)])
def test_axe_finds_nothing_serious(page, serve, web_sqlite_store, scheme, size):
    site, axe = serve(web_sqlite_store), Axe()
    page.set_viewport_size(size)
    page.emulate_media(color_scheme=scheme)
    for place in every_page(site):
        visit(page, site, place)
        unfold(page)
        found = axe.run(page).response["violations"]
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == [], place


def test_every_term_is_explained(page, serve, web_sqlite_store):
    site, meaning, seen = serve(web_sqlite_store), page.locator("#meaning"), set()
    for place in every_page(site):
        visit(page, site, place)
        words = page.locator(".term, .hint")
        for at, word in enumerate(
            words.evaluate_all("(all) => all.map((each) => each.ariaLabel ?? each.innerText)")
        ):
            if word not in seen:
                seen.add(word)
                words.nth(at).dispatch_event("click")
                expect(meaning.locator("p").first, word).not_to_be_empty()
    button(page, "Credibility").click()
    expect(meaning).to_be_in_viewport(ratio=1)
    expect(meaning).to_contain_text("It does not check what the account posts")


def test_nothing_sticks_out_or_breaks_on_a_phone(page, serve):
    with open_store("wide.db", create=True) as store:
        wide = user(7, 10**11, 1) | {"screen_name": "w" * 200, "name": "W" * 200}
        web_corpus.fill(store).feed(tweet(900, wide, f"tea {'w' * 500}", retweets=10**9)).settle()
    site = serve("wide.db")
    page.set_viewport_size(PHONE)
    broken_numbers = """(all) => all.filter((each) => {
        const text = document.createRange();
        text.selectNodeContents(each);
        const { height, right } = text.getBoundingClientRect();
        return /^[\\d,.]+$/.test(each.textContent) && (height > 32 || right > innerWidth);
    }).map((each) => each.textContent)"""
    for place in (*every_page(site), "account/7", "post/900", "search?q=www"):
        visit(page, site, place)
        unfold(page)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], place
        assert page.locator("td, dd, .value, .result").evaluate_all(broken_numbers) == [], place


def test_a_page_opens_at_its_top_and_back_restores_the_scroll_position(page, serve):
    page.set_viewport_size(PHONE)
    visit(page, serve(), "topic/x/tea?show=accounts")
    row = page.locator("tbody tr").nth(15)
    row.scroll_into_view_if_needed()
    for part in (names(row), row.locator("[data-label=Credibility]"), row.locator("[data-label=Followers]")):
        expect(part).to_be_in_viewport(ratio=1)
    scrolled = page.evaluate("scrollY")
    names(row).click()
    expect(page.locator(".sentences")).to_be_visible()
    assert page.evaluate("scrollY") == 0
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(row).to_be_in_viewport()
        assert page.evaluate("scrollY") == scrolled


def test_a_refused_token_is_in_view_on_a_phone(page, serve):
    page.set_viewport_size(PHONE)
    visit(page, serve(host="0.0.0.0", api_token="made-up"), "topic/x/tea")
    expect(page.get_by_role("slider")).to_be_visible()
    page.get_by_label("API token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_text("did not accept")).to_be_in_viewport()
    page.get_by_label("API token").fill("made-up")
    page.keyboard.press("Enter")
    expect(link(page.locator("table"), "@made_up_1")).to_be_visible()
    with page.expect_download() as saved:
        page.get_by_role("button", name="download the stories").click()
    assert saved.value.path().read_text().startswith("story_id,")
    assert "made-up" not in page.url
