"""Tallies without a bound: every answer is true, or an `InexactError` whose bounds are."""

import math
import pickle
from collections import defaultdict
from fractions import Fraction

import pytest
from chance.models import COUNT, Rule, build, haddad_monmege, solved, table, tosses
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsmith import Distribution, GameError, InexactError, LimitError
from oddsmith._model.clocks import Place
from oddsmith._model.terminals import DISCARDED, Affine, Constant

either = pytest.mark.parametrize("exact", [True, False])


def bounds(query):
    with pytest.raises(InexactError) as caught:
        query()
    return caught.value.low, caught.value.high


def walk(ending=COUNT):
    """Steps of 1 or -1 until a coin stops them, which end at 0 with probability 1/√3."""
    return table({"at": [(2, "end"), (1, "at", 1), (1, "at", -1)], "end": ending}, tallies=1)


def test_a_geometric_count_is_exact_wherever_it_can_be():
    rolls = solved(tosses(COUNT, tails=5))
    assert (rolls.mean(), rolls.variance(), rolls.median(), rolls.mode()) == (6, 30, 4, 1)
    assert rolls.cdf(14) == 1 - Fraction(5, 6) ** 14
    assert all(p == Fraction(5, 6) ** (n - 1) / 6 for n, p in rolls.items())
    assert 0 < rolls.tail == 1 - sum(rolls.values()) < 1e-13
    assert (rolls.quantile(0), rolls.cdf(math.inf), rolls.cdf(0)) == (1, 1, 0)
    for absent in 0, 2.5, 1000.5, "six", math.inf:
        assert absent not in rolls
        assert rolls.get(absent) is None


def test_questions_past_the_horizon_get_bounds():
    rolls = solved(tosses(COUNT))
    for query in lambda: rolls[1000], lambda: rolls.get(1000), lambda: 1000 in rolls:
        assert bounds(query) == (0, rolls.tail)
    assert bounds(lambda: rolls.cdf(1000)) == (1 - rolls.tail, 1)
    assert bounds(lambda: rolls.quantile(1)) == (max(rolls), math.inf)
    low, high = bounds(lambda: rolls.probability(lambda n: n % 2))
    assert low < Fraction(2, 3) < high < low + 1e-13
    low, high = bounds(lambda: rolls.given(lambda n: n > 1)[2])
    assert low <= Fraction(1, 2) <= high < low + 1e-12
    low, high = bounds(rolls.given(lambda n: n > 1).mean)
    assert 3 - 1e-9 < low <= 3 < high == math.inf
    assert 1 not in rolls.given(lambda n: n > 1)
    assert bounds(lambda: rolls.given(lambda n: n > 1000)) == (0, rolls.tail)


def test_floats_answer_once_the_bounds_agree():
    rolls = solved(tosses(COUNT), exact=False)
    assert rolls.probability(lambda n: n % 2) == pytest.approx(2 / 3, abs=1e-12)
    assert rolls.map(lambda n: n % 2)[1] == pytest.approx(2 / 3, abs=1e-12)
    assert rolls.median() == 1
    assert solved(walk(), exact=False)[0] == pytest.approx(3**-0.5, abs=1e-12)
    assert bounds(lambda: rolls.quantile(1))[1] == math.inf


def test_steps_of_both_signs_have_exact_moments_and_irrational_chances():
    ends = solved(walk())
    assert (ends.mean(), ends.variance(), ends.median(), ends.mode()) == (0, 1, 0, 0)
    assert (len(ends), ends.tail, 0 in ends) == (0, 1, True)
    low, high = bounds(lambda: ends[0])
    assert low**2 < Fraction(1, 3) < high**2 < low**2 + 1e-12
    assert "lower bounds" in str(ends)


@either
@pytest.mark.parametrize("function", [lambda n: n % 2, lambda n: Fraction(1, n), lambda n: 2**n])
def test_a_result_without_a_formula_has_no_mean(function, exact):
    results = solved(tosses(Rule(function)), exact)
    assert bounds(results.mean) == (-math.inf, math.inf)
    assert bounds(results.variance)[1] == math.inf
    assert results._explored().mode() == function(1)


@pytest.mark.parametrize("past", [3, 500])
def test_a_result_that_settles_is_finite(past):
    ending = Rule(lambda n: n > past, formula=lambda n: Constant(True) if n[0] > past else None)
    result = solved(tosses(ending))
    assert result == {False: 1 - Fraction(1, 2**past), True: Fraction(1, 2**past)}
    assert result.tail == 0
    assert len(ending.calls) == len(set(ending.calls))


@either
def test_a_rare_condition_on_the_count(exact):
    ending = Rule(
        lambda n: n if n > 200 else DISCARDED, formula=lambda n: COUNT if n[0] > 200 else None
    )
    late = solved(tosses(ending), exact)
    assert [late.mean(), late.variance(), late[201]] == pytest.approx([202, 2, 0.5], rel=1e-12)
    assert late.tail < 1e-12


def test_a_condition_that_is_never_seen_to_hold():
    with pytest.raises(LimitError, match="None of the plays tried"):
        solved(tosses(Rule(lambda n: DISCARDED)), max_digits=100)
    with pytest.raises(GameError, match="Every play is discarded"):
        solved(tosses(Rule(lambda n: DISCARDED, formula=lambda n: Constant(DISCARDED))))


def test_tuples_are_listed_element_by_element():
    pairs = solved(tosses(Rule(lambda n: ("won", n), formula=lambda n: (Constant("won"), COUNT))))
    assert pairs["won", 3] == Fraction(1, 8)
    assert pairs.cdf(("won", 2)) == Fraction(3, 4)
    assert pairs.median() == ("won", 1)
    assert ("lost", 1000) not in pairs
    assert bounds(lambda: pairs["won", 1000]) == (0, pairs.tail)


def test_a_rounded_result_has_a_float_mean():
    tenth = Affine(0, (Fraction(1, 10),), float)
    result = solved(tosses(Rule(lambda n: n * 0.1, formula=lambda n: tenth)))
    assert result[3 * 0.1] == Fraction(1, 8)
    assert type(result.mean()) is float
    assert result.mean() == pytest.approx(0.2, rel=1e-14)


def test_a_proved_formula_runs_no_rules():
    ending = Rule(lambda n: n, formula=lambda n: COUNT)
    result = solved(tosses(ending))
    assert (result.mean(), result[2], ending.calls) == (2, Fraction(1, 4), [])


def test_a_tally_that_is_no_longer_read_is_finite():
    rows = {
        "start": [(1, "read", 5), (1, "spin")],
        "spin": [(1, "spin", 1), (1, "unread")],
        "read": COUNT,
        "unread": Constant(0),
    }
    assert solved(table(rows, tallies=1)) == {0: Fraction(1, 2), 5: Fraction(1, 2)}


def test_clocks_are_unrolled_where_a_tally_has_no_bound():
    def moves(state):
        return {
            "start": [(1, "head")],
            "head": [(1, "toss")],
            "toss": [(1, "toss", 1), (1, "head", 1)],
            "exit": [(1, "end")],
            "end": COUNT,
        }[state]

    places = {"start": Place((0, None), 3), "head": Place((0, None)), "toss": Place((0, None, 1))}
    model = build(
        "start", moves, tallies=1, place=lambda s: places.get(s, Place()), exit={"head": "exit"}.get
    )
    tosses_for_three_heads = solved(model)
    assert tosses_for_three_heads.mean() == tosses_for_three_heads.variance() == 6
    assert tosses_for_three_heads[5] == Fraction(6, 32)
    with pytest.raises(LimitError, match="limit of 5 states"):
        solved(model, max_states=5)


def test_haddad_monmege_in_fractions_and_floats():
    steps = 1901475900342344102245054808062  # From the QVBS benchmark set.
    exact, floats = (solved(haddad_monmege(100), exact) for exact in (True, False))
    assert exact.mean() == steps
    assert floats.mean() == pytest.approx(steps, rel=1e-12)
    assert floats.variance() == pytest.approx(exact.variance(), rel=1e-12)


@pytest.mark.parametrize("first", [10**9, 10**60])
def test_floats_keep_a_small_variance_beside_a_large_mean(first):
    rows = {"start": [(1, "toss", first)], "toss": [(2, "toss", 1), (1, "end", 1)], "end": COUNT}
    assert solved(table(rows, tallies=1), exact=False).variance() == pytest.approx(6, rel=1e-12)


def test_floats_keep_a_mean_whose_terms_cancel():
    rows = {"at": [(1, "at", 10**15 + 1), (1, "at", -(10**15)), (5, "end")], "end": COUNT}
    assert solved(table(rows, tallies=1), exact=False).mean() == pytest.approx(0.2, rel=1e-12)


def test_pickling_and_comparing():
    rolls = solved(tosses(COUNT))
    copy = pickle.loads(pickle.dumps(rolls))
    assert (dict(copy), copy.tail, copy.mean(), copy.variance()) == (dict(rolls), rolls.tail, 2, 2)
    assert rolls == rolls
    assert rolls != solved(tosses(COUNT, tails=2))
    assert rolls != dict(rolls)
    assert rolls != Distribution({1: 1, 2: 1})
    assert bounds(lambda: rolls == copy) == (0, 1)


def far_ahead(model):
    """The distribution in floats, after so many moves that what remains cannot be seen."""
    playing, results = {(0, model.rewards[0]): 1.0}, defaultdict(float)
    while playing:
        moved = defaultdict(float)
        for (node, tallies), chance in playing.items():
            if node in model.terminals:
                results[model.outcome(node, tallies)] += chance
            for edge in range(model.offsets[node], model.offsets[node + 1]):
                after = tuple(a + b for a, b in zip(tallies, model.rewards[model.reward[edge]]))
                moved[model.target[edge], after] += chance * model.weights[model.weight[edge]]
        playing = {state: chance for state, chance in moved.items() if chance > 1e-40}
    results.pop(DISCARDED, None)
    return Distribution(results)


@settings(max_examples=100)
@given(st.randoms(use_true_random=True), st.booleans())
def test_generated_games_are_never_answered_wrongly(rng, exact):
    tallies, size = rng.choice([1, 1, 2]), rng.randint(1, 3)
    steps = rng.choice([[0, 1], [1, 2, 3], [-1, 0, 1], [-2, -4], [Fraction(1, 2), 1]])
    slopes = tuple(rng.choice([1, 2, -1]) for _ in range(tallies))
    ends = {
        "sum": Affine(rng.randint(-1, 1), slopes, Fraction),
        "other": rng.choice([Constant(2), Constant(DISCARDED), Affine(0, slopes[::-1], Fraction)]),
        "rule": Rule(lambda n: DISCARDED if n % 3 == 2 else abs(n)),
    }
    names = ["sum", *rng.sample(["sum", "other", "other", "rule"], 2)]

    def moves(state):
        if state in ends:
            return ends[state]
        targets = [(rng.randint(1, 3), rng.randrange(size)) for _ in range(2)]
        targets += [(101, "sum"), (37, rng.choice(names))]
        return [(*move, *(rng.choice(steps) for _ in range(tallies))) for move in targets]

    model = build(0, moves, tallies=tallies)
    result, truth = solved(model, exact), far_ahead(model)
    queries = [Distribution.mean, Distribution.variance, Distribution.median, Distribution.mode]
    queries += [lambda d: d.quantile(0.9991), lambda d: d.map(abs).cdf(2)]
    queries += [lambda d: d.given(lambda x: x >= truth.median()).mean()]
    for x in (*list(truth)[:: len(truth) // 6 + 1], 0, 1, Fraction(7, 3)):
        queries += [lambda d, x=x: d.get(x, 0), lambda d, x=x: d.cdf(x)]
    for query in queries:
        try:
            low = high = query(result)
        except InexactError as error:
            low, high = error.low, error.high
        assert low - 1e-11 <= query(truth) <= high + 1e-11
    for outcome, chance in result.items():
        assert chance == pytest.approx(truth[outcome], rel=1e-8, abs=1e-38)
    assert sum(result.values()) + result.tail == (1 if exact else pytest.approx(1))
