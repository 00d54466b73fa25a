"""The distribution of a game in which nobody decides."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import TypeVar

import numpy as np

from oddsmith._errors import GameError, LimitError
from oddsmith._graph.clocks import ClocksInTheWay
from oddsmith._graph.endings import Constant
from oddsmith._graph.graph import Graph
from oddsmith._limits import Limits, Progress, silent
from oddsmith._results import text
from oddsmith._results.distribution import Distribution, deferred, finite, weighed
from oddsmith._solvers.budget import Budget, FloatsFail
from oddsmith._solvers.chance.flow import Flow
from oddsmith._solvers.chance.network import Mask, Network
from oddsmith._solvers.chance.outcomes import Outcomes
from oddsmith._solvers.chance.unbounded import Unbounded
from oddsmith._solvers.components import offsets_of

METHOD = "the general engine"

T = TypeVar("T")


def distribution(graph: Graph, *, exact: bool, limits: Limits, progress: Progress) -> Distribution:
    """The probability of each outcome, among the plays that `given` keeps.

    Raises `ClocksInTheWay` if the graph has both clocks and a tally without a bound.
    """
    network = Network(graph)
    if (trapped := network.trapped()).any():
        raise _endless(network, trapped, exact, limits, progress)
    if network.unbounded and graph.clocks is not None:
        raise ClocksInTheWay
    budgets = {each: Budget(exact=each, limits=limits, progress=progress) for each in (True, False)}

    def attempt(work: Callable[[bool], T]) -> T:
        """`work` in the arithmetic asked for, or exactly where floats cannot be trusted."""
        if exact:
            return work(True)
        try:
            return work(False)
        except FloatsFail:
            pass
        budgets[True].floats_failed = True
        return work(True)

    if not network.unbounded:
        outcomes = Outcomes(network, graph.endings)
        weights = attempt(lambda exactly: _weights(network, outcomes, budgets[exactly]))
        return finite(weights, exact=exact, method=METHOD)

    game = cache(lambda exactly: Unbounded(network, budgets[exactly], exact=exact))

    def listing() -> Distribution:
        return weighed(attempt(lambda exactly: game(exactly).listing()), method=METHOD)

    if not game(exact).has_formulas:
        return listing()
    mean = attempt(lambda exactly: game(exactly).mean())
    for budget in budgets.values():  # The caller's display is gone before the rest is asked for.
        budget.progress = silent
    return deferred(
        listing,
        exact=exact,
        method=METHOD,
        mean=lambda: mean,
        variance=lambda: attempt(lambda exactly: game(exactly).variance()),
    )


def _weights(network: Network, outcomes: Outcomes, budget: Budget) -> dict[object, int | float]:
    ended = Flow(network, budget).finish()
    if ended.exact and ended.denominator.bit_length() > budget.max_bits:
        ended = ended.reduced()
        budget.check_bits(ended.denominator.bit_length())
    weights = outcomes.weigh(ended, budget)
    outcomes.check(weights, budget)
    return weights


def _endless(
    network: Network, trapped: Mask, exact: bool, limits: Limits, progress: Progress
) -> GameError:
    graph, free = network.graph, ~trapped[network.source]
    inside = np.flatnonzero(trapped).tolist()
    stopped = replace(
        graph,
        offsets=offsets_of(graph.size, network.source[free]).astype(np.int64),
        target=graph.target[free],
        weight=graph.weight[free],
        step=graph.step[free],
        endings=dict.fromkeys(graph.endings, Constant(False))
        | dict.fromkeys(inside, Constant(True)),
    )
    try:
        chance = distribution(stopped, exact=exact, limits=limits, progress=progress).get(True)
    except LimitError:
        chance = None
    how_often = f"probability {text.figure(chance)}" if chance else "a probability above 0"
    return GameError(
        f"With {how_often}, play goes on for ever: it never ends once it reaches "
        f"{graph.describe(inside[0])}. Give that loop a way out."
    )
