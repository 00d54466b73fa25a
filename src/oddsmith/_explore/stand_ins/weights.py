"""Numbers used as probabilities or weights, as the exact fractions that were meant."""

import math
import numbers
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from oddsmith._errors import GameError
from oddsmith._explore.playing.play import Play
from oddsmith._rules.floats import meant

_INT = frozenset({int})


class Weights:
    def __init__(self, play: Play) -> None:
        self._play = play
        self._known: dict[tuple[Any, ...], tuple[int, ...]] = {}

    def exact(self, number: Any, role: str) -> Fraction:
        if isinstance(number, numbers.Integral | np.bool_):
            return Fraction(int(number))
        if not isinstance(number, numbers.Real | Decimal) or not (
            isinstance(number, Fraction) or math.isfinite(number)
        ):
            self._play.refuse(GameError, f"{role} must be a finite number, not {number!r}.")
        return meant(number, self._inexact)

    def _inexact(self, value: float) -> None:
        self._play.warn(
            f"At {self._play.here()}, the chance {value!r} is neither a short decimal nor a "
            "simple fraction, so its binary value is used. Write it as a Fraction if another "
            "number is meant."
        )

    def whole(self, given: Iterable[Any], cumulative: bool = False) -> tuple[int, ...]:
        """Whole numbers in the same proportions as the weights."""
        weights = tuple(given)
        if (
            _INT.issuperset(map(type, weights))
            and not cumulative
            and any(weights)
            and min(weights) >= 0
        ):
            return weights
        key = (cumulative, *map(type, weights), *weights)
        try:
            return self._known[key]
        except (KeyError, TypeError):
            pass
        exact = [self.exact(weight, "A weight") for weight in weights]
        if cumulative:
            exact = [b - a for a, b in zip([Fraction(0), *exact], exact)]
        if any(weight < 0 for weight in exact):
            problem = (
                "cum_weights must not decrease" if cumulative else "Weights cannot be negative"
            )
            self._play.refuse(GameError, f"{problem}, but they are {_listed(weights)}.")
        if not any(exact):
            message = f"The weights {_listed(weights)} are all zero. Give one a positive weight."
            self._play.refuse(GameError, message)
        scale = math.lcm(*(weight.denominator for weight in exact))
        if len(self._known) > 10_000:
            self._known.clear()
        self._known[key] = tuple(int(weight * scale) for weight in exact)
        return self._known[key]


def _listed(weights: tuple[Any, ...]) -> str:
    return f"[{', '.join(map(str, weights[:12]))}{', ...' * (len(weights) > 12)}]"
