"""What a frozen state records of one pool of symbols: a histogram, and never which is which."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from oddsmith._explore.stand_ins.universe import Bag, Universe

Marks = tuple[Any, ...]
"""What each bag of a state holds for one symbol."""

Entry = tuple[Any, ...]
"""The roll, how many symbols are named, and a code for the marks of each class, those first."""


class _Codes(dict[Marks, int]):
    def __init__(self) -> None:
        self.marks: list[Marks] = []

    def __missing__(self, marks: Marks) -> int:
        code = self[marks] = len(self.marks)
        self.marks.append(marks)
        return code


class Roll:
    def __init__(self, universe: "Universe") -> None:
        self.universe = universe
        self.stamp = -1
        """The freezing to which `named` and `bags` belong."""
        self.named: list[int] = []
        """The classes of the symbols that the state holds in order, as they first appear."""
        self.bags: list[Bag] = []
        self._codes = _Codes()

    def entry(self, counts: list[int]) -> Entry:
        """Merge the unnamed classes that have the same marks, and add their sizes to `counts`."""
        named = self.named
        if not self.bags:
            return self, len(named)
        codes = [*map(self._codes.__getitem__, zip(*self.bags))]
        classes: Any = zip(codes, self.universe.sizes)
        held: tuple[int, ...] = ()
        if named:
            held, hidden = tuple(map(codes.__getitem__, named)), set(named)
            classes = [pair for index, pair in enumerate(classes) if index not in hidden]
        others: dict[int, int] = {}
        for code, size in classes:
            others[code] = others[code] + size if code in others else size
        order = sorted(others)
        counts += map(others.__getitem__, order)
        return self, len(named), *held, *order

    def read(self, entry: Entry, counts: Iterator[int]) -> tuple[list[int], list[Marks]]:
        """The sizes of the classes, and the contents of each bag."""
        named, codes = entry[1], entry[2:]
        if not codes:
            others = len(self.universe.labels) - named
            return [1] * named + [others] * bool(others), []
        sizes = [*[1] * named, *itertools.islice(counts, len(codes) - named)]
        return sizes, [*zip(*map(self._codes.marks.__getitem__, codes))]
