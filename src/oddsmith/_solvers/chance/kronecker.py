"""Kronecker substitution: in a model with one tally and no cycles, a node's mass is one integer.

The integer's digits, in a base too large for any to carry, are the masses for successive values of
the tally. An edge then costs one product and one shift, however many values the tally takes.
"""

from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np

from oddsmith._solvers.budget import MAX_BYTES, Budget
from oddsmith._solvers.chance.edges import Edges
from oddsmith._solvers.chance.mass import Mass
from oddsmith._solvers.chance.network import Network

if TYPE_CHECKING:
    from flint import fmpz

_SPARSEST = 3
"""Rewards that span more than this many times their number may leave most of the digits zero."""
_MOST_BITS = 2 * MAX_BYTES

Parts = dict[int, "fmpz"]
"""Packed integers, by the tally that the lowest digit of each stands for."""


def by_kronecker(network: Network, edges: Edges, budget: Budget) -> Mass | None:
    """The mass at the terminals, or None if this method does not suit the game."""
    if edges.whole is None or len(network.tallies) != 1:
        return None
    rewards = {0, *edges.change[1].tolist()}
    if max(rewards) - min(rewards) >= _SPARSEST * len(rewards):
        return None
    # No mass is more than the denominator.
    digit_bytes = edges.whole.denominator.bit_length() // 8 + 1
    rows = budget.rows
    if (ended := _pushed(network, edges, 8 * digit_bytes, budget)) is None:
        budget.rows = rows
        return None
    return _unpacked(ended, digit_bytes, edges.whole.denominator)


def _pushed(network: Network, edges: Edges, digit: int, budget: Budget) -> dict[int, Parts] | None:
    from flint import fmpz

    assert edges.whole is not None
    at = edges.offsets.tolist()
    moves = [*zip(edges.target.tolist(), edges.change[1].tolist(), edges.whole.factors.tolist())]
    order = np.argsort(network.level)
    order = order[~network.is_terminal[order]].tolist()
    waiting: dict[int, Parts] = defaultdict(dict)
    waiting[0][network.start(exact=True).keys.item(1)] = fmpz(1)
    look_at = budget.rows
    for done, node in enumerate(order):
        lowest, mass = _joined(waiting.pop(node), digit)
        for target, reward, factor in moves[at[node] : at[node + 1]]:
            parts, low = waiting[target], lowest + reward
            parts[low] = parts[low] + mass * factor if low in parts else mass * factor
        budget.rows += (at[node + 1] - at[node]) * (mass.bit_length() // digit + 1)
        if budget.rows > look_at:
            held = [part.bit_length() for parts in waiting.values() for part in parts.values()]
            if sum(held) > _MOST_BITS:
                return None
            look_at = budget.rows + max(_MOST_BITS // 100 // digit, 10 * len(held))
            budget.check_work()
            budget.report("Adding up probabilities", done, len(order))
    return waiting


def _joined(parts: Parts, digit: int) -> tuple[int, "fmpz"]:
    """Their sum. They are added in pairs, since one by one would be quadratic."""
    row = sorted(parts.items())
    while len(row) > 1:
        pairs = zip(row[::2], row[1::2])
        odd = row[len(row) & ~1 :]
        row = [(low, a + (b << digit * (high - low))) for (low, a), (high, b) in pairs] + odd
    return row[0]


def _unpacked(ended: dict[int, Parts], digit_bytes: int, denominator: int) -> Mass:
    keys, values = [], []
    for node, parts in ended.items():
        lowest, mass = _joined(parts, 8 * digit_bytes)
        data = int(mass).to_bytes(mass.bit_length() // 8 + 1, "little")
        for tally, start in enumerate(range(0, len(data), digit_bytes), lowest):
            if value := int.from_bytes(data[start : start + digit_bytes], "little"):
                keys.append((node, tally))
                values.append(value)
    return Mass(np.array(keys).T, np.array(values, dtype=object), denominator)
