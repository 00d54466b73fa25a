"""What is known about the plays that were not explored, where plays or states have no end."""

import math
from collections.abc import Hashable
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

from oddsmith._frozen import frozen
from oddsmith._model.terminals import Rounding
from oddsmith._results.numbers import Number, Weight, is_finite

Outcome: TypeAlias = Any
"""What a game returns or a player sees: hashable, perhaps ordered, and of the user's own type."""


@frozen
class Span:
    """Numbers from `low` to `high`; with a `stride`, only `origin` plus its multiples."""

    low: Number
    high: Number
    origin: int | Fraction = 0
    stride: int | Fraction = 0
    besides: frozenset[Hashable] = frozenset()

    def may_hold(self, outcome: object) -> bool:
        if isinstance(outcome, complex) and not outcome.imag:
            outcome = outcome.real
        if not isinstance(outcome, int | float | Fraction | Decimal) or outcome in self.besides:
            return False
        if outcome != outcome or outcome in (math.inf, -math.inf):
            return False
        exact = Fraction(outcome)
        on_grid = not self.stride or (exact - self.origin) % self.stride == 0
        return on_grid and self.low <= exact <= self.high


@frozen
class Only:
    """One value."""

    low: Hashable

    @property
    def high(self) -> Hashable:
        return self.low

    def may_hold(self, outcome: object) -> bool:
        return bool(outcome == self.low)


@frozen
class Tuples:
    """Tuples whose elements each have a support of their own."""

    parts: tuple["Support", ...]

    @property
    def low(self) -> tuple[Hashable, ...]:
        return tuple(part.low for part in self.parts)

    @property
    def high(self) -> tuple[Hashable, ...]:
        return tuple(part.high for part in self.parts)

    def may_hold(self, outcome: object) -> bool:
        return (
            isinstance(outcome, tuple)
            and len(outcome) == len(self.parts)
            and all(part.may_hold(each) for part, each in zip(self.parts, outcome))
        )


Support = Span | Only | Tuples


@frozen
class Rest:
    """Some unexplored plays: their weight, and whatever is proved about their outcomes."""

    weight: Weight
    support: Support | None = None
    """None if they may end in anything."""
    optional: bool = False
    """Whether `given` may yet discard any part of them."""
    mean: Number | None = None
    variance: Number | None = None
    """The mean and variance among these plays alone; floats where outcomes are rounded."""
    error: Fraction = Fraction()
    """How far rounding may have moved their outcomes, in finding those two."""
    rounding: Rounding | None = None

    def may_hold(self, outcome: object) -> bool:
        return self.support is None or self.support.may_hold(outcome)

    @property
    def ends(self) -> tuple[Number, Number]:
        """The least and greatest outcome, taken to be a number."""
        if isinstance(self.support, Span):
            return self.support.low, self.support.high
        return -math.inf, math.inf

    @property
    def bounded(self) -> bool:
        return all(map(is_finite, self.ends))
