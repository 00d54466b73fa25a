"""The passes of a loop as sparse matrices times a block that holds all its mass.

The block's axes are the head, each tally, and the limb. An exact value is the sum of its 64-bit
limbs, each worth `2**bits` times the last. They have room to spare, so carries wait for several
passes. Floats have one limb.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from oddsmith._solvers.budget import MAX_PRODUCTS, Budget
from oddsmith._solvers.chance.body import Body, Moves
from oddsmith._solvers.chance.mass import SMALLEST, Mass, distinct_columns
from oddsmith._solvers.components import Ints, Numbers, grouped

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_LARGEST_GAIN = 2**29
# A row of mass costs about as much to move as this many cells, and a move as much as that many.
_CELLS_A_ROW = 32
_CELLS_A_MOVE = 10_000
_CALL_COST = 20_000

_WayOut = tuple["csr_array", int]
"""The matrix of some moves out of the loop, and their gain."""


@dataclass
class _Block:
    cells: Numbers
    corner: list[int]
    """The tallies at index 0."""
    denominator: int
    largest: int = 0
    """No limb is above this."""


class Dense:
    def __init__(self, body: Body, budget: Budget) -> None:
        self._body, self._budget = body, budget
        self._dtype = np.int64 if budget.exact else float
        reward = body.again.reward
        self._least: list[int] = reward.min(axis=1).tolist()
        self._growth: list[int] = (reward.max(axis=1) - reward.min(axis=1)).tolist()

    def suits(self, mass: Mass) -> bool:
        if mass.keys.dtype.hasobject:
            return False
        widths = (mass.keys[1:].max(axis=1) - mass.keys[1:].min(axis=1) + 1).tolist()
        cells = len(self._body.heads) * math.prod(w + g for w, g in zip(widths, self._growth))
        return cells <= _CELLS_A_ROW * len(mass) + _CELLS_A_MOVE and self._bits > 0

    def run(
        self, mass: Mass, passes: int, leave: Callable[[Mass], None], *, finish: bool
    ) -> tuple[Mass, int]:
        """The mass at the head after up to `passes`, and how many were taken."""
        body, block = self._body, self._packed(mass)
        counted, halfway = block.cells[..., 0].size, block.cells.size
        for done in range(1, passes + 1):
            if len(body.escapes):
                leave(self._leaving(block, body.escapes, self._escapes))
            self._advance(block)
            self._budget.products += self._cost(block.cells.size)
            if not self._trim(block, flush=not done % 16):
                return mass[:0], passes
            self._budget.report("Adding up probabilities", done, passes)
            if (size := block.cells[..., 0].size) > 2 * counted:
                counted, filled = size, np.count_nonzero(block.cells.any(axis=-1))
                if size > 2 * (_CELLS_A_ROW * filled + _CELLS_A_MOVE):
                    return self._unpacked(block), done
            if not done & (done - 1):
                self._foresee(block.cells.size, halfway, done, passes)
                halfway = block.cells.size
        if finish and body.exits is not None and self._exits is not None:
            leave(self._leaving(block, body.exits, self._exits))
            return mass[:0], passes
        return self._unpacked(block), passes

    def _foresee(self, size: int, halfway: int, done: int, passes: int) -> None:
        """Refuse now if the block, growing as it did since half as many passes, cannot finish."""
        body = self._body
        settled = done > 2 * len(body.heads)  # Until then, growth may stop or every play escape.
        if done < 256 or (len(body.escapes) and not settled):
            return
        if len(body.escapes) and not self._budget.exact and done < 16_384:  # Floats may fade out.
            return
        power = max(math.log2(size / halfway), 0) if settled else 0
        if not self._budget.exact:  # Once its edges underflow, a tally widens as a square root.
            power = min(power, sum(map(bool, self._growth)) / 2)
        final = size * min(passes // done, 10**20) ** power
        self._budget.check_bytes(8 * final / 2)  # Halved, because this is only a forecast.
        if passes - done > MAX_PRODUCTS / self._cost(final / (power + 1)):
            raise self._budget.too_much_work(f"A loop of {passes:,} passes")

    def _cost(self, cells: float) -> float:
        body = self._body
        per_cell = len(body.again) / len(body.heads) + 2 * len(self._products)
        return cells * per_cell + _CALL_COST * (5 if len(body.escapes) else 1)

    def _advance(self, block: _Block) -> None:
        self._make_room(block, self._gain)
        heads, *widths, limbs = shape = block.cells.shape
        wider = (heads, *(w + g for w, g in zip(widths, self._growth)), limbs)
        self._budget.check_bytes(8 * math.prod(wider))
        flat = block.cells.reshape(heads, -1)
        if wider == shape:
            block.cells = (self._products[0][2] @ flat).reshape(shape)
        else:
            block.cells = np.zeros(wider, dtype=self._dtype)
            for shift, rows, matrix in self._products:
                window = (slice(at, at + width) for at, width in zip(shift, widths))
                block.cells[rows, *window] += (matrix @ flat).reshape(-1, *widths, limbs)
        block.corner = [at + least for at, least in zip(block.corner, self._least)]
        block.denominator *= self._body.again.denominator
        block.largest *= self._gain

    def _make_room(self, block: _Block, gain: int) -> None:
        """Carry, if limbs could otherwise overflow when multiplied by `gain`."""
        if not block.largest * gain >> 63:
            return
        block.largest = int(block.cells.max())
        if not block.largest * gain >> 63:
            return
        cells = block.cells
        if int(cells[..., -1].max()) >> self._bits:
            cells = np.concatenate([cells, np.zeros_like(cells[..., :1])], axis=-1)
        cells = np.ascontiguousarray(cells)
        # No top limb has anything to carry, so the next limb is always the next in memory.
        flat = cells.reshape(-1)
        carries = flat >> self._bits
        flat &= (1 << self._bits) - 1
        flat[1:] += carries[:-1]
        block.cells, block.largest = cells, 2 << self._bits

    def _trim(self, block: _Block, *, flush: bool) -> bool:
        """Cut away tally values that hold nothing, and return whether anything is left."""
        cells = block.cells
        if flush and not self._budget.exact:
            cells[cells < SMALLEST] = 0
        if flush and not cells.any():
            return False
        for axis in range(1, cells.ndim - 1):
            along = cells.swapaxes(0, axis)
            start, stop = 0, len(along)
            while stop - start > 1 and not along[start].any():
                start += 1
            while stop - start > 1 and not along[stop - 1].any():
                stop -= 1
            cells = along[start:stop].swapaxes(0, axis)
            block.corner[axis - 1] += start
        block.cells = cells
        return True

    def _leaving(self, block: _Block, moves: Moves, product: _WayOut | None) -> Mass:
        assert product is not None
        matrix, gain = product
        self._make_room(block, gain)
        self._budget.check_bytes(8 * matrix.shape[0] * block.cells[0].size)
        cells = matrix @ block.cells.reshape(len(block.cells), -1)
        cells = cells.reshape(-1, *block.cells.shape[1:])
        away = _Block(cells, block.corner, block.denominator * moves.denominator)
        return self._unpacked(away, moves.results[0])

    def _packed(self, mass: Mass) -> _Block:
        corner = mass.keys[1:].min(axis=1)
        index = (self._body.position(mass.nodes), *(mass.keys[1:] - corner[:, None]))
        widths = [int(each.max()) + 1 for each in index[1:]]
        limbs = int(mass.values.max()).bit_length() // self._bits + 1
        shape = (len(self._body.heads), *widths, limbs)
        self._budget.check_bytes(8 * math.prod(shape))
        cells = np.zeros(shape, dtype=self._dtype)
        if not mass.exact:
            cells[*index, 0] = mass.values
            return _Block(cells, corner.tolist(), 1)
        for limb in range(limbs):
            cells[*index, limb] = mass.values >> limb * self._bits & (1 << self._bits) - 1
        return _Block(cells, corner.tolist(), mass.denominator, 1 << self._bits)

    def _unpacked(self, block: _Block, results: Numbers | None = None) -> Mass:
        """The block as rows. Its first axis holds the heads, or else `results`."""
        first, *tallies = index = np.nonzero(block.cells.any(axis=-1))
        if results is None:
            keys = np.vstack([self._body.heads[first], *tallies])
        else:
            keys = results[:, first] + np.vstack([np.zeros_like(first), *tallies])
        keys += np.array([0, *block.corner])[:, None]
        limbs = block.cells[index]
        if not self._budget.exact:
            return Mass(keys, limbs[:, 0])
        self._budget.check_bytes(40 * limbs.size / 2)
        limbs, bits = limbs.astype(object), self._bits
        while limbs.shape[1] > 1:  # Joined in pairs, since one by one would be quadratic.
            high = limbs[:, 1::2] << bits
            limbs, bits = limbs[:, ::2], 2 * bits
            limbs[:, : high.shape[1]] += high
        return Mass(keys, limbs[:, 0].copy(), block.denominator)

    @cached_property
    def _gain(self) -> int:
        return _gain(self._body.again, self._body.position(self._body.again.target))

    @cached_property
    def _bits(self) -> int:
        """The worth of a limb, or 0 if the weights are too long to leave it room."""
        escapes = self._body.escapes
        gain = max(self._gain, _gain(escapes, escapes.results[1]))
        if gain > _LARGEST_GAIN:
            return 0
        return min(50, 62 - max(gain, self._exits[1] if self._exits else 0).bit_length())

    @cached_property
    def _products(self) -> "list[tuple[list[int], Ints | slice, csr_array]]":
        """For each distinct reward: where its product lands in the block, and its matrix."""
        moves, heads = self._body.again, len(self._body.heads)
        target = self._body.position(moves.target)
        rewards, which = distinct_columns(moves.reward)
        order, offsets = grouped(rewards.shape[1], which)
        products: list[tuple[list[int], Ints | slice, csr_array]] = []
        for i, reward in enumerate(rewards.T):
            edges = order[offsets[i] : offsets[i + 1]]
            matrix = self._matrix(moves, edges, target, heads)
            reached = np.flatnonzero(np.diff(matrix.indptr))
            few = any(self._growth) and 3 * len(reached) < heads
            shift = (reward - self._least).tolist()
            products.append(
                (shift, reached, matrix[reached]) if few else (shift, slice(None), matrix)
            )
        return products

    @cached_property
    def _escapes(self) -> _WayOut | None:
        return self._way_out(self._body.escapes)

    @cached_property
    def _exits(self) -> _WayOut | None:
        return None if self._body.exits is None else self._way_out(self._body.exits)

    def _way_out(self, moves: Moves) -> _WayOut | None:
        results, which = moves.results
        if (gain := _gain(moves, which)) > _LARGEST_GAIN:
            return None
        return self._matrix(moves, np.arange(len(moves)), which, results.shape[1]), gain

    def _matrix(self, moves: Moves, edges: Ints, row: Ints, rows: int) -> "csr_array":
        from scipy.sparse import csr_array

        entries = moves.factor[edges].astype(self._dtype), (row[edges], moves.source[edges])
        return csr_array(entries, shape=(rows, len(self._body.heads)))


def _gain(moves: Moves, row: Ints) -> int:
    """The most by which exact moves can multiply the largest limb."""
    if not len(moves) or not moves.factor.dtype.hasobject:
        return 1
    if moves.factor.max() > _LARGEST_GAIN:
        return 2 * _LARGEST_GAIN
    return int(np.bincount(row, moves.factor.astype(float)).max())
