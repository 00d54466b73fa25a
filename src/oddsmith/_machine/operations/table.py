"""The functions and methods that the machine can apply to abstract values."""

import inspect
import sys
from collections.abc import Callable
from typing import NamedTuple, TypeVar

Function = TypeVar("Function", bound=Callable[..., object])


class Instead(NamedTuple):
    """What a model returns to have the machine call something else, inside which it can stop."""

    function: object
    arguments: tuple[object, ...]
    keywords: dict[str, object] | None = None


class Model(NamedTuple):
    """Stands for a function, and takes the run before its arguments.

    It returns the result, or `Instead`, or `MISSING` if the real function must be called.
    """

    apply: Callable[..., object]
    counts: range
    """How many arguments it takes by position."""
    keywords: frozenset[str] | None
    """None if it takes any."""
    changes: bool
    """Whether it may change an object."""


FUNCTIONS: dict[int, Model] = {}
"""By the id of the function that each stands for."""
METHODS: dict[tuple[type, str], Model] = {}
_KEPT: list[object] = []


def _model(function: Callable[..., object], changes: bool) -> Model:
    """It reads the code object, since `inspect.signature` would slow every start."""
    code = function.__code__
    least = code.co_argcount - 1 - len(function.__defaults__ or ())
    most = sys.maxsize if code.co_flags & inspect.CO_VARARGS else code.co_argcount
    named = frozenset(code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount])
    keywords = None if code.co_flags & inspect.CO_VARKEYWORDS else named
    return Model(function, range(least, most), keywords, changes)


def delegate(name: str) -> Callable[..., object]:
    """A new function that calls its first argument's method, for a model to stand for."""

    def call(owner: object, /, *arguments: object, **keywords: object) -> object:
        return getattr(owner, name)(*arguments, **keywords)

    call.__name__ = name
    return call


def models(*functions: object, changes: bool = False) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        _KEPT.extend(functions)
        FUNCTIONS.update(dict.fromkeys(map(id, functions), _model(function, changes)))
        return function

    return register


def intrinsic(function: Function) -> Function:
    """An operation of the machine's own, which a state may name. It is its own model."""
    return models(function)(function)


def method(
    kinds: tuple[type, ...], *names: str, changes: bool = False
) -> Callable[[Function], Function]:
    """For methods written in C, on objects of exactly these types."""

    def register(function: Function) -> Function:
        model = _model(function, changes)
        METHODS.update({(kind, name): model for kind in kinds for name in names})
        return function

    return register
