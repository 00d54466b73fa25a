"""The `rng` of a simulated play."""

import operator
import random
from bisect import bisect
from collections.abc import Hashable, Iterable, Mapping, MutableSequence, Sequence
from fractions import Fraction
from itertools import accumulate, repeat
from math import floor, inf
from reprlib import repr as brief
from typing import Any

import numpy as np

from oddsmith._errors import GameError
from oddsmith._rules.chance import Strategy
from oddsmith._rules.symbols import Pool
from oddsmith._simulate.decks import SMALL, Pile, shuffled


class Discarded(BaseException):
    """Ends a play whose `given` failed. Not an Exception, so that the rules' handlers pass it."""


class RandomChance(random.Random):
    """A `random.Random` with dice, decks, `given` and `decide`, and quicker discrete draws.

    >>> rng = RandomChance(1)
    >>> len(rng.dice(3)), sorted(rng.deck("ab", copies=2).deal(4))
    (3, ['a', 'a', 'b', 'b'])
    """

    def __init__(self, seed: int | None = None, strategy: Strategy | None = None) -> None:
        super().__init__(seed)
        self._strategy = strategy
        # Both signals are also written down, because a bare `except` in the rules would hide them.
        self._discards: list[None] = []
        self._refusals: list[GameError] = []
        # The latest weights with their running sums, since a game mostly repeats them.
        self._weighed: tuple[list[Any], list[Any], float] = [1], [1], 1.0

    def choice(self, seq: Any) -> Any:
        if type(seq) is Pool:
            seq = seq.labels
        n = len(seq)
        if 0 < n <= SMALL:
            return seq[floor(self.random() * n)]
        if not n:
            raise self._refuse("Cannot choose from an empty sequence. Check its length first.")
        return seq[self._below(n)]

    def choices(
        self, population: Any, weights: Any = None, *, cum_weights: Any = None, k: int = 1
    ) -> list[Any]:
        if type(population) is Pool:
            population = population.labels
        if type(k) is not int or k < 0:
            k = self._count(k, "k")
        n, uniform = len(population), self.random
        if weights is None and cum_weights is None:
            if 0 < n <= SMALL:
                size = float(n)
                return [population[floor(uniform() * size)] for _ in repeat(None, k)]
            return [self.choice(population) for _ in range(k)]
        if type(weights) is not list or cum_weights is not None:
            weights = self._listed(weights, cum_weights)
        known, ends, total = self._weighed
        if weights != known or len(ends) != n:
            known, ends, total = self._weighed = self._weigh(weights, n)
        if k == 1:
            return [population[bisect(ends, uniform() * total, 0, n - 1)]]
        return [population[bisect(ends, uniform() * total, 0, n - 1)] for _ in repeat(None, k)]

    def randint(self, a: int, b: int) -> int:
        if type(a) is not int or type(b) is not int:
            a, b = self._whole(a, "A bound of randint"), self._whole(b, "A bound of randint")
        n = b - a + 1
        if 0 < n <= SMALL:
            return a + floor(self.random() * n)
        if n <= 0:
            raise self._refuse(f"randint({a}, {b}) has no numbers. Put the lower bound first.")
        return a + self._below(n)

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        if step == 1 and type(start) is int:
            if stop is None:
                if 0 < start <= SMALL:
                    return floor(self.random() * start)
            elif type(stop) is int and 0 < stop - start <= SMALL:
                return start + floor(self.random() * (stop - start))
        if stop is None:
            if step != 1:
                raise self._refuse("randrange needs a stop to go with its step.")
            start, stop = 0, start
        start, stop, step = (self._whole(x, "A bound of randrange") for x in (start, stop, step))
        n = -((start - stop) // step) if step else 0
        if n <= 0:
            raise self._refuse(
                f"range({start}, {stop}, {step}) is empty, so randrange has nothing to draw."
            )
        return start + step * self._below(n)

    def sample(self, population: Any, k: int, *, counts: Iterable[int] | None = None) -> list[Any]:
        if type(population) is Pool:
            population = population.labels
        elif type(population) not in (list, range, tuple) and not isinstance(population, Sequence):
            raise self._refuse(
                f"sample needs a sequence, not a {type(population).__name__}. Use sorted() on it."
            )
        if type(k) is not int or k < 0:
            k = self._count(k, "The size of a sample")
        n = len(population)
        if counts is not None:
            ends = list(accumulate(self._count(count, "A count") for count in counts))
            if len(ends) != n:
                raise self._refuse(f"sample was given {len(ends)} counts for {n} items.")
            places = self.sample(range(ends[-1] if ends else 0), k)
            return [population[bisect(ends, place)] for place in places]
        if k > n:
            raise self._refuse(f"Cannot sample {k} items from {n}. Check the length first.")
        if n > SMALL or n > 8 * k:
            chosen: dict[int, None] = {}
            while len(chosen) < k:
                chosen[floor(self.random() * n) if n <= SMALL else self._below(n)] = None
            return [population[i] for i in chosen]
        items, uniform = list(population), self.random
        for i in range(k):
            j = i + floor(uniform() * (n - i))
            items[i], items[j] = items[j], items[i]
        return items[:k]

    def shuffle(self, x: MutableSequence[Any]) -> None:
        if type(x) is not list and getattr(x, "ndim", 1) > 1:
            raise self._refuse("shuffle would repeat the rows of an array. Shuffle a list of them.")
        if len(x) > SMALL:
            return super().shuffle(x)
        uniform = self.random
        for i in range(len(x) - 1, 0, -1):
            j = floor(uniform() * (i + 1))
            x[i], x[j] = x[j], x[i]
        return None

    def dice(self, count: int, sides: int = 6) -> tuple[int, ...]:
        if type(count) is not int or type(sides) is not int or count < 0 or not 0 < sides <= SMALL:
            count, sides = self._count(count, "The number of dice"), self._whole(sides, "sides")
            if sides < 1:
                raise self._refuse(f"A die needs at least one side, not {sides}.")
            return tuple(sorted(self.randint(1, sides) for _ in range(count)))
        uniform, faces = self.random, []
        for _ in repeat(None, count):
            faces.append(floor(uniform() * sides) + 1)
        faces.sort()
        return tuple(faces)

    def deck(self, cards: Iterable[Any] | Mapping[Any, int], copies: int = 1) -> Pile:
        return shuffled(self, cards, self._count(copies, "copies"))

    def given(self, condition: object) -> None:
        if not condition:
            self._discards.append(None)
            raise Discarded

    def decide(self, options: Iterable[Any], *, sees: Hashable, player: int = 0) -> Any:
        offered = tuple(options)
        try:
            hash(sees)
            distinct = len(set(offered))
        except TypeError as error:
            raise self._refuse(
                f"The options and sees of decide must be hashable ({error}). Use tuples."
            ) from None
        if not offered or distinct < len(offered):
            raise self._refuse(f"decide needs one or more distinct options, not {brief(offered)}.")
        if type(player) is not int or player < 0:
            player = self._count(player, "player")
        if self._strategy is None:
            raise self._refuse(
                f"The game asks player {player} to choose from {brief(offered)}, and no strategy "
                "was given. Pass a strategy, such as solve(game).strategy."
            )
        chosen = self._strategy(player, sees, offered)
        try:
            return offered[offered.index(chosen)]
        except ValueError:
            raise self._refuse(
                f"The strategy chose {brief(chosen)} for player {player} seeing {brief(sees)}, "
                f"but the options are {brief(offered)}. Return one of them."
            ) from None

    def __deepcopy__(self, memo: object) -> "RandomChance":
        # A copied deck or table must not replay the draws of the original.
        return self

    def _below(self, n: int) -> int:
        """A whole number below `n`, of any size."""
        bits = (n - 1).bit_length()
        while (drawn := self.getrandbits(bits)) >= n:
            pass
        return drawn

    def _listed(self, weights: Any, cum_weights: Any) -> list[Any]:
        if weights is not None and cum_weights is not None:
            raise self._refuse("choices takes weights or cum_weights, not both.")
        try:
            if cum_weights is None:
                return list(weights)
            return list(map(operator.sub, cum_weights, [0, *cum_weights]))
        except TypeError:
            raise self._refuse(
                "The weights of choices are a list of numbers, one for each item. "
                "To draw several items, write k=."
            ) from None

    def _weigh(self, weights: list[Any], n: int) -> tuple[list[Any], list[Any], float]:
        plain = weights
        if weights and isinstance(weights[0], np.generic):
            # NumPy's booleans and small integers would overflow as they were added up.
            plain = [w.item() if isinstance(w, np.generic) else w for w in weights]
        try:
            ends = list(accumulate(plain))
            total = ends[-1] + 0.0
            if len(ends) == n and 1e-300 < total < inf and min(weights) >= 0:
                return weights.copy(), ends, total
        except (TypeError, IndexError, OverflowError):
            pass
        return weights.copy(), self._shares(plain, n), 1.0

    def _shares(self, weights: Sequence[Any], n: int) -> list[float]:
        """Running shares of weights whose total is no ordinary float. Refuses bad weights."""
        if not n:
            raise self._refuse("Cannot choose from an empty sequence. Check its length first.")
        if len(weights) != n:
            raise self._refuse(f"choices was given {len(weights)} weights for {n} items.")
        for weight in weights:
            if not hasattr(weight, "__float__") or not 0 <= weight < inf:
                raise self._refuse(
                    f"A weight must be a finite number of 0 or more, not {brief(weight)}."
                )
        ends = list(accumulate(map(Fraction, weights)))
        if not ends[-1]:
            raise self._refuse("The weights of choices are all zero. Make one of them positive.")
        return [float(end / ends[-1]) for end in ends]

    def _whole(self, value: Any, what: str) -> int:
        try:
            return operator.index(value)
        except TypeError:
            raise self._refuse(f"{what} must be a whole number, not {brief(value)}.") from None

    def _count(self, value: Any, what: str) -> int:
        count = self._whole(value, what)
        if count < 0:
            raise self._refuse(f"{what} must be 0 or more, not {count}.")
        return count

    def _refuse(self, message: str) -> GameError:
        error = GameError(message)
        self._refusals[:] = [error]
        return error
