"""The shortcuts of `memory`: which one fits the parameters, and how far each goes."""

import math
from fractions import Fraction

from oddsmith._limits import Limits, silent
from oddsmith._results.distribution import Distribution, deferred, finite, truncated
from oddsmith._results.numbers import fraction
from oddsmith._rules.builtin import Params
from oddsmith.games import _memory_blind as blind
from oddsmith.games import _memory_perfect as perfect
from oddsmith.games._checks import integer, within
from oddsmith.games._memory_chain import Chain

# The most pairs, exactly (True) and in floats (False).
MAX_PERFECT_MEAN = {True: 2_000, False: 20_000}
MAX_PERFECT_LISTING = {True: 1_000, False: 10_000}
MAX_BLIND_LISTING = 2_500
MAX_LIMITED_PAIRS = 300
MAX_LIMITED_POSITIONS = 20_000

_FLOATS = "Use floats (--float, or exact=False), or simulate it."
_SIMULATE = "Simulate it instead."


def shortcut(params: Params, exact: bool) -> Distribution:
    """The distribution of `memory`. Its mean never waits for the list of outcomes."""
    pairs, lucky = integer(params, "pairs"), params["result"] == "lucky"
    recall = None if params["recall"] is None else integer(params, "recall")
    # At most pairs - 1 singles are known before a miss, which adds two cards.
    if recall is None or recall > pairs or pairs == 1:
        return _perfect(pairs, lucky, exact)
    if recall == 0:
        return _blind(pairs, lucky, exact)
    return _limited(Chain(pairs, recall, str(params["forget"]), str(params["result"])), exact)


def _perfect(pairs: int, lucky: bool, exact: bool) -> Distribution:
    method = "recurrence for perfect memory"
    how, remedy = ("exactly", _FLOATS) if exact else ("in floats", _SIMULATE)
    within(pairs, MAX_PERFECT_MEAN[exact], "pairs", f"Solving perfect memory {how}", remedy)

    def listing() -> Distribution:
        work = f"Listing every score of perfect memory {how}"
        within(pairs, MAX_PERFECT_LISTING[exact], "pairs", work, remedy)
        weights = perfect.exact_weights if exact else perfect.float_weights
        return finite(weights(pairs, lucky), exact=exact, method=method)

    return deferred(
        listing,
        exact=exact,
        method=method,
        mean=lambda: (perfect.exact_mean if exact else perfect.float_mean)(pairs, lucky),
        variance=(lambda: perfect.exact_variance(pairs, lucky)) if exact else None,
    )


def _blind(pairs: int, lucky: bool, exact: bool) -> Distribution:
    method = "sum of geometric waits"
    if lucky:
        return finite({pairs: 1}, exact=exact, method="every match is lucky without memory")

    def listing() -> Distribution:
        work = "Listing the scores of a player with no memory"
        within(pairs, MAX_BLIND_LISTING, "pairs", work, "Its mean and variance have no limit.")
        listed = blind.exact_chances(pairs) if exact else blind.float_chances(pairs)
        # On a large board, floats leave out the lowest scores as well as the highest.
        low = max(listed) + 1 if listed.get(pairs) else pairs
        return truncated(listed, exact=exact, method=method, low=low, high=math.inf, stride=1)

    return deferred(
        listing,
        exact=exact,
        method=method,
        mean=lambda: Fraction(blind.mean(pairs)),
        variance=lambda: Fraction(blind.variance(pairs)),
    )


def _limited(chain: Chain, exact: bool) -> Distribution:
    size, unit = chain.pairs * (chain.recall + 1), "positions (pairs × (recall + 1))"
    work = "Solving memory with a set recall"
    within(chain.pairs, MAX_LIMITED_PAIRS, "pairs", work, _SIMULATE)
    within(size, MAX_LIMITED_POSITIONS, unit, work, _SIMULATE)

    def listing() -> Distribution:
        from oddsmith._solvers.chance import distribution

        return distribution(
            chain.model(), results=None, describe=str, exact=exact, limits=Limits(), progress=silent
        )

    return deferred(
        listing,
        exact=exact,
        method="recurrence on pairs left and cards remembered",
        mean=lambda: fraction(chain.means()[chain.pairs, 0]),
        variance=lambda: fraction(chain.variance()),
    )
