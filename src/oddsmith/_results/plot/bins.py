"""Where numeric outcomes go on an axis: the span worth drawing, and its bins."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from oddsmith._results.rest import Outcome

Values = NDArray[np.float64]

FEW = 25
"""So many outcomes can each be drawn and named."""
_THIN_END = 1e-4
"""The probability that may be left off each side of a long distribution."""


def without_thin_ends(shares: Mapping[Outcome, float]) -> Values:
    values, chances = np.array(sorted(shares.items()), np.float64).reshape(-1, 2).T
    if len(values) <= FEW:
        return np.asarray(values)
    thin = _THIN_END * chances.sum()
    thick = (np.cumsum(chances) >= thin) & (np.cumsum(chances[::-1])[::-1] >= thin)
    return np.asarray(values[thick])


def bin_edges(values: Values, most: int = 150) -> tuple[Values, bool]:
    """The edges of equal bars that cover sorted `values`, and whether a bar may hold several."""
    first, span = values[0], values[-1] - values[0]
    step = _lattice(values)
    if step is None:
        return np.linspace(first, values[-1], 61), True
    # Each bar takes the same number of possible values; otherwise the bars would alternate.
    places = round(span / step) + 1
    each = 1 if places <= most else math.ceil(places / 100)
    return first + step * (each * np.arange(-(-places // each) + 1.0) - 0.5), each > 1


def _lattice(values: Values) -> float | None:
    """The greatest step that lands on all of the sorted `values`, if there is a plain one."""
    if len(values) == 1:
        return max(1.0, abs(float(values[0])) / 1e6)
    gaps = np.diff(values)
    for parts in range(1, 13):
        step = float(gaps.min()) / parts
        if gaps.sum() < step * 1e9 and np.abs(gaps / step - np.rint(gaps / step)).max() < 1e-6:
            return step
    return None
