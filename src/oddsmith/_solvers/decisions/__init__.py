"""Best play in a model with decisions.

`maximin` solves the game under perfect information: `termination` keeps play finite, `floats` or
`policy_iteration` finds the values, and `ties` picks among equal options. `mdp` and `zero_sum` then
hold each strategy to one option for each information set (`infoset` in names). Where two opposed
players cannot do as well that way, `mixed` takes over. `general_sum` is for a tuple of payoffs.
"""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from oddsmith._errors import GameError, LimitError
from oddsmith._limits import Limits, Progress, silent
from oddsmith._model.model import Describe, Model
from oddsmith._results import text
from oddsmith._results.distribution import Distribution
from oddsmith._results.numbers import Number, as_float
from oddsmith._results.solution import Solution
from oddsmith._rules.builtin import Goal
from oddsmith._solvers.budget import Budget
from oddsmith._solvers.decisions.advice import ModelAdvice, pure_play
from oddsmith._solvers.decisions.conditioning import conditioned
from oddsmith._solvers.decisions.game import Game, Play
from oddsmith._solvers.decisions.mdp import solve_mdp
from oddsmith._solvers.decisions.zero_sum import solve_zero_sum


def best_play(
    model: Model, *, describe: Describe, goal: Goal, exact: bool, limits: Limits, progress: Progress
) -> Solution:
    """The value of the game, and a strategy that attains it from what the players see."""
    # Float mode too falls back on exact arithmetic, which is all that a budget limits.
    budget = Budget(exact=True, limits=limits, progress=progress)
    budget.floats_failed = not exact
    game = conditioned(Game(model, describe, goal), budget)
    play = _play(game, budget, exact)
    budget.progress = silent  # The caller's display is gone by the time that costs are asked for.
    fractions = exact and not game.rounded and not play.error
    values, errors = zip(*((v, 0) if fractions else _as_float(v, play.error) for v in play.values))

    def distribution() -> Distribution:
        from oddsmith._solvers import chance

        played, named = game.under(play)
        return chance.distribution(
            played,
            results=None,
            describe=named,
            exact=exact and not play.error,
            limits=limits,
            progress=silent,
        )

    return Solution(
        value=values[0],
        error=max(errors),
        goal=goal,
        method="exact" if exact else "floats",
        mixed=bool(play.mixes),
        notes=tuple(play.notes),
        _others=values[1:],
        _advice=ModelAdvice(game.decisions, play, exact=fractions),
        _distribution=distribution,
    )


def _play(game: Game, budget: Budget, exact: bool) -> Play:
    players = game.decisions.player
    if (last := int(np.max(players, initial=0))) >= max(game.payees, 2):
        where = game.position(int(np.argmax(players)))
        raise GameError(
            f"The player at {where} has no payoff. With more than two "
            f"players, return a tuple with a payoff for each, from player 0 to player {last}."
        )
    if game.payees > 1 and not _opposed(game):
        from oddsmith._solvers.decisions.general_sum import solve_general_sum

        budget.floats_failed = True
        return solve_general_sum(game.without_twins(), budget)
    if game.contested:
        play = solve_zero_sum(game, budget, exact=exact)
    else:
        play = pure_play(game, solve_mdp(game, budget, exact=exact), budget)
    if game.payees == 1:
        return play
    totals = [first + second for first, second in game.payoffs.values()]
    values = [*play.values, totals[0] - Fraction(play.values[0])]
    return replace(play, values=values, error=play.error + 2 * float(max(totals) - min(totals)))


def _opposed(game: Game) -> bool:
    """Whether there are two payoffs with a constant sum. In floats it may be off by a rounding."""
    if game.payees > 2:
        return False
    totals = [first + second for first, second in game.payoffs.values()]
    largest = max(max(first, -first, second, -second) for first, second in game.payoffs.values())
    return max(totals) - min(totals) <= game.rounded * largest / 2**51


def _as_float(value: Number, error: float) -> tuple[float, float]:
    rounded = as_float(value)
    if math.isinf(rounded):
        raise LimitError(
            f"The value is about {text.decimal(value, 3)}, which is too large for a float. "
            "Solve exactly, with results that are integers or fractions."
        )
    if Fraction(rounded) != value:
        error += math.ulp(rounded)
    return rounded, error
