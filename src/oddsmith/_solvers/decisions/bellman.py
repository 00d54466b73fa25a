"""The Bellman equations of some nodes in floats, with a row for each Q-value."""

import numpy as np

from oddsmith._frozen import frozen
from oddsmith._solvers.components import ROUNDOFF, Floats, Ints, Mask
from oddsmith._solvers.decisions.arena import CHANCE, Arena

UNDERFLOW = 1e-300
# Options tie when their errors overlap, but never by more than this share of the stakes. A tie
# adds its gap to the error, so without a cap each could excuse a wider one at the next level.
WIDEST_TIE = 2.0**-44


@frozen
class Table:
    """An arena's numbers as floats, and the values found so far."""

    weights: Floats
    rewards: Floats
    value: Floats
    error: Floats
    stakes: float
    """The size of the largest reward or payoff."""


class Bellman:
    """A chance node has one row, the mean of its edges. A player's node has a row for each edge.

    The values and errors of the nodes themselves are still zero in the table, so `known`,
    `magnitude` and `inherited` cover only what lies beyond them.
    """

    def __init__(self, arena: Arena, nodes: Ints, table: Table) -> None:
        self.nodes = nodes
        self.edges = edges = arena.edges_of(nodes)
        self.target = arena.target[edges]
        self.degree, owner = arena.degree[nodes], arena.owner[nodes]
        self.rows = np.where(owner == CHANCE, 1, self.degree)
        """For each node, how many rows it has."""
        self.first = self.rows.cumsum() - self.rows
        self._node = np.arange(len(nodes)).repeat(self.rows)
        self._prefers = np.where(owner == CHANCE, 1.0, owner)
        self.sign = self._prefers.repeat(self.rows)
        self.length = np.where(owner == CHANCE, self.degree, 1).repeat(self.rows)
        """For each row, how many edges it has."""
        self.start = self.length.cumsum() - self.length
        self.chance = table.weights[arena.weight[edges]]
        self.reward = reward = table.rewards[arena.reward[edges]]
        beyond = table.value[self.target]
        self.known = self._mean(reward + beyond)
        self.magnitude = self._mean(abs(reward) + abs(beyond))
        """The same sum without signs, to which its rounding is proportional."""
        self.inherited = self._mean(table.error[self.target])
        self._stakes = table.stakes

    def _mean(self, by_edge: Floats) -> Floats:
        return np.add.reduceat(self.chance * by_edge, self.start)

    def highest(self, by_row: Floats) -> Floats:
        result: Floats = by_row[self.first]
        np.maximum.at(result, self._node, by_row)  # Thrice as quick as reduceat on short runs.
        return result

    def best(self, q_value: Floats) -> Floats:
        """For each node, the Q-value of the row that its owner prefers."""
        return np.asarray(self._prefers * self.highest(self.sign * q_value))

    def leading(self, by_row: Floats) -> Ints:
        """For each node, its earliest highest row."""
        behind = by_row < self.highest(by_row).repeat(self.rows)
        return np.minimum.reduceat(np.arange(len(by_row)) + behind * len(by_row), self.first)

    def regret(self, q_value: Floats, value: Floats) -> Floats:
        """For each row, what its owner loses by it against the node's value."""
        return self.sign * (value.repeat(self.rows) - q_value)

    def rounding(self, magnitude: Floats) -> Floats:
        """A bound on the rounding in each row's sum, and in the numbers that went into it."""
        return np.asarray((self.length + 5) * (ROUNDOFF * magnitude + UNDERFLOW))

    def tied(self, regret: Floats, error: Floats, magnitude: Floats) -> Mask:
        """The rows that floats cannot tell from their node's best."""
        of_best = self.highest(error * (regret <= 0)).repeat(self.rows)
        widest = WIDEST_TIE * np.maximum(magnitude, self._stakes)
        return np.asarray(regret <= np.minimum(error + of_best, widest))

    def reach(self, regret: Floats, tied: Mask) -> Floats:
        """What each row adds to its own error, in bounding its node's.

        A tied row may be played, so its gap counts. Any other matters only if its error is so
        large that it might be the best after all.
        """
        return np.where(tied, abs(regret), -regret)
