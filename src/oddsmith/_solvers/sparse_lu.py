"""Large cycles in floats: SuperLU finds the visits, and a bound on its error vouches for them."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import splu

from oddsmith._solvers.budget import Budget
from oddsmith._solvers.components import Floats, Ints, adjacency

_RELATIVE_ERROR = 5e-13
_UNDERFLOW = 1e-290
# SuperLU cannot be interrupted or held to a size, so it is only given what is likely to fit.
_MAX_OPERATIONS = 3e11


def factorise(
    source: Ints, target: Ints, weight: Floats, exit_prob: Floats, budget: Budget
) -> "SparseLU | None":
    """The factors of a cycle, or None if they would be too dense or floats see no way out."""
    moves = source != target
    source, target, weight = source[moves], target[moves], weight[moves]
    if too_dense(len(exit_prob), source, target):
        return None
    budget.report("Solving cycles", 0, len(exit_prob))
    try:
        return SparseLU(source, target, weight, exit_prob)
    except RuntimeError:  # SuperLU's word for a singular matrix.
        return None


class SparseLU:
    def __init__(self, source: Ints, target: Ints, weight: Floats, exit_prob: Floats) -> None:
        size = len(exit_prob)
        self._weight = weight.astype(np.longdouble)
        self._exit_prob = exit_prob.astype(np.longdouble)
        self._into: Any = csr_array((self._weight, (target, source)), shape=(size, size))
        self._away = self._exit_prob + self._into.sum(axis=0)
        unit = np.finfo(np.longdouble).eps / 2
        self._rounding = [(np.bincount(end, minlength=size) + 3) * unit for end in (source, target)]
        matrix = (diags_array(self._away) - self._into).astype(float).tocsc()
        self._factors = splu(matrix, diag_pivot_thresh=0)

    def visits(self, inflow: Floats) -> Floats | None:
        """x = inflow + x P, or None unless every entry is proved accurate."""
        result = np.zeros(inflow.shape)
        for column, entering in enumerate(inflow.T):
            for sign in (1, -1):
                if (part := np.maximum(sign * entering, 0)).any():
                    with np.errstate(all="ignore"):
                        x = self._proved(part)
                    if x is None:
                        return None
                    result[:, column] += sign * x
        return result

    def _proved(self, inflow: Floats) -> Floats | None:
        x = self._solve(inflow)
        for _ in range(2):
            x += self._solve(inflow - self._apply(x)[0])
        balance, rounding = self._apply(x)
        residual = abs(inflow - balance) + rounding + _UNDERFLOW
        # The inverse of I - P has no negative entry, so any z with z (I - P) >= |residual| bounds
        # the error of x, entry by entry.
        error = 1.25 * self._solve(residual)
        balance, rounding = self._apply(error)
        proved = (balance - rounding >= residual).all()
        return x if proved and (error <= _RELATIVE_ERROR * x + 1e-250).all() else None

    def _solve(self, inflow: Floats) -> Floats:
        return np.asarray(self._factors.solve(inflow.astype(float)), dtype=np.longdouble)

    def _apply(self, x: Floats) -> tuple[Floats, Floats]:
        """x (I - P) in extended precision, and a bound on the rounding in it."""
        leaving = self._away * x
        rounding = self._rounding[0] * abs(leaving) + self._rounding[1] * (self._into @ abs(x))
        return leaving - self._into @ x, rounding


def too_dense(size: int, source: Ints, target: Ints) -> bool:
    """Whether the factors of a matrix with these entries are likely to be too large."""
    return _operations(size, source, target) > _MAX_OPERATIONS


def _operations(size: int, source: Ints, target: Ints) -> float:
    """The work of a banded factorisation, which SuperLU's own ordering seldom exceeds."""
    degree = np.bincount(np.append(source, target), minlength=size)
    hub = degree > 4 * np.sqrt(size)  # A hub, such as "back to the start", is eliminated last.
    plain = ~hub[source] & ~hub[target]
    source, target = source[plain], target[plain]
    position = np.argsort(reverse_cuthill_mckee(adjacency(size, source, target)))
    i, j = position[source], position[target]
    width = np.zeros(size, dtype=np.int64)
    np.maximum.at(width, np.maximum(i, j), abs(i - j))
    return float(np.square(width + hub.sum(), dtype=float).sum())
