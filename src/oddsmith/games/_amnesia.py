"""Selective Amnesia, Project Euler problem 298."""

import math
from collections.abc import Sequence
from fractions import Fraction

from oddsmith import Chance, GameError, symbols
from oddsmith._rules.builtin import Builtin, Params
from oddsmith.games._checks import integer, one_of, whole
from oddsmith.games._kernels import amnesia_kernel
from oddsmith.games._policies import POLICIES, Held


def _check(params: Params) -> None:
    whole(params, "numbers", 1)
    whole(params, "memory", 1)
    whole(params, "turns", 0)
    one_of(params, "larry", POLICIES)
    one_of(params, "robin", POLICIES)
    one_of(params, "result", ("gap", "lead", "scores"))
    if params["weights"] is not None:
        _check_weights(params["weights"], integer(params, "numbers"))


def _check_weights(weights: object, numbers: int) -> None:
    if not isinstance(weights, list | tuple | range):
        raise GameError(
            f"weights must be a list with a weight for each number, such as [3,2,1], "
            f"not {weights!r}."
        )
    if len(weights) != numbers:
        raise GameError(
            f"weights has a length of {len(weights):,}, but numbers is {numbers:,}. "
            "Give one weight for each number, or change numbers."
        )
    for number, weight in enumerate(weights, 1):
        real = isinstance(weight, int | float | Fraction) and not isinstance(weight, bool)
        if not real or not 0 <= weight < math.inf:
            raise GameError(
                f"The weight of number {number} must be a finite int, float or Fraction of 0 or "
                f"more, not {weight!r}."
            )
    if not any(weights):
        raise GameError("All the weights are 0, so no number can be called. Raise at least one.")


@Builtin(check=_check, kernel=amnesia_kernel)
def amnesia(
    rng: Chance,
    numbers: int = 10,
    memory: int = 5,
    turns: int = 50,
    larry: str = "lru",
    robin: str = "fifo",
    result: str = "gap",
    weights: Sequence[float | Fraction] | None = None,
) -> int | tuple[int, int]:
    """Selective Amnesia: two players who forget differently score for each number they still hold.

    Each turn a number is called at random. A player who holds it scores a point, and one who does
    not learns it, first forgetting another if memory is full.

    numbers: how many numbers can be called.
    memory: how many numbers a player can hold.
    turns: how many calls are made.
    larry: what Larry forgets: lru, fifo, mru, lifo, random, clock or sieve.
    robin: what Robin forgets, from the same policies.
    result: gap (between the scores), lead (Larry's less Robin's) or scores (both).
    weights: how popular each number is, such as [3,2,1]; None for equally.
    """
    pool = symbols(numbers) if weights is None else range(1, numbers + 1)
    larry_hears, robin_hears = POLICIES[larry], POLICIES[robin]
    larry_holds: Held = []
    robin_holds: Held = []
    larry_score, robin_score = 0, 0
    for _ in range(turns):
        called = rng.choice(pool) if weights is None else rng.choices(pool, weights)[0]
        if larry_hears(larry_holds, called, memory, rng):
            larry_score += 1
        if robin_hears(robin_holds, called, memory, rng):
            robin_score += 1
    if result == "scores":
        return larry_score, robin_score
    return abs(larry_score - robin_score) if result == "gap" else larry_score - robin_score
