"""Control of the generators that a game uses besides `rng`.

While a thread plays, one rule holds: whatever is seeded on that thread takes its seed from the
block being played, not from the argument. A block starts by seeding every generator that the game
can reach, so it is the same wherever it runs, and a `random.seed(7)` cannot make plays repeat.
Nor can a copy of one of those generators, which is the generator itself.
"""

import copyreg
import functools
import hashlib
import itertools
import random
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import CellType, MethodType
from typing import Any

import numpy as np
from numpy.random import MT19937, BitGenerator, Generator, RandomState

from oddsmith._rules.chance import IGNORED_SEED
from oddsmith._simulate.reach import Reach

GLOBAL: random.Random = random._inst
GLOBAL_NUMPY: RandomState = np.random.mtrand._rand

_REAL_SEED = random.Random.seed


class _Playing(threading.local):
    seeds: Iterator[int] | None = None
    warns = False
    """True in the first block, until it has warned of a seed."""
    generators: Mapping[int, Any] = {}
    """Those that outlive a play, by `id`."""


_playing = _Playing()


def _seeds(seed: int, block: int) -> Iterator[int]:
    """Unrelated 128-bit numbers for each seed and block."""
    for i in itertools.count():
        yield int.from_bytes(hashlib.blake2b(b"%x %x %x" % (seed, block, i)).digest()[:16])


def _warn_of(seed: object) -> None:
    if seed is not None and _playing.seeds and _playing.warns:
        _playing.warns = False
        frame = sys._getframe()
        while frame.f_back and frame.f_globals.get("__name__") in ("random", __name__):
            frame = frame.f_back
        file, line = frame.f_code.co_filename, frame.f_lineno
        message = IGNORED_SEED.format(f"{Path(file).name} line {line}")
        warnings.warn_explicit(message, UserWarning, file, line)


def _seed(self: random.Random, a: Any = None, version: int = 2) -> None:
    if self is not GLOBAL:
        _warn_of(a)
    _REAL_SEED(self, next(_playing.seeds) if _playing.seeds else a, version)


def _reduce(generator: Any) -> Any:
    """How a generator is copied. Each play's copy of one that no play advances would draw alike."""
    if id(generator) in _playing.generators:
        return _original, (id(generator),)
    return generator.__reduce_ex__(4)


def _original(key: int) -> Any:
    return _playing.generators[key]


class _Twister(MT19937):
    """The bits under a RandomState, whose own `seed` is compiled and cannot be replaced."""

    def _legacy_seeding(self, seed: Any) -> None:
        if _playing.seeds:
            seed = np.frombuffer(next(_playing.seeds).to_bytes(16), ">u4").astype(np.uint32)
        super()._legacy_seeding(seed)


def _make(real: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Call a maker of NumPy generators, with the block's next seed in place of the given one."""
    given = args[0] if args else kwargs.get("seed")
    if not _playing.seeds or isinstance(given, Generator | BitGenerator | RandomState):
        return real(*args, **kwargs)
    _warn_of(given)
    seed = next(_playing.seeds)
    return real(_Twister(seed) if real is RandomState else seed)


def maker(real: Any, make: Callable[..., Any]) -> Any:
    """Stands for `real` and calls `make(real, ...)`. For a class, it still serves `isinstance`."""
    if not isinstance(real, type):
        return functools.wraps(real)(functools.partial(make, real))

    class Forwarding(type(real)):  # type: ignore[misc]
        def __call__(cls, *args: Any, **kwargs: Any) -> Any:
            return make(real, *args, **kwargs) if cls is made else super().__call__(*args, **kwargs)

        def __instancecheck__(cls, instance: object) -> bool:
            return isinstance(instance, real) if cls is made else cls in type(instance).__mro__

    made = Forwarding(real.__name__, (real,), {"__module__": real.__module__})
    return made


_MAKERS = ("default_rng", "RandomState", "MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
_STAND_INS = {id(real): maker(real, _make) for real in map(vars(np.random).get, _MAKERS)}


def _replacement(value: object) -> Any:
    if type(value) is MethodType and value.__func__ is _REAL_SEED:
        return MethodType(_seed, value.__self__)
    return _STAND_INS.get(id(value))


class Generators:
    """The global generators, the game's `rng`, and the private generators within its reach."""

    def __init__(self, reach: Reach, rng: random.Random) -> None:
        found: list[Any] = [GLOBAL, GLOBAL_NUMPY, *reach.objects]
        found = [x.bit_generator if issubclass(type(x), Generator) else x for x in found]
        distinct = {id(each): each for each in found}.values()

        def of(kind: type) -> list[Any]:
            return [each for each in distinct if issubclass(type(each), kind)]

        self._rng = rng
        self._python = [x for x in of(random.Random) if not isinstance(x, random.SystemRandom)]
        self._legacy = of(RandomState)
        self._bits = of(BitGenerator)
        self._lasting = {id(x): x for x in (*self._python, *self._legacy, *self._bits)}
        self._cells = of(CellType)
        self._names = [(vars(random), "seed"), *((vars(np.random), name) for name in _MAKERS)]
        self._names += [(space, name) for space, name in reach.globals if _replacement(space[name])]

    def start(self, seed: int, block: int) -> None:
        """Give every generator a stream of its own for this block."""
        seeds = _playing.seeds = _seeds(seed, block)
        for generator in (self._rng, *self._python):
            _REAL_SEED(generator, next(seeds))
        for legacy in self._legacy:
            legacy.seed()
        for bits in self._bits:
            bits.__setstate__(type(bits)(next(seeds)).__getstate__())
        _playing.warns = block == 0

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Take the generators over, and afterwards put them back as they were."""
        with ExitStack() as undo:
            undo.callback(setattr, _playing, "seeds", _playing.seeds)
            undo.callback(setattr, _playing, "generators", _playing.generators)
            _playing.generators = self._lasting
            for kind in set(map(type, self._lasting.values())):
                _put(undo, copyreg.dispatch_table, kind, _reduce)
            for generator in self._python:
                if generator is GLOBAL and threading.current_thread() != threading.main_thread():
                    undo.enter_context(_kept_from_other_threads())
                else:
                    state = random.Random.getstate(generator)
                    undo.callback(random.Random.setstate, generator, state)
            for bits in self._bits:
                undo.callback(bits.__setstate__, bits.__getstate__())
            for legacy in self._legacy:
                undo.callback(legacy.set_state, legacy.get_state(legacy=False))
                undo.callback(RandomState.__init__, legacy, legacy._bit_generator)
                RandomState.__init__(legacy, _Twister(0))
            undo.callback(setattr, random.Random, "seed", random.Random.seed)
            random.Random.seed = _seed  # type: ignore[method-assign]
            for space, name in self._names:
                if replacement := _replacement(space.get(name)):
                    _put(undo, space, name, replacement)
            for cell in self._cells:
                if cell != CellType() and (replacement := _replacement(cell.cell_contents)):
                    undo.callback(setattr, cell, "cell_contents", cell.cell_contents)
                    cell.cell_contents = replacement
            yield


@contextmanager
def _kept_from_other_threads() -> Iterator[None]:
    """Serve other threads from a spare, since an executor's own threads use `random` too."""
    player, spare = threading.get_ident(), random.Random()
    spare.setstate(GLOBAL.getstate())

    def routed(ours: Callable[..., Any], theirs: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *args: (ours if threading.get_ident() == player else theirs)(*args)

    with ExitStack() as undo:
        undo.callback(lambda: GLOBAL.setstate(spare.getstate()))
        for name in ("random", "getrandbits"):
            draw = routed(getattr(GLOBAL, name), getattr(spare, name))
            _put(undo, vars(GLOBAL), name, draw)
            _put(undo, vars(random), name, draw)
        yield


def _put(undo: ExitStack, space: dict[Any, Any], name: object, value: object) -> None:
    if name in space:
        undo.callback(space.__setitem__, name, space[name])
    else:
        undo.callback(space.pop, name, None)
    space[name] = value
