"""The weights of a result that is continuous, or partly so.

Its point masses are listed as any outcomes are. The continuous part is one `Rest`, whose mean and
variance are known. A question about ranges is put to a discrete twin, which is cut at their ends.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, NoReturn

from oddsmith._errors import UnsupportedError
from oddsmith._frozen import frozen
from oddsmith._results import text
from oddsmith._results.density import Density, as_rational
from oddsmith._results.numbers import Number, Weight, as_float, is_finite
from oddsmith._results.rest import Only, Outcome, Rest, Span
from oddsmith._results.weights import Bounds, Verdict, Weights, inexact
from oddsmith._rules.floats import meant

_STRETCHES, _MOST_POINTS = 25, 30
_THIN_END = Fraction(1, 10_000)
_ROUNDING = 1e-12


@frozen
class _Spread(Span):
    """No one number in it has any chance."""

    def may_hold(self, outcome: object) -> bool:
        return False


def with_densities(weights: Weights) -> Weights:
    """The same weights, with each outcome that is a `Density` taken as a draw from it."""
    rests = [
        replace(rest, support=Span(rest.support.low.low, rest.support.low.high))
        if type(rest.support) is Only and type(rest.support.low) is Density
        else rest
        for rest in weights.rests
    ]
    if weights.ordered and len(weights.known) != 1 and rests == weights.rests:
        return weights
    parts = {each: w for each, w in weights.known.items() if type(each) is Density}
    if not parts:
        same = rests == weights.rests
        return weights if same else Weights(weights.known, rests, exact=weights.exact)
    density = Density(
        (low, high, polynomial * as_rational(Fraction(weight)))
        for each, weight in parts.items()
        for low, high, polynomial in each.pieces
    )
    points = {each: w for each, w in weights.known.items() if type(each) is not Density}
    return Continuous(points, density, weights.add(parts.values()), rests, exact=weights.exact)


class Continuous(Weights):
    def __init__(
        self,
        points: Mapping[Outcome, Weight],
        density: Density,
        weight: Weight,
        rests: Sequence[Rest],
        *,
        exact: bool,
    ) -> None:
        mean = density.moment(1)
        support, variance = _Spread(density.low, density.high), density.moment(2) - mean**2
        spread = Rest(weight, support, mean=mean, variance=variance)
        super().__init__(points, [spread, *rests], exact=exact)
        self.density = density
        self.spread, *self._unexplored = self.rests

    @property
    def unexplored(self) -> Number:
        return self.share(self.add(rest.weight for rest in self._unexplored))

    def explored(self) -> Weights:
        return Continuous(self.known, self.density, self.spread.weight, (), exact=self.exact)

    def require_known(self) -> None:
        pass

    def require_discrete(self, what: str) -> NoReturn:
        raise UnsupportedError(
            f"{what} needs a list of outcomes, but this result is continuous. Use cdf() and "
            "quantile(), or let the game return the answer to the question."
        )

    def mode(self) -> NoReturn:
        self.require_discrete("mode()")

    @cached_property
    def values(self) -> list[Outcome]:
        """A float means here what it meant when a uniform number was compared with it."""
        return [*map(_as_real, self.known)]

    def bounds(self, weight: Weight, verdict: Verdict) -> Bounds:
        if verdict(self.spread) is None:
            self.require_discrete("probability()")
        return super().bounds(weight, verdict)

    def cut(self, marks: Iterable[Outcome]) -> Weights:
        density, known = self.density, defaultdict[Hashable, Weight](int)
        inner = (meant(x) for x in marks if _is_finite(x) and density.low < x < density.high)
        ends = sorted({density.low, density.high, *inner})
        for value, weight in zip(self.values, self.known.values()):
            known[value] += weight
        for (low, before), (high, after) in pairwise(zip(ends, map(density.cdf, ends))):
            known[Fraction(low + high, 2)] += (after - before) * self.spread.weight
        return Weights(known, self._unexplored, exact=self.exact)

    def at_most(self, x: Outcome) -> Bounds:
        return self.cut([x]).at_most(_as_real(x))

    def quantile(self, q: Fraction) -> Outcome:
        """It is a float unless it is a point mass."""
        self.cut(()).require_order()
        least, most = self._range()
        if q == 0 or q == 1:
            low, high = self.explored()._range()
            ends = (least, low) if q == 0 else (high, most)
        elif self._unexplored:
            ends = self._crossing(q, 1), self._crossing(q, 0)
        else:
            ends = (self._crossing(q, 0),) * 2
        close = ends[1] - ends[0] <= _ROUNDING * max(1, ends[0], -ends[0]) < math.inf
        if self._unexplored and not close:
            raise inexact(f"The {text.decimal(q)} quantile", *ends)
        point = (x for x, value in zip(self.known, self.values) if value == ends[1])
        return next(point, float(f"{as_float(ends[1]):.15g}"))

    def _crossing(self, q: Fraction, side: int) -> Number:
        """Where the lower (side 0) or the upper bound on the cdf reaches q, by bisection."""

        def reaches(x: Number) -> bool:
            return self.at_most(x)[side] >= q

        density = self.density
        marks = sorted(
            {*filter(_is_finite, self.values), *(e for p in density.pieces for e in p[:2])}
        )
        place = bisect_left(marks, True, key=reaches)
        if place == len(marks) or (place == 0 and reaches(marks[0] - 1)):
            return math.inf if place else -math.inf
        low, high = marks[max(place - 1, 0)], marks[place]
        if low < 0 < high:
            low, high = (low, 0) if reaches(Fraction()) else (0, high)
        for _ in range(1_200):
            if high - low <= max(low, -high) / 2**60:
                break
            middle = Fraction(low + high, 2)
            low, high = (low, middle) if reaches(middle) else (middle, high)
        return high

    def window(self) -> tuple[Fraction, Fraction]:
        """The range of the density, less any long ends that hold almost nothing."""
        density = self.density
        grid = [density.low + Fraction(i, 200) * (density.high - density.low) for i in range(201)]
        low = bisect_left(grid, _THIN_END, key=density.cdf) - 1
        high = bisect_left(grid, 1 - _THIN_END, key=density.cdf)
        return grid[low if low > 30 else 0], grid[high if high < 170 else -1]


def _is_finite(outcome: object) -> bool:
    return isinstance(outcome, int | float | Fraction) and is_finite(outcome)


def _as_real(outcome: Outcome) -> Outcome:
    if not isinstance(outcome, float) or not is_finite(outcome):
        return outcome
    rounded: list[float] = []
    value = meant(outcome, rounded.append)
    return outcome if rounded else value


class Stretch(NamedTuple):
    """The numbers between two, or else just one."""

    low: Number
    high: Number

    def __repr__(self) -> str:
        if self.low == self.high:
            return text.decimal(self.low, 12)
        return " to ".join(text.decimal(end, 12) for end in self)


class Bins:
    """Round stretches that cover some results, and one for each of a few point masses."""

    def __init__(self, results: Sequence[Weights]) -> None:
        spread = [each for each in results if isinstance(each, Continuous)]
        values = [{*filter(_is_finite, each.values)} for each in results]
        self.points = {meant(x) for each in values if len(each) <= _MOST_POINTS for x in each}
        ends = set[Fraction]()
        window = [end for each in spread for end in each.window()]
        for each in spread:
            borders = Counter(end for piece in each.density.pieces for end in piece[:2])
            outer = [Fraction(end) for end, count in borders.items() if count == 1]
            ends.update(outer if len(outer) <= _MOST_POINTS else (outer[0], outer[-1]))
            many = len(each.known) > _MOST_POINTS
            window += [meant(x) for x in each.values if many and _is_finite(x)]
        least = (max(window) - min(window)) / _STRETCHES
        digits = math.log10(least.numerator) - math.log10(least.denominator)
        power = Fraction(10) ** math.floor(digits)
        step = next(power * k for k in (1, 2, 5, 10, 20) if power * k >= least)
        grid = range(math.floor(min(window) / step) + 1, math.ceil(max(window) / step))
        every = [*ends, *(x for each in values for x in each)]
        ends |= {meant(min(every)), meant(max(every))}
        self.edges = sorted({*ends, *self.points, *(k * step for k in grid)})
        self.points |= {x for each in values for x in self.edges if x in each}
        self._slack = _ROUNDING * as_float(step)

    def of(self, outcome: Outcome) -> Outcome:
        """A `Stretch`, if the outcome is a number."""
        if not _is_finite(outcome):
            return Stretch(outcome, outcome) if isinstance(outcome, float) else outcome
        place = bisect_left(self.edges, outcome)
        slack = isinstance(outcome, float) * (self._slack + _ROUNDING * abs(as_float(outcome)))
        for edge in self.edges[max(place - 1, 0) : place + 1]:
            if edge in self.points and abs(edge - outcome) <= slack:
                return Stretch(edge, edge)
        if self.edges[0] <= outcome <= self.edges[-1]:
            return Stretch(*self.edges[max(place, 1) - 1 : max(place, 1) + 1])
        return Stretch(outcome, outcome)

    def totals(self, weights: Mapping[Outcome, Weight]) -> dict[Outcome, Weight]:
        found = defaultdict[Outcome, Weight](int)
        for outcome, weight in weights.items():
            found[self.of(outcome)] += weight
        return dict(found)

    def weights(self, result: Weights) -> Weights:
        twin = result.cut(self.edges)
        rests = [Rest(r.weight, optional=r.optional, rounding=r.rounding) for r in twin.rests]
        return Weights(self.totals(twin.known), rests, exact=twin.exact)


def bins_for(results: Iterable[Weights]) -> Bins | None:
    """None unless some of these are continuous."""
    results = [*results]
    return Bins(results) if any(isinstance(each, Continuous) for each in results) else None


def at_ends(binned: Weights, *, upper: bool) -> Weights:
    """The weight of each stretch at one of its ends, which keeps the chance of at most that end,
    or of at least it."""
    known = defaultdict[Outcome, Weight](int)
    for outcome, weight in binned.known.items():
        if type(outcome) is Stretch:
            end = outcome[upper]
            outcome = int(end) if end % 1 == 0 else as_float(end)
        known[outcome] += weight
    return Weights(known, binned.rests, exact=binned.exact)
