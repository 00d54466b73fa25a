"""How much work an exact answer may take, and how that work is reported as it goes."""

from collections.abc import Callable
from contextvars import ContextVar
from numbers import Real

from oddsmith._errors import GameError
from oddsmith._frozen import frozen

Progress = Callable[[str, int, int | None], None]
"""Called now and then with what is being done, how much is done, and the total if known."""

MAX_STATES = 1_500_000
MAX_BRANCHES = 1_000_000
MAX_DIGITS = 200_000
TOLERANCE = 1e-13
"""The probability that is left unexplored, by default, where the states do not fit."""


def silent(doing: str, done: int, total: int | None) -> None:
    """Report no progress."""


display: ContextVar[Progress] = ContextVar("display", default=silent)
"""Where work is reported that an answer put off until it was needed."""


def displayed(doing: str, done: int, total: int | None) -> None:
    display.get()(doing, done, total)


@frozen
class Limits:
    """The limits that a caller can raise. The defaults keep a run under about 4 GB."""

    max_states: int = MAX_STATES
    max_branches: int = MAX_BRANCHES
    """Sequences of draws between one merged state and the next."""
    max_digits: int = MAX_DIGITS
    """Decimal digits in the denominator of an exact probability."""
    tolerance: float | None = None
    """The probability that may be left unexplored, or None for as little as can be."""

    def __post_init__(self) -> None:
        share = 0 if self.tolerance is None else self.tolerance
        if not isinstance(share, Real) or not 0 <= share < 1:
            raise GameError(f"tolerance must be None, or from 0 to below 1, not {share!r}.")
        for name in ("max_states", "max_branches", "max_digits"):
            value = getattr(self, name)
            if type(value) is not int or value < 1:
                raise GameError(f"{name} must be a whole number of 1 or more, not {value!r}.")
