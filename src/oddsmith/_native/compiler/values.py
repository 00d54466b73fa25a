"""What the compiler knows of a value: all of it, its kind and its slot, or its parts."""

import enum
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from types import UnionType
from typing import NamedTuple

import numpy as np

from oddsmith._frozen import frozen
from oddsmith._ir.instructions import Const
from oddsmith._native.compiler.code import Operand
from oddsmith._native.layout import RANGE, SLICE, TUPLE


class Unsupported(Exception):
    """What is being compiled must trap. The argument completes "It uses ..."."""


class Unreachable(Exception):
    """Every path through what was being compiled has trapped."""


@dataclass(slots=True)
class Word:
    """A value at run time: raw if its kind is INT, BOOL, FLOAT or POINTER, and otherwise tagged."""

    kind: int
    operand: Operand
    cls: type | None = None
    """The class of an instance or a named tuple, or what a POINTER points to."""


@dataclass(slots=True)
class Virtual:
    """A value that has not been built, and may never be."""

    kind: int
    parts: tuple["Static", ...]
    cls: type | None = None


@frozen
class Lost:
    """What remains where paths meet with values that cannot share a slot. Using it traps."""


class Cell(NamedTuple):
    """Names a captured variable: the chain of calls that made it, and its register."""

    path: int
    register: str


Static = Const | Word | Virtual | Lost

LOST = Lost()
UNKNOWN = object()
_WIDEST_TUPLE = 12

_ATOMIC = (type(None), bool, int, float, str, Fraction, range)


def is_plain_enum(cls: type) -> bool:
    """Whether a class is an `Enum` whose operators run none of the user's code."""
    if not issubclass(cls, enum.Enum):
        return False
    own = (vars(each) for each in cls.__mro__ if each.__module__ not in ("enum", "builtins"))
    return not any(
        name.startswith("__") and getattr(member, "__module__", "enum") not in ("enum", "builtins")
        for members in own
        for name, member in members.items()
        if callable(member)
    )


def is_atomic(value: object) -> bool:
    """Whether a value is immutable, has no parts, and does nothing but compute."""
    if type(value) in _ATOMIC or isinstance(value, np.bool_ | np.number | np.str_):
        return True
    return is_plain_enum(type(value)) or isinstance(value, type | UnionType)


def is_immutable(value: object) -> bool:
    if type(value) is tuple or type(value) is frozenset:
        return all(map(is_immutable, value))
    return is_atomic(value)


def is_plain(value: object, depth: int = 0) -> bool:
    """Whether Python's operators on it can be evaluated while compiling."""
    if type(value) is dict:
        value = [*value, *value.values()]
    if type(value) is tuple or type(value) is list or type(value) is frozenset:
        return depth < 8 and all(is_plain(item, depth + 1) for item in value)
    return is_atomic(value)


def strictly(function: Callable[..., object], arguments: Sequence[object]) -> object:
    """Call a pure function, which raises where NumPy would only warn."""
    if len(arguments) == 2 and type(arguments[0]) is type(arguments[1]) is int:
        return function(*arguments)
    with np.errstate(all="raise"):
        return function(*arguments)


def known(value: Static) -> object:
    """The Python object that a value is sure to equal, or UNKNOWN."""
    if isinstance(value, Const):
        return value.value
    if isinstance(value, Virtual) and value.kind in _BUILDERS and value.cls is None:
        parts = list(map(known, value.parts))
        if all(part is not UNKNOWN for part in parts):
            return _BUILDERS[value.kind](*parts)
    return UNKNOWN


_BUILDERS: dict[int, Callable[..., object]] = {
    RANGE: range,
    SLICE: slice,
    TUPLE: lambda *parts: parts,
}


def same(a: Static, b: Static) -> bool:
    if a is b:
        return True
    if isinstance(a, Const) and isinstance(b, Const):
        x, y = a.value, b.value
        return x is y or (type(x) is type(y) and type(x) in (int, str, Cell) and x == y)
    if isinstance(a, Virtual) and isinstance(b, Virtual):
        alike = (a.kind, a.cls, len(a.parts)) == (b.kind, b.cls, len(b.parts))
        return alike and all(map(same, a.parts, b.parts))
    return a == b


def parts_of(value: Static) -> Virtual | None:
    if isinstance(value, Const) and type(value.value) is tuple:
        if len(value.value) <= _WIDEST_TUPLE:
            return Virtual(TUPLE, tuple(map(Const, value.value)))
    return value if isinstance(value, Virtual) else None
