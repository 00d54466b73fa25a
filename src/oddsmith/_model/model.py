"""The merged states of a game and the transitions between them."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from oddsmith._frozen import frozen
from oddsmith._model.clocks import Place
from oddsmith._model.terminals import Exact, Terminal
from oddsmith._rules.formulas import Field

Indexes = NDArray[np.int32]
Describe = Callable[[int], str]
"""Names a node in the game's own words, such as "walk.py line 3 with at=4"."""


@frozen
class Clocks:
    """Which nodes belong to which counted loop; see `clocks` for moments.

    Play starts at the moment `()`. At a head with passes left, a node's own edges play one pass.
    With none left, play moves to `exit[node]` at the same moment and takes that node's edges.
    A head lacks edges, or an exit, if no play needs them. An edge that keeps the moment joins
    two nodes of one place, which is not a head, and only such edges form cycles within a moment.
    """

    places: Sequence[Place]
    place: Indexes
    """For each node, an index into `places`. Meaningless for terminals and exit nodes."""
    exit: Indexes
    """For each node, its exit node, or -1."""


@runtime_checkable
class Searchable(Protocol):
    """A long sequence of `sees` that can find an information set without being read through."""

    def find(self, player: int, sees: Hashable) -> int | None:
        """None if it cannot tell."""


@frozen
class Decisions:
    """Where players choose. An information set is what a player can tell apart: (player, sees).

    A decision node has one edge of weight 1 for each option of its information set, in order.
    Several nodes share an information set when the state holds more than `sees` shows.
    """

    information_set: Indexes
    """For each node, an index into the three sequences below, or -1 where chance rules."""
    player: Sequence[int] | Indexes
    sees: Sequence[Hashable]
    options: Sequence[tuple[Hashable, ...]]


@frozen
class Model:
    """A transition matrix in compressed sparse rows, with rewards. It pickles, and never changes.

    Play starts at node 0 with every tally at zero, and every node can be reached.

    The edges of node `i` are `offsets[i]:offsets[i + 1]`. At a chance node their weights are
    positive and total 1; two may share a target. Only terminals (and see `Clocks`) lack edges.

    A model with decisions has no clocks and at most one tally. Apart from `DISCARDED`, its
    terminals are all `Constant` real numbers, or all `Constant` tuples with one for each player,
    or, with a tally, all `Affine` with slope 1.
    """

    offsets: NDArray[np.int64]
    target: Indexes
    weight: Indexes
    """For each edge, an index into `weights`."""
    reward: Indexes
    """For each edge, an index into `rewards`."""
    weights: Sequence[Fraction]
    rewards: Sequence[tuple[Exact, ...]]
    """What an edge adds to each tally. The rows are distinct, and the first is all zeros."""
    terminals: Mapping[int, Terminal]
    clocks: Clocks | None = None
    decisions: Decisions | None = None
    resumes: Sequence[int] = ()
    """In a game that yields, the nodes just after a yield. No tally lasts beyond one.

    Each yield is modelled as a fair coin: play either ends, at a `Constant` or `Affine` terminal
    that gives the value, or goes on to one of these nodes.
    """
    field: Field | None = None
    """In a game with unknowns, their field. Any of `weights` may then be a `Formula`."""

    @property
    def size(self) -> int:
        """The number of nodes."""
        return len(self.offsets) - 1

    def sources(self) -> Indexes:
        """For each edge, the node that it leaves."""
        return np.repeat(np.arange(self.size, dtype=np.int32), np.diff(self.offsets))
