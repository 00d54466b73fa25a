"""Tells the user's code from libraries, and names places in it."""

import linecache
import os
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterable
from functools import cache
from types import FrameType, ModuleType, TracebackType

CELL_LINES = 10_000
"""A notebook is compiled as one file, with this many lines for each cell."""

_IMMUTABLE_TYPE = 1 << 8
_CLASS_FACTORIES = ("builtins", "types", "abc")
"""The `__module__` of classes made by `exec`, `make_dataclass` and the like."""


def _spellings(path: str) -> set[str]:
    """A path with and without its symbolic links, ending in a separator."""
    return {
        os.path.normcase(resolve(path)) + os.sep for resolve in (os.path.abspath, os.path.realpath)
    }


def _folders(paths: Iterable[str]) -> tuple[str, ...]:
    return tuple(spelling for path in paths for spelling in _spellings(path))


def _is_within(filename: str, folders: tuple[str, ...]) -> bool:
    return any(spelling.startswith(folders) for spelling in _spellings(filename))


_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_ODDSMITH = _folders([_PACKAGE])
_GAMES = _folders([os.path.join(_PACKAGE, "games")])
# Where a module was really found covers a library that was moved, or that lies in a zip file.
_STANDARD = _folders([sysconfig.get_path("stdlib"), os.path.dirname(traceback.__file__)])


@cache
def is_oddsmiths(filename: str) -> bool:
    """Whether a file is part of Oddsmith, other than a built-in game."""
    if filename.startswith("<"):
        return False
    return _is_within(filename, _ODDSMITH) and not _is_within(filename, _GAMES)


@cache
def _is_library(filename: str) -> bool:
    """Whether a file is Python's, Oddsmith's or an installed package's."""
    if filename.startswith("<"):
        return filename.startswith("<frozen ")
    folders = {name for path in _spellings(filename) for name in path.split(os.sep)}
    installed = not folders.isdisjoint(("site-packages", "dist-packages"))
    return installed or _is_within(filename, _STANDARD + _ODDSMITH)


def is_third_party(module: object) -> bool:
    """Whether the module of this name is none of Python's, NumPy's and Oddsmith's."""
    package = str(module).partition(".")[0]
    return package not in sys.stdlib_module_names and package not in ("oddsmith", "numpy", "None")


def is_compiled(kind: type) -> bool:
    """Whether a class is written in C, so that its instances may hold more than attributes."""
    return bool(kind.__flags__ & _IMMUTABLE_TYPE)


def _names(module: ModuleType) -> dict[str, object]:
    """A module's namespace, read past `getattr`, which would wake a lazily loaded module."""
    names: dict[str, object] = object.__getattribute__(module, "__dict__")
    return names


def file_of(kind: type) -> str:
    """The file of the module that defines a class, or "" if it has none."""
    module = sys.modules.get(kind.__module__)
    filename = _names(module).get("__file__") if isinstance(module, ModuleType) else None
    return filename if isinstance(filename, str) else ""


def is_local_module(module: object) -> bool:
    """Whether a module is Python source that is not installed, so another process may lack it."""
    return isinstance(module, ModuleType) and _module_passes(module, lambda f: not _is_library(f))


def _module_passes(module: ModuleType, test: Callable[[str], bool]) -> bool:
    names = _names(module)
    name, filename, folders = map(names.get, ("__name__", "__file__", "__path__"))
    if name == "__main__":
        return True
    if isinstance(filename, str):
        return not filename.endswith((".so", ".pyd")) and test(filename)
    if names.get("__spec__") is None:
        return name not in sys.modules
    return isinstance(folders, Iterable) and bool(found := list(folders)) and all(map(test, found))


class UserCode:
    """All code outside Python and installed libraries, the built-in games, and the package of
    `game` even if that is installed."""

    def __init__(self, game: object = None) -> None:
        function = getattr(game, "func", game)
        package = str(getattr(function, "__module__", "")).partition(".")[0]
        module = sys.modules.get(package)
        homes = [*getattr(module, "__path__", ()), getattr(module, "__file__", None)]
        self._homes = [home for home in homes if home and is_third_party(package)]
        self._file = getattr(getattr(function, "__code__", None), "co_filename", None)
        self._owned: dict[str, bool] = {}

    def owns(self, filename: str) -> bool:
        """Whether the code compiled from a file, or from text such as "<stdin>", is the user's."""
        if filename not in self._owned:
            self._owned[filename] = not _is_library(filename) or _is_at(filename, *self._homes)
        return self._owned[filename]

    def wrote(self, filename: str) -> bool:
        """Like `owns`, but false for the methods that `dataclass` and others make with `exec`."""
        return self.owns(filename) and (filename != "<string>" or filename == self._file)

    def owns_module(self, module: ModuleType) -> bool:
        return _module_passes(module, self.owns)

    def owns_class(self, kind: type) -> bool:
        if is_compiled(kind):
            return False
        module = sys.modules.get(kind.__module__)
        if kind.__module__ in _CLASS_FACTORIES:
            return getattr(module, kind.__name__, None) is not kind
        if isinstance(module, ModuleType) and file_of(kind):
            return self.owns_module(module)
        return str(kind.__module__).partition(".")[0] not in sys.stdlib_module_names

    def innermost_line(self, calls: FrameType | TracebackType | None) -> tuple[str, int] | None:
        """The file and line of the deepest call that the user wrote, in a stack or a traceback."""
        if isinstance(calls, FrameType):
            outward: Iterable[tuple[FrameType, int]] = traceback.walk_stack(calls)
        else:
            outward = reversed(list(traceback.walk_tb(calls)))
        for frame, line in outward:
            if self.wrote(frame.f_code.co_filename):
                return frame.f_code.co_filename, line or frame.f_code.co_firstlineno
        return None


@cache
def _is_at(filename: str, *homes: str) -> bool:
    return not filename.startswith("<") and _is_within(filename, _GAMES + _folders(homes))


def place(filename: str, line: int) -> str:
    """A line of the user's code, by a path that is short if the file is nearby."""
    return f"{filename.removeprefix(os.getcwd() + os.sep)} {line_name(filename, line)}"


def line_name(filename: str, line: int) -> str:
    """Such as "line 3", or "cell 2 line 3" in a notebook."""
    if filename.endswith(".ipynb"):
        return "cell {} line {}".format(*divmod(line, CELL_LINES))
    return f"line {line}"


def quote(filename: str, line: int) -> str:
    """A place and the code there, to end a message with."""
    text = linecache.getline(filename, line).strip()
    return f"\n  at {place(filename, line)}" + (f": {text}" if text else "")
