"""The distribution of a game in which nobody decides."""

import math
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import TypeVar

import numpy as np

from oddsmith._errors import GameError, InexactError, LimitError
from oddsmith._limits import MAX_DIGITS, Limits, Progress, displayed, silent
from oddsmith._model.model import Describe, Model
from oddsmith._model.terminals import Constant, Results, Shape
from oddsmith._results import text
from oddsmith._results.distribution import Distribution, deferred, weighed
from oddsmith._results.moments import cancels
from oddsmith._results.numbers import Number, Weight
from oddsmith._results.weights import Weights
from oddsmith._solvers.budget import FEW_EDGES, Budget, FloatsFail
from oddsmith._solvers.chance.flow import Flow
from oddsmith._solvers.chance.frontier import bounded, count_moments, is_truncated, with_rests
from oddsmith._solvers.chance.network import Network
from oddsmith._solvers.chance.outcomes import Outcomes
from oddsmith._solvers.chance.unbounded import Unbounded, formulas, shapes_from_start
from oddsmith._solvers.components import Mask, offsets_of

METHOD = "the general engine"
LONG_LOOP, LONG_PLAY = 2_000, 600
"""The moments, or the moves without clocks, from which a mean is found before the listing."""
SECONDS_IN_FRACTIONS, _SHORT = 2.0, 10_000
"""The processor time and the digits that fractions get, in a model that was explored in part."""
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
    if model.field is not None:
        from oddsmith._solvers.chance.symbolic import in_formulas

        in_numbers = partial(
            distribution, results=None, describe=str, exact=True, limits=limits, progress=displayed
        )
        budget = Budget(exact=True, limits=limits, progress=progress, symbolic=True)
        return in_formulas(model, results, describe, budget, METHOD, in_numbers)
    network = Network(bounded(model, results, exact=exact))
    solver = _Solver(exact, limits, progress, truncated=is_truncated(network.model))
    if (bottom := network.in_bottom_component()).any():
        raise _endless(network, bottom, describe, solver.budgets[exact])
    found = solver.mean_first(network, results) if _is_long(network) else None
    found = solver.solved(network, results) if found is None else found
    for budget in solver.budgets.values():
        budget.progress = displayed
    return found


def _is_long(network: Network) -> bool:
    """Whether a tally may take so many values that its mean costs far less than listing them."""
    if len(network.tallies) != 1 or not network.reward.any():
        return False
    if network.model.clocks is not None:
        moments, span = count_moments(network.model), int(abs(network.reward).max())
        return moments * min(10, 1 + span * network.size // 100) >= LONG_LOOP
    return not network.unbounded and network.level.max() >= LONG_PLAY


class _Solver:
    def __init__(self, exact: bool, limits: Limits, progress: Progress, *, truncated: bool) -> None:
        self._exact, self._limits = exact, limits
        self._may_round = exact and truncated and limits.max_digits == MAX_DIGITS
        """Whether floats may find the bounds, if fractions prove slow."""
        self._rounds = False
        self.budgets = {e: Budget(exact=e, limits=limits, progress=progress) for e in (True, False)}

    def solved(self, network: Network, results: Results | None) -> Distribution:
        model = network.model
        if not network.unbounded:
            outcomes = Outcomes(network, model.terminals, results)
            return self._listed(
                model,
                lambda b: with_rests(_weights(network, outcomes, b), (), exact=self._is_exact(b)),
            )
        if model.clocks is not None:
            from oddsmith._solvers.chance.unroll import unrolled

            network = Network(model := unrolled(model, str, self.budgets[self._exact])[0])
        game = self._game(network, shapes_from_start(network, results), results)

        def listing() -> Distribution:
            return self._listed(model, lambda budget: game(budget).listing())

        direct = game(self.budgets[self._exact]).formulas
        return self._deferred(listing, game) if direct else listing()

    def mean_first(self, network: Network, results: Results | None) -> Distribution | None:
        """The mean by itself, with the rest put off until it is needed; None if that cannot be."""
        model, shapes = network.model, shapes_from_start(network, results)
        if (terminals := formulas(network, shapes)) is None:
            return None

        def listing() -> Distribution:
            return self.solved(Network(replace(model, terminals=terminals)), None)

        game = self._game(network, shapes, None)
        if model.clocks is None:
            return self._deferred(listing, game)
        from oddsmith._solvers.chance.loop_means import LoopMeans, OutOfReach

        def by_loops(budget: Budget) -> Number | InexactError:
            return game(budget).mean(LoopMeans(model, network.tallies[0], budget))

        try:
            mean = self._attempt(by_loops) if self._exact else by_loops(self.budgets[False])
        except (OutOfReach, FloatsFail):
            return None
        return deferred(listing, exact=self._exact, method=METHOD, mean=lambda: _settled(mean))

    def _game(
        self, network: Network, shapes: dict[int, Shape | None], results: Results | None
    ) -> Callable[[Budget], Unbounded]:
        return cache(lambda b: Unbounded(network, shapes, results, b, exact=self._is_exact(b)))

    def _is_exact(self, budget: Budget) -> bool:
        return self._exact and budget.exact

    def _deferred(
        self, listing: Callable[[], Distribution], game: Callable[[Budget], Unbounded]
    ) -> Distribution:
        mean = self._attempt(lambda budget: game(budget).mean())
        return deferred(
            listing,
            exact=self._exact,
            method=METHOD,
            mean=lambda: _settled(mean),
            variance=lambda: _settled(self._attempt(lambda budget: game(budget).variance())),
        )

    def _attempt(self, work: Callable[[Budget], T]) -> T:
        """`work` in the arithmetic asked for, or exactly where floats cannot be trusted.

        Floats stand in for fractions only to give bounds, which an answer would be anyway.
        """
        if not self._exact:
            with suppress(FloatsFail):
                return work(self.budgets[False])
            self.budgets[True].floats_failed = True
        elif self._may_round:
            with suppress(LimitError), self.budgets[True].briefly(SECONDS_IN_FRACTIONS, _SHORT):
                if not self._rounds:
                    return work(self.budgets[True])
            with suppress(FloatsFail):
                found = work(self.budgets[False])
                if isinstance(found, InexactError) or (
                    isinstance(found, Weights) and found.stands_in
                ):
                    self._rounds = True
                    return found
        return work(self.budgets[True])

    def _listed(self, model: Model, work: Callable[[Budget], Weights]) -> Distribution:
        weights, limits = self._attempt(work), self._limits
        # A mean that floats lose is refused when it is asked for, unless fractions are cheap.
        if (
            not self._exact
            and not weights.whole
            and len(model.target) <= FEW_EDGES
            and cancels(weights)
        ):
            short = replace(limits, max_digits=min(limits.max_digits, _FEW_DIGITS))
            with suppress(LimitError):
                weights = work(Budget(exact=True, limits=short, progress=silent))
        return weighed(weights, method=METHOD)


def _settled(figure: Number | InexactError) -> Number:
    if isinstance(figure, InexactError):
        raise figure
    return figure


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
    if chance and is_truncated(model):
        how_often = f"a probability that is {text.between(chance, math.inf)}"
    return GameError(
        f"With {how_often}, play goes on for ever: it never ends once it reaches "
        f"{describe(inside[0])}. Give that loop a way out."
    )
