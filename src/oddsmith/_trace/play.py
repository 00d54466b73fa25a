"""Playing once, and setting out what happened as rows."""

import sys
import traceback
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NoReturn

from numpy.random import PCG64, Generator, RandomState

from oddsmith._errors import GameError, OddsmithError, UnsupportedError
from oddsmith._host.heap import Heap, Reference
from oddsmith._host.held import HeldGenerators
from oddsmith._host.interception import drawing_from, intercepting
from oddsmith._host.muting import muted
from oddsmith._host.undo import LOCK, Undo, reversible
from oddsmith._host.user_code import UserCode
from oddsmith._rules.chance import Strategy
from oddsmith._rules.signature import Call
from oddsmith._simulate.arguments import SavedArguments
from oddsmith._simulate.chance import Discarded
from oddsmith._trace.chance import NotedChance, NotedNumpy
from oddsmith._trace.draws import Draws, RanOut, Stop
from oddsmith._trace.values import snapshot
from oddsmith._trace.watching import Moment, Watcher


@dataclass(frozen=True)
class Row:
    """One pass of a loop, or the stretch before a loop or after the last."""

    number: int | None
    """Which pass of its loop this is, from 1."""
    line: int
    draws: Sequence[object]
    decisions: Sequence[object]
    variables: dict[str, object]


@dataclass(frozen=True)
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

    draws = Draws(script, in_rules)
    watcher, result, failure = Watcher(draws, in_rules), None, None
    with LOCK, drawing_from(None):
        heap.walk(*(Reference("", root) for root in (call.game, call.params, strategy)))
        arguments = SavedArguments(call.game, call.filled)
        with HeldGenerators(heap) as held, intercepting(), muted("stderr", "stdin"):
            held.take_over()
            source = _Recorder(draws, seed, None if strategy is None else _unwatched(strategy))
            rng = source.python
            try:
                with drawing_from(source, lenient=True), _traced(watcher):
                    result = call.game(*[rng] * call.takes_rng, **call.params)
            except (Stop, Discarded):
                pass
            except (Exception, SystemExit) as error:
                failure = error
            moved = held.generator_moved()
        result = snapshot(result)
        arguments.restore()
    if refused := failure or next(iter(rng.real._refusals), None):
        draws.error = draws.error or _failed(refused, in_rules)
    if moved:
        draws.error = UnsupportedError(
            "The game draws in a way that trace cannot follow. Call the generator by name, as in "
            "random.randint(1, 6)."
        )
    if script and len(script) > len(draws.made) and not draws.error:
        draws.error = GameError(
            f"--draws has too many values: the play ended after {len(draws.made):,} of the "
            f"{len(script):,}. Remove those from {script[len(draws.made)][:60]} on."
        )
    rows = _without_parameters(list(_rows(watcher.moments, draws)), call)
    if isinstance(draws.error, RanOut):
        return Play(rows, draws.made, None, False, str(draws.error), None)
    return Play(rows, draws.made, result, bool(rng.real._discards), None, draws.error)


class _Recorder:
    """The source of a traced play's draws."""

    def __init__(self, draws: Draws, seed: int, strategy: Strategy | None) -> None:
        self._draws = draws
        self.python = NotedChance(draws, seed, strategy)
        bits = PCG64(abs(seed))
        self.numpy_generator = NotedNumpy(draws, Generator(bits))
        self.numpy_legacy = NotedNumpy(draws, RandomState(bits))

    def seeded(self, private: bool) -> None:
        """Seeds are ignored, as they are when a game is solved or simulated."""

    def unanswerable(self, what: str) -> NoReturn:
        self._draws.stop(UnsupportedError(f"The game uses {what}, which trace cannot follow."))


@reversible
def _traced(undo: Undo, watcher: Watcher | None) -> None:
    undo.later(sys.settrace, sys.gettrace())
    sys.settrace(watcher)


def _unwatched(strategy: Strategy) -> Strategy:
    """`strategy`, with its own loops and variables left out of the trace."""

    def decide(player: int, sees: Hashable, options: tuple[object, ...]) -> object:
        with _traced(None):
            return strategy(player, sees, options)

    return decide


def _failed(error: BaseException, in_rules: Callable[[str], bool]) -> GameError:
    frames = [it for it in traceback.extract_tb(error.__traceback__) if in_rules(it.filename)]
    where = "".join(f"\n  {it.filename}, line {it.lineno}: {it.line}" for it in frames[-5:])
    if isinstance(error, OddsmithError):
        return GameError(f"{error}{where}")
    return GameError(f"The rules raised {type(error).__name__}: {error}{where}")


def _rows(moments: Sequence[Moment], draws: Draws) -> Iterator[Row]:
    """A row for each pass of the outermost function that loops, and of any loop that draws."""
    outermost = min((it.run.depth for it in moments if it.run and it.number), default=0)
    made = decided = 0
    shown: dict[str, object] | None = None
    for at, moment in enumerate(moments):
        run = moment.run
        if run is not None and not (run.passes and (run.depth == outermost or run.drew)):
            continue
        news = (moment.draws, moment.decisions) != (made, decided)
        last = run is None and at == len(moments) - 1
        changed = shown is None or any(shown.get(k, ...) != v for k, v in moment.variables.items())
        if moment.number or (news and (run or last)) or (last and changed):
            drawn, chosen = (
                draws.made[made : moment.draws],
                draws.decisions[decided : moment.decisions],
            )
            yield Row(moment.number or None, moment.line, drawn, chosen, moment.variables)
            made, decided, shown = moment.draws, moment.decisions, moment.variables
    if made < len(draws.made) or decided < len(draws.decisions):
        yield Row(None, 0, draws.made[made:], draws.decisions[decided:], {})


def _without_parameters(rows: list[Row], call: Call) -> list[Row]:
    """Leave out the parameters that never change."""
    for name, value in call.filled.items():
        given = snapshot(value)
        if all(row.variables.get(name, given) == given for row in rows):
            for row in rows:
                row.variables.pop(name, None)
    return [row for row in rows if row.number or row.draws or row.decisions or row.variables]
