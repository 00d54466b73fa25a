"""What `random()` returns: a number that is narrowed down by each comparison, and never chosen."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NoReturn

from oddsmith._errors import GameError, UnsupportedError
from oddsmith._explore.basics.constants import Form
from oddsmith._explore.playing.play import Play
from oddsmith._explore.stand_ins.intercept import class_asker, intercept
from oddsmith._explore.stand_ins.text import only_for_show
from oddsmith._explore.stand_ins.universe import ARITHMETIC, CONVERSIONS
from oddsmith._explore.stand_ins.weights import Weights

_ZERO, _ONE = Fraction(0), Fraction(1)


class Uniforms:
    """Makes uniform numbers, and remembers how common thresholds split a fresh one."""

    def __init__(self, play: Play, weights: Weights) -> None:
        self.play = play
        self._weights = weights
        self._splits: dict[float, tuple[Fraction, tuple[int, int]]] = {}

    def split(self, number: "Uniform", other: Any) -> tuple[Fraction, tuple[int, int]]:
        """The threshold, and the weights of lying below and above it."""
        low, high = number.low, number.high
        common = type(other) is float and low is _ZERO and high is _ONE
        if common and other in self._splits:
            return self._splits[other]
        if other is number:
            return low, (0, 1)
        if type(other) is Uniform:
            self.play.refuse(
                UnsupportedError,
                "Two values of random() cannot be compared with each other in an exact answer. "
                "Draw the order itself, with choice or shuffle, or use simulate.",
            )
        if isinstance(other, float) and math.isinf(other):
            other = 1 if other > 0 else 0
        point = min(max(self._weights.exact(other, "What random() is compared with"), low), high)
        below = (point - low) / (high - low)
        answer = point, (below.numerator, below.denominator - below.numerator)
        if common:
            self._splits[other] = answer
        return answer


class Uniform:
    """Equally likely to be anywhere from `low` to `high`."""

    __slots__ = ("high", "low", "source")

    def __init__(self, source: Uniforms, low: Fraction = _ZERO, high: Fraction = _ONE) -> None:
        self.source = source
        self.low = low
        self.high = high

    def __lt__(self, other: Any) -> bool:
        point, weights = self.source.split(self, other)
        if self.source.play.pick(weights):
            self.low = point
            return False
        self.high = point
        return True

    def __gt__(self, other: Any) -> bool:
        return other is not self and not self < other

    # Landing exactly on a number has no chance.
    def __le__(self, other: Any) -> bool:
        return not self > other

    def __ge__(self, other: Any) -> bool:
        return not self < other

    def __eq__(self, other: object) -> bool:
        return other is self

    def __repr__(self) -> str:
        if not only_for_show(self.source.play):
            _refuse(self, "Making text from")
        return f"<a number from {self.low} to {self.high}>"

    def __format__(self, specification: str) -> str:
        return repr(self)

    def __copy__(self, *_: object) -> "Uniform":
        return self

    __deepcopy__ = __copy__

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        # The rules may take this for a float. Libraries must not, or they would try to convert it.
        caller = class_asker()[0].f_code.co_filename
        return float if self.source.play.programs.territory.owns(caller) else Uniform

    def _fork(self) -> "Uniform":
        return Uniform(self.source, self.low, self.high)

    def _freeze(self, freezer: Any) -> Form:
        return _thaw, self.low, self.high, self.source


def _thaw(form: Form, thawing: Any) -> Any:
    return thawing.keep(Uniform(form[3], form[1], form[2]))


def _refuse(number: Uniform, doing: str) -> NoReturn:
    number.source.play.refuse(
        GameError,
        f"{doing} random() has no exact answer: it can only be compared with numbers, as in "
        "`rng.random() < 0.3`. For a whole number use randint or choice, for unequal chances "
        "use choices with weights, and for a continuous quantity use simulate.",
    )


def _refusing(doing: str) -> Callable[..., NoReturn]:
    return lambda self, *_: _refuse(self, doing)


for _name in (*ARITHMETIC, *CONVERSIONS):
    setattr(Uniform, f"__{_name}__", _refusing("Arithmetic on"))
Uniform.__hash__ = _refusing("Returning or hashing")  # type: ignore[method-assign]
intercept(
    Uniform, (float,), lambda number, name: _refuse(number, f"Reading .{name} of"), arrays=True
)
