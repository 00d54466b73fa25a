"""`cards`: shuffle, deal, and count the positions that show one kind twice.

Without pooling only one deck is shuffled and the other lies in order. Shuffling both would
merely reorder the positions.
"""

import numpy as np
from numpy.typing import NDArray

from oddsmith._rules.builtin import Params
from oddsmith.games._checks import integer
from oddsmith.games._kernels.compiler import inlined
from oddsmith.games._kernels.generator import Single, below, one_below
from oddsmith.games._kernels.kernel import Kernel, Space
from oddsmith.games._kernels.lanes import Lanes, Rows, lanes_of, load, store

MOST_IN_LANES = 255
"""Cards, which are bytes there, as is the count of matches."""
MOST_CARDS = 1 << 24


def build(params: Params) -> Kernel | None:
    kinds, copies, pooled = integer(params, "kinds"), integer(params, "copies"), params["pooled"]
    alike = 2 * copies if pooled else copies
    size = kinds * alike
    if size > MOST_CARDS:
        return None
    outcome = _no_match if params["result"] == "win" else int
    if size <= MOST_IN_LANES:
        arguments = (Space(size, np.uint8), alike, pooled)
        cost = 1 + size / 8 + size**2 / 250
        return Kernel("cards", _play_in_lanes, arguments, outcome, cost)
    singly = (Space(size, np.uint32), alike, pooled)
    return Kernel("cards", _play_singly, singly, outcome, 4 * size, in_lanes=False)


def _no_match(matches: int) -> bool:
    return matches == 0


def _play_in_lanes(state: Rows, results: Rows, deck: Rows, alike: int, pooled: bool) -> None:
    # Cards 0 to alike - 1 are of the first kind, and so on.
    for row in range(len(results)):
        _shuffle(state, deck)
        matches = lanes_of(0, np.uint8)
        if pooled:
            for at in range(0, len(deck), 2):
                matches += _kind(load(deck, at), alike) == _kind(load(deck, at + 1), alike)
        else:
            for first in range(0, len(deck), alike):
                for at in range(first, first + alike):
                    matches += load(deck, at) - first < alike
        store(results, row, matches)


@inlined
def _shuffle(state: Rows, deck: Rows) -> None:
    """Fill each column with a uniformly random order of 0, 1, 2, ...

    Each new card takes a random rank among those so far, and the ones at or above it move up.
    That is quadratic, but unlike swapping it never asks the lanes for different rows.
    """
    for count in range(len(deck)):
        new = lanes_of(below(state, count + 1), np.uint8)
        for at in range(count):
            card = load(deck, at)
            store(deck, at, card + (card >= new))
        store(deck, count, new)


@inlined
def _kind(card: Lanes, alike: int) -> Lanes:
    """`card // alike` for an `alike` of 2 or more. Processors cannot divide lanes."""
    return lanes_of(card, np.uint32) * np.uint16(0xFFFF // alike + 1) >> 16


def _play_singly(
    state: Single, results: NDArray[np.uint32], deck: NDArray[np.uint32], alike: int, pooled: bool
) -> None:
    size = len(deck)
    for play in range(len(results)):
        # Fisher and Yates's shuffle, inside out.
        for kind in range(size // alike):
            for count in range(kind * alike, (kind + 1) * alike):
                at = one_below(state, count + 1)
                deck[count] = deck[at]
                deck[at] = kind
        matches = 0
        if pooled:
            for at in range(size // 2):
                matches += deck[2 * at] == deck[2 * at + 1]
        else:
            for kind in range(size // alike):
                for at in range(kind * alike, (kind + 1) * alike):
                    matches += deck[at] == kind
        results[play] = matches
