"""Best play in exact arithmetic: a strategy is evaluated, and switched until no option beats it."""

from dataclasses import replace
from typing import Any

import numpy as np

from oddsmith._solvers.budget import Budget
from oddsmith._solvers.components import Ints, grouped, strong_components
from oddsmith._solvers.decisions.arena import CHANCE, MAX, Arena, Mask, Values
from oddsmith._solvers.decisions.passes import Passes
from oddsmith._solvers.decisions.switching import switched, switched_singly
from oddsmith._solvers.linear import Cycle, Numbers, numbers

_LARGE_CYCLE = 200


def solve(arena: Arena, choice: Ints, budget: Budget, *, stalls: bool) -> Values:
    """The values, starting from a `choice` with which MAX ends the game."""
    rewards = numbers(arena.rewards, exact=True)
    edges = np.flatnonzero((arena.owner != CHANCE)[arena.source])
    source = arena.source[edges]
    rewarded = np.flatnonzero(rewards.astype(bool)[arena.step[edges]])
    wants_more = arena.owner[source] == MAX
    # Off the cycles a player simply takes the best of what is already known.
    bound = arena.cyclic & (arena.owner != CHANCE)
    passes = Passes(budget, arena.size, "Finding best play")
    while True:
        played = _held(arena, arena.following(choice, bound)) if bound.any() else arena
        value = _evaluate(played, budget)
        worth, now = value[arena.target[edges]], value[source]
        worth[rewarded] += rewards[arena.step[edges[rewarded]]]
        equal = worth == now
        open_ = np.flatnonzero(bound[source] & ~equal)
        gains = open_[(worth[open_] > now[open_]) == wants_more[open_]]
        better = _best_of_each(source[gains], edges[gains], worth[gains], wants_more[gains])
        improved, pumps = switched(arena, choice, better, stalls=stalls)
        if pumps and (improved == choice).all():
            improved = switched_singly(arena, choice, edges[gains])
        if (improved == choice).all():
            tied = arena.every_edge()
            tied[edges] = equal
            return Values(value, None, tied, pumps)
        passes.charge(arena.size)
        choice = improved


def _held(arena: Arena, live: Mask) -> Arena:
    """The arena with only the `live` edges. Its components keep their order, but may split."""
    inner = live & arena.inner
    label, depth = strong_components(arena.size, arena.source[inner], arena.target[inner])
    level = arena.components[1].astype(np.int64) * (depth.max() + 1) + depth
    return replace(arena.keeping(live), known_components=(label, level))


def _best_of_each(nodes: Ints, edges: Ints, worth: Numbers, wants_more: Numbers) -> Ints:
    best: dict[int, tuple[Any, int]] = {}
    for node, edge, value, more in zip(nodes.tolist(), edges.tolist(), worth, wants_more):
        if node not in best or (value > best[node][0] if more else value < best[node][0]):
            best[node] = value, edge
    return np.array([edge for _, edge in best.values()], dtype=np.int64)


def _evaluate(arena: Arena, budget: Budget) -> Numbers:
    """Backward induction, in an arena whose cycles leave the players no choice."""
    from flint import fmpq

    label, level = arena.components
    weight = numbers(arena.weights, exact=True)[arena.weight]
    reward = numbers(arena.rewards, exact=True)[arena.step].tolist()
    value = [fmpq(0)] * arena.size
    for node, payoff in zip(arena.payoffs, numbers(list(arena.payoffs.values()), exact=True)):
        value[node] = payoff
    at, to = arena.offsets.tolist(), arena.target.tolist()
    owner, chance, cyclic = arena.owner.tolist(), weight.tolist(), arena.cyclic.tolist()
    members, starts = grouped(arena.size, label)
    order = np.argsort(-level, kind="stable")
    solved = set()

    def worth(edge: int) -> Any:
        return value[to[edge]] + reward[edge] if reward[edge] else value[to[edge]]

    for done, node in enumerate(order[arena.degree[order] > 0].tolist()):
        start, stop = at[node], at[node + 1]
        if cyclic[node]:
            if (component := label[node]) not in solved:
                solved.add(component)
                nodes = members[starts[component] : starts[component + 1]]
                # The members are still at zero, so this is what each gets from outside.
                known = [
                    sum(chance[edge] * worth(edge) for edge in range(at[each], at[each + 1]))
                    for each in nodes.tolist()
                ]
                for each, found in zip(nodes.tolist(), _cycle(arena, nodes, weight, known, budget)):
                    value[each] = found
        elif stop - start == 1:
            value[node] = worth(start)
        elif owner[node] == CHANCE:
            total = chance[start] * worth(start)
            for edge in range(start + 1, stop):
                total += chance[edge] * worth(edge)
            value[node] = total
        else:
            value[node] = (max if owner[node] == MAX else min)(map(worth, range(start, stop)))
        if not done % 32:
            budget.check_bits(value[node].q.bit_length())
            budget.report("Finding best play", done, arena.size)
    return np.fromiter(value, object)


def _cycle(arena: Arena, nodes: Ints, weight: Numbers, known: list[Any], budget: Budget) -> Numbers:
    """The x with x = known + P x: the visits of the chain with every edge reversed."""
    edges = arena.edges_of(nodes)
    edges = edges[arena.inner[edges]]
    source, target = (np.searchsorted(nodes, end[edges]) for end in (arena.source, arena.target))
    if len(nodes) >= _LARGE_CYCLE:
        from oddsmith._solvers.decisions.sizing import check_size

        if (level := _level(source, weight[edges], known)) is not None:
            return level
        check_size(len(nodes), source, target, weight[edges], budget)
    leak = numbers([1], exact=True).repeat(len(nodes))
    np.subtract.at(leak, target, weight[edges])
    cycle = Cycle(target, source, weight[edges], leak, budget)
    return cycle.visits(np.array(known, dtype=object).reshape(-1, 1))[:, 0]


def _level(source: Ints, weight: Numbers, known: list[Any]) -> Numbers | None:
    """The solution if it is the same at every node, as in a maze with free moves and one exit."""
    leaving = numbers([1], exact=True).repeat(len(known))
    np.subtract.at(leaving, source, weight)
    value = next(worth / chance for worth, chance in zip(known, leaving) if chance)
    if all(worth == value * chance for worth, chance in zip(known, leaving)):
        return np.full(len(known), value, dtype=object)
    return None
