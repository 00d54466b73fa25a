"""A result's formula, found by running the last lines of the rules on a range of values at once."""

import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NoReturn

from oddsmith._explore.basics.signals import Undecided
from oddsmith._explore.playing.play import Play
from oddsmith._model.terminals import Affine, Range


class Ranged:
    """An affine function of tallies that are known only to lie within ranges.

    A comparison is answered if it comes out the same throughout. Any other use gives up.
    """

    __slots__ = ("_formula", "_play", "_ranges")

    def __init__(self, formula: Affine, ranges: Sequence[Range], play: Play) -> None:
        self._formula = formula
        self._ranges = ranges
        self._play = play

    def _give_up(self, *_: object) -> NoReturn:
        self._play.throw(Undecided())

    def _of(self, other: Any) -> Affine:
        if type(other) is Ranged:
            return other._formula
        kind = int if type(other) is bool else type(other)
        if kind not in (int, Fraction, float) or other - other != 0:
            self._give_up()
        return Affine(Fraction(other), (0,) * len(self._ranges), kind)

    def _with(self, offset: Any, slopes: Any, *kinds: type) -> "Ranged":
        kind = next(k for k in (float, Fraction, int) if k in (*kinds, self._formula.kind))
        return Ranged(Affine(offset, tuple(slopes), kind), self._ranges, self._play)

    def __add__(self, other: Any) -> "Ranged":
        a, b = self._formula, self._of(other)
        return self._with(a.offset + b.offset, map(operator.add, a.slopes, b.slopes), b.kind)

    def __mul__(self, other: Any) -> "Ranged":
        a, b = self._formula, self._of(other)
        if any(b.slopes):
            self._give_up()
        return self._with(a.offset * b.offset, (slope * b.offset for slope in a.slopes), b.kind)

    def __truediv__(self, other: Any) -> "Ranged":
        divisor = self._of(other)
        if any(divisor.slopes) or not divisor.offset:
            self._give_up()
        kinds = {self._formula.kind, divisor.kind}
        quotient = (self * (1 / Fraction(divisor.offset)))._formula
        return self._with(
            quotient.offset, quotient.slopes, float if kinds == {int} else divisor.kind, Fraction
        )

    def __neg__(self) -> "Ranged":
        return self * -1

    def __sub__(self, other: Any) -> "Ranged":
        return self.__neg__().__add__(other).__neg__()

    def __rsub__(self, other: Any) -> "Ranged":
        return self.__neg__().__add__(other)

    def __abs__(self) -> "Ranged":
        return self if self._span(0)[0] >= 0 or self._compare(operator.gt, 0) else -self

    def __bool__(self) -> bool:
        return self._compare(operator.ne, 0)

    def _span(self, other: Any) -> tuple[Any, Any]:
        """The least and greatest value of `self - other`."""
        if self._formula.kind is float or (type(other) is Ranged and other._formula.kind is float):
            self._give_up()
        difference = (self - other)._formula
        ends = [(s * a, s * b) for s, (a, b) in zip(difference.slopes, self._ranges) if s]
        return sum(map(min, ends), difference.offset), sum(map(max, ends), difference.offset)

    def _compare(self, operation: Callable[[Any, Any], bool], other: Any) -> bool:
        low, high = self._span(other)
        answers = {operation(value, 0) for value in (low, high, max(low, min(0, high)))}
        if len(answers) > 1:
            self._give_up()
        return answers.pop()

    __radd__, __rmul__ = __add__, __mul__
    __getattr__ = __hash__ = __repr__ = __format__ = _give_up
    __class__ = property(_give_up)


def _comparison(operation: Callable[[Any, Any], bool]) -> Callable[[Ranged, Any], bool]:
    return lambda self, other: self._compare(operation, other)


for _name in ("lt", "le", "gt", "ge", "eq", "ne"):
    setattr(Ranged, f"__{_name}__", _comparison(getattr(operator, _name)))


def formula_of(value: Ranged) -> Affine:
    return value._formula
