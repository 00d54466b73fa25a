"""Memory Match for two players who forget nothing, as Zwick and Paterson studied it."""

from fractions import Fraction
from typing import TYPE_CHECKING

from oddsmith import Chance
from oddsmith._rules.builtin import Builtin, Goal, Params
from oddsmith.games._checks import integer, one_of, whole

if TYPE_CHECKING:
    from oddsmith._results.solution import Solution


def _check(params: Params) -> None:
    whole(params, "pairs", 1)
    one_of(params, "result", ("lead", "win"))


def _solve(params: Params, goal: Goal, exact: bool) -> "Solution":
    from oddsmith.games._duel_table import solution

    return solution(integer(params, "pairs"), params["result"] == "win", goal, exact)


@Builtin(check=_check, goal="max", solve=_solve)
def memory_duel(rng: Chance, pairs: int = 10, result: str = "lead") -> int | Fraction:
    """Memory Match for two who forget nothing: a match scores and keeps the turn.

    The mover picks how many unseen cards to risk. 0 turns two known cards, which passes, and two
    passes in a row end the game. 1 turns an unseen card, then its partner if that is known, or
    else a known card. 2 turns another unseen card instead. A known pair is taken at once.

    The mover sees (pairs left, known singles, whether the last move was a pass), followed by the
    mover's lead when playing to win.

    pairs: how many pairs are dealt.
    result: lead (the first player's pairs less the second's) or win (1, 1/2 for a draw, or 0).
    """
    singles, player, passed = 0, 0, False
    lead, margin = 0, 0  # The lead is tracked again as `margin` only when the players heed it.
    while pairs:
        sees: tuple[int, ...] = (pairs, singles, passed)
        if result == "win":
            sees = (*sees, -margin if player else margin)
        move = rng.decide(range(max(2 - singles, 0), 3), sees=sees, player=player)
        if move == 0 and passed:
            break
        passed, strangers = move == 0, 2 * (pairs - singles)
        if passed:
            player = 1 - player
            continue
        if rng.choices(("old", "new"), (singles, strangers))[0] == "old":
            singles -= 1
        else:
            weights = (1, singles, strangers - 2)
            second = rng.choices(("mate", "old", "new"), weights)[0] if move == 2 else "known"
            if second != "mate":
                player = 1 - player  # After "old", it is the opponent who takes the pair.
            if second in ("known", "new"):
                singles += move
                continue
        pairs -= 1
        lead += -1 if player else 1
        if result == "win":
            margin += -1 if player else 1
    if result == "lead":
        return lead
    return int(margin > 0) if margin else Fraction(1, 2)
