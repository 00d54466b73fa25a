"""Many passes of a small loop at once, by repeated squaring."""

import math
from collections.abc import Callable

import numpy as np

from oddsmith._solvers.budget import MAX_BYTES, Budget
from oddsmith._solvers.chance.body import Body
from oddsmith._solvers.chance.mass import SMALLEST, Mass, distinct_columns
from oddsmith._solvers.components import Numbers

_MOST_STATES = 1_500


def by_polynomial_power(body: Body, mass: Mass, passes: int, budget: Budget) -> Mass | None:
    """Exactly, for a loop with one state that only adds to one tally, such as a sum of dice."""
    moves = body.again
    if not mass.exact or len(body.heads) > 1 or len(body.escapes) or len(moves.reward) != 1:
        return None
    rewards, tallies = moves.reward[0].tolist(), mass.keys[1].tolist()
    least, first = min(rewards), min(tallies)
    stride = (
        math.gcd(*(reward - least for reward in rewards), *(each - first for each in tallies)) or 1
    )
    degree = (max(rewards) - least) // stride
    length = degree * passes + (max(tallies) - first) // stride + 1
    # Rewards such as 0, 1 and 1,000,000 would leave nearly every coefficient zero.
    if length > 20 * len(mass) * (passes + 1) * len(rewards):
        return None
    budget.check_bytes(length * (60 + body.bits_after(mass, passes) // 7))
    from flint import fmpz_poly

    def polynomial(powers: list[int], lowest: int, coefficients: Numbers) -> fmpz_poly:
        dense = [0] * ((max(powers) - lowest) // stride + 1)
        for power, coefficient in zip(powers, coefficients):
            dense[(power - lowest) // stride] += coefficient
        return fmpz_poly(dense)

    product = polynomial(rewards, least, moves.factor) ** passes
    product *= polynomial(tallies, first, mass.values)
    values = np.array([int(each) for each in product.coeffs()], dtype=object)
    powers = values.nonzero()[0]
    totals = powers.astype(object) * stride + (first + least * passes)
    keys = np.vstack([body.heads.repeat(len(powers)), totals])
    if abs(totals).max() < 2**60:
        keys = keys.astype(mass.keys.dtype)
    return Mass(keys, values[powers], mass.denominator * moves.denominator**passes)


def by_matrix_power(
    body: Body, mass: Mass, passes: int, leave: Callable[[Mass], None], budget: Budget
) -> Mass | None:
    """For a loop with few states and no rewards within it. Each way of escaping is a state too."""
    again, escapes = body.again, body.escapes
    if again.reward.any():
        return None
    ways, way = escapes.results
    heads = len(body.heads)
    size = heads + ways.shape[1]
    common = math.lcm(again.denominator, escapes.denominator)
    if size > _MOST_STATES or not _pays(size, len(again), passes, common, budget):
        return None
    matrix = np.zeros((size, size), dtype=mass.values.dtype)
    for moves, target in (again, body.position(again.target)), (escapes, heads + way):
        np.add.at(matrix, (moves.source, target), moves.factor * (common // moves.denominator))
    matrix[range(heads, size), range(heads, size)] = common
    tallies, row = distinct_columns(mass.keys[1:])
    budget.check_bytes(tallies.shape[1] * size * (40 + body.bits_after(mass, passes) // 7))
    start = np.zeros((tallies.shape[1], size), dtype=mass.values.dtype)
    start[row, body.position(mass.nodes)] = mass.values
    end = (_in_integers if mass.exact else _in_floats)(start, matrix, passes, budget)
    row, state = end.nonzero()
    at_head = np.vstack([body.heads, np.zeros((len(tallies), heads), dtype=np.int64)])
    keys = np.hstack([at_head, ways]).astype(mass.keys.dtype)[:, state]
    keys[1:] += tallies[:, row]
    after = Mass(keys, end[row, state], mass.denominator * common**passes)
    leave(after[state >= heads])
    return after[state < heads]


def _pays(size: int, edges: int, passes: int, denominator: int, budget: Budget) -> bool:
    """Whether squaring beats single passes, by rough costs in nanoseconds."""
    if not budget.exact:
        return (size**3 // 10 + 20_000) * passes.bit_length() < passes * (edges + 20_000)
    bits = passes * (denominator - 1).bit_length()
    if bits > 2 * budget.max_bits or size**2 * bits // 8 > MAX_BYTES // 4:
        return False
    words = bits // 64 + 1
    return 10 * size**3 * (words + passes.bit_length()) < passes * (edges * words + 20_000)


def _in_integers(start: Numbers, matrix: Numbers, passes: int, budget: Budget) -> Numbers:
    from flint import fmpz_mat

    rows, square = fmpz_mat(start.tolist()), fmpz_mat(matrix.tolist())
    for bit in range(passes.bit_length()):
        budget.report("Adding up probabilities", 1 << bit, passes)
        square = square * square if bit else square
        rows = rows * square if passes >> bit & 1 else rows
    return np.array([int(each) for each in rows.entries()], dtype=object).reshape(start.shape)


def _in_floats(rows: Numbers, square: Numbers, passes: int, budget: Budget) -> Numbers:
    for bit in range(passes.bit_length()):
        budget.report("Adding up probabilities", 1 << bit, passes)
        if bit:
            square = square @ square
            square[square < SMALLEST] = 0
            # Left alone, the rounding in each row's total would double with every squaring.
            square /= np.maximum(square.sum(axis=1, keepdims=True), SMALLEST)
        rows = rows @ square if passes >> bit & 1 else rows
    return rows
