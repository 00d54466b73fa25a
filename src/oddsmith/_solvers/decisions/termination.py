"""Almost-sure termination: traps, attractors and end components. No number is involved.

Endless play settles in one strongly connected component, so a policy of MAX is proper (it ends the
game, whatever MIN does) exactly when every node has some chance of leaving its component.
"""

import numpy as np

from oddsmith._solvers.budget import Budget, Passes
from oddsmith._solvers.components import NEVER, Ints, Mask, grouped, rounds, strong_components
from oddsmith._solvers.decisions.arena import CHANCE, MAX, MIN, Arena


def has_end_component(arena: Arena) -> bool:
    """Whether the players together could make play go on for ever."""
    return bool((exit_rank(arena, arena.every_edge(), arena.owner != CHANCE) == NEVER).any())


def trap(arena: Arena, live: Mask) -> Mask:
    """The nodes from which MIN can keep play in its component, if only `live` edges are taken."""
    return np.asarray(exit_rank(arena, live, arena.owner == MIN) == NEVER)


def losing(arena: Arena, live: Mask, budget: Budget) -> Mask:
    """The nodes from which MAX cannot make the game end with probability 1."""
    lost = np.zeros(arena.size, dtype=bool)
    passes = Passes(budget, arena.size, "Finding where play can end", "Let every loop end")
    while (in_trap := trap(arena, live)).any():
        passes.charge(arena.size)
        needed = np.where(arena.owner == MAX, _count(arena, live), 1)
        needed[in_trap] = 0
        starts = (needed == 0) & arena.having(live)
        lost |= rounds(arena.target[live], arena.source[live], needed, starts) < NEVER
        live = live & ~lost[arena.source] & ~lost[arena.target]
    return lost


def proper_policy(arena: Arena) -> Ints:
    """An edge for each node such that MAX ends the game, in an arena without a trap."""
    distance = exit_rank(arena, arena.every_edge(), arena.owner == MIN)
    return arena.first(~arena.inner | (distance[arena.target] < distance[arena.source]))


def end_components(arena: Arena, live: Mask) -> list[Ints]:
    """The edges of some sets of nodes that play never leaves if MIN so wishes; none if none exist.

    Each node of MAX has at most one live edge.
    """
    in_trap = trap(arena, live)
    if not in_trap.any():
        return []
    edges = np.flatnonzero(live & arena.inner & in_trap[arena.source] & in_trap[arena.target])
    nodes = np.flatnonzero(in_trap)
    source, target = (np.searchsorted(nodes, end[edges]) for end in (arena.source, arena.target))
    label, _ = strong_components(len(nodes), source, target)
    exiting = np.zeros(len(nodes), dtype=bool)
    exiting[label[source[label[source] != label[target]]]] = True
    closed = ~exiting[label[source]]
    order, offsets = grouped(len(nodes), label[source[closed]])
    return np.split(edges[closed][order], np.unique(offsets)[1:-1])


def _count(arena: Arena, edges: Mask) -> Ints:
    return np.bincount(arena.source[edges], minlength=arena.size)


def exit_rank(arena: Arena, live: Mask, unwilling: Mask) -> Ints:
    """The steps in which play may leave a node's component, though the `unwilling` resist."""
    inner = live & arena.inner
    if not inner.any():
        return np.zeros(arena.size, dtype=np.int32)
    ways_in = _count(arena, inner)
    needed = np.where(unwilling, ways_in, (ways_in > 0) & ~arena.having(live & ~inner))
    return rounds(arena.target[inner], arena.source[inner], needed, needed == 0)
