"""Where the draws of each thread go."""

import random
import threading
from collections.abc import Callable
from typing import NoReturn, Protocol

from oddsmith._host.undo import Undo, reversible


class Source(Protocol):
    """Answers the draws that a thread makes from any generator."""

    @property
    def python(self) -> random.Random:
        """Takes the draws of the `random` module, and of every ordinary `random.Random`."""

    @property
    def numpy_legacy(self) -> object:
        """Takes the draws of `np.random` and `RandomState`. A missing method is unanswerable."""

    @property
    def numpy_generator(self) -> object:
        """Takes the draws of `Generator`. A missing method is unanswerable."""

    def seeded(self, private: bool) -> None:
        """Hear that a seed other than None was given to a global or a private generator."""

    def unanswerable(self, what: str) -> NoReturn:
        """Refuse randomness that cannot be passed on. `what` completes "The rules use ..."."""


Reseed = Callable[[object], int]
"""Gives the seed to use. Its argument is the one given to a private generator, or else None."""


class _Current(threading.local):
    source: Source | None = None
    lenient = False
    reseed: Reseed | None = None
    """Seeds the real generators, while there is no source."""


current = _Current()


def current_source() -> Source | None:
    return current.source


def is_playing() -> bool:
    """Whether this thread is within a play, and so holds the lock."""
    return current.source is not None or current.reseed is not None


@reversible
def drawing_from(undo: Undo, source: Source | None, *, lenient: bool = False) -> None:
    """Send this thread's intercepted draws to `source`, or with None to the real generators.

    If `lenient`, the rules may read a generator's state and use the system's generator, whose
    draws go to the source where they can.
    """
    undo.set(current, "source", source)
    undo.set(current, "lenient", lenient)
