"""Lends real generators to a simulation, which draws from them at full speed.

While they are lent, whatever the thread seeds takes its seed from the borrower and not from the
argument, so `random.seed(7)` cannot make plays repeat. Nor can a copy of a lent generator, which
is the generator itself.
"""

import copyreg
import random
import threading
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial

from numpy.random import BitGenerator, RandomState

from oddsmith._host.generators import GLOBAL, Stateful, rewind_later
from oddsmith._host.heap import Heap
from oddsmith._host.interception import REAL_SEED, SEEDERS, intercepting, python_of, stand_in
from oddsmith._host.numpy_stand_ins import Twister
from oddsmith._host.source import Reseed, current
from oddsmith._host.undo import Undo, reversible


class _Lent(threading.local):
    generators: dict[int, Stateful]


_lent = _Lent()


@reversible
def borrowed(undo: Undo, heap: Heap, reseed: Reseed) -> None:
    """Take over the generators in `heap`, and afterwards put them back as they were."""
    undo.enter(intercepting(SEEDERS))
    undo.set(current, "source", None)
    undo.set(current, "reseed", reseed)
    undo.set(_lent, "generators", heap.generators)
    if threading.current_thread() is not threading.main_thread():
        _serve_other_threads(undo)
    for generator in heap.generators.values():
        rewind_later(undo, generator)
        if isinstance(generator, RandomState):
            undo.later(RandomState.__init__, generator, generator._bit_generator)
            RandomState.__init__(generator, Twister(0))
    for kind in set(map(type, heap.generators.values())):
        undo.put(vars(copyreg)["dispatch_table"], kind, _reduce)
    for reference in heap.sources:
        if getattr(reference.value, "__name__", "") in SEEDERS or python_of(reference.value):
            reference.replace(undo, stand_in(reference.value))


def restart(rng: random.Random, seeds: Iterator[int]) -> None:
    """Give `rng` and each borrowed generator a stream of its own.

    `seeds` are those that the borrower's `reseed` hands out. The order here fixes a seed's counts.
    """
    lent = _lent.generators.values()
    for generator in (rng, *lent):
        if isinstance(generator, random.Random):
            REAL_SEED(generator, next(seeds))
    for generator in lent:
        if isinstance(generator, RandomState):
            generator.seed()
    for generator in lent:
        if isinstance(generator, BitGenerator):
            generator.__setstate__(type(generator)(next(seeds)).__getstate__())  # type: ignore[attr-defined]


def _reduce(generator: Stateful) -> object:
    """How a generator is copied. Each play's copy of one that no play advances would draw alike."""
    if id(generator) in getattr(_lent, "generators", ()):
        return _original, (id(generator),)
    return generator.__reduce_ex__(4)


def _original(key: int) -> Stateful:
    return _lent.generators[key]


def _serve_other_threads(undo: Undo) -> None:
    """Let them draw from a spare, since an executor's own threads use `random` too."""
    borrower, spare = threading.get_ident(), random.Random()
    spare.setstate(GLOBAL.getstate())
    # Lazy iterators read the spare's state only when the log is played back.
    compiled = random.Random.__mro__[1]
    states: Iterator[object] = map(vars(compiled)["getstate"], [spare])
    undo.later(deque, map(partial(vars(compiled)["setstate"], GLOBAL), states))

    def routed(name: str) -> Callable[..., object]:
        return lambda *args: getattr(random.Random, name)(
            GLOBAL if threading.get_ident() == borrower else spare, *args
        )

    for name in ("random", "getrandbits"):
        undo.set(GLOBAL, name, routed(name))
        undo.set(random, name, routed(name))
