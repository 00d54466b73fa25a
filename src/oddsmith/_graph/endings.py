"""Where plays end, and what they return there."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from typing import Any, Protocol

Exact = int | Fraction
Range = tuple[Exact | float, Exact | float]
"""The least and greatest value of a tally, both included; a float is an infinity."""


def whole_if_possible(number: Exact) -> Exact:
    return number.numerator if number.denominator == 1 else number


class Discarded(Enum):
    """The outcome of a play that `given` threw away."""

    PLAY = "discarded"


DISCARDED = Discarded.PLAY


@dataclass(frozen=True)
class Constant:
    """A result, or `DISCARDED`, that does not depend on the tallies. It is its own `Ending`."""

    value: Hashable
    reads: tuple[int, ...] = ()

    def outcome(self, tallies: Sequence[Exact]) -> Hashable:
        return self.value

    def shape(self, ranges: Sequence[Range]) -> "Constant":
        return self


@dataclass(frozen=True)
class Affine:
    """The result `offset + sum(slopes[i] * tallies[i])`. It is its own `Ending`."""

    offset: Exact
    slopes: tuple[Exact, ...]
    kind: type = int
    """The type of the result: int, Fraction, or float, which follows the formula up to rounding."""

    @classmethod
    def like(cls, offset: Any, slopes: tuple[Exact, ...]) -> "Affine":
        """Of the offset's kind: a `Fraction`, or else an int."""
        if type(offset) is Fraction:
            return cls(offset, slopes, Fraction)
        return cls(int(offset), slopes, int)

    @property
    def reads(self) -> tuple[int, ...]:
        return tuple(i for i, slope in enumerate(self.slopes) if slope)

    def outcome(self, tallies: Sequence[Exact]) -> Hashable:
        total = self.offset + sum(slope * tally for slope, tally in zip(self.slopes, tallies))
        result: Hashable = self.kind(total)
        return result

    def shape(self, ranges: Sequence[Range]) -> "Affine":
        return self


Shape = Constant | Affine | tuple["Shape", ...]
"""A formula for a result. A tuple of shapes describes a tuple."""


class Ending(Protocol):
    """The result at one final node, as a function of the tallies gathered on the way."""

    @property
    def reads(self) -> tuple[int, ...]:
        """The tallies that matter here. The others may be passed with any value."""

    def outcome(self, tallies: Sequence[Exact]) -> Hashable:
        """The result, or `DISCARDED`. This may run the rules, so pass only values that occur."""

    def shape(self, ranges: Sequence[Range]) -> Shape | None:
        """A formula that is proved for all tallies within `ranges`, if one is known."""
