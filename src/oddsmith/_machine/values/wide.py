"""Two draws from wide ranges, compared or combined without listing their pairs."""

import operator as ops
from typing import NoReturn, cast

from oddsmith._machine.assumptions import Kind
from oddsmith._machine.frames import MISSING
from oddsmith._machine.run import Run
from oddsmith._machine.values.abstract import COMPARISONS, Abstract, Encoder, Operator, Use
from oddsmith._machine.values.coarse import Coarse
from oddsmith._machine.values.population import Population
from oddsmith._machine.values.undecided import Undecided
from oddsmith._machine.values.unread import Unread
from oddsmith._rules.primitives import size

MANY_PAIRS = 2_000

_RING: dict[Operator, Operator] = {
    **{operator: operator for operator in (ops.add, ops.sub, ops.mul)},
    ops.iadd: ops.add,
    ops.isub: ops.sub,
    ops.imul: ops.mul,
}


def interval(place: object) -> range | None:
    """The consecutive numbers that an undecided value is equally likely to be."""
    if type(place) is Undecided and place.value is MISSING and type(place.origin) is Population:
        values = place.origin.values
        if isinstance(values, range) and values.step == 1 and isinstance(place.origin.weights, int):
            return values
    return None


class Compared(Unread):
    """A draw of which nothing is known except how it compares with one other."""

    __slots__ = ("other", "sign")
    other: "Compared"
    sign: int

    def binary(self, run: Run, operator: Operator, other: object, reflected: bool) -> object:
        if other is self.other and operator in COMPARISONS:
            return operator(0, self.sign) if reflected else operator(self.sign, 0)
        return super().binary(run, operator, other, reflected)


def compare(run: Run, left: Undecided, right: Undecided) -> None:
    """Decide only the order of two wide draws, on the assumption that no more of them is read."""
    a, b = interval(left), interval(right)
    if a and b and left is not right and size(a) * size(b) > MANY_PAIRS:
        if run.assumptions.hold(Kind.UNREAD, line := run.line()):
            less, most = _pairs_below(a, b, 0), _pairs_below(a, b, 1)
            sign = run.script.branch((less, most - less, size(a) * size(b) - most)) - 1
            mine, other = left.value, right.value = Compared(line, int), Compared(line, int)
            mine.other, mine.sign, other.other, other.sign = other, sign, mine, -sign


def _pairs_below(a: range, b: range, gap: int) -> int:
    """How many pairs have `x < y + gap`."""

    def triangle(x: int, y: int) -> int:
        side = max(y - x + gap - 1, 0)
        return side * (side + 1) // 2

    corners = triangle(a.start, b.stop) + triangle(a.stop, b.start)
    return corners - triangle(a.start, b.start) - triangle(a.stop, b.stop)


class Polynomial(Abstract):
    """A sum or product of wide classes. Its remainder needs only theirs."""

    __slots__ = ("operands", "operator")

    def __init__(self, operator: Operator, *operands: object) -> None:
        self.operator, self.operands = operator, operands

    def real(self, run: Run, use: Use) -> NoReturn:
        next(each for each in self.operands if isinstance(each, Abstract)).real(run, use)
        raise AssertionError("a class of values is made real only by a new search")

    def encode(self, encoder: Encoder) -> NoReturn:
        self.real(encoder.run, Use.ARITHMETIC)

    def describe(self) -> str:
        return "<a number>"

    def example(self) -> object:
        return 0

    def binary(self, run: Run, operator: Operator, other: object, reflected: bool) -> object:
        if operator in (ops.mod, ops.imod) and type(other) is int and other > 0 and not reflected:
            return _remainder(run, self, other)
        return combined(operator, *((other, self) if reflected else (self, other)))


def combined(operator: Operator, left: object, right: object) -> object:
    """A `Polynomial`, if the operands are whole numbers with many pairs of values."""
    pairs = 1
    for each in (left, right):
        if type(each) is Coarse and type(each.example()) is int:
            pairs *= size(each.values)
        elif type(each) is Polynomial:
            pairs *= MANY_PAIRS + 1
        elif type(each) is not int:
            return MISSING
    wide = operator in _RING and pairs > MANY_PAIRS
    return Polynomial(_RING[operator], left, right) if wide else MISSING


def _remainder(run: Run, number: object, divisor: int) -> int:
    if type(number) is Polynomial:
        number = number.operator(*(_remainder(run, each, divisor) for each in number.operands))
    elif type(number) is Coarse:
        whole = number
        if (number := whole.binary(run, ops.mod, divisor, False)) is MISSING:
            number = whole.mapped(run, divisor.__rmod__, (ops.mod, divisor))  # type: ignore[arg-type]
        if type(number) is not int:
            (number if type(number) is Coarse else whole).real(run, Use.ARITHMETIC)
    return cast("int", number) % divisor
