"""What a frozen state records of one pool of symbols: a histogram, and never which is which."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from oddsmith._explore.universe import Bag, Universe

Marks = tuple[Any, ...]
"""What each bag of a state holds for one symbol."""

Entry = tuple[Any, ...]
"""The roll, how many symbols are named, a number for each of those and then for each class."""


class _Codes(dict[Marks, int]):
    """Numbers each combination of marks, leaving room to add a count of symbols to it."""

    def __init__(self, room: int) -> None:
        self.room = room
        self.marks: list[Marks] = []

    def __missing__(self, marks: Marks) -> int:
        code = self[marks] = len(self.marks) * self.room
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
        self._codes = _Codes(len(universe.labels) + 1)

    def entry(self) -> Entry:
        """The marks of each named symbol, and how many others have each combination of marks."""
        named, sizes = self.named, self.universe.sizes
        if not self.bags:
            return self, len(named)
        codes = [*map(self._codes.__getitem__, zip(*self.bags))]
        held = []
        if named:
            sizes = sizes.copy()
            for index in named:
                held.append(codes[index])
                sizes[index] = 0
        others: dict[int, int] = {}
        for code, size in zip(codes, sizes):
            if size:
                others[code] = others.get(code, code) + size
        return self, len(named), *held, *sorted(others.values())

    def read(self, entry: Entry) -> tuple[list[int], list[Marks]]:
        """The sizes of the classes, the named symbols first, and the contents of each bag."""
        named, codes = entry[1], entry[2:]
        if not codes:
            others = len(self.universe.labels) - named
            return [1] * named + [others] * bool(others), []
        room, marks = self._codes.room, self._codes.marks
        sizes = [code % room or 1 for code in codes]
        return sizes, [*zip(*[marks[code // room] for code in codes])]
