"""Playing once, and setting out what happened as rows."""

import sys
import traceback
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice
from types import GeneratorType
from typing import NoReturn, cast

from numpy.random import PCG64, Generator, RandomState

from oddsmith._errors import GameError, OddsmithError, UnsupportedError
from oddsmith._frozen import frozen
from oddsmith._host.heap import Heap, Reference
from oddsmith._host.held import HeldGenerators
from oddsmith._host.interception import drawing_from, intercepting
from oddsmith._host.muting import muted
from oddsmith._host.undo import LOCK, Undo, reversible
from oddsmith._host.user_code import UserCode, line_name
from oddsmith._rules.chance import Strategy
from oddsmith._rules.signature import Call
from oddsmith._rules.yielding import LATE_GIVEN, MUST_NOT_END
from oddsmith._simulate.arguments import SavedArguments
from oddsmith._simulate.faults import cause
from oddsmith._simulate.primitives import Discarded
from oddsmith._trace.chance import LoggedChance, LoggedPrimitives
from oddsmith._trace.log import DrawLog, RanOut, Stop
from oddsmith._trace.numpy_chance import LoggedNumpy
from oddsmith._trace.values import snapshot
from oddsmith._trace.watching import Checkpoint, LineTracer, variables

_VALUES, _MOST_VALUES = 20, 1_000
"""How many values of a game that yields are shown: on random draws, and on given ones."""


@frozen
class Row:
    """One pass of a loop, or the stretch before a loop or after the last."""

    number: int | None
    """Which pass of its loop this is, from 1."""
    line: int
    draws: Sequence[object]
    decisions: Sequence[object]
    variables: dict[str, object]


@frozen
class Play:
    rows: Sequence[Row]
    draws: Sequence[object]
    result: object
    discarded: bool
    """Whether a condition of `given` failed, which leaves no result."""
    unfinished: str | None
    """Where the given values ran out, which leaves no result either."""
    error: OddsmithError | None
    """What went wrong in the play, or why the given values do not fit it."""


def play_once(
    call: Call, *, seed: int, script: Sequence[str] | None, strategy: Strategy | None
) -> Play:
    """Play on the random numbers of `seed`, or on the values in `script`, as they print."""
    user_code = UserCode(call.game)
    heap = Heap(user_code, as_pickled=True)

    def in_rules(filename: str) -> bool:
        return user_code.owns(filename) and not filename.startswith("<")

    log = DrawLog(script, in_rules)
    tracer, result, failure = LineTracer(log, in_rules), None, None
    yielded: list[Row] = []
    with LOCK, drawing_from(None):
        heap.walk(*(Reference("", root) for root in (call.game, call.params, strategy)))
        arguments = SavedArguments(call.game, call.filled)
        with HeldGenerators(heap) as held, intercepting(), muted("stderr", "stdin"):
            held.take_over()
            source = _Recorder(log, seed, None if strategy is None else _unwatched(strategy))
            try:
                with drawing_from(source, lenient=True), _traced(tracer):
                    result = call.game(*[source.python] * call.takes_rng, **call.params)
                    if call.yields:
                        values = cast("GeneratorType[object, None, None]", result)
                        _follow(values, log, yielded, _VALUES if script is None else _MOST_VALUES)
            except (Stop, Discarded):
                pass
            except (Exception, SystemExit) as error:
                failure = error
            moved = held.generator_moved()
        result = None if call.yields else snapshot(result)
        arguments.restore()
    if refused := failure or next(iter(source.primitives.refusals), None):
        log.error = log.error or _failed(refused, in_rules)
    if moved:
        log.error = UnsupportedError(
            "The game draws in a way that trace cannot follow. Call the generator by name, as in "
            "random.randint(1, 6)."
        )
    if script and len(script) > len(log.made) and not log.error:
        log.error = GameError(
            f"--draws has too many values: the play ended after {len(log.made):,} of the "
            f"{len(script):,}. Remove those from {script[len(log.made)][:60]} on."
        )
    rows = _without_parameters(yielded if call.yields else [*_rows(tracer.checkpoints, log)], call)
    if isinstance(log.error, RanOut):
        return Play(rows, log.made, None, False, str(log.error), None)
    discarded = bool(source.primitives.discards)
    if call.yields and not discarded:
        return Play(rows, log.made, None, False, "it goes on yielding for ever.", log.error)
    if discarded and yielded:
        log.error = log.error or GameError(LATE_GIVEN)
    return Play(rows, log.made, result, discarded, None, log.error)


def _follow(
    play: "GeneratorType[object, None, None]", log: DrawLog, rows: list[Row], most: int
) -> None:
    """Add a row for each value that a game yields, with its variables at that point."""
    made = decided = 0
    for value in islice(play, most):
        inner = play
        while isinstance(inner.gi_yieldfrom, GeneratorType):
            inner = inner.gi_yieldfrom
        assert inner.gi_frame
        with _traced(None):
            shown = {**dict(variables(inner.gi_frame)), "yield": snapshot(value)}
        line = inner.gi_frame.f_lineno
        rows.append(Row(len(rows) + 1, line, log.made[made:], log.decisions[decided:], shown))
        made, decided = len(log.made), len(log.decisions)
    if len(rows) < most:
        raise GameError(MUST_NOT_END)


class _Recorder:
    """The source of a traced play's draws."""

    def __init__(self, log: DrawLog, seed: int, strategy: Strategy | None) -> None:
        self._log = log
        self.primitives = LoggedPrimitives(log, seed, strategy)
        self.python = LoggedChance(self.primitives)
        bits = PCG64(abs(seed))
        self.numpy_generator = LoggedNumpy(log, Generator(bits))
        self.numpy_legacy = LoggedNumpy(log, RandomState(bits))

    def seeded(self, private: bool) -> None:
        """Seeds are ignored, as they are when a game is solved or simulated."""

    def unanswerable(self, what: str) -> NoReturn:
        self._log.stop(UnsupportedError(f"The game uses {what}, which trace cannot follow."))


@reversible
def _traced(undo: Undo, tracer: LineTracer | None) -> None:
    undo.later(sys.settrace, sys.gettrace())
    sys.settrace(tracer)


def _unwatched(strategy: Strategy) -> Strategy:
    """`strategy`, with its own loops and variables left out of the trace."""

    def decide(player: int, sees: Hashable, options: tuple[object, ...]) -> object:
        with _traced(None):
            return strategy(player, sees, options)

    return decide


def _failed(error: BaseException, in_rules: Callable[[str], bool]) -> GameError:
    frames = [it for it in traceback.extract_tb(error.__traceback__) if in_rules(it.filename)]
    where = "".join(
        f"\n  {it.filename}, {line_name(it.filename, it.lineno or 0)}: {it.line}"
        for it in frames[-5:]
    )
    return GameError(cause(error) + where)


def _rows(checkpoints: Sequence[Checkpoint], log: DrawLog) -> Iterator[Row]:
    """A row for each pass of the outermost function that loops, and of any loop that draws."""
    outermost = min((it.run.depth for it in checkpoints if it.run and it.number), default=0)
    made = decided = 0
    shown: dict[str, object] | None = None
    for at, checkpoint in enumerate(checkpoints):
        run = checkpoint.run
        if run is not None and not (run.passes and (run.depth == outermost or run.drew)):
            continue
        news = (checkpoint.draws, checkpoint.decisions) != (made, decided)
        last = run is None and at == len(checkpoints) - 1
        changed = shown is None or any(
            shown.get(k, ...) != v for k, v in checkpoint.variables.items()
        )
        if checkpoint.number or (news and (run or last)) or (last and changed):
            drawn, chosen = (
                log.made[made : checkpoint.draws],
                log.decisions[decided : checkpoint.decisions],
            )
            yield Row(
                checkpoint.number or None, checkpoint.line, drawn, chosen, checkpoint.variables
            )
            made, decided, shown = checkpoint.draws, checkpoint.decisions, checkpoint.variables
    if made < len(log.made) or decided < len(log.decisions):
        yield Row(None, 0, log.made[made:], log.decisions[decided:], {})


def _without_parameters(rows: list[Row], call: Call) -> list[Row]:
    """Leave out the parameters that never change."""
    for name, value in call.filled.items():
        given = snapshot(value)
        if all(row.variables.get(name, given) == given for row in rows):
            for row in rows:
                row.variables.pop(name, None)
    return [row for row in rows if row.number or row.draws or row.decisions or row.variables]
