"""What the values and operations of one run share."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NoReturn, Protocol, TypeVar

from oddsmith._errors import LimitError, UnsupportedError
from oddsmith._host.shared import SharedObjects
from oddsmith._host.user_code import UserCode
from oddsmith._ir.instructions import Span
from oddsmith._machine.assumptions import Assumption, Assumptions, Kind, Variable
from oddsmith._machine.constants import Constants, Form, card_kind
from oddsmith._machine.control import Control
from oddsmith._machine.frames import Frame, Site
from oddsmith._machine.script import Script
from oddsmith._machine.signals import Abandoned
from oddsmith._rules.chance import Chance

MAX_PASSES = 5_000_000
"""Passes of open-ended loops between one state and the next."""
_TRUSTING = frozenset({Kind.COARSE, Kind.LAZY})
"""These keep what they work out from constants."""

T = TypeVar("T")
Exact = int | Fraction
Terms = tuple[Exact, ...]
"""A multiple of each counter of a state."""
History = list[tuple[Callable[..., object], tuple[Form, ...]]]
"""The calls that made a set from an empty one."""


class Valuation(Protocol):
    """What is known of the counters while a play's last lines are run again."""

    def bounds(self, terms: Terms) -> tuple[Exact | float, Exact | float]: ...


@dataclass(slots=True)
class Ledger:
    """The counters of the state that was resumed."""

    counters: Sequence[Variable] = ()
    readable: bool = False
    """Whether the play is in its last lines, which may read the counters."""
    valuation: Valuation | None = None


@dataclass(slots=True)
class Orders:
    """What the machine does not know of the order of real containers. Keys are ids."""

    hidden: dict[int, tuple[object, Assumption]] = field(default_factory=dict)
    """Sets and dicts that were rebuilt in some other order."""
    histories: dict[int, tuple[object, History]] = field(default_factory=dict)
    """Sets that can be rebuilt in their true order."""
    traversals: list[Assumption] = field(default_factory=list)
    """The loops in progress that take their items in some other order."""
    frozen: dict[frozenset[object], Assumption] = field(default_factory=dict)
    """By value and for the whole search, the frozensets that were made in some other order."""
    sorted_at: dict[Hashable, None] = field(default_factory=dict)
    """For the whole search, the lines at which draws were put in order before being decided."""


class Opaque:
    """A real object that belongs to the machine, and hands out only real values."""

    __slots__ = ()


class Run(Control, Opaque):
    invoke: Callable[..., object]
    """Calls a function as the rules would, with no stop inside it."""

    pick: Callable[..., object]
    """Draws one of some items, with or without weights, as the current site would."""
    pack: Callable[[Sequence[object]], object]
    """Makes a pack of some items."""
    rng: Chance
    undecided: Callable[[Sequence[object], tuple[int, ...], int], list[object] | None]
    """So many draws from constants with weights, if they can all be left undecided."""
    summary: Callable[..., tuple[tuple[object, ...], tuple[int, ...], int] | None]
    """The results of a function for some arguments, their weights, and the weight unexplored."""

    def __init__(
        self, assumptions: Assumptions, user_code: UserCode, shared: SharedObjects, branches: int
    ) -> None:
        super().__init__(assumptions, user_code)
        self.shared = shared
        self.constants = Constants(shared.objects, user_code)
        self.script = Script(self, branches)
        self.ledger = Ledger()
        self.orders = Orders()
        self.serial = 0
        """Counts the runs."""
        self.rechecked = 0
        """How many of the first states, in any search, have been expanded a second time."""
        self.frames: list[Frame] = []
        """Filled as the play stops, innermost first."""
        self.site = Site(Span("", 0), True)
        """The latest call of a built-in or a draw."""
        self.draws = 0
        """How many this run has made, whether or not they have been decided."""
        self.passes = 0
        self.atomic = 0
        """How many calls in progress cannot stop."""
        self.pausing = False
        """Whether the play must stop on coming to its last lines."""
        self.clock: int | None = None
        """The passes of a clock that is starting."""
        self.leaving = False
        """Whether the clock at whose head the play resumed has run out."""
        self.repeats: dict[tuple[object, ...], Callable[[], object]] = {}
        """By its site, its callee and its arguments, what makes a draw again."""
        self.key: object = ()
        """That of the state that was resumed."""
        self.picked: tuple[object, ...] = ()
        """The last choice from a list, for a function that may go on to remove it."""
        self.indexed: object = None
        """The list that was last indexed at a random place."""
        self.exits: list[Callable[..., object]] = []
        """What leaves each of the libraries' context managers that the run is inside."""
        self.rankings: dict[object, tuple[int, ...]] = {}
        """For some constants, how many of them are less than each."""
        self.functions: dict[object, Callable[[object], object]] = {}
        """Those that stand for what a comprehension does to each item."""
        self.symbol_keys = False
        """Whether a symbol has ever been a key of a real set or dict."""
        self.log: list[object] | None = None
        """If set, it receives the value of each draw as that is decided."""

    def begin(self) -> None:
        self.serial += 1
        self.script.depth = self.script.passed = self.draws = self.passes = 0
        self.atomic = 1 if self.ledger.valuation else 0
        self.signal = self.clock = None
        orders = self.orders
        if orders.hidden or orders.histories or orders.traversals:
            orders.hidden.clear()
            orders.histories.clear()
            orders.traversals.clear()

    def changes(self, owner: object = None) -> None:
        """Note an effect, or an exception, which would show the order of a loop's passes."""
        if self.orders.traversals:
            self.withdraw(*self.orders.traversals)
        if id(owner) in self.shared.objects:
            self.changes_constant(card_kind(owner))

    def checked(self, result: T) -> T:
        """The result of code that ran outside the machine, and may have changed a constant."""
        interned = self.assumptions.interned()
        if interned or not self.assumptions.never >= _TRUSTING:
            if change := self.shared.after_call():
                if change.inner and not interned:
                    self.withdraw(Assumption(Kind.INNER_CLASS))
                self.changes_constant()
        return result

    def changes_constant(self, kind: Hashable = None) -> None:
        """Even if the play puts it back, what was worked out from it cannot be trusted."""
        assumptions, interned = self.assumptions, self.assumptions.interned()
        if suspects := interned & {kind} if kind else interned:
            self.withdraw(*(Assumption(Kind.FROZEN, each) for each in suspects))
        if not assumptions.never >= _TRUSTING:
            assumptions.never |= _TRUSTING
            self.withdraw()

    def leave_out(self, kept: int, lost: int) -> None:
        """Branch by these weights, and abandon the second branch."""
        if self.assumptions.exhaustive:
            self.refuse(
                UnsupportedError,
                "This draw has no greatest value, so its chances can only be bounded, and that "
                "will not do for best play, the long run, a drawn or exported model or a tolerance "
                "of 0. Draw from a list of values with weights instead, or use simulate.",
            )
        if self.assumptions.hold(Kind.COMPLETE):
            self.withdraw(Assumption(Kind.COMPLETE))
        if self.script.branch((kept, lost)):
            self.throw(Abandoned())

    def spun_out(self) -> NoReturn:
        self.refuse(
            LimitError,
            f"A loop made {MAX_PASSES:,} passes without a draw, so it probably never ends. "
            "Check its condition, or do long calculations before the game and pass them in.",
        )
