"""What every built-in game must do."""

import inspect
import math
import re
from fractions import Fraction

import numpy as np
import pytest

from oddsmith import GameError, LimitError, odds, simulate, solve
from oddsmith._rules.builtin import builtin_of
from oddsmith._rules.signature import bind
from oddsmith.games._catalog import GAMES

CASES = [
    ("amnesia", {"numbers": 5, "memory": 3, "turns": 20, "larry": "sieve", "robin": "random"}),
    ("amnesia", {"numbers": 3, "memory": 2, "turns": 20, "weights": [5, 2, 1], "result": "lead"}),
    ("cards", {"kinds": 6, "copies": 2, "result": "matches"}),
    ("cards", {"kinds": 9, "pooled": True}),
    ("memory", {"pairs": 6}),
    ("memory", {"pairs": 6, "recall": 3, "forget": "fifo"}),
    ("memory", {"pairs": 6, "recall": 2, "result": "lucky"}),
    ("memory_duel", {"pairs": 6}),
    ("memory_duel", {"pairs": 7, "result": "win"}),
    ("memory_solo", {"pairs": 5}),
]


def answer(name, params, exact=True):
    """The distribution, and the strategy that it needs."""
    if builtin_of(GAMES[name]).goal is None:
        return odds(GAMES[name], params, exact=exact), None
    solution = solve(GAMES[name], params, exact=exact)
    return solution.distribution, solution.strategy


def test_every_game_has_a_case():
    assert set(GAMES) == {name for name, _ in CASES}


@pytest.mark.parametrize("name", GAMES)
def test_every_parameter_is_described_and_checked(name):
    for parameter in bind(GAMES[name], None).filled:
        assert re.search(rf"^{parameter}: ", inspect.getdoc(GAMES[name]), re.MULTILINE)
        for bad in (-1, 2.5, "nonsense", [[]], {}):
            with pytest.raises(GameError, match=parameter):
                bind(GAMES[name], {parameter: bad})


@pytest.mark.parametrize(("name", "params"), CASES)
def test_simulating_the_rules_agrees(name, params):
    exact, strategy = answer(name, params)
    assert sum(exact.values()) + exact.tail == 1
    sample = simulate(
        GAMES[name], params, runs=4000, seed=1, strategy=strategy, shortcuts=False, workers=1
    )
    assert set(sample.counts) <= set(exact)
    assert abs(sample.mean() - exact.mean()) < 4 * exact.standard_deviation() / math.sqrt(4000)


@pytest.mark.parametrize("pick", [0, -1])
def test_no_fixed_strategy_beats_best_play(pick):
    def fixed(player, sees, options):
        return "unseen" if sees[2] == "nothing" else options[pick]

    solo, params = GAMES["memory_solo"], {"pairs": 4}
    assert odds(solo, params, strategy=fixed).mean() >= solve(solo, params).value

    duel = solve(GAMES["memory_duel"], {"pairs": 6})

    def careless(player, sees, options):
        return duel.best(sees, player) if player else options[pick]

    assert odds(GAMES["memory_duel"], {"pairs": 6}, strategy=careless).mean() < duel.value


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("amnesia", {"larry": "LRU"}, "Did you mean lru?"),
        ("amnesia", {"memory": 0}, "memory must be a whole number of 1 or more, not 0"),
        ("amnesia", {"weights": [3, 2, 1]}, "length of 3, but numbers is 10"),
        ("amnesia", {"numbers": 2, "weights": [1, -1]}, "weight of number 2"),
        ("amnesia", {"numbers": 2, "weights": [math.nan, 1]}, "weight of number 1"),
        ("amnesia", {"numbers": 1, "weights": [np.int64(1)]}, "int, float or Fraction"),
        ("amnesia", {"numbers": 2, "weights": [0, 0]}, "All the weights are 0"),
        ("cards", {"kinds": True}, "kinds must be a whole number"),
        ("cards", {"pooled": "no"}, "pooled must be True or False"),
        ("memory", {"recall": -1}, "or None for no limit"),
        ("memory", {"forget": "mru"}, "forget must be lru or fifo"),
        ("memory_duel", {"result": "wins"}, "Did you mean win?"),
    ],
)
def test_bad_parameters(name, params, message):
    with pytest.raises(GameError, match=re.escape(message)):
        answer(name, params)


@pytest.mark.parametrize(
    ("name", "params", "exact"),
    [
        ("cards", {"kinds": 10**9}, True),
        ("cards", {"kinds": 100, "copies": 100}, True),
        ("cards", {"copies": 10**9}, False),
        ("cards", {"kinds": 10**9, "result": "matches"}, False),
        ("memory", {"pairs": 10**9}, True),
        ("memory", {"pairs": 10**9}, False),
        ("memory", {"pairs": 1500}, True),
        ("memory", {"pairs": 10**9, "recall": 0}, False),
        ("memory", {"pairs": 10**9, "recall": 3}, True),
        ("memory_duel", {"pairs": 10**9}, True),
        ("memory_duel", {"pairs": 200, "result": "win"}, True),
    ],
)
def test_oversized_input_is_refused_with_the_limit(name, params, exact):
    with pytest.raises(LimitError, match=r"is limited to [\d,]+ "):
        len(answer(name, params, exact)[0])


def test_numpy_integers_do_not_overflow_a_shortcut():
    assert odds(GAMES["cards"], {"kinds": np.int8(52)}) == odds(GAMES["cards"])
    assert odds(GAMES["memory"], {"pairs": np.int8(100), "recall": 0}).mean() == Fraction(10_000)
