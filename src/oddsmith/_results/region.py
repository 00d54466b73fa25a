"""The values of the unknowns for which a game's formulas hold."""

import math
import random
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import pairwise, product

from flint import fmpq_mpoly

from oddsmith._errors import GameError
from oddsmith._frozen import frozen
from oddsmith._results import algebra, text
from oddsmith._results.roots import Root, roots
from oddsmith._rules.formulas import Field, Formula, Point

Interval = tuple[Root | None, Root | None]
"""An open one. None is an infinite end."""

_TRIES = 2_000
_MOST_CORNERS = 8
"""Unknowns in a condition that is tested at every corner of their ranges."""


@frozen
class Region:
    """Where each of some formulas is positive."""

    field: Field
    conditions: Sequence[Formula]
    free: Sequence[int]
    """The unknowns that have no value yet."""

    @classmethod
    def of(cls, field: Field) -> "Region":
        return cls(field, [*field.positive], range(len(field.symbols)))

    @property
    def names(self) -> list[str]:
        return [str(self.field.symbols[place]) for place in self.free]

    def holds(self, point: Point) -> bool:
        """Whether no condition that these values settle is false."""
        try:
            values = (each.at(point).constant for each in self.conditions)
            return all(value is None or value > 0 for value in values)
        except ZeroDivisionError:
            return False

    def at(self, point: Point) -> "Region":
        """What is left once some unknowns have these values, which must lie within it."""
        if not self.holds(point):
            raise GameError(
                f"The formulas hold for {self}, and not at {self.words(point)}. Pass that to odds "
                "instead."
            )
        left = (each.at(point) for each in self.conditions)
        free = [place for place in self.free if place not in point]
        return Region(self.field, [each for each in left if each.constant is None], free)

    def words(self, point: Point) -> str:
        return ", ".join(f"{self.field.symbols[i]} = {text.in_full(x)}" for i, x in point.items())

    def point(self) -> Point:
        """One that lies within it, and that floats can hold."""
        rng = random.Random(0)
        for tried in range(_TRIES if all(self._intervals.values()) else 0):
            spread = min(tried // 4, rng.randrange(5))
            point = {
                place: _within(rng.choice(intervals), rng, spread)
                for place, intervals in self._intervals.items()
            }
            if self.holds(point):
                return point
        needs = text.clipped(", ".join(f"{algebra.written(it)} > 0" for it in self.conditions), 300)
        raise GameError(
            f"No value of {' and '.join(self.names)} was found at which every chance is strictly "
            f"between 0 and 1 and every weight is positive. The rules need {needs}. If one "
            "random() is compared with bounds whose order depends on an unknown, give it a value."
        )

    def solutions(self, formula: Formula) -> list[Root]:
        """Where a formula that is not zero throughout is zero. There is one free unknown."""
        (intervals,) = self._intervals.values()
        return [root for each in intervals for root in _roots_within(formula.top, each)]

    def ends(self, place: int) -> list[tuple[Fraction | None, Fraction | None]]:
        """The intervals that the conditions on this unknown alone allow it."""
        return [(_near(low), _near(high)) for low, high in self._intervals[place]]

    def __str__(self) -> str:
        parts = [
            " or ".join(_interval(name, *each) for each in intervals)
            for name, intervals in zip(self.names, self._intervals.values())
        ]
        parts = [f"({it})" if " or " in it and parts[1:] else it for it in parts]
        joint = (each for each in self.conditions if _used(each)[1:] and not self._implied(each))
        return " and ".join([*parts, *(f"{algebra.written(each)} > 0" for each in joint)])

    @cached_property
    def _intervals(self) -> dict[int, list[Interval]]:
        return {place: self._alone(place) for place in self.free}

    def _alone(self, place: int) -> list[Interval]:
        intervals: list[Interval] = [(None, None)]
        for each in (it for it in self.conditions if _used(it) in ([place], [])):
            intervals = [
                part
                for low, high in intervals
                for part in pairwise(
                    [low, *_roots_within(each.top * each.bottom, (low, high)), high]
                )
                if each.value({place: sum(_finite(part)) / Fraction(2)}) > 0
            ]
        return intervals

    def _implied(self, condition: Formula) -> bool:
        """A polynomial that is linear in each unknown is least at a corner of their ranges."""
        places = _used(condition)
        ranges = [end for place in places for each in self.ends(place) for end in each]
        if len(places) > _MOST_CORNERS or len(ranges) != 2 * len(places) or None in ranges:
            return False
        if not condition.bottom.is_one() or max(condition.top.degrees()) > 1:
            return False
        corners = product(*(_finite(self._intervals[place][0]) for place in places))
        return all(condition.value(dict(zip(places, corner))) >= 0 for corner in corners)


def _used(formula: Formula) -> list[int]:
    degrees = zip(formula.top.degrees(), formula.bottom.degrees())
    return [place for place, both in enumerate(degrees) if max(both) > 0]


def _roots_within(polynomial: fmpq_mpoly, interval: Interval) -> list[Root]:
    low, high = interval
    found = roots(polynomial, max(abs(low.near), abs(high.near)) if low and high else None)
    return sorted(it for it in found if (not low or low < it) and (not high or it < high))


def _near(end: Root | None) -> Fraction | None:
    return None if end is None else end.near


def _finite(interval: Interval) -> tuple[Fraction, Fraction]:
    """An interval, or a part of one that is infinite."""
    low, high = map(_near, interval)
    if low is None:
        low = Fraction(0) if high is None else high - 2
    return low, low + 2 if high is None else high


def _within(interval: Interval, rng: random.Random, spread: int) -> Fraction:
    """A short binary fraction. The greater `spread`, the closer to an end it may lie."""
    low, high = _finite(interval)
    share = Fraction(rng.randint(20, 44), 64 * 4 ** rng.randint(0, spread))
    share = 1 - share if spread > 2 and rng.randrange(2) else share
    unit = Fraction(2) ** math.floor(math.log2((high - low) * min(share, 1 - share)) - 3)
    return round((low + (high - low) * share) / unit) * unit


def _interval(name: str, low: Root | None, high: Root | None) -> str:
    if high is None:
        return f"any {name}" if low is None else f"{name} > {low}"
    return f"{name} < {high}" if low is None else f"{low} < {name} < {high}"
