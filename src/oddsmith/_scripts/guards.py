"""Stops set-up as it is about to draw, write a file, ask for input or reach outside."""

import builtins
import functools
import io
import os
import random
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import NoReturn

from oddsmith._host import interception
from oddsmith._host.heap import Heap, Reference, roots
from oddsmith._host.undo import Undo
from oddsmith._host.user_code import UserCode
from oddsmith._scripts.effects.library import ASKS, DRAWS, REACHES_OUT, WAITS, WRITES

READS_OUTPUT = "reads a file that a skipped statement may write"

Function = Callable[..., object]

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_BARRED = {
    ASKS: {"builtins": "input", "getpass": "getpass"},
    WAITS: {"time": "sleep"},
    WRITES: {
        "os": "remove unlink rename replace rmdir mkdir truncate chmod link symlink",
        "sqlite3": "connect",
    },
    REACHES_OUT: {
        "os": "system fork posix_spawn execv execve kill _exit",
        "subprocess": "Popen.__init__",
        "socket": "socket.__init__ getaddrinfo",
        "threading": "Thread.start",
        "multiprocessing.process": "BaseProcess.start",
    },
}


class Stopped(BaseException):
    """Set-up was about to do what it must not. `except Exception` lets this pass."""


class Guard:
    """The source of draws for set-up, which answers none.

    The patches act only while this is the thread's source. So they leave alone other threads, the
    import of a library, and a call of `odds`.
    """

    def __init__(self) -> None:
        self.deed = ""
        """Why the latest statement was stopped, even if it caught that."""
        self.path: str | None = None
        """The file that it was about to write."""
        self.unwritten: set[str | None] = set()
        """The files that skipped statements would have written. None is any file."""
        self.seeds = 0
        self._originals: dict[int, Function] = {}

    def stop(self, deed: str) -> NoReturn:
        self.deed = self.deed or deed
        raise Stopped

    @property
    def python(self) -> random.Random:
        self.stop(DRAWS)

    numpy_legacy = numpy_generator = python

    def seeded(self, private: bool) -> None:
        self.seeds += 1

    def unanswerable(self, what: str) -> NoReturn:
        self.stop(DRAWS)

    def patch(self, undo: Undo, imports: set[str]) -> None:
        """Put the guards in place, for a script that imports these packages."""
        for owner, name in ((builtins, "open"), (io, "open"), (os, "open")):
            self._patch(undo, owner, name, self._opening)
        for deed, modules in _BARRED.items():
            for module, names in modules.items():
                if module in sys.modules or module.partition(".")[0] in imports:
                    self._bar(undo, import_module(module), names.split(), deed)
        if "numba" in imports and find_spec("numba"):
            # Its decorators then return the Python function.
            undo.set(import_module("numba.core.config"), "DISABLE_JIT", True)
            undo.set(sys.modules["numba"], "prange", range)
        for verb in ("odds", "solve") if "oddsmith" in imports else ():
            self._unguard(undo, import_module("oddsmith"), verb)
        undo.set(builtins, "display", print)

    def _unguard(self, undo: Undo, owner: object, name: str) -> None:
        """Let a function draw, since what it returns does not depend on the draws."""
        real = getattr(owner, name)

        @functools.wraps(real)
        def unguarded(*args: object, **kwargs: object) -> object:
            with interception.drawing_from(None):
                return real(*args, **kwargs)

        self._originals[id(unguarded)] = real
        undo.set(owner, name, unguarded)

    def _bar(self, undo: Undo, module: object, names: list[str], deed: str) -> None:
        for *classes, name in (name.split(".") for name in names):
            owner = functools.reduce(getattr, classes, module)
            if hasattr(owner, name):
                self._patch(undo, owner, name, lambda *_, **__: self.stop(deed))

    def _patch(self, undo: Undo, owner: object, name: str, check: Function) -> None:
        real = getattr(owner, name)

        @functools.wraps(real)
        def guarded(*args: object, **kwargs: object) -> object:
            if interception.current_source() is self:
                check(*args, **kwargs)
            return real(*args, **kwargs)

        self._originals[id(guarded)] = real
        undo.set(owner, name, guarded)

    def _opening(self, file: object = None, mode: object = "r", *_: object, **more: object) -> None:
        if not isinstance(file, str | os.PathLike):
            return
        path, mode = os.path.abspath(file), more.get("flags", mode)
        if mode & _WRITING if isinstance(mode, int) else set(str(mode)) & set("wax+"):
            self.path = path
            self.stop(WRITES)
        if self.unwritten & {path, None}:
            self.stop(READS_OUTPUT)

    def release(self, namespaces: list[dict[str, object]]) -> None:
        """Replace the patches that set-up took hold of, as by `from random import randint`."""
        holders = _Holders(self._originals)
        holders.walk(*(root for namespace in namespaces for root in roots(namespace)))


class _Holders(Heap):
    def __init__(self, originals: dict[int, Function]) -> None:
        super().__init__(UserCode())
        self._originals = originals

    def note(self, reference: Reference) -> None:
        real = self._originals.get(id(reference.value)) or interception.original(reference.value)
        if real is not None and reference.setter:
            reference.setter(real)()
