"""Random sources that note each thing they draw.

Each makes the real draw first. That checks the arguments, and gives the shape that scripted
values then fill.
"""

import _random
import copy
import math
import random
from collections.abc import Callable, Hashable, Iterable, Mapping, MutableSequence, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from oddsmith._errors import GameError, LimitError
from oddsmith._rules.chance import Strategy
from oddsmith._rules.symbols import Pool
from oddsmith._simulate.chance import RandomChance
from oddsmith._simulate.decks import Listed
from oddsmith._trace.draws import MAX_DRAWS, Draws
from oddsmith._trace.values import snapshot

MAX_CARDS = 1_000_000
_WHOLE_ORDER = " A shuffle takes a value for every item, from first to last."


class Undecided(GameError):
    """The game has decisions, and no strategy was given."""


class _Unnoted(RandomChance):
    """Its own basic draws keep it from being intercepted."""

    random, getrandbits = _random.Random.random, _random.Random.getrandbits


class NotedChance(random.Random):
    """Stands in for `rng`, the `random` module and any `random.Random`."""

    def __init__(self, draws: Draws, seed: int, strategy: Strategy | None) -> None:
        self._draws = draws
        self._strategy = strategy
        self.real = _Unnoted(seed, strategy)

    def seed(self, *args: Any, **kwargs: Any) -> None:
        """Ignored, as it is when a game is solved or simulated."""

    def __deepcopy__(self, memo: object) -> "NotedChance":
        return self

    def choice(self, seq: Any) -> Any:
        return self._draws.one_of(_labels(seq), self.real.choice(seq))

    def choices(
        self, population: Any, weights: Any = None, *, cum_weights: Any = None, k: int = 1
    ) -> list[Any]:
        weights = None if weights is None else list(weights)
        drawn = self.real.choices(
            population, weights, cum_weights=cum_weights, k=min(k, MAX_DRAWS + 1)
        )
        if cum_weights is not None:
            weights = [high - low for low, high in pairwise([0, *cum_weights])]
        options = _possible(_labels(population), weights)
        return [self._draws.one_of(options, item) for item in drawn]

    def randint(self, a: int, b: int) -> Any:
        drawn = self.real.randint(a, b)
        return self._draws.one_of(range(a, b + 1), drawn)

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> Any:
        drawn = self.real.randrange(start, stop, step)
        return self._draws.one_of(range(start) if stop is None else range(start, stop, step), drawn)

    def getrandbits(self, k: int, /) -> Any:
        drawn = self.real.getrandbits(k)
        return self._draws.one_of(range(2**k), drawn)

    def sample(self, population: Any, k: int, *, counts: Iterable[int] | None = None) -> list[Any]:
        counts = None if counts is None else list(counts)
        drawn = self.real.sample(population, k, counts=counts)
        options = _labels(population)
        if counts is not None:
            options = [item for item, count in zip(options, counts) for _ in range(min(count, k))]
        return self._draws.several(options, drawn)

    def shuffle(self, x: MutableSequence[Any]) -> None:
        before = list(x)
        self.real.shuffle(x)
        for at, item in enumerate(self._draws.several(before, list(x), _WHOLE_ORDER)):
            x[at] = item

    def random(self) -> Any:
        return self._draws.number(self.real.random(), 0, 1, closed=False)

    def uniform(self, a: float, b: float) -> Any:
        return self._draws.number(self.real.uniform(a, b), min(a, b), max(a, b))

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> Any:
        return self._draws.number(self.real.gauss(mu, sigma), -math.inf, math.inf)

    normalvariate = gauss

    def expovariate(self, lambd: float = 1.0) -> Any:
        ends = sorted([0, math.copysign(math.inf, lambd)])
        return self._draws.number(self.real.expovariate(lambd), *ends)

    def dice(self, count: int, sides: int = 6) -> tuple[int, ...]:
        faces = self.real.dice(count, sides)
        return tuple(sorted(self._draws.one_of(range(1, sides + 1), face) for face in faces))

    def deck(self, cards: Iterable[Any] | Mapping[Any, int], copies: int = 1) -> "NotedDeck":
        cards = cards if isinstance(cards, Mapping | Sequence) else list(cards)
        if len(self.real.deck(cards, copies)) > MAX_CARDS:
            self._draws.stop(LimitError(f"A trace takes decks of up to {MAX_CARDS:,} cards."))
        counts = cards.items() if isinstance(cards, Mapping) else ((card, 1) for card in cards)
        listed = [card for card, count in counts for _ in range(count * copies)]
        return NotedDeck(self.real, listed, self._draws)

    def given(self, condition: object) -> None:
        self.real.given(condition)

    def decide(self, options: Iterable[Any], *, sees: Hashable, player: int = 0) -> Any:
        if self._strategy is None:
            self._draws.stop(Undecided("The game has decisions. Give a strategy."))
        chosen = self.real.decide(options, sees=sees, player=player)
        self._draws.decisions.append(snapshot(chosen))
        return chosen


class NotedDeck(Listed):
    def __init__(self, rng: RandomChance, cards: list[Any], draws: Draws) -> None:
        super().__init__(rng, cards)
        self._draws = draws

    def draw(self) -> Any:
        if self._draws.script is None or not self._cards:
            return self._draws.note(super().draw())
        return self._cards.pop(self._draws.place(self._cards))

    def __copy__(self) -> "NotedDeck":
        return NotedDeck(self._rng, self._cards.copy(), self._draws)

    def __deepcopy__(self, memo: dict[int, Any]) -> "NotedDeck":
        return NotedDeck(self._rng, copy.deepcopy(self._cards, memo), self._draws)


class NotedNumpy:
    """Takes the draws of a RandomState or a Generator, as `real` is."""

    def __init__(self, draws: Draws, real: Any) -> None:
        self._draws = draws
        self._real = real

    def _fill(self, drawn: Any, take: Callable[..., Any], *parameters: Any) -> Any:
        """`drawn` with `take(item, its parameters)` for each item."""
        if not isinstance(drawn, np.ndarray):
            return type(drawn)(take(drawn, *parameters))
        spread = [np.broadcast_to(each, drawn.shape) for each in parameters]
        for at in np.ndindex(drawn.shape):
            drawn[at] = take(drawn[at], *(each[at] for each in spread))
        return drawn

    def _whole(self, drawn: Any, low: Any, high: Any, extra: int) -> Any:
        def take(item: Any, low: int, high: int) -> Any:
            return self._draws.one_of(range(int(low), int(high) + extra), item)

        return self._fill(drawn, take, *((0, low) if high is None else (low, high)))

    def randint(self, low: Any, high: Any = None, *args: Any, **kwargs: Any) -> Any:
        return self._whole(self._real.randint(low, high, *args, **kwargs), low, high, 0)

    def integers(self, low: Any, high: Any = None, *args: Any, **kwargs: Any) -> Any:
        drawn = self._real.integers(low, high, *args, **kwargs)
        return self._whole(drawn, low, high, int(kwargs.get("endpoint", any(args[2:]))))

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        low, high = np.where(np.equal(p, 1), n, 0), np.where(np.equal(p, 0), 0, n)
        return self._whole(self._real.binomial(n, p, size), low, high, 1)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        drawn = self._real.uniform(low, high, size)
        return self._fill(drawn, self._draws.number, np.minimum(low, high), np.maximum(low, high))

    def choice(
        self, a: Any, size: Any = None, replace: bool = True, p: Any = None, **kwargs: Any
    ) -> Any:
        drawn = self._real.choice(a, size, replace, p, **kwargs)
        options = (
            range(a) if np.ndim(a) == 0 else np.moveaxis(np.asarray(a), kwargs.get("axis", 0), 0)
        )
        possible = _possible(options, p)
        if size is None:
            return self._draws.one_of(possible, drawn)
        rows = np.array(drawn).reshape(-1, *np.shape(possible[0]))
        if replace:
            rows[:] = [self._draws.one_of(possible, row) for row in rows] or rows
        else:
            rows[:] = self._draws.several(possible, list(rows)) or rows
        return rows.reshape(np.shape(drawn))

    def shuffle(self, x: Any, axis: int = 0) -> None:
        items = np.moveaxis(x, axis, 0) if axis else x
        before = list(items.copy() if isinstance(items, np.ndarray) else items)
        drawn = [before[at] for at in self._real.permutation(len(before))]
        for at, item in enumerate(self._draws.several(before, drawn, _WHOLE_ORDER)):
            items[at] = item

    def permutation(self, x: Any, axis: int = 0) -> Any:
        items = np.arange(x) if np.ndim(x) == 0 else np.array(x)
        self.shuffle(items, axis)
        return items

    def __getattr__(self, name: str) -> Any:
        """Any other draw: a number from 0 up to 1, or one whose range is not checked."""
        real = getattr(self._real, name)
        if name.startswith("_") or "state" in name or not callable(real):
            return real

        def take(item: Any) -> Any:
            if name in ("random", "rand", "random_sample"):
                return self._draws.number(item, 0, 1, closed=False)
            return self._draws.number(item, -math.inf, math.inf)

        return lambda *args, **kwargs: self._fill(real(*args, **kwargs), take)


def _labels(population: Any) -> Any:
    return population.labels if isinstance(population, Pool) else population


def _possible(options: Any, weights: Any) -> Any:
    return options if weights is None else [it for it, weight in zip(options, weights) if weight]
