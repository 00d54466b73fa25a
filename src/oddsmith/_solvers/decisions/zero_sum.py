"""A zero-sum stochastic game, which has a value only where the two maximins agree."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from oddsmith._errors import GameError, OddsmithError, UnsupportedError
from oddsmith._results import text
from oddsmith._results.numbers import Number
from oddsmith._solvers.budget import Budget
from oddsmith._solvers.components import Ints, Mask
from oddsmith._solvers.decisions.arena import MAX, MIN, Arena
from oddsmith._solvers.decisions.game import Game
from oddsmith._solvers.decisions.maximin import Answer, Maximin, agreed, maximin
from oddsmith._solvers.decisions.search import Exhausted, Search


def solve_zero_sum(game: Game, budget: Budget, *, exact: bool) -> Answer:
    arena = game.arena
    first = maximin(arena, budget, exact=exact, endless=_worst(arena))
    stalls = first.stalls or bool(first.stuck.any())
    if stalls:
        other = arena.mirrored()
        second = maximin(other, budget, exact=exact, endless=_worst(other))
    else:
        second = first.mirrored()
    sides = {MAX: first, MIN: second}
    if not agreed(first, second, 0):
        raise _stalling(game, first, second)
    (mine, searched), (theirs, also) = (
        _uniform_strategy(game, side, budget) for side in sides.values()
    )
    options = mine + theirs
    error = first.error(0)
    if stalls and not exact:
        # A dispute that play rarely reaches would vanish in the rounding of the value.
        played = game.played(options)
        if game.endless_loop(arena, played) or _disputed(first, second, arena.reached(0, played)):
            raise _stalling(game, first, second)
        error = max(error, second.error(0)) + abs(float(first.value(0) + second.value(0)))
    return Answer(first.value(0), error, options, sides, searched or also)


def _disputed(first: Maximin, second: Maximin, nodes: Mask) -> bool:
    one, other = first.values, second.values
    if one.error is None or other.error is None:
        return not all(agreed(first, second, node) for node in np.flatnonzero(nodes).tolist())
    return bool((abs(one.value + other.value) > one.error + other.error)[nodes].any())


def _worst(arena: Arena) -> Fraction | None:
    """Endless play is a loss: the worst result there is, or, with a running score, infinite."""
    results = set(arena.payoffs.values())
    return min(results) if len(results) > 1 and not any(arena.rewards) else None


def _uniform_strategy(game: Game, side: Maximin, budget: Budget) -> tuple[Ints, bool]:
    """This side's option at each information set, and whether it may fall short anywhere."""
    arena, plan = side.arena, side.plan()
    if not plan.conflicts.any():
        return game.by_infoset(arena, plan.option), False
    if not (plan := side.plan(0)).conflicts.any():
        return game.by_infoset(arena, plan.option), True
    search = Search(arena, budget, budget.limits.max_states, side.endless)
    try:
        if found := search.attaining():
            return game.by_infoset(arena, found.option), True
        node, how = search.at_fault, "no strategy does"
    except Exhausted as stop:
        node = stop.node if search.at_fault is None else search.at_fault
        how = f"a search of {budget.limits.max_states:,} states found no strategy that does"
    assert node is not None
    raise UnsupportedError(
        "Two-player games with hidden information are unsupported. The best option at "
        f"{game.name(arena, node)} depends on something that is not in `sees`, and {how} as well "
        "without it: best play may need to be random. If the player does know it, add it to "
        "`sees`; otherwise write one player's strategy into the rules and solve for the other."
    )


def _stalling(game: Game, first: Maximin, second: Maximin) -> OddsmithError:
    for side in (first, second):
        if (loop := side.positive_cycle(0)) is not None:
            return GameError(
                "The value is unbounded, or depends on who is blamed for endless play: on a loop "
                f"through {game.name_in_loop(side.arena, loop)} one player gains on average, and "
                "neither is made to leave it. Limit the turns."
            )
    low, high = (_in_words(game.sign * value) for value in (first.value(0), -second.value(0)))
    both = f" It is {low} if endless play counts against player 0, and {high} if against player 1."
    return GameError(
        "The value depends on who is blamed for stalling: play can go on for ever, as at "
        f"{_stall(game, first, second)}.{both if low != high else ''} Add a rule that ends the "
        "game, such as a draw after two passes or a limit on the turns."
    )


def _stall(game: Game, first: Maximin, second: Maximin) -> str | None:
    """A place where play can stall: if possible, one where neither player wants to leave."""
    arena = game.arena
    # Each player's best choices when the blame for stalling falls on the other.
    wanted = first.values.tied & (arena.owner != MAX)[arena.source]
    wanted |= second.values.tied & (arena.owner == MAX)[arena.source]
    for side in (first, second):
        wanted |= side.stuck[arena.target] & (side.arena.owner != MAX)[arena.source]
    together = replace(arena, owner=-abs(arena.owner), known_components=arena.components)
    return game.endless_loop(together, wanted) or game.endless_loop(together, arena.every_edge())


def _in_words(value: Number) -> str:
    if abs(value) == math.inf:
        return "infinitely high" if value > 0 else "infinitely low"
    return text.decimal(value + 0)
