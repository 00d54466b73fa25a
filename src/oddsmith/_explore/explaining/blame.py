"""Explains an exception in the rules: the user's traceback, the variables and the draws."""

import contextlib
import sys
import traceback
from collections.abc import Iterator
from types import FrameType
from typing import Any

from oddsmith._errors import GameError
from oddsmith._explore.basics.signals import Signal
from oddsmith._explore.basics.territory import quote
from oddsmith._explore.drawing.chance import ExactChance
from oddsmith._explore.drawing.numpy_draws import NumpyDraws
from oddsmith._explore.drawing.players import Players
from oddsmith._explore.explaining.census import brief, variables_text
from oddsmith._explore.playing.play import Step
from oddsmith._explore.stand_ins.deck import ExactDeck
from oddsmith._explore.stand_ins.uniform import Uniform
from oddsmith._explore.visiting.explorer import Explorer
from oddsmith._explore.visiting.runner import Failure, Start

_SHOWN_DRAWS = 40
_SHOWN_FRAMES = 8

_DRAWS = {
    function.__code__
    for function in (
        *(ExactChance.choice, ExactChance.randint, ExactChance.randrange, ExactChance._choose),
        *(ExactChance.dice, ExactChance.binomialvariate, ExactDeck.draw, Players.decide),
        *(NumpyDraws._integers, NumpyDraws.choice, NumpyDraws.permutation, Uniform.__lt__),
    )
}


def blame(failure: Failure, explorer: Explorer, complete: bool) -> GameError:
    """`complete` is false if the route to the failure may skip passes of a loop."""
    error, wrote = failure.error, explorer.run.programs.territory.wrote
    steps = [
        (f, n) for f, n in traceback.walk_tb(error.__traceback__) if wrote(f.f_code.co_filename)
    ]
    try:
        summary = traceback.format_exception_only(error)[-1].strip()
    except Signal:
        summary = type(error).__name__
    text = f"The rules raised {summary}"
    for frame, line in steps[-_SHOWN_FRAMES:]:
        text += quote(frame.f_code.co_filename, line)
        if variables := variables_text(frame.f_locals.items()):
            text += f"\n    in {frame.f_code.co_name} with {variables}"
    draws = _draws(failure, explorer)
    if draws:
        shown = ", ".join(["..."] * (len(draws) > _SHOWN_DRAWS) + draws[-_SHOWN_DRAWS:])
        text += f"\n  after the draws {shown}" + ("" if complete else " (repeated passes left out)")
        if explorer.run.populations.has_pools or explorer.run.populations.assumed:
            text += "\n  (interchangeable values are renamed at the head of each loop)"
    blamed = GameError(text)
    blamed.__cause__ = error
    return blamed


def _draws(failure: Failure, explorer: Explorer) -> list[str]:
    """The last draws on the way to the failure, found by going back from state to state."""
    nodes, start = explorer.nodes, failure.start
    draws = _drawn(explorer, start, failure.script)
    run = explorer.run
    run.sealed, run.valuation = False, None
    node = start.node
    while node and len(draws) <= _SHOWN_DRAWS:
        child, node = node, nodes.parent[node]
        if child not in explorer.leaving:
            start = explorer.start(node)
            draws[:0] = _drawn(explorer, start, _script_to(explorer, start, child))
    return draws


def _script_to(explorer: Explorer, start: Start, child: int) -> list[Step]:
    run = explorer.run
    for result in explorer.runner.branches(start):
        if result is run:
            layout, key, _ = explorer.runner.states.save(start.layout)
            if layout.nodes.get(key) == child:
                return list(run.script)
    return []


def _drawn(explorer: Explorer, start: Start, script: list[Step]) -> list[str]:
    run = explorer.run
    run.script, run.counters = script, start.layout.names
    with _recording() as values, contextlib.suppress(Failure):
        explorer.runner.play(start)
    run.frames.clear()
    return [value if is_text else brief(value) for is_text, value in values]


@contextlib.contextmanager
def _recording() -> Iterator[list[tuple[bool, Any]]]:
    values: list[tuple[bool, Any]] = []
    depth = 0

    def profile(frame: FrameType, event: str, result: Any) -> None:
        nonlocal depth
        if frame.f_code in _DRAWS and event in ("call", "return"):
            depth += 1 if event == "call" else -1
            if depth == 0 and frame.f_code is Uniform.__lt__.__code__:
                values.append(
                    (True, f"random() {'<' if result else '>'} {frame.f_locals['other']}")
                )
            elif depth == 0:
                values.append((False, result))

    before = sys.getprofile()
    sys.setprofile(profile)
    try:
        yield values
    finally:
        sys.setprofile(before)
