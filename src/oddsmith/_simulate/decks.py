"""Decks for simulated plays. Neither kind shuffles: a draw picks one of the remaining cards."""

import sys
from abc import ABC, abstractmethod
from bisect import bisect
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate
from math import floor
from typing import TYPE_CHECKING, Any

from oddsmith._rules.symbols import Pool

if TYPE_CHECKING:
    from oddsmith._simulate.chance import RandomChance

SMALL = 2**20
"""Up to here `floor(random() * n)` is used. Its chances are within a relative 2**-32 of 1/n,
which no possible number of plays can detect, and it takes half the time of rejection."""

_LISTED = 512
"""Beyond this many cards, writing them all out costs more than a typical play's draws."""


def shuffled(rng: "RandomChance", cards: Iterable[Any] | Mapping[Any, int], copies: int) -> "Pile":
    """A deck of `copies` of the given cards."""
    if type(cards) is Pool:
        cards = cards.labels
    elif isinstance(cards, Mapping):
        faces = list(cards)
        counts = [rng._count(count, "The count of a card") * copies for count in cards.values()]
        if sum(counts) <= _LISTED:
            return Listed(rng, [face for face, n in zip(faces, counts) for _ in range(n)])
        ends, amounts = list(accumulate(counts)), dict(zip(faces, counts))
        return _Implied(
            rng, ends[-1], lambda i: faces[bisect(ends, i)], lambda c: amounts.get(c, 0)
        )
    kinds = cards if isinstance(cards, range | tuple) else tuple(cards)
    size = len(kinds) * copies
    if size <= _LISTED:
        return Listed(rng, list(kinds) * copies)
    return _Implied(rng, size, lambda i: kinds[i // copies], lambda c: kinds.count(c) * copies)


class Pile(ABC):
    """What the two kinds of deck share."""

    __slots__ = ("_rng",)
    _rng: "RandomChance"

    @abstractmethod
    def draw(self) -> Any: ...

    @abstractmethod
    def __len__(self) -> int: ...

    def deal(self, k: int) -> list[Any]:
        k = self._rng._count(k, "The number of cards to deal")
        if k > len(self):
            raise self._too_few(k)
        return [self.draw() for _ in range(k)]

    def _too_few(self, k: int) -> Exception:
        wanted = "a card" if k == 1 else f"{k} cards"
        left = f"only {len(self)} left" if len(self) else "the deck is empty"
        return self._rng._refuse(
            f"Cannot draw {wanted}: {left}. Check the deck's size before drawing."
        )

    def __repr__(self) -> str:
        return f"<deck of {len(self)}>"


class Listed(Pile):
    """A deck whose cards are all written out."""

    __slots__ = ("_cards",)

    def __init__(self, rng: "RandomChance", cards: list[Any]) -> None:
        self._rng = rng
        self._cards = cards

    def draw(self) -> Any:
        cards = self._cards
        if not cards:
            raise self._too_few(1)
        return cards.pop(floor(self._rng.random() * len(cards)))

    def add(self, card: Any) -> None:
        self._cards.append(card)

    def count(self, card: Any) -> int:
        return self._cards.count(card)

    def __len__(self) -> int:
        return len(self._cards)

    def __copy__(self) -> "Listed":
        return Listed(self._rng, self._cards.copy())


class _Implied(Pile):
    """A deck whose cards are a function of their place, except where play has changed them."""

    __slots__ = ("_added", "_card_at", "_drawn", "_first_count", "_moved", "_size")

    def __init__(
        self,
        rng: "RandomChance",
        size: int,
        card_at: Callable[[int], Any],
        first_count: Callable[[Any], int],
    ) -> None:
        if size >= sys.maxsize:
            raise rng._refuse(f"A deck holds fewer than {sys.maxsize:,} cards, not {size:,}.")
        self._rng, self._size, self._card_at, self._first_count = rng, size, card_at, first_count
        self._moved: dict[int, Any] = {}
        self._drawn: list[Any] = []
        self._added: list[Any] = []

    def draw(self) -> Any:
        if not self._size:
            raise self._too_few(1)
        moved, place = self._moved, self._rng.randrange(self._size)
        last = self._size = self._size - 1
        card = moved[place] if place in moved else self._card_at(place)
        moved[place] = moved[last] if last in moved else self._card_at(last)
        moved.pop(last, None)
        self._drawn.append(card)
        return card

    def add(self, card: Any) -> None:
        self._moved[self._size] = card
        self._size += 1
        self._added.append(card)

    def count(self, card: Any) -> int:
        return self._first_count(card) + self._added.count(card) - self._drawn.count(card)

    def __len__(self) -> int:
        return self._size

    def __copy__(self) -> "_Implied":
        twin = _Implied(self._rng, self._size, self._card_at, self._first_count)
        twin._moved, twin._drawn, twin._added = dict(self._moved), self._drawn[:], self._added[:]
        return twin
