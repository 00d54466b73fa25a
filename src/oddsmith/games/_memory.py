"""Solo Memory Match, also called Concentration or Pelmanism, with a memory of any size."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

from oddsmith import Chance, symbols
from oddsmith._rules.builtin import Builtin, Params
from oddsmith.games._checks import one_of, whole
from oddsmith.games._kernels import memory_kernel

if TYPE_CHECKING:
    from oddsmith._results.distribution import Distribution


def _check(params: Params) -> None:
    whole(params, "pairs", 1)
    whole(params, "recall", 0, or_none="no limit")
    one_of(params, "forget", ("lru", "fifo"))
    one_of(params, "result", ("moves", "lucky"))


def _odds(params: Params, exact: bool) -> "Distribution":
    from oddsmith.games._memory_odds import shortcut

    return shortcut(params, exact)


@Builtin(check=_check, odds=_odds, kernel=memory_kernel)
def memory(
    rng: Chance,
    pairs: int = 10,
    recall: int | None = None,
    forget: str = "lru",
    result: str = "moves",
) -> int:
    """Memory Match alone: the moves needed to clear the board, with a memory of any size.

    A move turns two cards, and a matching pair is removed. The player takes any pair that is
    remembered, and otherwise turns cards that are not.

    pairs: how many pairs are dealt.
    recall: how many cards the player can remember; 0 for none, None for all.
    forget: lru (seeing a card's partner refreshes it) or fifo (it does not).
    result: moves, or lucky (the pairs matched by two blind flips).
    """
    unknown = rng.deck(symbols(pairs), copies=2)
    held: list[Hashable] = []
    moves, lucky = 0, 0
    while unknown or held:
        moves += 1
        if held and held.count(held[-1]) == 2:  # Only the newest card can have made a pair.
            held.remove(held.pop())
            continue
        first = unknown.draw()
        if first in held:
            held.remove(first)
            continue
        second = unknown.draw()
        if second == first:
            lucky += 1
            continue
        held.append(first)
        if forget == "lru" and second in held:
            held.remove(second)
            held.append(second)
        held.append(second)
        while recall is not None and len(held) > recall:
            unknown.add(held.pop(0))
    return moves if result == "moves" else lucky
