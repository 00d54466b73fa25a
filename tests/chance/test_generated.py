"""Generated graphs, against elimination over every (node, moment, tallies)."""

from fractions import Fraction
from unittest import mock

import pytest
from chance.models import Rule, build, counted, slowly, solved
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsmith import GameError
from oddsmith._model.clocks import Place
from oddsmith._model.terminals import DISCARDED, Affine, Constant
from oddsmith._solvers.chance import dense, halves, kronecker, sparse

SMALL = [0, 0, 1, 1, -1, 2]
AWKWARD = [0, 1, -3, 1_000_000, Fraction(1, 3), Fraction(-5, 2), 2**70]


def endings(rng, tallies):
    found = [Constant("lost"), Constant(3), Constant(DISCARDED)]
    if tallies:
        found += 2 * [
            Affine(1, tuple(rng.choice([0, 1, -2]) for _ in range(tallies)), Fraction),
            Rule(lambda *all: all, tuple(range(tallies))),
            Rule(lambda n: abs(n) if n % 3 else DISCARDED, (tallies - 1,)),
        ]
    return found


def agree(model):
    expected = slowly(model)
    if not expected:
        for exact in True, False:
            with pytest.raises(GameError, match="Every play is discarded"):
                solved(model, exact)
        return
    assert dict(solved(model)) == expected
    assert dict(solved(model, exact=False)) == pytest.approx(expected, rel=1e-12, abs=0)


@settings(max_examples=200)
@given(st.randoms(use_true_random=True))
def test_cycles_whose_steps_cancel(rng):
    tallies, width, layers = rng.randint(0, 3), rng.randint(1, 4), rng.randint(1, 4)
    steps = rng.choice([SMALL, AWKWARD])
    ends, backwards = endings(rng, tallies), rng.choice([0, 1, 3])
    height = {
        (layer, i): [rng.choice(steps) for _ in range(tallies)]
        for layer in range(layers)
        for i in range(width)
    }

    def moves(state):
        layer, _ = state
        if layer == layers:
            return rng.choice(ends)
        found = []
        for _ in range(rng.randint(1, 3)):
            to = rng.randint(layer + 1, layers), rng.randrange(width)
            found.append((rng.randint(1, 7), to, *(rng.choice(steps) for _ in range(tallies))))
        for _ in range(rng.randint(0, backwards)):
            to = layer, rng.randrange(width)
            found.append(
                (rng.randint(1, 7), to, *map(lambda a, b: a - b, height[to], height[state]))
            )
        return found

    agree(build((0, 0), moves, tallies=tallies))


@pytest.mark.parametrize("most_bits", [kronecker._MOST_BITS, 2_000])
@settings(max_examples=40)
@given(rng=st.randoms(use_true_random=True))
def test_one_tally_and_no_cycles_whether_or_not_it_can_be_packed(most_bits, rng):
    ends, last = endings(rng, 1), rng.randint(2, 14)
    weights = rng.choice([[1], [1, 255, 256], [1, 10**12 + 39]])

    def moves(at):
        if at >= last:
            return rng.choice(ends)
        onward = [
            (rng.choice(weights), at + rng.randint(1, 3), rng.choice([-3, -1, 0, 1, 2, 4]))
            for _ in range(rng.randint(1, 3))
        ]
        return onward + [(1, at, 0)] * rng.randint(0, 1)

    with mock.patch.object(kronecker, "_MOST_BITS", most_bits):
        agree(build(0, moves, tallies=1))


@settings(max_examples=150)
@given(st.randoms(use_true_random=True))
def test_loops_of_one_move(rng):
    tallies, states = rng.choice([0, 1, 1, 2]), rng.randint(1, 4)
    steps = rng.choice([SMALL, SMALL, [0], [3, 5], [0, 1, 1_000_000], [1, 2**70]])
    weights = rng.choice([[1, 2, 3], [1, 2, 3], [1, 10**7 + 19], [1, 10**12 + 39]])
    targets = [*range(states), *[None] * rng.randint(0, 1)]
    ends = endings(rng, tallies)

    def body(state):
        return [
            (rng.choice(weights), rng.choice(targets), *(rng.choice(steps) for _ in range(tallies)))
            for _ in range(rng.randint(1, 3))
        ]

    passes = rng.choice([0, 1, 9, [70, 16, 10][tallies]])
    agree(counted(passes, 0, body, lambda state: rng.choice(ends), tallies=tallies))


@settings(max_examples=60)
@given(st.randoms(use_true_random=True))
def test_loops_solved_from_both_ends_and_in_tiles(rng):
    tallies, states = rng.choice([1, 1, 2]), rng.randint(2, 5)
    steps, weights = rng.choice([SMALL, [3, 5], [0, 1, 40]]), rng.choice([[1, 2, 3], [1, 10**4]])
    places = {"start": Place((0, None), rng.randint(8, [0, 25, 9][tallies]))}
    places |= {at: Place((0, None)) for at in range(states)}

    def moves(state):
        if state == "start":
            return [(1, 0)]
        if state == "end":
            return Rule(lambda *all: all, tuple(range(tallies)))
        targets = range(states) if state in places else ["end"]
        return [
            (rng.choice(weights), rng.choice(targets), *rng.choices(steps, k=tallies))
            for _ in range(rng.randint(1, 3))
        ]

    model = build(
        "start",
        moves,
        tallies=tallies,
        place=lambda state: places.get(state, Place()),
        exit=lambda state: ("exit", state) if state in range(states) else None,
    )
    with (
        mock.patch.multiple(halves, _FEWEST_PASSES=8, _FEWEST_VALUES=rng.choice([0, 0, 8])),
        mock.patch.object(dense, "_TILE", rng.choice([50, 2**16])),
        mock.patch.object(sparse.Sparse, "_allowance", rng.choice([0, 10**5, 10**9])),
    ):
        agree(model)


@settings(max_examples=100)
@given(st.randoms(use_true_random=True))
def test_nested_loops_entered_with_different_counts(rng):
    """for _ in range(a): (while ...; for _ in range(b or c): ...; ...), with breaks and returns."""
    tallies, width = rng.randint(0, 1), rng.randint(1, 2)
    ends = endings(rng, tallies)
    outer, short, long = rng.randint(0, 3), rng.choice([0, 1, 3]), rng.choice([2, 12])
    places = {
        "start": Place((0, None), outer),
        "outer": Place((0, None)),
        "while": Place((0, None, 0)),
        "short": Place((0, None, 1, None), short),
        "long": Place((0, None, 1, None), long),
        "inner": Place((0, None, 1, None)),
        "body": Place((0, None, 1, None, 0)),
        "between": Place((0, None, 2)),
        "after": Place((1,)),
    }
    onward = {
        "outer": ["while", "while", "short", "long", "outer"],
        "while": ["short", "long", "long", "after"],
        "inner": ["inner"] * 6 + rng.sample(["body", "between", "outer", "after", "end"], 2),
        "body": ["inner", "inner", "between"],
        "inner exit": ["between", "outer"],
        "between": ["outer", "outer", "end"],
        "outer exit": ["after", "end"],
        "after": ["end"],
    }

    def moves(state):
        kind, i = state
        if kind == "end":
            return rng.choice(ends)
        if kind in ("start", "short", "long"):
            return [(1, ("outer" if kind == "start" else "inner", i))]
        found = [
            (
                rng.randint(1, 3),
                (rng.choice(onward[kind]), rng.randrange(width)),
                *[rng.randint(0, 1)] * tallies,
            )
            for _ in range(rng.randint(1, 3))
        ]
        if kind in ("while", "body", "after"):
            found.append((1, (kind, rng.randrange(width))))
        return found

    def exit(state):
        return (f"{state[0]} exit", state[1]) if state[0] in ("outer", "inner") else None

    def place(state):
        return places.get(state[0], Place())

    agree(build(("start", 0), moves, tallies=tallies, place=place, exit=exit))
