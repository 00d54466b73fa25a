"""Branch and bound over the information sets that perfect information would play in several ways.

Seeing everything can only help, so it bounds what any strategy can get. Each branch holds one
set to one option. The search is always exact, so that no rounding decides a branch.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from oddsmith._frozen import frozen
from oddsmith._results.numbers import Number
from oddsmith._solvers.budget import Budget
from oddsmith._solvers.components import Ints, Mask
from oddsmith._solvers.decisions.arena import CHANCE, MAX, Arena
from oddsmith._solvers.decisions.maximin import maximin

Fixed = Mapping[int, int]
"""The index of an option for each of some information sets."""

_LEAST_CHARGE = 500
"""Each trial counts its states against the limit, but at least this many, for its fixed cost."""


@dataclass
class Unbounded(Exception):
    """A loop that the player can follow without peeking gains without limit."""

    node: int


@dataclass
class Exhausted(Exception):
    """The limit was reached, with the best value known to lie from `low` to `high`."""

    node: int
    low: Number = -math.inf
    high: Number = math.inf


@frozen
class Trial:
    fixed: Fixed
    bound: Number
    option: Ints
    """For each node. Without a conflict, these attain `bound` and respect what the player sees."""
    conflict: int | None
    """A node whose information set is played in more than one way."""

    @property
    def path(self) -> tuple[int, ...]:
        return tuple(self.fixed.values())


class Search:
    """Searches for the strategy of MAX that share one allowance of states."""

    def __init__(
        self, arena: Arena, budget: Budget, states: int, endless: Fraction | None = None
    ) -> None:
        self._arena, self._budget, self._endless = arena, budget, endless
        self._states, self._spent = states, 0

    def best(self, root: int, fixed: Fixed | None = None) -> Trial | None:
        """A lone player's best strategy from `root`, or None if none ends the game."""
        first = self._trial(root, fixed or {})
        if first.bound == math.inf:
            self._rule_out_gaining_loops(root, first.fixed)
        best: Trial | None = None
        stack = [first]
        while stack:
            trial = stack.pop()
            if trial.bound == -math.inf or (best and not _may_beat(trial, best)):
                continue
            if trial.conflict is None:
                best = trial
                continue
            try:
                stack += self._branches(root, trial)
            except Exhausted as stop:
                found = [self._rounded(root, trial), *([best.bound] if best else [])]
                stop.low, stop.high = max(found), max(*found, *(t.bound for t in [trial, *stack]))
                raise
        return best

    def attaining(self) -> Trial | None:
        """A strategy that guarantees as much against an all-seeing opponent as peeking would."""
        stack = [self._trial(0, {}, single_player=False)]
        value = stack[0].bound
        while stack:
            trial = stack.pop()
            if trial.conflict is None:
                return trial
            stack += [t for t in self._branches(0, trial, single_player=False) if t.bound >= value]
        return None

    def _branches(self, root: int, trial: Trial, *, single_player: bool = True) -> list[Trial]:
        """A trial for each option at the conflict, the most promising and earliest last."""
        assert trial.conflict is not None
        options = self._options(trial.fixed, trial.conflict)
        trials = [self._trial(root, fixed, single_player=single_player) for fixed in options]
        return sorted(trials, key=lambda each: (each.bound, -each.path[-1]))

    def charge(self, node: int, trials: int) -> None:
        self._spent += trials * max(self._arena.size, _LEAST_CHARGE)
        if self._spent > self._states:
            raise Exhausted(node)
        self._budget.report("Searching strategies", self._spent, self._states, sums=False)

    def _options(self, fixed: Fixed, node: int) -> list[Fixed]:
        self.charge(node, count := int(self._arena.degree[node]))
        return [{**fixed, int(self._arena.infoset[node]): option} for option in range(count)]

    def _trial(self, root: int, fixed: Fixed, *, single_player: bool = True) -> Trial:
        arena = self._arena
        allowed = _allowed(arena, fixed)
        found = maximin(arena, self._budget, exact=True, endless=self._endless, allowed=allowed)
        plan = found.plan(root)
        if single_player and (loop := found.positive_cycle(root)) is not None:
            return Trial(fixed, math.inf, plan.option, _conflict_in(arena, loop))
        conflict = int(plan.conflicts.argmax()) if plan.conflicts.any() else None
        return Trial(fixed, found.value(root), plan.option, conflict)

    def _rounded(self, root: int, trial: Trial) -> Number:
        """What some strategy near this trial's is worth."""
        nodes = np.flatnonzero(self._arena.owner == MAX)[::-1]
        fixed = dict(zip(self._arena.infoset[nodes].tolist(), trial.option[nodes].tolist()))
        return self._trial(root, fixed).bound

    def _rule_out_gaining_loops(self, root: int, fixed: Fixed) -> None:
        """Raise `Unbounded` if a loop gains without peeking.

        Holding an information set to the option that stays in a loop would make the loop endless,
        and so hide it from `best`. Here the player may also walk away at every decision.
        """
        arena = self._arena
        safe = maximin(arena, self._budget, exact=True, allowed=_allowed(arena, fixed)).open
        safe = safe & arena.reached(root, safe)[arena.source]
        ends = arena.offsets[1:][arena.owner == MAX]
        free = replace(
            arena,
            offsets=np.append(0, np.append(arena.degree + (arena.owner == MAX), 0).cumsum()),
            target=np.insert(arena.target, ends, arena.size),
            weight=np.insert(arena.weight, ends, arena.weight[ends - 1]),
            reward=np.insert(arena.reward, ends, 0),
            owner=np.append(arena.owner, np.int8(CHANCE)),
            infoset=np.append(arena.infoset, -1),
        )
        stack = [fixed]
        while stack:
            fixed = stack.pop()
            allowed = np.insert(safe & _allowed(arena, fixed), ends, True)
            if loops := maximin(
                free, self._budget, exact=True, allowed=allowed
            ).values.positive_cycles:
                stack += self._options(fixed, _conflict_in(free, loops[0]))


def _may_beat(trial: Trial, best: Trial) -> bool:
    return trial.bound > best.bound or (trial.bound == best.bound and trial.path < best.path)


def _allowed(arena: Arena, fixed: Fixed) -> Mask:
    option = np.full(arena.infoset.max() + 2, -1)
    option[list(fixed)] = list(fixed.values())
    held = option[arena.infoset]
    return arena.following(arena.offsets[:-1] + held, held >= 0)


def _conflict_in(arena: Arena, loop: Ints) -> int:
    """A node at which a gaining loop peeks. Raises `Unbounded` if it never does."""
    edges = loop[arena.owner[arena.source[loop]] == MAX]
    nodes = arena.source[edges]
    taken: dict[int, int] = {}
    for node, option in zip(nodes.tolist(), (edges - arena.offsets[nodes]).tolist()):
        if taken.setdefault(int(arena.infoset[node]), option) != option:
            return int(node)
    raise Unbounded(int(nodes[0]))
