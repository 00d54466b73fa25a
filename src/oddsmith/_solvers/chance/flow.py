"""Pushing all the probability through a game, in the order of play."""

import heapq
from itertools import pairwise

import numpy as np

from oddsmith._model.clocks import Moment
from oddsmith._solvers.budget import Budget
from oddsmith._solvers.chance.edges import Edges
from oddsmith._solvers.chance.kronecker import by_kronecker
from oddsmith._solvers.chance.mass import SMALLEST, Mass, Pile, merged
from oddsmith._solvers.chance.network import Network
from oddsmith._solvers.components import Ints, Mask

_ENDED = -1
_ALWAYS_REDUCE_BITS = 4_000

Stage = tuple[int, Moment, int]
"""A round, a moment and a level. All that flows into a stage comes from earlier ones."""


class Flow:
    """Mass waits at stages, which are pushed in ascending order until all of it has ended.

    Mass that takes a `cut` edge waits for the next round, so cycles through those edges are
    unrolled for as long as the caller likes, and all other cycles are solved.
    """

    def __init__(self, network: Network, budget: Budget, cut: Mask | None = None) -> None:
        self._network, self._budget = network, budget
        label, level, inner = network.label, network.level, network.inner
        if cut is not None:
            label, level, inner = network.components(network.keeps & ~cut)
        self._edges = Edges(network, label, inner, budget)
        self._depth = int(level.max()) + 1
        # A destination packs a place and a level, and whether the round changes in its last bit.
        self._arrival = np.where(
            network.is_terminal, _ENDED, (network.place * self._depth + level) * 2
        )
        self._destination = self._arrival[self._edges.target]
        if cut is not None:
            self._destination += cut[self._edges.kept] & (self._destination != _ENDED)
        self._loops = None
        if network.model.clocks:
            from oddsmith._solvers.chance.loops import Loops

            self._loops = Loops(network, self._edges, budget)
        self._waiting: dict[Stage, Pile] = {}
        self._stages: list[Stage] = []
        self._ended = Pile()
        self.bytes = 0
        self._reduce_at = 0
        self._start = network.start(exact=budget.exact)
        self._start.denominator = self._edges.whole.denominator if self._edges.whole else 1
        self.ended_rows = self.bits = 0
        self._send(self._start, self._arrival[:1], 0, ())

    def finish(self) -> Mass:
        """All the mass, at the terminals, if no edge is cut."""
        ended = by_kronecker(self._network, self._edges, self._budget)
        if ended is None:
            self.push_round()
            return self.ended()
        return ended

    def push_round(self) -> None:
        """Push until all mass has ended or waits for a later round."""
        current = self._stages[0][0] if self._stages else 0
        while self._stages and self._stages[0][0] == current:
            stage = heapq.heappop(self._stages)
            pile = self._waiting.pop(stage)
            self.bytes -= pile.bytes
            mass = self._tidied(pile.total())
            if len(mass):
                self._push(mass, *stage)

    def ended(self) -> Mass:
        return self._ended.total() if self._ended.parts else self._start[:0]

    def in_play(self) -> Mass:
        parts = [part for pile in self._waiting.values() for part in pile.parts]
        return merged(parts) if parts else self._start[:0]

    def _push(self, mass: Mass, round: int, moment: Moment, level: int) -> None:
        self._budget.moves += 1
        self._budget.check_work()
        loops = self._loops
        if loops is None or not loops.at_head(mass):
            mass = self._edges.circulate(mass)
            if loops is None and not round:
                self._budget.report("Adding up probabilities", level, self._depth)
        elif not moment[-1]:
            mass = loops.exits(mass)
            if (terminal := self._network.is_terminal[mass.nodes]).any():
                self._wait(mass[terminal], _ENDED, round, moment)
        elif passes := loops.accelerate(
            mass,
            moment,
            self._stages[0][1] if self._stages else None,
            lambda away: self._send(away, self._arrival[away.nodes], round, moment),
        ):
            mass, done = passes
            if len(mass):
                self._queue(mass, (round, (*moment[:-1], moment[-1] + done), level))
            return
        for moved, edges in self._edges.follow(mass):
            self._budget.rows += len(edges)
            self._send(moved, self._destination[edges], round, moment)

    def _tidied(self, mass: Mass) -> Mass:
        if not mass.exact:
            return mass if mass.values.min() >= SMALLEST else mass[mass.values >= SMALLEST]
        if self._edges.whole:
            return mass
        bits = mass.denominator.bit_length()
        # A gcd of long numbers costs far more than a move, so it waits until they have grown.
        if bits < _ALWAYS_REDUCE_BITS or bits > min(self._reduce_at, self._budget.max_bits):
            mass = mass.reduced()
            bits = mass.denominator.bit_length()
            self._reduce_at = bits + bits // 8
            self._budget.check_bits(bits)
        self.bits = bits
        return mass

    def _send(self, mass: Mass, destination: Ints, round: int, moment: Moment) -> None:
        if not len(destination):
            return
        if (destination == destination[0]).all():
            self._wait(mass, int(destination[0]), round, moment)
            return
        order = destination.argsort(kind="stable")
        keys, values = mass.keys.take(order, axis=1), mass.values[order]
        destination = destination[order]
        cuts = [0, *((destination[1:] != destination[:-1]).nonzero()[0] + 1).tolist(), len(order)]
        for start, stop in pairwise(cuts):
            # Copies, or a few rows that wait long would keep all the others in memory.
            part = Mass(keys[:, start:stop].copy(), values[start:stop].copy(), mass.denominator)
            self._wait(part, destination.item(start), round, moment)

    def _wait(self, mass: Mass, destination: int, round: int, moment: Moment) -> None:
        if destination == _ENDED:
            self.ended_rows += len(mass)
            self.bytes += self._ended.add(mass)
            self._budget.check_bytes(self.bytes)
            return
        place, level = divmod(destination >> 1, self._depth)
        if self._loops:
            moment = self._network.places[place].after(moment)
        self._queue(mass, (round + (destination & 1), moment, level))

    def _queue(self, mass: Mass, stage: Stage) -> None:
        if (pile := self._waiting.get(stage)) is None:
            pile = self._waiting[stage] = Pile()
            heapq.heappush(self._stages, stage)
        self.bytes += pile.add(mass)
        self._budget.check_bytes(self.bytes)
