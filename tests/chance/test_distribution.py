import copy
import math
import pickle
import statistics
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddsmith import Distribution, GameError, InexactError, OddsmithError
from oddsmith._results import text
from oddsmith._results.distribution import deferred, finite, truncated

DIE = Distribution(dict.fromkeys(range(1, 7), 1))


@given(
    st.lists(st.integers(-9, 9) | st.fractions(-2, 2, max_denominator=4), min_size=1),
    st.fractions(0, 1, max_denominator=12),
    st.booleans(),
)
def test_queries_agree_with_the_list_of_plays(plays, q, exact):
    plays = sorted(map(Fraction, plays))
    result = Distribution({x: plays.count(x) * (Fraction(1, 7) if exact else 0.1) for x in plays})
    same = (lambda x: x) if exact else (lambda x: pytest.approx(x, abs=1e-12))
    assert list(result) == sorted(set(plays))
    assert type(result.mean()) is type(result.tail) is (Fraction if exact else float)
    assert result.mean() == same(statistics.mean(plays))
    assert result.variance() == same(statistics.pvariance(plays))
    assert result.standard_deviation() == pytest.approx(statistics.pstdev(plays))
    assert result.median() == statistics.median_low(plays)
    assert result.mode() == min(statistics.multimode(plays))
    assert result.quantile(q) == plays[max(math.ceil(q * len(plays)) - 1, 0)]
    assert result.cdf(q) == same(Fraction(sum(x <= q for x in plays), len(plays)))
    assert result.probability(lambda x: x <= q) == same(result.cdf(q))
    assert result.map(abs).mean() == same(statistics.mean(map(abs, plays)))
    upper = [x for x in plays if x >= result.median()]
    assert result.given(lambda x: x >= upper[0]).mean() == same(statistics.mean(upper))


def test_it_is_an_immutable_mapping():
    assert dict.fromkeys(range(1, 7), Fraction(1, 6)) == DIE != [1, 2]
    assert (len(DIE), 7 in DIE, DIE.get(7), DIE[np.int64(2)]) == (6, False, None, Fraction(1, 6))
    assert 0 not in Distribution({0: 0, 1: 1})
    with pytest.raises(TypeError):
        DIE[1] = 1
    for name in "exact", "_source", "anything":
        with pytest.raises(AttributeError):
            setattr(DIE, name, 0)
    assert pickle.loads(pickle.dumps(DIE)) == copy.deepcopy(DIE) == Distribution(DIE) == DIE


def test_floats_in_queries_mean_what_was_typed():
    tenths = Distribution({Fraction(n, 10): 1 for n in range(1, 11)})
    assert tenths.quantile(0.1) == Fraction(1, 10)
    assert tenths.cdf(0.3) == tenths.map(float).cdf(0.3) == Fraction(3, 10)
    assert tenths.map(float).cdf(0.1) == Fraction(1, 10)
    assert DIE.quantile(5 / 6) == 5


@pytest.mark.parametrize(
    ("outcomes", "mean"),
    [
        ([True, False], Fraction(1, 2)),
        ([0.5, 2.0], Fraction(5, 4)),
        ([0.1, 0.5], 0.3),
        ([Decimal("0.1"), 0], Fraction(1, 20)),
        ([math.inf, 0], math.inf),
        ([np.float64(0.5), np.int8(1)], Fraction(3, 4)),
    ],
)
def test_a_mean_is_a_fraction_only_when_it_is_true(outcomes, mean):
    found = Distribution(dict.fromkeys(outcomes, 1)).mean()
    assert (found, type(found)) == (mean, type(mean))


def test_huge_outcomes():
    assert Distribution({10**18: 0.5, 10**18 + 2: 0.5}).variance() == 1
    assert Distribution({0: 1, 2**1001: 1}).standard_deviation() == 2.0**1000
    assert Distribution({0: 0.5, 2**5000: 0.5}).mean() == math.inf
    huge = Distribution({2**20_000: 1, 1: 3**20_000})
    for shown in str(huge), repr(huge), huge._repr_html_(), str(huge.map(lambda n: (n,))):
        assert "(6,021 digits)" in shown
        assert len(shown) < 1_000


@pytest.mark.parametrize("other", [None, "a", (1, "b"), frozenset({2}), math.nan])
def test_outcomes_without_an_order(other):
    mixed = Distribution({other: 1, 2: 2, 1: 2})
    assert (list(mixed), mixed.mode()) == ([1, 2, other], 1)
    assert "40.00%" in str(mixed)
    with pytest.raises(OddsmithError, match="no order"):
        mixed.median()


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda: DIE.map(str).mean(), "numbers, but one is '1'"),
        (lambda: DIE.map(str).cdf(3), "Cannot compare 3"),
        (lambda: DIE.cdf(math.nan), "NaN"),
        (lambda: DIE.quantile(95), "from 0 to 1"),
        (lambda: DIE.quantile("half"), "from 0 to 1"),
        (lambda: DIE.probability(3), "needs a function"),
        (lambda: DIE.map(lambda face: [face]), "hashable"),
        (lambda: Distribution([1, 2]), "not a list"),
        (lambda: Distribution({}), "at least one"),
        (lambda: Distribution({1: -1}), "0 or more"),
        (lambda: Distribution({1: math.nan}), "finite"),
        (lambda: Distribution({1: 1.0, 2: 1e-280}).given(lambda x: x > 1), "too rare"),
        (lambda: Distribution({1: 1.0, 10**280: 1e-280}).mean(), "too rare"),
    ],
)
def test_misuse_is_explained(misuse, words):
    with pytest.raises(OddsmithError, match=words):
        misuse()


def test_a_condition_that_never_holds():
    with pytest.raises(GameError, match="no outcome"):
        DIE.given(lambda face: face > 6)


def test_printing():
    assert str(Distribution({"heads": 2, "tails": 1})).splitlines() == [
        "method: given weights",
        "heads  66.67%  " + "#" * 30,
        "tails  33.33%  " + "#" * 15,
    ]
    assert str(DIE).startswith("mean: 3.5 (7/2)\nstandard deviation: 1.70782513\n")
    assert repr(Distribution({"a": 1, 2: 2})) == "Distribution({2: 2/3, 'a': 1/3})"
    for many in range(5_000), map(str, range(5_000)):
        assert len(str(Distribution(dict.fromkeys(many, 1))).splitlines()) < 40


def test_outcomes_stay_text():
    odd = Distribution({"<script>": 1, "\x1b[2J": 1})
    assert "<script>" not in odd._repr_html_()
    assert "\x1b" not in str(odd)


def test_a_deferred_mean_does_not_wait_for_the_outcomes():
    calls = []
    lazy = deferred(lambda: calls.append(1) or DIE, exact=True, method="", mean=DIE.mean)
    lazy = lazy._labelled("formula")
    assert (lazy.mean(), lazy.method, calls) == (Fraction(7, 2), "formula", [])
    assert (lazy.variance(), lazy, calls) == (Fraction(35, 12), DIE, [1])


@pytest.mark.parametrize("kind", [Fraction, float])
def test_a_truncated_distribution(kind):
    listed = {1: kind(0.5), 2: kind(0.25)}
    part = truncated(listed, exact=kind is Fraction, method="", low=2, high=6, stride=2)
    assert (dict(part), part.tail, part.cdf(1), part.cdf(6)) == (listed, 0.25, 0.5, 1)
    assert 3 not in part
    assert part._explored()[1] == pytest.approx(2 / 3)
    with pytest.raises(InexactError) as caught:
        part.mean()
    assert [caught.value.low, caught.value.high] == pytest.approx([1.5, 2.5])


def test_long_weights():
    weights = {n: Fraction(1, n**3_000) for n in (2, 3, 6)}
    total = sum(weights.values())
    assert finite(weights, exact=True, method="") == {n: w / total for n, w in weights.items()}


@pytest.mark.parametrize(
    ("probability", "words"),
    [
        (0, "0%"),
        (1, "100%"),
        (Fraction(244, 495), "49.29%"),
        (0.00123, "0.123%"),
        (Fraction(1, 654_729_075), "1 in 654,729,075"),
        (1 - Fraction(1, 10**6), "all but 1 in 1,000,000"),
        (Fraction(1, 25 * 10**9_999), "1 in 2.5e+10000"),
        (5e-324, "1 in 2.02e+323"),
    ],
)
def test_chances(probability, words):
    assert text.chance(probability) == words


def test_numbers_as_text():
    limit = sys.get_int_max_str_digits()
    assert text.in_full(Fraction(-1, 10**9_000)) == "-1/1" + "0" * 9_000
    assert sys.get_int_max_str_digits() == limit
    assert text.shortened(Fraction(7, 10**99)) == "7/10000000…00000000 (100 digits)"
    assert [text.decimal(x) for x in (0, 100, Fraction(-8, 3), 1e-7, 2 * 10**400)] == [
        "0",
        "100",
        "-2.66666667",
        "1e-7",
        "2e+400",
    ]
    assert text.between(Fraction(2, 3), Fraction(4, 3)) == "between 0.666666666 and 1.33333334"
    assert text.between(2, math.inf) == "at least 2"


@pytest.mark.parametrize("unit", [5e307, 5e-324, 1e-300])
def test_float_weights_may_have_any_scale(unit):
    found = Distribution({10: unit, 20: 3 * unit})
    assert (found[10], found.mean(), found.variance()) == pytest.approx((0.25, 17.5, 18.75))


def test_a_huge_whole_weight_may_stand_beside_a_float():
    assert Distribution({1: 10**400, 2: 3 * 10**400, 3: 0.5})[2] == 0.75
