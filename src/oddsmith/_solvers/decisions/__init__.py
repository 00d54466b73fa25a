"""Best play in a model with decisions.

`maximin` solves the game under perfect information: `termination` keeps play finite, `floats` or
`policy_iteration` finds the values, and `ties` picks among equal options. `mdp` and `zero_sum` then
hold each strategy to one option for each information set (`infoset` in names).
"""

import math
from fractions import Fraction

from oddsmith._errors import LimitError
from oddsmith._limits import Limits, Progress, silent
from oddsmith._model.model import Describe, Model
from oddsmith._results import text
from oddsmith._results.distribution import Distribution
from oddsmith._results.numbers import Number, as_float
from oddsmith._results.solution import Solution
from oddsmith._rules.builtin import Goal
from oddsmith._solvers.budget import Budget
from oddsmith._solvers.decisions.advice import ModelAdvice
from oddsmith._solvers.decisions.game import Game
from oddsmith._solvers.decisions.mdp import solve_mdp
from oddsmith._solvers.decisions.zero_sum import solve_zero_sum


def best_play(
    model: Model, *, describe: Describe, goal: Goal, exact: bool, limits: Limits, progress: Progress
) -> Solution:
    """The value of the game, and a strategy that attains it from what the players see."""
    game = Game(model, describe, goal)
    budget = _budget(limits, progress, exact=exact)
    answer = (solve_zero_sum if game.contested else solve_mdp)(game, budget, exact=exact)
    value: Number = game.sign * answer.value + 0  # Adding 0 turns -0.0 into 0.0.
    error: float = 0
    fractions = exact and not game.rounded
    if not fractions:
        value, error = _as_float(value, answer.error)

    def distribution() -> Distribution:
        from oddsmith._solvers import chance

        played, named = game.under(answer.options)
        return chance.distribution(
            played, results=None, describe=named, exact=exact, limits=limits, progress=silent
        )

    # The caller's progress display is gone by the time that advice is asked for.
    later = _budget(limits, silent, exact=exact)
    return Solution(
        value=value,
        error=error,
        goal=goal,
        method="exact" if exact else "floats",
        _advice=ModelAdvice(game, answer, later, exact=fractions),
        _distribution=distribution,
    )


def _budget(limits: Limits, progress: Progress, *, exact: bool) -> Budget:
    """Float mode too falls back on exact arithmetic, which is all that a budget limits."""
    budget = Budget(exact=True, limits=limits, progress=progress)
    budget.floats_failed = not exact
    return budget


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
