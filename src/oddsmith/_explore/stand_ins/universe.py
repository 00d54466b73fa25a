"""Symbols, and the classes into which those of one pool fall.

The symbols of a class have the same count in every deck and belong to the same sets, so drawing one
of them stands for drawing any. A symbol that the rules may hold is alone in its class.
"""

import itertools
import numbers
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NoReturn

import numpy as np

from oddsmith._errors import GameError
from oddsmith._explore.basics.constants import Token
from oddsmith._explore.playing.play import Play
from oddsmith._explore.stand_ins.intercept import class_asker, intercept
from oddsmith._explore.stand_ins.roll import Roll
from oddsmith._explore.stand_ins.text import only_for_show
from oddsmith._rules.symbols import Pool

REVERSED, COLLIDING = -1, -2
"""Values of `Play.order`. A positive one seeds a scrambled order."""

_NUMBERS = itertools.count()
_WRITE_INSTEAD = (
    "Symbols are interchangeable, so they can only be drawn, stored, hashed and compared with one "
    "another by ==. If their values matter, draw from a range or a list instead."
)


Bag = list[Any]
"""A *mark* for each class: its symbols' count in a deck, say, or their value in a dict."""


class Universe:
    """The symbols of one pool.

    `population` is set if the rules did not ask for symbols: the engine is only assuming that the
    values of that population are interchangeable.
    """

    def __init__(
        self, play: Play, labels: Sequence[Any], family: int, population: Hashable = None
    ) -> None:
        self.play = play
        self.labels = labels
        self.population = population
        self.pool = Pool(labels)  # type: ignore[arg-type]
        self.pool_token = Token(self.pool)
        self.salt = (family + 1) << 40
        """Shared by pools with labels in common, so that a lookup across them meets `==`."""
        self.number = next(_NUMBERS)
        self.symbols = [Symbol(self, 0)]
        """For each class, the symbol that it is once it has no other."""
        self.tokens = [Token(self.symbols[0])]
        self.serial = -1
        """The run to which `sizes` and `bags` belong."""
        self.sizes: list[int] = []
        self.bags: list[Bag] = []
        self.roll = Roll(self)

    def begin(self, sizes: Sequence[int]) -> None:
        """Start a run with classes of these sizes."""
        self.serial = self.play.serial
        self.sizes = [*sizes]
        self.bags = []

    def present(self) -> "Universe":
        """This universe, in one class if the state did not hold it."""
        if self.serial != self.play.serial:
            self.begin([len(self.labels)] if self.labels else [])
        return self

    def take(self, index: int) -> "Symbol":
        """A symbol of a class. Any others move to a new class."""
        sizes = self.sizes
        if sizes[index] > 1:
            if len(sizes) == len(self.symbols):
                self.symbols.append(Symbol(self, len(sizes)))
                self.tokens.append(Token(self.symbols[-1]))
            sizes.append(sizes[index] - 1)
            sizes[index] = 1
            for bag in self.bags:
                bag.append(bag[index])
        return self.symbols[index]

    def draw(self) -> "Symbol":
        """Any symbol of the pool, each equally likely."""
        index = self.play.replayed(len(self.labels))
        return self.take(self.play.pick(tuple(self.sizes)) if index is None else index)

    def bag(self, marks: Sequence[Any]) -> Bag:
        """A new bag, which grows with the classes for the rest of the run."""
        bag = [*marks]
        self.bags.append(bag)
        return bag

    def filled(self, mark: Any) -> Bag:
        return self.bag([mark] * len(self.sizes))

    def members(self, bag: Bag) -> list[tuple["Symbol", Any]]:
        """Every marked symbol. The bag grows during the loop, until each is alone in a class."""
        return [(self.take(index), mark) for index, mark in enumerate(bag) if mark]

    def tell_apart(self, how: str) -> NoReturn:
        """The rules did something that depends on which symbol is which."""
        play = self.play
        if self.population is None:
            play.refuse(GameError, f"{how} would tell symbols apart. {_WRITE_INSTEAD}")
        if self.population in play.policy.labelled and play.signal is None:
            play.diverged("they drew a value", "they remembered it from that play")
        play.policy.labelled.add(self.population)
        how = how.replace("a symbol", "one").replace("symbols", "them")
        play.retry(f"{self} stay labelled, because of {how[0].lower()}{how[1:]} at {play.here()}.")

    def __str__(self) -> str:
        labels = self.labels
        if isinstance(labels, range) and labels.step == 1:
            return f"The values {labels[0]} to {labels[-1]}"
        return f"The values {', '.join(map(repr, labels[:4]))}" + ", ..." * (len(labels) > 4)


class Symbol:
    __slots__ = ("_index", "_stamp", "_token", "_universe")

    def __init__(self, universe: Universe, index: int) -> None:
        self._universe = universe
        self._index = index
        self._stamp = -1
        self._token: Token | None = None

    def __eq__(self, other: Any) -> bool:
        if type(other) is Symbol and other._universe is self._universe:
            return other is self
        if other is None:
            return False
        check_comparable(self._universe, other)
        return NotImplemented

    def __hash__(self) -> int:
        universe = self._universe
        if universe.population is not None:
            # A lookup among ordinary keys would miss without ever asking the symbol.
            universe.tell_apart("Looking a symbol up in a set or dict")
        play = universe.play
        play.hashes += 1
        order, index = play.order, self._index
        if order > 0:
            index = hash((order, index)) >> 8 & 0xFFFF_FFFF
        elif order:
            index = ~index if order == REVERSED else 0
        return universe.salt + index

    def __format__(self, specification: str) -> str:
        return format(self._label(), specification)

    def __repr__(self) -> str:
        return repr(self._label())

    def __str__(self) -> str:
        return str(self._label())

    def _label(self) -> Any:
        if not only_for_show(self._universe.play):
            self._universe.tell_apart("Making text from a symbol, other than to print it,")
        return self._universe.labels[self._index]

    def __copy__(self, *_: object) -> "Symbol":
        return self

    __deepcopy__ = __copy__

    def _attribute(self, name: str) -> NoReturn:
        self._universe.tell_apart(f"Reading .{name} of a symbol")

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        kind, (_, abstract) = type(self._universe.labels[0]), class_asker()
        # An abstract class such as `Iterable` also accepts whatever has this class's methods.
        misled = abstract and issubclass(Symbol, abstract) and not issubclass(kind, abstract)
        if misled or not _is_uniform(self._universe):
            self._universe.tell_apart("Testing the type of a symbol")
        return kind


def _is_uniform(universe: Universe) -> bool:
    return isinstance(universe.labels, range) or len(set(map(type, universe.labels))) == 1


def check_comparable(universe: Universe, other: Any) -> None:
    """Object unless `other` differs from every symbol of the universe, whatever its label."""
    if type(other) is Symbol:
        theirs = other._universe
        if theirs is universe:
            return
        assumed = universe if universe.population is not None else theirs
        if assumed.population is not None:
            assumed.tell_apart("Comparing a symbol with a value drawn from elsewhere")
        universe.play.refuse(
            GameError,
            "Symbols from two different pools were compared. This usually means that symbols() "
            "is called inside a loop or a helper: make the pool once, and draw from that.",
        )
    asked_for = universe.population is None
    if (asked_for and isinstance(other, numbers.Number)) or _is_label(universe.labels, other):
        universe.tell_apart(f"Comparing a symbol with {_brief(other)}")


def _is_label(labels: Sequence[Any], other: Any) -> bool:
    if type(other) in (int, str, type(None)):
        return other in labels if type(other) is int or not isinstance(labels, range) else False
    if isinstance(other, numbers.Number | np.generic | np.ndarray | str):
        return True
    return not isinstance(labels, range) and other in labels


def _brief(value: Any) -> str:
    plain = type(value) in (int, str, float, bool)
    return repr(value)[:40] if plain else f"a {type(value).__name__}"


def _objecting(how: str) -> Callable[..., NoReturn]:
    def method(self: Symbol, *_: object) -> NoReturn:
        self._universe.tell_apart(how)

    return method


ARITHMETIC: tuple[str, ...] = (
    *("add", "sub", "mul", "truediv", "floordiv", "mod", "divmod", "pow"),
    *("lshift", "rshift", "and", "or", "xor"),
)
ARITHMETIC += (*(f"r{name}" for name in ARITHMETIC), "neg", "pos", "abs", "invert", "round")
CONVERSIONS = ("int", "float", "complex", "index", "trunc", "floor", "ceil")
for _names, _how in [
    (("lt", "le", "gt", "ge"), "Ordering symbols"),
    (ARITHMETIC, "Arithmetic on a symbol"),
    (CONVERSIONS, "Using a symbol as a number or an index"),
    (("len", "iter", "getitem", "contains", "reduce_ex"), "Looking inside a symbol"),
]:
    for _name in _names:
        setattr(Symbol, f"__{_name}__", _objecting(_how))


def _truth(self: Symbol) -> bool:
    labels = self._universe.labels
    if 0 in labels if isinstance(labels, range) else not all(labels):
        self._universe.tell_apart("Testing the truth of a symbol")
    return True


intercept(Symbol, (int, str), Symbol._attribute)
Symbol.__bool__ = _truth  # type: ignore[attr-defined]
