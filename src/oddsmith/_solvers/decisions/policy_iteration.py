"""Exact policy iteration (Hoffman and Karp, 1966), kept to proper policies, which end the game."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from oddsmith._solvers.budget import Budget, Passes
from oddsmith._solvers.components import Ints, Mask, Numbers, grouped, strong_components
from oddsmith._solvers.decisions import termination
from oddsmith._solvers.decisions.arena import CHANCE, MAX, MIN, Arena, Values
from oddsmith._solvers.linear import Cycle, numbers

if TYPE_CHECKING:
    from flint import fmpq

_LARGE_CYCLE = 200
_MOST_SINGLE_TRIES = 200


def solve(arena: Arena, choice: Ints, budget: Budget, *, stalls: bool) -> Values:
    """The values, starting from a `choice` with which MAX ends the game."""
    rewards = numbers(arena.rewards, exact=True)
    edges = np.flatnonzero((arena.owner != CHANCE)[arena.source])
    source = arena.source[edges]
    rewarded = np.flatnonzero(rewards.astype(bool)[arena.reward[edges]])
    wants_more = arena.owner[source] == MAX
    # Off the cycles a player simply takes the best of what is already known.
    bound = arena.cyclic & (arena.owner != CHANCE)
    passes = Passes(budget, arena.size, "Finding best play")
    while True:
        played = _held(arena, arena.following(choice, bound)) if bound.any() else arena
        value = _evaluate(played, budget)
        q_value, now = value[arena.target[edges]], value[source]
        q_value[rewarded] += rewards[arena.reward[edges[rewarded]]]
        equal = q_value == now
        open_ = np.flatnonzero(bound[source] & ~equal)
        gains = open_[(q_value[open_] > now[open_]) == wants_more[open_]]
        better = _best_of_each(source[gains], edges[gains], q_value[gains], wants_more[gains])
        improved, positive_cycles = switched(arena, choice, better, stalls=stalls)
        if positive_cycles and (improved == choice).all():
            improved = _switched_singly(arena, choice, edges[gains])
        if (improved == choice).all():
            tied = arena.every_edge()
            tied[edges] = equal
            return Values(value, None, tied, positive_cycles)
        passes.charge(arena.size)
        choice = improved


def switched(arena: Arena, choice: Ints, better: Ints, *, stalls: bool) -> tuple[Ints, list[Ints]]:
    """`choice` with some of the strictly `better` edges taken, and the loops that barred others.

    MAX waits until MIN has no better reply in the same component. A loop that MAX then closes
    loses nothing at any node and gains at a switched one, so it gains without limit. Such
    switches are taken back, which keeps the strategy one that ends the game.
    """
    nodes = arena.source[better]
    label = arena.components[0][nodes]
    replying = arena.owner[nodes] == MIN
    taken = replying | ~np.isin(label, label[replying])
    result = choice.copy()
    result[nodes[taken]] = better[taken]
    positive_cycles: list[Ints] = []
    if stalls and (taken & ~replying).any():
        mine = arena.owner == MAX
        while found := termination.end_components(arena, arena.following(result, mine)):
            positive_cycles += found
            looping = arena.source[np.concatenate(found)]
            result[looping] = choice[looping]
    return result, positive_cycles


def _switched_singly(arena: Arena, choice: Ints, better: Ints) -> Ints:
    """`choice` with one of MAX's `better` edges that closes no loop, if one is soon found.

    Against an opponent who would leave it, a gaining loop is no reason to give up: another option
    may do as well without it. Giving up too early can only turn an answer into a refusal.
    """
    if (arena.owner == MIN).any():
        for edge in better[:_MOST_SINGLE_TRIES].reshape(-1, 1):
            result, positive_cycles = switched(arena, choice, edge, stalls=True)
            if not positive_cycles:
                return result
    return choice


def _held(arena: Arena, live: Mask) -> Arena:
    """The arena with only the `live` edges. Its components keep their order, but may split."""
    inner = live & arena.inner
    label, depth = strong_components(arena.size, arena.source[inner], arena.target[inner])
    level = arena.components[1].astype(np.int64) * (depth.max() + 1) + depth
    return replace(arena.keeping(live), known_components=(label, level))


def _best_of_each(nodes: Ints, edges: Ints, q_value: Numbers, wants_more: Numbers) -> Ints:
    best: dict[int, tuple[fmpq, int]] = {}
    for node, edge, value, more in zip(nodes.tolist(), edges.tolist(), q_value, wants_more):
        if node not in best or (value > best[node][0] if more else value < best[node][0]):
            best[node] = value, edge
    return np.array([edge for _, edge in best.values()], dtype=np.int64)


def _evaluate(arena: Arena, budget: Budget) -> Numbers:
    """Backward induction, in an arena whose cycles leave the players no choice."""
    from flint import fmpq

    label, level = arena.components
    weight = numbers(arena.weights, exact=True)[arena.weight]
    reward: list[fmpq] = numbers(arena.rewards, exact=True)[arena.reward].tolist()
    value = [fmpq(0)] * arena.size
    for node, payoff in zip(arena.payoffs, numbers(list(arena.payoffs.values()), exact=True)):
        value[node] = payoff
    at: list[int] = arena.offsets.tolist()
    to: list[int] = arena.target.tolist()
    owner, chance, cyclic = arena.owner.tolist(), weight.tolist(), arena.cyclic.tolist()
    members, starts = grouped(arena.size, label)
    order = np.argsort(-level, kind="stable")
    solved = set()

    def q_value(edge: int) -> fmpq:
        return value[to[edge]] + reward[edge] if reward[edge] else value[to[edge]]

    for done, node in enumerate(order[arena.degree[order] > 0].tolist()):
        start, stop = at[node], at[node + 1]
        if cyclic[node]:
            if (component := label[node]) not in solved:
                solved.add(component)
                nodes = members[starts[component] : starts[component + 1]]
                # The members are still at zero, so this is what each gets from outside.
                known: list[fmpq | int] = [
                    sum(chance[edge] * q_value(edge) for edge in range(at[each], at[each + 1]))
                    for each in nodes.tolist()
                ]
                for each, found in zip(nodes.tolist(), _cycle(arena, nodes, weight, known, budget)):
                    value[each] = found
        elif stop - start == 1:
            value[node] = q_value(start)
        elif owner[node] == CHANCE:
            total = chance[start] * q_value(start)
            for edge in range(start + 1, stop):
                total += chance[edge] * q_value(edge)
            value[node] = total
        else:
            value[node] = (max if owner[node] == MAX else min)(map(q_value, range(start, stop)))
        if not done % 32:
            budget.check_bits(value[node].q.bit_length())
            budget.report("Finding best play", done, arena.size)
    return np.fromiter(value, object)


def _cycle(
    arena: Arena, nodes: Ints, weight: Numbers, known: list["fmpq | int"], budget: Budget
) -> Numbers:
    """The x with x = known + P x: the visits of the chain with every edge reversed."""
    edges = arena.edges_of(nodes)
    edges = edges[arena.inner[edges]]
    source, target = (np.searchsorted(nodes, end[edges]) for end in (arena.source, arena.target))
    if len(nodes) >= _LARGE_CYCLE:
        from oddsmith._solvers.decisions.sizing import check_size

        if (constant := _constant(source, weight[edges], known)) is not None:
            return constant
        check_size(len(nodes), source, target, weight[edges], budget)
    exit_prob = numbers([1], exact=True).repeat(len(nodes))
    np.subtract.at(exit_prob, target, weight[edges])
    cycle = Cycle(target, source, weight[edges], exit_prob, budget)
    return cycle.visits(np.array(known, dtype=object).reshape(-1, 1))[:, 0]


def _constant(source: Ints, weight: Numbers, known: list["fmpq | int"]) -> Numbers | None:
    """The solution if it is the same at every node, as in a maze with free moves and one exit."""
    leaving = numbers([1], exact=True).repeat(len(known))
    np.subtract.at(leaving, source, weight)
    value = next(q_value / chance for q_value, chance in zip(known, leaving) if chance)
    if all(q_value == value * chance for q_value, chance in zip(known, leaving)):
        return np.full(len(known), value, dtype=object)
    return None
