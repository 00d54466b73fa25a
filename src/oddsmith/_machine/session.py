"""Solves one game: prepares the host, runs the searches, and turns what stops them into errors."""

import contextlib
import gc
import math
import traceback
import warnings
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, NoReturn, TypeVar

from oddsmith._errors import GameError, LimitError, OddsmithError
from oddsmith._host.interception import current_source, drawing_from, intercepting
from oddsmith._host.muting import muted
from oddsmith._host.shared import SharedObjects
from oddsmith._host.user_code import UserCode, quote
from oddsmith._host.watchdog import Stalled, Watchdog
from oddsmith._limits import Limits, Progress
from oddsmith._machine.assumptions import ABSTRACTIONS, Assumption, Kind
from oddsmith._machine.draws.generators import Generators
from oddsmith._machine.draws.outside import Outside
from oddsmith._machine.machine import Machine
from oddsmith._machine.messages.census import Census
from oddsmith._machine.messages.growth import Growth
from oddsmith._machine.search.explorer import MAX_BYTES, Explorer
from oddsmith._machine.search.folding import folded
from oddsmith._machine.search.likeliest import Absorbed
from oddsmith._machine.search.runner import Changed, Failure, Runner, SuspiciousRunner
from oddsmith._machine.searches import Chances, Searches, Setting, Solver
from oddsmith._machine.signals import Refused, Signal, TooBig, Unencodable
from oddsmith._model.model import Model
from oddsmith._model.report import Report
from oddsmith._model.terminals import DISCARDED
from oddsmith._rules.chance import Strategy
from oddsmith._rules.signature import Call, game_name
from oddsmith._rules.symbols import solving

Answer = TypeVar("Answer")

MAX_SECONDS = 5
"""Of processor time, for one run of the rules from one state to the next."""

_STATES_TO_BLAME = 20_000
_NODES_TO_BOUND = 50_000
"""The bounds of a search that is given up are found from its first nodes, which is quick."""
_BLURRING = ABSTRACTIONS - {Kind.SYMMETRY, Kind.LAZY, Kind.FROZEN}
"""These would leave the route to an exception, or the variables there, partly unknown."""


class Bounding(NamedTuple):
    """The solvers that an answer needs if it may leave plays unexplored."""

    absorbed: Absorbed
    reached: Solver[list[str]]
    """Sentences on the bounds, for a search that is given up."""


class Session:
    def __init__(
        self,
        call: Call,
        limits: Limits,
        progress: Progress,
        strategy: Strategy | None,
        best: bool,
        bounding: Bounding | None = None,
        merging: bool = True,
    ) -> None:
        """`best` is true if every option of a decision is to be explored."""
        self._call, self._limits, self._progress = call, limits, progress
        self._strategy, self._best, self._bounding = strategy, best, bounding
        if bounding is None:
            self._limits = replace(limits, tolerance=0)
        self._arguments: dict[str, object] = {
            game_name(call.game): call.game,
            "params": dict(call.params),
        }
        self._never = frozenset([Kind.CLOCK] * best) if merging else ABSTRACTIONS | {Kind.VALUE}
        self._suspicious = self._copying_failed = False
        self._blamed: GameError | None = None

    def answer(
        self, solver: Solver[Answer], exactly: Solver[Chances | None]
    ) -> tuple[Answer, Report]:
        """`exactly` solves sub-rolls."""
        return self._searching(partial(self._attempt, solver), exactly)

    def _searching(self, attempt: Callable[[], Answer], exactly: Solver[Chances | None]) -> Answer:
        """Make attempts, with the host prepared, until one withdraws no assumption."""
        user_code = UserCode(self._call.game)
        # The shared objects' log undoes every change to the process, whenever Ctrl-C arrives.
        with _outer_game_suspended(), SharedObjects(user_code) as shared:
            self._shared = shared
            shared.survey(self._arguments, {"the strategy": self._strategy})
            shared.enter(intercepting())
            shared.enter(muted())
            shared.enter(drawing_from(None))
            for hook in ("adopt", "misuse"):
                shared.set(solving, hook, None)
            shared.later(gc.set_threshold, *gc.get_threshold())
            # States are many and long-lived, and looking through them for garbage is slow.
            gc.set_threshold(100_000, 50, 1_000)
            absorbed = self._bounding.absorbed if self._bounding else lambda _: None
            setting = Setting(shared, user_code, self._progress, exactly, absorbed)
            searches = Searches(setting, self._limits, self._never, self._best, self._strategy)
            self._searches, self._assumptions = searches, searches.assumptions
            try:
                with Watchdog(partial(_position, setting), MAX_SECONDS, max_bytes=MAX_BYTES):
                    return searches.until_complete(
                        attempt,
                        lambda: (self._suspicious, self._copying_failed),
                    )
            except Stalled as stall:
                error = self._stalled(stall)
            except TooBig as problem:
                error = self._too_big(problem)
            except Refused as refusal:
                error = refusal.error
            except KeyboardInterrupt as interrupt:
                self._explain(interrupt)
                raise
            finally:
                shared.change()
        raise self._blamed if self._blamed and isinstance(error, LimitError) else error

    @property
    def is_exploring(self) -> bool:
        return self._searches.exploring

    @property
    def looks_endless(self) -> bool:
        return self._searches.looks_endless

    @property
    def is_abstracting(self) -> bool:
        """Whether the search has found values that it need not tell apart."""
        return bool(self._machine.populations.notes() or self._assumptions.withdrawn[Kind.FIXED])

    @property
    def found_symmetry(self) -> bool:
        return bool(self._machine.populations.symmetries())

    @property
    def renamed(self) -> Sequence[Hashable]:
        """Some labels, if to rename them is all that the search does with abstract values."""
        return (
            () if self._assumptions.withdrawn[Kind.FIXED] else self._machine.populations.renamed()
        )

    @property
    def forgets_order(self) -> bool:
        """Whether some variable's containers are merged whatever their order."""
        assumptions = self._assumptions
        return any(assumptions.hold(Kind.ORDER, each) for each in assumptions.withdrawn[Kind.TIDY])

    @property
    def _machine(self) -> Machine:
        return self._searches.machine

    @property
    def _explorer(self) -> Explorer:
        return self._searches.explorer

    def _attempt(self, solver: Solver[Answer]) -> tuple[Answer, Report]:
        try:
            self._explore()
            self._check_shared()
            self._check_some_play_is_kept()
            if self._blamed and self._explorer.frontier:
                raise self._blamed
            answer, model, tallies = self._searches.solve(solver)
            self._check_shared()
        except (Failure, Changed) as signal:
            problem = signal
        except Refused:
            self._check_generators()
            raise
        else:
            for line, message in self._machine.run.warnings.items():
                warnings.warn_explicit(message, UserWarning, *line)
            return answer, self._report(model, tallies)
        return self._failed(problem) if isinstance(problem, Failure) else self._changed(problem)

    def _explore(self) -> None:
        machine, (game, params) = self._machine, self._arguments.values()
        assert isinstance(params, dict)
        if code := getattr(game, "__code__", None):
            machine.run.last_line = code.co_filename, code.co_firstlineno
        kind = SuspiciousRunner if self._suspicious else Runner
        arguments = (machine.router.rng,) * self._call.takes_rng
        reads = not self._best and not self._call.yields
        try:
            self._searches.explore(kind(machine.run, machine.calls, arguments, reads), game, params)
        except Unencodable:
            # Arguments that cannot be copied are shared between plays, and watched as globals are.
            self._shared.survey({}, {"the game": game, **params})
            self._copying_failed = True
            machine.run.withdraw()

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
        if (
            results == [DISCARDED]
            and not explorer.frontier
            and not explorer.returned
            and not explorer.readings
        ):
            run.last_line = self._machine.branching.discarding
            problem = "No play that ends passes given(), so nothing is left. Check its condition."
            run.refuse(GameError, problem)

    def _failed(self, failure: Failure) -> NoReturn:
        """Report an exception, once the search has reached it with every value known."""
        if isinstance(failure.error, MemoryError):
            raise TooBig("more than this machine's memory holds")
        if change := self._shared.change():
            self._changed(Changed(change, failure.start, failure.steps))
        self._check_generators()
        from oddsmith._machine.messages.blame import blame

        with self._machine.playing():
            self._blamed = blame(failure, self._explorer, self._machine.populations.has_symbols())
        if self._assumptions.never >= _BLURRING:
            raise self._blamed
        self._assumptions.never |= _BLURRING
        limits = self._searches.limits
        self._searches.limits = replace(limits, max_states=min(limits.max_states, _STATES_TO_BLAME))
        self._machine.run.withdraw()

    def _changed(self, changed: Changed) -> NoReturn:
        run = self._machine.run
        if changed.change.inner:
            frozen = [Assumption(Kind.FROZEN, kind) for kind in self._assumptions.interned()]
            run.withdraw(*frozen or [Assumption(Kind.INNER_CLASS)])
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

    def _too_big(self, problem: TooBig) -> LimitError:
        searches, remedies = self._searches, []
        growth = searches.growth
        if not growth or (problem.advice and problem is not growth.problem):
            growth = Growth(self._explorer, problem)
        # A tolerance that an earlier round met is sure to be met in time.
        if (left := max(searches.unexplored[-3:], default=1)) < 0.01:
            loose = 10.0 ** math.ceil(math.log10(left or 1e-300))
            remedies.append(
                f"accept wider bounds, with --tolerance {loose:g} (tolerance={loose:g})"
            )
        elif self._bounding and self._limits.tolerance == 0:
            remedies.append("leave out the tolerance of 0, to try for bounds")
        remedies.append("give a strategy to odds or simulate" if self._best else "use simulate")
        return LimitError(growth.refusal(self._reached() if searches.unexplored else [], remedies))

    def _reached(self) -> list[str]:
        """Give up the search, and say what it has found."""
        explorer = self._explorer
        if not (explorer.constants or explorer.returned or explorer.readings):
            return []
        if self._bounding and not self._blamed:
            self._searches.close(_NODES_TO_BOUND)
            with contextlib.suppress(Signal, Failure, Changed, LimitError):
                return self._searches.solve(self._bounding.reached)[0]
        return []

    def _explain(self, interrupt: KeyboardInterrupt) -> None:
        """Note what grew, and the bounds so far. Ctrl-C may have left the search in any state."""
        searches = self._searches
        with contextlib.suppress(Exception):
            if searches.exploring and (diagnosis := Growth(self._explorer).diagnosis()):
                interrupt.add_note(f"Stopped at {self._explorer.states:,} states. {diagnosis}")
                self._machine.run.frames.clear()
                for sentence in self._reached():
                    interrupt.add_note(sentence)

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
        merged = self._machine.populations.notes()
        return Report(
            model,
            census.describe,
            census.states(),
            self._explorer.branches,
            census.variables,
            tallies,
            census.clocks(),
            census.dropped(),
            list(
                dict.fromkeys(
                    [
                        *merged,
                        *census.abridgements(),
                        *folded(self._explorer),
                        *assumptions.notes,
                        *assumptions.obstacles,
                    ]
                )
            ),
            dict(self._searches.seconds),
        )


def _position(setting: Setting) -> object:
    """What changes with each run of the rules, or None between runs."""
    runner = setting.runner
    return (runner, runner.run.serial) if runner and runner.playing else None


def _outer_game_suspended() -> contextlib.AbstractContextManager[object]:
    """If another game's rules are solving this one, refuse any draw from their `rng`."""
    source = current_source()
    outer = source.primitives if isinstance(source, Generators) else None
    return outer.suspended() if isinstance(outer, Outside) else contextlib.nullcontext()
