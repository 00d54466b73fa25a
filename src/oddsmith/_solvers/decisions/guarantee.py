"""What MAX can make sure of, if both see everything and endless play counts against MAX."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from oddsmith._results.numbers import Number
from oddsmith._solvers.budget import Budget, FloatsFail
from oddsmith._solvers.components import Ints
from oddsmith._solvers.decisions import ending, exactly, floats, ties
from oddsmith._solvers.decisions.arena import CHANCE, MAX, Arena, Mask, Values
from oddsmith._solvers.linear import fraction

# Below this many edges on cycles, exact strategy iteration is quicker than loading SuperLU.
_GUESS_FROM = 400


@dataclass(frozen=True)
class Plan:
    """An option for each position of MAX, as near to the all-seeing choices as one can be."""

    option: Ints
    """For each node, the index of the option that its all-seeing owner takes."""
    conflicts: Mask
    """The nodes whose position is played in more than one way."""


@dataclass(frozen=True)
class Guarantee:
    arena: Arena
    values: Values
    stuck: Mask
    """The nodes from which MAX cannot make the game end. They are worth `endless`."""
    endless: Fraction | None
    """What endless play is worth; None for less than any number."""
    open: Mask
    """The edges that were solved for: allowed, and with no risk of an infinite loss."""
    stalls: bool
    """Whether play can go on for ever along those edges."""
    budget: Budget

    def value(self, node: int) -> Number:
        if self.stuck[node] and self.endless is None:
            return -np.inf
        value = self.values.value[node]
        return float(value) if isinstance(value, float) else fraction(value)

    def error(self, node: int) -> float:
        return 0.0 if self.values.error is None else float(self.values.error[node])

    def pump(self, root: int) -> Ints | None:
        """The edges of a loop that gains without limit, if play can get to one from `root`."""
        if not self.values.pumps:
            return None
        reached, source = self.arena.reached(root, self.open), self.arena.source
        return next((loop for loop in self.values.pumps if reached[source[loop[0]]]), None)

    def mirrored(self) -> "Guarantee":
        """The other player's guarantee, in a game that ends however it is played."""
        values = replace(self.values, value=-self.values.value)
        return replace(self, arena=self.arena.mirrored(), values=values)

    def plan(self, root: int | None = None) -> Plan:
        """Break the ties so that the nodes of one position agree wherever they easily can.

        With a `root`, only the nodes that the plan lets play reach from there can conflict.
        """
        arena = self.arena
        mine = arena.owner == MAX
        tied = self.values.tied | (~mine & ~self.stuck).repeat(arena.degree)
        watched = arena.shared & mine & ~self.stuck
        live = _common(arena, tied, watched) if watched.any() else tied
        choice = arena.first(live)
        if self.stalls:
            moving = ~self.stuck[arena.source]
            while watched.any() and (caught := ending.trapped(arena, live & moving)).any():
                live = np.where(caught[arena.source], tied, live)
            choice = np.where(self.stuck, choice, ties.earliest(arena, live & moving, self.budget))
        option = choice - arena.offsets[:-1]
        if root is not None and watched.any():
            watched &= arena.reached(root, arena.following(choice, mine) & self.open)
        nodes = np.flatnonzero(watched)
        position = arena.position[nodes]
        some = np.zeros(position.max(initial=0) + 1, dtype=option.dtype)
        some[position] = option[nodes]
        conflicts = np.zeros(arena.size, dtype=bool)
        conflicts[nodes] = np.isin(position, position[some[position] != option[nodes]])
        # The nodes that do not matter follow those that do.
        led = np.flatnonzero(mine & ~watched & np.isin(arena.position, position))
        option[led] = some[arena.position[led]]
        return Plan(option, conflicts)


def guarantee(
    arena: Arena,
    budget: Budget,
    *,
    exact: bool,
    endless: Fraction | None = None,
    allowed: Mask | None = None,
) -> Guarantee:
    """Solve the arena, with MAX held to the `allowed` edges."""
    live = arena.every_edge() if allowed is None else allowed
    stalls = ending.may_stall(arena)
    stuck = np.zeros(arena.size, dtype=bool)
    open_ = live
    if stalls:
        stuck = (
            ending.doomed(arena, live, budget) if endless is None else ending.trapped(arena, live)
        )
        open_ = live & ~stuck[arena.source]
        if endless is None:
            open_ &= ~stuck[arena.target]
    if open_.all():
        return Guarantee(
            arena, _solve(arena, budget, exact, stalls), stuck, endless, open_, stalls, budget
        )
    part = arena.keeping(open_)
    if endless is not None:
        part.payoffs = {**part.payoffs, **dict.fromkeys(np.flatnonzero(stuck).tolist(), endless)}
    stalls = stalls and ending.may_stall(part)
    values, edges = _solve(part, budget, exact, stalls), np.flatnonzero(open_)
    tied = live & stuck[arena.source]
    tied[edges] = values.tied
    values = replace(values, tied=tied, pumps=[edges[loop] for loop in values.pumps])
    return Guarantee(arena, values, stuck, endless, open_, stalls, budget)


def _solve(arena: Arena, budget: Budget, exact: bool, stalls: bool) -> Values:
    choice = ending.hurrying(arena) if stalls else arena.offsets[:-1]
    if exact:
        if arena.inner.sum() >= _GUESS_FROM and (arena.owner[arena.cyclic] != CHANCE).any():
            choice = floats.guess(arena, choice, budget, stalls=stalls)
        return exactly.solve(arena, choice, budget, stalls=stalls)
    try:
        return floats.solve(arena, choice, budget, stalls=stalls)
    except FloatsFail:
        return exactly.solve(arena, choice, budget, stalls=stalls)


def _common(arena: Arena, tied: Mask, watched: Mask) -> Mask:
    """`tied`, narrowed at each watched position to the options that tie at all of its nodes."""
    edges = arena.edges_of(np.flatnonzero(watched))
    source = arena.source[edges]
    width = np.zeros(arena.position.max() + 1, dtype=np.int64)
    width[arena.position[watched]] = arena.degree[watched]
    slot = (width.cumsum() - width)[arena.position[source]] + edges - arena.offsets[source]
    vetoed = np.zeros(width.sum(), dtype=bool)
    vetoed[slot[~tied[edges]]] = True
    common = np.zeros_like(tied)
    common[edges] = ~vetoed[slot]
    return np.where(arena.having(common)[arena.source], common, tied)
