"""What a float means when it stands for a chance or a weight."""

import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from numbers import Rational
from typing import SupportsFloat

_DIGITS = 12
_DENOMINATOR = 10**6
_ROUNDING = Fraction(1, 10**15)


def meant(number: SupportsFloat, inexact: Callable[[float], None] | None = None) -> Fraction:
    """The fraction that the writer of a finite number meant.

    A float means its short decimal, or a simple fraction within rounding error that is neither 0
    nor 1. Any other means its binary value, and is reported to `inexact`.

    >>> [str(meant(x)) for x in (0.1, 1 / 3, 1 - 0.7, 1 - 2**-52)]
    ['1/10', '1/3', '3/10', '4503599627370495/4503599627370496']
    """
    if isinstance(number, Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    if isinstance(number, Decimal):
        return Fraction(number)
    value, dtype = float(number), getattr(number, "dtype", None)
    if dtype is not None and dtype.kind == "f" and dtype.itemsize < 8:
        simple = _narrow(number, dtype.type)
    else:
        simple = _simple(value)
    if simple is not None:
        return simple
    if inexact:
        inexact(value)
    return Fraction(value)


@lru_cache(maxsize=4096)
def _simple(number: float) -> Fraction | None:
    written = Decimal(repr(number))
    if len("".join(map(str, written.as_tuple().digits)).rstrip("0")) <= _DIGITS:
        return Fraction(written)
    # Below 1 the error is absolute, as it is in `1 - 0.9999`. Above 1 it is relative, and the
    # denominators shrink with it, so that about one arbitrary float in 1,000 passes for simple.
    binary = Fraction(number)
    scale = max(1, math.floor(abs(binary)))
    near = binary.limit_denominator(max(1, _DENOMINATOR // math.isqrt(scale)))
    return near if near not in (0, 1) and abs(near - binary) <= _ROUNDING * scale else None


def _narrow(number: SupportsFloat, kind: Callable[[float], object]) -> Fraction | None:
    """The same for NumPy's floats of 32 bits or fewer, which hold about six digits."""
    value = float(number)
    near = Fraction(value).limit_denominator(100)
    fits = (Fraction(f"{value:.{digits}g}") for digits in range(1, 7))
    return next((each for each in (*fits, near) if kind(float(each)) == number), None)
