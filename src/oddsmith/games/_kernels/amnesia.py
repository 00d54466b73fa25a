"""`amnesia`: call numbers, and keep each player's memory as a list of the numbers themselves."""

import functools
from collections.abc import Hashable, Sequence
from fractions import Fraction
from itertools import accumulate
from typing import cast

import numpy as np
from numpy.typing import NDArray

from oddsmith._rules.builtin import Params
from oddsmith.games._checks import integer
from oddsmith.games._kernels.compiler import inlined
from oddsmith.games._kernels.generator import below, wide_bits
from oddsmith.games._kernels.kernel import Kernel, Space
from oddsmith.games._kernels.lanes import Lanes, Rows, lanes_of, load, store
from oddsmith.games._kernels.lists import clear
from oddsmith.games._kernels.policies import PASSES, POLICIES, hear

MOST_NUMBERS = 0xFFFE
MOST_WORK = 10**9
"""Turns times the rows passed over in each: a second or two that Ctrl-C cannot interrupt."""

_STRETCH = 0xFF
"""Turns that are scored in bytes, which is quicker, before being added to the 32-bit result."""

Shares = NDArray[np.uint64]
"""Running totals of the weights, scaled to end at 2**63. Empty when there are no weights."""


def build(params: Params) -> Kernel | None:
    numbers, turns = integer(params, "numbers"), integer(params, "turns")
    # Places beyond one for each number, or for each turn, would stay empty.
    memory = min(integer(params, "memory"), numbers, max(turns, 1))
    names = (str(params["larry"]), str(params["robin"]))
    if numbers > MOST_NUMBERS or not set(names) <= set(POLICIES):
        return None
    shares = _shares(cast(Sequence[float], params["weights"] or ()))
    # A result is Larry's score times `scale`, plus Robin's misses.
    scale = turns + 1 if params["result"] == "scores" else 1
    if turns * scale + turns >= 2**32:
        return None
    work = turns * (6 + sum(PASSES[name] for name in names) * memory + 6 * len(shares))
    if work > MOST_WORK:
        return None
    space = Space(memory, np.uint8 if numbers < 0xFF else np.uint16)
    policies = tuple(POLICIES.index(name) for name in names)
    arguments = (space, space, space, space, *policies, numbers, shares, turns, scale)
    outcome = functools.partial(_outcome, str(params["result"]), turns)
    return Kernel("amnesia", _play, arguments, outcome, 1 + work / 60)


def _shares(weights: Sequence[float | Fraction]) -> Shares:
    # Going through floats bounds the denominators, and is as fine as `random.choices` is.
    largest = Fraction(max(weights, default=1))
    totals = list(accumulate(Fraction(float(Fraction(weight) / largest)) for weight in weights))
    return np.array([int(total / totals[-1] * 2**63) for total in totals], np.uint64)


def _outcome(result: str, turns: int, code: int) -> Hashable:
    if result == "scores":
        larry, misses = divmod(code, turns + 1)
        return larry, turns - misses
    return code - turns if result == "lead" else abs(code - turns)


def _play(
    state: Rows,
    results: Rows,
    larry: Rows,
    larry_marks: Rows,
    robin: Rows,
    robin_marks: Rows,
    larry_policy: int,
    robin_policy: int,
    numbers: int,
    shares: Shares,
    turns: int,
    scale: int,
) -> None:
    for row in range(len(results)):
        for rows in (larry, larry_marks, robin, robin_marks):
            clear(rows)
        larry_hand = robin_hand = lanes_of(len(larry), larry.dtype)
        store(results, row, turns)
        for start in range(0, turns, _STRETCH):
            larry_score = robin_score = lanes_of(0, np.uint8)
            for _ in range(min(_STRETCH, turns - start)):
                called = lanes_of(_call(state, numbers, shares), larry.dtype)
                new, larry_hand = hear(state, larry_policy, larry, larry_marks, larry_hand, called)
                larry_score += new == 0
                new, robin_hand = hear(state, robin_policy, robin, robin_marks, robin_hand, called)
                robin_score += new == 0
            gained = lanes_of(larry_score, np.uint32) * scale - robin_score
            store(results, row, load(results, row) + gained)


@inlined
def _call(state: Rows, numbers: int, shares: Shares) -> Lanes:
    """A number from 1 to `numbers` in each lane."""
    if len(shares) == 0:
        return below(state, numbers) + 1
    drawn = wide_bits(state) >> 1
    called = lanes_of(1, np.uint16)
    for number in range(numbers - 1):
        called += drawn >= shares[number]
    return called
