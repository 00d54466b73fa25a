"""Games that solve other games, and things that outlive the play that made them."""

import copy
import functools
from fractions import Fraction

import pytest
from agreement import agrees

from oddsmith import GameError, UnsupportedError, odds, symbols


def side_bet(rng, a, b):
    return (a == b) + rng.randint(0, 1)


def passes_dice(rng):
    a, b = rng.randint(1, 3), rng.randint(1, 3)
    odds(side_bet, {"a": a, "b": a})
    return rng.randint(1, 3) in (a, b)


def passes_cards(rng):
    deck = rng.deck([1, 2, 3], copies=2)
    a, b = deck.deal(2)
    return odds(side_bet, {"a": a, "b": b}).mean() + deck.count(a)


def closes_over_stand_ins(rng):
    seen, score, face = [], 0, rng.randint(1, 3)
    for _ in range(2):
        seen.append(rng.randrange(2))
        score += rng.randrange(2)
    return odds(lambda rng: rng.choice(seen) + score + (rng.randint(1, 4) == face)).mean()


@pytest.mark.parametrize("game", [passes_dice, passes_cards, closes_over_stand_ins])
def test_an_inner_game_is_handed_real_values(game):
    agrees(game)


def test_an_inner_game_is_handed_the_label_of_a_symbol():
    def game(rng):
        card = rng.choice(symbols(4))
        return odds(side_bet, {"a": card, "b": 1}).mean()

    agrees(game)


@pytest.mark.parametrize("draw", [lambda rng, deck: rng.randrange(2), lambda _, deck: deck.draw()])
def test_an_inner_game_cannot_draw_for_the_outer_one(draw):
    def game(rng):
        deck = rng.deck([0, 0, 1] * 9)
        return odds(lambda: draw(rng, deck)).mean()

    with pytest.raises(UnsupportedError, match="outer game's rng or deck"):
        odds(game)


CARDS = symbols(3)


@functools.cache
def kept_deck(rng, cards):
    return rng.deck(cards, copies=2)


@pytest.mark.parametrize(
    "use",
    [
        lambda rng, card: copy.copy(kept_deck(rng, CARDS)).draw() == card,
        lambda rng, card: copy.deepcopy(kept_deck(rng, CARDS)).count(card),
        lambda rng, card: kept_deck(rng, CARDS).count(card),
        lambda rng, card: kept_deck(rng, (0, 1)).draw(),
    ],
)
def test_a_deck_from_an_earlier_play_is_refused(use):
    def game(rng):
        rng.choice(CARDS)
        return use(rng, rng.choice(CARDS))

    with pytest.raises(GameError, match="made in an earlier play"):
        odds(game)


def test_a_kept_deck_of_plain_cards_may_be_copied():
    assert odds(lambda rng: copy.copy(kept_deck(rng, (0, 1))).draw()).mean() == Fraction(1, 2)
