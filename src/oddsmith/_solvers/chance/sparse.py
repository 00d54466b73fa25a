"""A sparse matrix for products with dense blocks, which loads SciPy only when that pays."""

import sys
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from oddsmith._solvers.components import Ints, Numbers, grouped

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_CALL_COST = 3_000


@dataclass
class Sparse:
    """Integers are multiplied by NumPy until the time lost would have loaded SciPy.

    Floats always go to SciPy, so that their last digits do not depend on what ran before.
    """

    entry: Numbers
    row: Ints
    column: Ints
    shape: tuple[int, int]
    _allowance: ClassVar[int] = 5 * 10**7
    """The multiplications left to NumPy in this process."""

    def __matmul__(self, block: Numbers) -> Numbers:
        if "scipy.sparse" in sys.modules:
            Sparse._allowance = 0
        if block.dtype == np.int64 and Sparse._allowance > 0:
            Sparse._allowance -= len(self.entry) * block.shape[1] + _CALL_COST * self._longest_row
        if block.dtype != np.int64 or Sparse._allowance <= 0:
            return np.asarray(self._compressed @ block)
        place, layers = self._layers
        product = np.zeros((self.shape[0], block.shape[1]), dtype=np.int64)
        for columns, entries in layers:
            part = block.take(columns, axis=0)
            if entries is not None:
                part *= entries
            product[: len(part)] += part
        return product.take(place, axis=0)

    @cached_property
    def _longest_row(self) -> int:
        return int(np.bincount(self.row).max())

    @cached_property
    def _layers(self) -> tuple[Ints, list[tuple[Ints, Numbers | None]]]:
        """Each row's place, longest first. Then every row's first entry, its second, and so on.

        None stands for entries that are all 1.
        """
        order, offsets = grouped(self.shape[0], self.row)
        lengths = np.diff(offsets)
        rows = np.argsort(-lengths, kind="stable")
        layers = (order[offsets[rows[lengths[rows] > i]] + i] for i in range(self._longest_row))
        return np.argsort(rows), [
            (self.column[at], None if (self.entry[at] == 1).all() else self.entry[at, None])
            for at in layers
        ]

    @cached_property
    def _compressed(self) -> "csr_array":
        from scipy.sparse import csr_array

        return csr_array((self.entry, (self.row, self.column)), shape=self.shape)
