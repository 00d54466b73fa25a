"""Float means, variances and values where large outcomes cancel, against exact fractions."""

from fractions import Fraction

import pytest
from chance.models import Rule, counted, solved, table
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsmith import Distribution, InexactError, odds, solve
from oddsmith._model.terminals import Affine, Constant

HUGE = [10**5, 10**9, 10**12, 10**17, 10**40]


def close(found, true):
    return abs(Fraction(found) - true) <= Fraction(1, 10**9) * max(1, abs(true))


def right_or_bounded(query, true):
    try:
        assert close(query(), true)
    except InexactError as error:
        assert error.low <= true <= error.high


@pytest.mark.parametrize("huge", HUGE)
def test_a_small_game_is_answered(huge):
    def bet(rng):
        return rng.choice([2 * huge + 1, -huge, -huge])

    assert close(odds(bet, exact=False).mean(), Fraction(1, 3))


@pytest.mark.parametrize("huge", HUGE)
def test_a_game_with_cycles_is_answered(huge):
    rows = {
        "a": [(1, "win"), (1, "b")],
        "b": [(1, "lose"), (1, "a")],
        "win": Constant(huge + 1),
        "lose": Constant(-2 * huge),
    }
    assert close(solved(table(rows), exact=False).mean(), Fraction(2, 3))


def test_a_game_too_long_for_fractions_keeps_its_chances_and_bounds_its_mean():
    def flips(side):
        return [(1, 1 - side), (10**6, side)] if side else [(1, 1), (10**6 + 2, 0)]

    model = counted(3_000, 0, flips, lambda side: Constant(-(10**17) if side else 10**17))
    fair = solved(model)[10**17]
    stakes = {0: round((1 - fair) * 10**30), 1: -round(fair * 10**30)}
    model = counted(3_000, 0, flips, lambda side: Constant(stakes[side]))
    floats = solved(model, exact=False)
    assert close(floats[stakes[0]], fair)
    with pytest.raises(InexactError, match="large outcomes cancel") as refusal:
        floats.mean()
    assert refusal.value.low <= solved(model).mean() <= refusal.value.high


@pytest.mark.parametrize("huge", HUGE)
def test_a_mapped_mean(huge):
    thirds = Distribution({"win": 1 / 3, "lose": 2 / 3})
    paid = thirds.map({"win": 2 * huge + 1, "lose": -huge}.get)
    right_or_bounded(paid.mean, Fraction(1, 3))


def test_given_weights_mean_what_was_typed():
    assert Distribution({9 * 10**17 + 10: 0.1, -(10**17): 0.9}).mean() == 1
    assert Distribution({10**17 + 1: 0.5, 1e17: 0.5}).variance() == 0.25


@settings(max_examples=150)
@given(st.randoms(use_true_random=True))
def test_unbounded_tallies(rng):
    huge = rng.choice(HUGE)

    def amount():
        return rng.choice([0, 0, 1, -1, 2]) * huge + rng.randint(0, 3)

    def ending():
        formula = Affine(amount(), (rng.choice([1, -1]),))
        rule = Rule(lambda total: formula.outcome([total]), formula=lambda _: formula)
        return rng.choice([formula, formula, rule, Constant(amount())])

    shift = amount()
    rows = {
        "start": [(1, "loop", shift), (rng.randint(1, 2), "loop", shift + 1)],
        "loop": [(1, "loop", rng.choice([1, 1, huge])), (1, "a", amount()), (1, "b", amount())],
        "a": ending(),
        "b": ending(),
    }
    model = table(rows, tallies=1)
    true, floats = solved(model), solved(model, exact=False)
    assert close(floats.mean(), true.mean())
    assert close(floats.variance(), true.variance())


@pytest.mark.parametrize("huge", HUGE)
def test_the_value_and_the_choice_of_best_play(huge):
    def gamble(rng):
        if rng.decide(["keep", "bet"], sees=0) == "keep":
            return Fraction(1, 4)
        return rng.choice([2 * huge + 1, -huge, -huge])

    solution = solve(gamble, exact=False)
    assert close(solution.value, Fraction(1, 3))
    assert solution.best(0) == "bet"
    assert close(solution.costs(0)["keep"], Fraction(1, 12))
    assert close(solution.distribution.mean(), Fraction(1, 3))
