"""What MAX can guarantee under perfect information, if endless play counts against MAX."""

import math
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

import numpy as np

from oddsmith._frozen import frozen
from oddsmith._results.numbers import Number, plain
from oddsmith._solvers.budget import Budget, FloatsFail
from oddsmith._solvers.components import Ints, Mask
from oddsmith._solvers.decisions import floats, policy_iteration, termination, ties
from oddsmith._solvers.decisions.arena import CHANCE, MAX, Arena, Values

# Below this many edges on cycles, exact policy iteration is quicker than loading SuperLU.
_GUESS_FROM = 400


@frozen
class Plan:
    """The options of MAX, which agree within an information set wherever ties allow."""

    option: Ints
    """For each node, the index of the option that is best under perfect information."""
    conflicts: Mask
    """The nodes whose information set is played in more than one way."""


@frozen
class Maximin:
    """An arena solved for MAX, as if both players saw the whole state."""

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
        return plain(self.values.value[node])

    def error(self, node: int) -> float:
        return 0.0 if self.values.error is None else float(self.values.error[node])

    def positive_cycle(self, root: int) -> Ints | None:
        """The edges of a cycle of positive mean reward, if play can get to one from `root`."""
        if not self.values.positive_cycles:
            return None
        reached, source = self.arena.reached(root, self.open), self.arena.source
        return next(
            (loop for loop in self.values.positive_cycles if reached[source[loop[0]]]), None
        )

    def mirrored(self) -> "Maximin":
        """The other player's maximin, in a game that ends however it is played."""
        values = replace(self.values, value=-self.values.value)
        return replace(self, arena=self.arena.mirrored(), values=values)

    def plan(self, root: int | None = None) -> Plan:
        """Break the ties so that the nodes of one information set agree wherever they easily can.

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
            while watched.any() and (in_trap := termination.trap(arena, live & moving)).any():
                live = np.where(in_trap[arena.source], tied, live)
            choice = np.where(self.stuck, choice, ties.earliest(arena, live & moving, self.budget))
        option = choice - arena.offsets[:-1]
        if root is not None and watched.any():
            watched &= arena.reached(root, arena.following(choice, mine) & self.open)
        nodes = np.flatnonzero(watched)
        infoset = arena.infoset[nodes]
        some = np.zeros(infoset.max(initial=0) + 1, dtype=option.dtype)
        some[infoset] = option[nodes]
        conflicts = np.zeros(arena.size, dtype=bool)
        conflicts[nodes] = np.isin(infoset, infoset[some[infoset] != option[nodes]])
        # The nodes that do not matter follow those that do.
        led = np.flatnonzero(mine & ~watched & np.isin(arena.infoset, infoset))
        option[led] = some[arena.infoset[led]]
        return Plan(option, conflicts)


@frozen
class Answer:
    value: Number
    """To MAX."""
    error: float
    options: Ints
    """For each information set, the index of its best option."""
    sides: Mapping[int, Maximin]
    """For MAX and, if there are two players, for MIN."""
    searched: bool = False
    """Whether `options` may fall short of those values somewhere."""


def agreed(first: Maximin, second: Maximin, node: int) -> bool:
    """Whether a node is worth the same, whichever player endless play counts against."""
    low, high = first.value(node), -second.value(node)
    if low == -math.inf or high == math.inf:
        return False
    return abs(Fraction(high) - Fraction(low)) <= first.error(node) + second.error(node)


def worst_result(arena: Arena) -> Fraction | None:
    """Endless play is a loss: the worst result there is, or, with a running score, infinite."""
    results = set(arena.payoffs.values())
    return min(results) if len(results) > 1 and not any(arena.rewards) else None


def maximin(
    arena: Arena,
    budget: Budget,
    *,
    exact: bool,
    endless: Fraction | None = None,
    allowed: Mask | None = None,
) -> Maximin:
    """Solve the arena, with MAX held to the `allowed` edges."""
    live = arena.every_edge() if allowed is None else allowed
    stuck = np.zeros(arena.size, dtype=bool)
    if not exact and allowed is None and (found := floats.solve_if_ending(arena, budget)):
        return Maximin(arena, found, stuck, endless, live, False, budget)
    stalls = termination.has_end_component(arena)
    open_ = live
    if stalls:
        stuck = (
            termination.losing(arena, live, budget)
            if endless is None
            else termination.trap(arena, live)
        )
        open_ = live & ~stuck[arena.source]
        if endless is None:
            open_ &= ~stuck[arena.target]
    if open_.all():
        return Maximin(
            arena, _solve(arena, budget, exact, stalls), stuck, endless, open_, stalls, budget
        )
    part = arena.keeping(open_)
    if endless is not None:
        part.payoffs = {**part.payoffs, **dict.fromkeys(np.flatnonzero(stuck).tolist(), endless)}
    stalls = stalls and termination.has_end_component(part)
    values, edges = _solve(part, budget, exact, stalls), np.flatnonzero(open_)
    tied = live & stuck[arena.source]
    tied[edges] = values.tied
    values = replace(
        values, tied=tied, positive_cycles=[edges[loop] for loop in values.positive_cycles]
    )
    return Maximin(arena, values, stuck, endless, open_, stalls, budget)


def _solve(arena: Arena, budget: Budget, exact: bool, stalls: bool) -> Values:
    choice = termination.proper_policy(arena) if stalls else arena.offsets[:-1]
    if exact:
        if arena.inner.sum() >= _GUESS_FROM and (arena.owner[arena.cyclic] != CHANCE).any():
            choice = floats.guess(arena, choice, budget, stalls=stalls)
        return policy_iteration.solve(arena, choice, budget, stalls=stalls)
    try:
        return floats.solve(arena, choice, budget, stalls=stalls)
    except FloatsFail:
        return policy_iteration.solve(arena, choice, budget, stalls=stalls)


def _common(arena: Arena, tied: Mask, watched: Mask) -> Mask:
    """`tied`, narrowed at each watched information set to the options that tie throughout it."""
    edges = arena.edges_of(np.flatnonzero(watched))
    source = arena.source[edges]
    width = np.zeros(arena.infoset.max() + 1, dtype=np.int64)
    width[arena.infoset[watched]] = arena.degree[watched]
    slot = (width.cumsum() - width)[arena.infoset[source]] + edges - arena.offsets[source]
    vetoed = np.zeros(width.sum(), dtype=bool)
    vetoed[slot[~tied[edges]]] = True
    common = np.zeros_like(tied)
    common[edges] = ~vetoed[slot]
    return np.where(arena.having(common)[arena.source], common, tied)
