"""A value that has been left out, on the assumption that nothing reads it.

Such are text that is only printed, an item of a list that is only added to, and a draw that has
served its one purpose.
"""

import operator as ops
from collections.abc import Hashable, Iterable
from typing import NamedTuple, NoReturn

from oddsmith._ir.instructions import shown
from oddsmith._machine.assumptions import Assumption, Kind, Variable
from oddsmith._machine.constants import Form, value_of
from oddsmith._machine.frames import MISSING
from oddsmith._machine.run import Run
from oddsmith._machine.values.abstract import Abstract, Decoder, Encoder, Operator, Use

_CLOSED = {str: (ops.add, ops.iadd), int: (ops.add, ops.iadd, ops.sub, ops.isub)}
"""The operators that give the same type and cannot fail."""


class Item(NamedTuple):
    holder: Variable
    key: Hashable
    """The form of a dict's key, or a list's index, or `MISSING` for all."""
    from_end: bool

    def variable(self) -> Variable:
        return Variable(
            self.holder.function,
            f"{shown(self.holder.name)}[{value_of(self.key)!r}]${self.holder.name}",
        )


class Unread(Abstract):
    __slots__ = ("kind", "place")

    def __init__(self, place: Hashable, kind: type | None = str) -> None:
        """`kind` is its type, if that is known to be a built-in scalar's."""
        self.place, self.kind = place, kind

    def encode(self, encoder: Encoder) -> Form:
        return _decode, self.place, self.kind

    def real(self, run: Run, use: Use) -> NoReturn:
        run.withdraw(Assumption(Kind.UNREAD, self.place))

    def describe(self) -> str:
        return "<unread>"

    def example(self) -> object:
        return self.kind() if self.kind else MISSING

    def binary(self, run: Run, operator: Operator, other: object, reflected: bool) -> object:
        kind = type(other.example() if isinstance(other, Abstract) else other)
        alike = kind is self.kind or (kind is bool and self.kind is int)
        closed = self.kind and alike and operator in _CLOSED.get(self.kind, ())
        return Unread(self.place, self.kind) if closed else MISSING


def read_all(run: Run, items: Iterable[object]) -> None:
    """All of these are about to be read, which saves finding that out one at a time."""
    for item in items:
        if type(item) is Unread and type(item.place) is Item:
            run.withdraw(Assumption(Kind.UNREAD, Item(item.place.holder, MISSING, False)))


def _decode(decoder: Decoder, place: Hashable, kind: type | None) -> Unread:
    return Unread(place, kind)
