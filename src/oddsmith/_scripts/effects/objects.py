"""The nodes of the analysis, and how the script's real objects map to them."""

import ast
import gc
import logging
import re
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum, auto
from fractions import Fraction
from pathlib import PurePath
from types import BuiltinMethodType, CellType, CodeType, FunctionType, MethodType, ModuleType

import numpy as np

from oddsmith._host.bytecode import uses_of
from oddsmith._host.generators import state_holder
from oddsmith._host.heap import ATOMS, attributes, is_leaf, slots
from oddsmith._host.user_code import UserCode
from oddsmith._scripts import syntax

ITEMS = "[items]"
"""The field for a container's contents, and for attributes whose names are not known."""
ORDER, CLASS, SELF, CODE = "[order]", "[class]", "[self]", "[code]"
"""The order of the items; the class or the bases; and a method's receiver and function."""
GENERATOR = "random.Random()"

_CONSTANTS = (Fraction, Decimal, np.number, np.bool_, str, PurePath, re.Pattern, CodeType, slice)
_MANY = 200
_CONTAINERS = (list, dict, set, deque, tuple, frozenset, bytearray)


class Kind(Enum):
    SCOPE = auto()
    """A module of the user's, or a call of a function. Its fields are variables."""
    FUNCTION = auto()
    METHOD = auto()
    CLASS = auto()
    INSTANCE = auto()
    CONTAINER = auto()
    ARRAY = auto()
    """Its items may be views of itself."""
    OPAQUE = auto()
    """What the library `name` made, such as an iterator or a view. It stands for its own parts."""
    LIBRARY = auto()
    """A library's module, function or class, by its dotted `name`."""


@dataclass(eq=False, repr=False)
class Node:
    """One real object, or if `value` is None, all that one expression would make."""

    kind: Kind
    name: str = ""
    value: object = None
    definitions: tuple[syntax.Scope, ...] = ()
    owner: "Node | None" = None
    """The scope around a function, a class or a call."""

    peers: list[object] = field(default_factory=list)
    """More real objects, which share this node because one container holds very many."""

    def gives_numbers(self, indexes: int) -> bool:
        """Whether this is a real array of which so many indexes pick a number, and not a view."""
        array = self.value
        return isinstance(array, np.ndarray) and array.ndim <= indexes and array.dtype != object


Values = set[Node]
Place = tuple[Node, str]


class World:
    """The real objects that have been met, and what skipped statements would have stored."""

    def __init__(self) -> None:
        self.assumed: dict[Node, dict[str, Values]] = defaultdict(dict)
        self.modules: dict[str, Node] = {}
        self.words: set[str] = set()
        """The identifiers in the script's strings, which `eval` or `globals()` may look up."""
        self._definitions: dict[tuple[str, int, str], list[syntax.Function]] = defaultdict(list)
        self._user_code = UserCode()
        self._nodes: dict[int, Node] = {}
        self._libraries: dict[str, Node] = {}

    def add_module(self, module: ModuleType, filename: str) -> Node:
        node = self.modules[module.__name__] = Node(Kind.SCOPE, filename, module)
        self._nodes[id(module)] = self._nodes[id(vars(module))] = node
        return node

    def learn(self, filename: str, statement: ast.stmt) -> None:
        """Note the functions and strings of a statement that is about to be compiled."""
        for node in ast.walk(statement):
            if isinstance(node, syntax.Function):
                first = min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])
                self._definitions[filename, first, getattr(node, "name", "<lambda>")].append(node)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                self.words.update(re.findall(r"\w+", node.value))

    def library(self, name: str) -> Node:
        # `x = x.parent` in a loop would otherwise make longer names for ever.
        name = ".".join(name.split(".")[:5])
        return self._libraries.setdefault(name, Node(Kind.LIBRARY, name))

    def nodes(self, values: Iterable[object]) -> Values:
        """The nodes of those values that are not constants."""
        found: Values = set()
        latest: dict[type, Node] = {}
        for value in values:
            if type(value) in ATOMS or is_constant(value):
                continue
            if id(value) in self._nodes:
                node = self._nodes[id(value)]
            elif len(found) > _MANY and type(value) in latest:
                node = self._nodes[id(value)] = latest[type(value)]
                node.peers.append(value)
            elif (node := self._classify(value)).value is not None:
                self._nodes[id(value)] = node
                if node.kind in (Kind.CONTAINER, Kind.INSTANCE):
                    latest[type(value)] = node
            found.add(node)
        return found

    def contents(self, node: Node, name: str) -> Values:
        """What a place holds before the statement under analysis."""
        values = () if node.value is None else (node.value, *node.peers)
        real = (part for value in values for part in _parts(node, value, name))
        return self.nodes(real).union(self.assumed[node].get(name, ()))

    def fields(self, node: Node) -> set[str]:
        value, names = node.value, {ITEMS, SELF, CODE, *self.assumed[node]}
        if isinstance(value, FunctionType) and node.kind is Kind.FUNCTION:
            return names | _function_fields(value).keys()
        if node.kind in (Kind.INSTANCE, Kind.CLASS, Kind.SCOPE) and value is not None:
            names.update(vars(value) if isinstance(value, type) else attributes(value))
            names.update(*map(attributes, node.peers))
            names.update(slot.__name__ for slot in slots(type(value)))
        return names

    def _classify(self, value: object) -> Node:
        kind = type(value)
        if isinstance(value, MethodType | BuiltinMethodType):
            if not isinstance(value.__self__, ModuleType | None):
                return Node(Kind.METHOD, value.__name__, value)
        if isinstance(value, FunctionType) and (found := self._defining(value)):
            return Node(Kind.FUNCTION, "", value, found, self._nodes[id(value.__globals__)])
        if isinstance(value, type) and self._is_users(value):
            return Node(Kind.CLASS, value=value)
        if self._is_users(kind) and not isinstance(value, type):
            return Node(Kind.INSTANCE, value=value)
        if state_holder(value) is not None:
            return self.library(GENERATOR)
        if isinstance(value, ModuleType | logging.Logger):
            return self.library(getattr(value, "__name__", "logging"))
        if isinstance(value, (*_CONTAINERS, CellType)):
            return Node(Kind.CONTAINER, value=value)
        if isinstance(value, np.ndarray):
            return Node(Kind.ARRAY, "numpy", value)
        if callable(value) and hasattr(value, "__name__") and not self._may_wrap(value):
            module = getattr(value, "__module__", None) or kind.__module__
            return self.library(f"{module}.{value.__name__}")
        return Node(Kind.OPAQUE, f"{kind.__module__}.{kind.__name__}", value)

    def _defining(self, function: FunctionType) -> tuple[syntax.Function, ...]:
        code = function.__code__
        by_dataclass = function.__name__.startswith("__") and code.co_filename == "<string>"
        if by_dataclass or id(function.__globals__) not in self._nodes:
            return ()
        if found := self._definitions.get((code.co_filename, code.co_firstlineno, code.co_name)):
            return tuple(found)
        # With no source, as after `exec`, it may do anything with the names that it mentions.
        uses = uses_of(code)
        names = ", ".join(filter(str.isidentifier, (*uses.loaded, *code.co_freevars)))
        stores = "".join(f"global {name}; {name} = _unknown; " for name in uses.stored)
        text = f"def made(*given): {stores}return _unknown(given, {names})"
        return tuple(it for it in ast.parse(text).body if isinstance(it, ast.FunctionDef))

    def _is_users(self, kind: type) -> bool:
        return kind.__module__ in self.modules or self._user_code.owns_class(kind)

    def _may_wrap(self, value: object) -> bool:
        """Whether a library's callable may hold one of the user's."""
        if (inner := attributes(value).get("__wrapped__")) is not None:
            return any(node.kind is not Kind.LIBRARY for node in self.nodes([inner]))
        closure = isinstance(value, FunctionType) and "<locals>" in value.__qualname__
        return closure or isinstance(value, staticmethod | classmethod | property)


def is_constant(value: object) -> bool:
    if type(value) in ATOMS:
        return True
    if type(value) is tuple or type(value) is frozenset:
        return all(map(is_constant, value))
    return isinstance(value, _CONSTANTS) and not isinstance(value, Enum)


def _parts(node: Node, value: object, name: str) -> Iterable[object]:
    if node.kind is Kind.METHOD:
        return [getattr(value, {SELF: "__self__", CODE: "__func__"}.get(name, name), None)]
    if name == CLASS:
        return value.__bases__ if isinstance(value, type) else [type(value)]
    if name == ITEMS:
        return _items(node, value)
    if isinstance(value, FunctionType) and node.kind is Kind.FUNCTION:
        return [_function_fields(value).get(name)]
    if isinstance(value, type):
        return [vars(value).get(name)]
    in_slot = any(slot.__name__ == name for slot in slots(type(value)))
    return [getattr(value, name, None) if in_slot else attributes(value).get(name)]


def _function_fields(function: FunctionType) -> dict[str, object]:
    """Its attributes, the cells of its free variables, and its defaults under "=name"."""
    code = function.__code__
    names = reversed(code.co_varnames[: code.co_argcount])
    defaults = dict(zip(names, reversed(function.__defaults__ or ())))
    defaults |= function.__kwdefaults__ or {}
    cells = dict(zip(code.co_freevars, function.__closure__ or ()))
    return {f"={name}": value for name, value in defaults.items()} | cells | vars(function)


def _items(node: Node, value: object) -> Iterable[object]:
    if isinstance(value, dict):
        # A missing key makes an item, which is taken as a part of the whole.
        makes = isinstance(value, defaultdict) and value.default_factory not in (int, float)
        return [*dict.keys(value), *dict.values(value), *[value] * makes]
    if base := next((base for base in _CONTAINERS if isinstance(value, base)), None):
        return list(vars(base)["__iter__"](value))
    if isinstance(value, np.ndarray):
        return [value.base, *(value.flat if value.dtype == object else ())]
    if isinstance(value, type):
        return list(vars(value).get("_member_map_", {}).values())
    if isinstance(value, FunctionType):
        return [vars(value), *(value.__closure__ or ())] if node.kind is Kind.OPAQUE else ()
    if isinstance(value, CellType) or (node.kind is Kind.OPAQUE and not is_leaf(value)):
        # Only the collector sees what lies behind a view, an iterator or a generator.
        parts = gc.get_referents(value)
        return [part for part in parts if part is not type(value) and not _is_namespace(part)]
    return ()


def _is_namespace(value: object) -> bool:
    return type(value) is dict and "__builtins__" in value
