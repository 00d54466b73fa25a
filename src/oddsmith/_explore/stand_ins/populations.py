"""What the rules draw from: pools of symbols, and values that may prove to be interchangeable."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from oddsmith._errors import GameError
from oddsmith._explore.playing.play import Offer, Play
from oddsmith._explore.stand_ins.universe import Universe
from oddsmith._rules.symbols import Pool

SIMPLE = frozenset({int, str})

_LEAST_KINDS = 3
_MOST_LABELLED = 8
"""After this many populations have been told apart, new ones are no longer tried as symbols."""


@dataclass(frozen=True, slots=True)
class Population:
    """Distinct ints and strings, and how often each occurs."""

    values: Sequence[Any]
    offer: Offer
    universe: Universe | None


class Populations:
    def __init__(self, play: Play) -> None:
        self._play = play
        self.has_pools = False
        self._names: list[frozenset[Any]] = []
        self._pools: dict[int, tuple[Pool, Universe]] = {}
        self._made: dict[Hashable, list[Universe]] = {}
        self._assumed: dict[Hashable, Universe] = {}
        self.known: dict[Hashable, Population] = {}

    def restart(self) -> None:
        self.known.clear()
        labelled = self._play.policy.labelled
        self._assumed = {key: u for key, u in self._assumed.items() if key not in labelled}

    @property
    def assumed(self) -> list[Universe]:
        return list(self._assumed.values())

    def adopt(self, pool: Pool) -> Pool:
        """Take charge of a pool that the rules have just made."""
        alike = self._made.setdefault(repr(pool), [])
        # Reusing a universe that this state does not hold lets states with new pools merge.
        universe = next((u for u in alike if u.serial != self._play.serial), None)
        if universe is None:
            universe = self._new(pool.labels)
            alike.append(universe)
            self._pools[id(universe.pool)] = universe.pool, universe
        return universe.present().pool

    def misused(self, how: str) -> NoReturn:
        self._play.refuse(
            GameError,
            f"{how} would tell them apart. Take symbols from a pool with rng.choice, rng.choices, "
            "rng.sample or rng.deck(pool, copies=...).",
        )

    def of_pool(self, pool: Pool) -> Universe:
        if id(pool) not in self._pools:
            universe = self._new(pool.labels)
            universe.pool_token.value = pool
            self._pools[id(pool)] = pool, universe
        universe = self._pools[id(pool)][1]
        return universe if universe.serial == self._play.serial else universe.present()

    def of_values(self, values: range | tuple[int | str, ...]) -> Population:
        population = self.known.get(values)
        if population is None:
            if len(self.known) > 50_000:
                self.known.clear()
            population = self.known[values] = self._group(values)
        return population

    def _group(self, values: range | tuple[int | str, ...]) -> Population:
        if isinstance(values, range):
            count = max(0, -((values.start - values.stop) // values.step))
            return Population(values, count, self.assume(values) if count < 2**62 else None)
        counts = Counter(values)
        distinct = tuple(counts)
        if len(set(counts.values())) > 1:
            return Population(distinct, tuple(counts.values()), None)
        return Population(distinct, len(distinct), self.assume(distinct))

    def assume(self, values: range | tuple[int | str, ...]) -> Universe | None:
        """The universe that stands for distinct values, unless they are known to differ."""
        policy = self._play.policy
        if len(values) < _LEAST_KINDS or policy.caution.values:
            return None
        key = _as_set(values)
        if key not in self._assumed:
            if key in policy.labelled or len(policy.labelled) >= _MOST_LABELLED:
                return None
            self._assumed[key] = self._new(values, key)
        return self._assumed[key]

    def _new(self, labels: Sequence[Any], population: Hashable = None) -> Universe:
        family = 0
        if population is None:
            self.has_pools = True
            if not isinstance(labels, range) and not any(type(name) is int for name in labels):
                names = frozenset(labels)
                family = next((n for n, known in enumerate(self._names, 1) if known & names), 0)
                family = family or len(self._names) + 1
                self._names.append(names)
        return Universe(self._play, labels, family, population)


def _as_set(values: range | tuple[Any, ...]) -> Hashable:
    """A key that is equal for populations with the same members."""
    if isinstance(values, range):
        return values if values.step > 0 else values[::-1]
    if all(type(value) is int for value in values) and max(values) - min(values) < len(values):
        return range(min(values), max(values) + 1)
    return frozenset(values)
