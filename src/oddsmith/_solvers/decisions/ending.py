"""Who can make the game end, and who can keep it going for ever. No number is involved.

Endless play settles in one strongly connected component, so a strategy of MAX ends the game,
whatever MIN does, exactly when every node has some chance of leaving its component.
"""

from typing import Any

import numpy as np

from oddsmith._solvers.budget import Budget
from oddsmith._solvers.components import Ints, grouped, offsets_of, runs, strong_components
from oddsmith._solvers.decisions.arena import CHANCE, MAX, MIN, Arena, Mask
from oddsmith._solvers.decisions.passes import Passes

NEVER = np.iinfo(np.int32).max
_SORT_UP_TO = 100_000
# With fewer edges than this in a round, NumPy's overhead outweighs a plain loop.
_THIN = 48


def may_stall(arena: Arena) -> bool:
    """Whether the players together could make play go on for ever."""
    return bool((distance_out(arena, arena.every_edge(), arena.owner != CHANCE) == NEVER).any())


def trapped(arena: Arena, live: Mask) -> Mask:
    """The nodes from which MIN can keep play in its component, if only `live` edges are taken."""
    return np.asarray(distance_out(arena, live, arena.owner == MIN) == NEVER)


def doomed(arena: Arena, live: Mask, budget: Budget) -> Mask:
    """The nodes from which MAX cannot make the game end with probability 1."""
    lost = np.zeros(arena.size, dtype=bool)
    passes = Passes(budget, arena.size, "Finding where play can end", "Let every loop end")
    while (caught := trapped(arena, live)).any():
        passes.charge(arena.size)
        needed = np.where(arena.owner == MAX, _count(arena, live), 1)
        needed[caught] = 0
        lost |= _distance(arena, live, needed, ~arena.having(live)) < NEVER
        live = live & ~lost[arena.source] & ~lost[arena.target]
    return lost


def hurrying(arena: Arena) -> Ints:
    """An edge for each node such that MAX ends the game, in an arena where nothing is trapped."""
    distance = distance_out(arena, arena.every_edge(), arena.owner == MIN)
    return arena.first(~arena.inner | (distance[arena.target] < distance[arena.source]))


def loops(arena: Arena, live: Mask) -> list[Ints]:
    """The edges of some sets of nodes that play never leaves if MIN so wishes; none if none exist.

    Each node of MAX has at most one live edge.
    """
    caught = trapped(arena, live)
    if not caught.any():
        return []
    edges = np.flatnonzero(live & arena.inner & caught[arena.source] & caught[arena.target])
    nodes = np.flatnonzero(caught)
    source, target = (np.searchsorted(nodes, end[edges]) for end in (arena.source, arena.target))
    label, _ = strong_components(len(nodes), source, target)
    leaks = np.zeros(len(nodes), dtype=bool)
    leaks[label[source[label[source] != label[target]]]] = True
    closed = ~leaks[label[source]]
    order, offsets = grouped(len(nodes), label[source[closed]])
    return np.split(edges[closed][order], np.unique(offsets)[1:-1])


def _count(arena: Arena, edges: Mask) -> Ints:
    return np.bincount(arena.source[edges], minlength=arena.size)


def distance_out(arena: Arena, live: Mask, unwilling: Mask) -> Ints:
    """The steps in which play may leave a node's component, though the `unwilling` resist."""
    inner = live & arena.inner
    if not inner.any():
        return np.zeros(arena.size, dtype=np.int32)
    ways_in = _count(arena, inner)
    needed = np.where(unwilling, ways_in, (ways_in > 0) & ~arena.having(live & ~inner))
    return _distance(arena, inner, needed, np.zeros(arena.size, dtype=bool))


def _distance(arena: Arena, live: Mask, needed: Ints, barred: Mask) -> Ints:
    """The round in which each node has had `needed` of its live edges lead to earlier rounds."""
    before, offsets = _predecessors(arena, live)
    distance = np.full(arena.size, NEVER, dtype=np.int32)
    frontier: Any = np.flatnonzero((needed == 0) & ~barred)
    mark = np.empty(arena.size, dtype=np.int64)
    at, sources, needs, found = offsets.data, before.data, needed.data, distance.data
    distance[frontier] = steps = 0
    while len(frontier):
        steps += 1
        if len(frontier) < _THIN and sum(at[node + 1] - at[node] for node in frontier) < _THIN:
            latest, frontier = frontier, []
            for node in latest:
                for source in sources[at[node] : at[node + 1]]:
                    needs[source] -= 1
                    if needs[source] <= 0 and found[source] == NEVER:
                        found[source] = steps
                        frontier.append(source)
        else:
            wide = np.asarray(frontier)
            nodes = before[runs(offsets[wide], offsets[wide + 1] - offsets[wide])]
            np.subtract.at(needed, nodes, 1)
            nodes = nodes[(needed[nodes] <= 0) & (distance[nodes] == NEVER)]
            mark[nodes] = places = np.arange(len(nodes))
            frontier = nodes[mark[nodes] == places]  # Each node once, without sorting.
            distance[frontier] = steps
    return distance


def _predecessors(arena: Arena, live: Mask) -> tuple[Ints, Ints]:
    """The sources of the live edges, grouped by target, and the offsets of the groups."""
    source, target = arena.source[live], arena.target[live]
    if len(source) <= _SORT_UP_TO:
        order, offsets = grouped(arena.size, target)
        return source[order], offsets
    from scipy.sparse import csr_array

    starts = offsets_of(arena.size, source).astype(np.int32)
    flags = np.ones(len(target), dtype=bool)
    flipped = csr_array((flags, target, starts), shape=(arena.size, arena.size)).tocsc()
    return flipped.indices, flipped.indptr
