"""What `simulate` makes of one game: its answers, its faults and what it leaves behind."""

import collections
import contextlib
import dataclasses
import enum
import functools
import itertools
import math
import os
import signal
import sys
import tracemalloc
import types
from concurrent.futures import ThreadPoolExecutor

import known_games as known
import numpy as np
import pytest

from oddsmith import GameError, LimitError, simulate
from oddsmith._rules.builtin import Builtin


def die(rng):
    return rng.randint(1, 6)


@pytest.mark.parametrize(
    "game",
    [g for g, (goal, _) in known.ANSWERS.items() if not goal and g is not known.haddad_monmege],
    ids=lambda game: game.__name__,
)
def test_published_means_lie_in_the_interval(game):
    low, high = simulate(game, runs=2000, seed=1, workers=1).interval(0.999)
    assert low < float(known.ANSWERS[game][1]) < high


def test_given_reports_the_plays_kept():
    sample = simulate(known.even_rolls_until_six, runs=8000, seed=1)
    assert sample.runs == 8000 and sum(sample.counts.values()) == sample.kept
    assert sample.kept == pytest.approx(8000 / 4, rel=0.07)


def test_a_condition_that_never_holds_is_refused():
    with pytest.raises(GameError, match="None of the 50 plays"):
        simulate(lambda rng: rng.given(False), runs=50)


def test_a_strategy_decides():
    def switch(player, sees, options):
        return options[0] if isinstance(sees, str) else next(d for d in options if d != sees[0])

    low, high = simulate(known.monty_hall, runs=3000, seed=1, strategy=switch).interval(0.999)
    assert 0.6 < low < 2 / 3 < high
    with pytest.raises(GameError, match=r"chose 7 .* options are \(0, 1, 2\)"):
        simulate(known.monty_hall, strategy=lambda player, sees, options: 7)


def test_a_seed_is_reported_and_repeats_the_counts():
    first = simulate(die, runs=500)
    assert simulate(die, runs=500, seed=first.seed).counts == first.counts
    seeds = [0, 1, -1, 2**64, 2**64 + 1]
    assert len({tuple(simulate(die, runs=500, seed=s).counts.values()) for s in seeds}) == 5


def test_a_longer_run_begins_with_a_shorter_one_and_no_play_repeats():
    short, long = (simulate(lambda rng: rng.random(), runs=n, seed=1) for n in (1001, 3000))
    assert len(long) == 3000 and set(short) < set(long)


def test_an_exception_names_the_line_the_variables_and_the_play():
    def game(rng):
        face = rng.randint(0, 99)
        return 1 / face

    with pytest.raises(GameError, match=r"(?s)ZeroDivisionError.*return 1 / face.*face=0") as error:
        simulate(game, seed=1)
    assert isinstance(error.value.__cause__, ZeroDivisionError)
    number = int(str(error.value).partition("In play ")[2].split()[0])
    assert simulate(game, runs=number - 1, seed=1).kept == number - 1
    with pytest.raises(GameError):
        simulate(game, runs=number, seed=1)


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (lambda rng: [1], r"returned \[1\]"),
        (lambda rng: math.nan, "returned nan"),
        (lambda rng: (1, object()), "cannot be counted"),
        (lambda rng: (x for x in "a"), "cannot be counted"),
        (lambda rng: sys.exit(3), "SystemExit"),
        (lambda rng: input("Hit? "), "cannot ask for input"),
    ],
)
def test_a_play_without_a_usable_result_is_refused(game, message):
    with pytest.raises(GameError, match=message):
        simulate(game, runs=5)


def test_numpy_results_become_plain():
    ((number, (flag,)),) = simulate(lambda rng: (np.int64(3), (np.True_,)), runs=2)
    assert type(number) is int and flag is True


def test_handlers_in_the_rules_cannot_hide_a_discard_or_a_refusal():
    def guarded(rng, draw):
        face = rng.randint(1, 6)
        try:
            draw(rng, face)
        except BaseException:
            return 0
        return face

    discarding = {"draw": lambda rng, face: rng.given(face > 4)}
    assert list(simulate(guarded, discarding, runs=100)) == [5, 6]
    with pytest.raises(GameError, match="empty"):
        simulate(guarded, {"draw": lambda rng, face: rng.deck([]).draw()})
    # An error that `random` raises too is the rules' to catch.
    assert list(simulate(guarded, {"draw": lambda rng, face: rng.choice([])}, runs=9)) == [0]


def spin(rng):
    while True:
        pass


def spin_and_catch(rng):
    try:
        spin(rng)
    except BaseException:
        return 0


def spin_again(rng):
    with contextlib.suppress(BaseException):
        spin(rng)
    spin(rng)


@pytest.mark.parametrize("game", [known.cliff_walk, spin, spin_and_catch, spin_again])
@pytest.mark.parametrize("threads", [False, True])
def test_an_endless_play_is_stopped_and_reported(game, threads):
    with ThreadPoolExecutor(1) as pool, pytest.raises(LimitError, match=r"not ended after 0\.05 s"):
        simulate(game, seed=1, max_seconds=0.05, executor=pool if threads else None)


def test_prints_are_silenced_but_not_those_of_progress(capsys):
    def game(rng):
        print("out")
        print("err", file=sys.stderr)

    simulate(game, runs=10, progress=lambda doing, done, total: print(done, total))
    assert capsys.readouterr() == ("10 10\n", "")


@dataclasses.dataclass(slots=True)
class Purse:
    coins: int = 5


class Table:
    def __init__(self):
        self.pot = [1, 2, 3]

    def play(self, rng):
        return self.pot.pop()


def spend(purse):
    purse.coins -= 1
    return purse.coins


def add_one(numbers):
    numbers += 1
    return int(numbers.sum())


CHANGES = {
    "list": (lambda: [1, 2, 3], list.pop),
    "nested": (lambda: ({"a": [1, 2]},), lambda x: x[0]["a"].pop()),
    "dict": (lambda: {1: 2, 3: 4}, dict.popitem),
    "set": (lambda: {1}, set.pop),
    "counter": (lambda: collections.Counter("aab"), lambda x: x.subtract("a") or x["a"]),
    "deque": (lambda: collections.deque([1, 2]), collections.deque.popleft),
    "slots": (Purse, spend),
    "array": (lambda: np.arange(3), add_one),
    "large list": (lambda: list(range(5000)), list.pop),
    "large array": (lambda: np.arange(5000), add_one),
    "array of objects": (lambda: np.array([[1, 2], None], object), lambda x: x[0].pop()),
}


@pytest.mark.parametrize("name", CHANGES)
def test_each_play_and_the_caller_find_the_parameters_as_given(name):
    make, change = CHANGES[name]
    value = make()
    sample = simulate(lambda rng, thing: change(thing), {"thing": value}, runs=200)
    assert sample.counts == {change(make()): 200}
    assert repr(value) == repr(make())


def test_a_rare_change_to_a_large_parameter_reaches_no_other_play():
    def game(rng, cards):
        size = len(cards)
        if rng.random() < 0.002:
            cards.clear()
        return 1 / size

    assert simulate(game, {"cards": [0] * 1000}, runs=5000, seed=1).counts == {0.001: 5000}


def test_a_change_to_a_large_parameter_is_seen_even_if_the_next_play_undoes_it():
    def game(rng, board):
        found, board[0] = board[0], int(rng.random() < 0.2)
        return found

    for seed in range(8):
        assert simulate(game, {"board": [0] * 1000}, runs=60, seed=seed).counts == {0: 60}


def test_parameters_that_share_an_object_still_share_it():
    def game(player, hand):
        player.hand.append(1)
        return len(hand)

    hand = []
    params = {"player": types.SimpleNamespace(hand=hand), "hand": hand}
    assert simulate(game, params, runs=50).counts == {1: 50}


def test_a_parameter_that_is_only_positional_keeps_its_default():
    def game(rng, sides=1, /, times=1):
        return rng.randint(1, sides) * times

    assert list(simulate(game, {"times": 3}, runs=5)) == [3]


def test_defaults_partials_and_methods_start_fresh_too():
    def game(rng, hand=[]):  # noqa: B006
        hand.append(0)
        return len(hand)

    assert simulate(game, runs=50).counts == {1: 50}
    assert simulate(functools.partial(game, hand=[0]), runs=50).counts == {2: 50}
    assert simulate(Table().play, runs=50).counts == {3: 50}
    assert simulate(lambda draw: draw(), {"draw": [1, 2, 3].pop}, runs=50).counts == {3: 50}


def test_parameters_keep_their_identity_and_are_restored_after_a_fault():
    king, cards, colour = object(), [1], enum.Enum("Colour", "RED").RED
    params = {"piece": king, "side": colour}
    assert simulate(lambda piece, side: piece is king and side is colour, params, runs=3).mean()
    with pytest.raises(GameError, match="IndexError"):
        simulate(lambda pile: pile.pop() + pile.pop(), {"pile": cards})
    assert cards == [1]
    with pytest.raises(GameError, match="iterator"):
        simulate(lambda pile: next(pile), {"pile": iter(cards)})
    with pytest.raises(GameError, match="piles holds an iterator"):
        simulate(lambda piles: next(piles[0]), {"piles": [(card for card in cards)]})


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"runs": 0}, GameError, "1 or more"),
        ({"runs": 2.5}, GameError, "whole number"),
        ({"runs": True}, GameError, "whole number"),
        ({"runs": 10**16}, LimitError, "limit"),
        ({"seed": "a"}, GameError, "seed must be a whole number"),
        ({"workers": 0}, GameError, "1 or more"),
        ({"workers": 10**6}, LimitError, "limit"),
        ({"precision": 0}, GameError, "above 0"),
        ({"precision": math.nan}, GameError, "above 0"),
        ({"precision": 1e-12, "runs": 100}, LimitError, "would take about"),
        ({"max_seconds": -1}, GameError, "above 0"),
        ({"strategy": "hold"}, GameError, "A strategy is a function"),
        ({"executor": 4}, GameError, "concurrent.futures.Executor"),
    ],
)
def test_bad_options_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        simulate(die, **options)


def test_precision_plays_until_the_interval_is_that_narrow():
    sample = simulate(die, runs=100, seed=1, precision=0.05)
    low, high = sample.interval()
    assert 0.04 < high - low <= 0.05
    assert simulate(die, runs=sample.runs, seed=1).counts == sample.counts


def test_precision_without_hits_or_spread_or_numbers():
    assert simulate(lambda: False, runs=10, precision=0.001).interval()[1] <= 0.001
    with pytest.raises(LimitError, match="no finite spread"):
        simulate(lambda: 5, runs=10, precision=0.1)
    with pytest.raises(GameError, match="numeric result"):
        simulate(lambda: "win", runs=10, precision=0.1)


def test_progress_shows_the_running_estimate():
    reports = []
    sample = simulate(die, runs=5000, seed=1, progress=lambda *report: reports.append(report))
    assert f"mean {sample.mean():.3f} (" in reports[-1][0] and reports[-1][1:] == (5000, 5000)


def test_ctrl_c_keeps_the_plays_that_were_finished():
    plays = itertools.count()

    def interrupted(rng):
        if next(plays) == 3000:
            os.kill(os.getpid(), signal.SIGINT)
        return die(rng)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt) as stop:
            simulate(interrupted, seed=1, workers=1)
    finally:
        signal.signal(signal.SIGINT, previous)
    gathered = stop.value.sample
    assert 0 < gathered.runs <= 3000
    assert gathered.counts == simulate(die, runs=gathered.runs, seed=1).counts


def test_memory_does_not_grow_with_the_runs():
    simulate(lambda: 1, runs=1)
    tracemalloc.start()
    simulate(lambda: 1, runs=300_000, workers=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300_000


class Streams:
    """A kernel whose every play returns its seed and stream."""

    name, block = "the test kernel", 100

    def __call__(self, seed, stream, runs):
        assert 0 <= seed < 2**64
        return {(seed, stream): runs}


@Builtin(check=lambda params: None, kernel=lambda params: Streams() if params["fast"] else None)
def built_in(rng, fast=True):
    return "rules"


@pytest.mark.parametrize("workers", [1, 3])
def test_a_kernel_plays_each_stream_once(workers):
    sample = simulate(built_in, runs=1050, seed=7, workers=workers)
    assert sample.counts == {(7, stream): 100 for stream in range(10)} | {(7, 10): 50}
    where = "one core" if workers == 1 else "3 threads"
    assert sample.method == f"simulation of the test kernel, on {where}"
    assert simulate(built_in, runs=1, seed=-7).kept == 1


def test_the_rules_run_where_no_kernel_does():
    for sample in simulate(built_in, {"fast": False}), simulate(built_in, shortcuts=False):
        assert list(sample) == ["rules"] and "the rules" in sample.method
