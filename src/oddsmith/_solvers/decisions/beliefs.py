"""The belief at an information set: how likely each node is, where no strategy can change that.

Chance carries play from the start, or from an option, to the next decisions. If every such arrival
spreads over a set's nodes in the same proportions, those are its belief, whatever was played
before. A player with perfect recall always has one. So does a player whose earlier choices changed
only the score. The hidden state can then be drawn afresh after the choice instead of before it:
every strategy visits each node as often as it did, and the game has perfect information.
"""

import heapq
from collections import defaultdict, deque
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from oddsmith._results.numbers import fraction
from oddsmith._solvers.budget import Budget
from oddsmith._solvers.components import Ints, Mask, grouped, reachable, strong_components
from oddsmith._solvers.decisions.arena import CHANCE, Arena
from oddsmith._solvers.linear import Chain, Cycles, numbers

if TYPE_CHECKING:
    from flint import fmpq

Spread = dict[int, "fmpq"]
"""An exact weight for each of some nodes."""
Beliefs = dict[int, dict[int, Fraction]]
"""For each information set with several nodes and a belief, the probability of each node."""


def beliefs(arena: Arena, budget: Budget) -> Beliefs:
    found = _by_arrivals(arena, budget, {})
    if None in found.values() and (given := _by_visits(arena, budget)):
        found = _by_arrivals(arena, budget, given)
    return {
        key: {node: fraction(p) for node, p in spread.items()}
        for key, spread in found.items()
        if spread
    }


def _by_arrivals(
    arena: Arena, budget: Budget, given: dict[int, Spread]
) -> dict[int, Spread | None]:
    """The `given` beliefs, and for each other shared set that of all its arrivals, or None."""
    carry = _Carrier(arena, arena.shared, budget)
    one = numbers([1], exact=True)[0]
    infoset, at, to = arena.infoset.tolist(), arena.offsets.tolist(), arena.target.tolist()
    members, starts = grouped(max(infoset) + 2, arena.infoset + 1)
    found: dict[int, Spread | None] = dict(given)
    # A node sets out by itself if it is alone in its information set, or that has no belief.
    alone = arena.having(carry.relevant[arena.target]) & (arena.owner != CHANCE) & ~arena.shared
    waiting = deque({node: one} for node in np.flatnonzero(alone).tolist())
    waiting += given.values()

    def arrive(setting_out: Spread) -> None:
        by_infoset: dict[int, Spread] = defaultdict(dict)
        for node, weight in carry(setting_out).items():
            by_infoset[infoset[node]][node] = weight
        for key, spread in by_infoset.items():
            spread = _normalised(spread)
            if key not in found:
                found[key] = spread
                waiting.append(spread)
            elif key not in given and found[key] not in (None, spread):
                found[key] = None
                nodes = members[starts[key + 1] : starts[key + 2]].tolist()
                waiting.extend({node: one} for node in nodes)

    arrive({0: one})
    while waiting:
        spread = waiting.popleft()
        for option in range(arena.degree[next(iter(spread))]):
            after: Spread = defaultdict(lambda: one * 0)
            for node, weight in spread.items():
                after[to[at[node] + option]] += weight
            arrive(after)
        budget.report("Weighing hidden states", len(found))
    return found


def _by_visits(arena: Arena, budget: Budget) -> dict[int, Spread]:
    """The beliefs of the shared sets that no earlier choice can steer play to or from."""
    deciding = arena.owner != CHANCE
    carry = _Carrier(arena, deciding, budget)
    zero, one = numbers([0, 1], exact=True)
    waiting = list(carry({0: one}))
    seen, steering = set(waiting), []
    for node in waiting:
        targets = arena.target[arena.offsets[node] : arena.offsets[node + 1]].tolist()
        after, *others = (carry({target: one}) for target in set(targets))
        if any(other != after for other in others):
            steering += targets
        else:
            waiting += after.keys() - seen
            seen.update(after)
        budget.report("Weighing hidden states", len(seen))
    steered = reachable(arena.size, arena.source, arena.target, np.array(steering, dtype=int))
    wanted = arena.shared & ~np.isin(arena.infoset, arena.infoset[steered])
    if not wanted.any():
        return {}
    # Any strategy gives the same visits, so take the first option everywhere.
    live = arena.following(arena.offsets[:-1], deciding)
    live &= arena.reaching(wanted, live)[arena.target]
    source, weight = arena.source[live], numbers(arena.weights, exact=True)[arena.weight[live]]
    exit_prob, inflow = np.full(arena.size, one), np.full(arena.size, zero)
    np.subtract.at(exit_prob, source, weight)
    inflow[0] = one
    visits = Chain(source, arena.target[live], weight, exit_prob, budget).visits(inflow)
    found: dict[int, Spread] = defaultdict(dict)
    for node in np.flatnonzero(wanted).tolist():
        found[int(arena.infoset[node])][node] = visits[node]
    return {key: _normalised(spread) for key, spread in found.items()}


def _normalised(spread: Spread) -> Spread:
    total = sum(spread.values())
    return {node: weight / total for node, weight in spread.items()}


def merged(arena: Arena, weights: Beliefs) -> Arena:
    """The same game for every strategy, with one new node for each information set in `weights`.

    Each of its options leads to a draw of the hidden state. The old nodes stay, without edges.
    """
    moved = np.arange(arena.size)
    fractions = {Fraction(1): 0}
    owner: list[int] = []
    infoset, degree = [], []
    edges: list[tuple[int, int, int]] = []
    at, to, reward = arena.offsets.tolist(), arena.target.tolist(), arena.reward.tolist()
    for key, spread in weights.items():
        new, some = arena.size + len(owner), next(iter(spread))
        count = int(arena.degree[some])
        moved[list(spread)] = new
        owner += [arena.owner[some]] + [CHANCE] * count
        infoset += [key] + [-1] * count
        degree += [count] + [len(spread)] * count
        edges += [(new + 1 + option, 0, 0) for option in range(count)]
        indexes = [fractions.setdefault(p, len(fractions)) for p in spread.values()]
        for option in range(count):
            for node, index in zip(spread, indexes):
                edges.append((to[at[node] + option], index, reward[at[node] + option]))
    stays = moved < arena.size
    kept = stays[arena.source]
    kept[0] = True
    rest = arena.keeping(kept)
    if not stays[0]:  # Play still starts at node 0, which now only leads to its information set.
        rest.owner[0], rest.target[0], rest.reward[0] = CHANCE, 0, 0
    target, weight, steps = np.array(edges).T
    moved = np.append(moved, arena.size + np.arange(len(owner)))
    return replace(
        rest,
        offsets=np.append(rest.offsets, rest.offsets[-1] + np.cumsum(degree)),
        target=moved[np.append(rest.target, target)].astype(np.int32),
        weight=np.append(rest.weight, weight + len(arena.weights)),
        reward=np.append(rest.reward, steps),
        owner=np.append(rest.owner, owner).astype(np.int8),
        infoset=np.append(np.where(stays, arena.infoset, -1), infoset),
        weights=[*arena.weights, *fractions],
    )


class _Carrier:
    """Follows chance from some nodes to the next decisions, and keeps those among `stops`."""

    def __init__(self, arena: Arena, stops: Mask, budget: Budget) -> None:
        by_chance = (arena.owner == CHANCE)[arena.source]
        self.relevant = arena.reaching(stops, by_chance)
        source, target = arena.source[by_chance], arena.target[by_chance]
        label, level = strong_components(arena.size, source, target)
        weight = numbers(arena.weights, exact=True)[arena.weight]
        exit_prob = numbers([0], exact=True).repeat(arena.size)
        self._cycles = Cycles(label, source, target, weight[by_chance], exit_prob, budget)
        self._budget = budget
        self._weight: list[fmpq] = weight.tolist()
        self._lists = [
            each.tolist()
            for each in (arena.offsets, arena.target, label, level, self.relevant, stops)
        ]

    def __call__(self, start: Spread) -> Spread:
        at, to, label, level, relevant, stops = self._lists
        mass = {node: weight for node, weight in start.items() if relevant[node]}
        queue = sorted((level[node], node) for node in mass)
        arrived = {}
        while queue:
            _, node = heapq.heappop(queue)
            if node not in mass:  # It left with the rest of its cycle.
                continue
            if stops[node]:
                arrived[node] = mass.pop(node)
                continue
            if self._cycles.cyclic[node]:
                leaving = self._visits(self._cycles.members(label[node]), label[node], mass)
            else:
                leaving = {node: mass.pop(node)}
            for each, weight in leaving.items():
                for edge in range(at[each], at[each + 1]):
                    if relevant[onward := to[edge]] and onward not in leaving:
                        if onward not in mass:
                            heapq.heappush(queue, (level[onward], onward))
                        mass[onward] = mass.get(onward, 0) + weight * self._weight[edge]
        if arrived:
            self._budget.check_bits(next(iter(arrived.values())).q.bit_length())
        return arrived

    def _visits(self, members: Ints, label: int, mass: Spread) -> Spread:
        zero = self._weight[0] * 0
        entering = np.array([[mass.pop(node, zero)] for node in members.tolist()], dtype=object)
        return dict(zip(members.tolist(), self._cycles[label].visits(entering)[:, 0]))
