"""The passes of a loop as sparse matrices times a block that holds all its mass.

The block's axes are the head, each tally, and the limb. An exact value is the sum of its 64-bit
limbs, each worth `2**bits` times the last. They have room to spare, so carries wait for several
passes. Floats have one limb.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from oddsmith._solvers.budget import MAX_PRODUCTS, Budget
from oddsmith._solvers.chance.body import Body, Moves
from oddsmith._solvers.chance.mass import SMALLEST, Mass, distinct_columns
from oddsmith._solvers.chance.sparse import Sparse
from oddsmith._solvers.components import Ints, Numbers, grouped

_LARGEST_GAIN = 2**29
# A row of mass costs about as much to move as this many cells, and a move as much as that many.
_CELLS_A_ROW = 32
_CELLS_A_MOVE = 10_000
_CALL_COST = 20_000
_TILE = 2**16
"""Cells that are worked on at one time, which then stay in the processor's cache."""

_WayOut = tuple[Sparse, int]
"""The matrix of some moves out of the loop, and their gain."""


class _Product(NamedTuple):
    """Moves with one reward: how far it shifts the tallies, and the heads that they reach."""

    shift: list[int]
    rows: Ints | slice
    matrix: Sparse


@dataclass
class _Block:
    cells: Numbers
    corner: list[int]
    """The tallies at index 0."""
    denominator: int
    largest: int = 0
    """No limb is above this."""
    _stores: tuple[Numbers, Numbers] = np.empty(0), np.empty(0)

    def clear(self, shape: tuple[int, ...]) -> None:
        """Replace the cells by zeros. The old cells stay readable until the next call.

        Two arrays take turns, since fresh memory costs more than the arithmetic done in it.
        """
        store, size = self._stores[0], math.prod(shape)
        if len(store) < size:
            store = np.empty(size + size // 2, dtype=self.cells.dtype)
        self._stores = self._stores[1], store
        self.cells = store[:size].reshape(shape)
        self.cells.fill(0)


class Dense:
    def __init__(self, body: Body, budget: Budget) -> None:
        self._body, self._budget = body, budget
        self._dtype = np.int64 if budget.exact else float
        reward = body.again.reward
        self._least: list[int] = reward.min(axis=1).tolist()
        self._growth: list[int] = (reward.max(axis=1) - reward.min(axis=1)).tolist()
        self._tiled: dict[int, list[_Product]] = {}

    def suits(self, mass: Mass) -> bool:
        if mass.keys.dtype.hasobject:
            return False
        widths = (mass.keys[1:].max(axis=1) - mass.keys[1:].min(axis=1) + 1).tolist()
        cells = len(self._body.heads) * math.prod(w + g for w, g in zip(widths, self._growth))
        return cells <= _CELLS_A_ROW * len(mass) + _CELLS_A_MOVE and self._bits > 0

    def run(
        self, mass: Mass, passes: int, leave: Callable[[Mass], None], *, left: int
    ) -> tuple[Mass, int]:
        """The mass at the head after up to `passes` of the `left`, and how many were taken."""
        body, block = self._body, self._packed(mass)
        counted, halfway = block.cells[..., 0].size, block.cells.size
        for done in range(1, passes + 1):
            if len(body.escapes):
                leave(self._leaving(block, body.escapes, self._escapes))
            self._advance(block)
            self._budget.products += self._cost(block.cells.size)
            if not done % 16:
                if not mass.exact:
                    block.cells[block.cells < SMALLEST] = 0
                if not block.cells.any():
                    return mass[:0], passes
            self._budget.report("Adding up probabilities", done, passes)
            if (size := block.cells[..., 0].size) > 2 * counted:
                counted, filled = size, np.count_nonzero(block.cells.any(axis=-1))
                if size > 2 * (_CELLS_A_ROW * filled + _CELLS_A_MOVE):
                    return self._unpacked(block), done
            if not done & (done - 1):
                self._foresee(block.cells.size, halfway, done, passes, left)
                halfway = block.cells.size
        if passes == left and body.exits is not None and self._exits is not None:
            leave(self._leaving(block, body.exits, self._exits))
            return mass[:0], passes
        return self._unpacked(block), passes

    def _foresee(self, size: int, halfway: int, done: int, passes: int, left: int) -> None:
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
            raise self._budget.too_much_work(f"A loop of {left:,} passes")

    def _cost(self, cells: float) -> float:
        body = self._body
        per_cell = len(body.again) / len(body.heads) + 2 * len(self._products(1))
        return cells * per_cell + _CALL_COST * (5 if len(body.escapes) else 1)

    def _advance(self, block: _Block) -> None:
        self._make_room(block, self._gain)
        cells, flat = block.cells, block.cells.reshape(len(block.cells), -1)
        if not any(self._growth):
            block.cells = (self._products(1)[0].matrix @ flat).reshape(cells.shape)
        else:
            spans = [_occupied(cells, axis) for axis in range(1, cells.ndim - 1)]
            widths = [span.stop - span.start for span in spans]
            wider = (len(cells), *(w + g for w, g in zip(widths, self._growth)), cells.shape[-1])
            self._budget.check_bytes(8 * math.prod(wider))
            block.clear(wider)
            for shift, rows, matrix in self._products(1 << (cells.size // _TILE).bit_length()):
                window = (slice(at, at + width) for at, width in zip(shift, widths))
                product = (matrix @ flat).reshape(-1, *cells.shape[1:])
                block.cells[rows, *window] += product[:, *spans]
            block.corner = [at + span.start for at, span in zip(block.corner, spans)]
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
            block.clear((*cells.shape[:-1], cells.shape[-1] + 1))
            block.cells[..., :-1] = cells
        # No top limb has anything to carry, so the next limb is always the next in memory.
        limbs = block.cells.reshape(-1, block.cells.shape[-1])
        for tile in np.array_split(limbs, limbs.size // _TILE + 1):
            flat = tile.reshape(-1)
            carries = flat >> self._bits
            flat &= (1 << self._bits) - 1
            flat[1:] += carries[:-1]
        block.largest = 2 << self._bits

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
        """The bits in a limb, or 0 if the weights are too long to leave it room."""
        escapes = self._body.escapes
        gain = max(self._gain, _gain(escapes, escapes.results[1]))
        if gain > _LARGEST_GAIN:
            return 0
        return min(50, 62 - max(gain, self._exits[1] if self._exits else 0).bit_length())

    def _products(self, tiles: int) -> list[_Product]:
        """A product for each distinct reward, within each of so many ranges of heads."""
        moves, heads = self._body.again, len(self._body.heads)
        if tiles not in self._tiled:
            target, height = self._body.position(moves.target), -(-heads // tiles)
            keys, which = distinct_columns(np.vstack([target // height, moves.reward]))
            order, offsets = grouped(keys.shape[1], which)
            products = self._tiled[tiles] = []
            for (tile, *reward), edges in zip(keys.T.tolist(), np.split(order, offsets[1:-1])):
                first, stop = tile * height, min((tile + 1) * height, heads)
                reached, row = np.unique(target[edges], return_inverse=True)
                shift = [each - least for each, least in zip(reward, self._least)]
                if any(self._growth) and 3 * len(reached) < stop - first:
                    matrix = self._matrix(moves, edges, row, len(reached))
                    products.append(_Product(shift, reached, matrix))
                else:
                    matrix = self._matrix(moves, edges, target[edges] - first, stop - first)
                    products.append(_Product(shift, slice(first, stop), matrix))
        return self._tiled[tiles]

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
        return self._matrix(moves, slice(None), which, results.shape[1]), gain

    def _matrix(self, moves: Moves, edges: Ints | slice, row: Ints, rows: int) -> Sparse:
        entry = moves.factor[edges].astype(self._dtype)
        return Sparse(entry, row, moves.source[edges], (rows, len(self._body.heads)))


def _gain(moves: Moves, row: Ints) -> int:
    """The most by which exact moves can multiply the largest limb."""
    if not len(moves) or not moves.factor.dtype.hasobject:
        return 1
    if moves.factor.max() > _LARGEST_GAIN:
        return 2 * _LARGEST_GAIN
    return int(np.bincount(row, moves.factor.astype(float)).max())


def _occupied(cells: Numbers, axis: int) -> slice:
    """An axis without the values at either end that hold nothing."""
    along = cells.swapaxes(0, axis)
    start, stop = 0, len(along)
    while stop - start > 1 and not along[start].any():
        start += 1
    while stop - start > 1 and not along[stop - 1].any():
        stop -= 1
    return slice(start, stop)
