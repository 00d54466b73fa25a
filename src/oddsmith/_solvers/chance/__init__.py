"""The distribution of a game in which nobody decides."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import TypeVar

import numpy as np

from oddsmith._errors import GameError, LimitError
from oddsmith._limits import Limits, Progress, silent
from oddsmith._model.model import Describe, Model
from oddsmith._model.terminals import Constant, Results
from oddsmith._results import text
from oddsmith._results.distribution import Distribution, deferred, weighed
from oddsmith._results.moments import cancels
from oddsmith._results.numbers import Weight
from oddsmith._results.weights import Weights
from oddsmith._solvers.budget import FEW_EDGES, Budget, FloatsFail
from oddsmith._solvers.chance.flow import Flow
from oddsmith._solvers.chance.network import Network
from oddsmith._solvers.chance.outcomes import Outcomes
from oddsmith._solvers.chance.unbounded import Unbounded, shapes_from_start
from oddsmith._solvers.chance.unroll import unrolled
from oddsmith._solvers.components import Mask, offsets_of

METHOD = "the general engine"
_FEW_DIGITS = 500

T = TypeVar("T")


def distribution(
    model: Model,
    *,
    results: Results | None,
    describe: Describe,
    exact: bool,
    limits: Limits,
    progress: Progress,
) -> Distribution:
    """The probability of each outcome, among the plays that `given` keeps.

    `results` may be None if no terminal is `Computed`. Neither it, `describe` nor `progress` is
    called after this returns.
    """
    network = Network(model)
    budgets = {each: Budget(exact=each, limits=limits, progress=progress) for each in (True, False)}
    if network.unbounded and model.clocks is not None and not network.in_bottom_component().any():
        model, describe = unrolled(model, describe, budgets[exact])
        network = Network(model)
    if (bottom := network.in_bottom_component()).any():
        raise _endless(network, bottom, describe, budgets[exact])

    def attempt(work: Callable[[Budget], T]) -> T:
        """`work` in the arithmetic asked for, or exactly where floats cannot be trusted."""
        if not exact:
            with suppress(FloatsFail):
                return work(budgets[False])
            budgets[True].floats_failed = True
        return work(budgets[True])

    def listed(work: Callable[[Budget], Weights]) -> Distribution:
        weights = attempt(work)
        # A mean that floats lose is refused when it is asked for, unless fractions are cheap.
        if not weights.whole and len(model.target) <= FEW_EDGES and cancels(weights):
            short = replace(limits, max_digits=min(limits.max_digits, _FEW_DIGITS))
            with suppress(LimitError):
                weights = work(Budget(exact=True, limits=short, progress=silent))
        return weighed(weights, method=METHOD)

    if not network.unbounded:
        outcomes = Outcomes(network, model.terminals, results)
        return listed(lambda budget: Weights(_weights(network, outcomes, budget), exact=exact))

    shapes = shapes_from_start(network, results)
    game = cache(lambda budget: Unbounded(network, shapes, results, budget, exact=exact))

    def listing() -> Distribution:
        return listed(lambda budget: game(budget).listing())

    if not game(budgets[exact]).has_formulas:
        return listing()
    mean = attempt(lambda budget: game(budget).mean())
    for budget in budgets.values():  # The caller's display is gone before the rest is asked for.
        budget.progress = silent
    return deferred(
        listing,
        exact=exact,
        method=METHOD,
        mean=lambda: mean,
        variance=lambda: attempt(lambda budget: game(budget).variance()),
    )


def _weights(network: Network, outcomes: Outcomes, budget: Budget) -> dict[Hashable, Weight]:
    ended = Flow(network, budget).finish()
    if ended.exact and ended.denominator.bit_length() > budget.max_bits:
        ended = ended.reduced()
        budget.check_bits(ended.denominator.bit_length())
    weights = outcomes.weigh(ended, budget)
    outcomes.check(weights, budget)
    return weights


def _endless(network: Network, bottom: Mask, describe: Describe, budget: Budget) -> GameError:
    model, free = network.model, ~bottom[network.source]
    inside = np.flatnonzero(bottom).tolist()
    stopped = replace(
        model,
        offsets=offsets_of(model.size, network.source[free]).astype(np.int64),
        target=model.target[free],
        weight=model.weight[free],
        reward=model.reward[free],
        terminals=dict.fromkeys(model.terminals, Constant(False))
        | dict.fromkeys(inside, Constant(True)),
    )
    try:
        chance = distribution(
            stopped,
            results=None,
            describe=describe,
            exact=budget.exact,
            limits=budget.limits,
            progress=budget.progress,
        ).get(True)
    except LimitError:
        chance = None
    how_often = f"probability {text.figure(chance)}" if chance else "a probability above 0"
    return GameError(
        f"With {how_often}, play goes on for ever: it never ends once it reaches "
        f"{describe(inside[0])}. Give that loop a way out."
    )
