"""A deck whose order is not decided until a card is drawn."""

import copy
import math
import operator
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NoReturn

from oddsmith._errors import GameError
from oddsmith._explore.basics.constants import Form, Varies, thaw
from oddsmith._explore.stand_ins.loops import Dealing
from oddsmith._explore.stand_ins.populations import SIMPLE
from oddsmith._explore.stand_ins.universe import Bag, Symbol, Universe, check_comparable

if TYPE_CHECKING:
    from oddsmith._explore.run import Run


class ExactDeck(Dealing):
    """Equal cards are counted, and the symbols of one pool are counted by class."""

    __slots__ = ("_bag", "_counts", "_others", "_run", "_serial", "_size", "_universe")

    def __init__(self, run: "Run") -> None:
        self._run = run
        self._serial = run.serial
        self._size = 0
        self._counts: dict[Form, int] = {}
        self._universe: Any = None
        self._bag: Bag | None = None
        self._others: list[Any] = []
        """Cards that can change, or that hold symbols: each is a branch of its own."""

    @classmethod
    def of_universe(cls, run: "Run", universe: Universe, copies: int) -> "ExactDeck":
        deck = cls(run)
        deck._universe, deck._bag = universe, universe.present().filled(copies)
        deck._size = len(universe.labels) * copies
        return deck

    @classmethod
    def of_counts(cls, run: "Run", counted: Iterable[tuple[Any, int]]) -> "ExactDeck":
        deck = cls(run)
        for card, count in counted:
            deck._add(card, count)
        counts = deck._counts
        alike = len(set(counts.values())) == 1 and not deck._bag and not deck._others
        if alike and SIMPLE.issuperset(map(type, counts)):
            if universe := run.populations.assume(tuple(counts)):
                return cls.of_universe(run, universe, deck._size // len(counts))
        return deck

    @classmethod
    def of_cards(cls, run: "Run", cards: Iterable[Any], copies: int = 1) -> "ExactDeck":
        if type(cards) is range:
            if universe := run.populations.of_values(cards).universe:
                return cls.of_universe(run, universe, copies)
            run.check_branches(len(cards), "A draw from this deck", "Use symbols for its cards.")
        cards = list(cards)
        if SIMPLE.issuperset(map(type, cards)):
            return cls.of_counts(run, ((card, n * copies) for card, n in Counter(cards).items()))
        return cls.of_counts(run, ((card, copies) for card in cards))

    def __len__(self) -> int:
        return operator.index(self._size)

    def __bool__(self) -> bool:
        return bool(self._size)

    def _check_fresh(self) -> None:
        """Even to read an old deck is wrong if it has a bag, which fits only its own run."""
        if self._serial != self._run.serial:
            self._run.refuse(
                GameError,
                "This deck was made in an earlier play, and something such as a cache has kept "
                "it. Make a new deck in each play; a list of its cards may be cached.",
            )

    def draw(self) -> Any:
        self._check_fresh()
        if not self._size:
            message = "Cannot draw a card: the deck is empty. Check `if deck:` before drawing."
            self._run.refuse(GameError, message)
        counts, bag = self._counts, self._bag
        index = self._run.replayed(self._size)
        if index is None:
            weights = tuple(map(operator.mul, bag, self._universe.sizes)) if bag else ()
            if counts or self._others:
                weights = *weights, *counts.values(), *[1] * len(self._others)
            index = self._run.pick(weights)
        self._size -= 1
        if bag:
            if index < len(bag):
                symbol = self._universe.take(index)
                bag[index] -= 1
                return symbol
            index -= len(bag)
        if index >= len(counts):
            return self._others.pop(index - len(counts))
        form = list(counts)[index]
        counts[form] -= 1
        if not counts[form]:
            del counts[form]
        return thaw(form)

    def add(self, card: Any) -> None:
        self._check_fresh()
        self._add(card, 1)

    def _add(self, card: Any, count: int) -> None:
        if not count:
            return
        self._size += count
        if type(card) is Symbol:
            if not self._bag:
                self._universe, self._bag = card._universe, card._universe.filled(0)
            if self._universe is card._universe:
                self._bag[card._index] += count
                return
        try:
            form = self._run.constants.form(card)
        except Varies:
            self._others += [card] * count
        else:
            self._counts[form] = self._counts.get(form, 0) + count

    def count(self, card: Any) -> int:
        counts, bag = self._counts, self._bag
        if bag:
            self._check_fresh()
        if type(card) in SIMPLE and SIMPLE.issuperset(map(type, counts)):
            total = counts.get(card, 0)
        else:
            total = sum(n for form, n in counts.items() if thaw(form) == card)
        if bag and type(card) is Symbol and card._universe is self._universe:
            total += bag[card._index]
        elif bag:
            check_comparable(self._universe, card)
        return total + self._others.count(card)

    def _least_orders(self, count: int) -> int:
        """A lower bound on the branches that dealing `count` cards in order would take."""
        if self._bag:
            return 1
        piles = [*self._counts.values(), *[1] * len(self._others)]
        if count == self._size and count < 10_000:
            return math.factorial(count) // math.prod(map(math.factorial, piles))
        return math.perm(len(piles), min(count, len(piles), 100))

    def _check_deal(self, k: Any) -> int:
        if not hasattr(k, "__index__") or k < 0:
            self._run.refuse(GameError, f"deal() takes a whole number of 0 or more, not {k!r}.")
        if self._size < operator.index(k):
            self._run.refuse(
                GameError,
                f"Cannot deal {k} cards: only {self._size} remain. "
                "Check the deck's size before dealing.",
            )
        return operator.index(k)

    def __iter__(self) -> NoReturn:
        self._run.refuse(
            GameError,
            "A deck cannot be looked through, since its order is not decided until it is drawn. "
            "Use draw(), deal(k), count(card) or len().",
        )

    def __repr__(self) -> str:
        return f"<a deck of {len(self)} cards>"

    def _fork(self) -> "ExactDeck":
        twin = ExactDeck.__new__(ExactDeck)
        twin._run, twin._serial, twin._size = self._run, self._run.serial, self._size
        twin._counts, twin._others = self._counts.copy(), self._others.copy()
        twin._universe, twin._bag = self._universe, self._bag and self._universe.bag(self._bag)
        return twin

    def __copy__(self) -> "ExactDeck":
        if self._bag:
            self._check_fresh()
        return self._fork()

    def __deepcopy__(self, memo: dict[int, Any]) -> "ExactDeck":
        twin = self.__copy__()
        twin._others = copy.deepcopy(self._others, memo)
        return twin

    def _freeze(self, freezer: Any) -> Form:
        if self._bag:
            self._check_fresh()
        return (
            _thaw,
            frozenset(self._counts.items()) if self._counts else None,
            self._universe,
            freezer.bag(self._universe, self._bag) if self._bag else None,
            *(freezer.each(self._others) if self._others else ()),
        )


def _thaw(form: Form, thawing: Any) -> ExactDeck:
    return fill(thawing.keep(ExactDeck(thawing.run)), form, thawing)


def fill(deck: ExactDeck, form: Form, thawing: Any) -> ExactDeck:
    """Give an empty deck the cards of a frozen one."""
    _, counts, universe, bag, *others = form
    if counts:
        deck._counts = dict(counts)
        deck._size += sum(deck._counts.values())
    if bag is not None:
        deck._universe, deck._bag = universe, thawing.bag(universe, bag)
        deck._size += sum(map(operator.mul, deck._bag, universe.sizes))
    if others:
        deck._others = [thaw(card, thawing) for card in others]
        deck._size += len(others)
    return deck
