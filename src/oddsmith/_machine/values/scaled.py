"""`random()` scaled and shifted by constants, as in `int(random() * 6) + 1`."""

import math
import operator as ops
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import cast

from oddsmith._machine.assumptions import Kind
from oddsmith._machine.constants import Form
from oddsmith._machine.frames import MISSING
from oddsmith._machine.run import Run
from oddsmith._machine.values.abstract import COMPARISONS, Abstract, Decoder, Encoder, Operator, Use
from oddsmith._machine.values.uniform import Uniform, warn_inexact
from oddsmith._rules.floats import meant

_HALF = Fraction(1, 2)
ROUNDINGS = (int, math.floor, math.ceil, round)


class Scaled(Abstract):
    """`number * scale + offset`, in real numbers."""

    __slots__ = ("number", "offset", "scale")

    def __init__(self, number: Uniform, scale: Fraction, offset: Fraction) -> None:
        self.number, self.scale, self.offset = number, scale, offset

    @classmethod
    def of(cls, number: Uniform) -> "Scaled":
        return cls(number, Fraction(1), Fraction(0))

    def encode(self, encoder: Encoder) -> Form:
        return _decode, self.number.encode(encoder), self.scale, self.offset

    def real(self, run: Run, use: Use) -> object:
        return self.number.real(run, use)

    def describe(self) -> str:
        return "<a random number>"

    def example(self) -> object:
        return self.number.example()

    def binary(self, run: Run, operator: Operator, other: object, reflected: bool) -> object:
        if type(other) not in (int, float, Fraction) or not math.isfinite(cast("float", other)):
            return MISSING
        value = meant(cast("float", other), partial(warn_inexact, run))
        number, scale, offset = self.number, self.scale, self.offset
        if operator in COMPARISONS:
            return number.binary(run, operator, (value - offset) / scale, reflected ^ (scale < 0))
        if operator in (ops.add, ops.iadd):
            return Scaled(number, scale, offset + value)
        if operator in (ops.sub, ops.isub):
            return (
                Scaled(number, -scale, value - offset)
                if reflected
                else Scaled(number, scale, offset - value)
            )
        if operator in (ops.truediv, ops.itruediv) and value and not reflected:
            operator, value = ops.mul, 1 / value
        if operator in (ops.mul, ops.imul):
            zero = operator(self.example(), other) if min(scale, offset) >= 0 else MISSING
            return Scaled(number, scale * value, offset * value) if value else zero
        return MISSING

    def unary(self, run: Run, operator: Operator) -> object:
        if operator not in ROUNDINGS:
            return MISSING
        number = self.number.unspent(run)
        low, high = sorted(end * self.scale + self.offset for end in (number.low, number.high))
        shift = _HALF if operator is round else 0
        first, last = math.floor(low + shift), math.ceil(high + shift)
        aligned = last - first == high - low and (operator is not int or low >= 0)
        if aligned and (line := run.line()) and run.assumptions.hold(Kind.UNREAD, line):
            # A draw like any other, as long as the number itself is not looked at again.
            number.spent, up = line, operator is math.ceil
            return run.pick(range(first + up, last + up))
        run.script.expect(last - first, "This rounded number")
        cuts = [low, *(Fraction(whole) - shift for whole in range(first + 1, last)), high]
        lengths = [b - a for a, b in pairwise(cuts)]
        common = math.lcm(*(length.denominator for length in lengths))
        cell = run.script.branch(tuple(int(length * common) for length in lengths))
        ends = cuts[cell : cell + 2]
        number.low, number.high = sorted((end - self.offset) / self.scale for end in ends)
        return operator(sum(ends) / 2)


CONTINUOUS = frozenset({Uniform, Scaled})
"""These can be compared, but never made real."""


def _decode(decoder: Decoder, number: Form, scale: Fraction, offset: Fraction) -> Scaled:
    decoder.mutable += 1
    return Scaled(cast("Uniform", decoder.value(number)), scale, offset)
