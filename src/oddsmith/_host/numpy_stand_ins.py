"""Subclasses that take the place of NumPy's generators, whose own classes cannot be patched.

A stand-in passes each call to the thread's source. With no source it acts as the real thing, so
it is harmless to other threads, and to a library that keeps hold of one.
"""

import functools
from collections.abc import Callable
from typing import ClassVar, SupportsIndex

import numpy as np
from numpy.random import (
    MT19937,
    PCG64,
    BitGenerator,
    Generator,
    RandomState,
    SeedSequence,
    default_rng,
)

from oddsmith._host.generators import GLOBAL_NUMPY, owner_of
from oddsmith._host.source import Source, current

Function = Callable[..., object]

SPARE_BITS = PCG64()
"""Under every generator that a play makes. It moves only if a draw gets past the stand-ins."""

SEEDED_MAKERS = ("default_rng", "RandomState", "MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")

_SEEDED = (Generator, RandomState, BitGenerator, SeedSequence)
_NOT_DRAWS = frozenset({"seed", "get_state", "set_state", "spawn"})
_STATE_ATTRIBUTES = ("bit_generator", "state", "ctypes", "cffi", "capsule", "entropy")


class Twister(MT19937):
    """Bits for a `RandomState`, whose own `seed` is compiled and cannot be replaced."""

    def _legacy_seeding(self, seed: object) -> None:
        if current.reseed:
            seed = np.frombuffer(current.reseed(None).to_bytes(16), ">u4").astype(np.uint32)
        super()._legacy_seeding(seed)  # type: ignore[arg-type]


class _StandInClass(type):
    """While it has the name of NumPy's class, it also answers `isinstance` as that would."""

    _kind: type

    def __call__(cls, *args: object, **kwargs: object) -> object:
        if cls is _CLASSES[cls._kind]:
            return _make(cls._kind, cls._kind, *args, **kwargs)
        if current.source is not None:
            what = f"{cls.__name__}, a subclass of NumPy's {cls._kind.__name__}"
            current.source.unanswerable(what)
        return super().__call__(*args, **kwargs)

    def __instancecheck__(cls, instance: object) -> bool:
        return issubclass(type(instance), cls)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return (cls._kind if cls is _CLASSES[cls._kind] else cls) in subclass.__mro__


class StandIn:
    """What the stand-ins for all of NumPy's classes have in common."""

    _kind: ClassVar[type]
    _real: object = None
    """The generator that it stands for. A subclass's instance has none, and is its own."""

    def __repr__(self) -> str:
        return self._kind.__name__

    __str__ = __repr__

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[object, ...]:
        """In a play a copy is the stand-in itself: `copy` takes a name to mean a constant."""
        if current.source is not None:
            return self._kind.__name__
        return (self._real or super()).__reduce_ex__(protocol)


def _make(real: Function, kind: type, *args: object, **kwargs: object) -> object:
    """Call a maker of generators. In a play, all the generators of a kind are one."""
    if (source := current.source) is None:
        given = args[0] if args else kwargs.get("seed")
        keeps_stream = isinstance(given, Generator | RandomState | BitGenerator)
        if not current.reseed or keeps_stream or real.__name__ not in SEEDED_MAKERS:
            return real(*args, **kwargs)
        seed = current.reseed(given)
        return real(Twister(seed) if kind is RandomState else seed)
    seeds = (*args, *kwargs.values())
    if any(seed is not None and not isinstance(seed, _SEEDED) for seed in seeds):
        source.seeded(True)
    return _made_in_play(kind)


def _method(kind: type, name: str) -> Function:
    real = getattr(kind, name)

    @functools.wraps(real)
    def method(self: StandIn, /, *args: object, **kwargs: object) -> object:
        if (source := current.source) is None or (name == "get_state" and current.lenient):
            return real(self._real or self, *args, **kwargs)
        if name == "seed":
            if any(seed is not None for seed in (*args, *kwargs.values())):
                source.seeded(self._real is not GLOBAL_NUMPY)
            return None
        answer = _answer(kind, name, source)
        return (answer or source.unanswerable(f"NumPy's {name}()"))(*args, **kwargs)

    return method


def _state_attribute(kind: type, name: str) -> property:
    real = getattr(kind, name)

    def owner(self: StandIn) -> object:
        if current.source is not None and not current.lenient:
            current.source.unanswerable(f"the {name} of NumPy's {kind.__name__}")
        return self._real or self

    return property(
        lambda self: real.__get__(owner(self)), lambda self, v: real.__set__(owner(self), v)
    )


def _answer(kind: type, name: str, source: Source) -> Function | None:
    if kind not in (Generator, RandomState) or name in _NOT_DRAWS:
        return None
    return getattr(source.numpy_generator if kind is Generator else source.numpy_legacy, name, None)


def _stand_in_class(kind: type) -> type:
    members: dict[str, object] = {"_kind": kind, "__module__": "numpy.random"}
    for name in dir(kind):
        if name in _STATE_ATTRIBUTES:
            members[name] = _state_attribute(kind, name)
        elif not name.startswith("_") and callable(getattr(kind, name)):
            members[name] = _method(kind, name)
    return _StandInClass(kind.__name__, (StandIn, kind), members)


_CLASSES: dict[type, type] = {
    kind: _stand_in_class(kind)
    for kind in map(vars(np.random).get, np.random.__all__)
    if isinstance(kind, type) and issubclass(kind, _SEEDED) and kind is not BitGenerator
}
_KINDS = {kind: real for real, made in _CLASSES.items() for kind in (real, made)}


def _standing_for(real: object) -> object:
    """A stand-in whose compiled part draws on the same bits, where NumPy allows that."""
    made = type.__call__(_CLASSES[type(real)], getattr(real, "_bit_generator", 0))
    made._real = real
    return made


@functools.cache
def _made_in_play(kind: type) -> object:
    return _standing_for(kind(SPARE_BITS if kind in (Generator, RandomState) else 0))


_GLOBAL = _standing_for(GLOBAL_NUMPY)


def _function(name: str, real: Function) -> object:
    """The stand-in for something that `np.random` exports."""
    if isinstance(real, type):
        return _CLASSES.get(real, real)
    if real is default_rng:
        return functools.wraps(real)(lambda *args, **kw: _make(real, Generator, *args, **kw))
    return getattr(_GLOBAL, "random_sample" if name in ("ranf", "sample") else name, real)


EXPORTS = {name: _function(name, getattr(np.random, name)) for name in np.random.__all__}
"""What replaces each name in `np.random`."""
_BY_ID = {
    id(real): new for name, new in EXPORTS.items() if (real := getattr(np.random, name)) is not new
}
_REAL_BY_ID = {id(new): getattr(np.random, name) for name, new in EXPORTS.items()}


def stand_in(value: object) -> object:
    """What replaces a generator of NumPy's, a method of one or a maker of them; or else None.

    A subclass may draw in its own way, so it has no stand-in.
    """
    if id(value) in _BY_ID:
        return _BY_ID[id(value)]
    owner = owner_of(value)
    if type(owner) is not Generator and type(owner) is not RandomState:
        return None
    made = _GLOBAL if owner is GLOBAL_NUMPY else _standing_for(owner)
    return made if owner is value else getattr(made, getattr(value, "__name__", ""), None)


def original(value: object) -> object:
    """The inverse of `stand_in`. A generator that a play made becomes a new one."""
    if (kind := _KINDS.get(type(owner := owner_of(value)))) is None or not is_stand_in(owner):
        return _REAL_BY_ID.get(id(value))
    real = GLOBAL_NUMPY if owner is _GLOBAL else default_rng() if kind is Generator else kind()
    return real if owner is value else getattr(real, getattr(value, "__name__", ""), None)


def is_stand_in(value: object) -> bool:
    return type(type(value)) is _StandInClass and type(value) in _KINDS


def draw_method(owner: object, name: str, source: Source) -> Function | None:
    """The method of `source` that answers a method of a generator or stand-in."""
    kind = _KINDS.get(type(owner))
    return None if kind is None or name.startswith("_") else _answer(kind, name, source)
