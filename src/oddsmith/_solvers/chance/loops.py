"""Counted loops: when many passes can be taken at once, and when there are too many."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from oddsmith._model.clocks import Moment
from oddsmith._solvers.budget import Budget
from oddsmith._solvers.chance.body import Body, Moves
from oddsmith._solvers.chance.dense import Dense
from oddsmith._solvers.chance.edges import Edges
from oddsmith._solvers.chance.halves import by_halves, suits_halves
from oddsmith._solvers.chance.mass import Mass
from oddsmith._solvers.chance.network import Network
from oddsmith._solvers.chance.powers import by_matrix_power, by_polynomial_power
from oddsmith._solvers.components import Ints

_FEWEST_PASSES = 8


@dataclass
class _Run:
    """How one run of a loop has gone, to foresee where it is heading."""

    outside: Moment
    passes: int
    look_at: int = 64
    last_look: tuple[int, int, float] | None = None
    """The passes done, the bits in the denominator and the work spent."""


class Loops:
    def __init__(self, network: Network, edges: Edges, budget: Budget) -> None:
        assert network.model.clocks is not None
        self._network, self._edges, self._budget = network, edges, budget
        self._exit = network.model.clocks.exit
        self._is_head = np.array([each.is_head for each in network.places])[network.place]
        starts = np.array([each.passes is not None for each in network.places])
        self._is_start = starts[network.place]
        self._bodies: dict[int, tuple[Body, Dense] | None] = {}
        self._runs: dict[int, _Run] = {}

    def at_head(self, mass: Mass) -> bool:
        return bool(self._is_head[mass.keys[0, 0]])

    def exits(self, mass: Mass) -> Mass:
        keys = mass.keys.copy()
        keys[0] = self._exit[mass.nodes]
        return Mass(keys, mass.values, mass.denominator)

    def accelerate(
        self, mass: Mass, moment: Moment, upcoming: Moment | None, leave: Callable[[Mass], None]
    ) -> tuple[Mass, int] | None:
        """Take many passes if that is quicker, and return what is at the head after how many.

        Mass that leaves the loop goes to `leave`. It stops short of `upcoming`, the next
        moment at which other mass waits.
        """
        if self._is_start[mass.nodes].any():
            return None
        place, left = int(self._network.place[mass.keys[0, 0]]), -moment[-1]
        passes = left
        if upcoming is not None and upcoming[: len(moment) - 1] == moment[:-1]:
            passes = upcoming[len(moment) - 1] + left if len(upcoming) >= len(moment) else left
        if passes >= _FEWEST_PASSES and (kernels := self._kernels(place)):
            body, dense = kernels
            # Where the digits might pass the limit, single passes find out whether they cancel.
            if body.bits_after(mass, passes) <= self._budget.max_bits:
                after = by_polynomial_power(body, mass, passes, self._budget)
                if after is None:
                    after = by_matrix_power(body, mass, passes, leave, self._budget)
                if after is not None:
                    return after, passes
                if dense.suits(mass):
                    if passes == left and suits_halves(body, mass, passes):
                        return by_halves(body, dense, mass, passes, leave, self._budget)
                    return dense.run(mass, passes, leave, left=left)
        self._watch(place, mass, moment)
        return None

    def _watch(self, place: int, mass: Mass, moment: Moment) -> None:
        """Report a single pass, and refuse early if the rest of the loop cannot fit the limits."""
        left = -moment[-1]
        run = self._runs.get(place)
        if run is None or run.outside != moment[:-1]:
            run = self._runs[place] = _Run(moment[:-1], left)
        done = run.passes - left
        if len(moment) <= min(len(each.outside) for each in self._runs.values()) + 1:
            self._budget.report("Adding up probabilities", done, run.passes)
        if done < run.look_at:
            return
        run.look_at = 2 * done
        if done <= self._network.size:  # Every play may yet break out.
            return
        bits = mass.reduced().denominator.bit_length() if mass.exact else 0
        earlier, run.last_look = run.last_look, (done, bits, self._budget.used)
        if earlier is None:
            return
        then, earlier_bits, earlier_used = earlier
        spans = min(left // (done - then), 10**30)
        foreseen = bits + (bits - earlier_bits) * spans
        # Growth by a few digits, as in 1/2, 1/3, 1/4, is no trend.
        if bits - earlier_bits > 32 and foreseen > 1.2 * self._budget.max_bits:
            self._budget.check_bits(foreseen)
        # Floats get a little time first, in which their mass may fade to nothing.
        spent = self._budget.used - earlier_used
        if spent * spans > 1 and (mass.exact or spent > 0.001):
            raise self._budget.too_much_work(f"A loop of {run.passes:,} passes")

    def _kernels(self, place: int) -> tuple[Body, Dense] | None:
        if place not in self._bodies:
            body = self._body(place)
            self._bodies[place] = None if body is None else (body, Dense(body, self._budget))
        return self._bodies[place]

    def _body(self, place: int) -> Body | None:
        """The loop at a head, if one move takes every play back to the head or out of the loop."""
        network, edges = self._network, self._edges
        path = network.places[place].path
        heads = np.flatnonzero(network.place == place)
        moves = edges.leaving(heads)
        arrival = network.place[edges.target[moves]]
        again = arrival == place
        inside = np.array([each.path[: len(path)] == path for each in network.places])
        if not again.any() or (inside[arrival] & ~again).any():
            return None

        def picked(chosen: Ints, source: Ints) -> Moves:
            factors, denominator = edges.factors(chosen)
            reward = edges.change[1:, chosen]
            return Moves(source, edges.target[chosen], reward, factors, denominator)

        source = np.searchsorted(heads, edges.source[moves])
        exiting = np.flatnonzero(self._exit[heads] >= 0)
        exits = self._exit[heads[exiting]]
        return Body(
            heads,
            picked(moves[again], source[again]),
            picked(moves[~again], source[~again]),
            picked(edges.leaving(exits), exiting.repeat(edges.degree[exits]))
            if len(exits) and edges.degree[exits].all()
            else None,
        )
