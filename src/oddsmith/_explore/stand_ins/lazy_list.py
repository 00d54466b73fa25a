"""A shuffled list in which a card is chosen only when the rules look at it."""

import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NoReturn, Self

from oddsmith._explore.basics.constants import Form, thaw
from oddsmith._explore.stand_ins.deck import ExactDeck, fill
from oddsmith._explore.stand_ins.intercept import intercept
from oddsmith._explore.stand_ins.stand_in import StandIn
from oddsmith._lower.syntax import Spot

if TYPE_CHECKING:
    from oddsmith._explore.run import Run

_SHORT = 2


class LazyList(StandIn):
    """The places that are not `_known` hold cards from `_deck`, which may have some to spare."""

    __slots__ = ("_deck", "_known", "_length")

    def __init__(self, run: "Run", spot: Spot, cards: list[Any]) -> None:
        self._run = run
        self._spot = spot
        self._known = dict(enumerate(cards))
        self._length = len(cards)
        self._deck = ExactDeck(run)

    @classmethod
    def dealt(cls, run: "Run", spot: Spot, deck: ExactDeck, count: int) -> "LazyList":
        cards = cls(run, spot, [])
        cards._deck, cards._length = deck, count
        return cards

    def _give_up(self, *_: object, **__: object) -> NoReturn:
        note = f"A shuffled list is put in order in full, because of its use at {self._run.here()}."
        self._run.decline(self._spot, note)

    def _shuffle(self) -> None:
        if self._is_whole() and len(self._known) < self._length:
            for card in self._known.values():
                self._deck.add(card)
        else:
            self._deck = ExactDeck.of_cards(self._run, self._all())
        self._known = {}

    def _is_whole(self) -> bool:
        return len(self._deck) == self._length - len(self._known)

    def _place(self, index: Any, problem: str = "list index out of range") -> int:
        index = operator.index(index)
        if not -self._length <= index < self._length:
            raise IndexError(problem)
        return int(index % self._length)

    def _card(self, place: int) -> Any:
        if place not in self._known:
            self._known[place] = self._undecided().draw()
        return self._known[place]

    def _all(self) -> list[Any]:
        return list(map(self._card, range(self._length)))

    def _slice(self, places: range) -> Any:
        """A long slice takes the undecided cards with it, as in `deck = deck[2:]`."""
        hidden = sum(place not in self._known for place in places)
        if hidden <= _SHORT or not self._run.may_loosen(self._slicing()):
            return list(map(self._card, places))
        part = LazyList.dealt(self._run, self._spot, self._undecided(), len(places))
        part._known = {
            new: self._known[old] for new, old in enumerate(places) if old in self._known
        }
        self._deck = ExactDeck(self._run)
        return part

    def _slicing(self) -> Spot:
        return (*self._spot[:2], -1, "shuffle")

    def _undecided(self) -> ExactDeck:
        if not self._deck and len(self._known) < self._length:
            # The cards went with a slice, yet this list needs them too.
            self._run.decline(self._slicing())
        return self._deck

    def _remove(self, places: range) -> None:
        kept = (
            [place for place in range(self._length) if place not in places] if self._known else []
        )
        self._known = {new: self._known[old] for new, old in enumerate(kept) if old in self._known}
        self._length -= len(places)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        if type(index) is slice:
            return self._slice(range(self._length)[index])
        return self._card(self._place(index))

    def __setitem__(self, index: Any, card: Any) -> None:
        if type(index) is slice:
            self._give_up()
        self._known[self._place(index, "list assignment index out of range")] = card

    def __delitem__(self, index: Any) -> None:
        if type(index) is not slice:
            place = self._place(index, "list assignment index out of range")
            index = slice(place, place + 1)
        self._remove(range(self._length)[index])

    def pop(self, index: Any = -1) -> Any:
        place = self._place(index, "pop index out of range" if self else "pop from empty list")
        card = self._card(place)
        self._remove(range(place, place + 1))
        return card

    def append(self, card: Any) -> None:
        self._known[self._length] = card
        self._length += 1

    def extend(self, cards: Iterable[Any]) -> None:
        for card in list(cards):
            self.append(card)

    def __iadd__(self, cards: Any) -> Any:
        self.extend(cards)
        return self

    def insert(self, index: Any, card: Any) -> None:
        place = len(range(self._length)[:index])
        self._known = {old + (old >= place): known for old, known in self._known.items()}
        self._known[place] = card
        self._length += 1

    def reverse(self) -> None:
        self._known = {self._length - 1 - place: card for place, card in self._known.items()}

    def sort(self, **options: Any) -> None:
        self._known = dict(enumerate(sorted(self._all(), **options)))

    def count(self, card: Any) -> int:
        if not self._is_whole():
            return int(self._all().count(card))
        return list(self._known.values()).count(card) + self._deck.count(card)

    def index(self, card: Any, start: int = 0, stop: int | None = None) -> int:
        for place in range(self._length)[start:stop]:
            if card in [self._card(place)]:
                return place
        raise ValueError("the value is not in the list")

    def remove(self, card: Any) -> None:
        del self[self.index(card)]

    def __contains__(self, card: Any) -> bool:
        if self._is_whole():
            return self.count(card) > 0
        return any(card in [self._card(place)] for place in range(self._length))

    def __iter__(self) -> "LazyIterator":
        return LazyIterator(self, 0)

    def __reversed__(self) -> Any:
        return map(self.__getitem__, range(self._length)[::-1])

    def __add__(self, other: Any) -> Any:
        return self._all() + (other._all() if type(other) is LazyList else other)

    def __eq__(self, other: Any) -> Any:
        return self._all() == (other._all() if type(other) is LazyList else other)

    def __ne__(self, other: Any) -> Any:
        return not self == other

    __hash__ = StandIn._give_up

    def _describe(self) -> str:
        known = self._known
        return f"[{', '.join(repr(known[i]) if i in known else '?' for i in range(self._length))}]"

    def _fork(self) -> "LazyList":
        twin = LazyList.dealt(self._run, self._spot, self._deck._fork(), self._length)
        twin._known = self._known.copy()
        return twin

    def _freeze(self, freezer: Any) -> Form:
        places = tuple(sorted(self._known))
        deck = self._deck._freeze(freezer) if len(places) < self._length else None
        cards = (freezer.freeze(self._known[place]) for place in places)
        return _thaw, self._spot, self._length, deck, places, *cards


intercept(LazyList, (list,), LazyList._give_up)


def _thaw(form: Form, thawing: Any) -> LazyList:
    cards: LazyList = thawing.keep(LazyList(thawing.run, form[1], []))
    cards._length = form[2]
    if form[3]:
        fill(cards._deck, form[3], thawing)
    cards._known = {place: thaw(card, thawing) for place, card in zip(form[4], form[5:])}
    return cards


class LazyIterator:
    __slots__ = ("_cards", "_place")

    def __init__(self, cards: LazyList | None, place: int) -> None:
        self._cards = cards
        self._place = place

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if self._cards is None or self._place >= len(self._cards):
            self._cards = None
            raise StopIteration
        self._place += 1
        return self._cards._card(self._place - 1)

    def _freeze(self, freezer: Any) -> Form:
        cards, place = self._cards, self._place
        if cards is not None and freezer.clip(cards):
            cards._deck._check_fresh()
            cards = freezer.temporary(cards._fork())
            del cards[:place]
            place = 0
        return _thaw_iterator, freezer.freeze(cards), place


def _thaw_iterator(form: Form, thawing: Any) -> LazyIterator:
    iterator: LazyIterator = thawing.keep(LazyIterator(None, form[2]))
    iterator._cards = thaw(form[1], thawing)
    return iterator
