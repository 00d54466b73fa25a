"""Whole games in a real Chromium, played from what the page shows."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from web.players import best_flip, record, rigged, serving

from oddsmith._web.app import create_app
from oddsmith._web.words import POOLS

expect.set_options(timeout=30_000)

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
CARDS = """[...document.querySelectorAll(".game .card")].map(
    (card) => [card.dataset.state, card.querySelector(".word").textContent])"""


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    path = next(found, None)
    if path is None:
        missing = pytest.fail if os.environ.get("ODDSMITH_REQUIRE_BROWSER") else pytest.skip
        missing("The browser tests need Chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a page, and afterwards checks that it raised nothing and stayed on its server."""
    contexts, faults = [], []

    def open_page(url, view="", **options):
        small = {"viewport": {"width": 360, "height": 740}, "reduced_motion": "reduce"}
        contexts.append(browser.new_context(**{"locale": "en-GB"} | small | options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
        page.on("console", lambda said: "Failed to load" in said.text or faults.append(said.text))
        page.goto(f"{url}/#/{view}")
        page.locator("h1").wait_for()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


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


def play_out(page, press):
    """Clear the board with a perfect memory. Returns the moves made and the words seen."""
    page.locator(".game").wait_for()
    left, seen, moves = list(range(page.locator(".card").count())), {}, 0
    while left:
        first = best_flip(left, seen, None)
        seen[first] = turn(page, first, press)
        second = best_flip(left, seen, first)
        seen[second] = turn(page, second, press)
        if seen[first] == seen[second]:
            left = [at for at in left if at not in (first, second)]
        moves += 1
    return moves, set(seen.values())


def with_clock(page):
    """Stop the page's clock, so that its timers fire only when the test says."""
    page.clock.install(time=0)
    page.clock.pause_at(3600)


def fits_the_width(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_game_by_mouse_in_english_reaches_the_review_and_the_leaderboard(visit, url):
    page = visit(url, viewport={"width": 1280, "height": 800})
    page.get_by_label("Hard").first.check()
    page.get_by_label("Your name").fill("<i>Aina</i>")
    page.get_by_role("button", name="Deal the cards").click()
    moves, words = play_out(page, by_mouse)
    assert len(words) == 10
    assert words < set(POOLS["en"])

    expect(page.locator(".review h1")).to_have_text(f"Done in {moves} moves.")
    luck = f"{'−' if moves < 15.62 else '+'}{abs(moves - 15.62):.2f}"
    expect(page.locator(".figure")).to_have_text([str(moves), "=15.62", luck, "+0.00"])
    expect(page.locator(".distribution [aria-current] .label")).to_have_text(f"{moves}You")
    expect(page.locator(".pin.forgetful")).to_have_text("No memory 100")
    expect(page.locator(".tips li")).to_have_count(3)

    page.get_by_role("link", name="Menu").click()
    expect(page.locator(".home .level label").last).to_contain_text(f"Your best: {moves}")
    cells = ["1", "<i>Aina</i>", str(moves), re.compile("%|1 in "), f"{moves}.01 game"]
    expect(page.locator("tbody tr > *")).to_have_text(cells)


def test_a_game_by_keyboard_in_malay(visit, url):
    page = visit(url)
    for key in ["Tab", "Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("Kuat ingatan, atau sekadar nasib?")
    expect(page.locator("html")).to_have_attribute("lang", "ms")
    assert fits_the_width(page)
    for key in ["Tab", "Tab", "ArrowRight", "Tab", "Tab", *"Ali", "Enter"]:
        page.keyboard.press(key)
    first = page.get_by_role("button", name="A1, tertutup")
    expect(first).to_be_focused()
    expect(first).to_have_css("outline-style", "solid")
    moves, words = play_out(page, by_keyboard)
    assert len(words) == 8
    assert words < set(POOLS["ms"])

    heading = page.locator(".review h1")
    expect(heading).to_have_text(f"Selesai dalam {moves} langkah.")
    expect(heading).to_be_focused()
    expect(page.locator("#term-par")).to_have_text("12.39")
    expect(page.locator("tr[aria-current] th")).to_have_text("Ali")
    assert fits_the_width(page)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(first).to_be_focused()


def test_a_miss_is_announced_and_turns_back_after_the_chosen_time(visit, url, store):
    page = visit(url, f"game/{rigged(store)}")
    with_clock(page)
    for choice, milliseconds in [(None, 800), ("3.0 s", 3000)]:
        if choice:
            page.get_by_label("Show a miss for").select_option(label=choice)
        turn(page, 0)
        turn(page, 6)
        expect(page.get_by_role("log")).to_have_text("C2: Fire. No match.")
        page.clock.run_for(milliseconds - 1)
        assert card(page, 6).get_attribute("aria-label") == "C2, Fire, no match"
        page.clock.run_for(1)
        assert page.evaluate(CARDS) == [["down", ""]] * 12
    assert "Fire" not in page.locator("main").inner_html()


def test_hasty_clicks_count_once_each_and_a_reload_resumes(visit, url, store):
    game = rigged(store)
    page = visit(url, f"game/{game}")
    page.evaluate("[0, 0, 1, 1, 2].forEach((at) => document.querySelectorAll('.card')[at].click())")
    expect(card(page, 2)).to_have_attribute("data-state", "up")
    page.reload()
    expect(page.locator("#score-pairs")).to_have_text("1/6")
    assert page.evaluate(CARDS)[:4] == [*[["player", "Moon"]] * 2, ["up", "Cat"], ["down", ""]]
    card(page, 4).dblclick(delay=100)
    expect(page.locator("#score-moves")).to_have_text("2")
    assert turn(page, 5) == "River"
    assert store.get(game).flips == [0, 1, 2, 4, 5]


def test_the_menu_offers_the_open_game_and_a_new_deal_replaces_it(visit, url, visitor):
    page = visit(url)
    page.get_by_role("button", name="Deal the cards").click()
    word, first = turn(page, 5), page.url.rpartition("/")[2]
    page.get_by_role("link", name="Menu").click()
    page.get_by_role("link", name="Resume your game").click()
    expect(card(page, 5)).to_have_attribute("aria-label", f"B2, {word}")
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        page.get_by_role("button", name="New game").click()
    expect(card(page, 5)).to_have_attribute("aria-label", "B2, face down")
    assert visitor.get(f"/api/games/{first}").status_code == 404
    page.go_back()
    expect(page.get_by_role("alert")).to_contain_text("no longer here")
    expect(page.locator(".home")).to_be_visible()


def test_the_page_catches_up_with_another_tab_and_outlives_a_restart(visit, store, visitor):
    game = rigged(store)
    with serving(create_app(store)) as url:
        page = visit(url, f"game/{game}")
        visitor.play(game, [0, 1])
        by_mouse(page, 4)
        expect(page.get_by_role("alert")).to_contain_text("moved on elsewhere")
        expect(page.locator("#score-pairs")).to_have_text("1/6")
    with page.expect_event("requestfailed", lambda request: request.method == "GET"):
        by_mouse(page, 4)
    expect(page.get_by_role("alert")).to_contain_text("not answering")
    with serving(create_app(store), port=int(url.rpartition(":")[2])):
        assert turn(page, 4) == "River"
        expect(page.get_by_role("alert")).to_be_empty()
    assert store.get(game).flips == [0, 1, 4]


def test_the_replay_points_at_each_mistake(visit, url, store, visitor):
    record(store, "Aina", 20)
    game = rigged(store, player="Aina")
    visitor.play(game, [0, 2, 1, 4, 0, 1, 2, 4, 3, 2, 5, 4, *range(6, 12)])
    page = visit(url, f"review/{game}")
    expect(page.locator(".lede")).to_have_text(
        "A new personal best, down from 20. You slipped on 3 flips."
    )
    caption = page.locator(".caption")
    expect(caption).to_contain_text("Move 2, second card: A2, River.")
    expect(caption).to_contain_text("You had seen the partner at A1, but turned a new card.")
    expect(card(page, 4)).to_have_attribute("data-mark", "mistake")
    expect(card(page, 0)).to_have_attribute("data-mark", "better")

    # Between them, the two flips of move 4 wasted exactly that move.
    costs = [float(cost) for cost in page.locator(".jumps b").all_text_contents()]
    assert costs[1] + costs[2] == pytest.approx(1, abs=0.011)
    total = float(page.locator("#term-mistakes").text_content())
    assert total == pytest.approx(sum(costs), abs=0.02)
    page.get_by_role("button", name="Move 4").first.click()
    expect(caption).to_contain_text("You had seen this card, but not its partner.")
    page.get_by_role("button", name="Next flip").click()
    expect(caption).to_contain_text("so it could not match")
    page.get_by_role("slider").press("End")
    expect(caption).to_contain_text("Move 9, second card: D3, Rain. A match!")
    expect(page.locator(".recent .label")).to_have_text(["20", "9Now"])
    expect(page.locator(".recall p")).to_contain_text("nearest to a perfect memory")

    page.goto(f"{url}/#/review/{record(store, 'Ben', 20)}")
    expect(page.locator(".pin.yours")).to_have_text("20You")
    expect(page.locator("tbody th")).to_have_text(["Aina", "Ben"])


def wait_out_the_computer(page):
    """Run the clock until the page has shown all that the server said, and it is quiet."""
    page.clock.run_for(1000)
    while page.locator(".board").get_attribute("data-turn") == "computer":
        page.clock.run_for(1000)
    page.clock.run_for(1000)


def test_a_duel_is_played_to_its_result_and_is_not_ranked(visit, url, store):
    page = visit(url)
    page.get_by_label("Duel the computer").check()
    page.get_by_role("radio", name="Medium 5 cards").check()
    page.get_by_role("button", name="Deal the cards").click()
    expect(page.locator(".game .eyebrow")).to_have_text("Duel · Medium memory")
    with_clock(page)
    while left := [at for at, (state, _) in enumerate(page.evaluate(CARDS)) if state == "down"]:
        turn(page, left[0])
        turn(page, left[-1])
        wait_out_the_computer(page)

    game = store.get(page.url.rpartition("/")[2])
    takers = [game.table.taken[position] for position in range(12)]
    assert [state for state, _ in page.evaluate(CARDS)] == takers
    mine, its = takers.count("player") // 2, takers.count("computer") // 2
    winner = "You win" if mine > its else "The computer wins" if its > mine else "A draw"
    expect(page.locator(".status")).to_have_text(f"{winner}, {max(mine, its)}–{min(mine, its)}.")
    expect(page.locator("#score-computer")).to_have_text(str(its))
    page.get_by_role("link", name="Menu").click()
    expect(page.locator(".leaderboard")).to_contain_text("No scores yet")


def test_the_perfect_computer_explains_a_pass_and_a_second_pass_ends_the_duel(visit, url, store):
    game = rigged(store, opponent="perfect")
    with store.changing(game) as borrowed:
        borrowed.flips += [0, 2, 4, 6]
    page = visit(url, f"game/{game}")
    with_clock(page)
    turn(page, 8)
    turn(page, 0)
    by_mouse(page, 11)  # Out of turn.
    wait_out_the_computer(page)
    why = re.compile(r"With 6 pairs left and 5 cards known, .* winning by \d.* a draw as half")
    expect(page.locator(".status")).to_contain_text(why)
    expect(page.get_by_role("log")).to_contain_text(why)
    expect(page.get_by_role("log")).to_contain_text("The computer turns")
    assert len(store.get(game).flips) == 8
    turn(page, 0)
    turn(page, 2)
    expect(page.locator(".status")).to_have_text("A draw, 0–0.Two passes in a row ended the game.")


def test_words_from_a_file_stay_text_and_fit_their_cards(visit, store):
    words = [f"<img src=x>{letter * 9}" for letter in "ABCDEFGHMW"]
    with serving(create_app(store, words=words)) as url:
        page = visit(url)
        page.get_by_role("button", name="Deal the cards").click()
        assert turn(page, 0) in words
        assert page.locator("main img").count() == 0
        word, whole = card(page, 0).locator(".word").bounding_box(), card(page, 0).bounding_box()
        assert word["width"] <= whole["width"]
        assert word["height"] <= whole["height"]


def test_the_page_follows_the_systems_language_theme_and_motion(visit, url, store):
    paper = {"light": "rgb(246, 239, 225)", "dark": "rgb(16, 28, 31)"}
    page = visit(url, f"game/{rigged(store, level='hard')}", color_scheme="dark", locale="ms-MY")
    expect(page.locator("h1")).to_have_text("Sukar")
    expect(card(page, 19)).to_be_in_viewport(ratio=1)
    expect(page.locator(".front").first).to_have_css("transition-duration", "0s")
    page.emulate_media(reduced_motion="no-preference")
    expect(page.locator(".front").first).to_have_css("transition-duration", "0.2s")
    expect(page.locator("body")).to_have_css("background-color", paper["dark"])
    page.get_by_role("button", name="Tema gelap").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", paper["light"])


def test_both_languages_have_every_sentence_and_no_chance_rounds_to_nothing(visit, url):
    page = visit(url)
    english, malay = page.evaluate("""async () => {
        const shape = (value) => typeof value === "object"
            ? Object.entries(value).map(([key, inner]) => [key, shape(inner)])
            : [typeof value, typeof value === "function" && value.length];
        return Object.values((await import("./js/language.js")).LANGUAGES).map(shape);
    }""")
    assert english == malay
    chances = [1 / 654_729_075, 0.0614, 0.42, 0.9961, 0.99999, 1]
    assert page.evaluate(
        "async (chances) => chances.map((await import('./js/format.js')).chance)", chances
    ) == ["1 in 654,729,075", "1 in 16", "42%", "99.6%", ">99.9%", "100%"]
