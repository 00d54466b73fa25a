"""NumPy's generators in a traced play. NumPy makes each draw, and the log takes it item by item."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from oddsmith._rules.numpy_draws import Array, Size
from oddsmith._trace.log import DrawLog, possible

T = TypeVar("T")


class LoggedNumpy:
    """Takes the draws of a RandomState or a Generator, as `real` is."""

    def __init__(self, log: DrawLog, real: np.random.RandomState | np.random.Generator) -> None:
        self._log, self._real = log, real

    def _draw(self, name: str, *args: object, **named: object) -> object:
        return getattr(self._real, name)(*args, **named)

    def _whole(self, drawn: T, low: ArrayLike, high: ArrayLike | None, extra: int) -> T:
        def take(item: int, low: int, high: int) -> int:
            return self._log.one_of(range(int(low), int(high) + extra), item)

        return _fill(drawn, take, *((0, low) if high is None else (low, high)))

    def randint(
        self, low: ArrayLike, high: ArrayLike | None = None, *args: object, **named: object
    ) -> object:
        return self._whole(self._draw("randint", low, high, *args, **named), low, high, 0)

    def integers(
        self, low: ArrayLike, high: ArrayLike | None = None, *args: object, **named: object
    ) -> object:
        drawn = self._draw("integers", low, high, *args, **named)
        return self._whole(drawn, low, high, bool(named.get("endpoint", any(args[2:]))))

    def binomial(self, n: int, p: float, size: Size = None) -> object:
        low, high = np.where(np.equal(p, 1), n, 0), np.where(np.equal(p, 0), 0, n)
        return self._whole(self._draw("binomial", n, p, size), low, high, 1)

    def uniform(self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Size = None) -> object:
        drawn = self._draw("uniform", low, high, size)
        return _fill(drawn, self._log.number, np.minimum(low, high), np.maximum(low, high))

    def choice(
        self,
        a: ArrayLike,
        size: Size = None,
        replace: bool = True,
        p: Sequence[float] | None = None,
        **named: int,
    ) -> object:
        drawn, items = self._draw("choice", a, size, replace, p, **named), np.asarray(a)
        axis = named.get("axis", 0)
        offered = np.moveaxis(items, axis, 0) if items.ndim else range(int(items))
        options = possible(cast(Sequence[ArrayLike], offered), p)
        if size is None:
            return self._log.one_of(options, drawn)
        result = np.array(drawn)
        # A view of the result, with the axes that `size` made at the front.
        axes = np.arange(np.size(size)) + axis % max(items.ndim, 1)
        view = np.moveaxis(result, axes.tolist(), range(len(axes)))
        places = list(np.ndindex(view.shape[: len(axes)]))
        rows = [view[at] for at in places]
        logged = (
            [self._log.one_of(options, row) for row in rows]
            if replace
            else self._log.several(options, rows)
        )
        for at, row in zip(places, logged):
            view[at] = row
        return result

    def shuffle(self, x: Array, axis: int = 0) -> None:
        items = np.moveaxis(x, axis, 0) if axis else x
        before = list(items.copy() if isinstance(items, np.ndarray) else items)
        drawn = [before[at] for at in self._real.permutation(len(before))]
        for at, item in enumerate(self._log.ordering(before, drawn)):
            items[at] = item

    def permutation(self, x: ArrayLike, axis: int = 0) -> Array:
        items = np.arange(x) if isinstance(x, int | np.integer) else np.array(x)
        self.shuffle(items, axis)
        return items

    def __getattr__(self, name: str) -> Callable[..., object]:
        """Any other draw: a number from 0 up to 1, or one whose range is not checked."""
        real = getattr(self._real, name)
        unit = name in ("random", "rand", "random_sample")
        low, high = (0, 1) if unit else (-math.inf, math.inf)
        take = partial(self._log.number, low=low, high=high, closed=not unit)
        return lambda *args, **named: _fill(real(*args, **named), take)


def _fill(drawn: T, take: Callable[..., object], *parameters: ArrayLike) -> T:
    """`drawn` with `take(item, its parameters)` for each item."""
    if not isinstance(drawn, np.ndarray):
        return cast(Callable[[object], T], type(drawn))(take(drawn, *parameters))
    spread = [np.broadcast_to(each, drawn.shape) for each in parameters]
    for at in np.ndindex(drawn.shape):
        drawn[at] = take(drawn[at], *(each[at] for each in spread))
    return drawn
