"""Terminal nodes: where plays end, and what they return there."""

from collections.abc import Hashable, Sequence
from enum import Enum
from fractions import Fraction
from typing import NamedTuple, Protocol

from oddsmith._frozen import frozen

Exact = int | Fraction
Range = tuple[Exact | float, Exact | float]
"""The least and greatest value of a tally, both included; a float is an infinity."""


def whole_if_possible(number: Exact) -> Exact:
    return number.numerator if number.denominator == 1 else number


class Discarded(Enum):
    """The outcome of a play that `given` threw away."""

    PLAY = "discarded"


DISCARDED = Discarded.PLAY


@frozen
class Constant:
    """A result, or `DISCARDED`, that does not depend on the tallies."""

    value: Hashable
    reads: tuple[int, ...] = ()

    def outcome(self, tallies: Sequence[Exact]) -> Hashable:
        return self.value


class Mean(Constant):
    """Stands for a continuous result, of which best play needs no more."""


@frozen
class Affine:
    """The result `offset + sum(slopes[i] * tallies[i])`."""

    offset: Exact
    slopes: tuple[Exact, ...]
    kind: type = int
    """The type of the result: int, Fraction, or float, which follows the formula up to rounding."""
    nearest: bool = False
    """Whether a float is sure to be the one nearest to the formula."""

    @classmethod
    def like(cls, offset: Exact, slopes: tuple[Exact, ...]) -> "Affine":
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


@frozen
class Computed:
    """A result that only the rules can work out from the tallies, through `Results`."""

    key: int
    """What `Results` knows this result by. Terminals may share a key."""
    reads: tuple[int, ...]
    """The tallies that matter here. The others may be passed with any value."""


@frozen
class Frontier(Computed):
    """Where plays were left unexplored. Its `shape` is a `Constant` that is `Unexplored`."""


class Rounding(NamedTuple):
    """What floats would mean, in a model that was explored in part."""

    error: float
    """The relative error that they may have in every probability."""
    stands_in: bool
    """Whether fractions were asked for, so that floats may give only bounds."""


@frozen
class Unexplored:
    """Stands for the results of some unexplored plays, with what is proved of those that end."""

    ends: Range | None = None
    """None unless they are sure to be numbers."""
    whole: bool = False
    optional: bool = True
    """Whether `given` may discard them."""
    rounding: Rounding | None = None


Terminal = Constant | Affine | Computed
Shape = Constant | Affine | tuple["Shape", ...]
"""A formula for a result. A tuple of shapes describes a tuple."""


class Results(Protocol):
    """The result function of `Computed` terminals: a solver's only way to run the rules.

    A solver never calls it after returning, and lets its exceptions pass.
    """

    def outcome(self, key: int, tallies: Sequence[Exact]) -> Hashable:
        """The result, or `DISCARDED`. Only tallies that some play ends with are passed."""

    def shape(self, key: int, ranges: Sequence[Range]) -> Shape | None:
        """A formula that is proved for all tallies within `ranges`, if one is known."""
