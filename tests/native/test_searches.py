"""Native searches and kernels against the machine, its solvers and published answers."""

import itertools
import json
import pickle
import random
from collections import Counter
from fractions import Fraction
from types import SimpleNamespace
from unittest import mock

import known_games as known
import numpy as np
import pytest
from click.testing import CliRunner

from oddsmith import GameError, UnsupportedError, _tiers, odds, solve
from oddsmith._cli.app import app
from oddsmith._machine.search import explorer
from oddsmith._native import collapsing, exploration, pipeline
from oddsmith._solvers import components

NATIVE = "native code"
PACK = [(rank, suit) for rank in range(4) for suit in "ab"]


def two_scores(rng, turns=9):
    larry = robin = last = 0
    for _ in range(turns):
        face = rng.randrange(3)
        larry += face == last
        robin += face == 0
        last = face
    return abs(larry - robin)


def added_after_reading(rng):
    a = b = 0
    for _ in range(3):
        a += rng.randrange(2)
        b += rng.randrange(3)
    a += b
    return a


def draws_after_reading(rng):
    hits = 0
    for _ in range(3):
        hits += rng.random() < 1 / 3
    return sum(rng.randint(1, 2) for _ in range(hits))


def bounded_by_its_clock(rng):
    at = 0
    for _ in range(10):
        at += rng.choice([-1, 1, 2])
        if at == 5 or [at] == [0] * 21:
            break
    return 100 // (21 - at)


def one_number_twice(rng):
    u = rng.random()
    rng.given(u > 0.1)
    return "low" if u < 0.3 else rng.choices("xy", [0.25, Fraction(1, 2)])[0] if 0.7 > u else None  # noqa: SIM300


def unordered_hand(rng):
    hand = rng.sample(PACK, 3)
    return len({suit for _, suit in hand}), max(Counter(sorted(r for r, _ in hand)).values())


def ordered_hand(rng):
    return rng.sample(PACK, 3)[0][0]


def lazy_shuffle(rng):
    pile = [1, 1, 2, 3, 3, 3]
    rng.shuffle(pile)
    return pile.pop() * pile.pop(0) + len(pile)


def read_shuffle(rng):
    pile = [1, 1, 2, 3]
    rng.shuffle(pile)
    return pile.pop() - pile[1]


def shared_lists(rng):
    a = [0]
    b = a if rng.randrange(2) else [0]
    a.append(rng.randrange(2))
    return len(b) + rng.randrange(2)


def coins_in_a_row(rng):
    rare = rng.random() < Fraction(1, 2**40 + 1), rng.random() < Fraction(1, 2**40 + 3)
    return sum((rng.random() < 0.9) + (rng.random() < 0.3) for _ in range(3)) + sum(rare)


def long_lists(rng):
    row = [*range(25), rng.choice([-4096, -4097, 4095, 4096, True, None, 0.5, (1,)])]
    return repr(row[-1 - rng.randrange(2)])


@pytest.mark.parametrize(
    "game",
    [
        *(two_scores, added_after_reading, draws_after_reading, bounded_by_its_clock),
        *(one_number_twice, unordered_hand, ordered_hand, lazy_shuffle, read_shuffle),
        *(shared_lists, coins_in_a_row, long_lists, known.selective_amnesia, known.pass_line),
    ],
)
def test_the_distribution_is_the_machines(game):
    ours = odds(game, native=True)
    assert NATIVE in ours.method
    assert dict(ours) == dict(odds(game, native=False))


def test_symbols_tallies_and_clocks_stay_out_of_the_state():
    report = odds(known.selective_amnesia, {"numbers": 1000}, native=True, exact=False)._report
    assert (report.tallies, len(report.clocks)) == (["lead"], 1) and report.states < 450
    assert odds(two_scores, native=True)._report.tallies == ["larry - robin"]
    assert odds(known.no_memory, native=True).mean() == 100


def test_a_player_uses_only_what_sees_shows():
    assert solve(known.monty_hall, native=True).value == Fraction(2, 3)

    def guess(rng):
        secret = rng.choice([True, 1, 0])
        return rng.decide([0, 1], sees=(secret, "x")) == secret

    best = solve(guess, native=True)
    assert (best.value, best.best((1, "x"))) == (1, 1)
    assert repr(list(best._report.model.decisions.sees)) == "[(True, 'x'), (0, 'x')]"
    assert pickle.loads(pickle.dumps(best.strategy))(0, (0, "x"), (0, 1)) == 0


def test_a_decision_before_a_recursive_draw_is_never_mistaken():
    def more(rng, left):
        return left and rng.randrange(2) + more(rng, left - 1)

    def game(rng, left=3):
        return rng.decide([1, 2], sees=0) * more(rng, 3) if left == 0 else game(rng, left - 1)

    with pytest.raises(UnsupportedError, match=NATIVE):
        solve(game, native=True)


def test_a_loop_forgets_the_items_that_it_has_passed():
    def game(rng):
        total = 0
        for die in [rng.randrange(3) for _ in range(6)]:
            total = (total + die * rng.randrange(2)) % 2
        return total

    found = odds(game, native=True)
    assert dict(found) == dict(odds(game, native=False))
    assert found._report.states < 2_000  # Whole lists would take over 3**6 * 6 * 2.


def test_a_loop_sees_changes_to_its_list_through_another_name():
    def game(rng):
        queue, total = [1, 2], 0
        for item in [queue][0]:
            total += item
            if len(queue) < 5 and rng.randrange(2):
                queue.append(queue[0] + total)
        return total

    assert dict(odds(game, native=True)) == dict(odds(game, native=False))


def two_draws_a_pass(rng):
    place = total = 0
    for _ in range(9):
        place = (place * 3 + rng.randrange(3)) % 101
        total += place * rng.randrange(3) % 2
    return total


@pytest.mark.parametrize("threads", [True, False])
@pytest.mark.parametrize(
    ("verb", "game", "params"), [(solve, known.pig, {"target": 12}), (odds, two_draws_a_pass, {})]
)
def test_a_second_thread_changes_nothing_in_the_model(verb, game, params, threads, monkeypatch):
    def model():
        found = verb(game, params, native=True, exact=False, verify=False)._report.model
        return [each.tolist() for each in (found.offsets, found.target, found.weight, found.reward)]

    alone, helped = model(), []
    helping = pipeline.Pipeline._help
    monkeypatch.setattr(pipeline, "WIDE", 2)
    monkeypatch.setattr(pipeline, "_cores", lambda: 2)
    monkeypatch.setattr(pipeline.Pipeline, "_help", lambda *given: helped.append(helping(*given)))
    if not threads:
        monkeypatch.setattr("threading.Thread.start", mock.Mock(side_effect=RuntimeError))
    assert model() == alone
    assert threads or not helped


def test_other_options_for_the_same_sight_are_named():
    def game(rng):
        return rng.decide([0, 1 + rng.randrange(2)], sees=0)

    with pytest.raises(UnsupportedError, match="different options where a player sees the same"):
        solve(game, native=True)


def test_a_list_is_not_taken_for_a_number_where_orders_are_hoped_away():
    def game(rng):
        return sum(rng.sample([min(rank, 2) for rank in range(4)] * 2, 3))

    assert dict(odds(game, native=True)) == dict(odds(game, native=False))


def test_a_guess_that_leaves_nothing_to_compile_is_withdrawn():
    def game(rng):
        rows = [[1], [2, 3]]
        return len(rows[rng.randrange(2)] * 2)

    assert odds(game, native=True).mean() == 3


def test_limits_hold(monkeypatch):
    with pytest.raises(UnsupportedError, match="over 100 states"):
        solve(known.pig, {"target": 20}, native=True, max_states=100)
    monkeypatch.setattr(pipeline, "MAX_BYTES", 10**6)
    with pytest.raises(UnsupportedError, match=r"memory|GB"):
        solve(known.pig, native=True)


def last_colour(rng, red=300, black=150):
    while red and black:
        reds = rng.sample("RB", 2, counts=[red, black]).count("R")
        red, black = red - 2 * (reds == 2), black - (reds == 1)
    return black > 0


@pytest.mark.parametrize("swept", [False, True])
def test_an_acyclic_game_in_floats_matches_its_recurrence(swept, monkeypatch):
    """Project Euler 938."""
    red = 800 if swept else 300
    chance = {(r, b): float(r == 0) for r in range(0, red + 1, 2) for b in range(red // 2 + 1)}
    for r, b in chance:
        if r and b:
            chance[r, b] = ((r - 1) * chance[r - 2, b] + 2 * b * chance[r, b - 1]) / (r - 1 + 2 * b)
    monkeypatch.setattr(exploration, "SWEEP_FROM", 0 if swept else 10**9)
    found = odds(
        last_colour, {"red": red, "black": red // 2}, native=True, exact=False, verify=False
    )
    assert found.mean() == pytest.approx(chance[red, red // 2], rel=1e-12)
    assert bool(found._report.notes) == swept


def test_a_collapsed_loop_keeps_every_chance(monkeypatch):
    exact = odds(known.selective_amnesia, {"turns": 21}, native=False)
    monkeypatch.setattr(collapsing, "FEWEST_EDGES", 0)
    monkeypatch.setattr("oddsmith._solvers.chance.loops.Loops", None)
    found = odds(known.selective_amnesia, {"turns": 21}, native=True, exact=False)
    assert dict(found) == pytest.approx({x: float(p) for x, p in exact.items()}, rel=1e-12, abs=0)


def test_a_loop_whose_passes_take_two_moves_is_not_collapsed(monkeypatch):
    def game(rng):
        total = 0
        for _ in range(8):
            total += rng.randrange(3)
            total += 4 * rng.randrange(3)
        return total

    monkeypatch.setattr(collapsing, "FEWEST_EDGES", 0)
    exact = {x: float(p) for x, p in odds(game, native=False).items()}
    assert dict(odds(game, native=True, exact=False, verify=False)) == pytest.approx(exact)


def switches(rng):
    """Project Euler 640 with coins, in which a careless player never ends the game."""
    on, turns = frozenset(), 0
    while len(on) < 4:
        x, y = rng.dice(2, sides=2)
        on ^= {rng.decide(sorted({x, y, x + y}), sees=(on, x, y))}
        turns += 1
    return turns


@pytest.mark.parametrize(
    ("game", "params", "goal"), [(known.pig, {"target": 12}, "max"), (switches, {}, "min")]
)
def test_iterated_values_are_within_their_proved_error(game, params, goal, monkeypatch):
    exact = solve(game, params, goal=goal, native=False)
    monkeypatch.setattr(components, "COMPILED_FROM", 0)
    monkeypatch.setattr("oddsmith._solvers.decisions.floats._Run", None)
    found = solve(game, params, goal=goal, native=True, exact=False)
    assert abs(Fraction(found.value) - exact.value) <= found.error < 1e-11
    for player, sees, best in exact._choices():
        assert found.best(sees, player) == best


def test_the_iteration_proves_nothing_of_ties_that_let_play_stall(monkeypatch):
    def dither(rng):
        at = 0
        while at < 3:
            if rng.decide(["wait", "go"], sees=at) == "go":
                at += rng.randint(-(at > 0), 1)
        return 1

    monkeypatch.setattr(components, "COMPILED_FROM", 0)
    for exact in (True, False):
        best = solve(dither, exact=exact, native=True)
        assert (best.value, best.best(1)) == (pytest.approx(1), "go")


def test_compiled_components_are_those_of_the_plain_search(monkeypatch):
    source = random.Random(1)
    for size in range(1, 60):
        ends = [np.array(source.choices(range(size), k=size + size // 2)) for _ in range(2)]
        label, level = components.strong_components(size, *ends)
        with monkeypatch.context() as patch:
            patch.setattr(components, "COMPILED_FROM", 0)
            ours, our_level = components.strong_components(size, *ends)
        assert (our_level == level).all()
        assert ((ours[:, None] == ours) == (label[:, None] == label)).all()


@pytest.fixture
def racing(monkeypatch):
    """The machine reports its progress at every chance, and native code then has a long turn."""
    seconds = itertools.count()
    monkeypatch.setattr(explorer, "time", SimpleNamespace(monotonic=lambda: next(seconds)))
    monkeypatch.setattr(_tiers, "PATIENCE", 0)
    monkeypatch.setattr(_tiers, "_HIGH_SHARE", 1e9)


def test_a_large_game_goes_to_native_code(racing):
    reports = []
    best = solve(
        known.pig, {"target": 50}, exact=False, progress=lambda *told: reports.append(told)
    )
    assert NATIVE in best.method and reports
    assert best.value == pytest.approx(0.54615084, abs=1e-8)


def recent_repeats(rng, last=None):
    recent, repeats = [], 0
    for _ in range(12):
        number = rng.randint(1, 9)
        repeats += number in recent
        recent = [*recent, number][-5:]
    return repeats if last is None else last(recent)


def test_labels_that_the_machine_finds_symmetric_are_symbols_in_native_code(racing):
    found, expected = odds(recent_repeats), odds(recent_repeats, native=False)
    assert NATIVE in found.method and dict(found) == dict(expected)
    assert found._report.states < 100 and "interchangeable" in found._report.notes[0]


@pytest.mark.parametrize(
    "last",
    [
        lambda recent: recent[0],
        lambda recent: recent[0] == 3,
        lambda recent: recent[0] < recent[1],
        lambda recent: 2 in set(recent),
    ],
)
def test_native_code_notices_labels_that_are_told_apart_only_later(last, racing):
    found = odds(recent_repeats, {"last": last}, verify=False)
    assert found.mean() == odds(last_five, {"last": last}, native=False).mean()


def last_five(rng, last):
    return last([rng.randint(1, 9) for _ in range(5)])


def far_walk(rng, failing=False):
    x = y = 0
    while x < 20 and y < 20:
        x, y = (x + 1, y) if rng.randrange(2) else (x, y + 1)
    return 1 // (y - 19) if failing else np.sign(x - y).item()


def test_the_machine_carries_on_when_native_code_declines(racing):
    found = odds(far_walk, exact=False)
    assert found.mean() == pytest.approx(0, abs=1e-12)
    assert "the machine, because" in found._report.tier and "sign()" in found._report.tier
    with pytest.raises(GameError, match="ZeroDivisionError"):
        odds(far_walk, {"failing": True}, exact=False)


def test_the_command_line_names_the_tier_or_the_line(tmp_path):
    (game := tmp_path / "game.py").write_text(
        "import random\ndef die():\n    return random.randint(1, 6)\n"
        "def huge():\n    return 2 ** 62 * random.randint(1, 6) > 5\n"
    )

    def run(*words):
        return CliRunner().invoke(app, words)

    for flag, tier in (("--native", NATIVE), ("--no-native", "the machine")):
        shown = json.loads(run("odds", f"{game}:die", flag, "--explain", "--json").stdout)
        assert (shown["explain"]["tier"], shown["mean_exact"]) == (tier, "7/2")
    assert NATIVE in run("simulate", f"{game}:die", "--native", "--runs", "10").stdout
    assert "game.py line 5" in str(run("odds", f"{game}:huge", "--native").exception)
