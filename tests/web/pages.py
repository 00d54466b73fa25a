"""Reading and working the page in a browser."""

from playwright.sync_api import expect

expect.set_options(timeout=30_000)

CARDS = """[...document.querySelectorAll(".game .card")].map(
    (card) => [card.dataset.state, card.querySelector(".word").textContent])"""


def card(page, position):
    return page.locator(".card").nth(position)


def by_mouse(page, position):
    card(page, position).click()


def by_keyboard(page, position):
    at = page.evaluate("[...document.querySelectorAll('.card')].indexOf(document.activeElement)")
    down, right = position // 4 - at // 4, position % 4 - at % 4
    keys = ["ArrowDown"] * down + ["ArrowUp"] * -down + ["ArrowRight"] * right
    for key in [*keys, *["ArrowLeft"] * -right, "Enter" if position % 2 else "Space"]:
        page.keyboard.press(key)


def turn(page, position, press=by_mouse):
    """Turn a card, wait until that is announced, and return the word announced."""
    page.evaluate("document.getElementById('announcer').replaceChildren()")
    press(page, position)
    return page.locator("#announcer span").first.text_content()


def with_clock(page):
    """Stop the page's clock, so that its timers fire only when the test says."""
    page.clock.install(time=0)
    page.clock.pause_at(3600)


def wait_out_the_computer(page):
    """Run the clock until the page has shown all that the server said, and it is quiet."""
    page.clock.run_for(1000)
    while page.locator(".board").get_attribute("data-turn") == "computer":
        page.clock.run_for(1000)
    page.clock.run_for(1000)


def deal(page, player=""):
    """Deal from the menu, and return the game's id."""
    page.get_by_label("Your name").fill(player)
    page.get_by_role("button", name="Deal the cards").click()
    page.locator(".game").wait_for()
    return page.url.rpartition("/")[2]
