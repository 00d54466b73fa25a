"""The computer's side of a duel. It is given the flips so far, and never the board."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from random import Random
from typing import Literal

from oddsmith import Solution, solve
from oddsmith._frozen import frozen
from oddsmith._web.table import Flip
from oddsmith.games import memory_duel

Memory = Literal["small", "medium", "perfect"]
RECALL: dict[Memory, int | None] = {"small": 2, "medium": 5, "perfect": None}

# The options of `memory_duel`, which count the unseen cards that a move is willing to turn.
PASS, ONE_NEW, TWO_NEW = 0, 1, 2


@frozen
class Advice:
    """The best option, and what the next best would lose."""

    option: int
    pairs_left: int
    known: int
    win_cost: Fraction
    """In the chance of winning, a draw counting as half."""
    lead_cost: Fraction
    """In pairs of lead, on average."""


def play_move(
    memory: Memory, pairs: int, history: Sequence[Flip], turn: Callable[[int], str], rng: Random
) -> None:
    """Make one move, by calling `turn(position)` twice. Each call shows a face."""
    known = remembered(history, RECALL[memory])
    taken = {flip.position for move in _moves(history) if _matched(move) for flip in move}
    unknown = [at for at in range(2 * pairs) if at not in taken and at not in known]
    rng.shuffle(unknown)

    place_of: dict[str, int] = {}
    for position, face in known.items():
        if face in place_of:
            turn(place_of[face])
            turn(position)
            return
        place_of[face] = position

    option = advise(pairs, history).option if memory == "perfect" else TWO_NEW
    if option == PASS:
        for position in rng.sample(list(known), 2):
            turn(position)
        return
    face = turn(unknown.pop())
    if face in place_of:
        turn(place_of[face])
    else:
        turn(rng.choice(list(known)) if option == ONE_NEW else unknown.pop())


def remembered(history: Sequence[Flip], recall: int | None) -> dict[int, str]:
    """The last `recall` cards that either side turned and did not take, oldest first."""
    known: dict[int, str] = {}
    for move in _moves(history):
        for flip in move:
            known.pop(flip.position, None)
            if not _matched(move):
                known[flip.position] = flip.face
        while recall is not None and len(known) > recall:
            del known[next(iter(known))]
    return known


def advise(pairs: int, history: Sequence[Flip]) -> Advice:
    """Best play for the computer, which is to move and knows of no pair.

    It plays to win. Once the winner is settled every option ties, so the lead breaks ties.
    """
    scorers = [flip.by for flip in history if flip.outcome == "match"]
    lead = scorers.count("computer") - scorers.count("player")
    pairs_left, known = pairs - len(scorers), len(remembered(history, None))
    sees = (pairs_left, known, bool(history) and history[-1].outcome == "pass")
    to_win, to_lead = solutions(pairs)
    win, ahead = to_win.costs((*sees, lead), player=1), to_lead.costs(sees, player=1)
    # When nothing is at stake, get on with the game.
    best, *others = sorted(win, key=lambda option: (win[option], ahead[option], -option))
    next_best = others[0] if others else best
    return Advice(
        best, pairs_left, known, Fraction(win[next_best]), Fraction(ahead[next_best] - ahead[best])
    )


@cache
def solutions(pairs: int) -> tuple[Solution, Solution]:
    """Best play for the win, and for the lead."""
    return (
        solve(memory_duel, {"pairs": pairs, "result": "win"}),
        solve(memory_duel, {"pairs": pairs, "result": "lead"}),
    )


def _moves(history: Sequence[Flip]) -> list[tuple[Flip, Flip]]:
    return list(zip(history[::2], history[1::2]))


def _matched(move: tuple[Flip, Flip]) -> bool:
    return move[1].outcome == "match"
