"""Searches a call's states, again and again with fewer assumptions, until one search completes."""

import contextlib
import math
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from types import FunctionType
from typing import TypeVar

from oddsmith._errors import GameError, OddsmithError
from oddsmith._host.muting import unmuted
from oddsmith._host.shared import SharedObjects
from oddsmith._host.user_code import UserCode, place
from oddsmith._limits import Limits, Progress
from oddsmith._machine.assembly.assembly import assemble
from oddsmith._machine.assembly.readings import NewForm, Readings
from oddsmith._machine.assumptions import ABSTRACTIONS, Assumptions, Kind
from oddsmith._machine.constants import value_of
from oddsmith._machine.execution.summaries import Summary, Unsummarised
from oddsmith._machine.machine import Machine
from oddsmith._machine.messages.census import Census
from oddsmith._machine.search.explorer import Explorer
from oddsmith._machine.search.runner import Changed, Failure, Runner, Start
from oddsmith._machine.search.timeline import Timeline
from oddsmith._machine.signals import Refused, TooBig, Unencodable, Withdrawn
from oddsmith._model.model import Describe, Model
from oddsmith._model.terminals import DISCARDED, Range, Results
from oddsmith._rules.chance import Strategy

T = TypeVar("T")
Solver = Callable[[Model, Results, Describe], T]
Chances = Mapping[Hashable, Fraction]

SUMMARY_LIMITS = Limits(max_states=5_000, max_branches=20_000, max_digits=1_000)
_MOST_NESTED = 3


@dataclass
class Setting:
    """What the searches of a game share with those of its sub-rolls."""

    shared: SharedObjects
    user_code: UserCode
    progress: Progress
    exactly: Solver[Chances | None]
    """Gives a whole exact distribution, if it is finite."""
    runner: Runner | None = None
    """The one in use."""


class Searches:
    explorer: Explorer

    def __init__(
        self,
        setting: Setting,
        limits: Limits,
        never: frozenset[Kind],
        best: bool = False,
        strategy: Strategy | None = None,
        depth: int = 0,
    ) -> None:
        """`depth` counts the sub-rolls that this is within."""
        self.limits, self.assumptions = limits, Assumptions(never)
        self.seconds = defaultdict[str, float](float)
        self._setting, self._best, self._strategy, self._depth = setting, best, strategy, depth
        self._inner: dict[FunctionType, Searches] = {}
        self._timeline: Timeline | None = None
        self.machine = self._new_machine()

    def _new_machine(self) -> Machine:
        parts = self._setting.user_code, self._setting.shared, self.limits.max_branches
        return Machine(self.assumptions, *parts, self._best, self._strategy)

    def until_complete(self, attempt: Callable[[], T], learnt: Callable[[], object] = tuple) -> T:
        """`learnt` gives anything else that an attempt may have found out before it withdrew."""

        def knowledge() -> object:
            splits = sum(each.total() for each in self.machine.populations.splits.values())
            return self.assumptions.summary(), splits, learnt()

        while True:
            if self.machine.run.constants.by_value != self.assumptions.hold(Kind.VALUE):
                self.machine = self._new_machine()
            if not self._depth:
                self._setting.shared.forget_adopted()
            self.machine.restart(sys._getframe())
            before = knowledge()
            with contextlib.suppress(Withdrawn):
                return attempt()
            if knowledge() == before:
                assert not self.assumptions.never >= ABSTRACTIONS, "a retry would change nothing"
                self.assumptions.never |= ABSTRACTIONS

    def explore(self, runner: Runner, game: object, params: dict[str, object]) -> None:
        """Raises `Unencodable` if the game and its parameters cannot be copied for each play."""
        self._setting.runner = runner
        with self._timing("exploring"), self.machine.playing():
            key, most = runner.first_key(game, params), self.limits.max_states
            self.explorer = Explorer(
                runner, key, most, self.machine.players, self._progress, self._summarise
            )
            finished = self.explorer.explore_without_clocks()
            self._timeline = None if finished else Timeline(self.explorer)
            if self._timeline:
                self._timeline.explore()

    def solve(self, solver: Solver[T]) -> tuple[T, Model, list[str]]:
        """The answer, the model and the names of its tallies."""
        machine, timeline = self.machine, self._timeline
        while True:
            readings = Readings(machine.playing)
            with self._timing("building the graph"):
                clocks, players = timeline.clocks() if timeline else None, machine.players
                model, tallies = assemble(
                    self.explorer, clocks, players if self._best else None, readings
                )
            with self._timing("solving"), contextlib.suppress(NewForm), unmuted():
                return solver(model, readings, Census(self.explorer).describe), model, tallies

    def _progress(self, doing: str, done: int, total: int | None) -> None:
        with self.machine.playing(False):
            self._setting.progress(doing, done, total)

    @contextlib.contextmanager
    def _timing(self, phase: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.seconds[phase] += time.perf_counter() - start

    def _summarise(self, call: Unsummarised) -> None:
        """Solve a sub-roll. If anything goes wrong it is run in place, which then says what."""
        if self._depth >= _MOST_NESTED:
            return
        setting, run, code = self._setting, self.machine.run, call.function.__code__
        if call.function not in self._inner:
            limits = replace(
                SUMMARY_LIMITS, max_states=min(SUMMARY_LIMITS.max_states, self.limits.max_states)
            )
            self._inner[call.function] = Searches(
                setting, limits, frozenset(), depth=self._depth + 1
            )
        inner, runner, chances = self._inner[call.function], setting.runner, None
        failures = Failure, Changed, Refused, TooBig, Unencodable, OddsmithError
        with self.machine.outside.suspended(), contextlib.suppress(*failures):
            chances = inner.until_complete(lambda: inner._chances(call, self.machine.router.rng))
        setting.runner = runner
        results = tuple(map(value_of, chances or ()))
        if (
            not chances
            or inner.assumptions.withdrawn[Kind.FRESH]
            or not run.constants.real_forms(results)
        ):
            self.machine.calls.summaries.give_up(call.function)
            return
        scale = math.lcm(*(chance.denominator for chance in chances.values()))
        weights = tuple(int(chance * scale) for chance in chances.values())
        self.machine.calls.summaries.known[call.key] = Summary(results, weights)
        run.warnings |= inner.machine.run.warnings
        where = place(code.co_filename, code.co_firstlineno)
        name = "The expression" if code.co_name.startswith("<") else code.co_name
        note = f"{name} ({where}) is solved by itself, and each call is then a single draw."
        self.assumptions.notes[note] = None

    def _chances(self, call: Unsummarised, outer_rng: object) -> Chances | None:
        """The distribution of the forms of a call's results."""
        machine = self.machine

        def own(value: object) -> object:
            return machine.router.rng if value is outer_rng else value

        runner = _SubRoll(machine.run, machine.calls, tuple(map(own, call.arguments)), True)
        self.explore(runner, call.function, {name: own(v) for name, v in call.keywords.items()})
        kinds = {kind for *_, kind in self.explorer.returned}
        if kinds - {int} or (type(DISCARDED), DISCARDED) in self.explorer.constants:
            return None
        exactly = self._setting.exactly
        chances = self.solve(
            lambda model, results, describe: exactly(model, _Listed(results), describe)
        )[0]
        return None if machine.branching.discarding else chances


class _SubRoll(Runner):
    def outcome(self, value: object, start: Start) -> Hashable:
        """A result's form, which keeps apart what `==` would not."""
        if not (forms := self.run.constants.real_forms((value,))):
            self.run.refuse(GameError, "A sub-roll must return a constant.")
        return forms[0]


class _Listed:
    """Results with no formulas, which would not be forms."""

    def __init__(self, results: Results) -> None:
        self.outcome = results.outcome

    def shape(self, key: int, ranges: Sequence[Range]) -> None:
        return None
