"""How large the exact values on a cycle will be, found in floats before any is worked out."""

import math

import numpy as np
from scipy.sparse import csr_array, eye_array

from oddsmith._solvers.budget import Budget
from oddsmith._solvers.components import Ints, Numbers
from oddsmith._solvers.sparse_lu import discounted_lu, too_dense

_NUMBERS = 5_000
"""Solving one cycle may take as many digits as this many numbers of `max_digits`."""


def check_size(size: int, source: Ints, target: Ints, weight: Numbers, budget: Budget) -> None:
    """Refuse a cycle whose elimination would take too many digits.

    By Cramer's rule, the values' common denominator is the determinant of I - P with each row
    scaled to whole numbers. Elimination makes one such number for each entry of the factors.
    """
    limit = _NUMBERS * budget.limits.max_digits
    scale = [1] * size
    for node, chance in zip(source.tolist(), weight):
        scale[node] = math.lcm(scale[node], int(chance.q))
    digits = sum(map(math.log10, scale))
    if size * size * digits <= limit or too_dense(size, source, target):
        return  # Elimination has its own limit on closely linked states.
    ends = source.astype(np.int32), target.astype(np.int32)
    matrix = csr_array((weight.astype(float), ends), shape=(size, size))
    factors = discounted_lu(eye_array(size, format="csr") - matrix)
    upper = factors.U
    digits += np.log10(abs(upper.diagonal())).sum()
    if (total := (factors.L.nnz + upper.nnz - size) * digits) > limit:
        raise budget.refusal(
            f"Play cycles among {size:,} choices and draws, whose exact values have about "
            f"{digits:,.0f} digits each. Finding them takes about {total:,.0f} digits in all, and "
            f"the limit is {limit:,} ({_NUMBERS:,} times --max-digits, or max_digits=)."
        )
