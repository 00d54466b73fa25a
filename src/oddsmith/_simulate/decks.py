"""Decks for simulated plays. Neither kind shuffles: a draw picks one of the remaining cards."""

import random
from bisect import bisect
from collections.abc import Callable, Sequence
from itertools import accumulate
from math import floor
from typing import TypeVar

from oddsmith._rules.chance import Deck
from oddsmith._rules.decks import BaseDeck
from oddsmith._rules.primitives import DiscretePrimitives

T = TypeVar("T")

_LISTED = 512
"""Beyond this many cards, writing them all out costs more than a typical play's draws."""


def shuffled(
    primitives: DiscretePrimitives,
    rng: random.Random,
    cards: Sequence[T],
    counts: tuple[int, ...] | None,
    copies: int,
) -> Deck[T]:
    """A deck of `copies` of each card, times its count."""
    if counts is None:
        if (size := len(cards) * copies) <= _LISTED:
            return Listed(primitives, rng, list(cards) * copies)
        kinds = cards if type(cards) in (range, tuple) else tuple(cards)
        return _Implied(
            primitives, size, lambda i: kinds[i // copies], lambda c: kinds.count(c) * copies
        )
    if (size := sum(counts) * copies) <= _LISTED:
        listed: list[T] = []
        for card, count in zip(cards, counts):
            listed += [card] * (count * copies)
        return Listed(primitives, rng, listed)
    ends, amounts = list(accumulate(counts)), dict(zip(cards, counts))
    return _Implied(
        primitives,
        size,
        lambda i: cards[bisect(ends, i // copies)],
        lambda c: amounts.get(c, 0) * copies,
    )


class Listed(BaseDeck[T]):
    """A deck whose cards are all written out."""

    __slots__ = ("_cards", "_rng")

    def __init__(self, primitives: DiscretePrimitives, rng: random.Random, cards: list[T]) -> None:
        self._primitives = primitives
        self._rng = rng
        self._cards = cards

    def draw(self) -> T:
        cards = self._cards
        if not cards:
            self._check(1)
        return cards.pop(floor(self._rng.random() * len(cards)))

    def add(self, card: T) -> None:
        self._cards.append(card)

    def count(self, card: T) -> int:
        return self._cards.count(card)

    def __len__(self) -> int:
        return len(self._cards)

    def __copy__(self) -> "Listed[T]":
        return type(self)(self._primitives, self._rng, self._cards.copy())


class _Implied(BaseDeck[T]):
    """A deck whose cards are a function of their place, except where play has changed them."""

    __slots__ = ("_added", "_card_at", "_drawn", "_first_count", "_moved", "_size")

    def __init__(
        self,
        primitives: DiscretePrimitives,
        size: int,
        card_at: Callable[[int], T],
        first_count: Callable[[T], int],
    ) -> None:
        self._primitives, self._size = primitives, size
        self._card_at, self._first_count = card_at, first_count
        self._moved: dict[int, T] = {}
        self._drawn: list[T] = []
        self._added: list[T] = []

    def draw(self) -> T:
        if not self._size:
            self._check(1)
        moved, place = self._moved, self._primitives.below(self._size)
        last = self._size = self._size - 1
        card = moved[place] if place in moved else self._card_at(place)
        moved[place] = moved[last] if last in moved else self._card_at(last)
        moved.pop(last, None)
        self._drawn.append(card)
        return card

    def add(self, card: T) -> None:
        self._moved[self._size] = card
        self._size += 1
        self._added.append(card)

    def count(self, card: T) -> int:
        return self._first_count(card) + self._added.count(card) - self._drawn.count(card)

    def __len__(self) -> int:
        return self._size

    def __copy__(self) -> "_Implied[T]":
        twin = _Implied(self._primitives, self._size, self._card_at, self._first_count)
        twin._moved, twin._drawn, twin._added = dict(self._moved), self._drawn[:], self._added[:]
        return twin
