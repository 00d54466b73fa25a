"""The generators of a traced play, which log each value that they draw.

Each makes the real draw first. That checks the arguments, and gives the shape that scripted
values then fill.
"""

import _random
import math
from collections.abc import Hashable, MutableSequence, Sequence
from typing import TypeVar

from oddsmith._errors import GameError, LimitError
from oddsmith._rules.chance import Deck, Strategy
from oddsmith._rules.draws import DiscreteDraws
from oddsmith._simulate.chance import RandomChance
from oddsmith._simulate.decks import Listed
from oddsmith._simulate.primitives import RandomPrimitives, labels
from oddsmith._trace.log import MAX_DRAWS, DrawLog, possible
from oddsmith._trace.values import snapshot

T = TypeVar("T")

MAX_CARDS = 1_000_000


class Undecided(GameError):
    """The game has decisions, and no strategy was given."""


class _Unlogged(RandomChance):
    """Its own basic draws keep it from being intercepted."""

    random, getrandbits = _random.Random.random, _random.Random.getrandbits


class LoggedPrimitives(RandomPrimitives):
    """The simulator's primitives, with each value logged or replaced by the script's."""

    def __init__(self, log: DrawLog, seed: int, strategy: Strategy | None) -> None:
        self.log, self.real = log, _Unlogged(seed)
        super().__init__(self.real, strategy)

    def pick(self, items: Sequence[T]) -> T:
        return self.log.one_of(labels(items), super().pick(items))

    def picks(self, items: Sequence[T], weights: tuple[int, ...] | None, k: int) -> list[T]:
        options, drawn = possible(labels(items), weights), super().picks
        return [self.log.one_of(options, it) for it in drawn(items, weights, min(k, MAX_DRAWS + 1))]

    def deal(self, items: Sequence[T], counts: tuple[int, ...] | None, k: int) -> list[T]:
        options = labels(items)
        if counts is not None:
            options = [item for item, count in zip(options, counts) for _ in range(min(count, k))]
        return self.log.several(options, super().deal(items, counts, k))

    def shuffle(self, items: MutableSequence[T]) -> None:
        super().shuffle(drawn := list(items))
        for at, item in enumerate(self.log.ordering(list(items), drawn)):
            items[at] = item

    def dice(self, count: int, sides: int) -> tuple[int, ...]:
        faces = super().dice(count, sides)
        return tuple(sorted(self.log.one_of(range(1, sides + 1), face) for face in faces))

    def deck(self, cards: Sequence[T], counts: tuple[int, ...] | None, copies: int) -> Deck[T]:
        if len(super().deck(cards, counts, copies)) > MAX_CARDS:
            self.log.stop(LimitError(f"A trace takes decks of up to {MAX_CARDS:,} cards."))
        amounts = zip(labels(cards), counts or [1] * len(cards))
        listed = [card for card, count in amounts for _ in range(count * copies)]
        return _LoggedDeck(self, self.real, listed)

    def decide(self, options: tuple[T, ...], sees: Hashable, player: int) -> T:
        if self._strategy is None:
            self.log.stop(Undecided("The game has decisions. Give a strategy."))
        chosen = super().decide(options, sees, player)
        self.log.decisions.append(snapshot(chosen))
        return chosen


class _LoggedDeck(Listed[T]):
    _primitives: LoggedPrimitives

    def draw(self) -> T:
        log = self._primitives.log
        if log.script is None or not self._cards:
            return log.note(super().draw())
        return self._cards.pop(log.place(self._cards))


class LoggedChance(DiscreteDraws):
    """Stands in for `rng`, the `random` module and any `random.Random`."""

    _primitives: LoggedPrimitives

    def __init__(self, primitives: LoggedPrimitives) -> None:
        super().__init__(primitives)
        self._log, self._real = primitives.log, primitives.real

    def seed(self, a: object = None, version: int = 2) -> None:
        """Ignored, as it is when a game is solved or simulated."""

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        values = self._range(start, stop, step)
        return self._log.one_of(values, self._real.randrange(start, stop, step))

    def _item(self, items: Sequence[T], weights: tuple[int, ...] | None) -> T:
        return self._primitives.picks([items[at] for at in range(len(items))], weights, 1)[0]

    def _reordered(self, items: list[T], plain: bool) -> list[T]:
        self._primitives.shuffle(items)
        return items

    def getrandbits(self, k: int, /) -> int:
        drawn = self._real.getrandbits(k)
        return self._log.one_of(range(2**k), drawn)

    def random(self) -> float:
        return self._log.number(self._real.random(), 0, 1, closed=False)

    def uniform(self, a: float, b: float) -> float:
        return self._log.number(self._real.uniform(a, b), min(a, b), max(a, b))

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        return self._log.number(self._real.gauss(mu, sigma), -math.inf, math.inf)

    normalvariate = gauss

    def expovariate(self, lambd: float = 1.0) -> float:
        ends = sorted([0, math.copysign(math.inf, lambd)])
        return self._log.number(self._real.expovariate(lambd), *ends)
