"""The intermediate representation: basic blocks of three-address instructions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto, unique
from typing import NamedTuple

from oddsmith._frozen import frozen

Register = str
"""A variable's name. The compiler's own end in `$` and a number, after any label for users."""


@dataclass(frozen=True, eq=False)
class Const:
    value: object


Operand = Register | Const


class Span(NamedTuple):
    """Where a piece of syntax is written."""

    filename: str
    line: int
    column: int = 0
    end: tuple[int | None, int | None] = (0, 0)


class Marker(Enum):
    UNBOUND = auto()
    """Held by a variable that has no value, and by a `min` or `max` that has had no item."""


UNBOUND = Const(Marker.UNBOUND)
NONE = Const(None)


@unique
class Op(Enum):
    """Each value lists the operands. An operator is a `Const` of a function in `operator`."""

    MOVE = "value"
    CHECK = "variable, name: raises if it is unbound"
    GLOBAL = "name"
    SET_GLOBAL = "name, value"
    NEW_CELL = "contents"
    CELL = "cell, name"
    SET_CELL = "cell, value"
    FUNCTION = "code, defaults, keyword defaults, annotations, cells..."
    BINARY = "operator, left, right"
    UNARY = "operator, operand"
    NOT = "operand"
    IS = "left, right"
    ATTRIBUTE = "owner, name"
    SET_ATTRIBUTE = "owner, name, value"
    ITEM = "container, key"
    SET_ITEM = "container, key, value"
    SLICE = "start, stop, step"
    TUPLE = "items..."
    LIST = "items of a new list..."
    APPEND = "list, item: to a list that is still being built"
    ADD = "set, item, iterator: to a set that is still being built"
    UNPACK = "iterable, count, place of the star or None: gives a sequence"
    PART = "unpacked sequence, place"
    FORMAT = "value, conversion, specification, span"
    JOIN = "strings..."
    CATCHES = "exception, classes"
    FOREIGN = "function, arguments...: runs as plain Python"
    TRAVERSE = "iterable, loop or None, whether it draws: may take the items in any order"
    COMMUTES = "iterator, numbers...: checks that such a loop can add these in any order"
    PURE = "code: the one function that has this code and no closure"
    MAP = "function, iterable, label: a list of its results for undecided items, or None"
    REROLL = "iterable, function, *arguments: the same for a function that draws"
    ORDERLESS = "iterator: whether it did choose its own order"
    FOLD = "built-in, accumulator, item, iterator, span, whether items must be immutable"
    FINISH = "iterator, accumulator, whether that is a container: ends a traversal"
    ENTER = "loop, iterable or None: gives the loop's iterator"

    JUMP = "ends a block, as do those below"
    BRANCH = "condition: to the first successor if it is true"
    HEAD = "loop: where its states may merge"
    NEXT = "iterator: to the second successor if it has run out"
    CALL = "function, keywords, arguments...: the last arguments go with the keywords"
    YIELD = "item"
    RETURN = "result"
    RAISE = "exception, cause or UNBOUND"


@dataclass(eq=False)
class Instruction:
    op: Op
    target: Register | None
    operands: tuple[Operand, ...]
    line: int

    @property
    def reads(self) -> list[Register]:
        return [operand for operand in self.operands if isinstance(operand, str)]

    def constant(self, place: int) -> object:
        """The value of an operand, or None if it is a register."""
        operand = self.operands[place]
        return operand.value if isinstance(operand, Const) else None


@dataclass(eq=False)
class Loop:
    span: Span
    iterator: Register | None
    draws: bool
    """Whether a pass is expected to draw. Other loops merge only after a pass that branched."""
    once: bool = False
    """Whether it is taken to make at most one pass, and so has no way back to its head."""
    delegates: bool = False
    """Whether it is a `yield from` something that may have another holder."""
    tested: frozenset[Register] = frozenset()
    """The variables that its condition reads."""
    number: int = -1
    """That of the block at its head."""
    lists: bool = False
    """Whether each pass adds an item to a list, whose length then counts the passes anyway."""
    scratch: frozenset[Register] = frozenset()
    """The variables that a pass assigns, if it otherwise only adds to variables."""
    commutes: bool = False
    """Whether, as far as its variables show, its passes can come in any order."""
    counted: bool = False
    """Whether it ignores its items, so that over a range it can be a clock."""


@dataclass(eq=False)
class Block:
    number: int = -1
    """Only a loop's way back to its head leads to a lower number."""
    instructions: list[Instruction] = field(default_factory=list)
    successors: tuple["Block", ...] = ()
    loops: tuple[Loop, ...] = ()
    """Those that it is written inside, outermost first."""
    handler: "Block | None" = None
    """Where an exception leads."""
    caught: Register | None = None
    """In a handler, the register that receives the exception."""
    handling: Register | None = None
    """The exception that `sys.exception()` gives here."""
    live: frozenset[Register] = frozenset()
    """On entry."""
    final: bool = False
    """Whether no drawing loop lies ahead within the function."""

    @property
    def end(self) -> Instruction:
        return self.instructions[-1]


GENERATOR: Register = "$generator"
"""The first parameter of a generator function's code: the generator object."""


@dataclass(eq=False)
class Function:
    name: str
    span: Span
    parameters: tuple[Register, ...]
    """Followed by the cells of its closure."""
    cells: frozenset[Register]
    blocks: list[Block]
    is_generator: bool
    recursive: bool
    fine: bool
    resolved: dict[tuple[str, ...], object]
    """The globals, and their attributes, that were compiled as constants."""
    scanned: frozenset[str]
    """Variables whose items are all read."""
    endless: bool = False
    """See `Hints`."""
    unbound: frozenset[Register] = frozenset()
    """Variables that may be read before they are assigned."""


@frozen
class Hints:
    """What is known or assumed about a function, beyond its source."""

    draws: frozenset[str] = frozenset()
    """Names of functions and methods that draw."""
    drawing_loops: frozenset[Span] = frozenset()
    single_loops: frozenset[Span] = frozenset()
    unfolded: frozenset[Span] | None = frozenset()
    """Comprehensions that must be listed before they are summed or compared, or None for all."""
    packs: frozenset[str] = frozenset()
    """Global lists that no other code can reach."""
    recursive: bool = False
    fine: bool = False
    """Whether states may merge between any two operations, and not only at loop heads."""
    endless: bool = False
    """Whether it is a game that yields. It then makes no generator, and runs on past each yield."""


class Unsupported(Exception):
    """The function uses something that the IR lacks. The argument completes "It uses ..."."""


def apply(
    function: Callable[..., object], arguments: Sequence[object], *keywords: Mapping[str, object]
) -> object:
    """What a call with `*` or `**` is compiled to."""
    return function(*arguments, **merged(function, keywords))


def spread(items: list[object], more: Iterable[object]) -> None:
    """What `*` in a display is compiled to."""
    items += [*more]


def context_methods(kind: type) -> tuple[object, object]:
    """What `with` is compiled to. The last two items are the methods that enter and leave."""
    methods = getattr(kind, "__enter__", None), getattr(kind, "__exit__", None)
    if None in methods:
        raise TypeError(f"{kind.__name__!r} object does not support the context manager protocol")
    return methods


def merged(function: object, groups: Sequence[Mapping[str, object]]) -> dict[str, object]:
    keywords: dict[str, object] = {}
    for group in groups:
        for name, value in {**group}.items():
            if name in keywords:
                called = getattr(function, "__qualname__", function)
                raise TypeError(f"{called}() got multiple values for keyword argument {name!r}")
            keywords[name] = value
    return keywords


def shown(register: Register) -> str:
    """What to call a register in output, which for most of the compiler's own is nothing."""
    return register.partition("$")[0]
