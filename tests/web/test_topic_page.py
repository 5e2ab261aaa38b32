"""A topic's timeline and lists, in Chromium."""

import csv
import re
from pathlib import Path

from playwright.sync_api import expect

from credstream.daemon.views.formatting import score
from credstream.queries.filters import ACCOUNT_NUMBERS
from credstream.queries.score_meanings import CLASS_NAMES
from tests.made_up import web_corpus
from tests.support.browser import button, card, link, names, settled, stat, visit

DAM, TEA_ACCOUNTS = "topic/x/dam", "topic/x/tea?show=accounts"


def test_an_old_embedded_post_does_not_flatten_the_event(page, serve, web_store):
    visit(page, serve(web_store), DAM)
    chart, readout = page.get_by_role("slider"), page.locator(".readout")
    expect(readout).to_contain_text("Busiest 1 Jan 2020, 00:01–00:02 9 posts, with 6 retweets")
    expect(page.locator(".ticks span").nth(1)).to_have_text("00:30" + "1 Jan 2020")
    expect(page.locator(".under-timeline")).to_contain_text("Not drawn: 1 earlier post, back to 2 Jun 2010")

    first_minute = "1 Jan 2020, 00:00–00:01 4 posts, with 2 retweets"
    for point in (chart.hover, chart.tap):
        point(position={"x": 2, "y": 20})
        expect(readout).to_contain_text(first_minute)
        page.locator("h1").click()
        expect(readout).to_contain_text("Busiest")
    chart.press("ArrowLeft")
    expect(readout).to_contain_text(first_minute)

    link(page, "Draw all").click()
    expect(page.locator(".ticks")).to_contain_text("Jan 2012")
    expect(stat(page, "Posts")).to_have_text(str(web_corpus.EVENT_POSTS))


def test_a_chosen_range_filters_all_below_it(page, serve, web_store):
    site = serve(web_store)
    visit(page, site, DAM)
    chart = page.get_by_role("slider")
    for key in ("Home", "Shift+ArrowRight", "Enter"):
        chart.press(key)
    expect(page).to_have_url(re.compile(r"since=2020-01-01T00:00:00Z&until=2020-01-01T00:02:00Z$"))
    expect(stat(page, "Posts")).to_have_text("13")
    expect(card(page, "Stories").locator(".size .value")).to_have_text(["10", "3"])
    expect(card(page, "Most shared sites").locator("td").last).to_have_text("7")
    link(page, "Accounts").click()
    expect(names(page)).to_have_count(13)
    button(page, "Followers").click()

    # The topic and the range go along with each link, and the way back finds the tab and its order.
    link(page, "@made_up_50").click()
    link(card(page, "Stories that it spread"), web_corpus.CLAIM).click()
    expect(page.locator(".range bdi")).to_have_text(["On “dam”", "1 Jan 2020, 00:00–00:02"])
    expect(stat(page, "Posts")).to_have_text("10")
    link(page.locator(".heading"), "dam").click()
    expect(page.locator("th[aria-sort]")).to_have_text("Followers")
    expect(names(page)).to_have_count(13)
    link(page, "Posts").click()
    page.get_by_label("Search texts").fill("Pellin")
    expect(page.locator(".post")).to_have_count(1)
    link(page, "Accounts").click()
    expect(page.locator("th[aria-sort]")).to_have_text("Followers")
    expect(names(page)).to_have_count(7)
    page.get_by_label("Posts with “Pellin”. Remove").click()
    link(page, "Posts").click()
    # Of the 13 posts, 8 are retweets, which share the rows of their originals.
    expect(page.locator(".post")).to_have_count(5)
    folded = page.get_by_text("stored retweets here")
    expect(folded).to_have_text(["2 stored retweets here", "6 stored retweets here"])

    page.get_by_role("link", name="Show the whole period").click()
    expect(stat(page, "Posts")).to_have_text(str(web_corpus.EVENT_POSTS))
    width = chart.bounding_box()["width"]
    chart.drag_to(chart, source_position={"x": 2, "y": 20}, target_position={"x": width / 4, "y": 20})
    expect(page.locator(".range")).to_contain_text("1 Jan 2020, 00:00–00:30")

    page.get_by_text("Type a range").click()
    since, until = (page.get_by_label(name, exact=True) for name in ("From", "Until"))
    since.fill("2020-01-01T00:45")
    assert until.evaluate("(field) => field.validationMessage") == "The range must end after it begins."
    since.fill("2020-01-01T00:15")
    button(page, "Apply").click()
    expect(page.locator(".range")).to_contain_text("1 Jan 2020, 00:15–00:30")
    # The form has the chosen times, not the chart's edges, and outlasts a range that is empty or reversed.
    for start, end, told in (
        ("2020-01-01T00:00:07", "2021-01-01T00:00", "Busiest"),
        ("2021-01-01T00:00", "2022-01-01T00:00", "No post in this range."),
        ("2021-01-01T00:00", "2020-01-01T00:00", "The range must end after it begins."),
    ):
        visit(page, site, f"{DAM}?show=groups&since={start}&until={end}")
        expect(card(page, "Timeline")).to_contain_text(told)
        assert (since.input_value(), until.input_value()) == (start, end)


def test_a_view_is_the_same_after_a_reload_and_in_its_download(page, serve, web_store):
    visit(page, serve(web_store), "topic/x/dam?show=accounts")
    button(page, "Followers").click()
    button(page, "Followers").click()
    page.get_by_label("Filter").select_option("Class 1")
    page.get_by_label("Search handles").fill("UP_5")
    expect(page).to_have_url(re.compile("handle=UP_5"))
    settled(page)
    button(page, "Next").click()
    expect(page.locator(".pager")).to_contain_text("21–40 of")
    settled(page)
    shown = names(page).all_inner_texts()

    page.reload()
    expect(names(page)).to_have_text(shown)
    expect(page.get_by_label("Search handles")).to_have_value("UP_5")
    expect(page.get_by_label("Filter")).to_have_value("credibility_class=1")
    expect(page.locator("th[aria-sort=ascending]")).to_have_text("Followers")
    with page.expect_download() as saved:
        page.get_by_role("button", name="download the accounts").click()
    rows = list(csv.DictReader(Path(saved.value.path()).read_text().splitlines()))
    assert [f"@{row['handle']}" for row in rows[20:40]] == shown
    expect(page.locator(".pager")).to_contain_text(f"of {len(rows)}")
    assert saved.value.suggested_filename == "accounts-x-dam-UP_5-credibility_class-1.csv"


def test_paging_ends_on_the_last_page_and_a_search_keeps_the_rank(page, serve, web_store):
    site = serve(web_store)
    visit(page, site, f"{TEA_ACCOUNTS}&by=followers")
    button(page, "Next").dblclick()
    expect(page.locator(".pager")).to_contain_text("21–40 of 40")
    visit(page, site, f"{TEA_ACCOUNTS}&by=followers&offset=900")
    expect(page).to_have_url(re.compile("offset=20$"))
    page.get_by_label("Search handles").fill("made_up_5")
    expect(names(page)).to_have_text(["@made_up_5"])
    expect(page.locator(".rank")).to_have_text(["2"])


def test_a_score_is_rounded_as_in_the_terminal_and_a_missing_one_says_why(page, serve):
    visit(page, serve(), f"{TEA_ACCOUNTS}&handle=made_up_3&by=followers&ascending=true")
    expect(page.locator("td[data-label=Credibility]").first).to_have_text("The account has no followers")
    values = [0.7999, 0.435, 0.125, 0.375, 0.6]
    written = page.evaluate(f"import('/static/lib/format.js').then(({{score}}) => {values}.map(score))")
    assert written == list(map(score, values))
    standings = page.evaluate("import('/static/server-constants.js').then((each) => each.CLASS_NAMES)")
    columns = page.evaluate("import('/static/parts/accounts.js').then((each) => Object.keys(each.COLUMNS))")
    assert (tuple(standings), set(columns)) == (CLASS_NAMES, set(ACCOUNT_NUMBERS))


def test_only_likely_claims_are_worth_checking_but_the_others_can_be_reached(page, serve, web_store):
    site = serve(web_store)
    scored = site.get("/api/stories?by=checkworthy&limit=500")["stories"]
    likely = [row["text"] for row in scored if row["checkworthy"] >= 0.3]
    assert 0 < len(likely) < len(scored)
    visit(page, site)
    expect(page.locator(".story .text")).to_have_text(likely[:10])
    link(page, "Also list those scored under 0.30").click()
    button(page, "Next").click()
    expect(page.locator(".story .text")).to_have_text([row["text"] for row in scored[10:20]])
    expect(page.locator(".pager")).to_contain_text(f"of {len(scored)}")

    # A story that has no post in the range that the link carried is shown whole.
    visit(page, site, f"story/{scored[0]['story_id']}?since=2021-01-01")
    expect(stat(page, "Posts")).to_have_text(str(scored[0]["posts"]))
    expect(page.locator("main")).to_contain_text("none passes these filters")


def test_an_address_that_makes_no_sense_is_explained(page, serve):
    site = serve()
    for place, told in (
        ("topic/x/snow", "no posts on this topic"),
        ("topic/x/tea?since=soon", "Write 'soon' as"),
        ("topic/x/tea?show=accounts&by=constructor", "Cannot rank by"),
        ("topic/x/tea?show=constructor&by=x", "not valid"),
        ("story/%ff", "No story"),
        ("group/none", "no group"),
        ("post/1", "no post"),
        ("account/nobody", "Search for it"),
        ("topic", "Topics"),
    ):
        visit(page, site, place)
        expect(page.locator("main")).to_contain_text(told)
