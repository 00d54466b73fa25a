"""What `random()` returns: a number that is narrowed down by each comparison, and never chosen."""

import math
import operator as ops
from collections.abc import Callable, Hashable
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import NoReturn, cast

import numpy as np

from oddsmith._errors import GameError, UnsupportedError
from oddsmith._machine.assumptions import Assumption, Kind
from oddsmith._machine.constants import Form
from oddsmith._machine.frames import MISSING
from oddsmith._machine.run import Run
from oddsmith._machine.values.abstract import Abstract, Decoder, Encoder, Operator, Use
from oddsmith._rules.floats import meant

_ZERO, _ONE = Fraction(0), Fraction(1)
_BELOW: dict[Operator, bool] = {ops.lt: True, ops.le: True, ops.gt: False, ops.ge: False}
"""Landing exactly on a number has no chance."""

_SPLITS: dict[float, tuple[Fraction, tuple[int, int]]] = {}
"""How common thresholds split a fresh number."""


def warn_inexact(run: Run, number: float) -> None:
    run.warn(
        f"At {run.here()}, the chance {number!r} is neither a short decimal nor a simple "
        "fraction, so its binary value is used. Write it as a Fraction if another number is meant."
    )


class Uniform(Abstract):
    """Equally likely to be anywhere from `low` to `high`."""

    __slots__ = ("high", "kind", "low", "spent")

    def __init__(self, kind: type = float, low: Fraction = _ZERO, high: Fraction = _ONE) -> None:
        self.kind, self.low, self.high = kind, low, high
        self.spent: Hashable = None
        """The line at which it was rounded to a draw of its own. It must not be read again."""

    def unspent(self, run: Run) -> "Uniform":
        if self.spent is not None:
            run.withdraw(Assumption(Kind.UNREAD, self.spent))
        return self

    def encode(self, encoder: Encoder) -> Form:
        self.unspent(encoder.run)
        return encoder.known(self) or (_decode, self.kind, self.low, self.high)

    def real(self, run: Run, use: Use) -> NoReturn:
        run.refuse(
            GameError,
            f"{use.value} random() has no exact answer: it can only be scaled, and then rounded or "
            "compared with numbers, as in `rng.random() < 0.3`. For a whole number use randint or "
            "choice, for unequal chances use choices with weights, and for a continuous quantity "
            "use simulate.",
        )

    def describe(self) -> str:
        return f"<a number from {self.low} to {self.high}>"

    def example(self) -> object:
        return self.kind(0.5)

    def truth(self, run: Run) -> object:
        return True

    def binary(self, run: Run, operator: Operator, other: object, reflected: bool) -> object:
        below = _BELOW.get(operator)
        if type(other) is float and below is not None and self.kind is float:
            return self.is_below(run, other) is (below is not reflected)
        if below is None and operator is not ops.eq and operator is not ops.ne:
            return MISSING
        if other is self:
            return operator(self.example(), self.example())
        if type(other) is Uniform and below is not None:
            run.refuse(
                UnsupportedError,
                "Two values of random() cannot be compared with each other in an exact answer. "
                "Draw the order itself, with choice or shuffle, or use simulate.",
            )
        if type(other) is np.ndarray and other.dtype.kind in "biuf":
            answers = [self.binary(run, operator, each, reflected) for each in other.flat]
            return np.array(answers, bool).reshape(other.shape)[()]
        if not isinstance(other, Real | Decimal | Uniform | np.bool_):
            return MISSING
        answer = operator is ops.ne
        if below is not None:
            answer = self.is_below(run, cast("float", other)) is (below is not reflected)
        return (
            np.bool_(answer) if self.kind is not float or isinstance(other, np.generic) else answer
        )

    def is_below(self, run: Run, bound: float) -> bool:
        if self.spent is not None:
            self.unspent(run)
        common = type(bound) is float and self.low is _ZERO and self.high is _ONE
        split = _SPLITS.get(bound) if common else None
        if split is None:
            inexact: list[float] = []
            split = self._split(run, bound, inexact.append)
            if inexact:
                warn_inexact(run, inexact[0])
            elif common and len(_SPLITS) < 10_000:
                _SPLITS[bound] = split
        below = not run.script.branch(split[1])
        if below:
            self.high = split[0]
        else:
            self.low = split[0]
        if run.log is not None:
            run.log.append(Remark(f"random() {'<' if below else '>'} {bound}"))
        return below

    def _split(
        self, run: Run, bound: float, inexact: Callable[[float], None]
    ) -> tuple[Fraction, tuple[int, int]]:
        """The threshold, and the weights of lying below and above it."""
        if bound != bound:
            run.refuse(
                GameError, "What random() is compared with must be a finite number, not nan."
            )
        infinite = isinstance(bound, float | np.floating) and math.isinf(bound)
        point = Fraction(int(bound > 0)) if infinite else meant(bound, inexact)
        point = min(max(point, self.low), self.high)
        below = (point - self.low) / (self.high - self.low)
        return point, (below.numerator, below.denominator - below.numerator)


class Remark(str):
    """Text in the log of draws that stands as it is."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def _decode(decoder: Decoder, kind: type, low: Fraction, high: Fraction) -> Uniform:
    return decoder.keep(Uniform(kind, low, high), lambda: Uniform(kind, low, high))


class Uniforms(Abstract):
    """An array of independent uniform numbers, which can be compared, indexed and looped over."""

    __slots__ = ("numbers",)

    def __init__(self, shape: tuple[int, ...], numbers: list[object]) -> None:
        self.numbers = np.empty(len(numbers), object)
        self.numbers[:] = numbers
        self.numbers = self.numbers.reshape(shape)

    def encode(self, encoder: Encoder) -> Form:
        return _decode_array, self.numbers.shape, *encoder.forms(self.numbers.flat)

    def real(self, run: Run, use: Use) -> object:
        return Uniform().real(run, use) if self.numbers.size else np.empty(self.numbers.shape)

    def describe(self) -> str:
        return f"<an array of {self.numbers.size} random numbers>"

    def example(self) -> object:
        return np.zeros(self.numbers.shape)

    def item(self, key: object) -> object:
        part = self.numbers[key]  # type: ignore[call-overload]
        return Uniforms(part.shape, [*part.flat]) if type(part) is np.ndarray else part

    def binary(self, run: Run, operator: Operator, other: object, reflected: bool) -> object:
        bounds = other.numbers if type(other) is Uniforms else other
        if operator not in _BELOW or not isinstance(bounds, Real | np.ndarray):
            return MISSING
        pairs = np.broadcast(self.numbers, bounds)  # type: ignore[arg-type]
        run.script.expect(2 ** min(pairs.size, 999), f"An array of {pairs.size:,} comparisons")
        answers = [number.binary(run, operator, bound, reflected) for number, bound in pairs]
        return MISSING if MISSING in answers else np.array(answers, bool).reshape(pairs.shape)


def _decode_array(decoder: Decoder, shape: tuple[int, ...], *numbers: Form) -> Uniforms:
    return Uniforms(shape, decoder.values(numbers))
