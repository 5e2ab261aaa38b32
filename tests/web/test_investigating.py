"""From a topic to its stories, posts, accounts and groups, in Chromium."""

import re

from playwright.sync_api import expect

from credstream.daemon.jobs.factchecking import import_factchecks
from tests.made_up import small_corpus, stories, web_corpus
from tests.made_up.factchecks import BRIDGE_CHECK, write_encoder, write_table
from tests.made_up.tweets import tweet
from tests.support import commands
from tests.support.browser import button, card, link, names, search, settled, stat, visit
from tests.support.pipeline import Pipeline


def test_from_a_story_to_its_thread_and_its_author(page, serve, web_store):
    site = serve(web_store)
    visit(page, site, "topic/x/dam")
    link(page, web_corpus.CLAIM).click()
    expect(stat(page, "Posts")).to_have_text("65")
    expect(card(page, "Possible corrections").locator(".text")).to_have_text([web_corpus.DENIAL])
    expect(card(page, "Asking replies").locator(".text")).to_have_text([web_corpus.QUESTION])
    expect(names(card(page, "Spreaders")).first).to_have_text("@made_up_50")
    expect(card(page, "How it grew").get_by_role("slider")).to_be_visible()
    expect(page.get_by_text("Headline by")).to_contain_text("@made_up_50")
    row = site.get("/api/stories?topic=dam")["stories"][0]
    drawn = "row => import('/static/parts/stories.js').then((each) => JSON.stringify(each.storyItem(row)))"
    assert "Earliest similar post" not in page.evaluate(drawn, row)
    assert "Earliest similar post" in page.evaluate(drawn, row | {"headline_post_id": "another"})

    card(page, "First post").locator(".post").click(position={"x": 300, "y": 20})
    replies = card(page, "Replies and quotes").locator(".text")
    expect(replies).to_have_text([web_corpus.DENIAL, web_corpus.ANSWER, web_corpus.QUESTION])
    expect(link(page.locator(".focus"), "Open on X")).to_have_attribute(
        "href", "https://x.com/made_up_50/status/5000"
    )
    expect(card(page, "Scores")).to_contain_text(re.compile(r"Text trust[<>]?0\.\d\d"))
    replies.nth(1).click()
    expect(page.get_by_label("The post", exact=True).locator(".text")).to_have_text(
        [web_corpus.CLAIM, web_corpus.DENIAL, web_corpus.ANSWER]
    )

    link(page, "@made_up_50").click()
    summary = [each["text"] for each in site.get("/api/accounts/50")["summary"]]
    expect(page.locator(".sentences li")).to_contain_text(summary)
    assert "by 60 accounts" in summary[0] and "stands out most on “dam”" in summary[-1]
    expect(link(page.locator(".heading"), "Open on X")).to_have_attribute("href", "https://x.com/made_up_50")
    expect(page.locator(".equation").first).to_be_hidden()
    link(card(page, "Amplifiers"), "@made_up_500").click()
    # Its two retweets of the claim are one row.
    expect(page.locator(".post .retweeted")).to_have_text(["retweeted @made_up_49", "retweeted @made_up_50"])
    expect(page.locator(".post").last).to_contain_text("2 stored retweets here")


def test_a_search_leads_to_a_trace(page, serve, web_sqlite_store):
    visit(page, serve(web_sqlite_store), "search?q=Pellin%20burst")
    link(page, "Trace it").click()
    expect(card(page, "Earliest posts").locator(".text")).to_have_text([web_corpus.CLAIM])
    expect(card(page, "Possible corrections").locator(".text")).to_have_text([web_corpus.DENIAL])
    link(card(page, "Stories that it is in"), web_corpus.CLAIM).click()
    expect(stat(page, "Posts")).to_have_text("65")


def test_a_story_shows_the_fact_check_that_resembles_it(page, serve, tmp_store, tmp_path):
    Pipeline(tmp_store).feed(*stories.EVERYTHING).settle()
    checks = write_table(tmp_path / "checks.csv", BRIDGE_CHECK)
    import_factchecks(tmp_store.name, checks, encoder=str(write_encoder(tmp_path, seed=0)))
    visit(page, serve(tmp_store.name), "topic/x/all")
    page.locator(".story").filter(has_text="Possible fact check").locator(".text").click()
    _, title, verdict, url = BRIDGE_CHECK
    expect(page.locator(".factcheck")).to_contain_text(f"“{stories.BRIDGE}”Rated: {verdict}")
    expect(link(page, title)).to_have_attribute("href", url)


def test_from_a_group_to_its_acts_its_members_and_its_links(page, serve, web_store):
    visit(page, serve(web_store), "topic/x/tea?show=groups")
    page.get_by_role("link", name="share the same links").click()
    expect(page.locator("h1")).to_have_text("4 accounts that act together")
    expect(page.locator(".ring circle")).to_have_count(4)
    expect(page.locator(".ring line")).to_have_count(6)
    expect(page.locator(".lanes circle")).to_have_count(20)
    expect(card(page, "Shared acts").locator(".item")).to_contain_text(
        ["4 accounts shared the same link within 3 s"] * 5
    )
    link(page.locator(".ring"), "@made_up_ann").locator("circle").click()
    expect(page.locator(".sentences")).to_contain_text("a group of 4 accounts that share the same links")

    page.get_by_label("Topics").get_by_text("tea").click()
    link(page, "Links").click()
    link(page, "example.org/c-2").click()
    expect(page.locator("h1")).to_have_text("Posts that link to example.org/c-2")
    expect(page.locator(".post")).to_have_count(4)


def test_links_to_bluesky_have_its_form(page, serve, web_store):
    visit(page, serve(web_store), "topic/bluesky/sky?show=posts")
    # Not counting the account that asks for a signed-in reader.
    expect(page.locator(".post")).to_contain_text(["1 stored retweet here"])
    address = f"https://bsky.app/profile/{web_corpus.WREN}"
    expect(link(page, "Open on Bluesky")).to_have_attribute("href", f"{address}/post/3kone")
    search(page, "https://bsky.app/profile/wren.example/post/3kone")
    expect(page.locator("h1")).to_have_text("Post by @wren.example")
    search(page, address)
    # An account's figures are the same for every reader, so they count that account. It is not named.
    expect(page.locator(".sentences")).to_contain_text("The stored retweets are by 2 accounts")
    expect(names(card(page, "Amplifiers"))).to_have_text(["@lark.example"])
    assert web_corpus.SHY not in page.content() and "shy.example" not in page.content()
    expect(link(page.locator(".heading"), "Open on Bluesky")).to_have_attribute("href", address)


def test_the_search_box_finds_the_thing_or_near_matches(page, serve, web_store):
    visit(page, serve(web_store))
    for pasted, heading in (
        ("https://x.com/MADE_UP_50?s=20", "@made_up_50"),
        ("twitter.com/anyone/status/5001", "Post by @made_up_5001"),
        ("https://m.twitter.com/#!/made_up_50", "@made_up_50"),
        ("https://twitter.com/intent/like?tweet_id=5001", "Post by @made_up_5001"),
        ("@made_up_49", "@made_up_49"),
    ):
        search(page, pasted)
        expect(page.locator("h1")).to_have_text(heading)
    page.go_back()
    expect(page.locator("h1")).to_have_text("Post by @made_up_5001")
    for typed, found in (
        ("up_an", "@made_up_ann"),
        ("https://x.com/made_up_bbo", "@made_up_bob"),
        ("https://x.com/made_up_cat/status/1", "@made_up_cat"),
    ):
        search(page, typed)
        expect(names(page).first).to_have_text(found)
        expect(page.get_by_label("Search, or paste a link")).to_have_value(typed)
    search(page, '"pellin dam" burst')
    expect(page.locator(".story .text")).to_have_text([web_corpus.CLAIM])
    expect(page.locator(".post .text")).to_have_text([web_corpus.CLAIM])
    expect(page.locator(".post")).to_contain_text("61 stored retweets here")
    search(page, "@nobody_here")
    expect(page.locator("main")).to_contain_text("The store has no account @nobody_here.")
    search(page, "http://www.news.example/dam/")
    expect(card(page, "Posts that link to it").locator(".post")).to_have_count(1)


def test_posts_can_be_sorted_and_their_filters_combined(page, serve, web_sqlite_store):
    visit(page, serve(web_sqlite_store), "topic/x/tea")
    link(card(page, "Most retweeted with low text trust"), "All of them").click()
    expect(page.get_by_label("Order of posts")).to_have_value("retweets")
    expect(page.locator(".post .text").first).to_have_text(small_corpus.RUMOUR)
    page.get_by_label("Filter").select_option("10 retweets or more")
    expect(page.locator(".pager")).to_have_text("1 post")
    page.get_by_label("Low text trust. Remove").click()
    expect(page.locator(".post .who")).to_have_text(["@made_up_5", "@made_up_1", "@made_up_1"])
    page.get_by_label("Order of posts").select_option("Oldest first")
    expect(page.locator(".post .when").first).to_have_text("1 Jan 2020, 00:01:40")


def test_labels_are_set_noted_and_removed(page, serve, store, store_location, rows):
    def labelled(kind):
        exported = rows("export", f"{kind}s", "--store", store_location)
        return {(row[f"{kind}_id"], row["label"], row["label_note"]) for row in exported if row["label"]}

    small_corpus.fill(store)
    site = serve(store_location, api_token="made-up")
    page.goto(f"{site.url}/#/account/5")
    page.get_by_label("API token").fill("made-up")
    page.keyboard.press("Enter")
    note, status = page.get_by_label("Note on your label"), page.locator(".saving")
    expect(button(page, "Bot")).to_be_visible()
    settled(page)
    button(page, "Bot").dblclick(delay=100)
    note.press_sequentially("posts all night")
    button(page, "Bot").click()
    expect(status).to_have_text("Saved")
    assert labelled("account") == {("5", "bot", "posts all night")}
    note.fill("a night nurse")
    expect(status).to_have_text("Saved")
    page.reload()
    expect(note).to_have_value("a night nurse")
    button(page, "Genuine").click()
    expect(status).to_have_text("Saved")
    assert labelled("account") == {("5", "genuine", "a night nurse")}
    button(page, "Remove label").click()
    expect(status).to_have_text("Saved")
    expect(button(page, "Genuine")).to_have_attribute("aria-pressed", "false")
    assert labelled("account") == set()

    visit(page, site, "topic/x/tea?show=labelling")
    offered = page.locator(".post").filter(has_text=small_corpus.RUMOUR)
    button(offered, "Untrusted").dblclick(delay=200)
    expect(offered.get_by_label("Note on your label")).to_be_visible()
    page.locator(".news button").click()
    expect(offered).to_have_count(0)
    assert labelled("post") == {("103", "untrusted", None), ("200", "untrusted", None)}
    link(page, "Posts").click()
    page.get_by_label("Filter").select_option("Labelled untrusted")
    expect(page.locator(".post .own")).to_have_text(["labelled untrusted"])


def test_the_equations_draw_each_deviation_on_its_side(page, serve):
    site = serve()
    for account, direction, side in (("5", "above", 1), ("4", "below", -1)):
        visit(page, site, f"account/{account}/tea")
        page.get_by_text("How its credibility is computed").click()
        expect(page.locator(".equation")).to_have_count(8)
        track = page.locator(f".deviation.{direction}").last
        whole, bar = track.bounding_box(), track.locator("i").bounding_box()
        assert side * (bar["x"] + bar["width"] / 2 - whole["x"] - whole["width"] / 2) > 0
    expect(page.locator(".folded")).to_contain_text("It gains from being below the formula's reference value")
    visit(page, site, "account/3")
    expect(page.locator(".sentences")).to_contain_text("No credibility score on “tea”, because")


def test_markup_stays_text_and_only_web_addresses_become_links(page, serve, store, store_location):
    text = "tea javascript:alert(1) (https://ok.example/a?b=1). http://cut.example/ab…"
    text += " (see https://ok.example/Tea_(meal))"
    arabic = "@a_very_long_handle tea هذا غير صحيح"
    urls = [{"url": "javascript:alert(1)", "expanded_url": "javascript:alert(1)"}]
    odd = tweet(900, small_corpus.PRANKSTER, text, entities={"urls": urls})
    small_corpus.fill(store).feed(odd, tweet(901, small_corpus.PRANKSTER, arabic)).settle()
    site = serve(store_location)
    for place in ("post/900", "post/110", "search?q=%3Ci%3E", "topic/x/tea?show=links", "account/2"):
        visit(page, site, place)
        assert page.locator("main img, main .text b, main [href^=javascript]").count() == 0
    expect(page.locator("h1")).to_contain_text(small_corpus.MARKUP)
    expect(page.locator(".post .text").last).to_have_text(small_corpus.MARKUP)
    expect(page.locator(".post .text a")).to_have_text(
        ["https://ok.example/a?b=1", "https://ok.example/Tea_(meal)"]
    )
    expect(page.locator(".post .text[dir=rtl]")).to_have_text([arabic])


def test_a_real_event_can_be_followed_from_its_timeline(page, serve, shared_data):
    commands.replay(shared_data / "tweets/pheme/germanwings-crash.jsonl.zst", "--store", "crash.db")
    visit(page, serve("crash.db"), "topic/x/all")
    expect(page.locator(".readout")).to_contain_text(re.compile(r"Busiest 2\d Mar 2015, \d\d:\d\d–"))
    page.get_by_role("slider").press("Enter")
    expect(page.locator(".range")).to_be_visible()
    settled(page)
    page.locator(".story .text").first.click()
    card(page, "First post").locator(".when").click()
    expect(card(page, "Replies and quotes").locator(".post").first).to_be_visible()
    expect(link(page.locator(".focus"), "Open on X")).to_have_attribute(
        "href", re.compile(r"^https://x\.com/\w+/status/\d{18}$")
    )
    page.locator(".focus .who a").click()
    expect(page.locator(".sentences")).to_contain_text("Its score comes mostly from")
