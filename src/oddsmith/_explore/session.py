"""Explores one game, retrying with fewer assumptions, and hands its graph to a solver."""

import contextlib
import gc
import threading
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from oddsmith._errors import GameError, LimitError, OddsmithError
from oddsmith._explore.assembling.assembly import assemble
from oddsmith._explore.assembling.readings import NewForm
from oddsmith._explore.basics.signals import Refused, Retry, Signal, Stalled, Unfreezable
from oddsmith._explore.basics.territory import Territory, quote
from oddsmith._explore.drawing.chance import ExactChance
from oddsmith._explore.drawing.numpy_draws import NumpyDraws
from oddsmith._explore.drawing.players import Players
from oddsmith._explore.explaining.advice import coarser_deck, too_big
from oddsmith._explore.explaining.blame import blame
from oddsmith._explore.explaining.census import Census
from oddsmith._explore.nesting import kept_apart
from oddsmith._explore.outside import generators
from oddsmith._explore.outside.surroundings import Surroundings
from oddsmith._explore.playing.policy import Policy
from oddsmith._explore.playing.programs import Programs
from oddsmith._explore.run import MAX_SPINS, Run
from oddsmith._explore.visiting.explorer import Explorer, TooBig
from oddsmith._explore.visiting.runner import Changed, Failure, Runner, SuspiciousRunner
from oddsmith._explore.visiting.timeline import Timeline
from oddsmith._explore.watchdog import MAX_SECONDS, Watchdog
from oddsmith._limits import Limits, Progress
from oddsmith._model.model import Describe, Model
from oddsmith._model.report import Report
from oddsmith._model.terminals import DISCARDED, Results
from oddsmith._rules.chance import Strategy
from oddsmith._rules.signature import Call, game_name
from oddsmith._rules.symbols import solving

Answer = TypeVar("Answer")

_STATES_TO_BLAME = 20_000
"""How far to look for the exact route to an exception, with tallies and clocks in the state."""

# The `random` module and the user's globals are changed for the whole process.
_ONE_AT_A_TIME = threading.RLock()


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
        self._call = call
        self._arguments: dict[str, Any] = {
            game_name(call.game): call.game,
            "params": dict(call.params),
        }
        self._strategy = strategy
        self._best = best
        self._progress = progress
        self._policy = Policy(clocks=merging and not best, tallies=merging, tails=merging)
        self._merging = merging
        self._territory = Territory(call.game)
        self._surroundings = Surroundings(self._territory)
        self._limits = limits
        self._max_states = limits.max_states
        self._suspicious = False
        self._blamed: GameError | None = None
        self._seconds: Counter[str] = Counter()

    def answer(self, solver: Callable[[Model, Results, Describe], Answer]) -> tuple[Answer, Report]:
        surroundings = self._surroundings
        with _ONE_AT_A_TIME, contextlib.ExitStack() as stack:
            stack.callback(surroundings.swap_back)
            surroundings.survey(self._arguments, {"the strategy": self._strategy})
            stack.enter_context(kept_apart(surroundings.engine_made))
            self._prepare()
            stack.enter_context(generators.replaced())
            stack.callback(gc.set_threshold, *gc.get_threshold())
            # States are many and long-lived, and looking through them for garbage is slow.
            gc.set_threshold(100_000, 50, 1_000)
            stack.callback(surroundings.watch.change)
            try:
                with self._watchdog.watching():
                    return self._retrying(solver)
            except Stalled:
                error = self._stalled()
            except TooBig as problem:
                error = too_big(str(problem), self._explorer)
            except Refused as refusal:
                error = refusal.error
            if isinstance(error, LimitError):
                error = self._blamed or self._advised(error)
        raise error

    def _advised(self, error: LimitError) -> LimitError:
        if self._watchdog.line or self._run.spins > MAX_SPINS:
            return error
        self._run.solving_graph = True
        with contextlib.suppress(Signal), self._watchdog.watching(), self._playing():
            if advice := coarser_deck(self._call):
                return LimitError(f"{error}\n{advice}")
        return error

    def _prepare(self) -> None:
        caution = self._policy.caution = self._surroundings.caution
        if not self._merging:
            caution.values = caution.containers = caution.identity = True
        self._policy.notes |= caution.reasons
        self._policy.added_to = set() if caution.values else set(self._surroundings.added_to)
        programs = Programs(self._territory, self._policy, self._surroundings)
        callers = (Runner.play, Session.answer, Census.describe)
        programs.entries.update(id(function.__code__) for function in callers)
        code = getattr(self._call.game, "__code__", None)
        programs.last_line = code and (code.co_filename, code.co_firstlineno)
        run = self._run = Run(programs, self._limits, self._surroundings)
        self._players = Players(run, self._best, self._strategy)
        self._chance = ExactChance(run, self._players)
        self._numpy = NumpyDraws(self._chance)
        run.outer[id(self._chance)] = self._chance
        run.outer[id(run.UNBOUND)] = run.UNBOUND
        run.reads_results = not self._best
        run.playing = self._playing
        self._watchdog = Watchdog(run)

    @contextlib.contextmanager
    def _playing(self, playing: bool = True) -> Iterator[None]:
        """Answer the `random` module and hide the labels of symbols, on this thread."""
        active, run = generators.active, self._run
        before = active.chance, active.numpy, solving.adopt, solving.misuse
        hooks: Any = self._chance, self._numpy, run.populations.adopt, run.populations.misused
        active.chance, active.numpy, solving.adopt, solving.misuse = (
            hooks if playing else [None] * 4
        )
        try:
            yield
        finally:
            active.chance, active.numpy, solving.adopt, solving.misuse = before

    def _report_progress(self, doing: str, done: int, total: int | None) -> None:
        with self._playing(False):
            self._progress(doing, done, total)

    @contextlib.contextmanager
    def _timing(self, phase: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self._seconds[phase] += time.perf_counter() - start  # type: ignore[assignment]

    def _retrying(
        self, solver: Callable[[Model, Results, Describe], Answer]
    ) -> tuple[Answer, Report]:
        while True:
            with contextlib.suppress(Retry):
                try:
                    return self._attempt(solver)
                except Failure as failure:
                    self._failed(failure)
                except Changed as changed:
                    self._changed(changed)
                except Refused:
                    self._check_generators()
                    raise

    def _attempt(
        self, solver: Callable[[Model, Results, Describe], Answer]
    ) -> tuple[Answer, Report]:
        self._run.restart()
        self._players.restart()
        with self._timing("exploring"), self._playing():
            explorer = self._explorer = self._begin()
            timeline = Timeline(explorer) if self._policy.timed else None
            timeline.explore() if timeline else explorer.explore_all()
        self._check_surroundings()
        self._check_some_play_is_kept()
        self._run.solving_graph = True
        while True:
            players = self._players if self._best else None
            with self._timing("building the graph"):
                graph, results, tallies = assemble(
                    explorer, timeline.clocks() if timeline else None, players
                )
            with self._timing("solving"), contextlib.suppress(NewForm):
                answer = solver(graph, results, Census(explorer).describe)
                break
        self._check_surroundings()
        if self._blamed:
            raise self._blamed
        for line, message in self._run.warnings.items():
            warnings.warn_explicit(message, UserWarning, *line)
        return answer, self._report(graph, tallies)

    def _begin(self) -> Explorer:
        runner = (SuspiciousRunner if self._suspicious else Runner)(
            self._run, self._chance, self._call
        )
        values = list(self._arguments.values())
        try:
            key = runner.states.freezer.state(values, runner.top.objects, (), counting=False)
        except (Unfreezable, RecursionError):
            # Arguments that cannot be copied are shared between plays, and watched as globals are.
            self._surroundings.survey({}, {"the game": values[0], **values[1]})
            self._run.outer.update((id(v), v) for v in (values[0], *values[1].values()))
            self._run.retry()
        return Explorer(runner, tuple(key), self._max_states, self._report_progress)

    def _check_surroundings(self) -> None:
        if change := self._surroundings.watch.change():
            raise Changed(change, None, [])
        self._check_generators()

    def _check_generators(self) -> None:
        if not self._suspicious and self._surroundings.generators.moved():
            self._suspicious = True
            self._run.retry()

    def _check_some_play_is_kept(self) -> None:
        explorer = self._explorer
        results = [value for _, value in explorer.constants]
        if results == [DISCARDED] and not explorer.returned and not explorer.readings:
            self._run.programs.last_line = self._run.discarding
            self._run.refuse(
                GameError,
                "No play that ends passes given(), so nothing is left. Check its condition.",
            )

    def _stop_clocks(self) -> None:
        self._policy.clocks = self._policy.timed = False
        self._run.programs.forget()

    def _failed(self, failure: Failure) -> None:
        """Make sure that an exception is the rules' own, and find the exact route to it."""
        policy, run, error = self._policy, self._run, failure.error
        if isinstance(error, MemoryError):
            raise TooBig("more than this machine's memory holds")
        self._check_surroundings()
        if isinstance(error, TypeError | AttributeError) and run.distrust(str(error)):
            return
        layouts = self._explorer.runner.states.layouts.all.values()
        abridged = policy.timed or any(layout.names for layout in layouts)
        with self._playing():
            blamed = blame(failure, self._explorer, complete=not policy.timed)
        if not abridged:
            raise blamed
        self._blamed, self._max_states = blamed, min(self._max_states, _STATES_TO_BLAME)
        policy.tallies = False
        policy.added_to.clear()
        self._stop_clocks()

    def _changed(self, changed: Changed) -> None:
        if changed.change.inner:
            self._policy.inner_classes = False
            return
        run, line = self._run, None
        if changed.start:
            run.script = changed.script
            with self._playing():
                line = self._explorer.runner.last_line(changed.start, run.surroundings.watch.change)
        run.programs.last_line = line or run.programs.last_line
        run.signal = None
        run.refuse(
            GameError,
            f"The rules change {changed.change.name}, which outlives a play (it is a global, or "
            "belongs to one), so one play would affect the next. Make it inside the game, work "
            "on a copy, or pass it as a parameter; for a cache use functools.cache.",
        )

    def _stalled(self) -> OddsmithError:
        watchdog = self._watchdog
        if watchdog.overweight:
            return too_big(f"more than {watchdog.max_bytes / 1e9:g} GB of states", self._explorer)
        line = watchdog.line or self._run.programs.last_line
        return LimitError(
            f"The rules ran without a draw until they passed the limit of {MAX_SECONDS} seconds or "
            "of memory, so a loop probably never ends. Check its condition, or do long "
            "calculations before the game and pass them in." + (quote(*line) if line else "")
        )

    def _report(self, graph: Model, tallies: list[str]) -> Report:
        explorer, census = self._explorer, Census(self._explorer)
        merged = [
            f"{universe} were found to be interchangeable, and are merged as symbols are."
            for universe in self._run.populations.assumed
            if len(universe.symbols) > 1
        ]
        notes = dict.fromkeys([*merged, *self._policy.notes, *self._run.programs.obstacles])
        return Report(
            graph,
            census.describe,
            census.states(),
            explorer.branches,
            census.variables,
            tallies,
            census.clocks(),
            census.dropped(),
            list(notes),
            dict(self._seconds),
        )
