"""Sends every draw that Python and NumPy offer to the thread's source.

The patches are process-wide, but a thread with no source gets what they replaced. A draw can still
get past them, through a compiled method that a library took hold of earlier. That moves a real
generator, which `SharedObjects.generator_moved` reports.
"""

import functools
import os
import random
import sys
from collections.abc import Callable, Container
from types import BuiltinMethodType, FunctionType, MethodType

import numpy as np

from oddsmith._host import numpy_stand_ins
from oddsmith._host.bytecode import uses_of
from oddsmith._host.generators import GLOBAL, GLOBAL_NUMPY, rewind_later
from oddsmith._host.source import Source, current, current_source, drawing_from
from oddsmith._host.undo import Undo, reversible
from oddsmith._rules.subclasses import is_ordinary

__all__ = [
    "REAL_SEED",
    "SEEDERS",
    "Source",
    "current_source",
    "draw_method",
    "drawing_from",
    "intercepting",
    "is_generator",
    "original",
    "stand_in",
]

Function = Callable[..., object]

_EXPORTED = [name for name in random.__all__ if hasattr(random.Random, name)]
_REAL = {name: getattr(random.Random, name) for name in (*_EXPORTED, "_randbelow", "__init__")}
REAL_SEED = _REAL["seed"]
SEEDERS = frozenset({"seed", *numpy_stand_ins.SEEDED_MAKERS})
_IMPORT_SYSTEM = sys.modules["_frozen_importlib"]
_REAL_IMPORT = _IMPORT_SYSTEM._find_and_load


def _draw(name: str) -> Function:
    real, answer = _REAL[name], "randrange" if name == "_randbelow" else name

    @functools.wraps(real)
    def method(self: random.Random, /, *args: object, **kwargs: object) -> object:
        source = current.source
        if source is None or self is source.python or (name == "getstate" and current.lenient):
            return real(self, *args, **kwargs)
        if not is_ordinary(type(self), answer, random.SystemRandom if current.lenient else object):
            return real(self, *args, **kwargs)
        if name in ("getstate", "setstate"):
            source.unanswerable(f"random.{name}")
        return getattr(source.python, answer)(*args, **kwargs)

    return method


@functools.wraps(REAL_SEED)
def _seed(self: random.Random, a: object = None, version: int = 2) -> None:
    if (source := current.source) is None:
        seed = current.reseed(None if self is GLOBAL else a) if current.reseed else a
        REAL_SEED(self, seed, version)
    elif a is not None:
        source.seeded(self is not GLOBAL)


def _init(self: random.Random, x: object = None) -> None:
    if current.source is not None:
        # It may outlive the play in a cache, and with no seed at all it would draw only zeros.
        REAL_SEED(self, x if isinstance(x, int | float | str | bytes) else None)
    _REAL["__init__"](self, x)


def _system(real: Function) -> Function:
    @functools.wraps(real)
    def refusing(*args: object, **kwargs: object) -> object:
        if current.source is not None and not current.lenient:
            current.source.unanswerable("the system's generator (secrets, SystemRandom or uuid)")
        return real(*args, **kwargs)

    return refusing


def _import(*args: object) -> object:
    """Load a module on real draws, which happen once and so are no part of a play."""
    if current.source is None:
        return _REAL_IMPORT(*args)
    with drawing_from(None), Undo() as undo:
        rewind_later(undo, GLOBAL)
        rewind_later(undo, GLOBAL_NUMPY)
        return _REAL_IMPORT(*args)


_METHODS: dict[str, Function] = {name: _draw(name) for name in (*_EXPORTED, "_randbelow")}
_METHODS |= {"seed": _seed, "__init__": _init}
_NAMES = {methods[name]: name for methods in (_REAL, _METHODS) for name in _EXPORTED}
_SYSTEM = {
    name: _system(getattr(os, name)) for name in ("urandom", "getrandom") if hasattr(os, name)
}
_SYSTEM_BY_ID = {id(getattr(os, name)): new for name, new in _SYSTEM.items()}

_MODULES = [
    (vars(module), {name: vars(module)[name] for name in patches}, patches)
    for module, patches in (
        (random, {name: MethodType(_METHODS[name], GLOBAL) for name in _EXPORTED}),
        (random, {"_urandom": _SYSTEM["urandom"]}),
        (os, _SYSTEM),
        (np.random, numpy_stand_ins.EXPORTS),
        (_IMPORT_SYSTEM, {"_find_and_load": _import}),
    )
]
"""Namespaces, each with its real contents and their replacements."""


@reversible
def intercepting(undo: Undo, only: Container[str] | None = None) -> None:
    """Hold the process-wide lock and patch every source of randomness. This may be nested.

    It changes no draw until `drawing_from` names a source. A function that the user has replaced,
    as with a mock, stays as they made it. `only` limits the patches to functions of those names.
    """
    undo.hold_lock()
    for names, real, patches in _MODULES:
        wanted = real if only is None else filter(only.__contains__, real)
        intact = {name: real[name] for name in wanted if names.get(name) is real[name]}
        undo.later(names.update, intact)
        names.update({name: patches[name] for name in intact})
    for name, method in _METHODS.items():
        if (only is None or name in only) and getattr(random.Random, name) is _REAL[name]:
            undo.set(random.Random, name, method)


def _method_name(callee: MethodType | BuiltinMethodType, fair: type = object) -> str | None:
    """Which of `random.Random`'s own methods is bound here, if its owner leaves the meaning."""
    if type(callee) is MethodType:
        name = _NAMES.get(callee.__func__) if type(callee.__func__) is FunctionType else None
    else:
        name = callee.__name__ if callee.__name__ in ("random", "getrandbits") else None
    return name if name and is_ordinary(type(callee.__self__), name, fair) else None


def draw_method(callee: object, source: Source) -> Function | None:
    """The method of `source` that answers `callee`, if a call of that is just a draw.

    `callee` may be patched or real: a function of `random` or `np.random`, or a bound method of a
    generator. Seeding and the handling of states are not draws.
    """
    if type(callee) is not MethodType and type(callee) is not BuiltinMethodType:
        return None
    owner = callee.__self__
    if not issubclass(type(owner), random.Random):
        return numpy_stand_ins.draw_method(owner, getattr(callee, "__name__", "_"), source)
    name = _method_name(callee)
    if name is None or name in ("seed", "getstate", "setstate"):
        return None
    method: Function = getattr(source.python, name)
    return method


def stand_in(value: object) -> object:
    """What to put in place of a source of randomness that the patches would miss, or None."""
    if type(value) is MethodType or type(value) is BuiltinMethodType:
        if issubclass(type(value.__self__), random.Random):
            name = _method_name(value, random.SystemRandom)
            return MethodType(_METHODS[name], value.__self__) if name else None
        if id(value) in _SYSTEM_BY_ID:
            return _SYSTEM_BY_ID[id(value)]
    return python_of(value) or numpy_stand_ins.stand_in(value)


def python_of(value: object) -> object:
    """The Python function under Numba's `jit`, whose own generator is out of reach; or None."""
    return getattr(value, "py_func", None) if type(value).__name__ == "CPUDispatcher" else None


def original(value: object) -> object:
    """What a patch or a stand-in replaces, or None. Ask when nothing is intercepted."""
    if type(value) is MethodType and issubclass(type(value.__self__), random.Random):
        name = _method_name(value)
        return getattr(value.__self__, name) if name else None
    return numpy_stand_ins.original(value)


def is_generator(value: object) -> bool:
    """Whether `value` is an intercepted generator with no state that a play could see.

    This is false for a `random.Random` that has attributes, or methods that assign them. Those
    attributes are then its whole state, since its compiled part is never drawn from.
    """
    kind = type(value)
    if not issubclass(kind, random.Random):
        return numpy_stand_ins.is_stand_in(value)
    bare = vars(value).keys() <= {"gauss_next"} and vars(value).get("gauss_next") is None
    return bare and not any(map(_adds_state, kind.__mro__[: kind.__mro__.index(random.Random)]))


def _adds_state(kind: type) -> bool:
    methods = (member for member in vars(kind).values() if type(member) is FunctionType)
    stores = any(uses_of(method.__code__).stores_attributes for method in methods)
    return stores or bool(vars(kind).get("__slots__"))
