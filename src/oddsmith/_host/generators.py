"""The states of real generators, read and written past any interception."""

import _random
import gc
import random
from itertools import compress
from types import BuiltinMethodType, MethodType

import numpy as np
from numpy.random import BitGenerator, Generator, RandomState

from oddsmith._host.undo import Undo

GLOBAL: random.Random = vars(random)["_inst"]
GLOBAL_NUMPY: RandomState = vars(np.random.mtrand)["_rand"]

Stateful = random.Random | RandomState | BitGenerator
"""A `Generator` keeps all its state in its `BitGenerator`."""


def owner_of(value: object) -> object:
    """The object whose bound method `value` is, or else `value`."""
    return (
        value.__self__ if type(value) is MethodType or type(value) is BuiltinMethodType else value
    )


def state_holder(value: object) -> Stateful | None:
    """What keeps the state of the generator that `value` is, or is a method of."""
    owner = owner_of(value)
    # The class is asked first, since `isinstance` can run a proxy's code.
    if not issubclass(type(owner), _GENERATORS) or isinstance(owner, random.SystemRandom):
        return None
    if isinstance(owner, Generator):
        return _BITS.__get__(owner)  # type: ignore[no-any-return]
    return owner if isinstance(owner, Stateful) else None


_GENERATORS = (random.Random, RandomState, BitGenerator, Generator)
_BITS = vars(Generator)["bit_generator"]


def all_generators() -> list[Stateful]:
    """Every generator in the process, wherever it is kept. This takes some milliseconds."""
    everything = gc.get_objects()
    kinds = {k for k in set(map(type, everything)) if issubclass(k, (random.Random, BitGenerator))}
    found = compress(everything, map(kinds.__contains__, map(type, everything)))
    return [each for each in found if not isinstance(each, random.SystemRandom)]


def state_of(generator: Stateful) -> object:
    """A value that differs after any draw."""
    if isinstance(generator, random.Random):
        return _random.Random.getstate(generator), vars(generator).get("gauss_next")
    if isinstance(generator, RandomState):
        return _comparable(RandomState.get_state(generator, legacy=False))
    return _comparable(generator.state)


def _comparable(state: object) -> object:
    if isinstance(state, dict):
        return [_comparable(value) for value in state.values()]
    return state.tobytes() if isinstance(state, np.ndarray) else state


def rewind_later(undo: Undo, generator: Stateful) -> None:
    """Have `undo` put a generator back in the state that it has now."""
    if isinstance(generator, random.Random):
        undo.later(_random.Random.setstate, generator, _random.Random.getstate(generator))
        if "gauss_next" in vars(generator):
            undo.later(vars(generator).update, {"gauss_next": vars(generator)["gauss_next"]})
    elif isinstance(generator, RandomState):
        undo.later(RandomState.set_state, generator, RandomState.get_state(generator, legacy=False))
    else:
        undo.later(generator.__setstate__, generator.__getstate__())  # type: ignore[attr-defined]
