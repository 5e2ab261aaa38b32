"""Every page on a phone, in the dark, and to a screen reader, in Chromium."""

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


def serious_faults(page):
    found = Axe().run(page, options={"resultTypes": ["violations"]}).response["violations"]
    return [
        (each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")
    ]


def test_every_page_is_accessible_and_every_term_is_explained(page, serve, web_sqlite_store):
    site, meaning, seen = serve(web_sqlite_store), page.locator("#meaning"), set()
    for place in every_page(site):
        visit(page, site, place)
        unfold(page)
        assert serious_faults(page) == [], place
        assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"], place
        words = page.locator(".term, .hint")
        for at, word in enumerate(
            words.evaluate_all("(all) => all.map((each) => each.ariaLabel ?? each.innerText)")
        ):
            if word not in seen:
                seen.add(word)
                words.nth(at).dispatch_event("click")
                expect(meaning.locator("p").first, word).not_to_be_empty()
        page.keyboard.press("Escape")
    button(page, "Credibility").click()
    expect(meaning).to_be_in_viewport(ratio=1)
    expect(meaning).to_contain_text("It does not check what the account posts")


def test_on_a_dark_phone_every_page_is_accessible_and_nothing_sticks_out(page, serve):
    with open_store("wide.db", create=True) as store:
        wide = user(7, 10**11, 1) | {"screen_name": "w" * 200, "name": "W" * 200}
        web_corpus.fill(store).feed(tweet(900, wide, f"tea {'w' * 500}", retweets=10**9)).settle()
    site = serve("wide.db")
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    broken_numbers = """(all) => all.filter((each) => {
        const text = document.createRange();
        text.selectNodeContents(each);
        const { height, right } = text.getBoundingClientRect();
        return /^[\\d,.]+$/.test(each.textContent) && (height > 32 || right > innerWidth);
    }).map((each) => each.textContent)"""
    usual = every_page(site)
    for place in (*usual, "account/7", "post/900", "search?q=www"):
        visit(page, site, place)
        unfold(page)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], place
        assert page.locator("td, dd, .value, .result").evaluate_all(broken_numbers) == [], place
        if place in usual:
            assert serious_faults(page) == [], place


def test_the_chosen_tab_and_whole_handles_are_in_view(page, serve, web_store):
    site = serve(web_store)
    visit(page, site, "topic/x/dam?show=accounts&by=cred_social_topic&where=openly_automated=0")
    heights = names(page).evaluate_all("(all) => all.map((each) => each.offsetHeight)")
    assert heights and max(heights) < 30, "a handle has too little room, and wraps"
    page.set_viewport_size({"width": 280, "height": 900})
    visit(page, site, "topic/x/tea?show=labelling")
    for chosen in page.locator(".tabs [aria-current]"), page.locator(".topic-links [aria-current]"):
        expect(chosen).to_be_in_viewport(ratio=0.95)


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
    held = []
    page.route("**/api/stories?*", lambda route: held.append(route), times=1)
    page.get_by_label("API token").fill("made-up")
    with page.expect_request(lambda sent: "api/stories" in sent.url and "made-up" in str(sent.headers)):
        page.keyboard.press("Enter")
    # The server has not judged this token for every part yet.
    assert page.get_by_text("did not accept").count() == 0
    held[0].continue_()
    expect(link(page.locator("table"), "@made_up_1")).to_be_visible()
    with page.expect_download() as saved:
        page.get_by_role("button", name="download the stories").click()
    assert saved.value.path().read_text().startswith("story_id,")
    assert saved.value.suggested_filename == "stories-x-tea.csv"
    assert "made-up" not in page.url
