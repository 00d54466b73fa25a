"""Each draw of the simulator's Chance, against chances worked out by enumeration."""

import copy
import itertools
import math
import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from oddsmith import Chance, Deck, GameError, simulate, symbols
from oddsmith._simulate.chance import RandomChance


def shuffled(rng):
    cards = [1, 2, 3, 4]
    rng.shuffle(cards)
    return tuple(cards)


def put_back(rng):
    deck = rng.deck("ab")
    deck.draw()
    deck.add("c")
    return deck.draw()


def orders(items, k=None):
    return Counter(itertools.permutations(items, k))


DRAWS = {
    "choice": (lambda r: r.choice("aab"), Counter("aab")),
    "choice of symbols": (lambda r: r.choice(symbols(["x", "y"])), Counter("xy")),
    "choice from many": (lambda r: r.choice(range(3 * 2**40)) % 3, Counter(range(3))),
    "choices": (lambda r: tuple(r.choices("ab", k=2)), Counter(itertools.product("ab", "ab"))),
    "weights": (lambda r: r.choices("abcd", [0, 3, 1, 0])[0], Counter("bbbc")),
    "fractions": (lambda r: r.choices("ab", [Fraction(1, 3), 1], k=2)[1], Counter("abbb")),
    "array weights": (lambda r: r.choices("ab", np.array([0.5, 1]))[0], Counter("abb")),
    "array of bools": (lambda r: r.choices("abc", np.arange(3) > 0)[0], Counter("bc")),
    "array of bytes": (lambda r: r.choices("ab", np.uint8([200, 100]))[0], Counter("aab")),
    "huge weights": (lambda r: r.choices("ab", [10**400, 2 * 10**400])[0], Counter("abb")),
    "cum_weights": (lambda r: r.choices("abc", cum_weights=[1, 1, 4])[0], Counter("accc")),
    "randint": (lambda r: r.randint(-1, np.int64(2)), Counter(range(-1, 3))),
    "huge randint": (lambda r: r.randint(1, 3 * 10**30) % 6, Counter(range(6))),
    "randrange": (lambda r: r.randrange(5), Counter(range(5))),
    "randrange from": (lambda r: r.randrange(2, 5), Counter(range(2, 5))),
    "randrange down": (lambda r: r.randrange(10, 0, -3), Counter(range(10, 0, -3))),
    "sample": (lambda r: tuple(r.sample(range(4), 3)), orders(range(4), 3)),
    "sparse sample": (lambda r: tuple(r.sample(symbols(17), 2)), orders(range(1, 18), 2)),
    "counts": (lambda r: tuple(r.sample("abc", 2, counts=[2, 0, 1])), orders("aac", 2)),
    "shuffle": (shuffled, orders([1, 2, 3, 4])),
    "dice": (
        lambda r: r.dice(3, 3),
        Counter(tuple(sorted(faces)) for faces in itertools.product([1, 2, 3], repeat=3)),
    ),
    "deck": (lambda r: tuple(r.deck("ab", copies=2).deal(3)), orders("aabb", 3)),
    "deck of counts": (lambda r: tuple(r.deck({"a": 1, "b": 3}).deal(2)), orders("abbb", 2)),
    "large deck": (lambda r: r.deck({"a": 1000, "b": 0, "c": 3000}).deal(3)[2], Counter("accc")),
    "add": (put_back, Counter("abcc")),
}


@pytest.mark.parametrize("name", DRAWS)
def test_draws_have_the_right_chances(name):
    draw, weights = DRAWS[name]
    rng, runs = RandomChance(1), 6000
    seen = Counter(draw(rng) for _ in range(runs))
    assert seen.keys() == weights.keys()
    expected = [runs * weights[outcome] / weights.total() for outcome in seen]
    assert chisquare(list(seen.values()), expected).pvalue > 1e-4


def test_it_is_a_chance_and_a_real_generator():
    rng = RandomChance(1)
    assert isinstance(rng, Chance) and isinstance(rng, random.Random)
    assert isinstance(rng.deck("ab"), Deck) and isinstance(rng.deck(range(10**6)), Deck)
    sample = simulate(lambda rng: rng.uniform(0, 4) + rng.gauss(1, 1), runs=4000, seed=1)
    assert sample.mean() == pytest.approx(3, abs=0.1)
    assert sample.variance() == pytest.approx(16 / 12 + 1, rel=0.1)


@given(
    st.sampled_from([range(3), symbols(4), {1: 2, 2: 0, 3: 1}, [1, 1, 2]]),
    st.sampled_from([0, 1, 2, 200]),
    st.lists(st.none() | st.integers(0, 4), max_size=30),
)
def test_a_deck_keeps_count_of_its_cards(cards, copies, moves):
    deck = RandomChance(len(moves)).deck(cards, copies=copies)
    left = Counter(list(Counter(cards).elements()) * copies)
    for move in moves:
        if move is not None:
            deck.add(move)
            left[move] += 1
        elif deck:
            left[deck.draw()] -= 1
        assert [deck.count(card) for card in range(5)] == [left[card] for card in range(5)]
        assert len(deck) == left.total()
    assert Counter(deck.deal(len(deck))) == +left


def test_a_vast_deck_is_never_written_out():
    deck = RandomChance(1).deck(symbols(10**15), copies=2)
    card = deck.draw()
    assert (len(deck), deck.count(card), deck.count(0)) == (2 * 10**15 - 1, 1, 0)


@pytest.mark.parametrize("size", [50, 5000])
@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copied_deck_has_the_same_cards_in_an_order_of_its_own(size, duplicate):
    deck = RandomChance(1).deck(range(size))
    twin = duplicate(deck)
    ours, theirs = deck.deal(size), twin.deal(size)
    assert ours != theirs and sorted(ours) == sorted(theirs) == list(range(size))


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (lambda rng: rng.choice([]), "empty sequence"),
        (lambda rng: rng.choice(symbols(0)), "empty sequence"),
        (lambda rng: rng.choices([]), "empty sequence"),
        (lambda rng: rng.choices([], []), "empty sequence"),
        (lambda rng: rng.choices("ab", [2, -1]), "cannot be negative"),
        (lambda rng: rng.choices("ab", [1, math.nan]), "not nan"),
        (lambda rng: rng.choices("ab", [1, math.inf]), "not inf"),
        (lambda rng: rng.choices("ab", [1, "2"]), "not '2'"),
        (lambda rng: rng.choices("ab", [0, 0]), "all zero"),
        (lambda rng: rng.choices("ab", [1]), "1 weights for 2 items"),
        (lambda rng: rng.choices("ab", 3), "write k="),
        (lambda rng: rng.choices("ab", cum_weights=[2, 1]), "nor cum_weights fall"),
        (lambda rng: rng.choices("ab", [1, 1], cum_weights=[1, 2]), "not both"),
        (lambda rng: rng.randint(3, 2), "lower bound first"),
        (lambda rng: rng.randint(1, 2.5), "whole number"),
        (lambda rng: rng.randrange(0), "is empty"),
        (lambda rng: rng.randrange(0, 5, 0), "is empty"),
        (lambda rng: rng.sample("ab", 3), "3 of 2 items"),
        (lambda rng: rng.sample({1, 2}, 1), "needs a sequence"),
        (lambda rng: rng.shuffle(np.eye(3)), "rows of an array"),
        (lambda rng: rng.dice(-1), "0 or more"),
        (lambda rng: rng.dice(1, 0), "at least one side"),
        (lambda rng: rng.deck([]).draw(), "deck is empty"),
        (lambda rng: rng.deck("ab").deal(3), "3 cards: only 2 remain"),
        (lambda rng: rng.deck({"a": -1}), "0 or more"),
        (lambda rng: rng.deck("ab", copies=1.5), "whole number"),
        (lambda rng: rng.deck({"a": 2**70}), "fewer than"),
        (lambda rng: rng.decide([], sees=0), "one or more"),
        (lambda rng: rng.decide([1], sees=[]), "hashable"),
        (lambda rng: rng.decide([1, 2], sees=0), "no strategy"),
    ],
)
def test_bad_draws_are_refused_with_their_line(game, message):
    with pytest.raises(GameError) as refusal:
        simulate(game, runs=1)
    # The quoted line holds the expected words too, so only what comes before it counts.
    cause, _, where = str(refusal.value).partition("\nIn play")
    assert message in cause
    assert f"line {game.__code__.co_firstlineno}," in where
