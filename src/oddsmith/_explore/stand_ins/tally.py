"""A number that is being added to but whose value is kept out of the state."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NoReturn, Protocol

import numpy as np

from oddsmith._explore.stand_ins.intercept import class_asker, intercept
from oddsmith._explore.stand_ins.universe import Symbol
from oddsmith._model.terminals import whole_if_possible

KINDS = frozenset({int, Fraction, np.int64})
"""The types that a tally can stand for. Float sums round, so their order matters."""
EXACT = KINDS | {bool, np.bool_}

Terms = tuple[int | Fraction, ...]
Change = tuple[Terms | None, int | Fraction]
"""A counter as a combination of the last state's counters, if it is one, plus a step."""


class Reader(Protocol):
    def read(self, value: Any) -> Any:
        """The number that a tally stands for; any other value as it is."""

    def keep_in_state(self, tally: "Tally", reason: str) -> NoReturn: ...

    def is_users(self, filename: str) -> bool: ...

    def remainder(self, tally: "Tally", divisor: int) -> Any: ...


class Tally:
    """`offset + sum(terms[i] * t[i])`, where `t` are the counters of the state last resumed.

    The offset has the type that the real number would have.
    """

    __slots__ = ("offset", "reader", "terms")
    __array_ufunc__ = None

    def __init__(self, terms: Terms, offset: Any, reader: Reader) -> None:
        self.terms = terms
        self.offset = offset
        self.reader = reader

    def __add__(self, other: Any) -> Any:
        kind = type(other)
        if kind is int or self._mixes_with(other):
            return Tally(self.terms, self.offset + other, self.reader)
        if kind is Tally and self._mixes_with(other.offset):
            terms = tuple(map(operator.add, self.terms, other.terms))
            return self._like(terms, self.offset + other.offset)
        return self._concretely(operator.add, other)

    def __sub__(self, other: Any) -> Any:
        kind = type(other)
        if kind is int or self._mixes_with(other):
            return Tally(self.terms, self.offset - other, self.reader)
        return self + -other if kind is Tally else self._concretely(operator.sub, other)

    def __mul__(self, other: Any) -> Any:
        other = self.reader.read(other)
        if not self._mixes_with(other):
            return self._concretely(operator.mul, other)
        factor = other if type(other) is Fraction else int(other)
        return self._like(tuple(term * factor for term in self.terms), self.offset * other)

    def __radd__(self, other: Any) -> Any:
        return self + other if self._mixes_with(other) else other + self.reader.read(self)

    def __rsub__(self, other: Any) -> Any:
        return -self + other if self._mixes_with(other) else other - self.reader.read(self)

    def __rmul__(self, other: Any) -> Any:
        return self * other if self._mixes_with(other) else other * self.reader.read(self)

    def __neg__(self) -> Any:
        return self * -1

    def __pos__(self) -> "Tally":
        return self

    def __mod__(self, other: Any) -> Any:
        if type(other) is int and other > 0 and type(self.offset) is not Fraction:
            return self.reader.remainder(self, other)
        return self.reader.read(self) % other

    # Rewritten code reads a tally before any other use. One that an attribute or a closure holds
    # meets unprepared code too, so it must notice every use by itself.

    def _escapes(self, *_: object, **__: object) -> NoReturn:
        self.reader.keep_in_state(self, "it is used as more than a number")

    __hash__ = __reduce_ex__ = _escapes

    def __copy__(self, *_: object) -> "Tally":
        return self

    __deepcopy__ = __copy__

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        frame, _ = class_asker()
        if self.reader.is_users(frame.f_code.co_filename):
            return type(self.offset)
        # A `Fraction` asks before it hands a sum over to the tally.
        if frame.f_globals.get("__name__", "").partition(".")[0] in ("fractions", "oddsmith"):
            return Tally
        self._escapes()

    def _concretely(self, operation: Callable[[Any, Any], Any], other: Any) -> Any:
        if type(other) is Symbol:
            # The symbol must give way first: it may stand for a number that a tally can take.
            return NotImplemented
        return operation(self.reader.read(self), self.reader.read(other))

    def _mixes_with(self, number: object) -> bool:
        kinds = {type(number), type(self.offset)}
        return kinds <= EXACT and not (Fraction in kinds and kinds & {np.int64, np.bool_})

    def _like(self, terms: Terms, offset: Any) -> Any:
        return Tally(terms, offset, self.reader) if any(terms) else offset


def _reading(operation: Any) -> Callable[..., Any]:
    return lambda *operands: operation(*map(operands[0].reader.read, operands))


def _swapped(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda right, left: operation(left, right)


def _comparing(operation: Callable[[Any, Any], Any]) -> Callable[[Tally, Any], Any]:
    def compare(self: Tally, other: Any) -> Any:
        # Only the difference of two tallies matters, which is one unknown and not two.
        if type(other) is Tally and self._mixes_with(other.offset):
            return operation(self.reader.read(self - other), 0)
        return operation(self.reader.read(self), self.reader.read(other))

    return compare


for _name in ("truediv", "floordiv", "pow", "lshift", "rshift", "and", "or", "xor", "matmul"):
    setattr(Tally, f"__{_name}__", _reading(getattr(operator, f"__{_name}__")))
    setattr(Tally, f"__r{_name}__", _reading(_swapped(getattr(operator, f"__{_name}__"))))
for _name, _function in [
    *(
        (function.__name__, function)
        for function in (abs, bool, int, float, complex, round, divmod)
    ),
    *((function.__name__, function) for function in (str, repr, format, math.floor, math.ceil)),
    *(("index", operator.index), ("invert", operator.invert), ("trunc", math.trunc)),
    *(("rmod", _swapped(operator.mod)), ("rdivmod", _swapped(divmod))),
]:
    setattr(Tally, f"__{_name}__", _reading(_function))
for _name in ("lt", "le", "gt", "ge", "eq", "ne"):
    setattr(Tally, f"__{_name}__", _comparing(getattr(operator, _name)))


intercept(Tally, tuple(KINDS), Tally._escapes)


def split(value: Any, modulus: int | None) -> tuple[Any, Change]:
    """A counter's *phase*, which is its type and any remainder that is kept, and the rest of it."""
    terms, offset = (value.terms, value.offset) if type(value) is Tally else (None, value)
    kind = type(offset)
    if kind is Fraction:
        return (kind, 0), (terms, whole_if_possible(offset))
    phase = int(value % modulus) if modulus else 0
    return (
        (phase, (terms, offset - phase))
        if kind is int
        else ((kind, phase), (terms, int(offset) - phase))
    )


def unknown(number: int, count: int, phase: Any, reader: Reader) -> Tally:
    """The counter with this number among `count`, as it stands when its state is resumed."""
    terms = (0,) * number + (1,) + (0,) * (count - number - 1)
    return Tally(terms, phase if type(phase) is int else phase[0](phase[1]), reader)


def normalised(terms: Terms) -> tuple[tuple[int, ...], int | Fraction]:
    """Whole terms with no common factor and a positive first one, and the factor taken out."""
    scale = Fraction(
        math.gcd(*(term.numerator for term in terms)),
        math.lcm(*(term.denominator for term in terms)),
    )
    scale = scale if next(term for term in terms if term) > 0 else -scale
    return tuple(int(term / scale) for term in terms), whole_if_possible(scale)
