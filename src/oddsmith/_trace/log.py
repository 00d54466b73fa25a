"""The record of what a play draws, and the values that the user gives in place of chance."""

import sys
import traceback
from collections.abc import Callable, Container, Iterable, Sequence
from fractions import Fraction
from itertools import islice
from numbers import Integral
from typing import NoReturn, TypeVar, cast

from oddsmith._errors import GameError, LimitError, OddsmithError
from oddsmith._host.user_code import line_name
from oddsmith._trace.values import printed, snapshot

T = TypeVar("T")

MAX_DRAWS = 100_000


class Stop(BaseException):
    """Ends the play. Not an Exception, so that the rules' handlers pass it."""


class RanOut(GameError):
    """The given values are only the start of a play, which is still worth showing."""


class DrawLog:
    """Every thing drawn so far. With a `script`, each is the next value of that."""

    def __init__(self, script: Sequence[str] | None, in_rules: Callable[[str], bool]) -> None:
        self.script = script
        self.made: list[object] = []
        self.decisions: list[object] = []
        self.error: OddsmithError | None = None
        self._in_rules = in_rules

    def stop(self, error: OddsmithError) -> NoReturn:
        self.error = self.error or error
        raise Stop

    def note(self, value: T) -> T:
        if len(self.made) >= MAX_DRAWS:
            self.stop(
                LimitError(
                    f"This play passed {MAX_DRAWS:,} draws, the limit for a trace. It may never "
                    "end, or it may hold many trials: trace one of those with --once."
                )
            )
        self.made.append(snapshot(value))
        return value

    def one_of(self, options: Sequence[T], drawn: T) -> T:
        """The option that the script names next, or without a script the one `drawn`."""
        if self.script is None:
            return self.note(drawn)
        return options[self.place(options)]

    def several(self, options: Sequence[T], drawn: Sequence[T], hint: str = "") -> list[T]:
        """As many options as were `drawn`, none taken twice."""
        if self.script is None:
            return [self.note(item) for item in drawn]
        taken: dict[int, None] = {}
        for _ in drawn:
            taken[self.place(options, hint, taken)] = None
        return [options[at] for at in taken]

    def ordering(self, items: Sequence[T], drawn: Sequence[T]) -> list[T]:
        hint = " A shuffle takes a value for every item, from first to last."
        return self.several(items, drawn, hint)

    def place(self, options: Sequence[object], hint: str = "", taken: Container[int] = ()) -> int:
        """Where among `options` the script's next value is."""
        word = self._next(hint)
        if isinstance(options, range):
            number = _number(word)
            whole = number is not None and number.denominator == 1 and int(number) in options
            found = [options.index(int(number))] if number is not None and whole else []
        else:
            texts = [printed(snapshot(option)) for option in options]
            found = [at for at, text in enumerate(texts) if text == word]
            found = found or [at for at, text in enumerate(texts) if _alike(text, word)]
        if not (free := [at for at in found if at not in taken]):
            self._impossible(word, f"{_described(options, taken)}.{hint}")
        self.note(options[free[0]])
        return free[0]

    def number(self, drawn: T, low: float, high: float, *, closed: bool = True) -> T:
        """A real number from `low` to `high`, which is included if `closed`."""
        if self.script is None:
            return self.note(drawn)
        given = _number(word := self._next(""))
        if given is None or not low <= given <= high or (float(given) == high and not closed):
            limit = "to" if closed else "up to but not including"
            self._impossible(word, f"a number from {low} {limit} {high}.")
        if isinstance(drawn, Integral) and given.denominator != 1:
            self._impossible(word, "a whole number.")
        return self.note(cast(Callable[[Fraction], T], type(drawn))(given))

    def _next(self, hint: str) -> str:
        assert self.script is not None
        if len(self.made) >= len(self.script):
            given = f"{len(self.script):,} value{'s' * (len(self.script) != 1)}"
            self.stop(RanOut(f"after the {given} of --draws, it draws again{self._where()}.{hint}"))
        return self.script[len(self.made)]

    def _impossible(self, word: str, offer: str) -> NoReturn:
        self.stop(
            GameError(
                f"Value {len(self.made) + 1:,} of --draws, {word[:60]}, cannot be drawn"
                f"{self._where()}. That draw gives {offer}"
            )
        )

    def _where(self) -> str:
        for frame, line in traceback.walk_stack(sys._getframe()):
            if self._in_rules(filename := frame.f_code.co_filename):
                return f" in {frame.f_code.co_name}, {line_name(filename, line)}"
        return ""


def possible(options: Sequence[T], weights: Iterable[float] | None) -> Sequence[T]:
    return options if weights is None else [it for it, weight in zip(options, weights) if weight]


def _number(word: str) -> Fraction | None:
    try:
        # Through float, an exponent such as 1e999999999 costs nothing.
        return Fraction(repr(float(word)) if "e" in word.lower() else word)
    except (ValueError, ZeroDivisionError, OverflowError):
        return None


def _alike(text: str, word: str) -> bool:
    """Equal but for the spaces and quotes that a shell removes, or as numbers."""
    bare = [each.translate(dict.fromkeys(map(ord, " '\""))) for each in (text, word)]
    if bare[0] == bare[1] or (text in ("True", "False", "None") and text.lower() == word.lower()):
        return True
    return _number(text) is not None and _number(text) == _number(word)


def _described(options: Sequence[object], taken: Container[int]) -> str:
    if isinstance(options, range) and options.step == 1 and not taken:
        return f"a whole number from {options.start} to {options.stop - 1}"
    left = (option for at, option in enumerate(options) if at not in taken)
    texts = list(dict.fromkeys(printed(snapshot(option)) for option in islice(left, 10_000)))
    return f"one of {', '.join(texts[:12])}{', ...' if texts[12:] else ''}"
