"""A reader mends a story in the browser, and takes it all back."""

from playwright.sync_api import expect

from credstream.queries.labels import set_label
from tests.made_up.campaigns import campaign
from tests.made_up.stories import BRIDGE, EVERYTHING
from tests.support.browser import button, card, link, stat, visit
from tests.support.pipeline import GroupPipeline, StoryPipeline


def test_a_story_is_titled_split_and_joined_and_each_step_is_undone(page, serve, tmp_store):
    bridge, comet = StoryPipeline(tmp_store).analyse(*EVERYTHING).stories()
    visit(page, serve(tmp_store.name), f"story/{bridge.story_id}")
    page.get_by_text("Annotate:").click()
    page.get_by_label("Your title").fill("<b>Bicycles</b>")
    button(page, "Save").click()
    expect(page.locator("h1")).to_contain_text(f"Your title <b>Bicycles</b>“{BRIDGE}")
    button(card(page, "First post"), "Take out of the story").click()
    expect(stat(page, "Posts")).to_have_text("2")
    expect(page.locator("h1")).to_contain_text("<b>Bicycles</b>")
    page.get_by_label("Another story's id").fill(f"http://127.0.0.1/#/story/{comet.story_id}")
    button(page, "Join").click()
    expect(stat(page, "Posts")).to_have_text("5")
    button(page.get_by_role("status"), "Undo").click()
    expect(stat(page, "Posts")).to_have_text("2")

    set_label(tmp_store, "@made_up_2", "bot", "Posts every hour")
    link(page, "Your notes").click()
    expect(card(page, "Labelled accounts")).to_contain_text("labelled botPosts every hour")
    for left in 1, 0:
        button(page.locator("main"), "Undo").first.click()
        expect(button(page.locator("main"), "Undo")).to_have_count(left)
    link(page, "@made_up_2").click()
    button(page, "Remove label").click()
    button(page.locator(".labelling"), "Undo").click()
    expect(page.get_by_label("Note on your label")).to_have_value("Posts every hour")
    expect(page.locator(".saving")).to_have_text("Saved")


def test_a_group_is_judged_and_hidden_and_a_post_is_taken_out_on_its_own_page(page, serve, tmp_store):
    [group] = GroupPipeline(tmp_store).analyse(*campaign("text")).groups()
    StoryPipeline(tmp_store).analyse()
    site = serve(tmp_store.name)
    visit(page, site, f"group/{group.group_id}")
    page.get_by_text("Annotate:").click()
    page.get_by_label("Your verdict").fill("one newsroom")
    page.keyboard.press("Enter")
    expect(page.locator(".verdict")).to_have_text("Your verdict: one newsroom")
    button(page, "Hide").click()
    expect(button(page, "Show in lists again")).to_be_visible()
    assert site.get("/api/groups")["total"] == 0
    visit(page, site, "post/c-0-bob")
    button(page, "Take out of the story").click()
    expect(page.get_by_role("status")).to_contain_text("a story of its own")
    link(page, "Its story").click()
    expect(stat(page, "Posts")).to_have_text("1")
