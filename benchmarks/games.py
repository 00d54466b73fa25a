"""The built-in games at sizes too slow for the tests, each against a time budget."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from benchmarks.harness import Row, agree, apart, show
from benchmarks.verbs import odds, solve
from oddsmith.games import amnesia, cards, memory, memory_duel

BUDGET = 10.0


def _mean(game: Callable[..., Any], params: dict[str, Any], exact: bool = True) -> float:
    return float(odds(game, params, exact=exact).mean())


def _listed(game: Callable[..., Any], params: dict[str, Any], exact: bool = True) -> float:
    """The mean as added up from the outcomes, so that they must all be listed."""
    chances = odds(game, params, exact=exact)
    return math.fsum(outcome * float(chance) for outcome, chance in chances.items())


def _lowest(game: Callable[..., Any], params: dict[str, Any]) -> float:
    """The decimal logarithm of the odds against the lowest score."""
    chances = odds(game, params)
    return math.log10(chances[min(chances)].denominator)


def _worst(game: Callable[..., Any], params: dict[str, Any]) -> int:
    return max(odds(game, params))


def _replayed(game: Callable[..., Any], params: dict[str, Any]) -> float:
    """The value less the mean of best play, which is found forwards instead of backwards."""
    solution = solve(game, params)
    return float(solution.value - solution.distribution.mean())


def _perfect(pairs: int) -> float:
    """Velleman and Warrington's limit of the mean moves."""
    return (3 - 2 * math.log(2)) * pairs + 7 / 8 - 2 * math.log(2)


# The work, how to do it, its answer, and the relative error allowed in that.
CASES = [
    ("cards, 10,000 kinds, exact", (_mean, cards, {"kinds": 10_000}), 1 / math.e, 1e-14),
    (
        "cards, 10,000 kinds, 4 copies, pooled, exact",
        (_mean, cards, {"kinds": 10_000, "copies": 4, "pooled": True}),
        math.exp(-3.5),
        1e-4,
    ),
    (
        "cards, 500 kinds, 4 copies, every number of matches, exact",
        (_listed, cards, {"kinds": 500, "copies": 4, "result": "matches"}),
        4,
        1e-14,
    ),
    (
        "Perfect memory, 300 pairs, whole distribution, exact",
        (_listed, memory, {"pairs": 300}),
        _perfect(300),
        1e-6,
    ),
    (
        "Perfect memory, 2,000 pairs, whole distribution, floats",
        (_listed, memory, {"pairs": 2000}, False),
        _perfect(2000),
        1e-7,
    ),
    (
        "Perfect memory, 1,000 pairs, exact mean",
        (_mean, memory, {"pairs": 1000}),
        1613.194305,
        1e-9,
    ),
    (
        "No memory, 300 pairs, lowest scores, exact",
        (_lowest, memory, {"pairs": 300, "recall": 0}),
        math.log10(math.prod(range(1, 600, 2))),
        1e-14,
    ),
    (
        "No memory, 2,000 pairs, whole distribution, floats",
        (_listed, memory, {"pairs": 2000, "recall": 0}, False),
        2000**2,
        1e-11,
    ),
    (
        "Duel for the lead, 200 pairs, value and distribution, exact",
        (_replayed, memory_duel, {"pairs": 200}),
        0,
        0,
    ),
    (
        "Duel for the win, 30 pairs, value and distribution, exact",
        (_replayed, memory_duel, {"pairs": 30, "result": "win"}),
        0,
        0,
    ),
]


def rows() -> Iterator[Row]:
    for work, call, answer, tolerance in CASES:
        timing = apart(*call, warm=False)
        agree(timing.answer, answer, tolerance)
        yield Row(work, timing.seconds, "budget", BUDGET, least=1, peak=timing.peak)
    timing = apart(_worst, memory, {"pairs": 1000}, repeats=1, warm=False)
    agree(timing.answer, 1999, 0)
    work = "Perfect memory, 1,000 pairs, whole distribution, exact"
    yield Row(work, timing.seconds, peak=timing.peak)
    timing = apart(_mean, amnesia, {"numbers": 14, "memory": 7}, repeats=1, warm=False)
    agree(timing.answer, 1.731945603129, 1e-12)
    yield Row("Built-in amnesia 14, 7, 50, exact", timing.seconds, peak=timing.peak)


if __name__ == "__main__":
    show(rows())
