"""A game with decisions as arrays, turned so that the player in question wants a high result."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from oddsmith._frozen import frozen
from oddsmith._solvers.components import (
    Floats,
    Ints,
    Mask,
    Numbers,
    postorder,
    reachable,
    runs,
    strong_components,
)

MAX, CHANCE, MIN = 1, 0, -1


@dataclass(eq=False)
class Arena:
    """The result of a play is the sum of the rewards on its edges and the payoff where it ends."""

    offsets: Ints
    target: Ints
    weight: Ints
    """For each edge, an index into `weights`. A player's edges have weight 1."""
    reward: Ints
    """For each edge, an index into `rewards`."""
    owner: NDArray[np.int8]
    """For each node, MAX, MIN or CHANCE, which includes the terminals."""
    infoset: Ints
    """For each node, its information set, or -1."""
    weights: Sequence[Fraction]
    rewards: Sequence[Fraction]
    payoffs: Mapping[int, Fraction]
    """A node without edges is a terminal. Its payoff is 0 unless it is listed here."""
    known_components: tuple[Ints, Ints] | None = None

    @property
    def size(self) -> int:
        return len(self.owner)

    @cached_property
    def degree(self) -> Ints:
        return np.diff(self.offsets).astype(np.int32)

    @cached_property
    def source(self) -> Ints:
        return np.arange(self.size, dtype=np.int32).repeat(self.degree)

    @cached_property
    def components(self) -> tuple[Ints, Ints]:
        """Each node's strongly connected component, and its level. Edges lead to higher levels."""
        return self.known_components or strong_components(self.size, self.source, self.target)

    @cached_property
    def depths(self) -> Ints:
        """A number for each node that rises along every edge but the back edges of a search."""
        if not self.inner.any():
            return self.components[1]
        rank = np.argsort(postorder(self.size, self.source, self.target))
        forward = rank[self.source] > rank[self.target]
        return strong_components(self.size, self.source[forward], self.target[forward])[1]

    @cached_property
    def inner(self) -> Mask:
        """The edges that lie on a cycle."""
        label = self.components[0]
        return np.asarray(label.repeat(self.degree) == label[self.target])

    @cached_property
    def cyclic(self) -> Mask:
        """The nodes that lie on a cycle."""
        return self.having(self.inner)

    @cached_property
    def shared(self) -> Mask:
        """The nodes that a player cannot tell from some other node."""
        counts = np.bincount(self.infoset + 1)
        counts[0] = 0
        return np.asarray((counts > 1)[self.infoset + 1])

    @cached_property
    def _by_infoset(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.infoset, kind="stable")
        return order, self.infoset[order]

    def members(self, infoset: int) -> Ints:
        """The nodes of an information set."""
        order, ascending = self._by_infoset
        start, stop = ascending.searchsorted(np.array([infoset, infoset + 1], ascending.dtype))
        return order[start:stop]

    def every_edge(self) -> Mask:
        return np.ones(len(self.target), dtype=bool)

    def edges_of(self, nodes: Ints) -> Ints:
        return runs(self.offsets[nodes], self.degree[nodes])

    def having(self, edges: Mask) -> Mask:
        """The nodes that one or more of `edges` leave."""
        found = np.zeros(self.size, dtype=bool)
        found[self.source[edges]] = True
        return found

    def first(self, edges: Mask) -> Ints:
        """For each player's node the earliest of `edges`, and otherwise the node's first edge."""
        choice = self.offsets[:-1].copy()
        listed = np.flatnonzero(edges & (self.owner != CHANCE).repeat(self.degree))
        sources = self.source[listed]
        earliest = np.diff(sources, prepend=-1) != 0
        choice[sources[earliest]] = listed[earliest]
        return choice

    def following(self, choice: Ints, bound: Mask) -> Mask:
        """The edges that remain when each of the `bound` nodes takes its edge in `choice`."""
        edges = (~bound).repeat(self.degree)
        edges[choice[bound & (self.degree > 0)]] = True
        return edges

    def reached(self, root: int, edges: Mask) -> Mask:
        return reachable(self.size, self.source[edges], self.target[edges], np.array([root]))

    def reaching(self, nodes: Mask, edges: Mask) -> Mask:
        if not nodes.any():
            return nodes
        return reachable(self.size, self.target[edges], self.source[edges], np.flatnonzero(nodes))

    def keeping(self, edges: Mask) -> "Arena":
        """The same nodes with only these edges. A node left with none becomes a terminal."""
        degree = np.bincount(self.source[edges], minlength=self.size)
        return replace(
            self,
            offsets=np.append(0, degree.cumsum()),
            target=self.target[edges],
            weight=self.weight[edges],
            reward=self.reward[edges],
            owner=self.owner * (degree > 0),
            known_components=None,
        )

    def mirrored(self) -> "Arena":
        """The game as the other player sees it."""
        other = copy.copy(self)  # This keeps what has been found out about the edges.
        other.owner = -self.owner
        other.rewards = [-reward for reward in self.rewards]
        other.payoffs = {node: -payoff for node, payoff in self.payoffs.items()}
        return other


@frozen
class Values:
    """What best play by both sides is worth from each node, when MAX must make the game end."""

    value: Numbers
    """FLINT's `fmpq`, or floats."""
    error: Floats | None
    """For floats: how far `value` can be from the truth, or from the worth of any tied play."""
    tied: Mask
    """For a player's edges, whether they are as good as any."""
    positive_cycles: Sequence[Ints]
    """The edges of cycles of positive mean reward. MAX was kept from closing them, so where one
    can be reached `value` is only a lower bound."""
