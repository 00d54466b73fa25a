"""What rewritten code calls: the other side of everything that `_lower` emits."""

import functools
import inspect
import math
import operator
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from fractions import Fraction
from types import FunctionType, MethodType
from typing import Any, NoReturn

from oddsmith._errors import LimitError
from oddsmith._explore.basics.constants import Constants
from oddsmith._explore.basics.signals import Refreeze, Signal, TallyRead, Unfreezable
from oddsmith._explore.outside import generators
from oddsmith._explore.outside.surroundings import Surroundings
from oddsmith._explore.playing.play import Play
from oddsmith._explore.playing.policy import HELD, Variable, shown
from oddsmith._explore.playing.programs import Programs
from oddsmith._explore.stand_ins import consumers
from oddsmith._explore.stand_ins.loose import KINDS
from oddsmith._explore.stand_ins.populations import Populations
from oddsmith._explore.stand_ins.tally import EXACT, Tally, normalised
from oddsmith._explore.stand_ins.universe import Symbol
from oddsmith._limits import Limits
from oddsmith._lower.program import Program, Resume, Site
from oddsmith._lower.syntax import Spot

MAX_SPINS = 5_000_000
"""Passes of `while` loops between one state and the next."""
MAX_MODULUS = 1_000

Frame = tuple[int, Sequence[Any]]
"""The number of a site, and the values saved there."""


class Run(Play):
    UNBOUND = object()
    Signal, NameError, BaseException = Signal, NameError, BaseException
    iter, next, plus = iter, next, operator.add

    consume, summable = consumers.consume, consumers.summable
    steady, insert_sorted = consumers.steady, consumers.insert_sorted
    shuffled, shuffle_attribute = consumers.shuffled, consumers.shuffle_attribute

    def __init__(self, programs: Programs, limits: Limits, surroundings: Surroundings) -> None:
        super().__init__(programs, limits)
        self.sites: list[Site] = programs.sites
        self.surroundings = surroundings
        self.outer = surroundings.outer
        self.constants = Constants(self.outer, surroundings.caution.identity)
        self.populations = Populations(self)
        self.frames: list[Frame] = []
        """Filled as the rules stop, innermost first."""
        self.stack: list[Frame] = []
        """Emptied as they resume."""
        self.final = True
        """Whether every caller of the running function is about to end the play."""
        self.caller: Site | None = None
        self.passes: int | None = None
        self.leaving = False
        self.unbound = False
        self.spins = 0
        self.loosened: set[Spot] = set()
        self.members: dict[tuple[Spot, Any], Any] = {}
        self.counters: Sequence[Variable] = ()
        """The variables behind the terms of each `Tally`."""
        self.ending = False
        """Whether the state that was resumed has no more drawing loops ahead."""
        self.reads_results = True
        """Whether a result may be any function of the tallies, and not only a linear one."""
        self.valuation: Callable[[Tally], Any] | None = None
        self.shuffled_cards = False
        self.solving_graph = False
        self.playing: Callable[[], AbstractContextManager[None]] = nullcontext
        """Within this, the `random` module and `symbols` answer to the engine."""
        self.adding = self._own_site("recursion", "the sum so far", self._finish_adding)
        self.constructing = self._own_site("constructor", "", self._finish_constructing)

    def _own_site(self, name: str, variable: str, finish: Callable[[Any, Any], Any]) -> Site:
        def resume(run: Run, number: int, saved: Sequence[Any]) -> Any:
            result = self.resume(number)
            if result is self:
                self.frames.append((number, saved))
                return self
            return finish(saved[0], result)

        names = frozenset([variable] if variable else [])
        program = Program(
            name, (name, 0, 0, "function"), {}, (), (), (), names, names, plain=resume
        )
        return self.programs.add_site(program, (variable,))

    def restart(self) -> None:
        """Forget an exploration that was abandoned."""
        self.frames.clear()
        self.members.clear()
        self.loosened.clear()
        self.populations.restart()
        self.surroundings.forget_adopted()
        self.signal = self.valuation = self.passes = self.dice = None
        self.sealed = self.solving_graph = False
        self.order = 0

    def distrust(self, message: str) -> bool:
        """Withdraw stand-ins after an error that they may have caused; False if none is left."""
        if self.policy.added_to and (
            "Tally" in message or not (self.loosened or self.populations.assumed)
        ):
            self.policy.added_to.clear()
            return True
        assumed = [universe.population for universe in self.populations.assumed]
        if assumed and ("Symbol" in message or not self.loosened):
            self.policy.labelled.update(assumed)
            return True
        self.policy.declined |= self.loosened
        return bool(self.loosened)

    # Calls

    def call(self, number: int, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        return self.invoke(number, function, args, kwargs)

    def invoke(
        self, number: int, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        """Call a function in its rewritten form if it has one. The site numbered 0 is the top."""
        target, given, named, made = _unwrap(function, args, kwargs)
        if answered := generators.answered(target, given):
            target, given, named, made = _unwrap(*answered, named)
        program = self.programs.of(target, not number) if type(target) is FunctionType else None
        if program is None:
            words = {name: self.read(value) for name, value in kwargs.items()}
            return function(*map(self.read, args), **words)
        saved = program.bind(target, given, named)
        if Tally in map(type, (*given, *named.values())):
            self._read_arguments(program, saved)
        # A list among the arguments is shuffled lazily only if nothing else holds it.
        kwargs.clear()
        result = self._enter(number, program.function(saved), 0, saved)
        if made is None:
            return result
        if result is self:
            self.frames.append((self.constructing.number, (made,)))
            return self
        return made

    def _read_arguments(self, program: Program, saved: list[Any]) -> None:
        for i, name in enumerate(program.parameters):
            value = saved[i]
            if type(value) is tuple and Tally in map(type, value):
                saved[i] = tuple(map(self.read, value))
            elif type(value) is dict and Tally in map(type, value.values()):
                saved[i] = {key: self.read(item) for key, item in value.items()}
            elif name not in program.symbolic:
                saved[i] = self.read(value)

    def resume(self, number: int) -> Any:
        """Carry on with the call that was made at a site."""
        inner, saved = self.stack.pop()
        return self._enter(number, self.sites[inner].program.function(saved), inner, saved)

    def _enter(self, number: int, function: Resume, at: int, saved: Sequence[Any]) -> Any:
        before = self.final, self.caller
        self.caller = site = self.sites[number]
        self.final = self.final and (site is None or site.final)
        try:
            return function(self, at, saved)
        finally:
            self.final, self.caller = before

    def _finish_adding(self, amount: Any, result: Any) -> Any:
        if type(result) not in EXACT and type(result) is not Tally:
            self.policy.tails = False
            self.retry()
        return amount + result

    def _finish_constructing(self, made: object, result: object) -> object:
        return made

    def salvage(self, names: tuple[str, ...]) -> list[Any]:
        """The caller's variables, some of which have no value yet."""
        self.unbound = True
        variables = sys._getframe(1).f_locals
        return [variables.get(name, self.UNBOUND) for name in names]

    def release(self, saved: Sequence[Any]) -> None:
        if type(saved) is list:
            saved.clear()

    # Loops and `with`

    def spin(self) -> None:
        self.spins += 1
        if self.spins > MAX_SPINS:
            self.refuse(
                LimitError,
                f"A loop made {MAX_SPINS:,} passes without a draw, so it probably never ends. "
                "Check its condition, or do long calculations before the game and pass them in.",
            )

    def unpack_range(self, items: range) -> tuple[int, int, int]:
        return max(0, -((items.start - items.stop) // items.step)), items.start, items.step

    def at_most_once(self, spot: Spot, items: range) -> range:
        if items[1:]:
            self.decline(spot)
        return items

    def unpack_count(self, start: Any = 0, step: Any = 1) -> tuple[Any, Any]:
        return start + 0, step

    def one_less(self, left: int) -> int:
        return left - 1

    def enter(self, manager: Any) -> Any:
        if not hasattr(type(manager), "__enter__") or not hasattr(type(manager), "__exit__"):
            with manager:
                pass
        return type(manager).__enter__(manager)

    def leave(self, manager: Any, failed: bool) -> Any:
        return type(manager).__exit__(manager, *(sys.exc_info() if failed else (None, None, None)))

    # Containers and classes

    def may_loosen(self, spot: Spot) -> bool:
        if self.policy.caution.containers or spot in self.policy.declined:
            return False
        self.loosened.add(spot)
        return True

    def container(self, spot: Spot, kind: str) -> Any:
        loose, real = KINDS[kind]
        return loose(self, spot) if self.may_loosen(spot) else real()

    def is_users(self, filename: str) -> bool:
        return self.programs.territory.owns(filename)

    def is_outer(self, value: object) -> bool:
        return id(value) in self.outer

    def made_in_play(self, function: FunctionType) -> bool:
        """Whether a function that nothing outside holds may differ from one play to the next."""
        owned = self.programs.territory.owns(function.__code__.co_filename)
        return owned or "<locals>" in function.__code__.co_qualname

    def adopt_class(self, kind: type) -> None:
        """Treat a class that a play defined like one defined outside, so long as it stays put."""
        if self.surroundings.is_users(kind):
            if not self.policy.inner_classes or not self.surroundings.adopt(kind):
                raise Unfreezable(f"the class {kind.__name__}, which is defined during play")
            raise Refreeze

    # Tallies

    def read(self, value: Any) -> Any:
        if type(value) is not Tally:
            return value
        if self.valuation:
            return self.valuation(value)
        if self.ending:
            self.throw(TallyRead(normalised(value.terms)[0]))
        self.keep_in_state(value, f"it is read at {self.here()}")

    def keep_in_state(self, tally: Tally, reason: str) -> NoReturn:
        counters = [counter for counter, term in zip(self.counters, tally.terms) if term]
        self.keep_counters(counters, reason)

    def keep_counters(self, counters: Sequence[Variable], reason: str) -> NoReturn:
        self.policy.read.update(counters)
        self.policy.added_to -= {name for spot, name in counters if spot is HELD}
        for _, variable in counters:
            if reason and shown(variable):
                self.policy.notes[f"{shown(variable)} is not a tally, because {reason}."] = None
        self.retry()

    def remainder(self, tally: Tally, divisor: int) -> Any:
        """`tally % divisor`, known if each counter keeps enough of its remainder in the state."""
        moduli = self.policy.moduli
        lacking = {
            counter: math.lcm(moduli.get(counter, 1), divisor)
            for counter, term in zip(self.counters, tally.terms)
            if term * moduli.get(counter, 1) % divisor
        }
        if not lacking:
            return tally.offset % divisor
        if self.valuation or max(lacking.values()) > MAX_MODULUS:
            return self.read(tally) % divisor
        moduli.update(lacking)
        self.retry()

    def any_tally(self, names: tuple[str, ...]) -> bool:
        """Whether the caller should pause because one of these variables holds a tally."""
        if self.sealed or any(spot is HELD for spot, _ in self.counters):
            return not self.sealed
        return self.holds_tally(names, 2)

    def holds_tally(self, names: tuple[str, ...], depth: int = 1) -> bool:
        variables = sys._getframe(depth).f_locals
        return any(type(variables.get(name)) is Tally for name in names)

    def beside(self, left: Any, right: Any) -> Any:
        """The right operand, as a tally only if the left one knows what to do with that."""
        return right if type(left) in EXACT or type(left) in (Tally, Symbol) else self.read(right)

    def apply(self, operation: str, left: Any, right: Any) -> Any:
        return getattr(operator, operation)(left, self.beside(left, right))

    def fraction(self, top: Any, *rest: Any) -> Any:
        if type(top) is Tally and len(rest) < 2 and {int, Fraction} >= {*map(type, rest)}:
            if type(top.offset) in (int, Fraction):
                return top * Fraction(1, *rest)
        return Fraction(self.read(top), *rest)

    def several(self, values: tuple[Any, ...]) -> tuple[Any, ...]:
        """A returned tuple, whose tallies stay symbolic if the caller unpacks them."""
        return values if self.caller and self.caller.unpacks else tuple(map(self.read, values))


def _unwrap(
    function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[Any, tuple[Any, ...], dict[str, Any], object]:
    """The plain function behind a callable, its arguments, and the instance if it makes one."""
    while (kind := type(function)) is not FunctionType:
        if kind is MethodType:
            function, args = function.__func__, (function.__self__, *args)
        elif kind is functools.partial:
            args, kwargs = (*function.args, *args), function.keywords | kwargs
            function = function.func
        elif issubclass(kind, type) and kind.__call__ is type.__call__:
            if function.__new__ is object.__new__ and type(function.__init__) is FunctionType:
                made = object.__new__(function)
                return function.__init__, (made, *args), kwargs, made
            break
        elif type(call := inspect.getattr_static(kind, "__call__", None)) is FunctionType:
            function, args = call, (function, *args)
        else:
            break
    return function, args, kwargs, None
