"""From a model to an arena, and from the arena's nodes and numbers back to the game's own terms."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, replace
from decimal import Decimal
from fractions import Fraction
from numbers import Rational

import numpy as np

from oddsmith._frozen import frozen
from oddsmith._model.model import Decisions, Describe, Model
from oddsmith._model.terminals import DISCARDED, Affine, Constant, Terminal
from oddsmith._results.numbers import Number
from oddsmith._results.strategy import position_name
from oddsmith._rules.builtin import Goal
from oddsmith._solvers.components import Ints, Mask, reachable
from oddsmith._solvers.decisions import termination
from oddsmith._solvers.decisions.arena import CHANCE, MAX, MIN, Arena

_MOST_PASSES = 10


@frozen
class Play:
    """What every solver finds."""

    values: Sequence[Number]
    """The mean result, or each player's payoff."""
    error: float
    options: Ints
    """For each information set, the index of its option, unless it is in `mixes`."""
    costs: Callable[[int], list[Number]]
    """What each option of an information set loses. Raises `advice.Undefined`."""
    mixes: Mapping[int, Sequence[Fraction]] = field(default_factory=dict)
    """The chance of each option, at the information sets that need more than one."""
    notes: Sequence[str] = ()

    @classmethod
    def mixing(
        cls,
        values: Sequence[Number],
        error: float,
        chances: Mapping[int, Sequence[Fraction]],
        costs: Callable[[int], list[Number]],
    ) -> "Play":
        """From the chances at every information set, whether certain or not."""
        options = [(mix := chances[infoset]).index(max(mix)) for infoset in range(len(chances))]
        mixes = {infoset: mix for infoset, mix in chances.items() if 1 not in mix}
        return cls(values, error, np.array(options, dtype=np.int32), costs, mixes)


class Game:
    """A model, with an arena in which MAX is player 0, or player 1 if only that one decides.

    Of a tuple of payoffs, the arena holds the first.
    """

    def __init__(self, model: Model, describe: Describe, goal: Goal) -> None:
        self.model, self.describe, self.goal = model, describe, goal
        self.decisions = model.decisions or Decisions(np.full(model.size, -1, np.int32), [], [], [])
        player = np.asarray(self.decisions.player, dtype=np.int64)
        self.first_player = int(player.min(initial=1)) if len(player) else 0
        self.owner = np.where(player == self.first_player, MAX, MIN).astype(np.int8)
        """For each information set."""
        self.contested = bool((self.owner == MIN).any())
        self.sign = 1 if (goal == "max") == (self.first_player == 0) else -1
        """A result times this is its worth in the arena."""
        self.rounded = False
        """Whether a result is a float that may stand for some other number."""
        self.payoffs = {node: self._payoffs(end) for node, end in model.terminals.items()}
        self.payees = max(map(len, self.payoffs.values()), default=1)
        """How many payoffs a play has."""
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
            {node: self.sign * payoffs[0] for node, payoffs in self.payoffs.items()},
        )

    def position(self, infoset: int) -> str:
        return position_name(self.decisions.player[infoset], self.decisions.sees[infoset])

    def name(self, arena: Arena, node: int) -> str:
        """A node for a message: its information set, if a player decides there."""
        infoset = arena.infoset[node]
        return self.describe(node) if infoset < 0 else self.position(infoset)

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

    def under(self, play: Play) -> tuple[Model, Describe]:
        """The game of pure chance that this play leaves."""
        return self._drawing(play.mixes, self.played(play.options), None)

    def fixing(
        self, mixes: Mapping[int, Sequence[Fraction]], player: int
    ) -> tuple[Model, Describe]:
        """The game for one player that the other's mixes leave."""
        infoset = np.where(np.isin(self.arena.infoset, [*mixes]), -1, self.arena.infoset)
        alone = replace(self.decisions, information_set=infoset, player=[player] * len(self.owner))
        return self._drawing(mixes, self.arena.every_edge(), alone)

    def _drawing(
        self, mixes: Mapping[int, Sequence[Fraction]], live: Mask, decisions: Decisions | None
    ) -> tuple[Model, Describe]:
        model = self.model
        weight, weights = model.weight.copy(), [*model.weights]
        for infoset, mix in mixes.items():
            edges = model.offsets[self.arena.members(infoset), None] + np.arange(len(mix))
            live[edges], weight[edges] = [*map(bool, mix)], len(weights) + np.arange(len(mix))
            weights += [chance or Fraction(1) for chance in mix]
        drawn = replace(model, weight=weight, weights=weights, decisions=decisions)
        return restricted(drawn, self.describe, live)

    def without_twins(self) -> "Game":
        """The same game, with one node for any that have the same information set and future.

        The machine keeps a state whose draw is undecided apart from one that holds the value.
        """
        arena = self.arena
        at, to, infoset = arena.offsets.tolist(), arena.target.tolist(), arena.infoset.tolist()
        _, weight = np.unique(np.array(arena.weights, dtype=object), return_inverse=True)
        steps = (weight[arena.weight] * len(arena.rewards) + arena.reward).tolist()
        order = [node for node in np.argsort(-arena.depths).tolist() if at[node] < at[node + 1]]
        twin = list(range(arena.size))

        def find(node: int) -> int:
            while twin[node] != node:
                node = twin[node]
            return node

        for _ in range(_MOST_PASSES if arena.inner.any() else 1):
            first: dict[tuple[object, ...], int] = {}
            for node in order:
                edges = [(steps[edge], find(to[edge])) for edge in range(at[node], at[node + 1])]
                key = infoset[node], *(sorted(edges) if infoset[node] < 0 else edges)
                twin[node] = first.setdefault(key, node)
            if len(first) == len(order):
                break
            order = [*first.values()]
        target = np.array([*map(find, twin)], dtype=np.int32)[arena.target]
        model = replace(self.model, target=np.where(target == find(0), 0, target))
        return Game(*restricted(model, self.describe, arena.every_edge()), self.goal)

    def ends(self, play: Play) -> bool:
        """Whether this play is sure to end."""
        chain, _ = self.under(play)
        ends = np.array([*chain.terminals], dtype=np.int64)
        return bool(reachable(chain.size, chain.target, chain.sources(), ends).all())

    def _payoffs(self, end: Terminal) -> list[Fraction]:
        if isinstance(end, Affine):
            self.rounded |= end.kind is float
            return [Fraction(end.offset)]
        assert isinstance(end, Constant)
        if end.value is DISCARDED:  # It has no payoff, and `conditioning` takes it out.
            return [Fraction(0)]
        payoffs = []
        for result in end.value if isinstance(end.value, tuple) else [end.value]:
            assert isinstance(result, Rational | float | Decimal)
            if isinstance(result, float):
                self.rounded |= Fraction(repr(result)) != Fraction(result)
            payoffs.append(Fraction(result))
        return payoffs


def restricted(model: Model, describe: Describe, live: Mask) -> tuple[Model, Describe]:
    """The part of a model that play can reach along the `live` edges."""
    source, decisions = model.sources(), model.decisions
    reached = reachable(model.size, source[live], model.target[live], np.array([0]))
    live = live & reached[source]
    nodes, number = np.flatnonzero(reached), (reached.cumsum() - 1).astype(np.int32)
    part = replace(
        model,
        offsets=np.append(0, np.bincount(source[live], minlength=model.size)[nodes].cumsum()),
        target=number[model.target[live]],
        weight=model.weight[live],
        reward=model.reward[live],
        terminals={
            int(number[node]): end for node, end in model.terminals.items() if reached[node]
        },
        decisions=decisions
        and replace(decisions, information_set=decisions.information_set[nodes]),
    )
    return part, lambda node: describe(int(nodes[node]))
