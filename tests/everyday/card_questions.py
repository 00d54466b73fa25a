"""Well-known card questions, simulated as people write them, and the exact mean of each.

The simulations are unoptimised on purpose. No answer comes from Oddsmith.
"""

import random
from collections import Counter, namedtuple
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from itertools import product
from math import comb, perm

import numpy as np

RANKS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"]
SUITS = ["clubs", "diamonds", "hearts", "spades"]


class Card:
    def __init__(self, rank, suit):
        self.rank = rank
        self.suit = suit
        self.face_up = False

    def __repr__(self):
        return f"{self.rank} of {self.suit}"

    def __lt__(self, other):
        return RANKS.index(self.rank) < RANKS.index(other.rank)

    def points(self):
        if self.rank == "A":
            return 11
        return 10 if self.rank in ("J", "Q", "K") else int(self.rank)


class Deck:
    def __init__(self, packs=1):
        self.cards = [Card(rank, suit) for _ in range(packs) for suit in SUITS for rank in RANKS]
        self.shuffle()

    def shuffle(self):
        random.shuffle(self.cards)

    def deal(self):
        return self.cards.pop()


def blackjack_total(hand):
    total = sum(card.points() for card in hand)
    aces = sum(card.rank == "A" for card in hand)
    while total > 21 and aces:
        total -= 10
        aces -= 1
    return total


def dealer_busts():
    """Blackjack from one pack: does a dealer who stands on every 17 go over 21?"""
    deck = Deck()
    hand = [deck.deal(), deck.deal()]
    while blackjack_total(hand) < 17:
        hand.append(deck.deal())
    return blackjack_total(hand) > 21


def casino_war():
    """The gain on a unit bet, from six packs, for a player who goes to war on every tie."""
    shoe = Deck(packs=6)
    player, dealer = shoe.deal(), shoe.deal()
    if player.rank != dealer.rank:
        return 1 if dealer < player else -1
    for _ in range(3):
        shoe.deal()
    player, dealer = shoe.deal(), shoe.deal()
    return -2 if player < dealer else 1


def klondike_shows_an_ace():
    """Klondike: is an ace face up once the seven piles are dealt?"""
    deck = Deck()
    piles = [[] for _ in range(7)]
    for row in range(7):
        for pile in piles[row:]:
            pile.append(deck.deal())
        piles[row][-1].face_up = True
    return any(card.face_up and card.rank == "A" for pile in piles for card in pile)


def banker_draws(total, third):
    if third is None:
        return total <= 5
    against = {3: [0, 1, 2, 3, 4, 5, 6, 7, 9], 4: range(2, 8), 5: range(4, 8), 6: [6, 7]}
    return total <= 2 or third in against.get(total, [])


def baccarat():
    """Punto banco from eight packs: the gain on a unit bet on the player."""
    shoe = [1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 0, 0, 0] * 4 * 8
    random.shuffle(shoe)
    player = [shoe.pop(), shoe.pop()]
    banker = [shoe.pop(), shoe.pop()]
    if sum(player) % 10 < 8 and sum(banker) % 10 < 8:
        third = None
        if sum(player) % 10 <= 5:
            third = shoe.pop()
            player.append(third)
        if banker_draws(sum(banker) % 10, third):
            banker.append(shoe.pop())
    lead = sum(player) % 10 - sum(banker) % 10
    return (lead > 0) - (lead < 0)


def treize(rng):
    """Montmort, 1708: calling ace to king, does the dealer ever turn up the rank called?"""
    pack = [(rank, suit) for rank in range(1, 14) for suit in "CDHS"]
    rng.shuffle(pack)
    return any(rank == called for called, (rank, _) in enumerate(pack[:13], start=1))


Plain = namedtuple("Plain", ["rank", "suit"])
PACK = [Plain(rank, suit) for rank, suit in product(RANKS, SUITS)]


def flops_a_set(rng):
    """Texas hold'em: given a pocket pair, does the flop bring another of its rank?"""
    cards = rng.sample(PACK, 5)
    hole, flop = cards[:2], cards[2:]
    rng.given(hole[0].rank == hole[1].rank)
    return hole[0].rank in [card.rank for card in flop]


class Suit(Enum):
    CLUBS = "♣"
    DIAMONDS = "♦"
    HEARTS = "♥"
    SPADES = "♠"


@dataclass(frozen=True)
class BridgeCard:
    suit: Suit
    rank: int


def longest_suit():
    """Bridge: the length of South's longest suit."""
    deck = [BridgeCard(suit, rank) for suit in Suit for rank in range(2, 15)]
    random.shuffle(deck)
    hands = {seat: deck[i::4] for i, seat in enumerate("NESW")}
    lengths = Counter(card.suit for card in hands["S"])
    return lengths.most_common(1)[0][1]


TRON = {"Urza's Mine", "Urza's Power Plant", "Urza's Tower"}


def natural_tron():
    """Magic: on the draw, are all three Urza lands in hand by the third turn?"""
    library = sorted(TRON) * 4 + ["Forest"] * 6 + [f"Spell {i // 4}" for i in range(42)]
    random.shuffle(library)
    hand = [library.pop(0) for _ in range(7)]
    for _turn in range(3):
        hand.append(library.pop(0))
    return TRON.issubset(hand)


KENO_PAYS = {3: 1, 4: 4, 5: 70, 6: 1500}


def keno():
    """What a six-spot ticket pays, when 20 of 80 balls are drawn."""
    ticket = {3, 11, 27, 42, 58, 77}
    drawn = set(random.sample(range(1, 81), 20))
    return KENO_PAYS.get(len(ticket & drawn), 0)


def colour_changes():
    """How many neighbours in a shuffled pack differ in colour?"""
    deck = [rank + suit for suit in "♠♥♦♣" for rank in RANKS]
    random.shuffle(deck)
    red = [card.endswith(("♥", "♦")) for card in deck]
    return sum(a != b for a, b in zip(red[:-1], red[1:]))  # noqa: RUF007


class Modifiers:
    def __init__(self, rng):
        self.rng = rng
        self.pile = ["+0"] * 6 + ["+1"] * 5 + ["-1"] * 5 + ["+2", "-2", "x2", "miss"]
        self.discards = []
        rng.shuffle(self.pile)

    def attack(self, strength):
        card = self.pile.pop()
        self.discards.append(card)
        if card in ("x2", "miss"):
            self.pile.extend(self.discards)
            self.discards.clear()
            self.rng.shuffle(self.pile)
            return 2 * strength if card == "x2" else 0
        return max(0, strength + int(card))


def gloomhaven(rng, health=14):
    """How many attacks of strength 3 kill a monster, with the starting modifier deck?"""
    modifiers = Modifiers(rng)
    attacks = 0
    while health > 0 and attacks < 8:
        health -= modifiers.attack(3)
        attacks += 1
    return attacks


COINS = {"Copper": 1, "Silver": 2, "Gold": 3, "Estate": 0}


def early_gold():
    """Dominion: buying Silver with three coins or more, is Gold affordable by the fourth turn?"""
    deck, discard = ["Copper"] * 7 + ["Estate"] * 3, []
    random.shuffle(deck)
    for _turn in range(4):
        hand = []
        while len(hand) < 5:
            if not deck:
                deck, discard = discard, []
                random.shuffle(deck)
            hand.append(deck.pop())
        coins = sum(COINS[card] for card in hand)
        if coins >= 6:
            return True
        if coins >= 3:
            discard.append("Silver")
        discard += hand
    return False


def higher_or_lower(guesses=4):
    """Play Your Cards Right: are four calls in a row right? A pair loses."""
    cards = list(range(2, 15)) * 4
    showing = cards.pop(random.randrange(len(cards)))
    for _ in range(guesses):
        call = "higher" if showing <= 8 else "lower"
        turned = cards.pop(random.randrange(len(cards)))
        if turned == showing or (turned > showing) != (call == "higher"):
            return False
        showing = turned
    return True


TILES = (
    "AAAAAAAAABBCCDDDDEEEEEEEEEEEEFFGGGHHIIIIIIIIIJKLLLLMM"
    "NNNNNNOOOOOOOOPPQRRRRRRSSSSTTTTTTUUUUVVWWXYYZ??"
)


def balanced_rack():
    """Scrabble: does the opening rack hold two, three or four vowels?"""
    bag = list(TILES)
    rack = ""
    while len(rack) < 7:
        tile = random.choice(bag)
        bag.remove(tile)
        rack += tile
    vowels = sum(rack.count(vowel) for vowel in "AEIOU")
    return 2 <= vowels <= 4


def lottery_neighbours():
    """Six from 49: are two of the winning numbers consecutive?"""
    balls = np.sort(np.random.choice(np.arange(1, 50), size=6, replace=False))
    return bool(np.any(np.diff(balls) == 1))


def _exactly(k, marked, among, drawn):
    return Fraction(comb(marked, k) * comb(among - marked, drawn - k), comb(among, drawn))


def _casino_war():
    second_tie = Fraction(22 * 21 + 12 * 24 * 23, 310 * 309)
    return Fraction(23, 311) * (second_tie + (1 - second_tie) * Fraction(1 - 2, 2))


def _longest_suit():
    ways = [comb(13, length) for length in range(14)]
    total = sum(
        max(a, b, c, 13 - a - b - c) * ways[a] * ways[b] * ways[c] * ways[13 - a - b - c]
        for a, b, c in product(range(14), repeat=3)
        if a + b + c <= 13
    )
    return Fraction(total, comb(52, 13))


ANSWERS = {
    # Recursion on the counts of the ten values left in the pack; the published 28.36%.
    dealer_busts: Fraction(2_039_239_971, 7_190_920_100),
    # Only a tie is uneven, and the war's wins and losses are equally likely; the published -2.88%.
    casino_war: _casino_war(),
    # Hypergeometric: seven cards are face up.
    klondike_shows_an_ace: 1 - _exactly(0, 4, 52, 7),
    # The published counts of the six-card sequences that the player and the banker win; -1.235%.
    baccarat: Fraction(2_230_518_282_592_256 - 2_292_252_566_437_888, perm(416, 6)),
    # Inclusion and exclusion over the calls that match.
    treize: sum(Fraction(-((-4) ** k) * comb(13, k), perm(52, k)) for k in range(1, 14)),
    # Hypergeometric: two of the other 50 cards help; the well-known 11.8%.
    flops_a_set: 1 - _exactly(0, 2, 50, 3),
    # A sum over the four suits' lengths.
    longest_suit: _longest_suit(),
    # Inclusion and exclusion over the lands missing from ten cards.
    natural_tron: sum((-1) ** k * comb(3, k) * _exactly(0, 4 * k, 60, 10) for k in range(4)),
    # Hypergeometric.
    keno: sum(prize * _exactly(k, 6, 80, 20) for k, prize in KENO_PAYS.items()),
    # Linearity: each of 51 pairs differs with chance 26/51.
    colour_changes: Fraction(26),
    # Recursion on (the counts in the pile, health, attacks made).
    gloomhaven: Fraction(43_060_483_268_441_293, 8_462_579_328_000_000),
    # The opening splits 5/2 (one Silver) with chance 1/6, and else 4/3 (two). Then a count over
    # the ways to place the Estates and Silvers among the eleven or twelve reshuffled cards.
    early_gold: Fraction(25, 66),
    # Recursion on (the ranks turned so far), weighting each rank by its copies left.
    higher_or_lower: Fraction(23_197, 95_550),
    # Hypergeometric: 42 of the 100 tiles are vowels.
    balanced_rack: sum(_exactly(k, 42, 100, 7) for k in (2, 3, 4)),
    # Closing the five gaps maps the draws without neighbours onto six from 44.
    lottery_neighbours: 1 - Fraction(comb(44, 6), comb(49, 6)),
}
