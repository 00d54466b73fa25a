"""The oracle's own arithmetic, against answers worked by hand."""

import math
from fractions import Fraction

import pytest
from oracle import brute_force, strategy_means


@pytest.mark.parametrize(
    ("look", "ways"),
    [
        (lambda u: int(u * 3), {0: 1, 1: 1, 2: 1}),
        (lambda u: int(1 + 2.5 * u), {1: 2, 2: 2, 3: 1}),
        (lambda u: int(u * 3 - 1.5), {-1: 1, 0: 4, 1: 1}),
        (lambda u: math.floor(u * 3 - 1.5), {-2: 1, -1: 2, 0: 2, 1: 1}),
        (lambda u: math.ceil(u * -2), {-1: 1, 0: 1}),
        (lambda u: round(u * 2), {0: 1, 1: 2, 2: 1}),
        (lambda u: int(u * 0), {0: 1}),
        (lambda u: (int(u * 2), int(u * 3)), {(0, 0): 2, (0, 1): 1, (1, 1): 1, (1, 2): 2}),
        (lambda u: (u < 0.25, int(u * 2)), {(True, 0): 1, (False, 0): 1, (False, 1): 2}),
    ],
)
def test_a_uniform_number_is_cut_where_it_is_looked_at(look, ways):
    expected = {result: Fraction(count, sum(ways.values())) for result, count in ways.items()}
    assert brute_force(lambda rng: look(rng.random())) == expected


def test_a_strategy_knows_only_what_it_sees():
    def guess_the_face(rng):
        face = rng.randrange(3)
        return rng.decide(range(3), sees=face == 0) == face

    # The guess at a 0 is right in one way of three, and the other guess can be right in two.
    thirds = [0] * 2 + [1] * 5 + [2] * 2
    assert sorted(strategy_means(guess_the_face)) == [Fraction(k, 3) for k in thirds]
