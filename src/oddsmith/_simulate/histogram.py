"""Counts of outcomes in bounded memory.

Past `MOST_EXACT` different outcomes, neighbouring numbers are grouped, and each group is counted
under the first of its members that was played. That member is a fair draw from its group, so the
estimate of any chance stays unbiased, even for a condition such as `x % 2 == 0` that rounding would
spoil. The mean and variance come from exact sums over all plays. Nothing depends on how the plays
were batched.
"""

import operator
from collections.abc import Hashable
from fractions import Fraction
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from oddsmith._errors import LimitError
from oddsmith._results.sample import Sample, sampled

MOST_EXACT = 200_000
MOST_OUTCOMES = 1_000_000
"""For outcomes that are not numbers, and so have no neighbours."""

_NUMBERS = (float, int, Fraction)


class Histogram:
    def __init__(self) -> None:
        self.runs = 0
        self._counts: dict[Hashable, int] = {}
        self._room = MOST_EXACT
        self._groups: _Groups | None = None

    def add(self, runs: int, counts: dict[Hashable, int]) -> None:
        """Count the outcomes of the next plays, which bring the plays tried to `runs`."""
        ours = self._counts
        repeated = {x: ours[x] + counts[x] for x in filter(ours.__contains__, counts)}
        ours.update(counts)
        ours.update(repeated)
        self.runs = runs
        if len(ours) > self._room:
            self._groups = self._groups or _Groups()
            self._group(self._groups)

    def sample(self, seed: int, method: str) -> Sample | None:
        """The plays so far, if any was kept."""
        if self._groups:
            self._group(self._groups)
        if self._groups and (strata := self._groups.in_order()):
            sums = None if self._counts else (self._groups.total, self._groups.squares)
            strata += self._counts.items()
            return sampled(dict(strata), self.runs, seed, method, strata, sums)
        return sampled(dict(self._counts), self.runs, seed, method) if self._counts else None

    def _group(self, groups: "_Groups") -> None:
        outcomes, counts = list(self._counts), list(self._counts.values())
        numeric = [isinstance(x, _NUMBERS) and -1e300 < x < 1e300 for x in outcomes]
        groups.add(list(compress(outcomes, numeric)), list(compress(counts, numeric)))
        self._counts = dict(compress(self._counts.items(), map(operator.not_, numeric)))
        self._room = len(self._counts) + MOST_EXACT
        if len(self._counts) > MOST_OUTCOMES:
            raise LimitError(
                f"The game has over {MOST_OUTCOMES:,} different results that are not plain "
                "numbers. Return one number, or round the parts of the result."
            )


class _Groups:
    """Numbers grouped by their leading binary digits, in the order of their first play."""

    def __init__(self) -> None:
        self.total = self.squares = Fraction(0)
        self._dropped_bits = 0
        self._firsts: NDArray[np.object_] = np.empty(0, object)
        self._values: NDArray[np.float64] = np.empty(0)
        self._counts: NDArray[np.int64] = np.empty(0, np.int64)

    def add(self, outcomes: list[Hashable], counts: list[int]) -> None:
        new_values, new_counts = np.array(outcomes, float) + 0.0, np.array(counts, np.int64)
        self._sum(new_values, new_counts)
        values = np.concatenate([self._values, new_values])
        if not len(values):
            return
        bits = values.view(np.uint64)
        order = np.argsort(bits)
        steps = bits[order[1:]] ^ bits[order[:-1]]
        while np.count_nonzero(steps >> self._dropped_bits) >= MOST_EXACT:
            self._dropped_bits += 1
        starts = np.concatenate([[0], np.flatnonzero(steps >> self._dropped_bits) + 1])
        totals = np.zeros(len(values), np.int64)
        firsts = np.minimum.reduceat(order, starts)
        totals[firsts] = np.add.reduceat(np.concatenate([self._counts, new_counts])[order], starts)
        kept = totals > 0
        self._firsts = np.concatenate([self._firsts, np.array(outcomes, object)])[kept]
        self._values, self._counts = values[kept], totals[kept]

    def in_order(self) -> list[tuple[Hashable, int]]:
        order = np.argsort(self._values)
        return list(zip(self._firsts[order].tolist(), self._counts[order].tolist()))

    def _sum(self, values: NDArray[np.float64], counts: NDArray[np.int64]) -> None:
        """Add to the sums in whole numbers, one binary exponent at a time."""
        fractions, exponents = np.frexp(values)
        mantissas = np.ldexp(fractions, 53).astype(np.int64)
        for exponent in np.unique(exponents).tolist():
            chosen = exponents == exponent
            digits = mantissas[chosen].tolist()
            weighted = list(map(operator.mul, digits, counts[chosen].tolist()))
            unit = Fraction(2) ** (exponent - 53)
            self.total += sum(weighted) * unit
            self.squares += sum(map(operator.mul, weighted, digits)) * unit**2
