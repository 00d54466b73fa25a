import math
import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddsmith._rules.floats import meant


@pytest.mark.parametrize(
    ("written", "fraction"),
    [
        (0.1, "1/10"),
        (1 / 3, "1/3"),
        (1 - 0.7, "3/10"),
        (1 - 0.9999, "1/10000"),
        (100 / 3, "100/3"),
        (-5 / 6, "-5/6"),
        (1e-30, "1e-30"),
        (1e30, "1e30"),
        (0.0, "0"),
        (1.0, "1"),
        (np.float32(0.3), "3/10"),
        (np.float32(2 / 3), "2/3"),
        (np.float16(0.1), "1/10"),
        (np.int8(3), "3"),
        (np.True_, "1"),
        (Decimal("0.1234567890123456789"), "0.1234567890123456789"),
    ],
)
def test_what_was_meant(written, fraction):
    assert meant(written, pytest.fail) == Fraction(fraction)


@pytest.mark.parametrize(
    "number",
    [math.pi / 4, 1 - 2**-45, 1 - 2**-53, 1 + 2**-52, 2**-60, math.e * 1000, np.float32(math.pi)],
)
def test_any_other_float_is_binary_and_reported(number):
    reported = []
    assert meant(number, reported.append) == Fraction(float(number))
    assert reported == [number]


@given(st.fractions(0, 1, max_denominator=1000))
def test_a_quotient_and_its_complement_are_recovered(chance):
    assert (meant(float(chance)), meant(1 - float(chance))) == (chance, 1 - chance)


@pytest.mark.parametrize("scale", [1, 1000])
def test_arbitrary_floats_seldom_pass_for_simple(scale):
    rng, reported = random.Random(1), []
    for _ in range(2000):
        meant(rng.random() * scale, reported.append)
    assert len(reported) > 1990
