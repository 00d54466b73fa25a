"""Rules that ask what kind of generator they hold get the answer that plain Python gives."""

import random
import sys
from fractions import Fraction

import numpy as np
import pytest
from numpy.random import Generator

from oddsmith import GameError, UnsupportedError, odds, simulate

MODERN, LEGACY, PLAIN = np.random.default_rng(), np.random.RandomState(), random.Random()
KINDS = (random.Random, np.random.Generator, np.random.RandomState, np.random.BitGenerator)
HOLDERS = [
    lambda rng: rng,
    lambda rng: PLAIN,
    lambda rng: MODERN,
    lambda rng: LEGACY,
    lambda rng: random.Random(),
    lambda rng: np.random.default_rng(),
    lambda rng: np.random.default_rng(MODERN),
    lambda rng: np.random.Generator(np.random.PCG64()),
    lambda rng: np.random.RandomState(),
]


def describe(held):
    return (
        *(isinstance(held, kind) for kind in KINDS),
        isinstance(held, Generator),
        isinstance(held, np.random.Generator | random.Random),
        isinstance(held, np.random.RandomState),
        *(hasattr(held, name) for name in ("integers", "randint", "randrange", "rand")),
    )


@pytest.mark.parametrize("hold", HOLDERS)
def test_a_generator_has_its_real_class_and_methods(hold):
    def game(rng):
        held = hold(rng)
        for _ in range(2):
            rng.randrange(2)
        return describe(held)

    expected = [game(random.Random())]
    assert list(odds(game)) == list(simulate(game, runs=10, seed=1)) == expected


@pytest.mark.parametrize("hold", HOLDERS[1:])
def test_a_solved_games_own_generator_has_its_real_type(hold):
    def game(rng):
        kind = type(hold(rng))
        return kind is Generator, kind is np.random.RandomState, kind.__name__

    assert list(odds(game)) == [game(None)]


@pytest.mark.parametrize("held", [MODERN, PLAIN])
def test_a_die_for_either_library_has_six_sides(held):
    def by_class(source):
        return source.integers(1, 7) if isinstance(source, Generator) else source.randint(1, 6)

    def by_method(source):
        return source.randint(1, 6) if hasattr(source, "randint") else source.integers(1, 7)

    assert odds(lambda: by_class(held) + by_method(held)).mean() == 7


def test_the_kind_of_a_generator_is_part_of_the_state():
    def game(rng):
        held = np.random.default_rng() if rng.randrange(3) else np.random.RandomState()
        for _ in range(2):
            rng.randrange(2)
        return isinstance(held, Generator)

    assert odds(game)[True] == Fraction(2, 3)


def test_a_method_that_the_real_generator_lacks_is_an_error():
    with pytest.raises(GameError, match="'Generator' object has no attribute 'randint'"):
        odds(lambda: MODERN.randint(6))


def test_a_continuous_draw_is_named_as_one():
    with pytest.raises(UnsupportedError, match=r"normal\(\) is a continuous draw"):
        odds(lambda: MODERN.normal())


class Loaded(Generator):
    def integers(self, low, high):
        return max(super().integers(low, high, 2))


LOADED = Loaded(np.random.PCG64())
ROLL = LOADED.integers


@pytest.mark.parametrize("game", [lambda: LOADED.integers(1, 7), lambda: ROLL(1, 7)])
def test_a_subclass_is_not_taken_for_a_fair_generator(game):
    with pytest.raises(UnsupportedError, match="Loaded"):
        odds(game)


def test_a_subclass_defined_in_a_play_is_refused():
    def game():
        class Stuck(np.random.RandomState):
            def randint(self, high):
                return 0

        return Stuck().randint(3)

    with pytest.raises(UnsupportedError, match="Stuck, a subclass"):
        odds(game)


class Advantage(random.Random):
    def randint(self, a, b):
        return max(super().randint(a, b), super().randint(a, b))


class Disadvantage(random.Random):
    def randrange(self, *bounds):
        return min(super().randrange(*bounds), super().randrange(*bounds))


class Sticky(random.Random):
    def getrandbits(self, k):
        return super().getrandbits(k) | super().getrandbits(k)


@pytest.mark.parametrize(
    ("kind", "name", "arguments", "chance"),
    [
        (Advantage, "randint", (0, 1), Fraction(3, 4)),
        (Advantage, "randrange", (2,), Fraction(1, 2)),
        # From Python 3.14, randint does not call randrange.
        (Disadvantage, "randint", (0, 1), Fraction(1, 4 if sys.version_info < (3, 14) else 2)),
        (Sticky, "getrandbits", (1,), Fraction(3, 4)),
    ],
)
def test_a_subclass_of_random_keeps_its_own_methods(kind, name, arguments, chance):
    held = kind()
    method = getattr(held, name)
    assert odds(lambda: method(*arguments))[1] == chance
    assert odds(lambda: getattr(held, name)(*arguments))[1] == chance
    assert odds(lambda: getattr(kind(), name)(*arguments))[1] == chance


class Squared(random.Random):
    def random(self):
        return super().random() ** 2


def test_a_subclass_made_in_a_play_makes_no_real_draw():
    with pytest.raises(GameError, match="Arithmetic on random"):
        odds(lambda: Squared().random() < 0.25)
