"""Text that is made from abstract values, on the assumption that it is only printed."""

import operator as ops
from collections.abc import Hashable
from typing import NoReturn

from oddsmith._machine.assumptions import Assumption, Kind
from oddsmith._machine.constants import Form
from oddsmith._machine.frames import MISSING
from oddsmith._machine.run import Run
from oddsmith._machine.values.abstract import Abstract, Decoder, Encoder, Operator, Use


class Unread(Abstract):
    __slots__ = ("place",)

    def __init__(self, place: Hashable) -> None:
        self.place = place

    def encode(self, encoder: Encoder) -> Form:
        return _decode, self.place

    def real(self, run: Run, use: Use) -> NoReturn:
        run.withdraw(Assumption(Kind.UNREAD, self.place))

    def describe(self) -> str:
        return "<text>"

    def example(self) -> object:
        return ""

    def binary(self, run: Run, operator: Operator, other: object, reflected: bool) -> object:
        joining = operator is ops.add or operator is ops.iadd
        return self if joining and type(other) in (str, Unread) else MISSING


def _decode(decoder: Decoder, place: Hashable) -> Unread:
    return Unread(place)
