"""Explores one game, retrying with fewer assumptions, and hands its model to a solver."""

import contextlib
import gc
import sys
import time
import traceback
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TypeVar

from oddsmith._errors import GameError, LimitError, OddsmithError
from oddsmith._host.interception import current_source, intercepting
from oddsmith._host.muting import muted, unmuted
from oddsmith._host.shared import SharedObjects
from oddsmith._host.user_code import UserCode, quote
from oddsmith._host.watchdog import Stalled, Watchdog
from oddsmith._limits import Limits, Progress
from oddsmith._machine.assembly.assembly import assemble
from oddsmith._machine.assembly.readings import NewForm, Readings
from oddsmith._machine.assumptions import ABSTRACTIONS, Assumption, Assumptions, Kind
from oddsmith._machine.draws.generators import Generators
from oddsmith._machine.draws.outside import Outside
from oddsmith._machine.machine import Machine
from oddsmith._machine.messages.blame import blame
from oddsmith._machine.messages.census import Census
from oddsmith._machine.search.explorer import MAX_BYTES, Explorer
from oddsmith._machine.search.runner import Changed, Failure, Runner, SuspiciousRunner
from oddsmith._machine.search.timeline import Timeline
from oddsmith._machine.signals import Refused, TooBig, Unencodable, Withdrawn
from oddsmith._model.model import Describe, Model
from oddsmith._model.report import Report
from oddsmith._model.terminals import DISCARDED, Results
from oddsmith._rules.chance import Strategy
from oddsmith._rules.signature import Call, game_name

Answer = TypeVar("Answer")
Solver = Callable[[Model, Results, Describe], Answer]

MAX_SECONDS = 5
"""Of processor time, for one run of the rules from one state to the next."""

_STATES_TO_BLAME = 20_000
_BLURRING = ABSTRACTIONS - {Kind.SYMMETRY, Kind.LAZY}
"""These would leave the route to an exception, or the variables there, partly unknown."""


class Session:
    def __init__(
        self,
        call: Call,
        limits: Limits,
        progress: Progress,
        strategy: Strategy | None,
        best: bool,
        merging: bool = True,
    ) -> None:
        """`best` is true if every option of a decision is to be explored."""
        self._call, self._limits, self._progress = call, limits, progress
        self._strategy, self._best = strategy, best
        self._arguments: dict[str, object] = {
            game_name(call.game): call.game,
            "params": dict(call.params),
        }
        never = frozenset([Kind.CLOCK] * best) if merging else ABSTRACTIONS | {Kind.VALUE}
        self._assumptions = Assumptions(never)
        self._user_code = UserCode(call.game)
        self._max_states = limits.max_states
        self._runner: Runner | None = None
        self._suspicious = self._copying_failed = False
        self._blamed: GameError | None = None
        self._seconds = defaultdict[str, float](float)

    def answer(self, solver: Solver[Answer]) -> tuple[Answer, Report]:
        with contextlib.ExitStack() as stack:
            stack.enter_context(_outer_game_suspended())
            shared = self._shared = stack.enter_context(SharedObjects(self._user_code))
            shared.survey(self._arguments, {"the strategy": self._strategy})
            stack.callback(shared.change)
            stack.enter_context(intercepting())
            stack.enter_context(muted())
            stack.callback(gc.set_threshold, *gc.get_threshold())
            # States are many and long-lived, and looking through them for garbage is slow.
            gc.set_threshold(100_000, 50, 1_000)
            try:
                with Watchdog(self._position, MAX_SECONDS, max_bytes=MAX_BYTES):
                    return self._retrying(solver)
            except Stalled as stall:
                error = self._stalled(stall)
            except TooBig as problem:
                error = Census(self._explorer).too_big(str(problem))
            except Refused as refusal:
                error = refusal.error
        raise self._blamed if self._blamed and isinstance(error, LimitError) else error

    def _position(self) -> int | None:
        return self._runner.run.serial if self._runner and self._runner.playing else None

    def _new_machine(self) -> None:
        run_parts = self._assumptions, self._user_code, self._shared, self._limits.max_branches
        self._machine = Machine(*run_parts, self._best, self._strategy)
        if code := getattr(self._call.game, "__code__", None):
            self._machine.run.last_line = code.co_filename, code.co_firstlineno

    def report_progress(self, doing: str, done: int, total: int | None) -> None:
        with self._machine.playing(False), unmuted():
            self._progress(doing, done, total)

    @contextlib.contextmanager
    def _timing(self, phase: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self._seconds[phase] += time.perf_counter() - start

    def _retrying(self, solver: Solver[Answer]) -> tuple[Answer, Report]:
        self._new_machine()
        while True:
            before = self._knowledge()
            if self._machine.run.constants.by_value != self._assumptions.hold(Kind.VALUE):
                self._new_machine()
            self._machine.restart(sys._getframe())
            with contextlib.suppress(Withdrawn):
                try:
                    return self._attempt(solver)
                except Failure as failure:
                    self._failed(failure)
                except Changed as changed:
                    self._changed(changed)
                except Refused:
                    self._check_generators()
                    raise
            if self._knowledge() == before:
                assert not self._assumptions.never >= ABSTRACTIONS, "a retry would change nothing"
                self._assumptions.never |= ABSTRACTIONS

    def _knowledge(self) -> object:
        """What has been learnt from the searches so far. Each retry must add to it."""
        splits = sum(each.total() for each in self._machine.populations.splits.values())
        return self._assumptions.summary(), splits, self._suspicious, self._copying_failed

    def _attempt(self, solver: Solver[Answer]) -> tuple[Answer, Report]:
        machine = self._machine
        with self._timing("exploring"), machine.playing():
            explorer = self._explorer = self._begin()
            timeline = None if explorer.explore_without_clocks() else Timeline(explorer)
            if timeline:
                timeline.explore()
        self._check_shared()
        self._check_some_play_is_kept()
        while True:
            readings = Readings(machine.playing)
            with self._timing("building the graph"):
                players = machine.players if self._best else None
                model, tallies = assemble(
                    explorer, timeline.clocks() if timeline else None, players, readings
                )
            with self._timing("solving"), contextlib.suppress(NewForm):
                answer = solver(model, readings, Census(explorer).describe)
                break
        self._check_shared()
        for line, message in machine.run.warnings.items():
            warnings.warn_explicit(message, UserWarning, *line)
        return answer, self._report(model, tallies)

    def _begin(self) -> Explorer:
        machine, (game, params) = self._machine, self._arguments.values()
        kind = SuspiciousRunner if self._suspicious else Runner
        arguments = (machine.router.rng,) * self._call.takes_rng
        runner = self._runner = kind(machine.run, machine.calls, arguments, not self._best)
        walk = runner.store.walk
        try:
            walk.literal = True
            key = walk.state([game, params], runner.top.objects, ())
            runner.store.opener(runner.top, key)
        except (Unencodable, RecursionError):
            # Arguments that cannot be copied are shared between plays, and watched as globals are.
            assert isinstance(params, dict)
            self._shared.survey({}, {"the game": game, **params})
            self._copying_failed = True
            machine.run.withdraw()
        walk.literal = False
        return Explorer(runner, key, self._max_states, self.report_progress)

    def _check_shared(self) -> None:
        if change := self._shared.change():
            raise Changed(change, None, [])
        self._check_generators()

    def _check_generators(self) -> None:
        if not self._suspicious and self._shared.generator_moved():
            self._suspicious = True
            self._machine.run.withdraw()

    def _check_some_play_is_kept(self) -> None:
        explorer, run = self._explorer, self._machine.run
        results = [value for _, value in explorer.constants]
        if results == [DISCARDED] and not explorer.returned and not explorer.readings:
            run.last_line = self._machine.branching.discarding
            problem = "No play that ends passes given(), so nothing is left. Check its condition."
            run.refuse(GameError, problem)

    def _failed(self, failure: Failure) -> None:
        """Report an exception, once the search has reached it with every value known."""
        if isinstance(failure.error, MemoryError):
            raise TooBig("more than this machine's memory holds")
        if change := self._shared.change():
            return self._changed(Changed(change, failure.start, failure.steps))
        self._check_generators()
        with self._machine.playing():
            self._blamed = blame(failure, self._explorer, self._machine.populations.has_symbols())
        if self._assumptions.never >= _BLURRING:
            raise self._blamed
        self._assumptions.never |= _BLURRING
        self._max_states = min(self._max_states, _STATES_TO_BLAME)
        return None

    def _changed(self, changed: Changed) -> None:
        run = self._machine.run
        if changed.change.inner:
            run.withdraw(Assumption(Kind.INNER_CLASS))
        if Kind.COARSE not in self._assumptions.never:
            # A call is made once for a whole class of values, so a second run would not show it.
            self._assumptions.never.add(Kind.COARSE)
            run.withdraw()
        if changed.start:
            run.script.steps = changed.steps
            with self._machine.playing():
                run.last_line = self._explorer.runner.last_line(changed.start, self._shared.change)
        run.signal = None
        run.refuse(
            GameError,
            f"The rules change {changed.change.name}, which outlives a play (it is a global, or "
            "belongs to one), so one play would affect the next. Make it inside the game, work "
            "on a copy, or pass it as a parameter; for a cache use functools.cache.",
        )

    def _stalled(self, stall: Stalled) -> OddsmithError:
        run = self._machine.run
        lines = [
            run.last_line,
            *(line for _, line in run.users(traceback.walk_tb(stall.__traceback__))),
        ]
        return LimitError(
            f"The rules ran without a draw until they passed the limit of {MAX_SECONDS} seconds or "
            "of memory, so a loop probably never ends. Check its condition, or do long "
            "calculations before the game and pass them in."
            + (quote(*lines[-1]) if lines[-1] else "")
        )

    def _report(self, model: Model, tallies: list[str]) -> Report:
        census, assumptions = Census(self._explorer), self._assumptions
        merged = [
            f"{universe} were found to be interchangeable, and are merged as symbols are."
            for universe in self._machine.populations.found.values()
            if len(universe.symbols) > 1
        ]
        return Report(
            model,
            census.describe,
            census.states(),
            self._explorer.branches,
            census.variables,
            tallies,
            census.clocks(),
            census.dropped(),
            list(dict.fromkeys([*merged, *assumptions.notes, *assumptions.obstacles])),
            dict(self._seconds),
        )


@contextlib.contextmanager
def _outer_game_suspended() -> Iterator[None]:
    """If another game's rules are solving this one, refuse any draw from their `rng`."""
    source = current_source()
    outer = source.primitives if isinstance(source, Generators) else None
    if not isinstance(outer, Outside):
        yield
        return
    outer.suspended = True
    try:
        yield
    finally:
        outer.suspended = False
