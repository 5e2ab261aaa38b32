"""The pages of accounts that have no stored post: one known only from retweets, and a purged one."""

from tests.made_up import victim
from tests.support import results
from tests.support.browser import card, names, visit


def test_an_account_known_only_from_retweets_has_a_page(tmp_path, serve, page):
    visit(page, serve(victim.fill(tmp_path)), "account/pilot")
    assert "The store has 3 retweets of it" in card(page, "In short").inner_text()
    assert sorted(names(card(page, "Amplifiers")).all_inner_texts()) == ["@tern0", "@tern1", "@tern2"]


def test_no_page_shows_a_purged_account(tmp_path, command, serve, page):
    store, words = victim.fill(tmp_path), victim.WORDS + victim.NAMES
    site = serve(store)
    places = ["", "account/2000", "post/102000", "post/301", "post/302", "post/7001"]
    assert len(results.holding(results.of_pages(page, site, places), words)) > 6
    command("purge", "--account", f"@{victim.HANDLE}", "--store", store)
    page.reload()
    assert results.holding(results.of_pages(page, site, places), words) == []
