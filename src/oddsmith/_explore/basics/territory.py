"""Tells the user's code from libraries, and names places in it."""

import linecache
import os
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import FrameType

_PACKAGE = Path(__file__).parents[2]
_GAMES = str(_PACKAGE / "games")
LOOPS = str(_PACKAGE / "_explore" / "stand_ins" / "loops.py")
_LIBRARIES = ("<frozen", str(_PACKAGE) + os.sep, sysconfig.get_path("stdlib") + os.sep)


@cache
def _is_library(filename: str) -> bool:
    if filename.startswith(_GAMES):
        return False
    installed = "site-packages" in filename or "dist-packages" in filename
    return installed or filename.startswith(_LIBRARIES)


def is_engines(kind: type) -> bool:
    return kind.__module__.startswith("oddsmith._explore.")


class Territory:
    """Everything outside Python's and the installed libraries, and the game's own package."""

    def __init__(self, game: object) -> None:
        named = getattr(getattr(game, "func", game), "__module__", None) or ""
        package = named.partition(".")[0]
        module = sys.modules.get(package)
        homes = [*getattr(module, "__path__", ()), getattr(module, "__file__", None)]
        foreign = package in sys.stdlib_module_names or package in ("oddsmith", "numpy")
        self._file = getattr(getattr(game, "__code__", None), "co_filename", None)
        self._homes = () if foreign else tuple(home for home in homes if home)

    def owns(self, filename: str) -> bool:
        return not _is_library(filename) or filename.startswith(self._homes)

    def wrote(self, filename: str) -> bool:
        """Like `owns`, but false for the methods that libraries make with `exec`."""
        return filename == self._file or (filename != "<string>" and self.owns(filename))

    def may_rewrite(self, filename: str) -> bool:
        return self.owns(filename) or filename == LOOPS


def place(filename: str, line: int) -> str:
    """A line of the user's code, by a path that is short if the file is nearby."""
    here = os.getcwd() + os.sep
    return f"{filename.removeprefix(here)} line {line}"


def quote(filename: str, line: int) -> str:
    """A place and the code there, to end a message with."""
    text = linecache.getline(filename, line).strip()
    return f"\n  at {place(filename, line)}" + (f": {text}" if text else "")


def outward(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back
