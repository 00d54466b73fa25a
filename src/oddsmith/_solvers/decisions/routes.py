"""A heuristic policy from shortest paths, for nodes that are far from where the value has risen.

Policy iteration propagates a gain back one edge a round, which is slow along a long path.
Dijkstra's algorithm propagates it all the way. Nothing relies on the guess being good.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from oddsmith._solvers.components import Floats, Ints, Mask
from oddsmith._solvers.decisions.arena import Arena

# Of the stakes. Where moves are free, this makes the shorter and likelier way the better.
_LEAST_COST = 2.0**-40


def shortest_paths(
    arena: Arena, live: Mask, chance: Floats, reward: Floats, goal_value: Floats
) -> tuple[Ints, Floats]:
    """For each node, its first edge on the best path to a goal, and an estimate of its value.

    Paths follow `live` edges, and `goal_value` is -inf except at goals. A path may pick chance's
    edges too, at a price for each unlikely one. The edge is -1 at a goal that is best to stay at,
    and where no goal can be reached.
    """
    edges, goals = np.flatnonzero(live), np.flatnonzero(np.isfinite(goal_value))
    source, target = arena.source[edges], arena.target[edges]
    top, cost = goal_value[goals].max(), np.maximum(-reward[edges], 0)
    least = _LEAST_COST * abs(goal_value[goals]).max() + np.finfo(float).tiny
    likeliest = np.zeros(arena.size)
    np.maximum.at(likeliest, source, chance[edges])
    surprise = np.log(likeliest[source] / chance[edges])
    length = cost + least + surprise * (least + (np.median(cost[cost > 0]) if cost.any() else 0))

    # The search runs backwards from an extra node, along the shortest of any parallel edges.
    order = np.argsort(length, kind="stable")
    pairs = source.astype(np.int64) * arena.size + target
    pairs, firsts = np.unique(pairs[order], return_index=True)
    kept, extra = order[firsts], arena.size
    ends = np.append(target[kept], np.full(len(goals), extra)), np.append(source[kept], goals)
    backwards = csr_array(
        (np.append(length[kept], top - goal_value[goals] + least), np.array(ends, dtype=np.int32)),
        shape=(extra + 1, extra + 1),
    )
    distance, following, _ = dijkstra(
        backwards, indices=[extra], min_only=True, return_predecessors=True
    )

    nodes = np.flatnonzero((following >= 0) & (following != extra))
    first = np.full(arena.size, -1)
    first[nodes] = edges[kept[np.searchsorted(pairs, nodes * arena.size + following[nodes])]]
    return first, top - distance[:-1]
