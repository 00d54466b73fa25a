"""Whole-number weights for a model without cycles, so that its mass needs no fractions at all."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from oddsmith._solvers.budget import Budget
from oddsmith._solvers.chance.network import Network
from oddsmith._solvers.components import Ints, Numbers, grouped
from oddsmith._solvers.linear import numbers

_MOST_BITS = 2_000_000_000


class Whole(NamedTuple):
    factors: Numbers
    """For each edge, an integer."""
    denominator: int
    """A play's probability is the product of its edges' factors over this."""


def whole_weights(
    network: Network,
    source: Ints,
    target: Ints,
    weight: Ints,
    weights: Sequence[Fraction],
    budget: Budget,
) -> Whole | None:
    """None if the integers would be too long.

    Each node gets a unit, the largest that divides the probability of every path to it, and the
    terminals share one. An edge's integer turns its source's units into its target's. That costs a
    gcd for each edge, where reducing the mass would cost one for each value of the tallies.
    """
    end = network.size
    target = np.where(network.is_terminal[target], end, target)
    order, offsets = grouped(end + 1, target)
    at, sources = offsets.tolist(), source[order].tolist()
    chances = numbers(weights, exact=True)[weight[order]].tolist()
    units = {0: numbers([1], exact=True)[0]}
    factors = [0] * len(order)
    bits = 0
    for node in [*np.argsort(network.level).tolist(), end]:
        edges = range(at[node], at[node + 1])
        if not edges:
            continue
        paths = [units[sources[edge]] * chances[edge] for edge in edges]
        unit = paths[0]
        for path in paths[1:]:
            unit = unit.gcd(path)
        units[node] = unit
        length = unit.q.bit_length()
        bits += length * len(edges)
        if length > budget.max_bits or bits > _MOST_BITS:
            return None
        factors[edges.start : edges.stop] = [int((path / unit).p) for path in paths]
        budget.report("Adding up probabilities", 0)
    whole = np.empty(len(order), dtype=object)
    whole[order] = factors
    # The paths' probabilities total 1, so the last unit is one over a whole number.
    return Whole(whole, int(units[end].q))
