"""Runs the rules once from a state."""

import contextlib
import math
import sys
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from types import FrameType
from typing import Any

import numpy as np

from oddsmith._errors import GameError, UnsupportedError
from oddsmith._explore.basics.constants import is_bare_tuple, overrides
from oddsmith._explore.basics.signals import Signal, Stalled
from oddsmith._explore.drawing.chance import ExactChance
from oddsmith._explore.outside.watch import Change
from oddsmith._explore.playing.play import Fork, Step
from oddsmith._explore.run import Run
from oddsmith._explore.saving.layouts import Layout
from oddsmith._explore.saving.states import Key, Opener, States
from oddsmith._explore.stand_ins.universe import Symbol
from oddsmith._model.clocks import Place
from oddsmith._rules.signature import Call

_SIMPLE_RESULTS = frozenset({int, bool, str, Fraction, type(None)})


@dataclass(slots=True)
class Start:
    """A state, ready to be run from."""

    node: int
    layout: Layout
    key: Key
    opener: Opener
    leaving: bool


class Failure(BaseException):
    """The rules raised an exception."""

    def __init__(self, error: BaseException, start: Start, script: list[Step]) -> None:
        self.error = error
        self.start = start
        self.script = script


class Changed(BaseException):
    """The rules changed something that outlives a play."""

    def __init__(self, change: Change, start: Start | None, script: list[Step]) -> None:
        self.change = change
        self.start = start
        self.script = script


class Runner:
    def __init__(self, run: Run, chance: ExactChance, call: Call) -> None:
        self.run = run
        self.states = States(run)
        self._chance = chance
        self._takes_rng = call.takes_rng
        self._watch = run.surroundings.watch
        self.top = Layout(
            (), ((("", 0, 0, ""), "game"), (("", 0, 0, ""), "params")), (), (0, 1), (), Place()
        )
        """The state before the game is called: the game and its parameters."""

    def start(self, node: int, layout: Layout, key: Key, leaving: bool = False) -> Start:
        run = self.run
        run.counters = layout.names
        run.programs.last_line = layout.line or run.programs.last_line
        return Start(node, layout, key, self.states.opener(layout, key), leaving)

    def branches(self, start: Start) -> Iterator[Any]:
        """What `play` gives for each sequence of draws, while `run.script` holds that sequence."""
        run = self.run
        run.script, run.root = [], Fork([])
        run.ending = start.layout.final and run.reads_results
        yield self.play(start)
        while run.advance():
            yield self.play(start)
        run.signal = None

    def play(self, start: Start) -> Any:
        """The result; or the `Run`, if the rules stopped; or the `Signal` that cut them short."""
        run, sites = self.run, start.layout.sites
        run.serial += 1
        run.depth = run.spins = 0
        run.signal = None
        run.drew = False
        run.leaving = start.leaving
        values: Any = start.opener
        if type(values) is not tuple:
            values = values()
        try:
            if len(sites) == 1:
                program = sites[0].program
                result = (program.plain or program.function(values))(run, sites[0].number, values)
            elif sites:
                run.stack = start.layout.frames(values)
                del values
                result = run.resume(0)
            else:
                # Stopping at the first loop, before any draw, runs the set-up only once.
                run.drew = True
                result = run.invoke(0, values[0], (self._chance,) * self._takes_rng, values[1])
            if result is not run and run.counters and is_bare_tuple(result):
                result = tuple.__new__(type(result), map(run.read, result))
        except (Stalled, KeyboardInterrupt):
            raise
        except Signal as signal:
            run.signal = run.signal or signal
        except BaseException as error:
            if run.signal is None:
                raise Failure(error, start, run.script) from None
        if self._watch.active and (change := self._watch.after_run()):
            raise Changed(change, start, run.script)
        if run.signal is not None:
            run.frames.clear()
            result = run.signal
        elif run.depth != len(run.script):
            run.diverged("a draw", "none")
        return result

    def outcome(self, value: Any, start: Start) -> Hashable:
        """A result, checked to be a plain value."""
        kind = type(value)
        if kind in _SIMPLE_RESULTS:
            return value  # type: ignore[no-any-return]
        if is_bare_tuple(value):
            return tuple.__new__(kind, [self.outcome(item, start) for item in value])  # type: ignore[no-any-return]
        # A long double has no counterpart in Python.
        if issubclass(kind, np.generic) and type(value.item()) is not kind:
            return self.outcome(value.item(), start)
        run, hashes = self.run, self.run.hashes
        try:
            hash(value)
        except TypeError:
            problem = f"a {kind.__name__}, which cannot be hashed. Return a number or a tuple"
        else:
            if kind is Symbol or run.hashes != hashes:
                problem = "a symbol, which would tell symbols apart. Return a count or a comparison"
            elif not overrides(value, "__hash__") and not run.is_outer(value):
                problem = f"a {kind.__name__}, which equals no other. Return plain values from it"
            elif issubclass(kind, float) and math.isnan(value):
                problem = "NaN, which equals nothing. Return None for a play with no result"
            else:
                return value  # type: ignore[no-any-return]
        run.programs.last_line = self.last_line(start, lambda: False)
        run.refuse(GameError, f"The game returned {problem} instead.")

    def last_line(self, start: Start, done: Callable[[], object]) -> tuple[str, int] | None:
        """Run the script again, and find the user's last line before `done` comes true."""
        run, line, found = self.run, self.run.programs.last_line, False

        def trace(frame: FrameType, event: str, argument: object) -> Any:
            nonlocal line, found
            if not run.programs.territory.wrote(frame.f_code.co_filename):
                return None
            found = found or bool(done())
            if not found and event != "call" and frame.f_lineno:
                line = frame.f_code.co_filename, frame.f_lineno
            return trace

        before = sys.gettrace()
        sys.settrace(trace)
        try:
            with contextlib.suppress(Failure, Changed, Signal):
                Runner.play(self, start)
        finally:
            sys.settrace(before)
        run.signal = None
        return line


class SuspiciousRunner(Runner):
    """For when a real generator has moved: finds whether the rules moved it, or another thread."""

    def play(self, start: Start) -> Any:
        run, generators = self.run, self.run.surroundings.generators
        generators.moved()
        for _ in range(5):
            run.frames.clear()
            result = super().play(start)
            if not (kind := generators.moved()):
                return result
        run.programs.last_line = self.last_line(start, generators.moved)
        generators.restore()
        run.refuse(
            UnsupportedError,
            f"The rules draw from a generator ({kind}) in a way that cannot be enumerated: through "
            "a library, or a method kept in a tuple or a partial. Draw from rng, or call the "
            "generator's own methods in the rules.",
        )
