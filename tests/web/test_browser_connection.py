"""Every card that counts is shown, through reloads and on a slow or dropping connection."""

import pytest
from playwright.sync_api import expect
from web.pages import CARDS, by_mouse, card, turn, with_clock
from web.players import record, rigged, serving

from oddsmith._web.app import create_app

MOON_AND_CAT = [["miss", "Moon"], ["down", ""], ["miss", "Cat"]]


def stall(page):
    """Hold back the next flip, in the list returned."""
    held = []
    page.route("**/flips", lambda route: held.append(route), times=1)
    return held


def shows_the_miss(page):
    expect(card(page, 2)).to_have_attribute("data-state", "miss")
    return page.evaluate(CARDS)[:3] == MOON_AND_CAT


def words_seen_while_waiting(page):
    """The face of each card that is up at some time during the computer's turn."""
    seen = {}
    while True:
        seen |= {at: word for at, (_, word) in enumerate(page.evaluate(CARDS)) if word}
        if page.locator(".board").get_attribute("data-turn") != "computer":
            return seen
        page.clock.run_for(500)


@pytest.mark.parametrize("interruption", ["reload", "language", "menu"])
def test_an_interrupted_turn_of_the_computers_is_shown_once(visit, url, store, interruption):
    game = rigged(store, opponent="perfect")
    page = visit(url, f"game/{game}")
    with_clock(page)
    turn(page, 0)
    turn(page, 2)
    page.evaluate("document.querySelector('.board').classList.add('old')")
    if interruption == "reload":
        page.reload()
    elif interruption == "language":
        page.get_by_role("button", name="BM").click()
    else:
        page.get_by_role("link", name="Menu").click()
        page.get_by_role("link", name="Resume").click()
    page.locator(".board:not(.old)").wait_for()
    expect(page.locator("#score-computer")).to_have_text("0")
    table = store.get(game).table
    assert words_seen_while_waiting(page) == {flip.position: flip.face for flip in table.history}
    expect(page.locator("#announcer span").last).to_have_text(table.history[-1].face)
    expect(page.locator("#score-computer")).to_have_text(str(len(table.taken) // 2))

    page.clock.run_for(2000)
    page.reload()
    page.locator(".board").wait_for()
    assert {state for state, _ in page.evaluate(CARDS)} <= {"down", "computer"}


def test_the_computers_turn_waits_in_a_hidden_tab_and_behind_a_question(visit, url, store):
    hide = """(value) => {
        Object.defineProperty(document, "hidden", {value, configurable: true});
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    game = rigged(store, opponent="small")
    page = visit(url, f"game/{game}")
    with_clock(page)
    turn(page, 0)
    turn(page, 2)
    page.evaluate(hide, True)
    page.clock.run_for(9000)
    page.evaluate(hide, False)
    page.get_by_role("button", name="New game").click()
    page.get_by_role("dialog").wait_for()
    page.clock.run_for(9000)
    assert shows_the_miss(page)
    page.get_by_role("button", name="Cancel").click()
    assert words_seen_while_waiting(page).keys() == set(store.get(game).flips)


@pytest.mark.parametrize("arrives", [True, False])
@pytest.mark.parametrize("reloads", [True, False])
def test_a_flip_with_no_answer_is_shown_and_counts_once(visit, url, store, arrives, reloads):
    game = rigged(store)
    page = visit(url, f"game/{game}")
    with_clock(page)
    turn(page, 0)

    def drop(route):
        if arrives:
            route.fetch()
        route.abort()

    page.route("**/flips", drop, times=1)
    by_mouse(page, 2)
    expect(page.get_by_role("alert")).to_contain_text("not answering")
    if reloads:
        page.reload()
    else:
        page.clock.run_for(1000)
    assert shows_the_miss(page)
    expect(page.get_by_role("log")).to_contain_text("Cat. No match.")
    expect(page.get_by_role("alert")).to_be_empty()
    assert store.get(game).flips == [0, 2]


def test_a_flip_that_stalls_for_good_is_sent_again(visit, url, store):
    game = rigged(store)
    page = visit(url, f"game/{game}")
    with_clock(page)
    turn(page, 0)
    stall(page)
    with page.expect_request("**/flips"):
        by_mouse(page, 2)
    page.clock.run_for(10_000)
    expect(page.get_by_role("alert")).to_contain_text("not answering")
    page.clock.run_for(1000)
    assert shows_the_miss(page)
    expect(page.locator("#notices")).to_have_text("")
    assert store.get(game).flips == [0, 2]


def test_clicks_during_a_stall_make_one_move_which_stays_in_view(visit, url, store):
    game = rigged(store)
    page = visit(url, f"game/{game}")
    with_clock(page)
    held = stall(page)
    for position in (0, 0, 2, 4, 6, 8, 10, 11):
        by_mouse(page, position)
    page.clock.run_for(3000)
    expect(page.get_by_role("status")).to_have_text("Waiting for the server…")
    expect(page.locator("[data-mark=chosen] .back")).to_have_text(["A1", "C1"])
    held.pop().continue_()
    assert shows_the_miss(page)
    expect(page.get_by_role("status")).to_be_empty()
    page.clock.run_for(9000)
    assert shows_the_miss(page)

    # A card that was chosen before a miss was shown is not turned.
    turn(page, 0)
    held = stall(page)
    by_mouse(page, 2)
    by_mouse(page, 4)
    page.clock.run_for(3000)
    held.pop().continue_()
    assert shows_the_miss(page)
    page.clock.run_for(9000)
    expect(page.locator("[data-mark=chosen]")).to_have_count(0)
    assert store.get(game).flips == [0, 2, 0, 2]


def test_a_hasty_click_does_not_cut_a_miss_short_or_count_twice(visit, url, store):
    game = rigged(store)
    page = visit(url, f"game/{game}")
    with_clock(page)
    turn(page, 0)
    card(page, 2).dblclick(delay=100)
    assert shows_the_miss(page)
    by_mouse(page, 4)
    page.clock.run_for(599)
    assert shows_the_miss(page)
    page.clock.run_for(1)
    expect(card(page, 4)).to_have_attribute("data-state", "up")
    page.reload()
    expect(page.locator("#score-moves")).to_have_text("1")
    assert page.evaluate(CARDS)[:5] == [*[["down", ""]] * 4, ["up", "River"]]
    assert store.get(game).flips == [0, 2, 4]


def test_the_page_catches_up_with_another_tab_and_outlives_a_restart(visit, store, visitor):
    game = rigged(store, level="hard")
    with serving(create_app(store)) as url:
        page = visit(url, f"game/{game}")
        visitor.play(game, [18, 19, 0, 2])
        by_mouse(page, 4)
        expect(page.get_by_role("alert")).to_contain_text("moved on elsewhere")
        expect(page.locator("#score-pairs")).to_have_text("1/10")
        assert shows_the_miss(page)
    by_mouse(page, 4)
    expect(page.get_by_role("alert")).to_contain_text("not answering")
    page.get_by_role("button", name="Dismiss").click()
    page.wait_for_event("requestfailed")
    expect(page.get_by_role("alert")).to_be_empty()
    with serving(create_app(store), port=int(url.rpartition(":")[2])):
        expect(card(page, 4)).to_have_attribute("aria-label", "A2, River")
    assert store.get(game).flips == [18, 19, 0, 2, 4]


def test_the_menu_is_whole_without_the_server_and_fills_in_when_it_is_back(visit, url, store):
    record(store, "Aina", 9)
    page = visit(url, f"game/{rigged(store)}")
    turn(page, 0)
    page.route("**/api/**", lambda route: route.abort())
    page.get_by_role("link", name="Menu").click()
    page.get_by_role("radio", name="Easy 6 pairs").wait_for()
    expect(page.get_by_role("alert")).to_contain_text("not answering")
    expect(page.locator(".leaderboard")).to_contain_text("when the server answers")
    page.unroute("**/api/**")
    expect(page.locator("tbody th")).to_have_text("Aina")
    expect(page.get_by_role("link", name="Resume a guest’s game")).to_be_visible()
    expect(page.get_by_role("alert")).to_be_empty()
