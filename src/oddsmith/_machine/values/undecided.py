"""A value that has been drawn, and is decided when something first looks at it.

A shuffled list is a real list of these, which share one pack. So is a list whose order has been
forgotten, except that a look at one of its places withdraws that assumption.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NoReturn, cast

from oddsmith._machine.assumptions import Assumption
from oddsmith._machine.constants import Form
from oddsmith._machine.frames import MISSING
from oddsmith._machine.run import Run
from oddsmith._machine.script import ANY_ORDER
from oddsmith._machine.signals import Unencodable
from oddsmith._machine.values.abstract import Abstract, Decoder, Encoder, Use, settle
from oddsmith._machine.values.coarse import Coarse


class Origin(ABC):
    """Where undecided values come from."""

    __slots__ = ()

    @abstractmethod
    def draw(self, run: Run) -> object: ...

    @abstractmethod
    def encode(self, encoder: Encoder) -> Form: ...

    @abstractmethod
    def samples(self) -> Sequence[object]:
        """At least one of each sort of value that may be drawn."""

    def place(self) -> "Undecided":
        return Undecided(self)


class Undecided(Abstract):
    __slots__ = ("origin", "value")

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.value: object = MISSING

    def settled(self, run: Run) -> object:
        if self.value is MISSING:
            value = self.origin.draw(run)
            if type(self.origin) is Unordered:
                return value
            self.value = value
            if run.log is not None:
                run.log.append(value)
        return settle(run, self.value)

    def real(self, run: Run, use: Use) -> object:
        return self.settled(run)

    def encode(self, encoder: Encoder) -> Form:
        if self.value is not MISSING:
            return encoder.form(self.value)
        return encoder.known(self) or (_decode, self.origin.encode(encoder))

    def describe(self) -> str:
        return "?" if self.value is MISSING else repr(self.value)


def _decode(decoder: Decoder, origin: Form) -> Undecided:
    return decoder.made_by(lambda: cast("Origin", decoder.value(origin)).place())


def known(value: object) -> object:
    """What a value has been decided to be, if it has."""
    while type(value) is Undecided and value.value is not MISSING:
        value = value.value
    return value


class Unordered(Origin):
    """Items whose order has been forgotten, on the assumption that it is never seen."""

    lasting = False

    def __init__(self, items: Sequence[object], assumption: Assumption) -> None:
        self.items = items
        self.assumption = assumption
        self.views: dict[Hashable, Coarse] = {}
        self._any: object = MISSING

    def places(self) -> list[object]:
        return [Undecided(self) for _ in self.items]

    def draw(self, run: Run) -> object:
        """Any one of the items. The rules may use it in ways on which all of them agree."""
        if self._any is MISSING:
            self.items = [*map(known, self.items)]
            if run.constants.real_forms(self.items) is None:
                if any(item is not self.items[0] for item in self.items):
                    run.withdraw(self.assumption)
                return self.items[0]
            self._any = Coarse(self, self.items, False).mapped(run, lambda item: item, None)
        return run.withdraw(self.assumption) if self._any is MISSING else self._any

    def samples(self) -> Sequence[object]:
        return self.items

    def split(self, run: Run, groups: Sequence[Sequence[int]] | None, compared: bool) -> NoReturn:
        run.withdraw(self.assumption)

    def encode(self, encoder: Encoder) -> NoReturn:
        # Only part of the list is left, or its order is to be kept from here on.
        encoder.run.withdraw(self.assumption)


def hidden(items: list[object], order: Assumption | None) -> list[object]:
    """A list of the items, which hides their order if that rests on an assumption."""
    return Unordered(items, order).places() if order and len(items) > 1 else items


class AnyOrder(Origin):
    """A set of declared symbols, which has no order. Every order is tried, and all must agree."""

    def __init__(self, groups: Sequence[Sequence[object]]) -> None:
        """The items within a group are interchangeable, so their order is not varied."""
        self._groups = [list(group) for group in groups]

    def places(self) -> list[object]:
        return [Undecided(self) for group in self._groups for _ in group]

    def draw(self, run: Run) -> object:
        groups = self._groups = list(filter(None, self._groups))
        options = tuple(range(len(groups)))
        index = run.script.replayed_choice(options) if options[1:] else 0
        return groups[run.script.new_choice(options, ANY_ORDER) if index is None else index].pop()

    def samples(self) -> Sequence[object]:
        return [item for group in self._groups for item in group]

    def encode(self, encoder: Encoder) -> NoReturn:
        raise Unencodable("a loop over a set of symbols")


def origins(items: Sequence[object]) -> dict[Origin, int]:
    """How many different undecided items each origin has in a list, or 0 if one is repeated."""
    waiting = [item for item in items if type(item) is Undecided and item.value is MISSING]
    counts: dict[Origin, int] = {}
    for item in waiting:
        counts[item.origin] = counts.get(item.origin, 0) + 1
    if len(set(waiting)) < len(waiting):
        for item, times in Counter(waiting).items():
            counts[item.origin] *= times == 1
    return counts


def unhidden(items: Sequence[object]) -> tuple[list[object], Assumption | None]:
    """The items as far as they are known, and the assumption if they are now out of order."""
    found, order = list(map(known, items)), None
    for origin, count in origins(found).items():
        if type(origin) is Unordered and count == len(origin.items):
            found, order = revealed(found, origin, origin.items), origin.assumption
    return found, order


def revealed(items: list[object], origin: Origin, values: Sequence[object]) -> list[object]:
    supply = map(known, values)
    return [next(supply) if type(i) is Undecided and i.origin is origin else i for i in items]
