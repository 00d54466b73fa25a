"""What the machine takes for granted until the rules contradict it. Retries end, since an
assumption that has been withdrawn is never made again."""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from oddsmith._ir.instructions import Span


class Kind(Enum):
    """Each value says what is assumed of an assumption's subject."""

    TALLY = "This variable is only added to until the play's last lines."
    CLOCK = "This loop is inside no other loop that is not a clock."
    TIDY = "The containers that this variable holds never differ in their order alone."
    ORDER = "The order of the containers that this variable holds is never seen."
    COARSE = "What is drawn here can be sorted into a few classes that the rules treat alike."
    UNCOMPARED = "Values of this population are not compared with one another."
    SYMMETRY = "Values of this population are interchangeable."
    LAZY = "A draw made here may be decided when it is looked at."
    UNSORTED = "Draws that are sorted here are not looked at in the order in which they fell."
    TOTAL = "What `nlargest` and its like select from is totally ordered, so a sort can do that."
    ONE_PASS = "No long list of the draws made here outlives a pass that decides them."
    FIXED = "The places of a list that this line indexes at random are not worth forgetting."
    UNREAD = "Nothing reads this item, or the text that is made here, or a draw that is used here."
    SMALL = "The search is too small to gain by leaving out unread items, or their places."
    FEW = "The states differ little, in this respect, in what they know of their uniform numbers."
    OPAQUE = "No uniform number is put into this library function, or an array of this shape."
    INLINE = "This function is not worth solving by itself."
    FRESH = "The instances of this class, or the dicts with these keys, are not worth interning."
    FROZEN = "Those do not change."
    FOLD = "This comprehension can be summed or compared as it goes."
    TAIL = "A recursive call that is added to gives a number."
    QUIET = "This loop or function does not draw."
    REPEATS = "This loop makes more than one pass."
    SINGLE = "This loop, once seen to make one pass, never makes more."
    SHALLOW = "This function is not recursive."
    NARROW = "Few sequences of draws lie between one loop head and the next."
    MERGE = "The states at this place can be saved."
    INNER_CLASS = "A class that a play defines does not change."
    COPY = "Nothing can tell an object from its copy."
    VALUE = "Nothing can tell equal tuples apart."
    COLLECTED = "No generator is closed because one that yields from it is collected."
    FITS = "The states will fit within the limits."
    COMPLETE = "Exploring every state is worth it, and gives an exact answer."
    WHOLE = "No sub-roll is worth cutting short, where its results have no end."
    SHORT = "No history is long enough to gain by keeping only its end."
    RECENT = "Only the last few items and the length of this history are read."
    UNTRIED = "These counters need no floor."
    STEPPED = "No exception passes through `map` and its like, which can then run as generators."

    __hash__ = object.__hash__  # Enum's own is Python code, and these are looked up on each branch.


ABSTRACTIONS = frozenset(
    {Kind.TALLY, Kind.CLOCK, Kind.ORDER, Kind.COARSE, Kind.SYMMETRY}
    | {Kind.LAZY, Kind.UNREAD, Kind.FOLD, Kind.TAIL, Kind.UNSORTED, Kind.FROZEN, Kind.RECENT}
)
"""Without these, only states that are plainly equal merge."""


class Assumption(NamedTuple):
    kind: Kind
    subject: Hashable = None


class Variable(NamedTuple):
    function: Span | None
    """None for an attribute or a cell, which goes by its name alone."""
    name: str


@dataclass(eq=False)
class Floor:
    """Counters that never fall below `least` once all have reached it, and then rise as one."""

    members: tuple[Variable, ...]
    least: int = 0
    raises: int = 0


class Window(NamedTuple):
    """What is read of a history: so many last items, and whether some texts occur in it."""

    size: int = 1
    patterns: frozenset[str] = frozenset()


class Assumptions:
    def __init__(self, never: frozenset[Kind], exhaustive: bool) -> None:
        self.never = set(never)
        self.exhaustive = exhaustive
        """Whether no play may be left unexplored."""
        self.floors: dict[Variable, Floor] = {}
        self.windows: dict[Variable, Window] = {}
        self.withdrawn: dict[Kind, set[Hashable]] = {kind: set() for kind in Kind}
        self.moduli: dict[Variable, int] = {}
        """Counters whose remainder by this number must stay in the state."""
        self.lengths: dict[Variable, set[int] | None] = {}
        """Those of the lists and dicts of scalars that a variable has held.
        None if it is read whole."""
        self.kept_items: set[Hashable] = set()
        """Items that are read, and are not numbers that could be tallies."""
        self.indexes = False
        """Whether a draw may have indexed a list that is stored into."""
        self.selects = False
        """Whether a sort has stood in for a heap, so that `Kind.TOTAL` matters."""
        self.notes: dict[str, None] = {}
        """Sentences for `--explain`, in order and without repeats."""
        self.obstacles: dict[str, None] = {}
        """Sentences on places where no states merge at all."""

    def interned(self) -> set[Hashable]:
        """The kinds of card that are made constants."""
        fresh = self.withdrawn[Kind.FRESH]
        return fresh and fresh - self.withdrawn[Kind.FROZEN]

    def hold(self, kind: Kind, subject: Hashable = None) -> bool:
        return subject not in self.withdrawn[kind] and kind not in self.never

    def summary(self) -> object:
        """A value that changes whenever the assumptions do."""
        floors = {variable: floor.least for variable, floor in self.floors.items()}
        kept = {**self.moduli}, floors, {**self.windows}
        return [*map(len, self.withdrawn.values())], len(self.never), kept
