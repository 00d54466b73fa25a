"""The benchmark games that have no other home, as a user would write them."""

import random

from oddsmith import symbols


def rolls_to_reach(rng, target=100):
    total = rolls = 0
    while total < target:
        total += rng.randint(1, 6)
        rolls += 1
    return rolls


def keep_highest(dice=10, kept=3):
    pool = [random.randint(1, 10) for _ in range(dice)]
    return sum(sorted(pool, reverse=True)[:kept])


def running_highest(rng):
    best = []
    for _ in range(10):
        best = sorted([*best, rng.randint(1, 10)])[-3:]
    return sum(best)


def ability_score():
    dice = sorted(random.randint(1, 6) for _ in range(4))
    return sum(dice[1:])


def best_ability():
    scores = [ability_score() for _ in range(6)]
    return max(scores)


def net_hits(attack=12, defence=9):
    """Fives and sixes are hits, and each of the defender's cancels one of the attacker's."""
    attacker = [random.randint(1, 6) for _ in range(attack)]
    defender = [random.randint(1, 6) for _ in range(defence)]
    return max(sum(die >= 5 for die in attacker) - sum(die >= 5 for die in defender), 0)


def bridge_points():
    points = {"J": 1, "Q": 2, "K": 3, "A": 4}
    pack = [(rank, suit) for suit in "♠♥♦♣" for rank in "AKQJT98765432"]
    random.shuffle(pack)
    return sum(points.get(rank, 0) for rank, suit in pack[:13])


def poker_hand(rng):
    hand = rng.deck(symbols(13), copies=4).deal(5)
    return tuple(sorted(hand.count(rank) for rank in hand))


def labelled_amnesia(rng, numbers=10, memory=5, turns=50):
    """Selective Amnesia with no hint that its numbers are interchangeable."""
    larry, robin, lead = [], [], 0
    for _ in range(turns):
        called = rng.randint(1, numbers)
        if called in larry:
            lead += 1
            larry.remove(called)
        larry = [*larry, called][-memory:]
        if called in robin:
            lead -= 1
        else:
            robin = [*robin, called][-memory:]
    return abs(lead)


def random_walk(rng, width=10_000):
    """Does a walk with a slight drift reach the far end? It has one state a square."""
    at = 1
    while 0 < at < width:
        at += 1 if rng.random() < 0.51 else -1
    return at == width
