"""Actions and locators that the browser tests share."""

from playwright.sync_api import expect

from tests.support.waiting import eventually

PHONE = {"width": 360, "height": 700}


def visit(page, site, place=""):
    """Opens a page, and waits until all its requests are answered."""
    page.goto(f"{site.url}/#/{place}")
    expect(page.locator("h1")).to_be_visible()
    settled(page)


def settled(page):
    """Waits until the page has no request under way."""
    is_settled = "import('/static/lib/answers.js').then((each) => !each.isLoading())"
    eventually(lambda: page.evaluate(is_settled), every=0.02)


def refresh(page):
    """Reloads the page's data at once, as its timer does every few seconds."""
    page.evaluate("import('/static/lib/answers.js').then((answers) => answers.refreshAll())")


def card(page, title):
    return page.locator(".card").filter(has=page.get_by_role("heading", name=title, exact=True))


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def link(within, name):
    return within.get_by_role("link", name=name, exact=True)


def stat(page, label):
    """The value of the headline figure with this label."""
    return page.locator(".stat").filter(has=page.get_by_text(label, exact=True)).locator(".value")


def search(page, text):
    page.get_by_label("Search, or paste a link").fill(text)
    page.keyboard.press("Enter")


def names(within):
    """The links to the accounts in a table."""
    return within.locator("td.name .who a")
