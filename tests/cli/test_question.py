from dataclasses import dataclass
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddsmith import Distribution, GameError, InexactError
from oddsmith._cli.question import Question
from oddsmith._results.distribution import finite, truncated


def chance(condition, distribution, **params):
    return Question(condition, params).chance(distribution)


def halves(listed, exact=True):
    """Tosses up to the first head, with the first outcomes listed."""
    weights = {n: Fraction(1, 2**n) for n in range(1, listed + 1)}
    return truncated(weights, exact=exact, method="", low=listed + 1, high=float("inf"))


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("result <= 3", "7/8"),
        ("result < 3", "3/4"),
        ("result > 3", "1/8"),
        ("3 <= result", "1/4"),
        ("result == 2", "1/4"),
        ("result != 2", "3/4"),
        ("2 <= result < 4.5", "7/16"),
        ("result in (1, 3)", "5/8"),
        ("result not in range(2, 4)", "5/8"),
        ("not (result == 1 or result > 2)", "1/4"),
        ("result <= 2 * n", "15/16"),
        ("result", "1"),
    ],
)
def test_comparisons_stay_exact_on_an_unbounded_result(condition, expected):
    assert chance(condition, halves(10), n=2) == Fraction(expected)


@pytest.mark.parametrize(
    ("condition", "truth"),
    [
        ("result % 2 == 0", Fraction(1, 3)),
        ("result > 12", Fraction(1, 2**12)),
        ("result == 12", Fraction(1, 2**12)),
    ],
)
def test_what_unexplored_plays_could_change_gets_true_bounds(condition, truth):
    with pytest.raises(InexactError) as caught:
        chance(condition, halves(10))
    assert caught.value.low <= truth <= caught.value.high <= caught.value.low + Fraction(1, 2**10)


comparisons = st.builds(
    "result {} {}".format, st.sampled_from(["<", "<=", "==", "!=", ">", ">="]), st.integers(-1, 9)
)
conditions = st.recursive(
    comparisons,
    lambda parts: (
        st.builds("not ({})".format, parts)
        | st.builds("({}) {} ({})".format, parts, st.sampled_from(["and", "or"]), parts)
    ),
    max_leaves=4,
)


@given(conditions, st.integers(1, 10))
def test_an_answer_is_the_truth_however_little_is_listed(condition, listed):
    # No condition tells 20 from what lies above it.
    whole = {n: Fraction(1, 2**n) for n in range(1, 20)} | {20: Fraction(1, 2**19)}
    truth = sum(p for n, p in whole.items() if eval(condition, {"result": n}))
    try:
        assert chance(condition, halves(listed)) == truth
    except InexactError as error:
        assert listed < 9 or "9" in condition
        assert error.low <= truth <= error.high


def test_a_tiny_chance_is_not_rounded_to_nothing_in_floats():
    tosses = halves(60, exact=False)
    assert chance("result > 55", tosses) == pytest.approx(2**-55, rel=1e-9, abs=0)
    with pytest.raises(InexactError):
        chance("result > 100", tosses)


def test_decimals_and_quotients_mean_what_they_spell():
    exact = Distribution({Fraction(1, 10): 1, Fraction(1, 3): 1, 1: 2})
    assert chance("result == 0.1", exact) == chance("result == 1/3", exact) == Fraction(1, 4)
    assert chance("result < p", exact, p=0.1) == 0
    assert chance("result / 3 == 1/3", exact) == Fraction(1, 2)
    rounded = finite({0.1: 1, 1 / 3: 1, 1.0: 2}, exact=True, method="")
    assert chance("result <= 0.1", rounded) == chance("result == 1/3", rounded) == Fraction(1, 4)


@dataclass(frozen=True)
class Share:
    size: float


@pytest.mark.parametrize(
    ("condition", "outcome"),
    [
        ("result.size == 0.1", Share(0.1)),
        ("result.size in (0.1, 0.2)", Share(0.1)),
        ("result.size <= 1/3 <= result.size", Share(1 / 3)),
        ("result[0] == 1/3", (Fraction(1, 3), 0.1)),
        ("result == (1/3, 0.1)", (Fraction(1, 3), 0.1)),
        ("float(result) <= 0.1", Fraction(1, 10)),
        ("result == 10**-1", Fraction(1, 10)),
        ("result == weights[0]", Fraction(1, 10)),
        ("result == third", 1 / 3),
        ("result == 0.1 + 0.2 != 0.3", 0.1 + 0.2),
    ],
)
def test_a_float_and_a_fraction_that_say_the_same_are_equal(condition, outcome):
    assert Question(condition, {"weights": [0.1], "third": Fraction(1, 3)}).holds(outcome)


def test_a_power_of_two_is_not_taken_for_a_decimal_near_it():
    assert all(Question("result == 2**-n", {"n": n}).holds(Fraction(1, 2**n)) for n in range(200))


def test_any_expression_may_be_used_and_result_is_always_the_outcome():
    pairs = Distribution({(1, 2): 1, (3, 3): 2})
    assert chance("all(x > 2 for x in result)", pairs, result="scores") == Fraction(2, 3)


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("result = 3", "Cannot read"),
        ("<= 3", "Cannot read"),
        ("(yield result)", "Cannot read"),
        ("reslt < 3", "Did you mean result"),
        ("1 < 2", "does not mention result"),
        ("result[0] > 1", "fails when result is 1"),
    ],
)
def test_a_bad_condition_is_explained(condition, message):
    with pytest.raises(GameError, match=message):
        chance(condition, Distribution({1: 1}))
