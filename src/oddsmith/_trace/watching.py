"""Following a play line by line, to catch its variables at the end of each pass of a loop."""

import ast
import linecache
import random
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from types import CodeType, FrameType, ModuleType

from oddsmith._errors import LimitError
from oddsmith._frozen import frozen
from oddsmith._host.numpy_stand_ins import StandIn
from oddsmith._rules.source import remembered
from oddsmith._rules.symbols import Pool
from oddsmith._scripts.syntax import in_scope
from oddsmith._trace.log import DrawLog, Stop
from oddsmith._trace.values import attributes, snapshot

MAX_PASSES = 10_000
MAX_LINES = 3_000_000

Tracer = Callable[[FrameType, str, object], "Tracer | None"]

_NOT_STATE = (ModuleType, Pool, random.Random, StandIn, Iterator)
_ADVICE = "It may never end, or it may hold many trials: trace one of those with --once."


@frozen
class Loop:
    line: int
    body: range
    """The lines of its body. The first is `line` if the loop is written on one line."""


@dataclass(eq=False)
class LoopRun:
    """One loop, from when it is reached to when it is left."""

    loop: Loop
    depth: int
    """How many of the game's functions have been called to get here."""
    start: int
    """How many draws and decisions came before it."""
    passes: int = 0
    inside: bool = False
    drew: bool = False


@frozen
class Checkpoint:
    """The variables before a loop (`number` is 0), after a pass, or at the end (no `run`)."""

    run: LoopRun | None
    number: int
    line: int
    draws: int
    decisions: int
    variables: dict[str, object]


@dataclass
class LineTracer:
    """A trace function for `sys.settrace`."""

    log: DrawLog
    in_rules: Callable[[str], bool]
    checkpoints: list[Checkpoint] = field(default_factory=list)
    depth: int = 0
    lines: int = 0

    def __post_init__(self) -> None:
        self._loops = cache(_loops)

    def __call__(self, frame: FrameType, event: str, arg: object) -> Tracer | None:
        if not self.in_rules(frame.f_code.co_filename):
            return None
        loops, runs = self._loops(frame.f_code), list[LoopRun]()
        depth = self.depth = self.depth + 1

        def follow(frame: FrameType, event: str, arg: object) -> Tracer | None:
            if event == "line":
                self._line(frame, loops, runs, depth)
            elif event == "return":
                self.depth -= 1
                while runs and not self.log.error:
                    self._leave(frame, runs.pop())
                if depth == 1 and not self.log.error:
                    self._record(frame, None)
            return follow

        return follow

    @property
    def _events(self) -> int:
        return len(self.log.made) + len(self.log.decisions)

    def _line(
        self, frame: FrameType, loops: dict[int, Loop], runs: list[LoopRun], depth: int
    ) -> None:
        if self.log.error:
            raise Stop  # A bare `except` in the rules caught the last one.
        self.lines += 1
        if self.lines > MAX_LINES:
            limit = f"This play ran {MAX_LINES:,} lines, the limit for a trace"
            self.log.stop(LimitError(f"{limit}, and is at line {frame.f_lineno}. {_ADVICE}"))
        line = frame.f_lineno
        while runs and not runs[-1].loop.line <= line < runs[-1].loop.body.stop:
            self._leave(frame, runs.pop())
        # Python returns to a loop's first line before each pass, even for `while True`.
        if runs and runs[-1].inside and line <= max(runs[-1].loop.line, runs[-1].loop.body[0] - 1):
            self._end_pass(frame, runs[-1])
        if runs and line in runs[-1].loop.body:
            runs[-1].inside = True
        if line in loops and not (runs and runs[-1].loop.line == line):
            runs.append(
                run := LoopRun(loops[line], depth, self._events, inside=line in loops[line].body)
            )
            self._record(frame, run)

    def _end_pass(self, frame: FrameType, run: LoopRun) -> None:
        run.inside = False
        run.passes += 1
        run.drew = self._events > run.start
        if self._events and len(self.checkpoints) > MAX_PASSES:
            limit = f"This play passed {MAX_PASSES:,} passes of its loops, the limit for a trace"
            self.log.stop(LimitError(f"{limit}. {_ADVICE}"))
        self._record(frame, run)

    def _leave(self, frame: FrameType, run: LoopRun) -> None:
        if run.inside:
            self._end_pass(frame, run)
        if not self._events:
            # A loop that is over before anything is drawn only sets the game up.
            while self.checkpoints and self.checkpoints[-1].run is run:
                self.checkpoints.pop()

    def _record(self, frame: FrameType, run: LoopRun | None) -> None:
        if run and len(self.checkpoints) > MAX_PASSES:
            return
        checkpoint = Checkpoint(
            run,
            run.passes if run else 0,
            run.loop.line if run else frame.f_lineno,
            len(self.log.made),
            len(self.log.decisions),
            dict(variables(frame)),
        )
        last = self.checkpoints[-1] if self.checkpoints else None
        # On one line, the test that ends a loop looks like a pass that does nothing.
        one_line = run and run.passes and run.loop.line in run.loop.body
        idle = last and (last.draws, last.variables) == (checkpoint.draws, checkpoint.variables)
        if not (one_line and idle):
            self.checkpoints.append(checkpoint)


def variables(frame: FrameType) -> Iterator[tuple[str, object]]:
    for name, value in frame.f_locals.items():
        if name.isidentifier() and not name.startswith("_") and _is_state(value):
            if fields := attributes(value):
                shown = {key: it for key, it in fields.items() if _is_state(it)}
                yield from ((f"{name}.{key}", snapshot(it)) for key, it in shown.items())
            else:
                yield name, snapshot(value)


def _is_state(value: object) -> bool:
    return not (callable(value) or isinstance(value, _NOT_STATE))


def _loops(code: CodeType) -> dict[int, Loop]:
    """The loops of a function, by their first lines."""
    for tree in _trees(code.co_filename):
        for node in ast.walk(tree):
            if not isinstance(node, ast.FunctionDef) or node.name != code.co_name:
                continue
            if (
                min([node.lineno, *(it.lineno for it in node.decorator_list)])
                == code.co_firstlineno
            ):
                loops = (it for it in in_scope(node.body) if isinstance(it, ast.For | ast.While))
                return {loop.lineno: Loop(loop.lineno, _span(loop.body)) for loop in loops}
    return {}


def _span(body: list[ast.stmt]) -> range:
    return range(body[0].lineno, (body[-1].end_lineno or body[-1].lineno) + 1)


def _trees(filename: str) -> Iterator[ast.Module]:
    yield from remembered(filename)
    with suppress(SyntaxError):
        yield ast.parse("".join(linecache.getlines(filename)))
