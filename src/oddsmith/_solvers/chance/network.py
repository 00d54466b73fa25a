"""A model made ready for pushing mass: tallies as integers, and edges sorted by what they do."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from oddsmith._model.clocks import Place
from oddsmith._model.model import Model
from oddsmith._model.terminals import Exact, whole_if_possible
from oddsmith._results.numbers import over_one_denominator
from oddsmith._solvers.chance.mass import Mass
from oddsmith._solvers.components import (
    Ints,
    Mask,
    Numbers,
    adjacency,
    reachable,
    strong_components,
)

# No run makes 2**32 moves, so rewards below this cannot overflow a 64-bit tally.
_LARGEST_REWARD = 2**30


class Network:
    """A Markov reward chain, with what every method needs to know of its structure."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.size = model.size
        self.source = model.sources()
        self.target = model.target
        self.is_terminal = np.zeros(self.size, dtype=bool)
        self.is_terminal[list(model.terminals)] = True
        self.places, self.place, self.keeps = self._places()
        """`keeps` marks the edges that stay within one moment and do not end the play."""
        self.label, self.level, self.inner = self.components(self.keeps)
        """`inner` marks the edges that lie on a cycle within one moment."""
        self.tallies = sorted({i for terminal in model.terminals.values() for i in terminal.reads})
        """The model's tallies that some terminal reads. Only these are carried."""
        self.units, self.reward = self._rewards()
        """A row of `reward` holds what each edge adds to a tally, as a multiple of its unit."""
        self._origin = [0] * len(self.tallies)
        self.unbounded = False
        if self.reward[:, self.inner].any():
            self._drop_unread_rewards()
            self.unbounded = not all([self._reweight(i) for i in range(len(self.tallies))])  # noqa: C419

    def components(self, edges: Mask) -> tuple[Ints, Ints, Mask]:
        """The components and levels that some edges form, and which of them lie on a cycle."""
        label, level = strong_components(self.size, self.source[edges], self.target[edges])
        return label, level, edges & (label[self.source] == label[self.target])

    def start(self, *, exact: bool) -> Mass:
        keys = np.array([[0, *self._origin]], dtype=self.reward.dtype).T
        return Mass(keys, np.ones(1, dtype=object if exact else float))

    def in_bottom_component(self) -> Mask:
        """The nodes, other than terminals, of the components that no play leaves."""
        cyclic = np.zeros(self.size, dtype=bool)
        cyclic[self.label[self.source[self.inner]]] = True
        cyclic[self.label[self.source[~self.inner]]] = False
        return cyclic[self.label]

    def tally_values(self, counts: Sequence[int]) -> list[Exact]:
        """All the model's tallies, from the multiples of their units that are carried."""
        values: list[Exact] = [0] * len(self.model.rewards[0])
        for tally, unit, count in zip(self.tallies, self.units, counts):
            values[tally] = whole_if_possible(count * unit)
        return values

    def _places(self) -> tuple[list[Place], Ints, Mask]:
        keeps = ~self.is_terminal[self.target]
        clocks = self.model.clocks
        if clocks is None:
            return [Place()], np.zeros(self.size, dtype=np.int64), keeps
        places = list(dict.fromkeys([*clocks.places, Place()]))
        index = {place: i for i, place in enumerate(places)}
        placed = ~self.is_terminal
        placed[clocks.exit[clocks.exit >= 0]] = False
        place = np.full(self.size, index[Place()])
        place[placed] = np.array([index[each] for each in clocks.places])[clocks.place[placed]]
        heads = np.array([each.is_head for each in places])
        here = place[self.source]
        keeps &= placed[self.source] & (here == place[self.target]) & ~heads[here]
        return places, place, keeps

    def _rewards(self) -> tuple[list[Exact], Numbers]:
        units, rows = [], []
        for tally in self.tallies:
            tops, bottom = over_one_denominator([reward[tally] for reward in self.model.rewards])
            common = math.gcd(*tops) or 1
            units.append(whole_if_possible(Fraction(common, bottom)))
            rows.append([top // common for top in tops])
        table = np.array(rows, dtype=object).reshape(len(rows), len(self.model.rewards))
        return units, _narrowed(table).take(self.model.reward, axis=1)

    def _drop_unread_rewards(self) -> None:
        """A reward is nothing if no terminal that reads its tally can follow it."""
        source, target = self.source, self.target
        if self.model.clocks is not None:
            heads = np.flatnonzero(self.model.clocks.exit >= 0)
            source = np.append(source, heads)
            target = np.append(target, self.model.clocks.exit[heads])
        for row, tally in zip(self.reward, self.tallies):
            readers = [node for node, end in self.model.terminals.items() if tally in end.reads]
            row[~reachable(self.size, target, source, np.array(readers))[self.target]] = 0

    def _reweight(self, i: int) -> bool:
        """Move a tally's rewards off the cycles, which is possible if every cycle sums to zero.

        Each node then has a potential, and a reward on a cycle is a difference of potentials. The
        tally is carried less that of its node, which is zero at every terminal.
        """
        edges = np.flatnonzero(self.inner)
        source, target, reward = self.source[edges], self.target[edges], self.reward[i, edges]
        if reward.min() >= 0 or reward.max() <= 0:
            return not reward.any()
        from scipy.sparse.csgraph import breadth_first_order

        _, roots = np.unique(self.label, return_index=True)
        top = np.full(len(roots), self.size)
        forest = adjacency(self.size + 1, np.append(source, top), np.append(target, roots))
        order, parent = breadth_first_order(forest, self.size)
        rise = np.zeros(self.size + 1, dtype=object)
        on_tree = parent[target] == source
        rise[target[on_tree]] = reward[on_tree]
        potentials, parents = rise.tolist(), parent.tolist()
        for node in order[1:].tolist():
            potentials[node] += potentials[parents[node]]
        potential = np.array(potentials, dtype=object)
        reweighted = self.reward[i] + potential[self.source] - potential[self.target]
        if reweighted[edges].any():
            return False
        if _narrowed(np.append(reweighted, potentials[0])).dtype.hasobject:
            self.reward = self.reward.astype(object)
        self.reward[i], self._origin[i] = reweighted, -potentials[0]
        return True


def _narrowed(rewards: Numbers) -> Numbers:
    return rewards.astype(np.int64) if abs(rewards).max(initial=0) < _LARGEST_REWARD else rewards
