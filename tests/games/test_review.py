import itertools
import re
from collections import defaultdict
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddsmith import GameError, LimitError, odds
from oddsmith.games import memory, review_memory


def flips(game):
    return [(int(flip[0]), flip[1]) for flip in game.replace(",", "").split()]


def legal(board, played):
    """The positions that may be turned next."""
    moves = zip(played[::2], played[1::2])
    gone = {first[1] for first, second in moves if first[1] == second[1]}
    up = played[-1][0] if len(played) % 2 else None
    return [at for at, face in enumerate(board) if face not in gone and at != up]


@st.composite
def games(draw, most_pairs, most_flips):
    """A board and any legal play on it, finished or not."""
    board = draw(st.permutations("ABCDEFGH"[: draw(st.integers(1, most_pairs))] * 2))
    played = []
    for _ in range(draw(st.integers(0, most_flips))):
        if not (open_cards := legal(board, played)):
            break
        # Blind play would seldom finish.
        twins = [at for at in open_cards if played and board[at] == played[-1][1]]
        at = draw(st.sampled_from(twins if twins and draw(st.booleans()) else open_cards))
        played.append((at, board[at]))
    return board, played


@pytest.mark.parametrize(
    ("game", "pairs", "figures"),
    [
        ("0A 1B, 2A 0A, 3B 1B", 2, "3 8/3 1/3 0"),
        ("0A 1B, 3A 2C, 0A 3A, 4B 1B, 5C 2C", 3, "5 13/3 0 2/3"),
        ("0A 1B, 0A 2C, 3B 0A, 3B 1B, 4A 0A, 5C 2C", 3, "6 13/3 1/4 17/12"),
    ],
)
def test_worked_reviews(game, pairs, figures):
    review = review_memory(flips(game), pairs)
    assert f"{review.moves} {review.par} {review.luck} {review.mistakes}" == figures
    assert review.finished and review.left == 0


@given(games(most_pairs=8, most_flips=70))
def test_moves_are_par_plus_luck_plus_mistakes(game):
    board, played = game
    review = review_memory(played, len(board) // 2)
    assert review.moves + review.left == review.par + review.luck + review.mistakes
    assert review.par == odds(memory, {"pairs": len(board) // 2}).mean()
    assert review.finished == (not legal(board, played))
    assert [(flip.position, flip.face) for flip in review.flips] == played
    assert all(flip.mistake >= 0 and bool(flip.kind) == bool(flip.mistake) for flip in review.flips)
    assert sum(flip.mistake for flip in review.costly) == review.mistakes


@given(games(most_pairs=3, most_flips=9))
def test_luck_averages_zero_and_some_flip_costs_nothing(game):
    # These are Bellman's equations over every legal flip, so the values are those of best play.
    board, played = game
    boards = [
        other
        for other in set(itertools.permutations(board))
        if all(other[at] == face for at, face in played)
    ]
    costs = []
    for at in legal(board, played):
        ways = defaultdict(int)
        for other in boards:
            ways[other[at]] += 1
        last = {
            face: review_memory([*played, (at, face)], len(board) // 2).flips[-1] for face in ways
        }
        assert sum(ways[face] * flip.luck for face, flip in last.items()) == 0
        (cost,) = {flip.mistake for flip in last.values()}
        costs.append(cost)
    assert min(costs, default=0) == 0


@pytest.mark.parametrize(
    ("game", "kind", "partner"),
    [
        ("0A 1B, 0A", "known_first", None),
        ("0A 1B, 2C 0A", "known_second", None),
        ("0A 1B, 2A 3C", "missed_for_unseen", 0),
        ("0A 1B, 2A 1B", "missed_for_seen", 0),
    ],
)
def test_the_four_kinds_of_mistake(game, kind, partner):
    (flip,) = review_memory(flips(game), 4).costly
    assert (flip.number, flip.move, flip.kind) == (len(flips(game)), 2, kind)
    assert flip.partner == partner and flip.description


def test_putting_off_a_known_pair_is_free():
    review = review_memory(flips("0A 1B, 2C 3A, 4B 1B, 5C 2C, 0A 3A"), 3)
    assert review.mistakes == 0


def test_a_known_single_is_free_when_one_card_is_unseen():
    assert not review_memory(flips("0A 1B, 2A 0A, 1B 3B"), 2).costly


def test_an_unplayed_game_has_its_par_left():
    review = review_memory([], 2)
    assert (review.moves, review.left, review.finished) == (0, Fraction(8, 3), False)


@pytest.mark.parametrize(
    ("game", "message"),
    [
        ("0A 0A", "Flip 2 (move 1) is impossible: position 0 is already face up"),
        ("0A 1B, 0B", "Flip 3 (move 2) is impossible: position 0 showed 'A', not 'B'"),
        ("0A 1A, 1A", "Flip 3 (move 2) is impossible: the card at position 1 was already matched"),
        ("0A 1A, 2A", "Flip 3 (move 2) is impossible: 'A' lies at positions 0 and 1"),
        ("0A 1B, 2A 3C", "Flip 4 (move 2) is impossible: 'C' would be face number 3"),
        ("0A 1A, 2B 3B, 4C", "Flip 5 (move 3) is impossible: the board was already cleared"),
    ],
)
def test_an_impossible_game_is_refused_at_the_flip(game, message):
    with pytest.raises(GameError, match=re.escape(message)):
        review_memory(flips(game), 2)


@pytest.mark.parametrize("flip", ["1B", 5, (1,), (None, "B"), (1, ["B"]), (1, float("nan"))])
def test_a_malformed_flip_is_named(flip):
    with pytest.raises(GameError, match="Flip 2 "):
        review_memory([(0, "A"), flip], 2)


def test_bad_arguments():
    with pytest.raises(GameError, match="pairs must be"):
        review_memory([], 0)
    for unusable in ("0A 1B", set(flips("0A 1B"))):
        with pytest.raises(GameError, match="flips must be a sequence"):
            review_memory(unusable, 2)
    with pytest.raises(LimitError, match="200 pairs"):
        review_memory([], 10**9)
