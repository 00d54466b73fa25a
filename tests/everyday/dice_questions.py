"""Well-known dice questions, simulated as people write them, and the exact mean of each.

The simulations are unoptimised on purpose. No answer comes from Oddsmith.
"""

import heapq
import random
from collections import Counter
from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from itertools import combinations
from math import comb, factorial
from random import randint

import numpy as np

generator = np.random.default_rng()


def two_dice():
    return randint(1, 6), randint(1, 6)


def pass_line():
    """Craps: does the shooter win?"""
    point = sum(two_dice())
    if point in (7, 11):
        return True
    if point in (2, 3, 12):
        return False
    while True:
        total = sum(two_dice())
        if total == point:
            return True
        if total == 7:
            return False


def chuck_a_luck(rng, number=4):
    """The gain on a unit bet, which is paid once for each of three dice that shows the number."""
    cage = rng.dice(3)
    return cage.count(number) if number in cage else -1


def newton_pepys(sixes=3):
    """Pepys to Newton, 1693: do eighteen dice show at least three sixes?"""
    throw = np.random.randint(1, 7, size=6 * sixes)
    return np.sum(throw == 6) >= sixes


def farkle():
    """The most that the first throw of six dice scores."""
    counts = Counter(random.choices(range(1, 7), k=6))
    if len(counts) == 6 or sorted(counts.values()) == [2, 2, 2]:
        return 1500
    score = 0
    for face, count in counts.items():
        if count >= 3:
            score += (1000 if face == 1 else 100 * face) * (count - 2)
        elif face == 1:
            score += 100 * count
        elif face == 5:
            score += 50 * count
    return score


def open_d10():
    value = random.randint(1, 10)
    if value == 10:
        value += random.randint(1, 10)
    return value


def roll_and_keep(rolled=8, kept=4, target=35):
    """Legend of the Five Rings: does 8k4 reach the target, if a ten explodes once?"""
    pool = [open_d10() for _ in range(rolled)]
    return sum(heapq.nlargest(kept, pool)) >= target


class Outcome(IntEnum):
    BESTIAL_FAILURE = 0
    FAILURE = 1
    SUCCESS = 2
    MESSY_CRITICAL = 3
    CRITICAL = 4


def vampire_test(pool, hunger, difficulty):
    dice = [random.randint(1, 10) for _ in range(pool)]
    hunger_dice = dice[:hunger]
    pairs = dice.count(10) // 2
    successes = len([die for die in dice if die >= 6]) + 2 * pairs
    if successes < difficulty:
        return Outcome.BESTIAL_FAILURE if 1 in hunger_dice else Outcome.FAILURE
    if pairs:
        return Outcome.MESSY_CRITICAL if 10 in hunger_dice else Outcome.CRITICAL
    return Outcome.SUCCESS


def the_beast_shows():
    """Vampire, fifth edition: nine dice, three of them hunger, at difficulty five."""
    return vampire_test(9, 3, 5) in (Outcome.BESTIAL_FAILURE, Outcome.MESSY_CRITICAL)


@dataclass
class Dying:
    successes: int = 0
    failures: int = 0
    hit_points: int = 0

    def save(self, rng):
        roll = rng.randint(1, 20)
        if roll == 20:
            self.hit_points = 1
        elif roll == 1:
            self.failures += 2
        elif roll < 10:
            self.failures += 1
        else:
            self.successes += 1

    @property
    def settled(self):
        return self.hit_points > 0 or max(self.successes, self.failures) >= 3


def death_saves(rng):
    """Dungeons & Dragons, fifth edition: does an unaided character survive?"""
    hero = Dying()
    while not hero.settled:
        hero.save(rng)
    return hero.failures < 3


def cant_stop(columns=(6, 7, 8)):
    """How many throws of four dice advance a runner before the first that cannot?"""
    throws = 0
    while True:
        dice = [random.randrange(1, 7) for _ in range(4)]
        sums = {a + b for a, b in combinations(dice, 2)}
        if sums.isdisjoint(columns):
            return throws
        throws += 1


def ship_captain_crew():
    """The cargo of a player who stops on having set aside a 6, a 5 and a 4, in that order."""
    needed = [6, 5, 4]
    in_hand = 5
    for _ in range(3):
        dice = [randint(1, 6) for _ in range(in_hand)]
        while needed and needed[0] in dice:
            dice.remove(needed.pop(0))
        if not needed:
            return sum(dice)
        in_hand = len(dice)
    return 0


def catan_upset(turns=60):
    """Catan: in one game, does a hex on 5 produce more often than a hex on 8?"""
    rolled = dict.fromkeys(range(2, 13), 0)
    for _ in range(turns):
        red, yellow = two_dice()
        rolled[red + yellow] += 1
    return rolled[5] > rolled[8]


def total_of(number, sides):
    total = 0
    for _ in range(number):
        total += int(random.random() * sides) + 1
    return total


def pyramids_beat_cubes():
    """Project Euler 205: do Peter's nine four-sided dice beat Colin's six cubes?"""
    peter = total_of(9, 4)
    colin = total_of(6, 6)
    return 1 if peter > colin else 0


def drop_dead(rng):
    """A turn's score. A throw with a 2 or a 5 scores nothing, and those dice are out."""
    alive, score = 5, 0
    while alive:
        throw = [rng.randint(1, 6) for _ in range(alive)]
        survivors = [die for die in throw if die not in (2, 5)]
        if len(survivors) == len(throw):
            score += sum(throw)
        alive = len(survivors)
    return score


def lands_on_square(square=20):
    """Does the running total of a die ever equal a given number?"""
    path = generator.integers(1, 7, size=square).cumsum()
    return bool((path == square).any())


class Cup:
    def __init__(self, size=5):
        self.dice = sorted(random.randint(1, 6) for _ in range(size))

    def showing(self, face):
        return sum(1 for die in self.dice if die == face or die == 1)


def liars_dice(players=4, quantity=8, face=4):
    """Is a bid of eight fours good, with ones wild?"""
    cups = [Cup() for _ in range(players)]
    return sum(cup.showing(face) for cup in cups) >= quantity


def law_of_the_third():
    """Roulette: how many different numbers come up in 37 spins?"""
    spins = generator.integers(0, 37, size=37)
    return len(np.unique(spins))


def _at_least(k, n, p):
    return sum(comb(n, i) * p**i * (1 - p) ** (n - i) for i in range(k, n + 1))


def _catan_upset(turns=60):
    ways = sum(
        factorial(turns)
        // (factorial(fives) * factorial(eights) * factorial(turns - fives - eights))
        * (4**fives * 5**eights * 27 ** (turns - fives - eights))
        for fives in range(turns + 1)
        for eights in range(min(fives, turns - fives + 1))
    )
    return Fraction(ways, 36**turns)


def _drop_dead(dice):
    if not dice:
        return 0
    stay = Fraction(2, 3)
    later = sum(
        comb(dice, k) * stay**k * (1 - stay) ** (dice - k) * _drop_dead(k) for k in range(dice)
    )
    return (stay**dice * dice * Fraction(7, 2) + later) / (1 - stay**dice)


def _lands_on(square):
    chances = [Fraction(1)]
    for _ in range(square):
        chances.append(sum(chances[-6:]) / 6)
    return chances[-1]


ANSWERS = {
    # Mosteller, Fifty Challenging Problems, 9: 8/36 + 2 (3/36 · 3/9 + 4/36 · 4/10 + 5/36 · 5/11).
    pass_line: Fraction(244, 495),
    # Mosteller, 6: (75 + 2 · 15 + 3 - 125) / 216.
    chuck_a_luck: Fraction(-17, 216),
    # A binomial tail; Newton's 0.5973.
    newton_pepys: _at_least(3, 18, Fraction(1, 6)),
    # Each of the 462 multisets of faces, scored and weighted by its multinomial coefficient.
    farkle: Fraction(794_125, 1_944),
    # Icepool: d10.explode(depth=1).highest(8, 4) >= 35.
    roll_and_keep: Fraction(3_001_056_539, 6_250_000_000),
    # A multinomial sum over the numbers of 1s, 2s to 5s, 6s to 9s and 10s in each kind of dice.
    the_beast_shows: Fraction(144_763_731, 500_000_000),
    # Recursion on (successes, failures); the well-known 59.5125%.
    death_saves: Fraction(595_125, 1_000_000),
    # Geometric. 52 throws have every pair under 6 (16 + 32 + 4), and as many every pair over 8.
    cant_stop: Fraction(1296 - 104, 104),
    # Recursion on (throws left, faces needed), over every throw of the dice in hand.
    ship_captain_crew: Fraction(136_499_708_327, 39_182_082_048),
    # A trinomial sum: of 36 throws, 4 make a five and 5 an eight.
    catan_upset: _catan_upset(),
    # Icepool: 9 @ d4 > 6 @ d6; the published 0.5731441.
    pyramids_beat_cubes: Fraction(48_679_795, 84_934_656),
    # First-step analysis on the number of dice alive, whose faces average 7/2; about 16.06.
    drop_dead: _drop_dead(5),
    # Each square's chance is the mean of those of the six before it.
    lands_on_square: _lands_on(20),
    # A binomial tail: each of 20 dice counts with chance 1/3.
    liars_dice: _at_least(8, 20, Fraction(1, 3)),
    # Linearity over the 37 numbers.
    law_of_the_third: 37 * (1 - Fraction(36, 37) ** 37),
}
