"""`memory`: turn random cards, remember the last few, and count the moves or the lucky matches.

The table holds the face-down cards that are not remembered. The rules turn a random one of these,
so their order means nothing. A pair in the list can only be the second card of a miss with its
partner, and is taken at once, so each pass of a loop here makes that move too.
"""

import numpy as np
from numpy.typing import NDArray

from oddsmith._rules.builtin import Params
from oddsmith.games._checks import integer
from oddsmith.games._kernels.compiler import inlined
from oddsmith.games._kernels.generator import Single, below, one_below
from oddsmith.games._kernels.kernel import Kernel, Space
from oddsmith.games._kernels.lanes import Lanes, Rows, lanes_of, load, some, store, where
from oddsmith.games._kernels.lists import displace, find, pop, push

MOST_IN_LANES = 48
"""Pairs. Lanes pass over the whole table for each card, so beyond this they gain little."""
MOST_PAIRS = 1 << 20
MOST_MOVES = 10**8
"""On average. It keeps a play short, and its count nowhere near the 32 bits of a result."""

_UNKNOWN = -1
"""The link of a card that is not in the list."""

Cards = NDArray[np.int32]


def build(params: Params) -> Kernel | None:
    pairs, recall = integer(params, "pairs"), params["recall"]
    if pairs > MOST_PAIRS:
        return None
    # The list never holds more than a card of each pair and the partner of one of them.
    recall = pairs + 1 if recall is None else min(integer(params, "recall"), pairs + 1)
    moves = pairs + pairs**2 // (recall + 1)
    if moves > MOST_MOVES:
        return None
    rules = (recall, params["forget"] == "lru", params["result"] == "lucky")
    if pairs <= MOST_IN_LANES:
        arguments = (Space(2 * pairs, np.uint8), Space(recall + 2, np.uint8), *rules)
        cost = 2 + moves * (0.5 + (pairs + recall) / 20)
        return Kernel("memory", _play_in_lanes, arguments, int, cost)
    links = Space(2 * pairs + 1, np.int32)
    singly = (Space(2 * pairs, np.int32), links, links, *rules)
    return Kernel("memory", _play_singly, singly, int, 15 * moves, in_lanes=False)


def _play_in_lanes(
    state: Rows, results: Rows, table: Rows, held: Rows, recall: int, lru: bool, lucky_only: bool
) -> None:
    """Cards are their faces, from 1. `held` is newest first, with two places beyond `recall`."""
    for row in range(len(results)):
        # The last play left both lists empty.
        for at in range(len(table)):
            store(table, at, at // 2 + 1)
        hidden = lanes_of(len(table), np.uint8)
        moves = lanes_of(0, np.uint32)
        lucky = lanes_of(0, np.uint8)
        while some(hidden != 0):
            playing = hidden != 0
            first = _turn(state, table, hidden, playing)
            hidden -= playing
            partner = _only(playing, find(held, first))
            pop(held, partner)

            guessing = playing & (partner == 0)
            second = _turn(state, table, hidden, guessing)
            hidden -= guessing
            lucky += guessing & (first == second)
            missed = guessing & (first != second)

            push(held, first, missed)
            if lru:
                displace(held, second, _only(missed, find(held, second)))
            push(held, second, missed)
            for at in range(recall, len(held)):
                forgotten = load(held, at)
                if some(forgotten != 0):
                    push(table, forgotten, forgotten != 0)
                    hidden += forgotten != 0
                    store(held, at, 0)

            # The second card is at the front, so a later place is its partner's.
            partner = _only(missed, find(held, second))
            paired = partner > 1
            pop(held, _only(paired, partner))
            pop(held, _only(paired, 1))
            moves += lanes_of(playing, np.uint8) + paired
        store(results, row, lanes_of(lucky, np.uint32) if lucky_only else moves)


@inlined
def _only(mask: Lanes, place: Lanes) -> Lanes:
    """`place` where the mask holds, and nowhere in the other lanes."""
    return where(mask, lanes_of(place, np.uint8), 0)


@inlined
def _turn(state: Rows, table: Rows, hidden: Lanes, turning: Lanes) -> Lanes:
    """Take a random card off the table in the lanes that are turning one."""
    drawn = below(state, lanes_of(where(turning, hidden, 1), np.uint16))
    return pop(table, _only(turning, drawn + 1))


def _play_singly(
    state: Single,
    results: NDArray[np.uint32],
    table: Cards,
    older: Cards,
    newer: Cards,
    recall: int,
    lru: bool,
    lucky_only: bool,
) -> None:
    """Card c's partner is c ^ 1. The list is a ring of links through one spare card."""
    ends = len(table)
    newer[:] = _UNKNOWN
    older[ends] = newer[ends] = ends
    for play in range(len(results)):
        for card in range(len(table)):
            table[card] = card
        hidden = len(table)
        held = moves = lucky = 0
        while hidden:
            moves += 1
            first = _turn_one(state, table, hidden)
            hidden -= 1
            if newer[first ^ 1] != _UNKNOWN:
                _unlink(older, newer, first ^ 1)
                held -= 1
                continue
            second = _turn_one(state, table, hidden)
            hidden -= 1
            if second == first ^ 1:
                lucky += 1
                continue
            partner = second ^ 1
            _append(older, newer, first)
            if lru and newer[partner] != _UNKNOWN:
                _unlink(older, newer, partner)
                _append(older, newer, partner)
            _append(older, newer, second)
            held += 2
            while held > recall:
                table[hidden] = newer[ends]
                _unlink(older, newer, table[hidden])
                hidden += 1
                held -= 1
            if newer[partner] != _UNKNOWN:
                _unlink(older, newer, partner)
                _unlink(older, newer, second)
                held -= 2
                moves += 1
        results[play] = lucky if lucky_only else moves


@inlined
def _turn_one(state: Single, table: Cards, hidden: int) -> int:
    at = one_below(state, hidden)
    card: int = table[at]
    table[at] = table[hidden - 1]
    return card


@inlined
def _append(older: Cards, newer: Cards, card: int) -> None:
    ends = len(newer) - 1
    newest = older[ends]
    older[card], newer[card] = newest, ends
    newer[newest] = older[ends] = card


@inlined
def _unlink(older: Cards, newer: Cards, card: int) -> None:
    before, after = older[card], newer[card]
    newer[before], older[after] = after, before
    newer[card] = _UNKNOWN
