"""The walk over everything that a game can reach: globals, closures, classes, attributes, items."""

import functools
import gc
import importlib.util
import io
import logging
import sys
from collections import ChainMap, UserDict, UserList, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, MappingView
from contextlib import suppress
from enum import Enum
from functools import partial
from types import (
    BuiltinMethodType,
    CellType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    SimpleNamespace,
)
from typing import NamedTuple

import numpy as np

from oddsmith._host.bytecode import uses_of
from oddsmith._host.generators import GLOBAL, GLOBAL_NUMPY, Stateful, owner_of, state_holder
from oddsmith._host.interception import stand_in
from oddsmith._host.numpy_stand_ins import is_stand_in
from oddsmith._host.undo import Step, Undo
from oddsmith._host.user_code import (
    UserCode,
    file_of,
    is_compiled,
    is_local_module,
    is_oddsmiths,
    is_third_party,
)

ATOMS = frozenset({int, float, bool, str, bytes, complex, range, type(None)})

_COLLECTIONS = (list, dict, set, deque, bytearray, tuple, frozenset)
_VIEWS = (MappingView, MappingProxyType, memoryview)
_PLAIN = (SimpleNamespace, UserList, UserDict, ChainMap, MethodType, np.ndarray)
_WRAPPERS = (
    staticmethod,
    classmethod,
    property,
    functools.cached_property,
    functools.partialmethod,
)
CACHED_FUNCTION = type(functools.cache(len))

Setter = Callable[[object], Step]
"""Given a value, a compiled call that stores it in a certain place."""


class Reference(NamedTuple):
    """A value, what the user would call it, and how to replace it if that is possible."""

    name: str
    value: object
    setter: Setter | None = None

    def replace(self, undo: Undo, new: object) -> None:
        if self.setter:
            undo.do(self.setter(new), self.setter(self.value))


class Heap:
    """What has been reached so far. The walk changes nothing, but loads what the rules import.

    It meets objects in the same order in a game and in its pickled copy. It goes inside a library's
    objects, which may hold generators or the user's functions, but not through a library's globals.

    With `as_pickled` it takes what a worker's copy would hold: the whole of each of the user's
    modules, but no cached results. Nor does it load libraries. That order gives each generator its
    stream in a simulation, so changing it changes the counts of a seed.
    """

    def __init__(self, user_code: UserCode, *, as_pickled: bool = False) -> None:
        self._user_code, self._as_pickled = user_code, as_pickled
        self.objects: dict[int, object] = {}
        """By id, all but atoms."""
        self.exposed: dict[int, str] = {}
        """The names of the objects that are not just part of the inside of a library's object."""
        self.aliased: set[int] = set()
        """The objects that are reached in more than one way."""
        self.functions: list[FunctionType] = []
        """The user's own."""
        self.names: set[str] = set()
        """Every global and attribute name in those functions."""
        self.generators: dict[int, Stateful] = {id(each): each for each in (GLOBAL, GLOBAL_NUMPY)}
        self.sources: list[Reference] = []
        """The references to generators, their methods and their makers that have a stand-in."""
        self.is_complete = True
        """False if the walk has met code or an object that could hide a generator from it."""
        self._modules: list[tuple[ModuleType, set[str]]] = []

    def is_data(self, value: object) -> bool:
        """Whether all that `value` holds is in plain view, and it is neither code nor constant."""
        kind = type(value)
        if issubclass(kind, type | Enum | ModuleType) or state_holder(value) is not None:
            return False
        if issubclass(kind, (*_COLLECTIONS, partial)) or kind in _PLAIN:
            return True
        return self._user_code.owns_class(kind)

    def note(self, reference: Reference) -> None:
        """Record a reference to a source of randomness, without following it."""
        if reference.setter and stand_in(reference.value) is not None:
            self.sources.append(reference)

    def walk(self, *roots: Reference) -> None:
        waiting = deque((root, True) for root in roots)
        while waiting:
            while waiting:
                reference, exposed = waiting.popleft()
                name, value, _ = reference
                if type(value) in ATOMS:
                    continue
                self.note(reference)
                if id(value) in self.objects:
                    self.aliased.add(id(value))
                    if not exposed or id(value) in self.exposed:
                        continue
                self.objects[id(value)] = value
                if owner_of(value) is value and (generator := state_holder(value)) is not None:
                    self.generators.setdefault(id(generator), generator)
                users = self._is_users(value)
                self.is_complete &= users or not _may_hide(value)
                if exposed := exposed or users:
                    self.exposed[id(value)] = name
                whole = users or (exposed and (self.is_data(value) or _is_indirection(value)))
                shown = _shown(value) if exposed and not whole else ()
                inside = self._inside(name, value, users)
                waiting += ((part, whole or id(part.value) in shown) for part in inside)
            waiting += ((reference, True) for reference in self._module_attributes())

    def _is_users(self, value: object) -> bool:
        if type(value) is FunctionType:
            return self._user_code.owns(value.__code__.co_filename)
        if issubclass(type(value), ModuleType) and isinstance(value, ModuleType):
            return self._user_code.owns_module(value)
        is_class = issubclass(type(value), type) and isinstance(value, type)
        return self._user_code.owns_class(value if is_class else type(value))  # type: ignore[arg-type]

    def _inside(self, name: str, value: object, users: bool) -> Iterator[Reference]:
        kind = type(value)
        if type(value) is FunctionType:
            if not is_oddsmiths(value.__code__.co_filename):
                yield from self._function_parts(name, value)
            if users:
                yield from self._globals(value)
        elif issubclass(kind, ModuleType):
            if users and self._as_pickled:
                yield from _entries(vars(value), sorted(_variables(value)), f"{name}.")
            elif users and isinstance(value, ModuleType):
                self._modules.append((value, set()))
        elif issubclass(kind, type):
            if users and isinstance(value, type):
                yield from _class_parts(name, value)
        elif is_stand_in(value):
            yield Reference(name, attributes(value).get("_real"))
        elif not is_leaf(value):
            if kind is CACHED_FUNCTION and not self._as_pickled:
                yield from (Reference(f"a result of {name}", x) for x in _cached_results(value))
            yield from parts(name, value)
            yield Reference(kind.__name__, kind)

    def _function_parts(self, name: str, function: FunctionType) -> Iterator[Reference]:
        yield from map(Reference, function.__code__.co_freevars, function.__closure__ or ())
        default = f"a default argument of {function.__name__}"
        for at, value in enumerate(function.__defaults__ or ()):
            self.note(Reference(default, value, partial(_default, function, at)))
        yield Reference(default, function.__defaults__)
        yield Reference(default, function.__kwdefaults__)
        yield from _entries(vars(function), list(vars(function)), f"{name}.")

    def _globals(self, function: FunctionType) -> Iterator[Reference]:
        uses = uses_of(function.__code__)
        self.functions.append(function)
        self.names |= uses.names
        yield from _entries(function.__globals__, uses.load_order)
        for module, dots in sorted(uses.imports):
            # Loaded now, so that it can be searched. A play that needs it reports any failure.
            with suppress(Exception):
                if self._as_pickled and not dots and not _is_local(module):
                    continue
                package = function.__globals__.get("__package__")
                yield Reference(module, importlib.import_module("." * dots + module, package))
                yield Reference(module, None if dots else sys.modules[module.partition(".")[0]])

    def _module_attributes(self) -> Iterator[Reference]:
        """The attributes of the user's modules that the functions met so far could read."""
        any_name = not self.names.isdisjoint(("getattr", "vars", "__dict__"))
        for module, taken in self._modules:
            fresh = (_variables(module) if any_name else self.names & vars(module).keys()) - taken
            taken |= fresh
            yield from _entries(vars(module), sorted(fresh), f"{module.__name__}.")


def _may_hide(value: object) -> bool:
    """Whether a library's object may lead to others that the walk does not see."""
    kind = type(value)
    if issubclass(kind, ModuleType):
        return is_third_party(attributes(value).get("__name__"))
    if kind in (FunctionType, BuiltinMethodType) or issubclass(kind, type):
        return is_third_party(value.__module__)
    known = (*_COLLECTIONS, *_PLAIN, *_WRAPPERS, partial, np.generic, CACHED_FUNCTION)
    if issubclass(kind, known) or _is_indirection(value) or state_holder(value) is not None:
        return False
    return any(map(is_compiled, kind.__mro__[:-1]))


def _is_indirection(value: object) -> bool:
    """Whether `value` only gives access to another object, as a cell or `stock.append` does."""
    return issubclass(type(value), (CellType, BuiltinMethodType, MethodWrapperType, *_VIEWS))


def _shown(value: object) -> set[int]:
    """The ids of what a library's object hands out: public attributes, or a cache's results."""
    if type(value) is CACHED_FUNCTION:
        return set(map(id, _cached_results(value)))
    return {id(item) for name, item in attributes(value).items() if not name.startswith("_")}


def _cached_results(function: object) -> list[object]:
    """What `functools.cache` holds, with the keys. Only the garbage collector is told of them."""
    held = [each for each in gc.get_referents(function) if each is not attributes(function)]
    # The table comes last. An unbounded cache keeps results there, and a bounded one before it.
    table = next(each for each in reversed(held) if type(each) is dict)
    return [*(each for each in held if each is not table), *table.values()]


def is_leaf(value: object) -> bool:
    """Whether this is a file, a logger or an object of Oddsmith's, such as a large `Solution`."""
    kind = type(value)
    if issubclass(kind, io.IOBase | logging.Logger) or is_stand_in(value):
        return True
    return bool(filename := file_of(kind)) and is_oddsmiths(filename)


def parts(name: str, value: object) -> Iterator[Reference]:
    """What an object holds, other than a function, class or module. None of its own code runs."""
    kind = type(value)
    if type(value) is MethodType:
        yield from (Reference(name, value.__self__), Reference(name, value.__func__))
        return
    if type(value) is BuiltinMethodType or type(value) is MethodWrapperType:
        yield Reference(name, value.__self__)
    elif type(value) is CellType:
        with suppress(ValueError):  # The variable has no value yet.
            yield Reference(name, value.cell_contents, _attribute(value, "cell_contents"))
    elif issubclass(kind, partial) and isinstance(value, partial):
        rest = value.args, value.keywords, vars(value)
        restate = vars(partial)["__setstate__"]
        yield Reference(name, value.func, lambda new: partial(restate, value, (new, *rest)))
        yield from (Reference(name, value.args), Reference(name, value.keywords))
    elif issubclass(kind, _WRAPPERS):
        for part in ("__func__", "fget", "fset", "fdel"):
            yield Reference(name, getattr(value, part, None))
    elif issubclass(kind, (*_COLLECTIONS, np.ndarray)):
        yield from _items(name, value)
    elif is_compiled(kind) and issubclass(kind, _VIEWS):
        yield from (Reference(name, each) for each in _viewed(value))
    yield from _entries(own := attributes(value), list(own), f"{name}.")
    for slot in slots(kind):
        with suppress(AttributeError):
            setter = partial(partial, slot.__set__, value)
            yield Reference(f"{name}.{slot.__name__}", slot.__get__(value), setter)


def _viewed(view: object) -> list[object]:
    return [view.obj] if isinstance(view, memoryview) else gc.get_referents(view)


def attributes(value: object) -> dict[str, object]:
    """An object's own `__dict__`, or an empty one."""
    try:
        found = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return {}
    return found if isinstance(found, dict) else {}


def slots(kind: type) -> list[MemberDescriptorType]:
    return [
        slot
        for base in kind.__mro__
        if "__slots__" in vars(base)
        for _, slot in sorted(vars(base).items())
        if type(slot) is MemberDescriptorType
    ]


def is_bookkeeping(name: object) -> bool:
    """Whether this is an attribute such as `__slotnames__`, which Python keeps by itself."""
    return type(name) is str and len(name) > 2 and name[0] == name[-1] == "_"


def _items(name: str, holder: object) -> Iterator[Reference]:
    if isinstance(holder, defaultdict):
        yield Reference(name, holder.default_factory, _attribute(holder, "default_factory"))
    if isinstance(holder, dict):
        entries = dict.items(holder)
        for key, item in [e for e in entries if type(e[1]) not in ATOMS or type(e[0]) not in ATOMS]:
            yield Reference(name, key)
            label = f"{name}[{key!r}]" if type(key) in (str, int) else name
            yield Reference(label, item, _item(holder, key))
    elif isinstance(holder, np.ndarray):
        if holder.dtype == object:
            yield from (Reference(name, item) for item in holder.flat)
    elif not isinstance(holder, bytearray):
        base = next(kind for kind in _COLLECTIONS if isinstance(holder, kind))
        items = list(vars(base)["__iter__"](holder))
        if not ATOMS.issuperset(map(type, items)):
            for at, item in enumerate(items):
                yield Reference(name, item, _element(holder, at) if base is list else None)


def _variables(module: object) -> set[str]:
    return {name for name in vars(module) if not name.startswith("__")}


def _is_local(module: str) -> bool:
    """Whether the module of this name, which may not be loaded, is the user's."""
    package = module.partition(".")[0]
    if package in sys.modules:
        return is_local_module(sys.modules[package])
    spec = importlib.util.find_spec(package)
    return spec is not None and spec.has_location and UserCode().owns(str(spec.origin))


def _class_parts(name: str, kind: type) -> Iterator[Reference]:
    yield from (Reference(base.__name__, base) for base in (*kind.__bases__, type(kind)))
    for attribute, value in sorted(vars(kind).items()):
        if not is_bookkeeping(attribute) or type(value) in (FunctionType, *_WRAPPERS):
            setter = partial(partial, type.__setattr__, kind, attribute)
            yield Reference(f"{name}.{attribute}", value, setter)


def _entries(
    namespace: dict[str, object], names: Iterable[str], prefix: str = ""
) -> list[Reference]:
    return [
        Reference(f"{prefix}{name}", value, _item(namespace, name))
        for name in names
        if type(value := namespace.get(name)) not in ATOMS
    ]


def roots(namespace: dict[str, object]) -> list[Reference]:
    """A reference to each value of a dictionary, named by its key."""
    return _entries(namespace, list(namespace))


def _item(holder: object, key: object) -> Setter:
    return partial(partial, vars(dict)["__setitem__"], holder, key)


def _element(holder: object, at: int) -> Setter:
    # Unlike an index, a slice cannot fail if the list has shrunk.
    return lambda new: partial(list.__setitem__, holder, slice(at, at + 1), [new])


def _attribute(holder: object, name: str) -> Setter:
    return partial(partial, setattr, holder, name)


def _default(function: FunctionType, at: int, new: object) -> Step:
    defaults = function.__defaults__ or ()
    return partial(setattr, function, "__defaults__", (*defaults[:at], new, *defaults[at + 1 :]))
