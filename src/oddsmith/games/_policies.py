"""Ways to choose what to forget.

A policy is called with the list that it keeps, the number called, the size of the memory and the
game's `rng`. It updates the list, oldest entry first, and returns whether the number was held.
"""

from collections.abc import Callable, Hashable
from typing import Any

from oddsmith import Chance

Held = list[Any]
"""Numbers, or for `clock` and `sieve` pairs of a number and its mark."""
Policy = Callable[[Held, Hashable, int, Chance], bool]

POLICIES: dict[str, Policy] = {}


def _policy(policy: Policy) -> Policy:
    POLICIES[policy.__name__] = policy
    return policy


@_policy
def lru(held: Held, called: Hashable, size: int, rng: Chance) -> bool:
    """Forget the number least recently called."""
    hit = called in held
    if hit:
        held.remove(called)
    elif len(held) == size:
        held.pop(0)
    held.append(called)
    return hit


@_policy
def fifo(held: Held, called: Hashable, size: int, rng: Chance) -> bool:
    """Forget the number held longest."""
    if called in held:
        return True
    if len(held) == size:
        held.pop(0)
    held.append(called)
    return False


@_policy
def mru(held: Held, called: Hashable, size: int, rng: Chance) -> bool:
    """Forget the number most recently called."""
    hit = called in held
    if hit:
        held.remove(called)
    elif len(held) == size:
        held.pop()
    held.append(called)
    return hit


@_policy
def lifo(held: Held, called: Hashable, size: int, rng: Chance) -> bool:
    """Forget the number learnt last."""
    if called in held:
        return True
    if len(held) == size:
        held.pop()
    held.append(called)
    return False


@_policy
def random(held: Held, called: Hashable, size: int, rng: Chance) -> bool:
    """Forget any number, each equally likely."""
    if called in held:
        return True
    if len(held) == size:
        held.remove(rng.choice(held))
    held.append(called)
    return False


@_policy
def clock(held: Held, called: Hashable, size: int, rng: Chance) -> bool:
    """Like `fifo`, but a marked number loses its mark and goes to the back of the queue."""
    if _mark(held, called):
        return True
    if len(held) == size:
        while held[0][1]:
            held.append((held.pop(0)[0], False))
        held.pop(0)
    held.append((called, False))
    return False


@_policy
def sieve(held: Held, called: Hashable, size: int, rng: Chance) -> bool:
    """Like `clock`, but a spared number keeps its place, and a hand moves on past it.

    The hand is a None before the entry that it examines next, or absent when that is the oldest.
    """
    if _mark(held, called):
        return True
    if len(held) - held.count(None) == size:
        hand = 0
        if None in held:
            hand = held.index(None)
            held.pop(hand)
        while held[hand][1]:
            held[hand] = (held[hand][0], False)
            hand = (hand + 1) % size
        held.pop(hand)
        if 0 < hand < len(held):
            held.insert(hand, None)
    held.append((called, False))
    return False


def _mark(held: Held, called: Hashable) -> bool:
    """Mark `called` in a list of (number, marked) entries, and return whether it is there."""
    if (called, False) in held:
        held[held.index((called, False))] = (called, True)
    return (called, True) in held
