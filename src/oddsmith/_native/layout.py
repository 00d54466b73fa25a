"""How values and the runtime's own records lie in memory.

A value is one 64-bit word, whose low three bits are its *tag*. Ints, bools, symbols and *atoms*
are held in the rest of the word. An atom is an immutable Python object, such as a string, that
native code knows only by its number. Any other word points into the arena or into constant memory.
"""

import ctypes
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeAlias, TypeVar

Value: TypeAlias = Any
"""Any value of the game. The compiler checks what a type checker cannot."""

# Tags. Two different words with the same tag below BOOL are unequal values.
INT, LABEL, SYMBOL, MARKER, BOOL, FOREIGN, FLOAT, HEAP = range(8)
"""A LABEL is an atom that equals only itself. A FOREIGN one, such as a Fraction, may not."""

# A value's *kind* is its tag, or for the heap one of these.
LIST, TUPLE, DEQUE = range(8, 11)
UNORDERED = 11
"""A list whose order is not known, so that whatever could see the order traps."""
SET, FROZENSET, DICT, ORDERED, COUNTER, DEFAULT = range(12, 18)
DECK, SHUFFLED = range(18, 20)
"""When exploring, these hold each distinct card followed by its count. SHUFFLED is a list."""
OBJECT, RECORD, OPAQUE = range(20, 23)
"""Instances that are compared by identity, by their fields, and by methods of their own."""

# These kinds exist only while compiling.
RANGE, KEYS, VALUES, ITEMS, ITERATOR, GENERATOR, SLICE, UNIFORM, POOL = range(32, 41)
CLOSURE, BOUND, METHOD, SUPER, CONSTANT_LIST, POINTER = range(41, 47)
ANY, MIXED = -1, -2
"""Not known until run time. ANY is taken for an int in arithmetic, until that proves wrong."""

# The flags in a header's form, above the kind. The detail and the mark follow them.
KIND = 31
FROZEN, STATIC, WATCHED = 32, 64, 128
"""It is an immutable instance; it outlives the play; it is unchanged since a loop began on it."""
DETAIL, MARK = 8, 32
"""Shifts: of a class's number, a deque's maxlen + 1 or a default's kind; and of an alias."""
DETAILS = 2**24 - 1

NONE, EMPTY_TEXT = LABEL, 8 + LABEL
UNBOUND, DISCARDED, TALLY = MARKER, 8 + MARKER, 16 + MARKER
"""The markers from TALLY on are results: each of the model's tallies, returned as it is."""

# Why native code stopped.
TRAPPED, QUESTION, ARENA_FULL, NO_MEMORY, NO_FUEL, DISCARD, IMPOSSIBLE, TOO_WIDE = range(8)
OTHER_OPTIONS = 8

# Sites: which stop a saved state resumes from. The rules' own come after these.
ENDED, START = range(2)
PLAIN, HEAD, ENTRY, READING = range(4)
"""A stop's role: before a draw; at and before a clock's loop; before the tallies are read."""

ONE_COIN, RIPE = 1, 2
"""After one draw of two ways, a run may also toss a coin in the same pass, or the same list."""

MOST_SLOTS, MOST_DRAWS, MOST_SYMBOLS, MOST_TALLIES, MOST_BLOCKS = 1024, 256, 2048, 8, 64
MOST_CLASSES, MOST_ALIASES, CACHED_ANSWERS = 256, 1 << 16, 4096

EDGE, ROW, OFFER, POSITION, SIGHT = range(5)
"""A message's role. A decision has its options, its information set, and perhaps `sees` as it was
given, where that may differ from its key as True does from 1."""

LANES = 8
"""The words in a vector."""

Item = TypeVar("Item")


class Array(int, Generic[Item]):
    """The address of an array. Adding to it counts bytes, and gives a plain int."""

    item: ClassVar[str]
    """As a NumPy dtype."""

    if TYPE_CHECKING:

        def __getitem__(self, index: int) -> Item: ...

        def __setitem__(self, index: int, item: Item) -> None: ...


class Int8s(Array[int]):
    item = "int8"


class Int16s(Array[int]):
    item = "int16"


class Int32s(Array[int]):
    item = "int32"


class Words(Array[int]):
    item = "int64"


class Floats(Array[float]):
    item = "float64"


class Values(Array[Value]):
    item = "int64"


class Struct(ctypes.Structure):
    """A record that Python and native code both use. Each field is a word, or a record."""

    region = "field"
    """Which memory this may overlap. A "word" may be anything."""


Fields = TypeVar("Fields", bound=type[Struct])


def _fields(cls: type) -> list[tuple[str, type]]:
    def c_type(kind: object) -> type:
        if isinstance(kind, type) and issubclass(kind, Struct):
            return kind
        return ctypes.c_double if kind is float else ctypes.c_int64

    return [(name, c_type(kind)) for name, kind in cls.__annotations__.items()]


def struct(cls: Fields) -> Fields:
    """Lay a record out from its annotations."""
    cls._fields_ = _fields(cls)
    return cls


def apart(cls: Fields) -> Fields:
    """The same, for a record that must not share a cache line with another thread's."""
    cls._fields_ = [*_fields(cls), ("_padding", ctypes.c_char * 128)]
    return cls


@struct
class Header(Struct):
    """The start of a value on the heap. Only sets and dicts have the fields after `capacity`."""

    region = "header"

    form: int
    length: int
    items: Values
    capacity: int
    values: Value
    """A list that runs parallel to a dict's keys."""
    index: Words
    """Open addressing: each item's place plus one, or 0."""
    mask: int
    scans: int
    """Searches made since the index went out of date, or -1 while it is good."""
    bitmap: Words
    """A set's members, if all are small ints; or 0 until that is looked into, and -1 if not."""


SEQUENCE_WORDS, TABLE_WORDS = 4, 9


@struct
class Table(Struct):
    """Numbers distinct keys in order of arrival. A key is a word of size, then 16-bit units."""

    slots: Words
    mask: int
    count: int
    keys: Words
    used: int
    starts: Words
    """Where each key begins in `keys`."""
    payload: Words


@struct
class Message(Struct):
    """What expanding a state has found. A key follows, or for a ROW the number of its node."""

    region = "word"

    size: int
    """Bytes to the next."""
    role: int
    hashed: int
    numerator: int
    """For a ROW, bytes to the next row."""
    denominator: int
    """For a ROW, how many branches it took."""


MESSAGE_BYTES = ctypes.sizeof(Message)


@apart
class Context(Struct):
    """All that one thread's native code works on. Each function is handed it."""

    fault: int
    trap: int
    """The number of the place in the rules that was running."""
    fuel: int
    depth: int
    """Of recursive calls."""
    rules: int
    arena: int
    top: int
    end: int
    fields: int
    """How many attributes an instance has room for."""
    classes: Values
    """Each class that has a number, as an atom."""
    compared: Words
    """For each class, a bit for each attribute that `==` compares."""
    blocks: Words
    """What has been taken from `realloc`."""
    spare_bytes: int

    # The generator: SFC64.
    a: int
    b: int
    c: int
    counter: int

    # Keys.
    key: Int16s
    key_end: int
    blurred: int
    """Whether the last key left out something that `==` ignores."""
    aliases: Values
    alias_count: int
    renaming: Words
    renamed: int
    question: int
    answers: Table
    cached: Words
    results: Table

    # One run of the rules from a state.
    frame: Values
    """The site to resume from, and its variables."""
    saved: Values
    saved_count: int
    cursors: int
    """How many of the last pairs in `saved` are a sequence and an iterator's place in it."""
    choices: Words
    widths: Words
    drawn: int
    ripe: int
    """Which draws stop this run: none, ONE_COIN or RIPE."""
    scripted: int
    numerator: int
    denominator: int
    symbols: int
    """The size of the pool."""
    named: int
    """How many of its symbols have been told apart."""
    counters: Words
    tallies: Words
    reading: int
    leaving: int
    """Whether the clock has run out."""
    deciding: int
    """Whether this run began with a decision."""
    position: int
    positions: Table
    sights: Table
    offers: Table


def place_of(name: str, record: type = Context) -> int:
    """Which word of a record a field is."""
    return int(getattr(record, name).offset) // 8
