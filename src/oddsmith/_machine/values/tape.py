"""Numbers that record what is done with them, so that it can be done again with other numbers."""

import operator
from collections.abc import Callable, Sequence
from typing import cast

from oddsmith._machine.constants import Form
from oddsmith._machine.frames import MISSING
from oddsmith._machine.run import Run
from oddsmith._machine.values.abstract import COMPARISONS, Abstract, Encoder, Operator, Use

_RING = (operator.add, operator.iadd, operator.sub, operator.isub, operator.mul, operator.imul)

Operation = Callable[[int, int], int]
Values = list[int]
Picker = Callable[[Values], tuple[int, ...]]


class Tape:
    """A list of values: the inputs, and then constants and results in the order that they arose."""

    def __init__(self, inputs: Sequence[int]) -> None:
        self.values: Values = [*inputs]
        self.inputs = tuple(Size(self, place) for place in range(len(inputs)))
        self._constants: dict[int, int] = {}
        self._steps: dict[tuple[Operation, int, int], int] = {}
        """The place of each result, by its operation and the places of its operands."""
        self._tests: set[int] = set()

    def place(self, value: "Size | int") -> int:
        if isinstance(value, Size):
            return value.place
        if value not in self._constants:
            self._constants[value] = len(self.values)
            self.values.append(value)
        return self._constants[value]

    def keep(self, value: object) -> int:
        """The place of something that is only to be handed back."""
        self.values.append(cast("int", value))
        return len(self.values) - 1

    def apply(self, operation: Operation, left: "Size | int", right: "Size | int") -> "Size":
        step = operation, self.place(left), self.place(right)
        if step not in self._steps:
            self._steps[step] = len(self.values)
            self.values.append(operation(self.values[step[1]], self.values[step[2]]))
        return Size(self, self._steps[step])

    def test(self, operation: Operation, left: "Size | int", right: "Size | int") -> bool:
        place = self.apply(operation, left, right).place
        self._tests.add(place)
        return bool(self.values[place])

    def player(self) -> Callable[[Sequence[int]], Values | None]:
        """What gives the values for other inputs, or None if a test then comes out otherwise."""
        others, tests = self.values[len(self.inputs) :], picker([*self._tests])
        steps = [(place, *step) for step, place in self._steps.items()]
        expected = tests(self.values)

        def play(inputs: Sequence[int]) -> Values | None:
            values = [*inputs, *others]
            for place, operation, left, right in steps:
                values[place] = operation(values[left], values[right])
            return values if tests(values) == expected else None

        return play


def picker(places: Sequence[int]) -> Picker:
    if len(places) > 1:
        return operator.itemgetter(*places)
    return lambda values: tuple(map(values.__getitem__, places))


class Size:
    """A whole number about which nothing can be learnt except by a test that its tape records."""

    __slots__ = ("place", "tape")

    def __init__(self, tape: Tape, place: int) -> None:
        self.tape = tape
        self.place = place

    def __add__(self, other: "Size | int") -> "Size":
        if isinstance(other, int) and other == 0:
            return self
        return self.tape.apply(operator.add, self, other)

    def __sub__(self, other: "Size | int") -> "Size":
        return self.tape.apply(operator.sub, self, other)

    def __mul__(self, other: "Size | int") -> "Size | int":
        if isinstance(other, int) and other in (0, 1):
            return self if other else 0
        return self.tape.apply(operator.mul, self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __gt__(self, other: "Size | int") -> bool:
        return self.tape.test(operator.gt, self, other)

    def __lt__(self, other: "Size | int") -> bool:
        return self.tape.test(operator.lt, self, other)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Size | int):
            return False
        same = isinstance(other, Size) and other.place == self.place
        return same or self.tape.test(operator.eq, self, other)

    def __bool__(self) -> bool:
        return self.tape.test(operator.ne, self, 0)

    def __index__(self) -> int:
        value: int = self.tape.values[self.place]
        self.tape.test(operator.eq, self, value)
        return value


class Taped(Abstract):
    """What the rules hold in place of a whole number that is on a tape."""

    __slots__ = ("size",)

    def __init__(self, size: Size) -> None:
        self.size = size

    def real(self, run: Run, use: Use) -> int:
        return operator.index(self.size)

    def encode(self, encoder: Encoder) -> Form:
        return operator.index(self.size)

    def describe(self) -> str:
        return str(self.size.tape.values[self.size.place])

    def example(self) -> object:
        return 0

    def truth(self, run: Run) -> object:
        return bool(self.size)

    def binary(self, run: Run, operator: Operator, other: object, reflected: bool) -> object:
        other = int(other) if type(other) is bool else other
        if type(other) is not int and type(other) is not Taped:
            return MISSING
        tape, mine, its = (
            self.size.tape,
            self.size,
            other.size if isinstance(other, Taped) else other,
        )
        left, right = (its, mine) if reflected else (mine, its)
        if operator in COMPARISONS:
            return tape.test(cast("Operation", operator), left, right)
        return (
            Taped(tape.apply(cast("Operation", operator), left, right))
            if operator in _RING
            else MISSING
        )


def untaped(value: object) -> object:
    """The number in this run, with no test that others would have to pass."""
    return value.size.tape.values[value.size.place] if type(value) is Taped else value
