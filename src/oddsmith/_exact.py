"""`odds` and `solve`: explore the rules into a model, and solve the model."""

from collections.abc import Mapping
from typing import Any

from oddsmith._errors import GameError
from oddsmith._explore.session import Session
from oddsmith._limits import MAX_BRANCHES, MAX_DIGITS, MAX_STATES, Limits, Progress, silent
from oddsmith._model.model import Describe, Model
from oddsmith._model.terminals import Results
from oddsmith._results.distribution import Distribution
from oddsmith._results.solution import Solution
from oddsmith._rules.builtin import Goal, builtin_of
from oddsmith._rules.chance import Game, Strategy
from oddsmith._rules.signature import bind
from oddsmith._solvers.chance import METHOD, distribution


def odds(
    game: Game,
    params: Mapping[str, Any] | None = None,
    *,
    exact: bool = True,
    strategy: Strategy | None = None,
    shortcuts: bool = True,
    max_states: int = MAX_STATES,
    max_branches: int = MAX_BRANCHES,
    max_digits: int = MAX_DIGITS,
    progress: Progress | None = None,
) -> Distribution:
    """The distribution of what `game(rng, **params)` returns.

    A game that makes decisions needs a `strategy`. `exact=False` computes in floats, and
    `shortcuts=False` runs a built-in game's rules as anyone's would be run.

    >>> def double(rng):
    ...     return rng.randint(1, 6) == rng.randint(1, 6)
    >>> odds(double).mean()
    Fraction(1, 6)
    """
    limits, call = Limits(max_states, max_branches, max_digits), bind(game, params)
    if strategy is not None and not callable(strategy):
        raise GameError(f"A strategy is a function of (player, sees, options), not {strategy!r}.")
    extras = builtin_of(game) if shortcuts and strategy is None else None
    if extras and extras.odds:
        shortcut: Distribution | None = extras.odds(call.filled, exact)
        if shortcut is not None:
            return shortcut

    def solver(model: Model, results: Results, describe: Describe) -> Distribution:
        return distribution(
            model,
            results=results,
            describe=describe,
            exact=exact,
            limits=limits,
            progress=progress or silent,
        )

    result, report = Session(call, limits, progress or silent, strategy, False).answer(solver)
    return result._labelled(METHOD, report)


def solve(
    game: Game,
    params: Mapping[str, Any] | None = None,
    *,
    goal: Goal | None = None,
    exact: bool = True,
    shortcuts: bool = True,
    max_states: int = MAX_STATES,
    max_branches: int = MAX_BRANCHES,
    max_digits: int = MAX_DIGITS,
    progress: Progress | None = None,
) -> Solution:
    """The best play of a game that calls `rng.decide`, and its value.

    Player 0 maximises the mean result, or minimises it if `goal` is "min"; player 1 does the
    opposite. A strategy depends only on what `sees` shows.

    >>> def one_reroll(rng):
    ...     face = rng.randint(1, 6)
    ...     return face if rng.decide([True, False], sees=face) else rng.randint(1, 6)
    >>> solve(one_reroll).value
    Fraction(17, 4)
    """
    from oddsmith._solvers.decisions import best_play

    limits, call = Limits(max_states, max_branches, max_digits), bind(game, params)
    extras = builtin_of(game)
    if goal not in (None, "max", "min"):
        raise GameError(f'goal is "max" or "min", not {goal!r}.')
    aim = goal or (extras and extras.goal) or "max"
    if shortcuts and extras and extras.solve:
        shortcut: Solution | None = extras.solve(call.filled, aim, exact)
        if shortcut is not None:
            return shortcut

    def solver(model: Model, results: Results, describe: Describe) -> Solution:
        return best_play(
            model,
            describe=describe,
            goal=aim,
            exact=exact,
            limits=limits,
            progress=progress or silent,
        )

    solution, report = Session(call, limits, progress or silent, None, True).answer(solver)
    return solution._labelled(METHOD, report)
