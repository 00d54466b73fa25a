"""Meeting in the middle: half of a loop's passes forwards, and half backwards from its exit.

Exact numbers grow longer with each pass, and each tally's range wider. So n passes with d tallies
cost about n ** (d + 2), and two halves cost 2 ** -(d + 1) of the whole. At each head the halves
are polynomials in the tallies, and the mass that leaves is the sum of their products.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from oddsmith._solvers.budget import Budget
from oddsmith._solvers.chance.body import Body
from oddsmith._solvers.chance.dense import Dense
from oddsmith._solvers.chance.mass import Mass, merged
from oddsmith._solvers.components import Ints, grouped

if TYPE_CHECKING:
    from flint import fmpz_poly

# With fewer passes, or values of the tallies at a head, the product costs more than it saves.
_FEWEST_PASSES = 128
_FEWEST_VALUES = 8


def suits_halves(body: Body, mass: Mass, passes: int) -> bool:
    """Whether a long exact loop adds to a tally, and all its plays end up at one node."""
    if not mass.exact or passes < _FEWEST_PASSES or len(body.escapes) or body.exits is None:
        return False
    return bool(body.again.reward.any() and (body.exits.target == body.exits.target[0]).all())


def by_halves(
    body: Body,
    forwards: Dense,
    mass: Mass,
    passes: int,
    leave: Callable[[Mass], None],
    budget: Budget,
) -> tuple[Mass, int]:
    """Like `Dense.run`, for all the passes that a loop has left."""
    again, exits = body.again, body.exits
    assert exits is not None
    first, done = forwards.run(mass, passes // 2, leave, left=passes)
    if done < passes // 2:
        return first, done
    transposed = replace(again, source=body.position(again.target), target=body.heads[again.source])
    backwards = Dense(replace(body, again=transposed), budget)
    keys = np.vstack([body.heads[exits.source], exits.reward])
    last = merged([Mass(keys, exits.factor, exits.denominator)])
    if len(first) >= _FEWEST_VALUES * len(body.heads) and backwards.suits(last):
        second, undone = backwards.run(last, passes - done, leave, left=passes)
        if done + undone == passes:
            leave(_joined(body, first, second, int(exits.target[0]), budget))
            return mass[:0], passes
    after, more = forwards.run(first, passes - done, leave, left=passes - done)
    return after, done + more


def _joined(body: Body, first: Mass, second: Mass, target: int, budget: Budget) -> Mass:
    """The tallies are the digits of one exponent, in a mixed radix too large for any to carry."""
    from flint import fmpz_poly

    corners = [half.keys[1:].min(axis=1, keepdims=True) for half in (first, second)]
    digits = [half.keys[1:] - corner for half, corner in zip((first, second), corners)]
    radix = (digits[0].max(axis=1) + digits[1].max(axis=1) + 1).tolist()
    strides = np.array([math.prod(radix[:i]) for i in range(len(radix))], dtype=np.int64)
    denominator = first.denominator * second.denominator
    budget.check_bytes(math.prod(radix) * (8 + denominator.bit_length() / 8))
    total = fmpz_poly()
    pairs = zip(
        _polynomials(body, first, strides @ digits[0]),
        _polynomials(body, second, strides @ digits[1]),
    )
    for done, (before, after) in enumerate(pairs):
        total += before * after
        budget.report("Adding up probabilities", done, len(body.heads))
    values = np.array([int(each) for each in total.coeffs()], dtype=object)
    powers = values.nonzero()[0]
    tallies = powers // strides[:, None] % np.array(radix, dtype=np.int64)[:, None] + sum(corners)
    return Mass(np.vstack([np.full(len(powers), target), tallies]), values[powers], denominator)


def _polynomials(body: Body, half: Mass, powers: Ints) -> "Iterator[fmpz_poly]":
    """For each head, its values as the coefficients of `powers`."""
    from flint import fmpz_poly

    order, offsets = grouped(len(body.heads), body.position(half.nodes))
    for rows in np.split(order, offsets[1:-1]):
        coefficients = np.zeros(powers[rows].max(initial=0) + 1, dtype=object)
        coefficients[powers[rows]] = half.values[rows]
        yield fmpz_poly(coefficients.tolist())
