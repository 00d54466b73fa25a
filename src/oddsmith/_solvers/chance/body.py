"""A counted loop in which one move makes a whole pass."""

import math
from functools import cached_property

import numpy as np

from oddsmith._frozen import frozen
from oddsmith._solvers.chance.mass import Mass, distinct_columns
from oddsmith._solvers.components import Ints, Numbers


@frozen
class Moves:
    source: Ints
    """Positions among the loop's heads."""
    target: Ints
    """Nodes."""
    reward: Numbers
    factor: Numbers
    denominator: int

    def __len__(self) -> int:
        return len(self.source)

    @cached_property
    def results(self) -> tuple[Numbers, Ints]:
        """The distinct columns of (target, reward), and which one each move has."""
        return distinct_columns(np.vstack([self.target, self.reward]))


@frozen
class Body:
    heads: Ints
    """Nodes, in ascending order."""
    again: Moves
    escapes: Moves
    """By `break` or `return`."""
    exits: Moves | None
    """What follows the last pass, unless some exit is itself a terminal."""

    def position(self, nodes: Ints) -> Ints:
        return np.searchsorted(self.heads, nodes)

    def bits_after(self, mass: Mass, passes: int) -> int:
        """The length of the denominator after some passes, if nothing cancels."""
        per_pass = round(math.log2(self.again.denominator) * 1024)
        return mass.denominator.bit_length() + passes * per_pass // 1024
