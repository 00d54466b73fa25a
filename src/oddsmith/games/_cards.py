"""The two-deck game, from Zach Wissner-Gross's The Fiddler of 19 April 2024."""

from typing import TYPE_CHECKING

from oddsmith import Chance, symbols
from oddsmith._rules.builtin import Builtin, Params
from oddsmith.games._checks import flag, integer, one_of, whole
from oddsmith.games._kernels import cards_kernel

if TYPE_CHECKING:
    from oddsmith._results.distribution import Distribution


def _check(params: Params) -> None:
    whole(params, "kinds", 1)
    whole(params, "copies", 1)
    flag(params, "pooled")
    one_of(params, "result", ("win", "matches"))


def _odds(params: Params, exact: bool) -> "Distribution":
    from oddsmith.games._cards_odds import matches, win

    formula = win if params["result"] == "win" else matches
    return formula(
        integer(params, "kinds"), integer(params, "copies"), bool(params["pooled"]), exact
    )


@Builtin(check=_check, odds=_odds, kernel=cards_kernel)
def cards(
    rng: Chance, kinds: int = 52, copies: int = 1, pooled: bool = False, result: str = "win"
) -> int:
    """Two shuffled decks are turned over in step, and win if they never show the same kind.

    kinds: how many kinds of card there are.
    copies: how many cards of each kind a deck holds.
    pooled: whether the decks are first shuffled together and dealt out again.
    result: win (True or False) or matches (how often the kinds coincide).
    """
    faces = symbols(kinds)
    if pooled:
        mine = yours = rng.deck(faces, copies=2 * copies)
    else:
        mine, yours = rng.deck(faces, copies=copies), rng.deck(faces, copies=copies)
    matches = 0
    while mine:
        if mine.draw() == yours.draw():
            if result == "win":
                return False
            matches += 1
    return True if result == "win" else matches
