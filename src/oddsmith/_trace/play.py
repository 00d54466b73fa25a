"""Playing once, and setting out what happened as rows."""

import inspect
import os
import pickle
import random
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from oddsmith._errors import GameError, OddsmithError, UnsupportedError
from oddsmith._rules.chance import Game, Strategy
from oddsmith._rules.signature import Call
from oddsmith._simulate.arguments import SavedArguments
from oddsmith._simulate.chance import Discarded
from oddsmith._simulate.generators import GLOBAL_NUMPY
from oddsmith._simulate.library import is_users_file
from oddsmith._simulate.reach import Reach
from oddsmith._simulate.silence import silenced
from oddsmith._trace.chance import NotedChance
from oddsmith._trace.draws import Draws, RanOut, Stop
from oddsmith._trace.routing import Router
from oddsmith._trace.values import snapshot
from oddsmith._trace.watching import Moment, Watcher


@dataclass(frozen=True)
class Row:
    """One pass of a loop, or the stretch before a loop or after the last."""

    number: int | None
    """Which pass of its loop this is, from 1."""
    line: int
    draws: Sequence[Any]
    decisions: Sequence[Any]
    variables: dict[str, Any]


@dataclass(frozen=True)
class Play:
    rows: Sequence[Row]
    draws: Sequence[Any]
    result: Any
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
    in_rules = _rules_of(call.game)
    draws = Draws(script, in_rules)
    rng = NotedChance(draws, seed, None if strategy is None else _unwatched(strategy))
    watcher, reach = Watcher(draws, in_rules), Reach(call.game, call.params, strategy)
    fresh, before, tracer = SavedArguments(call.game, call.filled), _states(reach), sys.gettrace()
    result = failure = None
    with Router(rng, draws, seed).routed(reach), silenced():
        sys.settrace(watcher)
        try:
            result = call.game(*[rng] * call.takes_rng, **call.params)
        except (Stop, Discarded):
            pass
        except (Exception, SystemExit) as error:
            failure = error
        finally:
            sys.settrace(tracer)
    result = snapshot(result)
    fresh.restore()
    if refused := failure or next(iter(rng.real._refusals), None):
        draws.error = draws.error or _failed(refused, in_rules)
    if _states(reach) != before:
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


def _rules_of(game: Game) -> Callable[[str], bool]:
    """Whether a file is part of the rules: the user's own, or beside the game's."""
    code = getattr(inspect.unwrap(getattr(game, "func", game)), "__code__", None)
    folder = os.path.dirname(code.co_filename) if code else None
    return cache(
        lambda filename: (
            not filename.startswith("<")
            and (is_users_file(filename) or os.path.dirname(filename) == folder)
        )
    )


def _unwatched(strategy: Strategy) -> Strategy:
    """`strategy`, with its own loops and variables left out of the trace."""

    def decide(player: int, sees: Any, options: tuple[Any, ...]) -> Any:
        watcher = sys.gettrace()
        sys.settrace(None)
        try:
            return strategy(player, sees, options)
        finally:
            sys.settrace(watcher)

    return decide


def _states(reach: Reach) -> object:
    """The states of the real generators, which change only if a draw gets past the stand-ins."""
    kinds = (np.random.Generator, np.random.RandomState)
    own = [found for found in reach.objects if issubclass(type(found), kinds)]
    return random.getstate(), pickle.dumps([GLOBAL_NUMPY, *own])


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
    shown: dict[str, Any] | None = None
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
