"""From the mass at the terminals to the weight of each outcome."""

from collections.abc import Hashable, Mapping
from fractions import Fraction

import numpy as np

from oddsmith._errors import GameError
from oddsmith._model.terminals import DISCARDED, Computed, Constant, Results, Terminal
from oddsmith._results.arguments import unwrapped
from oddsmith._results.numbers import Weight
from oddsmith._solvers.budget import Budget, FloatsFail
from oddsmith._solvers.chance.mass import Mass, merged
from oddsmith._solvers.chance.network import Network

# Floats lose probabilities below about 1e-300. That cannot show in an answer unless the plays that
# are kept, or those with an enormous outcome, are nearly as rare.
_RARE = 1e-200
_ENORMOUS = 1e100


class Outcomes:
    """Asks each terminal once for each set of the tallies that it reads."""

    def __init__(
        self, network: Network, terminals: Mapping[int, Terminal], results: Results | None
    ) -> None:
        self._network, self._terminals, self._results = network, terminals, results
        self._known: dict[tuple[int, ...], Hashable] = {}

    def weigh(self, ended: Mass, budget: Budget) -> dict[Hashable, Weight]:
        """Each outcome's weight over `ended.denominator`, leaving out discarded plays."""
        network = self._network
        if len(ended) and network.tallies:
            nodes, which = np.unique(ended.nodes, return_inverse=True)
            reads = [self._terminals[node].reads for node in nodes.tolist()]
            read = np.array([[True, *(i in each for i in network.tallies)] for each in reads])
            keys = np.where(read[which].T, ended.keys, 0)
            ended = merged([Mass(keys, ended.values, ended.denominator)])
        weights: dict[Hashable, Weight] = {}
        rows = zip(ended.keys.T.tolist(), ended.values.tolist())
        for done, ((node, *counts), weight) in enumerate(rows):
            if not weight:
                continue
            outcome = self._outcome(self._terminals[node], counts)
            budget.report("Working out results", done, len(ended))
            if outcome is not DISCARDED:
                weights[outcome] = weights.get(outcome, 0) + weight
        return weights

    def _outcome(self, terminal: Terminal, counts: list[int]) -> Hashable:
        if not isinstance(terminal, Computed):
            return unwrapped(terminal.outcome(self._network.tally_values(counts)))
        if (key := (terminal.key, *counts)) not in self._known:
            assert self._results is not None
            tallies = self._network.tally_values(counts)
            self._known[key] = unwrapped(self._results.outcome(terminal.key, tallies))
        return self._known[key]

    def check(
        self, weights: Mapping[Hashable, Weight], budget: Budget, unexplored: Weight = 0
    ) -> None:
        """Refuse if no play is kept, or give up on floats if underflow could change an answer."""
        kept = sum(weights.values()) + unexplored
        if budget.exact:
            if not kept:
                raise GameError(
                    "Every play is discarded: the conditions passed to given() never all hold. "
                    "Loosen one of them."
                )
            return
        constants = [end.value for end in self._terminals.values() if isinstance(end, Constant)]
        if kept < _RARE or any(
            isinstance(outcome, int | float | Fraction)
            and not -_ENORMOUS < outcome < _ENORMOUS
            and weights.get(outcome, 0) < _RARE
            for outcome in (*weights, *constants)
        ):
            raise FloatsFail
