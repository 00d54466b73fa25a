"""Points every source of randomness that Python offers at the engine, while the rules run.

The replacements act only on the thread that is solving; elsewhere they call what they replaced.
"""

import contextlib
import functools
import itertools
import os
import random
import sys
import threading
from collections.abc import Callable, Iterator
from types import BuiltinMethodType, FunctionType, MethodType
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

import numpy as np
import numpy.random

from oddsmith._errors import UnsupportedError
from oddsmith._explore.basics.territory import outward
from oddsmith._rules.subclasses import is_inherited, is_ordinary

if TYPE_CHECKING:
    from oddsmith._explore.drawing.chance import ExactChance
    from oddsmith._explore.drawing.numpy_draws import NumpyDraws


class _Active(threading.local):
    chance: "ExactChance | None" = None
    numpy: "NumpyDraws | None" = None


active = _Active()

_GLOBAL: random.Random = random.random.__self__  # type: ignore[attr-defined]
_NUMPY_GLOBAL = np.random.rand.__self__  # type: ignore[attr-defined]
_NUMPY_KINDS = (np.random.Generator, np.random.RandomState)
_NUMPY_SEEDED = (*_NUMPY_KINDS, np.random.BitGenerator, np.random.SeedSequence)
_METHODS = [name for name in random.__all__ if hasattr(getattr(random, name), "__self__")]
_GET_STATE, _SET_STATE = random.Random.getstate, random.Random.setstate


def _in_rules() -> bool:
    """Whether the rules are running on this thread, and not a library that they are importing."""
    if active.chance is None:
        return False
    frames = itertools.takewhile(active.chance._run.programs.is_inside, outward(sys._getframe(1)))
    return not any(frame.f_code.co_filename.startswith("<frozen importlib") for frame in frames)


def _unanswered(name: str) -> NoReturn:
    assert active.chance is not None
    active.chance._run.refuse(
        UnsupportedError,
        f"The rules use {name}, which is randomness that cannot be enumerated. "
        "Draw from rng or from the random module instead.",
    )


def _answer(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
    def replacement(*args: Any, **kwargs: Any) -> Any:
        if active.chance is None:
            return original(*args, **kwargs)
        if name in ("getstate", "setstate"):
            _unanswered(f"random.{name}")
        return getattr(active.chance, name)(*args, **kwargs)

    if name == "choices":
        vars(replacement)["_choices_after"] = 0
    return replacement


def _answer_method(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
    answer = _answer("_seed_private" if name == "seed" else name, original)

    def replacement(self: random.Random, *args: Any, **kwargs: Any) -> Any:
        if active.chance is None or not is_ordinary(type(self), name):
            return original(self, *args, **kwargs)
        return answer(*args, **kwargs)

    if name == "choices":
        vars(replacement)["_choices_after"] = 1
    return replacement


def _forbid(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
    def replacement(*args: Any, **kwargs: Any) -> Any:
        return _unanswered(name) if _in_rules() else original(*args, **kwargs)

    return replacement


class NumpyGenerator:
    """Takes the place of a NumPy generator, whose class cannot be changed.

    Rules may ask which kind they hold, so each of NumPy's classes has its own subclass of this.
    """

    _kind: ClassVar[type]
    _original: Any = None

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._kind

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or not hasattr(self._kind, name):
            raise AttributeError(f"{self._kind.__name__!r} object has no attribute {name!r}")
        return _NumpyMethod(name, getattr(self._original or _NUMPY_GLOBAL, name, None))

    def __deepcopy__(self, memo: object) -> "NumpyGenerator":
        return self


class _NumpyMethod:
    def __init__(self, name: str, original: Any) -> None:
        self._name, self._original = name, original

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        function = getattr(active.numpy, self._name) if _in_rules() else self._original
        return function(*args, **kwargs)

    def _freeze(self, freezer: Any) -> Any:
        return _thaw_numpy_method, self._name


def _thaw_numpy_method(form: Any, thawing: Any) -> Any:
    return thawing.keep(_NumpyMethod(form[1], None))


@functools.cache
def _numpy_maker(original: Any) -> Any:
    """Stands for `default_rng` or a generator's class, and still serves `isinstance`."""
    kind = original if isinstance(original, type) else _NUMPY_KINDS[0]

    class Maker(type):
        def __call__(cls, *args: Any, **kwargs: Any) -> Any:
            if active.chance is None or not _in_rules():
                return original(*args, **kwargs)
            if cls is not _numpy_maker(original):
                _unanswered(f"{cls.__name__}, a subclass of NumPy's {kind.__name__}")
            for seed in (*args, *kwargs.values()):
                if not issubclass(type(seed), NumpyGenerator):
                    active.chance._seed_private(seed)
            return _any_numpy(kind)

        def __instancecheck__(cls, instance: object) -> bool:
            return isinstance(instance, original)

    return Maker(original.__name__, (NumpyGenerator,), {"_kind": kind})


@functools.cache
def _any_numpy(kind: type) -> Any:
    """Stands for every generator of this kind that a play makes."""
    return object.__new__(_numpy_maker(kind))


class _Silence:
    """Standard output that drops what the rules print."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return len(text) if active.chance else int(self._stream.write(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@functools.cache
def _replacements() -> list[tuple[Any, str, Any, Any]]:
    """Each attribute to be replaced: its owner, its name, its value and the replacement."""
    found: list[tuple[Any, str, Callable[[Any], Any]]] = []
    for name in _METHODS:
        found.append((random, name, functools.partial(_answer, name)))
        found.append((random.Random, name, functools.partial(_answer_method, name)))
    found.append((random.Random, "_randbelow", functools.partial(_answer_method, "randrange")))
    system = functools.partial(_forbid, "the system's generator (secrets, SystemRandom or uuid)")
    found += [(random, "_urandom", system), (os, "urandom", system)]
    found += [(os, "getrandom", system)] if hasattr(os, "getrandom") else []
    for name in np.random.__all__:
        value = getattr(np.random, name)
        if name == "default_rng" or (isinstance(value, type) and issubclass(value, _NUMPY_SEEDED)):
            found.append((np.random, name, _numpy_maker))
        elif not isinstance(value, type):
            found.append((np.random, name, functools.partial(_NumpyMethod, name)))
    return [(o, name, getattr(o, name), make(getattr(o, name))) for o, name, make in found]


@contextlib.contextmanager
def replaced() -> Iterator[None]:
    replacements = _replacements()
    before = [(owner, name, vars(owner).get(name)) for owner, name, _, _ in replacements]
    stdout = sys.stdout
    silence = stdout and _Silence(stdout)
    try:
        for owner, name, _, replacement in replacements:
            setattr(owner, name, replacement)
        sys.stdout = silence
        yield
    finally:
        if sys.stdout is silence:
            sys.stdout = stdout
        for owner, name, value in before:
            setattr(owner, name, value) if value else delattr(owner, name)


def answered(function: Any, args: tuple[Any, ...]) -> tuple[Any, tuple[Any, ...]] | None:
    """For a call of `random.choices`, the engine's own method, whose loop can be merged."""
    skipped = getattr(function, "_choices_after", None) if type(function) is FunctionType else None
    if (
        skipped is None
        or active.chance is None
        or not all(is_ordinary(type(a), "choices") for a in args[:skipped])
    ):
        return None
    return active.chance.choices, args[skipped:]


def stand_in(value: Any) -> Any:
    """What to put in place of a source of randomness that the rules hold directly, or None."""
    kind: type = type(value)
    if kind in _NUMPY_KINDS:  # A subclass may draw in its own way.
        made = object.__new__(_numpy_maker(kind))
        made._original = value
        return made
    if not callable(value):
        return None
    for owner, _, original, replacement in _replacements():
        if value is original and owner is not random.Random:
            return replacement
    owner = generator_behind(value)
    if type(owner) in _NUMPY_KINDS:
        return _NumpyMethod(value.__name__, value)
    if isinstance(owner, random.Random) and (name := getattr(value, "__name__", "")) in _METHODS:
        return _answer(name, value) if is_inherited(type(owner), name) else None
    return None


def generator_behind(value: Any) -> Any:
    """The generator that `value` is, or is a method of."""
    bound = type(value) in (MethodType, BuiltinMethodType)
    owner = value.__self__ if bound else value
    kinds = (random.Random, np.random.BitGenerator, *_NUMPY_KINDS)
    usable = issubclass(type(owner), kinds) and not issubclass(type(owner), random.SystemRandom)
    return owner if usable else None


class RealGenerators:
    """The states of real generators, which stay as they are unless a draw got past the engine."""

    def __init__(self) -> None:
        self._first: dict[int, tuple[Any, Any]] = {}
        self._last: dict[int, Any] = {}
        self.add(_GLOBAL)
        self.add(_NUMPY_GLOBAL)

    def add(self, generator: Any) -> None:
        if id(generator) not in self._first:
            self._first[id(generator)] = generator, _state(generator)
            self._last[id(generator)] = _comparable(_state(generator))

    def moved(self) -> str | None:
        """The kind of a generator that has moved since this was last asked."""
        moved = None
        for identity, (generator, _) in self._first.items():
            state = _comparable(_state(generator))
            if state != self._last[identity]:
                self._last[identity] = state
                moved = "the random module" if generator is _GLOBAL else type(generator).__name__
        return moved

    def restore(self) -> None:
        for generator, state in self._first.values():
            if isinstance(generator, random.Random):
                _SET_STATE(generator, state)
            else:
                _bits(generator).state = state


def _bits(generator: Any) -> Any:
    return getattr(generator, "bit_generator", getattr(generator, "_bit_generator", generator))


def _state(generator: Any) -> Any:
    return _GET_STATE(generator) if isinstance(generator, random.Random) else _bits(generator).state


def _comparable(state: Any) -> Any:
    if isinstance(state, dict):
        return {key: _comparable(value) for key, value in state.items()}
    return state.tobytes() if isinstance(state, np.ndarray) else state
