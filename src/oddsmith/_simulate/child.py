"""Calls made in a child process on behalf of a thread.

Dask runs its tasks in threads, where an endless play can be stopped only at a great cost in speed,
and where plays would take turns. Its workers are daemons, which `multiprocessing` allows no child.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from typing import IO, TypeVar, cast

T = TypeVar("T")

_ATTEMPTS = 3


class _Thread(threading.local):
    child: "subprocess.Popen[bytes] | None" = None
    """It lives until its input is closed, which is when this thread or process ends."""


_thread = _Thread()


def call_in_child(function: Callable[[], T]) -> T:
    """Call a function that pickles in this thread's child, or in a new one if that dies."""
    command = [sys.executable, "-P", "-c", f"import {__name__} as child; child._serve()"]
    for _ in range(_ATTEMPTS):
        child = _thread.child or subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        _thread.child = child
        assert child.stdin and child.stdout
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            _send(child.stdin, sys.path, function)
            result, error = pickle.load(child.stdout)
            break
        _thread.child = None
        child.kill()
        child.communicate()
    else:
        raise BrokenExecutor("The worker's child process died.")
    if error:
        raise error
    return cast(T, result)


def _send(pipe: IO[bytes], *messages: object) -> None:
    pipe.write(b"".join(map(pickle.dumps, messages)))
    pipe.flush()


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, BrokenPipeError), open(os.dup(1), "wb") as replies:
        # The replies have the pipe to themselves, whatever a library prints.
        os.dup2(2, 1)
        while True:
            sys.path[:] = pickle.load(sys.stdin.buffer)
            function = pickle.load(sys.stdin.buffer)
            try:
                _send(replies, (function(), None))
            except Exception as error:
                _send(replies, (None, error))
