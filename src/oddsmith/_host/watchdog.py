"""Stops code that is run for real and never returns."""

import _thread
import signal
import sys
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import FrameType

from oddsmith._host.undo import Undo

_LOOKS = 10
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
    bytecodes, so one long call of compiled code finishes first.

    Signals reach only the main thread. Any other is guarded only with `any_thread`, by a trace
    function, which makes its Python about three times slower.
    """

    def __init__(
        self,
        progress: Callable[[], object],
        seconds: float,
        *,
        clock: Callable[[], float] = time.process_time,
        max_bytes: int | None = None,
        any_thread: bool = False,
    ) -> None:
        super().__init__()
        self._progress, self._seconds, self._clock = progress, seconds, clock
        self._max_bytes, self._any_thread = max_bytes, any_thread
        self.alarms: list[None] = []
        """An item for each time that `Stalled` was raised, even if it was then caught."""
        self._running = threading.Lock()
        self._stalled_at: object = None

    def _begin(self) -> None:
        outer = signal.getsignal(_SIGNAL)
        if threading.current_thread() is threading.main_thread() and outer is not None:
            self.later(signal.signal, _SIGNAL, outer)
            signal.signal(_SIGNAL, partial(self._handle, outer))
            interrupt: Callable[[], object] = partial(_thread.interrupt_main, _SIGNAL)
        elif self._any_thread:
            self.later(sys.settrace, sys.gettrace())
            interrupt = partial(self._trip, threading.get_ident())
            sys.settrace(_no_trace)
        else:
            return
        self.do(self._running.acquire, self._running.release)
        with suppress(RuntimeError):  # Some platforms have no threads.
            _thread.start_new_thread(self._watch, (interrupt,))

    def _watch(self, interrupt: Callable[[], object]) -> None:
        interval = min(self._seconds / _LOOKS, 0.25)
        last, waited, before, memory = None, 0.0, self._clock(), 0
        while not self._running.acquire(timeout=interval):
            position, now = self._progress(), self._clock()
            if position is None or position != last:
                last, waited, memory = position, 0.0, 0
            else:
                # A long gap between looks means that the process was suspended.
                waited += min(now - before, interval)
                memory = memory or (memory_in_use() if self._max_bytes else 0)
                heavy = self._max_bytes and memory_in_use() - memory > self._max_bytes
                if waited >= self._seconds or heavy:
                    self._stalled_at = position
                    interrupt()
            before = now
        self._running.release()

    def _check(self, *event: object) -> None:
        position = self._stalled_at
        if position is not None and self._running.locked() and position == self._progress():
            self.alarms.append(None)
            raise Stalled

    def _handle(self, outer: object, number: int, frame: FrameType | None) -> None:
        self._check()
        if callable(outer):
            outer(number, frame)

    def _trip(self, thread: int) -> None:
        """Have the next line of the thread's innermost call check whether it has stalled."""
        if frame := sys._current_frames().get(thread):
            # Python drops a trace function that raises, and stops tracing. This starts it again.
            weakref.finalize(check := partial(self._check), self._resume_tracing, thread)
            frame.f_trace = check

    def _resume_tracing(self, thread: int) -> None:
        if threading.get_ident() == thread and self._running.locked():
            sys.settrace(_no_trace)


def _no_trace(frame: FrameType, event: str, argument: object) -> None:
    """Follows no call, but keeps tracing on, so that another thread can set a frame's own."""


def memory_in_use() -> int:
    """The bytes of memory that this process holds, or 0 if that cannot be told."""
    try:
        import psutil
    except ImportError:
        return 0
    return int(psutil.Process().memory_info().rss)
