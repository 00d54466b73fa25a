import enum
import math
import numbers
import queue
import random
import random as rd
import threading
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

from random import choice, random as unit  # isort: skip

import numpy as np
import pytest
from agreement import agrees, refused, states

from oddsmith import Chance, Deck, GameError, LimitError, odds, simulate, symbols


@pytest.mark.parametrize(
    "game",
    [
        lambda rng: rng.choice("aab"),
        lambda rng: rng.choice([(1, 2), None, 2.5]),
        lambda rng: tuple(rng.choices("abc", [0.5, 0, Fraction(1, 3)], k=4)),
        lambda rng: rng.randrange(10, 0, -3),
        lambda rng: rng.getrandbits(3),
        lambda rng: tuple(rng.sample("aabc", 2)),
        lambda rng: tuple(rng.sample(range(5), 4)),
        lambda rng: rng.dice(3, 4),
        lambda rng: rng.dice(0),
        lambda rng: tuple(rng.deck({"a": 2, "b": 1, "c": 0}, copies=2).deal(4)),
        lambda rng: repr(rng.deck([1, True, 1.0]).deal(2)),
        lambda rng: ((u := rng.random()) < 0.2, u < 0.7, u >= 0.5, Fraction(1, 3) > u, u < 2),
    ],
)
def test_each_draw_equals_brute_force(game):
    agrees(game)


def test_cumulative_weights_and_counts():
    assert odds(lambda rng: rng.choices("ab", cum_weights=[1, 4])[0])["a"] == Fraction(1, 4)
    assert odds(lambda rng: rng.sample("ab", 2, counts=[2, 1]).count("a"))[2] == Fraction(1, 3)


def test_the_types_are_the_public_ones():
    assert odds(lambda rng: isinstance(rng, Chance) and isinstance(rng.deck("ab"), Deck))[True] == 1


def test_a_uniform_number_is_remembered_across_passes():
    def game(rng):
        skill, wins = rng.random(), 0
        for level in (0.25, 0.5, 0.75):
            wins += skill > level and rng.randrange(2)
        return wins

    agrees(game)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (0.1, Fraction(1, 10)),
        (1 / 3, Fraction(1, 3)),
        (1 - 0.7, Fraction(3, 10)),
        (1e-30, Fraction(1, 10**30)),
    ],
)
def test_a_float_means_what_was_meant(written, meant):
    assert odds(lambda rng: rng.random() < written)[True] == meant


@pytest.mark.parametrize("chance", [math.pi / 1e7, math.pi / 4, 1 - 2**-45])
def test_any_other_float_is_binary_with_a_warning(chance):
    with pytest.warns(UserWarning, match=r"test_draws.py line \d+"):
        assert odds(lambda rng: rng.random() < chance)[True] == Fraction(chance)


def test_a_branch_of_weight_zero_never_runs():
    assert odds(lambda rng: 1 // rng.choices([0, 1], [0, 1])[0] // (rng.random() < 1))[1] == 1


PRIVATE = random.Random(1)
DIE = PRIVATE.randint


def test_the_random_module_under_any_spelling():
    def game():
        import random as again

        random.seed(7)
        own = random.Random()
        total = 0
        for _ in range(10):
            total += rd.randint(0, 1) + choice([0, 1]) + (unit() < 0.5) + again.getrandbits(1)
            total += own.randrange(2) + PRIVATE.choice([0, 1]) + DIE(0, 1)
        return total

    before = random.getstate(), PRIVATE.getstate()
    assert odds(game)[1] == Fraction(70, 2**70)
    assert (random.getstate(), PRIVATE.getstate()) == before
    assert choice == random.choice == random._inst.choice


@pytest.mark.parametrize("answer", [odds, partial(simulate, runs=2_000, seed=1)])
@pytest.mark.parametrize(
    "board",
    [
        lambda: random.Random(42).randrange(2),
        lambda: np.random.default_rng(seed=42).integers(2),
        lambda: np.random.Generator(np.random.PCG64(42)).integers(2),
    ],
)
def test_a_seeded_generator_in_a_play_is_random_and_warns_once(answer, board):
    with pytest.warns(UserWarning, match=f"line {board.__code__.co_firstlineno} is ig") as warned:
        assert set(answer(lambda rng: board() + board())) == {0, 1, 2}
    assert len(warned) == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("answer", [odds, partial(simulate, runs=2_000, seed=1)])
def test_the_modules_seed_and_unseeded_generators_do_not_warn(answer):
    def game():
        random.seed(7)
        np.random.seed(7)
        return random.Random().randrange(2) + np.random.default_rng(GENERATOR).integers(2)

    assert set(answer(game)) == {0, 1, 2}


def test_random_is_a_real_number():
    assert odds(lambda rng: isinstance(rng.random(), numbers.Real))[True] == 1


def test_a_long_double_can_be_a_result():
    assert odds(lambda rng: np.longdouble(rng.randrange(2)))[1] == Fraction(1, 2)


def test_other_threads_keep_real_randomness():
    results = queue.SimpleQueue()

    def drawn_elsewhere():
        results.put(random.Random(5).random())

    def game(rng):
        thread = threading.Thread(target=drawn_elsewhere)
        thread.start()
        thread.join()
        return rng.randrange(2)

    assert odds(game).mean() == Fraction(1, 2)
    assert results.get() == random.Random(5).random()


GENERATOR = np.random.default_rng(1)


@pytest.mark.parametrize(
    ("game", "twin"),
    [
        (lambda: np.random.randint(1, 7), lambda rng: rng.randint(1, 6)),
        (lambda: GENERATOR.integers(3), lambda rng: rng.randrange(3)),
        (lambda: GENERATOR.integers(1, 3, endpoint=True), lambda rng: rng.randint(1, 3)),
        (lambda: np.random.default_rng(0).integers(1, 4, 3).sum(), lambda rng: sum(rng.dice(3, 3))),
        (
            lambda: np.random.RandomState(0).randint(2, size=(2, 2)).sum(),
            lambda rng: sum(rng.dice(4, 2)) - 4,
        ),
        (lambda: np.random.Generator(np.random.PCG64()).choice(3), lambda rng: rng.randrange(3)),
        (
            lambda: np.random.choice(["a", "b"], p=[0.2, 0.8]),
            lambda rng: rng.choices("ab", [1, 4])[0],
        ),
        (
            lambda: tuple(GENERATOR.choice(4, 2, replace=False)),
            lambda rng: tuple(rng.sample(range(4), 2)),
        ),
        (
            lambda: tuple(np.random.permutation([1, 1, 2])),
            lambda rng: tuple(rng.sample([1, 1, 2], 3)),
        ),
        (lambda: np.random.binomial(3, 0.25), lambda rng: sum(rng.choices([1, 0], [1, 3], k=3))),
        (lambda: (GENERATOR.random(2) < 0.5).sum(), lambda rng: sum(rng.dice(2, 2)) - 2),
        (lambda: np.random.rand() < np.float64(0.3), lambda rng: rng.random() < 0.3),
    ],
)
@pytest.mark.filterwarnings("ignore:The seed at")
def test_numpys_draws_have_numpys_meaning(game, twin):
    assert dict(odds(game)) == dict(agrees(twin))


def test_numpy_shuffles_arrays_and_lists():
    def game():
        array, cards = np.arange(3), list(range(52))
        np.random.shuffle(array)
        GENERATOR.shuffle(cards)
        return array[0] == 0 and cards[0] < 13

    assert odds(game)[True] == Fraction(1, 12)


def test_numpy_integers_make_a_tally():
    def game():
        total = 0
        while (face := GENERATOR.integers(1, 7)) != 1:
            total += face
        return total

    assert odds(game).mean() == 20
    assert type(GENERATOR) is np.random.Generator


def test_a_batch_of_plays_is_refused():
    def game():
        return (np.random.randint(1, 7, size=(100_000, 2)).sum(axis=1) == 7).mean()

    refused(LimitError, game, "Write one play", at="100_000")


class Table:
    def __init__(self):
        self.cards = ["ace"] * 4 + ["other"] * 48
        random.shuffle(self.cards)


def first_ace_popped():
    table, count = Table(), 1
    while table.cards.pop() != "ace":
        count += 1
    return count


def first_ace_found():
    pack = [(rank, "?") for rank in "A" * 4 + "x" * 48]
    rd.shuffle(pack)
    for count, (rank, _) in enumerate(pack, 1):
        if rank == "A":
            return count
    return None


def first_ace_sampled(rng):
    return rng.sample(["ace", "other"], 52, counts=[4, 48]).index("ace") + 1


@pytest.mark.parametrize("game", [first_ace_popped, first_ace_found, first_ace_sampled])
def test_shuffles_are_lazy(game):
    found = odds(game)
    assert found.mean() == Fraction(53, 5)
    assert states(found) <= 50


def test_a_list_with_a_second_name_is_shuffled_under_both():
    def game(rng, size):
        pile = list(range(size))
        same = pile
        rng.shuffle(pile)
        return same[0] < same[1] and pile[0] == same[0]

    agrees(game, size=4)
    assert odds(game, {"size": 52}).mean() == Fraction(1, 2)


def test_poker_hands():
    def game(rng):
        hand = rng.deck(symbols(13), copies=4).deal(5)
        return tuple(sorted(hand.count(card) for card in hand))

    assert odds(game)[2, 2, 3, 3, 3] == Fraction(3744, math.comb(52, 5))


class Suit(enum.Enum):
    RED = 0
    BLACK = 1


@dataclass(frozen=True)
class Card:
    suit: Suit


def with_enums_and_handlers(rng, pack=None):
    pack = [Card(suit) for suit in Suit] * 26
    rng.shuffle(pack)
    try:
        return pack.pop().suit is Suit.RED and pack.pop().suit is Suit.RED
    except IndexError:
        return None


def with_a_parameter(rng, pack):
    rng.shuffle(pack)
    return pack[0] == pack[1] == "red"


def with_slices(rng, pack):
    pack = pack[:]
    rng.shuffle(pack)
    first, pack = pack[0], pack[1:]
    return first == pack[0] == "red"


def with_both_halves(rng, pack):
    pack = pack[:]
    rng.shuffle(pack)
    return pack[:9][0] == pack[9] == "red"


@pytest.mark.parametrize(
    "game", [with_enums_and_handlers, with_a_parameter, with_slices, with_both_halves]
)
def test_shuffles_stay_lazy(game):
    assert odds(game, {"pack": ["red", "black"] * 26}).mean() == Fraction(25, 102)


def test_choices_through_the_random_module_are_merged():
    def game():
        return len(set(random.choices(range(365), k=12))) == 12

    assert odds(game).mean() == Fraction(math.perm(365, 12), 365**12)


OWN_PACK = ["red", "black"] * 26
SHARED_PACK = [1, 2, 3]


def test_a_global_pack_that_is_shuffled_before_it_is_read():
    def game():
        random.shuffle(OWN_PACK)
        return OWN_PACK[:2].count("red") == 2

    assert odds(game).mean() == Fraction(25, 102)
    assert OWN_PACK[:3] == ["red", "black", "red"]


def read_before():
    top = SHARED_PACK[0]
    random.shuffle(SHARED_PACK)
    return top


def dealt_from():
    random.shuffle(SHARED_PACK)
    return SHARED_PACK.pop()


def top_card():
    return SHARED_PACK[0]


def read_elsewhere():
    random.shuffle(SHARED_PACK)
    return top_card()


@pytest.mark.parametrize("game", [read_before, dealt_from, read_elsewhere])
def test_a_global_pack_that_carries_over(game):
    refused(GameError, game, "outlives a play", at="shuffle")
    assert SHARED_PACK == [1, 2, 3]
