"""Everything outside a play that the rules can reach: globals, closures, classes and defaults.

These objects are shared by all plays. They are never copied into a state, they are watched for
changes, and any source of randomness among them is swapped for the engine's.
"""

import contextlib
import copy
import functools
import importlib
import io
import operator
import sys
from collections import ChainMap, UserDict, UserList, deque
from collections.abc import Callable, Iterator, Sized
from enum import Enum
from types import CellType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from types import MemberDescriptorType as Slot
from typing import Any

import numpy as np

from oddsmith._errors import GameError
from oddsmith._explore.basics.constants import overrides
from oddsmith._explore.basics.territory import Territory, is_engines
from oddsmith._explore.outside import generators
from oddsmith._explore.outside.bytecode import Uses, uses_of
from oddsmith._explore.outside.caution import Caution
from oddsmith._explore.outside.watch import MISSING, Watch

_INERT = frozenset({int, str, float, bool, bytes, complex, range, type(None)})
_CONTAINERS = (list, dict, set, deque, bytearray)

Put = Callable[[Any], None] | None
"""How to replace a value in whatever holds it."""


class Surroundings:
    def __init__(self, territory: Territory) -> None:
        self._territory = territory
        self.outer: dict[int, Any] = {}
        self.watch = Watch()
        self.generators = generators.RealGenerators()
        self.cached: list[CodeType] = []
        """The functions whose results `functools.cache` keeps."""
        self.added_to: set[str] = set()
        self.caution = Caution()
        self._stores_attributes = self._stores_cells = False
        self._reached_again: set[int] = set()
        self._names: set[str] = set()
        self._modules: list[tuple[ModuleType, set[str]]] = []
        self._pending: deque[tuple[str, Any, Put]] = deque()
        self._owners: list[tuple[str, Any]] = []
        self._containers: list[tuple[str, Any]] = []
        self._cells: list[tuple[str, CellType]] = []
        self._swaps: list[tuple[Callable[[Any], None], Any]] = []
        self._adopted: list[int] = []
        self.engine_made: list[Any] = []
        """The stand-ins and other objects of the engine's that were met."""

    def survey(self, arguments: dict[str, Any], shared: dict[str, Any]) -> None:
        """Take in what is `shared`, and the code and constants within `arguments`, which each
        play gets its own copy of."""
        seen: set[int] = set()
        copied: deque[tuple[str, Any, Put]] = deque(
            (name, value, _setter(arguments, name)) for name, value in arguments.items()
        )
        while copied:
            name, value, put = copied.popleft()
            if type(value) in _INERT or self._swapped(value, put) or id(value) in seen:
                continue
            seen.add(id(value))
            self._reached_again.add(id(value))
            if self._is_data(value):
                self._pending.append((name, type(value), None))
                copied += self._parts(name, value)
            else:
                if put and issubclass(type(value), Sized) and type(value).__hash__ is None:
                    # A library's container cannot be put back as it was, so the rules get a copy.
                    self._swaps.append((put, value))
                    put(value := copy.deepcopy(value))
                self._pending.append((name, value, None))
        self._pending += ((name, value, _setter(shared, name)) for name, value in shared.items())
        self._drain()

    def adopt(self, kind: type) -> bool:
        """Take in a class that a play defined, unless it holds something of the engine's."""
        before = len(self.outer)
        self.watch.inner, self.engine_made = True, []
        self._pending.append((kind.__name__, kind, None))
        self._drain()
        self._adopted += list(self.outer)[before:]
        return not self.engine_made

    def forget_adopted(self) -> None:
        for identity in self._adopted:
            del self.outer[identity]
        self._adopted.clear()
        self.watch.forget_inner()

    def swap_back(self) -> None:
        """Give the user's generators their places again."""
        while self._swaps:
            put, original = self._swaps.pop()
            put(original)

    def is_private(self, value: object) -> bool:
        """Whether this is a list that the rules reach in one way only."""
        return type(value) is list and id(value) not in self._reached_again

    def is_users(self, kind: type) -> bool:
        module = sys.modules.get(kind.__module__)
        filename = getattr(module, "__file__", None)
        if filename is None:
            return kind.__module__.partition(".")[0] not in sys.stdlib_module_names
        return self._territory.owns(filename)

    def _is_data(self, value: Any) -> bool:
        kind = type(value)
        plain = (*_CONTAINERS, tuple, frozenset, MethodType, functools.partial)
        if issubclass(kind, type | Enum) or generators.generator_behind(value) is not None:
            return False
        return issubclass(kind, plain) or kind is np.ndarray or self._has_attributes(kind)

    def _has_attributes(self, kind: type) -> bool:
        return kind in (SimpleNamespace, UserList, UserDict, ChainMap) or self.is_users(kind)

    def _swapped(self, value: Any, put: Put) -> bool:
        if (generator := generators.generator_behind(value)) is not None:
            self.generators.add(generator)
        replacement = generators.stand_in(value) if put else None
        if put is None or replacement is None:
            return False
        self._swaps.append((put, value))
        put(replacement)
        self.outer[id(replacement)] = replacement
        return True

    def _drain(self) -> None:
        while self._pending:
            while self._pending:
                name, value, put = self._pending.popleft()
                if type(value) in _INERT or self._swapped(value, put):
                    continue
                if id(value) in self.outer:
                    self._reached_again.add(id(value))
                else:
                    self._visit(name, value)
            for module, taken in self._modules:
                fresh = (self._names & vars(module).keys()) - taken
                taken |= fresh
                self._take(vars(module), fresh, f"{module.__name__}.")
        # Watching starts now, when every swap has been made.
        while self._containers:
            self.watch.container(*self._containers.pop())
        # Attributes and cells are watched only if some code could assign to them.
        while self._stores_attributes and self._owners:
            self._watch_attributes(*self._owners.pop())
        while self._stores_cells and self._cells:
            name, cell = self._cells.pop()
            self.watch.value(name, functools.partial(_contents, cell), _cell_setter(cell))

    def _take(self, namespace: dict[str, Any], names: set[str], prefix: str = "") -> None:
        for name in sorted(names & namespace.keys()):
            self._pending.append((prefix + name, namespace[name], _setter(namespace, name)))

    def _visit(self, name: str, value: Any) -> None:
        kind = type(value)
        self.outer[id(value)] = value
        if is_engines(kind) and kind.__name__ != "ExactChance":
            self.engine_made.append(value)
        elif kind is FunctionType:
            self._function(name, value)
        elif kind is CellType:
            self._cells.append((name, value))
            self._pending.append((name, _contents(value), _cell_setter(value)))
        elif issubclass(kind, ModuleType):
            filename = vars(value).get("__file__")
            if value.__name__ == "__main__" or (filename and self._territory.owns(filename)):
                self._modules.append((value, set()))
                self._owners.append((name, value))
        elif issubclass(kind, type):
            self._class(name, value)
        elif self._is_data(value) or issubclass(kind, Enum):
            self._data(name, value)
        elif issubclass(kind, Iterator) and not issubclass(kind, io.IOBase):
            raise GameError(
                f"The rules use {name}, an iterator that outlives a play, so each play would "
                "differ from the last. Make it inside the game, or pass a list."
            )
        elif kind is functools.cached_property:
            self.watch.caches.add(value.attrname)
            self.cached.append(value.func.__code__)
            self._pending.append((name, value.func, None))
        elif issubclass(kind, Sized) and (kind.__hash__ is None or not overrides(value, "__eq__")):
            self.watch.opaque(name, value)
        elif kind in (staticmethod, classmethod, property) or hasattr(kind, "cache_info"):
            inner = (getattr(value, part, None) for part in ("__wrapped__", "fget", "fset"))
            self._pending += ((name, function, None) for function in inner)
            if hasattr(kind, "cache_info") and type(value.__wrapped__) is FunctionType:
                self.cached.append(value.__wrapped__.__code__)

    def _function(self, name: str, function: FunctionType) -> None:
        cells = zip(function.__code__.co_freevars, function.__closure__ or ())
        if not self._territory.owns(function.__code__.co_filename):
            self._pending.append((name, vars(function).get("__wrapped__"), None))
            return
        self._note(function, uses := uses_of(function.__code__))
        namespace = function.__globals__
        self._take(namespace, uses.loaded)
        if uses.rebinds_anything:
            self._containers.append(("a global", namespace))
        for stored in uses.stored:
            get = functools.partial(namespace.get, stored, MISSING)
            self.watch.value(stored, get, _setter(namespace, stored))
        self._pending += ((variable, cell, None) for variable, cell in cells)
        self._pending += ((module, _imported(module), None) for module in uses.imports)
        default = f"a default argument of {function.__name__}"
        for place, value in enumerate(function.__defaults__ or ()):
            self._pending.append((default, value, functools.partial(_set_default, function, place)))
        self._pending.append((default, function.__kwdefaults__, None))
        self._take(vars(function), set(vars(function)), f"{name}.")
        self._owners.append((name, function))

    def _note(self, function: FunctionType, uses: Uses) -> None:
        self._names |= uses.names
        self.added_to |= uses.added_to
        self._stores_attributes |= uses.stores_attributes or uses.rebinds_anything
        self._stores_cells |= uses.stores_cells
        # The methods that `dataclass` and `namedtuple` write test only classes and sentinels.
        if self._territory.wrote(function.__code__.co_filename):
            self.caution.consider(function, uses)

    def _class(self, name: str, kind: type) -> None:
        self.caution.consider_class(kind)
        if not self.is_users(kind):
            return
        self._pending += ((base.__name__, base, None) for base in kind.__bases__)
        self._owners.append((name, kind))
        for attribute, value in vars(kind).items():
            private = attribute.startswith("_") and attribute.endswith("_")
            if type(value) is FunctionType or not private:
                put = functools.partial(setattr, kind, attribute)
                self._pending.append((f"{name}.{attribute}", value, put))

    def _data(self, name: str, value: Any) -> None:
        self._pending.append((type(value).__name__, type(value), None))
        self._pending += self._parts(name, value)
        if issubclass(type(value), _CONTAINERS):
            self._containers.append((name, value))
        elif type(value) is np.ndarray:
            restore = functools.partial(_refill_array, value)
            self.watch.value(name, value.tobytes, restore)
        if self._has_attributes(type(value)):
            self._owners.append((name, value))
            with contextlib.suppress(TypeError):
                self.outer[id(vars(value))] = vars(value)

    def _parts(self, name: str, value: Any) -> Iterator[tuple[str, Any, Put]]:
        kind = type(value)
        if kind is MethodType:
            yield from ((name, value.__func__, None), (name, value.__self__, None))
        elif issubclass(kind, functools.partial):
            yield from ((name, part, None) for part in (value.func, value.args, value.keywords))
        elif issubclass(kind, dict):
            if not _INERT.issuperset(map(type, (*value, *value.values()))):
                yield from ((name, key, None) for key in value)
                for key, item in value.items():
                    label = f"{name}[{key!r}]" if type(key) in _INERT else name
                    yield label, item, _setter(value, key)
        elif issubclass(kind, list | deque | tuple | set | frozenset):
            if not _INERT.issuperset(map(type, value)):
                mutable = issubclass(kind, list | deque)
                for place, item in enumerate(value):
                    yield name, item, _setter(value, place) if mutable else None
        attributes = getattr(value, "__dict__", {}) if kind is not MethodType else {}
        for attribute, item in attributes.items():
            yield f"{name}.{attribute}", item, _setter(attributes, attribute)
        for slot in _slots(kind) if self.is_users(kind) else ():
            put = functools.partial(slot.__set__, value)
            yield f"{name}.{slot.__name__}", getattr(value, slot.__name__, None), put

    def _watch_attributes(self, name: str, owner: Any) -> None:
        label = f"an attribute of {name}"
        if issubclass(type(owner), type):
            self.watch.container(label, vars(owner), functools.partial(_refill_class, owner))
            return
        if hasattr(owner, "__dict__"):
            self.watch.container(label, vars(owner))
        for slot in _slots(type(owner)) if self.is_users(type(owner)) else ():
            get = functools.partial(getattr, owner, slot.__name__, MISSING)
            self.watch.value(f"{name}.{slot.__name__}", get, functools.partial(slot.__set__, owner))


def _imported(name: str) -> ModuleType | None:
    """A module that the rules import, loaded now: it may draw or be drawn from as it loads."""
    with contextlib.suppress(Exception):
        return importlib.import_module(name)
    return None


def _slots(kind: type) -> list[Any]:
    return [
        s
        for c in kind.__mro__
        if "__slots__" in vars(c)
        for s in vars(c).values()
        if type(s) is Slot
    ]


def _setter(container: Any, key: Any) -> Callable[[Any], None]:
    def put(value: Any) -> None:
        container.pop(key) if value is MISSING else operator.setitem(container, key, value)

    return put


def _contents(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


def _cell_setter(cell: CellType) -> Callable[[Any], None]:
    def put(value: Any) -> None:
        delattr(cell, "cell_contents") if value is MISSING else setattr(
            cell, "cell_contents", value
        )

    return put


def _set_default(function: FunctionType, place: int, value: Any) -> None:
    defaults = function.__defaults__ or ()
    function.__defaults__ = (*defaults[:place], value, *defaults[place + 1 :])


def _refill_array(array: Any, data: bytes) -> None:
    if not array.dtype.hasobject:
        array[...] = np.frombuffer(data, array.dtype).reshape(array.shape)


def _refill_class(kind: type, saved: dict[str, Any]) -> None:
    for name, value in list(vars(kind).items()):
        if name not in saved:
            delattr(kind, name)
        elif saved[name] is not value:
            setattr(kind, name, saved[name])
