"""NumPy's discrete draws, with NumPy's own meaning and types."""

import math
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.random import Generator

from oddsmith._errors import GameError, LimitError, UnsupportedError
from oddsmith._explore.drawing.chance import ExactChance, refuse_continuous
from oddsmith._explore.stand_ins.lazy_list import LazyList

MAX_SIZE = 200
"""Values in one call. More than this is a batch of plays and not one play."""

_ANSWERED = "randint, integers, choice, shuffle, permutation, binomial and a compared random()"
_NOT_CONTINUOUS = frozenset(
    {"geometric", "poisson", "hypergeometric", "multinomial", "negative_binomial", "permuted"}
    | {"multivariate_hypergeometric", "logseries", "zipf", "bytes", "spawn"}
)


class NumpyDraws:
    """The methods of `numpy.random` and of a `Generator`."""

    def __init__(self, chance: ExactChance) -> None:
        self._chance = chance
        self._run = chance._run
        self.seed = chance.seed

    def __getattr__(self, name: str) -> Callable[..., NoReturn]:
        def refuse(*_: object, **__: object) -> NoReturn:
            if (name not in _NOT_CONTINUOUS and hasattr(Generator, name)) or name == "randn":
                refuse_continuous(self._run, name)
            self._run.refuse(
                UnsupportedError,
                f"NumPy's {name}() has no exact answer here, unlike its {_ANSWERED}. "
                "Write it with those, or use simulate.",
            )

        return refuse

    def _many(self, size: Any, draw: Callable[[], Any], dtype: Any, each: int = 1) -> Any:
        shape = tuple(map(int, np.atleast_1d(size)))
        count = math.prod(shape)
        if count > MAX_SIZE:
            self._run.refuse(
                LimitError,
                f"One call draws {count:,} values, over the limit of {MAX_SIZE}: this looks like "
                "many plays in one array. Write one play: drop the axis that counts the trials "
                "(size=(trials, 3) becomes size=3) and return that play's result, not the mean.",
            )
        self._run.check_branches(
            each**count,
            f"An array of {count} draws",
            "Draw one value on each pass of a loop or comprehension, where states are merged.",
        )
        values = np.empty(count, dtype)
        for place in range(count):
            values[place] = draw()
        return values.reshape(shape)

    def _bounds(self, low: Any, high: Any, extra: int = 0) -> tuple[int, int]:
        if np.ndim(low) or np.ndim(high):
            self._run.refuse(UnsupportedError, "Give one pair of bounds for each call, not arrays.")
        low, high = (0, int(low)) if high is None else (int(low), int(high))
        if low >= high + extra:
            message = f"There is nothing to draw from {low} up to {high}: NumPy leaves out the top."
            self._run.refuse(GameError, message)
        return low, high + extra

    def _integers(self, low: int, high: int, size: Any, dtype: Any) -> Any:
        kind = np.dtype(dtype)
        if size is None:
            return kind.type(low + self._run.pick(high - low))
        return self._many(size, lambda: low + self._run.pick(high - low), kind, high - low)

    def randint(self, low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        bounds = self._bounds(low, high)
        if size is None and dtype is int:
            return self._chance.randrange(*bounds)
        return self._integers(*bounds, size, dtype)

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = np.int64,
        endpoint: bool = False,
    ) -> Any:
        bounds = self._bounds(low, high, endpoint)
        if size is None and dtype is int:
            return self._chance.randrange(*bounds)
        return self._integers(*bounds, size, dtype)

    def choice(
        self, a: Any, size: Any = None, replace: bool = True, p: Any = None, *, shuffle: bool = True
    ) -> Any:
        run = self._run
        items = np.asarray(a)
        count = len(items) if items.ndim else int(items)
        if count < 1:
            run.refuse(GameError, "Cannot choose from nothing. Check that something is left first.")
        weights = [1] * count if p is None else list(self._chance._weights.whole(p))
        if p is not None and (len(weights) != count or abs(math.fsum(p) - 1) > 1e-8):
            run.refuse(GameError, f"p must hold {count} chances that add up to 1, not {p!r}.")

        def place() -> int:
            if not any(weights):
                run.refuse(GameError, "Cannot choose more items than there are without replacing.")
            index = run.pick(count if replace and p is None else tuple(weights))
            weights[index] *= bool(replace)
            return index

        least = sum(map(bool, weights)) if replace else 1
        places = place() if size is None else self._many(size, place, np.int64, least)
        return items[places] if items.ndim else places

    def shuffle(self, x: Any) -> None:
        if type(x) is LazyList or not isinstance(x, np.ndarray):
            self._chance.shuffle(x)
        else:
            x[...] = self.permutation(x)

    def permutation(self, x: Any) -> Any:
        items = np.asarray(x)
        items = items if items.ndim else np.arange(int(items))
        # Equal rows are one branch.
        first: dict[bytes, int] = {}
        places = [first.setdefault(items[i : i + 1].tobytes(), i) for i in range(len(items))]
        deck = self._chance.deck([np.int64(place) for place in places])
        order = self._chance._in_full(deck, len(places), f"A permutation of {len(places)} items")
        return items[np.array(order, np.int64)]

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        if np.ndim(n) or np.ndim(p):
            self._run.refuse(UnsupportedError, "Give binomial one n and one p, not arrays.")
        if size is None:
            return self._chance.binomialvariate(n, p)
        each = int(n) + 1 if 0 < p < 1 else 1
        return self._many(size, lambda: self._chance.binomialvariate(n, p), np.int64, each)

    def random(self, size: Any = None) -> Any:
        draw = self._chance.random
        return draw() if size is None else self._many(size, draw, object)

    random_sample = sample = ranf = random

    def rand(self, *shape: int) -> Any:
        return self.random(shape or None)

    def uniform(self, low: Any = 0, high: Any = 1, size: Any = None) -> Any:
        if np.any(low != 0) or np.any(high != 1):
            refuse_continuous(self._run, "uniform")
        return self.random(size)
