"""Draws of several things at once, written as loops so that the engine rewrites and merges them."""

import itertools
from collections.abc import Callable
from typing import Any

FEW = 3
"""Up to this many draws are enumerated together, which is quicker than stopping after each."""


class Dealing:
    __slots__ = ()
    draw: Callable[[], Any]
    _check_deal: Callable[[Any], int]

    def deal(self, k: int) -> list[Any]:
        count = self._check_deal(k)
        if count <= FEW:
            return _at_once(self.draw, count)
        return [self.draw() for _ in range(count)]


class Choosing:
    _offer: Callable[..., tuple[Any, Any, int]]
    _choose: Callable[[Any, Any], Any]

    def choices(
        self, population: Any, weights: Any = None, *, cum_weights: Any = None, k: int = 1
    ) -> list[Any]:
        items, offer, count = self._offer(population, weights, cum_weights, k)
        if count == 1:
            return [self._choose(items, offer)]
        if count <= FEW:
            return _at_once(self._choose, count, items, offer)
        return [self._choose(items, offer) for _ in range(count)]


def _at_once(draw: Callable[..., Any], count: int, *arguments: Any) -> list[Any]:
    return list(itertools.starmap(draw, [arguments] * count))
