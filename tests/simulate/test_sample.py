"""A Sample's queries and intervals, and its counts in bounded memory."""

import math
import pickle
import random
import statistics
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from oddsmith import GameError, LimitError, OddsmithError
from oddsmith._results.intervals import Estimate
from oddsmith._results.sample import sampled
from oddsmith._results.sample_view import chance, grouped
from oddsmith._simulate import histogram


def of(counts):
    return sampled(dict(counts), sum(counts.values()), 1, "counting")


numbers = st.integers(-(10**20), 10**20) | st.floats(-1e6, 1e6) | st.fractions(-9, 9)


@given(st.lists(numbers, min_size=1))
def test_queries_agree_with_the_statistics_module(values):
    sample, exact = of(Counter(values)), list(map(Fraction, values))
    size = float(max(map(abs, exact)))
    assert sample.mean() == pytest.approx(statistics.mean(exact), abs=1e-12 * size)
    assert sample.standard_deviation() == pytest.approx(statistics.pstdev(exact), abs=1e-12 * size)
    assert sample.median() == statistics.median_low(values)
    assert sample.mode() == min(statistics.multimode(values))
    assert sample.probability(lambda x: x > 0) == sum(x > 0 for x in values) / len(values)
    assert list(sample) == sorted(set(values))


def test_estimates_are_floats_and_a_sample_is_a_mapping():
    sample = of({3: 1, 1: 3})
    figures = [sample.mean(), sample.variance(), sample.cdf(1), sample[3], sample.get(2, 0.0)]
    assert figures == pytest.approx([1.5, 0.75, 0.75, 0.25, 0]) and {*map(type, figures)} == {float}
    assert (sample.quantile(0.75), sample.quantile(0.76), 2 in sample) == (1, 3, False)
    assert pickle.loads(pickle.dumps(sample)).counts == {1: 3, 3: 1}
    with pytest.raises(TypeError):
        sample.counts[1] = 0
    with pytest.raises(AttributeError):
        sample.runs = 0


def test_map_and_given():
    sample = of({1: 3, 2: 2, 3: 5})
    assert sample.map(lambda x: x % 2).counts == {0: 2, 1: 8}
    high = sample.given(lambda x: x > 1)
    assert (high.runs, high.kept, high[2]) == (10, 7, 2 / 7)
    with pytest.raises(GameError, match="none of the 10"):
        sample.given(lambda x: False)
    with pytest.raises(OddsmithError, match="hashable"):
        sample.map(lambda x: [x])


def test_results_with_no_mean_or_a_vast_one():
    with pytest.raises(OddsmithError, match="no mean"):
        of({"win": 1, 0: 1}).mean()
    with pytest.raises(OddsmithError, match="too large"):
        of({10**400: 1}).mean()
    assert of({10**30: 1, 10**30 + 2: 1}).variance() == 1
    assert of({1e200: 1, -1e200: 1}).standard_deviation() == 1e200
    endless = of({math.inf: 1, 0: 1})
    assert (endless.mean(), endless.interval()) == (math.inf, (-math.inf, math.inf))


@pytest.mark.parametrize("hits", [0, 1, 40, 100])
def test_yes_or_no_gets_the_clopper_pearson_interval(hits):
    sample = of(+Counter({True: hits, False: 100 - hits}))
    low, high = stats.binomtest(hits, 100).proportion_ci(0.99, "exact")
    assert sample.interval(0.99) == pytest.approx((low, high))


def test_one_result_every_time_is_not_called_certain():
    assert of({-1: 1000}).interval() == (-math.inf, math.inf)
    assert "0.368%" in str(of({-1: 1000}))


def test_symmetric_results_get_students_interval():
    values = [1, 2, 2, 3]
    expected = stats.t.interval(0.9, 3, 2, stats.sem(values))
    assert of(Counter(values)).interval(0.9) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("values", "chances", "plays"),
    [([1, 2, 3], [0.2, 0.5, 0.3], 30), ([0, 1, 2, 100], [0.6, 0.3, 0.096, 0.004], 1000)],
)
def test_intervals_hold_the_mean_as_often_as_they_claim(values, chances, plays):
    mean = np.dot(values, chances)
    draws = np.random.default_rng(1).multinomial(plays, chances, 1500).tolist()
    found = [of(+Counter(dict(zip(values, counts)))).interval() for counts in draws]
    assert 0.94 < statistics.fmean(low <= mean <= high for low, high in found) < 0.99


@pytest.mark.parametrize("confidence", [0, 1, 95, math.nan, "high"])
def test_confidence_is_checked(confidence):
    with pytest.raises(OddsmithError, match="between 0 and 1"):
        of({0: 1}).interval(confidence)


def test_printed_digits_match_the_precision():
    assert str(Estimate(1.76882, 1.7604, 1.7772)) == "1.7688 (1.7604 to 1.7772)"
    assert str(Estimate(12345.678, 11999.9, 12691.4)) == "12,350 (11,990 to 12,700)"
    assert str(Estimate(-0.00001, -0.5, 0.5)) == "0.00 (-0.50 to 0.50)"
    shares = [chance(*pair) for pair in [(3, 10), (5012, 10**4), (3, 10**5), (10**5 - 1, 10**5)]]
    assert shares == ["30%", "50.12%", "1 in 33,000", "all but 1 in 100,000"]


def test_text_in_outcomes_stays_text():
    sample = of({"<b>$x$": 1})
    assert "&lt;b&gt;" in sample._repr_html_() and "<b>$x$" in str(sample)


@settings(max_examples=25)
@given(st.dictionaries(numbers, st.integers(1, 10**6), min_size=25, max_size=60))
def test_the_rows_of_a_listing_hold_every_outcome_once(counts):
    rows = grouped(counts)
    assert sorted(x for _, members in rows for x in members) == sorted(counts)
    assert len(rows) <= max(31, len(counts))  # A spike may need every outcome listed.


def tallied(values, batch):
    counted = histogram.Histogram()
    for start in range(0, len(values), batch):
        part = values[start : start + batch]
        counted.add(start + len(part), dict(Counter(part)))
        if batch == 777:  # As progress does.
            counted.sample(1, "")
    return counted.sample(1, "")


@pytest.fixture
def small_room(monkeypatch):
    monkeypatch.setattr(histogram, "MOST_EXACT", 500)
    monkeypatch.setattr(histogram, "MOST_OUTCOMES", 1000)


def test_continuous_results_are_grouped_the_same_however_they_arrive(small_room):
    rng = random.Random(1)
    values = [1e9 + max(rng.gauss(), 0) for _ in range(20_000)]
    first, *others = (tallied(values, batch) for batch in (100, 777, 20_000))
    assert len(first) <= 500 and first.kept == 20_000
    assert all((x.counts, x.interval()) == (first.counts, first.interval()) for x in others)
    assert first.mean() == statistics.mean(values)
    assert first.variance() == pytest.approx(statistics.pvariance(values), rel=1e-12)
    assert first.quantile(0.9) == pytest.approx(sorted(values)[18_000], abs=0.02)
    assert first[1e9] == pytest.approx(0.5, abs=0.02) and "grouped" in str(first)


def test_chances_from_grouped_results_are_unbiased_with_honest_intervals(small_room):
    rng = random.Random(1)
    samples = [tallied([rng.randrange(10**6) for _ in range(3000)], 3000) for _ in range(100)]
    even = [sample.map(lambda x: x % 2 == 0).interval() for sample in samples]
    assert sum(low < 0.5 < high for low, high in even) >= 90
    low, high = samples[0].map(lambda x: x < 500_000).interval()
    assert high - low < 0.04


def test_results_that_cannot_be_grouped_are_kept_up_to_a_limit(small_room):
    mixed = tallied([None, *(i / 7 for i in range(2000)), None], 100)
    assert (mixed.counts[None], mixed.kept) == (2, 2002)
    assert len(tallied([(i,) for i in range(1000)], 100)) == 1000
    with pytest.raises(LimitError, match="over 1,000 different results"):
        tallied([(i,) for i in range(1001)], 100)
