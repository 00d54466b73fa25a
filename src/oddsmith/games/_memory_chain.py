"""Solo Memory as a chain of positions: (pairs left, single cards remembered).

Which cards those are does not matter. Nor does their order, since a blind flip is as likely to
find the partner of one as of another. A pair that becomes known is taken as part of the same step.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpq

from oddsmith._frozen import frozen
from oddsmith._model.model import Model
from oddsmith._model.terminals import Affine
from oddsmith._results.numbers import fraction

Position = tuple[int, int]


class Step(NamedTuple):
    chance: fmpq
    to: Position
    score: int


@frozen
class Chain:
    """The game `memory`, with a recall that is always a number."""

    pairs: int
    recall: int
    forget: str = "lru"
    result: str = "moves"

    def positions(self) -> Iterator[Position]:
        """The positions with cards left, each after all the others that it can lead to."""
        for pairs in range(1, self.pairs + 1):
            for singles in range(min(pairs, self.recall), -1, -1):
                yield pairs, singles

    def steps(self, pairs: int, singles: int) -> list[Step]:
        """What can happen next."""
        unknown, strangers = 2 * pairs - singles, 2 * (pairs - singles)
        moves, lucky = int(self.result == "moves"), int(self.result == "lucky")
        steps = [Step(fmpq(singles, unknown), (pairs - 1, singles - 1), moves)]
        if strangers:
            each = fmpq(strangers, unknown * (unknown - 1))
            held = min(singles + 2, self.recall)
            # The singles that would still be held if the second card turned out to be a partner.
            safe = singles if self.forget == "lru" and held >= 2 else max(held - 2, 0)
            steps += [
                Step(each, (pairs - 1, singles), moves + lucky),
                Step(each * safe, (pairs - 1, held - 2), 2 * moves),
                Step(each * (unknown - 2 - safe), (pairs, held), moves),
            ]
        return [step for step in steps if step.chance]

    def means(self) -> dict[Position, fmpq]:
        """The score still to come from each position, on average."""
        return self._totals(lambda position, step: step.score)

    def variance(self) -> fmpq:
        """The variance of the score, which is the sum of each step's squared surprise."""
        means = self.means()
        surprises = self._totals(lambda at, step: (step.score + means[step.to] - means[at]) ** 2)
        return surprises[self.pairs, 0]

    def model(self) -> Model:
        """The positions that play can reach, as the engine's solvers take them."""
        nodes = {(self.pairs, 0): 0}
        order, offsets = list(nodes), [0]
        weights: dict[Fraction, int] = {}
        edges = []
        for position in order:
            for chance, to, score in self.steps(*position) if position[0] else ():
                if to not in nodes:
                    nodes[to] = len(order)
                    order.append(to)
                edges.append((nodes[to], weights.setdefault(fraction(chance), len(weights)), score))
            offsets.append(len(edges))
        target, weight, step = np.array(edges, dtype=np.int32).T.copy()
        return Model(
            offsets=np.array(offsets, dtype=np.int64),
            target=target,
            weight=weight,
            reward=step,
            weights=list(weights),
            rewards=[(0,), (1,), (2,)],
            terminals={nodes[0, 0]: Affine(0, (1,))},
        )

    def _totals(self, gain: Callable[[Position, Step], int | fmpq]) -> dict[Position, fmpq]:
        """The mean sum of `gain` over the steps from each position to the end."""
        totals = {(0, 0): fmpq()}
        for position in self.positions():
            total, leaves = fmpq(), fmpq(1)
            for step in self.steps(*position):
                if step.to == position:
                    total += step.chance * gain(position, step)
                    leaves -= step.chance
                else:
                    total += step.chance * (gain(position, step) + totals[step.to])
            totals[position] = total / leaves
        return totals
