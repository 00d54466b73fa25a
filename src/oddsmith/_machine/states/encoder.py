"""Walks the objects that a stopped play holds, and gives each a canonical form."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import NoReturn, cast

from oddsmith._machine.assumptions import Assumption, Kind, Variable
from oddsmith._machine.constants import OWN_FORMS, Form
from oddsmith._machine.run import Run
from oddsmith._machine.signals import Unencodable
from oddsmith._machine.states.floors import raised
from oddsmith._machine.states.uniforms import UniformTable
from oddsmith._machine.values.abstract import Abstract, Decoder, Encoder, Use
from oddsmith._machine.values.coarse import Coarse
from oddsmith._machine.values.recent import HISTORIES, history_form
from oddsmith._machine.values.tally import KINDS, Change, Tally, release, split, unknown
from oddsmith._machine.values.undecided import known
from oddsmith._machine.values.uniform import Continuous

Handler = Callable[["Walk", object], Form]
Slot = tuple[int, Variable, Assumption | None]
"""Where an object is among a state's values, what holds it, and why its order may be forgotten."""

_stamps = itertools.count()


class _Shared(Exception):
    """An object that was taken to have one holder has another holder after all."""


class Walk(Encoder):
    def __init__(
        self, run: Run, added_to: frozenset[str], handler: Callable[[type], Handler]
    ) -> None:
        """`added_to` names the attributes and cells that may be counters."""
        self.run, self.added_to = run, added_to
        self.literal = False
        """Whether to keep every number and every order as it is."""
        self.variable = Variable(None, "")
        """The one through which the current object was reached."""
        self.order: Assumption | None = None
        """The assumption on which its order may be forgotten, if there is one."""
        self.counters: list[tuple[Variable, Change]] = []
        self.reordered: dict[int, Assumption] = {}
        """By id, the sets and dicts whose order has been forgotten."""
        self.left_out: dict[Variable, None] = {}
        """Those of which some items have been left out."""
        self.plans: dict[Variable, bool | None] = {}
        self.recipes: dict[int, tuple[object, object]] = {}
        """By id, the iterators that the walk has had to step, and what they were before."""
        self.histograms = []
        self.uniforms = UniformTable(run)
        self._outermost: object = None
        """The value of `variable` itself."""
        self.abridges = bool(run.assumptions.withdrawn[Kind.SHORT])
        """Whether only the end of a history is kept."""
        self._find_handler = handler
        self._handlers: dict[type, Handler] = {}
        self._orders: dict[Variable, Assumption | None] = {}
        self._uncopied = run.assumptions.withdrawn[Kind.COPY]
        self._tokens, self._shared = run.constants.tokens, run.shared.objects
        self._list = None if list in self._uncopied else handler(list)
        self.key_orders: dict[tuple[Variable, frozenset[Form]], Sequence[Form]] = {}
        """The first order in which each variable's dicts had each set of keys."""
        self.tidy_rows: set[tuple[Variable, int]] = set()
        """The variables and lengths of lists that have been saved as they are, being sorted."""
        self._numbers: dict[int, int] = {}
        self._alive: list[object] = []
        self._dropped: set[int] = set()
        self._needed: set[int] = set()

    def state(
        self, values: list[object], objects: Sequence[Slot], idle: Sequence[int]
    ) -> tuple[Form, ...]:
        """The values with forms at these places, and then the histograms and their class sizes."""
        plainly, of_list = not (self._uncopied or self.abridges), self._list
        while True:
            self.stamp, self.histograms, self.counters = next(_stamps), [], []
            self._numbers, self._alive, key = {}, [], values.copy()
            if self._dropped or self.reordered:
                self._dropped, self.reordered = set(), {}
            try:
                for place, variable, order in objects:
                    value = values[place]
                    if plainly and (token := self._tokens.get(id(value))):
                        key[place] = token
                        continue
                    self.variable, self.order, self._outermost = variable, order, value
                    if self.abridges and (history := self._history(variable, value)):
                        key[place] = history
                    elif type(value) is list and of_list and id(value) not in self._shared:
                        key[place] = of_list(self, value)
                    else:
                        key[place] = self.form(value)
                break
            except _Shared:
                pass
        for place in idle:
            shared = id(cell := values[place]) in self._shared
            key[place] = self.form(cell) if shared else self.known(cell) or (Decoder.cell,)
        if self._needed or self.recipes:
            self._needed, self.recipes = set(), {}
        if not self.histograms:
            return *key, (), ()
        sizes: list[int] = []
        entries: tuple[Form, ...] = ()
        for histogram in self.histograms:
            entries += (histogram.entry(sizes),)
        return *key, entries, tuple(sizes)

    def again(self) -> NoReturn:
        """Start the walk afresh, since something that it has saved has been changed."""
        raise _Shared

    def order_of(self, variable: Variable) -> Assumption | None:
        if variable not in self._orders:
            holds = self.run.assumptions.hold(Kind.ORDER, variable)
            self._orders[variable] = Assumption(Kind.ORDER, variable) if holds else None
        return None if self.literal else self._orders[variable]

    def forgets_order(self, tidy: Callable[[], bool]) -> bool:
        """Whether that pays, because the variable has held a container that is not tidy."""
        if not self.run.assumptions.hold(Kind.TIDY, self.variable):
            return True
        return not tidy() and self.run.withdraw(Assumption(Kind.TIDY, self.variable))

    def form(self, value: object) -> Form:
        kind: type = type(value)
        if kind in OWN_FORMS:
            return value
        if kind in self._uncopied and id(value) not in self._shared:
            raise Unencodable(f"a {kind.__name__}, whose identity matters")
        if token := self._tokens.get(id(value)):
            return token
        if isinstance(value, Abstract):
            return value.encode(self)
        if id(value) in self._shared:
            return self.run.constants.token(value)
        handler = self._handlers.get(kind) or self._handlers.setdefault(
            kind, self._find_handler(kind)
        )
        return handler(self, value)

    def forms(self, values: Iterable[object]) -> list[Form]:
        return [value if type(value) in OWN_FORMS else self.form(value) for value in values]

    def known(self, value: object) -> Form:
        numbers, identity = self._numbers, id(value)
        if identity in numbers:
            return _again, numbers[identity]
        if identity in self._dropped:
            self._needed.add(identity)
            raise _Shared
        numbers[identity] = len(numbers)
        self._alive.append(value)
        return None

    def uniform(self, number: Abstract) -> Form:
        return self.uniforms.form(self, cast("Continuous", number), number is self._outermost)

    def are_new(self, values: Sequence[object]) -> bool:
        """Whether these are all different, and none has been met."""
        identities = set(map(id, values))
        if self._dropped and (shared := self._dropped & identities):
            self._needed |= shared
            raise _Shared
        return len(identities) == len(values) and self._numbers.keys().isdisjoint(identities)

    def number(self, values: Sequence[object]) -> None:
        """What `known` does, for many that are new."""
        self._numbers.update(zip(map(id, values), itertools.count(len(self._numbers))))
        self._alive.append(values)

    def may_drop(self, *values: object) -> bool:
        """Whether to take it that nothing else holds these. If wrong, the walk restarts."""
        identities = set(map(id, values))
        if not all(
            each.isdisjoint(identities)
            for each in (self._numbers.keys(), self._needed, self._shared.keys())
        ):
            return False
        self._dropped |= identities
        return True

    def held(self, variable: Variable, value: object, growing: bool) -> Form:
        run, value = self.run, known(value)
        if variable in run.assumptions.floors and not self.literal:
            for above, change in raised(run, [variable], [value]).values():
                self.counters.append((variable, change))
                return _counter, len(self.counters) - 1, above
        if self.abridges and (history := self._history(variable, value)):
            return history
        if is_counter(run, variable, value, growing and not self.literal):
            phase, change = split(run, variable, value)
            self.counters.append((variable, change))
            return _counter, len(self.counters) - 1, phase
        if type(value) in OWN_FORMS:
            return value
        outer = self.variable, self.order
        self.variable, self.order, self._outermost = variable, self.order_of(variable), value
        form = self.form(value)
        self.variable, self.order = outer
        return form

    def _history(self, variable: Variable, value: object) -> Form:
        kind = type(value)
        if kind not in HISTORIES or self.literal or kind in self._uncopied:
            return None
        return None if id(value) in self._shared else history_form(self, variable, value)

    def named(self, name: str, value: object) -> Form:
        """The form of what an attribute or a cell holds."""
        return self.held(Variable(None, name), value, name in self.added_to)


def is_counter(run: Run, variable: Variable, value: object, growing: bool) -> bool:
    if variable in run.assumptions.floors:
        return type(value) is Tally
    if type(value) is Tally:
        return run.assumptions.hold(Kind.TALLY, variable) or release(run, value)
    if growing and type(value) is Coarse and type(value.example()) in KINDS:
        value.real(run, Use.ARITHMETIC)
    return growing and type(value) in KINDS and run.assumptions.hold(Kind.TALLY, variable)


def _again(decoder: Decoder, number: int) -> object:
    decoder.mutable += 1
    return decoder.numbered(number)


def _counter(decoder: Decoder, number: int, phase: Form) -> Tally:
    return unknown(decoder.counters[number], decoder.counters.stop, phase)
