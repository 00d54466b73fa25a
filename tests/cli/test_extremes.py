"""Figures at the edge of what a float can hold."""

import math
from fractions import Fraction

import pytest

from oddsmith import Distribution, InexactError, simulate
from oddsmith._results.distribution import finite, truncated


def test_a_variance_too_large_for_a_float_still_has_its_root(run, folder):
    (folder / "big.py").write_text(
        "def power(rng):\n"
        "    heads = 0\n"
        "    for _ in range(600):\n"
        "        heads += rng.randrange(2)\n"
        "    return 3**heads\n"
    )
    truth = math.isqrt(5**600 - 4**600)
    assert f"std dev {truth:.9g}" in run("odds big.py --float").lines


@pytest.mark.parametrize("weight", [1, 0.5])
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_spread_of_tiny_and_huge_outcomes(weight, unit):
    spread = Distribution({unit: weight, 3 * unit: weight}).standard_deviation()
    assert spread == pytest.approx(unit, abs=0)


def test_an_unbounded_spread_that_floats_cannot_find_is_not_called_infinite():
    options = {"exact": False, "method": "", "low": 2, "high": math.inf}
    waits = truncated({1: 0.5}, variance=Fraction(10**400), **options)
    with pytest.raises(InexactError) as caught:
        waits.standard_deviation()
    assert caught.value.low <= 1e200 <= caught.value.high


def test_a_mean_that_floats_cannot_find_is_unknown_and_not_absent(run, monkeypatch):
    lottery = finite({0: 1.0, 1e280: 1e-280}, exact=False, method="floats")
    with pytest.raises(InexactError, match="exact=True"):
        lottery.standard_deviation()
    monkeypatch.setattr("oddsmith.odds", lambda *args, **options: lottery)
    assert {"mean unknown", "std dev unknown"} <= set(run("odds g.py:dice --float").lines)


def test_a_sample_that_holds_nan_has_no_mean():
    sample = simulate(lambda rng: rng.randint(1, 2), runs=100, seed=1)
    spoilt = sample.map(lambda face: math.nan if face == 1 else face)
    assert math.isnan(spoilt.mean()) and math.isnan(spoilt.standard_deviation())
