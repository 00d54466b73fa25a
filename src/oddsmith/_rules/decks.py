"""What every deck does alike, and the checks of Oddsmith's own methods."""

import operator
from abc import ABC, abstractmethod
from reprlib import repr as brief
from typing import Generic, NoReturn, SupportsIndex, TypeVar

from oddsmith._errors import GameError
from oddsmith._rules.primitives import DiscretePrimitives

T = TypeVar("T")


def whole_number(primitives: DiscretePrimitives, value: SupportsIndex, what: str) -> int:
    """`value` as an int of 0 or more, or else a refusal."""
    if not hasattr(type(value), "__index__"):
        primitives.refuse(GameError, f"{what} must be a whole number, not {brief(value)}.")
    count = operator.index(value)
    if count < 0:
        primitives.refuse(GameError, f"{what} cannot be negative. Make it 0 or more, not {count}.")
    return count


def cards_to_deal(primitives: DiscretePrimitives, k: SupportsIndex, left: int) -> int:
    """`k` as an int, if a deck with `left` cards can deal so many, or else a refusal."""
    count = whole_number(primitives, k, "The number of cards to deal")
    if count > left:
        wanted = "a card" if count == 1 else f"{count} cards"
        state = f"only {left} remain{'s' * (left == 1)}" if left else "the deck is empty"
        primitives.refuse(
            GameError, f"Cannot draw {wanted}: {state}. Check the deck's size before drawing."
        )
    return count


class BaseDeck(ABC, Generic[T]):
    """A `Deck`, less the storage of its cards. `draw` calls `_check(1)` when it has none."""

    __slots__ = ("_primitives",)
    _primitives: DiscretePrimitives

    @abstractmethod
    def draw(self) -> T: ...

    @abstractmethod
    def __len__(self) -> int: ...

    def deal(self, k: int) -> list[T]:
        if type(k) is not int or not 0 <= k <= len(self):
            k = self._check(k)
        return [self.draw() for _ in range(k)]

    def _check(self, k: int) -> int:
        return cards_to_deal(self._primitives, k, len(self))

    def __iter__(self) -> NoReturn:
        raise TypeError(
            "A deck cannot be looked through, since its order is not decided until it is drawn. "
            "Use draw(), deal(k), count(card) or len()."
        )

    def __repr__(self) -> str:
        return f"<deck of {len(self)}>"
