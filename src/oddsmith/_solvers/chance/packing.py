"""A game with no cycles and one tally, with all the mass at a node packed into one long integer.

The integer's digits, in a base too large for any to carry, are the masses for successive values of
the tally. An edge then costs one product and one shift, however many values the tally takes.
"""

from typing import Any

import numpy as np

from oddsmith._solvers.budget import MAX_BYTES, Budget
from oddsmith._solvers.chance.edges import Edges
from oddsmith._solvers.chance.mass import Mass
from oddsmith._solvers.chance.network import Network

_LARGEST_STEP = 32
"""Longer steps may leave most of the digits zero."""
_MOST_BITS = 2 * MAX_BYTES

Packed = dict[int, tuple[int, Any]]
"""For each node: the tally that its lowest digit stands for, and the integer."""


def by_packing(network: Network, edges: Edges, budget: Budget) -> Mass | None:
    """The mass at the endings, or None if this method does not suit the game."""
    if edges.whole is None or len(network.tallies) != 1:
        return None
    if abs(edges.change[1]).max() > _LARGEST_STEP:
        return None
    # No mass is more than the denominator.
    digit_bytes = edges.whole.denominator.bit_length() // 8 + 1
    ended = _pushed(network, edges, 8 * digit_bytes, budget)
    return None if ended is None else _unpacked(ended, digit_bytes, edges.whole.denominator)


def _pushed(network: Network, edges: Edges, digit: int, budget: Budget) -> Packed | None:
    from flint import fmpz

    assert edges.whole is not None
    at = edges.offsets.tolist()
    moves = [*zip(edges.target.tolist(), edges.change[1].tolist(), edges.whole.factors.tolist())]
    order = np.argsort(network.level)
    order = order[~network.is_ending[order]].tolist()
    waiting: Packed = {0: (network.start(exact=True).keys.item(1), fmpz(1))}
    look_at = budget.rows
    for done, node in enumerate(order):
        lowest, mass = waiting.pop(node)
        for target, step, factor in moves[at[node] : at[node + 1]]:
            low, moved = lowest + step, mass * factor
            if target in waiting:
                other, there = waiting[target]
                if other < low:
                    low, moved = other, moved << digit * (low - other)
                elif other > low:
                    there <<= digit * (other - low)
                moved += there
            waiting[target] = low, moved
        budget.rows += (at[node + 1] - at[node]) * (mass.bit_length() // digit + 1)
        if budget.rows > look_at:
            look_at = budget.rows + max(_MOST_BITS // 100 // digit, 10 * len(waiting))
            if sum(each.bit_length() for _, each in waiting.values()) > _MOST_BITS:
                return None
            budget.check_work()
            budget.report("Adding up probabilities", done, len(order))
    return waiting


def _unpacked(ended: Packed, digit_bytes: int, denominator: int) -> Mass:
    keys, values = [], []
    for node, (lowest, mass) in ended.items():
        data = int(mass).to_bytes(mass.bit_length() // 8 + 1, "little")
        for tally, start in enumerate(range(0, len(data), digit_bytes), lowest):
            if value := int.from_bytes(data[start : start + digit_bytes], "little"):
                keys.append((node, tally))
                values.append(value)
    return Mass(np.array(keys).T, np.array(values, dtype=object), denominator)
