"""A figure that is known, or only bounded, and how either is written."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from fractions import Fraction

from oddsmith._cli.output import approximate, both
from oddsmith._errors import InexactError, LimitError, OddsmithError, UnsupportedError
from oddsmith._frozen import frozen
from oddsmith._results import inspection, text
from oddsmith._results.distribution import Distribution
from oddsmith._results.numbers import Number, is_finite
from oddsmith._results.weights import Unsettled

_BESIDE = 40
"""An exact fraction longer than this gets a line to itself."""


@frozen
class Bounded:
    """A figure that plays which were not explored could change."""

    low: Number
    high: Number
    explored: Number | None
    """The same figure over the plays explored, if they give one."""
    unexplored: Number
    """The probability of the other plays."""


Figure = Number | Bounded | None
"""None where the game has no such figure, as for the mean of words."""


KINDS = {"exact": "Exact answer", "floats": "Computed in floats", "bounds": "Proved bounds"}


def kind(found: Iterable[Figure], *, floats: bool, solving: bool = False) -> str:
    """Which of `KINDS` an answer with these figures is. A float from `solve` has an `error`."""
    inexact = (Bounded, float) if solving and not floats else Bounded
    bounded = any(isinstance(figure, inexact) for figure in found)
    return "bounds" if bounded else "floats" if floats else "exact"


def measure(query: Callable[[Distribution], Number], distribution: Distribution) -> Figure:
    """The answer to a query, or bounds on it."""
    try:
        return query(distribution)
    except InexactError as error:
        if isinstance(error, Unsettled) and error.explored is not None:
            return Bounded(error.low, error.high, error.explored, error.unexplored)
        so_far = None
        with suppress(InexactError):
            so_far = query(inspection.explored(distribution))
        return Bounded(error.low, error.high, so_far, inspection.unexplored(distribution))


def if_any(query: Callable[[Distribution], Number], distribution: Distribution) -> Figure:
    """Like `measure`, but None if the outcomes are not numbers."""
    try:
        return measure(query, distribution)
    except (LimitError, UnsupportedError):
        raise
    except OddsmithError:
        len(distribution)  # A fault in finding the outcomes must not pass for "not numbers".
        return None


def as_json(key: str, figure: Figure) -> dict[str, object]:
    """`key` and `key_exact`; for a figure with bounds, `key_bounds` and `key_explored` too."""
    if not isinstance(figure, Bounded):
        return both(key, figure)
    return {
        **both(key, nearest(figure)),
        f"{key}_bounds": ends(figure),
        f"{key}_explored": approximate(figure.explored),
    }


def nearest(figure: Figure) -> float | None:
    """The true value as a float, which bounds give too if they round to the same one."""
    if not isinstance(figure, Bounded):
        return approximate(figure)
    low = approximate(figure.low)
    return low if low == approximate(figure.high) else None


def ends(figure: Figure) -> tuple[float | None, float | None]:
    """Floats that the true value lies between; None where it has no known bound."""
    if figure is None:
        return None, None
    low, high = (figure.low, figure.high) if isinstance(figure, Bounded) else (figure, figure)
    return _outwards(low, -1), _outwards(high, 1)


def _outwards(bound: Number, direction: int) -> float | None:
    rounded = approximate(bound)
    if rounded is not None and (Fraction(rounded) - Fraction(bound)) * direction < 0:
        return approximate(math.nextafter(rounded, direction * math.inf))
    return rounded


def lines(label: str, figure: Figure, *, is_chance: bool = False) -> list[tuple[str, str]]:
    """A figure as rows for `terminal.facts`."""
    if figure is None:
        return []
    if isinstance(figure, Bounded):
        rows = [(label, text.between(figure.low, figure.high))]
        if figure.explored is not None:
            so_far, rest = text.decimal(figure.explored), text.chance(figure.unexplored)
            only = "only" if is_finite(figure.low) and is_finite(figure.high) else "only, unproved"
            rows.append(("", f"{so_far} over the plays explored {only} (unexplored: {rest})"))
        return rows
    rounded = text.decimal(figure)
    shown = f"{text.chance(figure)} ({rounded})" if is_chance and 0 < figure < 1 else rounded
    if isinstance(figure, float) or (exact := text.shortened(figure)) == rounded:
        return [(label, shown)]
    if len(exact) <= _BESIDE:
        return [(label, f"{shown}, exactly {exact}")]
    return [(label, shown), ("  exactly", exact)]


def cell(figure: Figure, *, is_chance: bool = False) -> str:
    """A figure in a few characters, for a table."""
    if figure is None:
        return ""
    write = text.chance if is_chance else text.decimal
    if not isinstance(figure, Bounded):
        return write(figure)
    if (low := write(figure.low)) == write(figure.high):
        return low
    explored = "" if figure.explored is None else f" ({write(figure.explored)} as explored)"
    return text.between(figure.low, figure.high) + explored


def at_most(error: Number) -> str:
    """A bound on an error, a tenth larger so that rounding to two digits never understates it."""
    return f"at most {text.decimal(error * 1.1, 2)}"
