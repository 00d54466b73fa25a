"""Drops what one thread prints, while other threads print as usual."""

import operator
import sys
import threading
from collections.abc import Iterable
from itertools import compress
from typing import TextIO

from oddsmith._errors import GameError
from oddsmith._host.undo import Undo, reversible


class _Thread(threading.local):
    muted: frozenset[str] = frozenset()


thread = _Thread()


class _Stream:
    """One of the standard streams. Whatever keeps hold of it, as a logger may, is heard later."""

    def __init__(self, name: str, real: TextIO | None) -> None:
        self._name, self._real = name, real

    def _open(self) -> TextIO | None:
        return None if self._name in thread.muted else self._real

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        return len(text) if (stream := self._open()) is None else stream.write(text)

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def flush(self) -> None:
        if (stream := self._open()) is not None:
            stream.flush()

    def readline(self, size: int = -1) -> str:
        if (stream := self._open()) is None:
            raise GameError("A play cannot ask for input. Let a strategy choose, with rng.decide.")
        return stream.readline(size)

    def __getattr__(self, name: str) -> object:
        return getattr(self._real, name)


@reversible
def muted(undo: Undo, *also: str) -> None:
    """Drop what this thread writes to `sys.stdout`. This may be nested.

    `also` may name "stderr", and "stdin", which refuses to wait for an answer to a hidden prompt.
    """
    names = ("stdout", *also)
    undo.set(thread, "muted", thread.muted.union(names))
    for name in names:
        real = getattr(sys, name)
        stream = _Stream(name, real)
        # Put back only if nobody has replaced it since. Lazy iterators keep that test compiled.
        still_ours = map(operator.is_, map(vars(sys).get, [name]), [stream])
        undo.later(vars(sys).update, compress([(name, real)], still_ours))
        setattr(sys, name, stream)


@reversible
def unmuted(undo: Undo) -> None:
    """Let this thread be heard for a while, as for a report of progress."""
    undo.set(thread, "muted", frozenset())
