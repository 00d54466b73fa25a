"""A list, set or dict of the symbols of one pool, kept as one mark for each orbit."""

import itertools
import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import cast

from oddsmith._machine.assumptions import Assumption
from oddsmith._machine.constants import Form, value_of
from oddsmith._machine.run import Run
from oddsmith._machine.values.abstract import Abstract, Compact, Decoder, Encoder, Use
from oddsmith._machine.values.symbol import Marks, Symbol, Universe
from oddsmith._machine.values.undecided import hidden

EMPTY: dict[type, Callable[[], object]] = {
    **{kind: kind for kind in (list, set, dict, Counter)},
    defaultdict: lambda: defaultdict(int),
}


class Bag(Compact):
    """A mark is a count in a list, 1 in a set, the value's form in a 1-tuple in a dict, or None.

    Only searches and changes by a symbol of the pool keep this form.
    """

    __slots__ = ("kind", "marks", "order", "universe")

    def __init__(self, kind: type, order: Assumption, universe: Universe, marks: Marks) -> None:
        self.kind, self.order, self.universe, self.marks = kind, order, universe, marks
        self.size = 0
        self.container = None

    def takes(self, member: object) -> bool:
        return (
            type(member) is Symbol and member.universe is self.universe and self.container is None
        )

    def mark(self, member: Symbol, mark: Hashable, growth: int) -> None:
        self.marks[member.orbit] = mark
        self.size += growth

    def settled(self, run: Run) -> object:
        if self.container is None:
            symbols = [symbol for group in self.universe.members(self.marks) for symbol in group]
            marks = [self.marks[symbol.orbit] for symbol in symbols]
            made = self.container = EMPTY[self.kind]()
            if isinstance(made, list):
                counted = zip(symbols, cast("list[int]", marks))
                made += hidden([symbol for symbol, n in counted for _ in range(n)], self.order)
            elif isinstance(made, set):
                made.update(symbols)
            else:
                dict.update(cast("dict[object, object]", made), zip(symbols, map(entry, marks)))
            if not isinstance(made, list) and (made or self.kind is set):
                run.orders.hidden[id(made)], run.symbol_keys = (made, self.order), True
        return self.container

    def describe(self) -> str:
        return f"<a {self.kind.__name__} of {operator.index(self.size)} symbols>"

    def values(self) -> list[object]:
        """Those of a dict, in no particular order."""
        orbits = zip(self.marks, self.universe.sizes)
        return [entry(mark) for mark, size in orbits if mark for _ in range(size)]

    def distinct(self, kind: type, order: Assumption) -> "Bag":
        """The set or the `Counter` of a list."""
        marks = [mark and (1 if kind is set else (mark,)) for mark in self.marks]
        bag = Bag(kind, order, self.universe, self.universe.marks(marks))
        bag.size = sum(itertools.compress(self.universe.sizes, marks))
        return bag

    def copy(self) -> "Bag":
        twin = Bag(self.kind, self.order, self.universe, self.universe.marks(self.marks))
        twin.size = self.size
        return twin

    def encode(self, encoder: Encoder) -> Form:
        if self.container is not None or not self.size:
            return encoder.form(self.settled(encoder.run))
        return encoder.known(self) or self.contents(encoder)

    def contents(self, encoder: Encoder) -> Form:
        return (
            _decode,
            self.kind,
            self.order,
            self.universe,
            self.universe.save(encoder, self.marks),
        )


class Values(Abstract):
    """`bag.values()`, which can be summed or searched without naming any symbol."""

    __slots__ = ("bag",)

    def __init__(self, bag: Bag) -> None:
        self.bag = bag

    def settled(self, run: Run) -> object:
        return cast("dict[object, object]", self.bag.settled(run)).values()

    def real(self, run: Run, use: Use) -> object:
        return self.settled(run)

    def encode(self, encoder: Encoder) -> Form:
        return _decode_values, encoder.form(self.bag)

    def describe(self) -> str:
        return "<the values of a dict>"


def entry(mark: Hashable) -> object:
    """The value that a dict's mark stands for."""
    return value_of(cast("tuple[Form]", mark)[0])


def bagged(
    kind: type, order: Assumption, members: Sequence[object], values: Sequence[Form] = ()
) -> Bag | None:
    """A bag of the members, with these values if it is a dict, if all are of one pool."""
    if not members or not {Symbol}.issuperset(map(type, members)):
        return None
    symbols = cast("Sequence[Symbol]", members)
    universe = symbols[0].universe
    marks: Marks = [None] * len(universe.sizes)
    for place, symbol in enumerate(symbols):
        if symbol.universe is not universe:
            return None
        before = cast("int", marks[symbol.orbit] or 0)
        marks[symbol.orbit] = (values[place],) if values else before + 1
    bag = Bag(kind, order, universe, marks)
    bag.size = len(symbols)
    return bag


def _decode(decoder: Decoder, kind: type, order: Assumption, universe: Universe, place: int) -> Bag:
    bag = Bag(kind, order, universe, universe.marks(universe.restored[place]))
    orbits = zip(cast("list[int]", bag.marks), universe.sizes)
    bag.size = sum([mark * size if kind is list else size for mark, size in orbits if mark])
    return decoder.keep(bag, bag.copy)


def decode_empty(decoder: Decoder, kind: type, order: Assumption | None) -> object:
    def make() -> object:
        made = EMPTY[kind]()
        if order:
            decoder.run.orders.hidden[id(made)] = made, order
        return made

    return decoder.keep(make(), make)


def _decode_values(decoder: Decoder, bag: Form) -> object:
    decoder.mutable += 1
    owner = decoder.value(bag)
    return Values(owner) if type(owner) is Bag else cast("dict[object, object]", owner).values()
