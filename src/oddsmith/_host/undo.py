"""Temporary changes to the process, which are undone whatever instant Ctrl-C arrives.

Python raises `KeyboardInterrupt` between bytecodes, so any `finally` or `__exit__` written in
Python can be cut short, even before its first line. Compiled code cannot be. So a change is made
and logged in one compiled call, and the whole log is played back in another.
"""

import functools
import io
import operator
import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Concatenate, ParamSpec, Self, TypeVar

P = ParamSpec("P")
K = TypeVar("K")
V = TypeVar("V")
Step = Callable[[], object]

LOCK = threading.RLock()
"""Held while a game's objects or the `random` module are changed, as all threads share them."""

_call: Callable[[Step], object] = operator.call
_exhaust = deque[object](maxlen=0).extend


class Undo(io.IOBase):
    """A log of steps that `close` runs once, last first. It serves one `with` statement.

    The base class is here for its `__exit__`, which is compiled and calls `close`. Steps should be
    compiled too, as `setattr` is, and must not fail. An `ExitStack` in between loses the guarantee.
    """

    def __init__(self) -> None:
        self._steps: list[Step] = [_end]
        vars(self)["close"] = partial(_exhaust, map(_call, iter(self._steps.pop, _end)))

    def __enter__(self) -> Self:
        try:
            self._begin()
            return self
        except BaseException:
            self.close()
            raise

    def _begin(self) -> None:
        """Make the changes that entering the `with` statement should."""

    def later(self, function: Callable[..., object], *args: object) -> None:
        """Log a call. Log it before making the change that it undoes."""
        self._steps.append(partial(function, *args))

    def do(self, step: Step, inverse: Step) -> None:
        """Take a step and log its inverse, or do neither."""
        steps: list[Step] = [step, partial(self._steps.append, inverse)]
        _exhaust(map(_call, steps))

    def hold_lock(self) -> None:
        self.do(LOCK.acquire, LOCK.release)

    def enter(self, inner: "Undo") -> None:
        """Enter a context until this one is closed."""
        # This step keeps `inner` alive, which would close as soon as it was collected.
        self.later(inner.__exit__, None, None, None)
        inner.__enter__()

    def put(self, table: dict[K, V], key: K, value: V) -> None:
        if key in table:
            self.later(table.update, {key: table[key]})
        else:
            self.later(table.pop, key, None)
        table[key] = value

    def set(self, owner: object, name: str, value: object) -> None:
        """Set an attribute that is kept in the owner's `__dict__`."""
        if name in vars(owner):
            inverse: Step = partial(setattr, owner, name, vars(owner)[name])
        else:
            inverse = partial(delattr, owner, name)
        self.do(partial(setattr, owner, name, value), inverse)


def _end() -> None:
    """Marks the bottom of a log."""


class _Reversible(Undo):
    def __init__(self, begin: Callable[[Undo], None]) -> None:
        super().__init__()
        self._changes = begin

    def _begin(self) -> None:
        self._changes(self)


def reversible(begin: Callable[Concatenate[Undo, P], None]) -> Callable[P, Undo]:
    """Make a context manager of a function that logs its changes in its first argument."""

    @functools.wraps(begin)
    def manager(*args: P.args, **kwargs: P.kwargs) -> Undo:
        return _Reversible(lambda undo: begin(undo, *args, **kwargs))

    return manager
