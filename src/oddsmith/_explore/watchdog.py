"""Stops the rules if one run never ends, or if exploring takes too much memory."""

import contextlib
import ctypes
import sys
import threading
import time
from collections.abc import Iterator
from types import FrameType

from oddsmith._explore.basics.signals import Stalled
from oddsmith._explore.basics.territory import outward
from oddsmith._explore.explaining.spies import spy_on
from oddsmith._explore.run import Run
from oddsmith._explore.visiting.runner import Runner
from oddsmith._host.watchdog import memory_in_use
from oddsmith._limits import MAX_STATES

MAX_SECONDS = 5
"""Of processor time, for one run of the rules from one state to the next."""
MAX_BYTES = 3 * 10**9
"""For the states. A higher limit on states raises this in proportion."""

_INTERVAL = 0.25
_PLAYERS = Runner.play.__code__, spy_on.__code__


class Watchdog:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.max_bytes = MAX_BYTES * max(run.limits.max_states, MAX_STATES) // MAX_STATES
        self.line: tuple[str, int] | None = None
        """Where the rules were stuck."""
        self.overweight = False
        """Whether it was the states that took the memory."""

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        solver, caller = threading.get_ident(), sys._getframe(2)
        finished = threading.Event()
        thread = threading.Thread(target=self._watch, args=(finished, solver, caller), daemon=True)
        with contextlib.suppress(RuntimeError):  # Some platforms have no threads.
            thread.start()
        try:
            yield
        finally:
            finished.set()
            if thread.ident:
                thread.join()

    def _watch(self, finished: threading.Event, solver: int, caller: FrameType) -> None:
        if finished.wait(_INTERVAL):
            return
        run = self._run
        ceiling = memory_in_use() + self.max_bytes
        serial, since = -1, 0.0
        while not finished.wait(_INTERVAL):
            frames = list(outward(sys._current_frames().get(solver)))
            if caller not in frames:
                return
            frames = frames[: frames.index(caller)]
            playing = any(frame.f_code in _PLAYERS for frame in frames)
            if run.serial != serial or not playing:
                serial, since = run.serial, time.process_time()
            stuck = time.process_time() - since
            overweight = not run.solving_graph and memory_in_use() > ceiling
            if stuck > MAX_SECONDS or overweight:
                lines = [(f.f_code.co_filename, f.f_lineno) for f in frames if stuck > 0.1]
                self.line = next((at for at in lines if run.programs.territory.owns(at[0])), None)
                self.overweight = overweight and not self.line
                # Sent again each time round, in case a bare `except` swallows it.
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(solver), ctypes.py_object(Stalled)
                )
