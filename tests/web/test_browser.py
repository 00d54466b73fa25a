"""Whole games in a real Chromium, played from what the page shows."""

import json
import re

import pytest
from playwright.sync_api import expect
from web.pages import (
    CARDS,
    by_keyboard,
    by_mouse,
    card,
    deal,
    turn,
    wait_out_the_computer,
    with_clock,
)
from web.players import Visitor, best_flip, record, rigged, serving, unlucky

from oddsmith._web.app import create_app
from oddsmith._web.word_file import read_words
from oddsmith._web.words import POOLS


def play_out(page, press):
    """Clear the board with a perfect memory. Returns the moves made and the words seen."""
    page.locator(".game").wait_for()
    page.clock.install()
    left, seen, moves = list(range(page.locator(".card").count())), {}, 0
    while left:
        first = best_flip(left, seen, None)
        seen[first] = turn(page, first, press)
        second = best_flip(left, seen, first)
        seen[second] = turn(page, second, press)
        if seen[first] == seen[second]:
            left = [at for at in left if at not in (first, second)]
        else:
            page.clock.run_for(800)
        moves += 1
    return moves, set(seen.values())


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
    expect(page.locator(".recall p")).to_contain_text(f"your score is {9.1625 + total:.1f}")

    page.goto(f"{url}/#/review/{record(store, 'Ben', 20)}")
    expect(page.locator(".pin.yours")).to_have_text("20You")
    expect(page.locator("tbody th")).to_have_text(["Aina", "Ben"])


def test_a_flawless_game_shows_a_perfect_memory_however_unlucky(visit, url, store, visitor):
    game = visitor.finish(visitor.read(f"games/{unlucky(store)}"))
    page = visit(url, f"review/{game['id']}")
    expect(page.locator("h1")).to_have_text("Done in 19 moves.")
    expect(page.locator(".lede")).to_contain_text("You made no mistakes")
    expect(page.locator(".recall p")).to_contain_text("nearest to a perfect memory")
    expect(page.locator(".recall [aria-current] .label")).to_have_text("∞You")


def test_a_duel_is_played_to_its_result_and_is_not_ranked(visit, url, store):
    page = visit(url)
    page.get_by_label("Duel the computer").check()
    page.get_by_role("radio", name="Medium 5 cards").check()
    page.get_by_role("button", name="Deal the cards").click()
    expect(page.locator(".game .eyebrow")).to_have_text("Guest · Duel · Medium memory")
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


def test_the_rule_of_passing_comes_first_and_each_pass_is_shown(visit, url, store):
    rule = "Two passes in a row end the duel."
    page = visit(url)
    page.get_by_label("Duel the computer").check()
    page.get_by_role("radio", name="Perfect").check()
    expect(page.get_by_text(rule)).to_be_visible()
    with_clock(page)
    game = rigged(store, opponent="perfect")
    with store.changing(game) as borrowed:
        borrowed.flips += [0, 2, 4, 6]
    page.goto(f"{url}/#/game/{game}")
    expect(page.locator(".status .rule")).to_contain_text(rule)
    wait_out_the_computer(page)
    turn(page, 8)
    turn(page, 0)
    by_mouse(page, 11)  # Out of turn.
    wait_out_the_computer(page)
    why = re.compile(r"With 6 pairs left and 5 cards known, .* winning by \d.* a draw as half")
    expect(page.locator(".status .warning")).to_contain_text("The computer passed.")
    expect(page.locator(".status")).to_contain_text(why)
    expect(page.get_by_role("log")).to_contain_text(why)
    expect(page.get_by_role("log")).to_contain_text("The computer turns")
    assert len(store.get(game).flips) == 8
    turn(page, 0)
    turn(page, 2)
    expect(page.locator(".status")).to_have_text(
        f"A draw, 0–0.The computer passed and so did you. {rule}"
    )

    with store.changing(game := rigged(store, "second", opponent="perfect")) as borrowed:
        borrowed.flips += [0, 2, 4, 6]
    page.goto(f"{url}/#/game/{game}")
    expect(page.locator(".status .rule")).to_be_visible()
    wait_out_the_computer(page)
    turn(page, 0)
    turn(page, 2)
    expect(page.locator(".status .warning")).to_contain_text("You passed")
    wait_out_the_computer(page)
    expect(page.locator(".status")).to_contain_text("You passed")


def test_a_second_press_on_a_duels_last_card_leaves_the_result(visit, url, store, visitor):
    visitor.play(game := rigged(store, opponent="small"), range(11))
    page = visit(url, f"game/{game}")
    turn(page, 11, by_keyboard)
    expect(page.locator(".status")).to_have_text("You win, 6–0.")
    page.keyboard.press("Space")
    expect(card(page, 11)).to_be_focused()
    assert page.url.endswith(game)


def test_a_guests_best_is_that_browsers_own(visit, url, store, visitor):
    record(store, "", 6)
    first, second = visit(url), visit(url)
    game = visitor.finish(visitor.read(f"games/{deal(first)}"))
    first.goto(f"{url}/#/review/{game['id']}")
    expect(first.locator(".review .lede")).to_contain_text("Your first score")
    first.get_by_role("link", name="Menu").click()
    expect(first.locator("small.best").first).to_have_text(f"Your best: {game['moves']}")
    second.reload()
    expect(second.locator("tbody th")).to_have_text(["Guest", "Guest"])
    expect(second.locator("small.best").first).to_have_text("Par 9.2")
    expect(second.locator("tr[aria-current]")).to_have_count(0)


def test_the_best_follows_the_name_as_it_is_typed(visit, url, store):
    record(store, "Ali", 7)
    record(store, "Alia", 12)
    page, held = visit(url), []
    name, best = page.get_by_label("Your name"), page.locator("small.best").first
    name.press_sequentially("Ali")
    expect(best).to_have_text("Your best: 7")
    page.route("**/leaderboards?player=Alia&*", lambda route: held.append(route))
    name.press("a")
    expect(best).to_have_text("Par 9.2")
    name.press("Backspace")
    expect(best).to_have_text("Your best: 7")
    with page.expect_event("requestfinished"):
        held.pop().continue_()
    expect(best).to_have_text("Your best: 7")
    name.fill("\u200b\u3164")
    name.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("visible letters")


def test_each_players_open_game_is_kept_and_offered_by_name(visit, url):
    page = visit(url)
    page.get_by_label("Duel the computer").check()
    deal(page, "Aina")
    word = turn(page, 5)
    page.get_by_role("link", name="Menu").click()
    page.get_by_label("Solo").check()
    deal(page, "Ben")
    turn(page, 0)
    page.get_by_role("link", name="Menu").click()
    offers = [r"Ben.’s gameEasy · Solo · 0 moves", r"Aina.’s gameEasy · Duel · Small memory · 0–0"]
    expect(page.locator(".resume")).to_have_text(list(map(re.compile, offers)))
    page.get_by_role("link", name="Aina").click()
    expect(card(page, 5)).to_have_attribute("aria-label", f"B2, {word}")


def test_no_deal_discards_a_game_without_asking(visit, url, store, visitor):
    page = visit(url, f"review/{record(store, 'Aina', 9)}")
    page.get_by_role("button", name="Play again").click()
    page.locator(".game").wait_for()
    word, game = turn(page, 5), page.url.rpartition("/")[2]
    page.go_back()
    page.get_by_role("button", name="Play again").click()
    expect(page.get_by_role("dialog")).to_contain_text("unfinished game?")
    page.keyboard.press("Enter")
    expect(page.locator(".game .card").nth(5)).to_have_attribute("aria-label", f"B2, {word}")
    page.get_by_role("button", name="New game").click()
    page.get_by_role("dialog").press("Escape")
    assert store.get(game).flips == [5]

    page.get_by_role("button", name="New game").click()
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        page.get_by_role("button", name="Discard and deal").click()
    expect(card(page, 5)).to_have_attribute("aria-label", "B2, face down")
    assert visitor.get(f"/api/games/{game}").status_code == 404
    page.go_back()
    expect(page.get_by_role("alert")).to_contain_text("no longer here")
    expect(page.locator(".home")).to_be_visible()


def test_a_game_is_found_on_another_port_and_in_the_first_releases_storage(
    visit, url, store, visitor
):
    visitor.play(game := rigged(store, player="Aina"), [0, 1])
    stored = json.dumps({"player": "Aina", "level": "hard", "game": game})
    origin = {"origin": url, "localStorage": [{"name": "oddsmith.play", "value": stored}]}
    page = visit(url, storage_state={"cookies": [], "origins": [origin]})
    with serving(create_app(store)) as moved:
        page.goto(moved)
        expect(page.get_by_label("Your name")).to_have_value("Aina")
        expect(page.get_by_role("radio", name="Hard")).to_be_checked()
        page.get_by_role("link", name="Resume").click()
        expect(page.locator("#score-pairs")).to_have_text("1/6")


def test_a_files_lines_reach_the_cards_as_written_and_stay_text(visit, store, tmp_path):
    words = ["1. Mai", "#1 fan", "Yes, please", "<img src=x>", "இனிய பிறந்தநாள் வாழ்த்துக்கள்", *"ABCDE"]
    (path := tmp_path / "words.txt").write_text("\r\n".join([*words, "???"]), encoding="utf-16")
    with serving(create_app(store, words=read_words(path).words)) as url, Visitor(url) as visitor:
        game = visitor.finish(visitor.deal("hard"))
        page = visit(url, f"game/{game['id']}")
        assert sorted(word for _, word in page.evaluate(CARDS)) == sorted(words * 2)
        assert page.locator("main img").count() == 0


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
