"""The mean and variance of weighted outcomes, as true bounds."""

import math
import numbers
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from oddsmith._errors import InexactError, OddsmithError
from oddsmith._results import text
from oddsmith._results.numbers import Number, as_float, is_finite, over_one_denominator, ratio
from oddsmith._results.rest import Rest, Span
from oddsmith._results.weights import UNDERFLOW, Bounds, Weights


def mean(weights: Weights) -> Bounds:
    values, true = _numbers(weights, "mean")
    if not all(map(is_finite, values)):
        endless = sum(value for value in values if not is_finite(value))
        return endless, endless
    weight, centre, _ = _explored(weights, values, spread=False)
    if not weights.rests:
        return _answer(centre, centre, true)
    low, high = (_extreme_mean(weight, centre, weights.rests, sign) for sign in (-1, 1))
    return _answer(low, high, true)


def variance(weights: Weights) -> Bounds:
    values, true = _numbers(weights, "variance")
    if not all(map(is_finite, values)):
        return math.nan, math.nan
    weight, centre, spread = _explored(weights, values, spread=True)
    if not weights.rests:
        return _answer(spread, spread, true)
    groups = [(weight, centre, spread)]
    unknown = []
    for rest in weights.rests:
        if rest.mean is None or rest.variance is None:
            unknown.append(rest)
        elif not is_finite(rest.variance) or not is_finite(rest.mean):
            return math.inf, math.inf
        else:
            groups.append((Fraction(rest.weight), Fraction(rest.mean), Fraction(rest.variance)))
    weight = sum((w for w, _, _ in groups), Fraction())
    centre = sum((w * m for w, m, _ in groups), Fraction()) / (weight or 1)
    squares = sum((w * (v + (m - centre) ** 2) for w, m, v in groups), Fraction())
    # More plays never lessen the sum of squares, and add at most their distance from this centre.
    low = squares / (weight + sum(Fraction(rest.weight) for rest in unknown))
    sure = weight + sum(Fraction(rest.weight) for rest in unknown if not rest.optional)
    if not sure or not all(rest.bounded for rest in unknown):
        return _answer(low, math.inf, true)
    for rest in unknown:
        squares += Fraction(rest.weight) * max((Fraction(end) - centre) ** 2 for end in rest.ends)
    return _answer(low, squares / sure, true)


def unrounded_variance(weights: Weights) -> Number:
    """The variance of the explored plays, at any size. It is no truer than their weights."""
    values, _ = _numbers(weights, "variance")
    return _explored(weights, values, spread=True)[2] if all(map(is_finite, values)) else math.nan


def _answer(low: Number, high: Number, true: bool) -> Bounds:
    return (low, high) if true else (as_float(low), as_float(high))


def _numbers(weights: Weights, what: str) -> tuple[list[Any], bool]:
    """The outcomes as plain numbers, and whether arithmetic on them deserves a `Fraction`."""
    values: list[Any] = []
    true = weights.exact
    for outcome in weights.known:
        if isinstance(outcome, numbers.Integral):
            values.append(int(outcome))
        elif isinstance(outcome, Fraction) or (
            isinstance(outcome, Decimal) and outcome.is_finite()
        ):
            values.append(Fraction(outcome))
        elif isinstance(outcome, numbers.Real | Decimal):
            values.append(value := float(outcome))
            # 0.5 is what it says, but 0.1 + 0.2 was rounded, so no fraction of it is the truth.
            true = true and math.isfinite(value) and Decimal(value) == Decimal(repr(value))
        else:
            raise _not_numbers(what, text.literal(outcome))
    for rest in weights.rests:
        if rest.support is not None and not isinstance(rest.support, Span):
            raise _not_numbers(what, "a tuple")
        true = true and not isinstance(rest.mean, float)
    return values, true


def _not_numbers(what: str, example: str) -> OddsmithError:
    return OddsmithError(
        f"The {what} needs outcomes that are numbers, but one is {example}. "
        "Use map() to turn them into numbers, or probability() to ask about them."
    )


def _explored(
    weights: Weights, values: Sequence[Any], *, spread: bool
) -> tuple[Fraction, Fraction, Fraction]:
    """The weight, mean and (if `spread`) variance of the explored plays."""
    each = list(weights.known.values())
    if not each:
        return Fraction(), Fraction(), Fraction()
    weight = Fraction(weights.add(each))
    if not weights.whole:
        rare = weights.total * UNDERFLOW
        if any(w < rare and not -1e100 < value < 1e100 for w, value in zip(each, values)):
            raise InexactError(
                "Huge outcomes too rare for floats could matter here. Use exact=True."
            )
        try:
            return weight, *_in_floats(each, values, spread)
        except (ArithmeticError, ValueError):
            each, _ = over_one_denominator([Fraction(w) for w in each])
    tops, bottom = over_one_denominator([Fraction(v) if type(v) is float else v for v in values])
    total = sum(each)
    centre = ratio(sum(w * top for w, top in zip(each, tops)), total * bottom)
    if not spread:
        return weight, centre, Fraction()
    square = ratio(sum(w * (top * top) for w, top in zip(each, tops)), total * bottom**2)
    return weight, centre, square - centre**2


def _in_floats(
    each: Sequence[float], values: Sequence[Any], spread: bool
) -> tuple[Fraction, Fraction]:
    # Measuring from the likeliest outcome keeps the digits of outcomes such as 10**18 + 1.
    origin = values[each.index(max(each))]
    gaps = [float(value - origin) for value in values]
    if spread and 0 < max(map(abs, gaps)) < 1e-100:
        raise FloatingPointError("the squares would underflow")
    total = math.fsum(each)
    shift = math.fsum(w / total * gap for w, gap in zip(each, gaps))
    square = math.fsum(w / total * (gap - shift) ** 2 for w, gap in zip(each, gaps) if spread)
    return Fraction(origin) + Fraction(shift), Fraction(square)


def _extreme_mean(weight: Fraction, centre: Fraction, rests: Sequence[Rest], sign: int) -> Number:
    """The greatest (sign 1) or least (sign -1) mean that the unexplored plays allow."""

    def furthest(rest: Rest) -> Number:
        return rest.ends[sign > 0] if rest.mean is None else rest.mean

    total = weight * centre
    for rest in sorted(rests, key=lambda rest: (rest.optional, -sign * furthest(rest))):
        value = furthest(rest)
        if not is_finite(value):
            return value
        if not rest.optional or not weight or sign * (Fraction(value) * weight - total) > 0:
            weight += Fraction(rest.weight)
            total += Fraction(rest.weight) * Fraction(value)
    return total / weight
