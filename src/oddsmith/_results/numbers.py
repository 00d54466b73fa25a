"""Arithmetic that stays quick and finite on numbers with many thousands of digits."""

import math
import numbers
from collections.abc import Collection
from fractions import Fraction
from typing import TYPE_CHECKING, cast

from oddsmith._frozen import frozen
from oddsmith._rules.formulas import Formula

if TYPE_CHECKING:
    from flint import fmpq, fmpz

Number = Fraction | float
"""An answer: a `Fraction` is always the true value."""
Weight = int | Fraction | float
"""A probability times some scale."""

# Python's gcd and division are quadratic. Past this size FLINT repays its import and conversions.
_LONG_BITS = 2_000


@frozen
class _Reduced:
    """`Fraction` copies a `Rational` as it stands, which spares a second gcd."""

    numerator: int
    denominator: int


numbers.Rational.register(_Reduced)


def fraction(number: "fmpq") -> Fraction:
    """One of FLINT's rationals as one of Python's."""
    return Fraction(_Reduced(int(number.p), int(number.q)))  # type: ignore[call-overload,no-any-return]


def plain(number: "float | fmpq") -> Number:
    """A solver's number as an answer. A formula passes for a `Fraction`."""
    if isinstance(number, Formula):
        return cast("Fraction", number)
    return float(number) if isinstance(number, float) else fraction(number)


def exactly(number: "float | fmpq") -> Fraction:
    """The same, with a float at its binary value."""
    return Fraction(value) if isinstance(value := plain(number), float) else value


def ratio(numerator: int, denominator: int) -> Fraction:
    """`Fraction(numerator, denominator)`, but quick for long integers."""
    if denominator.bit_length() < _LONG_BITS:
        return Fraction(numerator, denominator)
    from flint import fmpq

    return fraction(fmpq(numerator, denominator))


def over_one_denominator(values: Collection[int | Fraction]) -> tuple[list[int], int]:
    """The numerators of `values` over their least common denominator, and that denominator."""
    denominators = {value.denominator for value in values}
    if max(denominators, default=1).bit_length() < _LONG_BITS:
        common = math.lcm(*denominators)
        factor = {each: common // each for each in denominators}
        return [value.numerator * factor[value.denominator] for value in values], common
    long = long_lcm(denominators)
    factors = {each: long // each for each in denominators}
    return [int(factors[value.denominator] * value.numerator) for value in values], int(long)


def long_lcm(integers: Collection[int]) -> "fmpz":
    """The least common multiple, as one of FLINT's integers."""
    from flint import fmpz

    multiple = fmpz(1)
    for each in map(fmpz, sorted(integers, reverse=True)):
        if multiple % each:
            multiple = multiple.lcm(each)
    return multiple


def as_float(value: Number) -> float:
    """The nearest float, which is infinite for a value too large."""
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def is_finite(value: Number) -> bool:
    return not isinstance(value, float) or math.isfinite(value)


def square_root(value: Number) -> float:
    """The root as a float, even where `value` itself is too large or too small for one."""
    if isinstance(value, float):
        return math.sqrt(value)
    half = (value.numerator.bit_length() - value.denominator.bit_length()) // 2
    return as_float(Fraction(math.sqrt(value / Fraction(4) ** half)) * Fraction(2) ** half)


def as_typed(value: Number) -> Number:
    """A float that stands for an outcome, not a chance: the simplest number that rounds to it."""
    if not isinstance(value, float) or not math.isfinite(value):
        return value
    typed = Fraction(repr(float(value)))
    simple = typed.limit_denominator(1_000_000)
    return simple if float(simple) == value else typed
