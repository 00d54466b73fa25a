"""From a model to an arena, and from the arena's nodes and numbers back to the game's own terms."""

from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from numbers import Rational

import numpy as np

from oddsmith._model.model import Decisions, Describe, Model
from oddsmith._model.terminals import Affine, Constant, Terminal
from oddsmith._results.strategy import position_name
from oddsmith._rules.builtin import Goal
from oddsmith._solvers.components import Ints, Mask
from oddsmith._solvers.decisions import termination
from oddsmith._solvers.decisions.arena import CHANCE, MAX, MIN, Arena


class Game:
    """A model, with an arena in which MAX is player 0, or player 1 if only that one decides."""

    def __init__(self, model: Model, describe: Describe, goal: Goal) -> None:
        self.model, self.describe = model, describe
        self.decisions = model.decisions or Decisions(np.full(model.size, -1, np.int32), [], [], [])
        player = np.asarray(self.decisions.player, dtype=np.int8)
        self.first_player = int(player.min(initial=1)) if len(player) else 0
        self.owner = np.where(player == self.first_player, MAX, MIN).astype(np.int8)
        """For each information set."""
        self.contested = bool((self.owner == MIN).any())
        self.sign = 1 if (goal == "max") == (self.first_player == 0) else -1
        """A result times this is its worth in the arena."""
        self.rounded = False
        """Whether a result is a float that may stand for some other number."""
        infoset = self.decisions.information_set
        self.arena = Arena(
            model.offsets,
            model.target,
            model.weight,
            model.reward,
            np.append(self.owner, np.int8(CHANCE))[infoset],
            infoset,
            model.weights,
            [Fraction(self.sign * sum(row)) for row in model.rewards],
            {node: self.sign * self._payoff(end) for node, end in model.terminals.items()},
        )

    def name(self, arena: Arena, node: int) -> str:
        """A node for a message: its information set, if a player decides there."""
        if (infoset := arena.infoset[node]) < 0:
            return self.describe(node)
        return position_name(self.decisions.player[infoset], self.decisions.sees[infoset])

    def name_in_loop(self, arena: Arena, edges: Ints) -> str:
        nodes = arena.source[edges]
        # An information set says more than a draw, and MIN is the one who keeps a loop going.
        owner = arena.owner[nodes]
        return self.name(arena, int(nodes[np.argmax(2 * (owner == MIN) + (owner == MAX))]))

    def endless_loop(self, arena: Arena, live: Mask) -> str | None:
        """A place on a loop that play can reach along `live` edges, and need never leave."""
        live = live & arena.reached(0, live)[arena.source]
        in_trap = termination.trap(arena, live)
        inside = live & arena.inner & in_trap[arena.source] & in_trap[arena.target]
        return self.name_in_loop(arena, np.flatnonzero(inside)) if inside.any() else None

    def by_infoset(self, arena: Arena, option: Ints) -> Ints:
        """The option that MAX takes at each information set, and 0 at the other player's."""
        options = np.zeros(len(self.owner), dtype=np.int32)
        mine = arena.owner == MAX
        options[arena.infoset[mine]] = option[mine]
        return options

    def played(self, options: Ints) -> Mask:
        """The edges that remain when each information set takes the option with this index."""
        arena = self.arena
        choice = arena.offsets[:-1] + np.append(options, 0)[arena.infoset]
        return arena.following(choice, arena.owner != CHANCE)

    def under(self, options: Ints) -> tuple[Model, Describe]:
        """The game of pure chance that these options leave."""
        model, live = self.model, self.played(options)
        reached = self.arena.reached(0, live)
        live &= reached[self.arena.source]
        nodes, number = np.flatnonzero(reached), (reached.cumsum() - 1).astype(np.int32)
        degree = np.bincount(self.arena.source[live], minlength=model.size)[nodes]
        chain = replace(
            model,
            offsets=np.append(0, degree.cumsum()),
            target=number[model.target[live]],
            weight=model.weight[live],
            reward=model.reward[live],
            terminals={
                int(number[node]): end for node, end in model.terminals.items() if reached[node]
            },
            decisions=None,
        )
        return chain, lambda node: self.describe(int(nodes[node]))

    def _payoff(self, end: Terminal) -> Fraction:
        if isinstance(end, Affine):
            self.rounded |= end.kind is float
            return Fraction(end.offset)
        assert isinstance(end, Constant)
        result = end.value
        assert isinstance(result, Rational | float | Decimal)
        if isinstance(result, float):
            self.rounded |= Fraction(repr(result)) != Fraction(result)
        return Fraction(result)
