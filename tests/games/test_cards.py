import itertools
import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

from oddsmith import Distribution, odds
from oddsmith.games import cards

GRID = [(1, 1), (1, 3), (2, 1), (2, 3), (3, 1), (3, 2), (4, 2), (3, 3), (7, 1)]


def derangements(n):
    count = 1
    for i in range(1, n + 1):
        count = i * count + (-1) ** i
    return count


@pytest.mark.parametrize("result", ["win", "matches"])
@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize(("kinds", "copies"), GRID)
def test_formula_equals_the_rules(kinds, copies, pooled, result):
    params = {"kinds": kinds, "copies": copies, "pooled": pooled, "result": result}
    formula, rules = odds(cards, params), odds(cards, params, shortcuts=False)
    assert formula.method == "inclusion and exclusion" != rules.method
    assert formula == rules
    assert list(map(type, formula)) == list(map(type, rules))
    assert dict(odds(cards, params, exact=False)) == pytest.approx(dict(rules), rel=1e-14)


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize(("kinds", "copies"), [(2, 1), (3, 1), (4, 1), (2, 2)])
def test_matches_over_every_deal(kinds, copies, pooled):
    deck = list(range(kinds)) * copies
    if pooled:
        deals = ((deal[::2], deal[1::2]) for deal in itertools.permutations(deck * 2))
    else:
        deals = itertools.product(itertools.permutations(deck), repeat=2)
    counts = Counter(sum(a == b for a, b in zip(*deal)) for deal in deals)
    params = {"kinds": kinds, "copies": copies, "pooled": pooled, "result": "matches"}
    assert odds(cards, params) == Distribution(counts)


@pytest.mark.parametrize(
    ("params", "chance"),
    [
        ({}, "0.3678794412"),
        ({"pooled": True}, "0.6036080175"),
        # Frustration solitaire: Doyle, Grinstead and Snell.
        ({"kinds": 13, "copies": 4}, "0.0162327275"),
    ],
)
def test_chance_of_winning(params, chance):
    assert round(odds(cards, params)[True], 10) == Fraction(chance)
    assert odds(cards, {**params, "result": "matches"})[0] == odds(cards, params)[True]


@pytest.mark.parametrize("kinds", [52, 10_000])
def test_separate_decks_win_on_a_derangement(kinds):
    assert odds(cards, {"kinds": kinds})[True] * math.factorial(kinds) == derangements(kinds)


def test_pooling():
    assert odds(cards, {"kinds": 2, "pooled": True})[True] == Fraction(2, 3)
    ratio = odds(cards, {"pooled": True})[True] / odds(cards)[True]
    assert round(ratio, 2) == Fraction("1.64")


@pytest.mark.parametrize(("pooled", "limit"), [(False, 1 / math.e), (True, math.e**-0.5)])
def test_limits(pooled, limit):
    params = {"kinds": 10**12, "pooled": pooled}
    assert odds(cards, params, exact=False)[True] == pytest.approx(limit, rel=1e-11)


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize(("kinds", "copies"), [(200, 1), (100, 6), (13, 40), (2, 100)])
def test_floats_lose_nothing_by_stopping_the_series_early(kinds, copies, pooled):
    params = {"kinds": kinds, "copies": copies, "pooled": pooled}
    exact = float(odds(cards, params)[True])
    assert odds(cards, params, exact=False)[True] == pytest.approx(exact, rel=1e-15, abs=0)


def test_matches_of_500_kinds():
    # All but m cards are deranged; a pooled card meets its twin with chance 1/999.
    matches = odds(cards, {"kinds": 500, "result": "matches"})
    for m in (0, 1, 250, 498, 500):
        assert matches[m] * math.factorial(500) == math.comb(500, m) * derangements(500 - m)
    pooled = odds(cards, {"kinds": 500, "pooled": True, "result": "matches"})
    assert pooled.mean() == Fraction(500, 999)


def test_a_narrow_numpy_integer_does_not_overflow():
    params = {"kinds": 2, "copies": 130, "pooled": True}
    narrow = params | {"copies": np.uint8(130)}
    assert dict(odds(cards, narrow, shortcuts=False)) == dict(odds(cards, params))
