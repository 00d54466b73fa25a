"""Solves a game in floats as it is explored, where each draw leads one level further."""

from collections.abc import Hashable

import numpy as np

from oddsmith._limits import Limits
from oddsmith._model.model import Model
from oddsmith._model.report import NATIVE, Report
from oddsmith._model.terminals import Constant
from oddsmith._native.assembly import result_of, weights_of
from oddsmith._native.declined import Declined
from oddsmith._native.layout import ENDED
from oddsmith._native.pipeline import Pipeline
from oddsmith._native.program import Program
from oddsmith._native.reading import address_of, key_at
from oddsmith._native.runner import view
from oddsmith._native.runtime import sweep
from oddsmith._native.runtime.sweep import Sweep
from oddsmith._native.searching import Searcher

MOST_STATES = 400_000_000


def is_graded(searcher: Searcher) -> bool:
    """Whether each edge so far leads to the next level, to a terminal or back to its source."""
    found, rows = searcher.search, searcher.search.frontier.rows
    offsets = view(found.offsets, rows + 1, np.int64)
    target = view(found.target, found.edges, np.int32)
    source = np.repeat(np.arange(rows, dtype=np.int32), np.diff(offsets))
    onward = (target != source) & (searcher.sites()[target] != ENDED)
    # Breadth first, a node's level is one more than that of the first node that leads to it.
    ends, reached = [1], np.maximum.accumulate(target)
    while ends[-1] <= rows and (end := int(reached[offsets[ends[-1]] - 1]) + 1) > ends[-1]:
        ends.append(end)
    level = np.repeat(np.arange(len(ends) + 1), np.diff([0, *ends, found.states.count]))
    return bool((level[target[onward]] > level[source[onward]]).all())


class Sweeper(Pipeline[Sweep]):
    def __init__(self, program: Program, limits: Limits) -> None:
        self.sweep = Sweep()
        super().__init__(program, limits, sweep, self.sweep)

    def advance(self) -> dict[Hashable, float] | None:
        """The weight of each outcome, once all the mass has ended."""
        over = self.work()
        if self.sweep.frontier.rows > MOST_STATES:
            raise Declined(f"it has over {MOST_STATES:,} states")
        return self._weights() if over else None

    def report(self, seconds: dict[str, float]) -> Report:
        """No model was kept, so the report's has one node."""
        nothing = np.zeros(0, np.int32)
        model = Model(
            np.zeros(2, np.int64), nothing, nothing, nothing, [], [()], {0: Constant(None)}
        )
        notes = ["Each draw leads one level further, so only two levels were kept at a time."]
        notes += self.program.rules.notes
        sizes = self.sweep.frontier.rows, self.sweep.frontier.branches
        return Report(model, str, *sizes, dict, [], [], [], notes, seconds, NATIVE)

    def _weights(self) -> dict[Hashable, float]:
        ended = self.sweep.ended
        keys = (key_at(address_of(ended, number)) for number in range(ended.count))
        outcomes = [result_of(self.reader, key) for key in keys]
        weights = weights_of(outcomes, view(ended.payload, ended.count, np.float64))
        if weights is None:
            raise Declined("floats could lose its rarest plays")
        return weights
