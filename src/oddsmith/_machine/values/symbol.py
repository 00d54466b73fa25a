"""Symbols, and the orbits into which those of one pool fall.

The symbols of an orbit have the same count in every deck and belong to the same sets, so drawing
one of them stands for drawing any. A symbol that the rules may hold is alone in its orbit. A state
records a histogram of the orbits, and never which symbol is which.
"""

import itertools
from collections.abc import Hashable, Iterator, Sequence
from typing import NoReturn, cast

import numpy as np

from oddsmith._errors import GameError
from oddsmith._machine.assumptions import Assumption, Kind
from oddsmith._machine.constants import ATOMS, Form, Token
from oddsmith._machine.frames import MISSING
from oddsmith._machine.run import Run
from oddsmith._machine.values.abstract import Abstract, Encoder, Use
from oddsmith._model.report import some_values

Marks = list[Hashable]
"""For each orbit, what one container has of its symbols: their count, say, or their value."""


class Universe:
    """The symbols of one pool, or of a population that is assumed to be symmetric."""

    def __init__(self, labels: Sequence[Hashable], subject: Hashable, declared: bool) -> None:
        self.labels = labels
        self.symmetry = Assumption(Kind.SYMMETRY, subject)
        self.declared = declared
        self.symbols = [Symbol(self, 0)]
        """For each orbit, the symbol that it is once it has no other."""
        self.serial = -1
        """The run to which `sizes` and the marks belong."""
        self.sizes: list[int] = []
        self._marks: list[Marks] = []
        self._tokens = [Token(self.symbols[0], real=False)]
        self._stamp = -1
        self._named: dict[Symbol, Token] = {}
        """The symbols that the state being encoded holds, as they first appear."""
        self._saved: list[Marks] = []
        self._codes: dict[tuple[Hashable, ...], int] = {}
        self._coded: list[tuple[Hashable, ...]] = []
        self.restored: list[Sequence[Hashable]] = []
        """The marks of each container of the state last decoded."""

    @property
    def has_histograms(self) -> bool:
        """Whether any state has counted symbols that it does not name."""
        return bool(self._coded)

    def begin(self, run: Run, sizes: Sequence[int]) -> None:
        self.serial, self.sizes, self._marks = run.serial, [*sizes], []

    def present(self, run: Run) -> "Universe":
        """This universe, as one orbit if the state did not hold it."""
        if self.serial != run.serial:
            self.begin(run, [len(self.labels)] if self.labels else [])
        return self

    def take(self, orbit: int) -> "Symbol":
        """A symbol of an orbit. Any others move to a new orbit."""
        sizes = self.sizes
        if sizes[orbit] > 1:
            if len(sizes) == len(self.symbols):
                self.symbols.append(Symbol(self, len(sizes)))
                self._tokens.append(Token(self.symbols[-1], real=False))
            sizes.append(sizes[orbit] - 1)
            sizes[orbit] = 1
            for marks in self._marks:
                marks.append(marks[orbit])
        return self.symbols[orbit]

    def draw(self, run: Run) -> "Symbol":
        if self.serial != run.serial:
            self.present(run)
        orbit = run.script.replayed(len(self.labels))
        return self.take(run.script.branch(tuple(self.sizes)) if orbit is None else orbit)

    def marks(self, initial: Sequence[Hashable]) -> Marks:
        """A new list of marks, which grows with the orbits for the rest of the run."""
        self._marks.append(marks := [*initial])
        return marks

    def members(self, marks: Marks) -> list[list["Symbol"]]:
        """Every marked symbol, each now alone, grouped by the orbit that it was in."""
        groups: list[list[Symbol]] = []
        for orbit in [orbit for orbit, mark in enumerate(marks) if mark]:
            groups.append(group := [])
            for _ in range(self.sizes[orbit]):
                group.append(self.take(orbit))
                orbit = len(self.sizes) - 1
        return groups

    def meet(self, encoder: Encoder) -> None:
        if self._stamp != encoder.stamp:
            self._stamp, self._named, self._saved = encoder.stamp, {}, []
            encoder.histograms.append(self)

    def names(self, encoder: Encoder, items: Sequence[object]) -> list[Form] | None:
        """Symbols are renamed in order of appearance. None at an item that is not one of these."""
        if self._stamp != encoder.stamp:
            self.meet(encoder)
        named = self._named
        names: list[Form] = []
        for item in items:
            if type(item) is not Symbol:
                return None
            if item in named:
                names.append(named[item])
            elif item.universe is self:
                named[item] = name = self._tokens[len(named)]
                names.append(name)
            else:
                return None
        return names

    def rank(self, encoder: Encoder, symbol: "Symbol") -> tuple[int, str]:
        """A key to sort by that owes as little as it can to which symbol is which."""
        self.meet(encoder)
        if symbol in self._named:
            return [*self._named].index(symbol), ""
        return len(self._named), repr([marks[symbol.orbit] for marks in self._saved])

    def save(self, encoder: Encoder, marks: Marks) -> int:
        """Enter a container's marks in the histogram, and say where."""
        self.meet(encoder)
        self._saved.append(marks)
        return len(self._saved) - 1

    def entry(self, sizes: list[int]) -> Form:
        """Unnamed orbits that have the same marks are merged."""
        if not self._saved:
            return self, len(self._named)
        named = [symbol.orbit for symbol in self._named]
        codes, others = self._codes, dict[int, int]()
        coded = [codes.get(marks) or self._code(marks) for marks in zip(*self._saved)]
        for orbit, size in enumerate(self.sizes):
            if orbit not in named:
                code = coded[orbit]
                others[code] = others[code] + size if code in others else size
        order = sorted(others)
        sizes += map(others.__getitem__, order)
        return self, len(named), *map(coded.__getitem__, named), *order

    def _code(self, marks: tuple[Hashable, ...]) -> int:
        if marks not in self._codes:
            self._coded.append(marks)
            self._codes[marks] = len(self._coded)
        return self._codes[marks]

    def restore(self, run: Run, sizes: Iterator[int], named: int, *codes: int) -> None:
        """Begin a run from an `entry`."""
        if codes:
            self.begin(run, [*[1] * named, *itertools.islice(sizes, len(codes) - named)])
            self.restored = [*zip(*[self._coded[code - 1] for code in codes])]
        else:
            others = len(self.labels) - named
            self.begin(run, [1] * named + [others] * bool(others))

    def tell_apart(self, run: Run, how: str, misuse: bool = True) -> NoReturn:
        """The rules depend on which symbol is which, or else may: `how` is about "a symbol"."""
        if self.declared and misuse:
            run.refuse(
                GameError,
                f"{how} would tell symbols apart. Symbols are interchangeable, so they can only "
                "be drawn, stored, hashed and compared with one another by ==. If their values "
                "matter, draw from a range or a list instead.",
            )
        how = how[0].lower() + how[1:].replace("a symbol", "one")
        run.withdraw(self.symmetry, note=f"{self} stay labelled, because of {how} at {run.here()}.")

    def __str__(self) -> str:
        return some_values(self.labels)


class Symbol(Abstract):
    """Equal only to itself, so that Python's own containers can search among those of one pool."""

    __slots__ = ("orbit", "universe")

    def __init__(self, universe: Universe, orbit: int) -> None:
        self.universe = universe
        self.orbit = orbit

    def encode(self, encoder: Encoder) -> Form:
        return cast("list[Form]", self.universe.names(encoder, (self,)))[0]

    def real(self, run: Run, use: Use) -> NoReturn:
        if use is Use.RESULT and self.universe.declared:
            run.refuse(
                GameError,
                "The game returned a symbol, which would tell symbols apart. Return a count or a "
                "comparison instead.",
            )
        self.universe.tell_apart(run, f"{use.value} a symbol", use is not Use.LIBRARY)

    def describe(self) -> str:
        return repr(self.universe.labels[self.orbit])

    def example(self) -> object:
        labels = self.universe.labels
        alike = isinstance(labels, range) or len(set(map(type, labels))) == 1
        return labels[0] if alike and type(labels[0]) in ATOMS else MISSING

    def truth(self, run: Run) -> object:
        labels = self.universe.labels
        return True if (0 not in labels if isinstance(labels, range) else all(labels)) else MISSING

    def equals(self, run: Run, other: object) -> bool:
        """`other` is a symbol, or a real value with no `__eq__` of the user's."""
        universe, labels = self.universe, self.universe.labels
        if type(other) is Symbol:
            if other.universe is not universe and _overlap(labels, other.universe.labels):
                if universe.declared and other.universe.declared:
                    run.refuse(
                        GameError,
                        "Symbols from two different pools were compared. This usually means that "
                        "symbols() is called inside a loop or a helper: make the pool once, and "
                        "draw from that.",
                    )
                assumed = other.universe if universe.declared else universe
                assumed.tell_apart(run, "Comparing a symbol with a value drawn from elsewhere")
            return other is self
        if isinstance(other, np.ndarray | np.generic) or _overlap(labels, [other]):
            brief = repr(other)[:40] if type(other) in ATOMS else f"a {type(other).__name__}"
            universe.tell_apart(run, f"Comparing a symbol with {brief}")
        return False


def _overlap(labels: Sequence[object], others: Sequence[object]) -> bool:
    if not isinstance(labels, range):
        labels, others = others, labels
    if not isinstance(labels, range):
        return any(other in labels for other in others)
    if isinstance(others, range):
        return max(labels[0], others[0]) <= min(labels[-1], others[-1])
    return any(
        other in labels if type(other) is int else hasattr(type(other), "__float__")
        for other in others
    )
