"""What is done in lanes, step by step against plain Python."""

import itertools
import operator
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from oddsmith.games._kernels.cards import MOST_IN_LANES, _kind, _shuffle
from oddsmith.games._kernels.compiler import compiled
from oddsmith.games._kernels.generator import seeded, seeded_single
from oddsmith.games._kernels.lanes import LANES, empty_rows, lanes_of, load, store, zeros_apart
from oddsmith.games._kernels.lists import pop
from oddsmith.games._kernels.policies import POLICIES, hear
from oddsmith.games._policies import POLICIES as RULES


def run(function, *arguments):
    compiled(function, *arguments)(*arguments)


def operate(left, right, out):
    a, b = load(left, 0), load(right, 0)
    for row, value in enumerate((a + b, a - b, a * b, a % b, a & b, a | b, a ^ b)):
        store(out, row, value)
    for row, mask in enumerate((a == b, a != b, a < b, a <= b, a > b, a >= b)):
        store(out, 7 + row, mask)
    store(out, 13, 300 - a)


def test_operators_are_unsigned_and_wrap_at_the_wider_operand():
    edges = np.array([1, 2, 127, 128, 200, 255, 256, 65535])
    left = np.repeat(edges, 8).astype(np.uint8).reshape(1, LANES)
    right = np.tile(edges, 8).astype(np.uint16).reshape(1, LANES)
    out = empty_rows(14, np.uint32)
    run(operate, left, right, out)
    names = ["add", "sub", "mul", "mod", "and_", "or_", "xor", "eq", "ne", "lt", "le", "gt", "ge"]
    for row, name in enumerate(names):
        assert (out[row] == getattr(operator, name)(left, right)).all(), name
    assert (out[13] == (300 - left.astype(int)) % 256).all()


def test_rows_start_on_a_cache_line():
    assert all(empty_rows(count, np.uint8).ctypes.data % 64 == 0 for count in range(1, 20))


def test_arrays_that_threads_write_to_share_no_cache_line():
    arrays = [each for i in range(20) for each in (seeded_single(0, i), zeros_apart(3, np.int32))]
    assert np.diff(sorted(each.ctypes.data for each in arrays)).min() > 4096


def pop_once(rows, places):
    store(places, 0, pop(rows, load(places, 0)))


@pytest.mark.parametrize("size", [1, 5, 254])
def test_pop_is_that_of_a_list(size):
    generator = np.random.default_rng(size)
    rows = generator.integers(1, 256, (size, LANES), np.uint8)
    places = np.linspace(0, size, LANES).astype(np.uint8).reshape(1, LANES)
    lists = rows.T.tolist()
    popped = [items.pop(at - 1) if at else 0 for items, at in zip(lists, places[0].tolist())]
    run(pop_once, rows, places)
    assert places[0].tolist() == popped
    assert rows.T.tolist() == [[*items, 0][:size] for items in lists]


def listen(state, policy, held, marks, calls, hits):
    hand = lanes_of(len(held), held.dtype)
    for turn in range(len(calls)):
        learnt, hand = hear(state, policy, held, marks, hand, load(calls, turn))
        store(hits, turn, learnt == 0)


@pytest.mark.parametrize("policy", [name for name in POLICIES if name != "random"])
@pytest.mark.parametrize(
    ("numbers", "size", "turns"),
    [
        (3, 1, 50),
        (3, 2, 100),
        (6, 3, 200),
        (10, 5, 200),
        (4, 4, 30),
        (20, 17, 300),
        (254, 253, 2500),
    ],
)
def test_policies_score_on_the_same_calls_as_the_rules(policy, numbers, size, turns):
    calls = np.random.default_rng(numbers).integers(1, numbers + 1, (turns, LANES), np.uint8)
    held, marks, hits = (empty_rows(count, np.uint8) for count in (size, size, turns))
    run(listen, seeded(0, 0), POLICIES.index(policy), held, marks, calls, hits)
    for lane in range(0, LANES, 1 if turns < 1000 else 21):
        memory = []
        expected = [RULES[policy](memory, called, size, None) for called in calls[:, lane].tolist()]
        assert hits[:, lane].tolist() == expected


def shuffle_each(state, decks):
    for deck in range(len(decks)):
        _shuffle(state, decks[deck])


def shuffled(size, rows):
    decks = np.zeros((rows, size, LANES), np.uint8)
    run(shuffle_each, seeded(size, 0), decks)
    return decks.transpose(0, 2, 1).reshape(-1, size)


def test_every_order_of_a_small_deck_is_equally_likely():
    counts = Counter(map(tuple, shuffled(5, 1000).tolist()))
    assert set(counts) == set(itertools.permutations(range(5)))
    assert stats.chisquare(list(counts.values())).pvalue > 1e-3


def test_the_largest_deck_keeps_all_its_cards():
    assert (np.sort(shuffled(MOST_IN_LANES, 20)) == np.arange(MOST_IN_LANES)).all()


def kinds_of(cards, alike, kinds):
    for row in range(len(cards)):
        store(kinds, row, _kind(load(cards, row), alike))


def test_a_cards_kind_is_an_exact_quotient():
    cards, kinds = np.arange(256, dtype=np.uint8).reshape(-1, LANES), empty_rows(4, np.uint8)
    for alike in range(2, MOST_IN_LANES + 1):
        run(kinds_of, cards, alike, kinds)
        assert (kinds == cards // alike).all(), alike
