"""How numbers and outcomes are written for people. Everything here returns plain text."""

import math
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction

from oddsmith._results.numbers import Number, is_finite

_SMALL_CHANCE = Fraction(1, 1_000)


def digits(number: int) -> str:
    """Every digit of an integer, past the length at which `str` refuses."""
    if number.bit_length() < 2_000:
        return str(int(number))
    from flint import fmpz

    return str(fmpz(number))


def in_full(number: Number) -> str:
    """A number with nothing left out, such as "8/3", for files and other programs."""
    if isinstance(number, float):
        return repr(float(number))
    top = digits(number.numerator)
    return top if number.denominator == 1 else f"{top}/{digits(number.denominator)}"


def shortened(number: Number, longest: int = 60) -> str:
    """Like `in_full`, but a part of over `longest` digits keeps only its ends and its length."""
    if isinstance(number, float):
        return in_full(number)

    def short(part: str) -> str:
        length = len(part.lstrip("-"))
        return part if length <= longest else f"{part[:8]}…{part[-8:]} ({length:,} digits)"

    return "/".join(map(short, in_full(number).split("/")))


def decimal(number: Number, significant: int = 9) -> str:
    """A number of any size to so many significant digits, such as "1.76882294" or "1.9e+30"."""
    if not is_finite(number):
        return str(number)
    value = _rounded(Fraction(number), significant)
    return format(value, "f" if -5 <= value.adjusted() < significant else "e")


def _rounded(number: Fraction, significant: int) -> Decimal:
    context = Context(prec=significant, Emax=MAX_EMAX, Emin=MIN_EMIN)
    top, bottom = number.numerator, number.denominator
    # Turning a long integer into a Decimal is slow, so divide first and keep a few spare digits.
    shift = significant + 20 - int((top.bit_length() - bottom.bit_length()) * math.log10(2))
    whole = top * 10**shift // bottom if shift >= 0 else top // (bottom * 10**-shift)
    return context.normalize(context.scaleb(Decimal(whole), -shift))


def chance(probability: Number) -> str:
    """A probability such as "50.73%" or "1 in 654,729,075": only 0 and 1 are "0%" and "100%"."""
    if probability <= 0:
        return "0%"
    if probability >= 1:
        return "100%"
    exact = Fraction(probability)
    if exact < _SMALL_CHANCE:
        return _one_in(exact)
    if 1 - exact < _SMALL_CHANCE / 10:
        return f"all but {_one_in(1 - exact)}"
    return f"{float(exact):.2%}" if exact >= 10 * _SMALL_CHANCE else f"{float(exact):.3%}"


def _one_in(probability: Fraction) -> str:
    odds = 1 / probability
    return f"1 in {round(odds):,}" if odds < 10**15 else f"1 in {decimal(odds, 3)}"


def figure(number: Number) -> str:
    """A decimal, followed by the exact fraction where that says more: "2.66666667 (8/3)"."""
    rounded = decimal(number)
    if isinstance(number, float) or (exact := shortened(number)) == rounded:
        return rounded
    return f"{rounded} ({exact})"


def between(low: Number, high: Number) -> str:
    """Bounds in words, rounded outwards, with enough digits to tell them apart."""
    if not is_finite(low) and not is_finite(high):
        return "unknown"
    if not is_finite(high):
        return f"at least {_outwards(low, 9, -1)}"
    if not is_finite(low):
        return f"at most {_outwards(high, 9, 1)}"
    significant = next((n for n in range(9, 18) if decimal(low, n) != decimal(high, n)), 18)
    return f"between {_outwards(low, significant, -1)} and {_outwards(high, significant, 1)}"


def _outwards(bound: Number, significant: int, direction: int) -> str:
    exact = Fraction(bound)
    value = _rounded(exact, significant)
    nearest = Fraction(value)
    if (nearest - exact) * direction < 0:
        nearest += direction * Fraction(10) ** (value.adjusted() - significant + 1)
    return decimal(nearest, significant)


def clipped(words: str, longest: int) -> str:
    return words if len(words) <= longest else f"{words[: longest - 1]}…"


def outcome(value: object, *, whole: bool = False) -> str:
    """An outcome as `print` would show it, with long numbers shortened unless `whole`."""
    return str(value) if isinstance(value, str) else literal(value, whole=whole)


def literal(value: object, *, whole: bool = False) -> str:
    """Like `outcome`, but with strings quoted."""
    if type(value) is int or isinstance(value, Fraction):
        return in_full(value) if whole else shortened(value, 40)
    if type(value) is tuple:
        parts = ", ".join(literal(part, whole=whole) for part in value)
        return f"({parts},)" if len(value) == 1 else f"({parts})"
    if type(value) is frozenset and value:
        return "{" + ", ".join(sorted(literal(part, whole=whole) for part in value)) + "}"
    try:
        return repr(value)
    except ValueError:  # It holds an integer too long for Python to print.
        return f"{type(value).__name__}(…)"
