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
        product = np.zeros((self.shape[0], block.shape[1]), dtype=np.int64)
        for rows, columns, entries in self._layers:
            product[rows] += entries * block[columns]
        return product

    @cached_property
    def _longest_row(self) -> int:
        return int(np.bincount(self.row).max())

    @cached_property
    def _layers(self) -> list[tuple[Ints, Ints, Numbers]]:
        """The first entry of each row, then the second of each, and so on."""
        order, offsets = grouped(self.shape[0], self.row)
        layers = (order[offsets[:-1][np.diff(offsets) > i] + i] for i in range(self._longest_row))
        return [(self.row[at], self.column[at], self.entry[at, None]) for at in layers]

    @cached_property
    def _compressed(self) -> "csr_array":
        from scipy.sparse import csr_array

        return csr_array((self.entry, (self.row, self.column)), shape=self.shape)
