"""Stops code that is run for real and never returns."""

import _thread
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import FrameType

from oddsmith._host.undo import Undo

_LOOKS = 20
"""How often progress is looked at within the time limit."""
_SIGNAL = signal.SIGABRT if sys.platform == "win32" else signal.SIGURG
"""Only simulated, and chosen because a real one does the same with a handler as without."""


class Stalled(BaseException):
    """Raised inside code that has run out of time. Not an Exception, so that handlers pass it."""


class Watchdog(Undo):
    """Raises `Stalled` in the thread that enters it, if `progress()` stays the same for `seconds`.

    `progress` is called from another thread, and returns None while nothing is to be timed. With
    `max_bytes`, taking that much more memory with no progress counts as running out of time.
    `Stalled` is raised again and again, in case a bare `except` catches it. It arrives between
    bytecodes, so one long call of compiled code finishes first. Only the main thread is guarded.
    """

    def __init__(
        self,
        progress: Callable[[], object],
        seconds: float,
        *,
        clock: Callable[[], float] = time.process_time,
        max_bytes: int | None = None,
    ) -> None:
        super().__init__()
        self._progress, self._seconds, self._clock = progress, seconds, clock
        self._max_bytes = max_bytes
        self._running = threading.Lock()
        self._stalled_at: object = None

    def _begin(self) -> None:
        outer = signal.getsignal(_SIGNAL)
        if threading.current_thread() is threading.main_thread() and outer is not None:
            self.later(signal.signal, _SIGNAL, outer)
            signal.signal(_SIGNAL, partial(self._handle, outer))
            self.do(self._running.acquire, self._running.release)
            with suppress(RuntimeError):  # Some platforms have no threads.
                _thread.start_new_thread(self._watch, ())

    def _watch(self) -> None:
        interval = min(self._seconds / _LOOKS, 0.25)
        last, waited, before, memory = None, 0.0, self._clock(), 0
        while not self._running.acquire(timeout=interval):
            position, now = self._progress(), self._clock()
            if position is None or position != last:
                last, waited, memory = position, 0.0, 0
            else:
                # A long gap between looks means that the process was suspended.
                waited += min(now - before, 0.25 + interval)
                memory = memory or (memory_in_use() if self._max_bytes else 0)
                heavy = self._max_bytes and memory_in_use() - memory > self._max_bytes
                if waited >= self._seconds or heavy:
                    self._stalled_at = position
                    _thread.interrupt_main(_SIGNAL)
            before = now
        self._running.release()

    def _handle(self, outer: object, number: int, frame: FrameType | None) -> None:
        position = self._stalled_at
        if position is not None and self._running.locked() and position == self._progress():
            raise Stalled
        if callable(outer):
            outer(number, frame)


def memory_in_use() -> int:
    """The bytes of memory that this process holds, or 0 if that cannot be told."""
    try:
        import psutil
    except ImportError:
        return 0
    return int(psutil.Process().memory_info().rss)
