"""A finite zero-sum game with perfect recall, in sequence form (von Stengel, 1996).

A *sequence* is the list of a player's own choices so far. A *behaviour* gives each sequence the
chance of its last choice, and a *plan* (a realization plan) the product of those chances. The mean
payoff is linear in each player's plan. Player 0 maximises it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from flint import fmpq

from oddsmith._frozen import frozen

Vector = list[fmpq]
"""A number for each of one player's sequences."""
Mixes = dict[int, list[fmpq]]
"""For each of one player's information sets, the chance of each option."""
Payoffs = Mapping[tuple[int, int], fmpq]
"""By each player's sequence, the payoff times the chance of the draws that lead to it."""

ZERO, ONE = fmpq(0), fmpq(1)


class Choice(NamedTuple):
    """An information set, as met after the sequence `parent`. Its options are `first:stop`."""

    infoset: int
    parent: int
    first: int
    stop: int


@dataclass(slots=True)
class Tree:
    """One player's choices, each listed after its parent's. Sequence 0 is the empty one."""

    choices: list[Choice] = field(default_factory=list)
    size: int = 1
    """The number of sequences."""
    mass: dict[int, fmpq] = field(default_factory=dict)
    """By a choice's first sequence, the total chance of the draws that lead to that choice."""
    first: dict[tuple[int, int], int] = field(default_factory=dict)
    """By its parent and its information set, the first sequence of each choice."""

    def enter(self, parent: int, infoset: int, options: int, mass: fmpq) -> int:
        """The first sequence of a choice, which is added if it is new."""
        first = self.first.setdefault((parent, infoset), self.size)
        if first == self.size:
            self.size += options
            self.choices.append(Choice(infoset, parent, first, self.size))
        self.mass[first] = self.mass.get(first, ZERO) + mass
        return first

    def plan(self, behaviour: Vector) -> Vector:
        plan = [ONE] * self.size
        for _, parent, first, stop in self.choices:
            reach = plan[parent]
            plan[first:stop] = [reach * chance for chance in behaviour[first:stop]]
        return plan

    def behaviour(self, plan: Vector) -> Vector:
        """Proper chances, whatever the plan. A choice that it never reaches is uniform."""
        behaviour = [ONE] * self.size
        for _, _, first, stop in self.choices:
            weights = [max(weight, ZERO) for weight in plan[first:stop]]
            total = sum(weights, ZERO)
            behaviour[first:stop] = [w / total if total else fmpq(1, stop - first) for w in weights]
        return behaviour

    def mixing(self, mixes: Mixes) -> Vector:
        return [ONE, *(chance for choice in self.choices for chance in mixes[choice.infoset])]

    def uniform(self) -> Vector:
        return self.behaviour([ONE] * self.size)

    def q_values(self, gains: Vector) -> Vector:
        """What each sequence gains, together with the best choices after it."""
        q_value = gains.copy()
        for _, parent, first, stop in reversed(self.choices):
            q_value[parent] += max(q_value[first:stop])
        return q_value


@frozen
class SequenceForm:
    trees: Sequence[Tree]
    payoffs: Payoffs

    @cached_property
    def entries(self) -> tuple[list[tuple[int, int, fmpq]], ...]:
        """For each player: their own sequence, the other's, and their own payoff."""
        first = [(s, t, payoff) for (s, t), payoff in self.payoffs.items() if payoff]
        return first, [(t, s, -payoff) for s, t, payoff in first]

    def replies(self, player: int, against: Vector) -> Vector:
        """The player's Q-values against a behaviour of the other."""
        plan, gains = self.trees[1 - player].plan(against), [ZERO] * self.trees[player].size
        for mine, theirs, payoff in self.entries[player]:
            if reach := plan[theirs]:
                gains[mine] += payoff * reach
        return self.trees[player].q_values(gains)

    def guarantee(self, player: int, behaviour: Vector) -> fmpq:
        """What the player gets against a best reply."""
        return -self.replies(1 - player, behaviour)[0]


def rational(number: float) -> fmpq:
    return fmpq(*number.as_integer_ratio())
