"""Sending a game's other generators to the ones that note their draws, for one play."""

import functools
import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import CellType, FunctionType
from typing import Any

import numpy as np

from oddsmith._rules.subclasses import is_inherited, is_ordinary
from oddsmith._simulate.generators import maker
from oddsmith._simulate.reach import Reach
from oddsmith._trace.chance import NotedChance, NotedNumpy
from oddsmith._trace.draws import Draws

_METHODS = (
    *("choice", "choices", "randint", "randrange", "sample", "shuffle", "getrandbits", "random"),
    *("uniform", "gauss", "normalvariate", "expovariate", "seed"),
)
_FAIR = random.SystemRandom
"""It replaces the basic draws with ones that are as fair, so its draws are noted too."""


class Router:
    """Knows the stand-in for each generator, and for each of their methods."""

    def __init__(self, rng: NotedChance, draws: Draws, seed: int) -> None:
        self._rng = rng
        bits = np.random.PCG64(abs(seed))
        modern = NotedNumpy(draws, np.random.Generator(bits))
        legacy = NotedNumpy(draws, np.random.RandomState(bits))
        self._instances = {np.random.Generator: modern, np.random.RandomState: legacy}
        self._makers = {
            id(np.random.seed): rng.seed,
            id(np.random.default_rng): lambda *args, **kwargs: modern,
            id(np.random.Generator): maker(np.random.Generator, lambda *_, **__: modern),
            id(np.random.RandomState): maker(np.random.RandomState, lambda *_, **__: legacy),
        }

    def _stand_in(self, value: Any) -> Any:
        """What to use in place of `value`, which may be `value` itself."""
        if id(value) in self._makers:
            return self._makers[id(value)]
        if type(value) in self._instances:
            return self._instances[type(value)]
        if type(value) is functools.partial and self._stand_in(value.func) is not value.func:
            return functools.partial(self._stand_in(value.func), *value.args, **value.keywords)
        owner = getattr(value, "__self__", None) if callable(value) else None
        if isinstance(owner, random.Random) and is_inherited(type(owner), value.__name__, _FAIR):
            return getattr(self._rng, value.__name__, value)
        if type(owner) in self._instances:
            return getattr(self._instances[type(owner)], value.__name__)
        return value

    @contextmanager
    def routed(self, reach: Reach) -> Iterator[None]:
        """Put stand-ins wherever the game can find a generator, and take them out afterwards."""
        with ExitStack() as undo:

            def swap(holder: Any, keys: Any) -> None:
                for key in list(keys):
                    if (new := self._stand_in(holder[key])) is not holder[key]:
                        undo.callback(holder.__setitem__, key, holder[key])
                        holder[key] = new

            def put(holder: Any, name: str, new: Any) -> None:
                undo.callback(setattr, holder, name, getattr(holder, name))
                setattr(holder, name, new)

            swap(vars(random), random.__all__)
            swap(vars(np.random), np.random.__all__)
            for namespace, name in reach.globals:
                swap(namespace, [name])
            for found in reach.objects:
                if type(found) is CellType:
                    with suppress(ValueError):  # The variable has no value yet.
                        put(found, "cell_contents", self._stand_in(found.cell_contents))
                elif type(found) is FunctionType and found.__defaults__:
                    put(found, "__defaults__", tuple(map(self._stand_in, found.__defaults__)))
                elif type(found) in (dict, list):
                    swap(found, found if type(found) is dict else range(len(found)))
                elif isinstance(found, type) and found.__module__ not in ("random", "builtins"):
                    for name, value in list(vars(found).items()):
                        if (new := self._stand_in(value)) is not value:
                            put(found, name, staticmethod(new) if callable(new) else new)
                elif type(getattr(found, "__dict__", None)) is dict and not callable(found):
                    swap(vars(found), vars(found))
            self._route_instances(undo)
            yield

    def _route_instances(self, undo: ExitStack) -> None:
        """Have every `random.Random`, whenever it is made, pass its draws on."""
        rng = self._rng

        def passing(name: str, real: Any) -> Any:
            def method(self: random.Random, *args: Any, **kwargs: Any) -> Any:
                if self is rng.real or not is_ordinary(type(self), name, _FAIR):
                    return real(self, *args, **kwargs)
                return getattr(rng, name)(*args, **kwargs)

            return method

        for name in _METHODS:
            real = getattr(random.Random, name)
            if name in vars(random.Random):
                undo.callback(setattr, random.Random, name, real)
            else:
                undo.callback(delattr, random.Random, name)
            setattr(random.Random, name, passing(name, real))
