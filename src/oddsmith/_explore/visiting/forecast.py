"""Foresees that a state has too many branches, so that it is refused before they are all run."""

import itertools
import math
from collections.abc import Iterator
from typing import NoReturn

from oddsmith._explore.basics.signals import Discard, Signal, TallyRead
from oddsmith._explore.drawing.chance import USE_A_DECK
from oddsmith._explore.playing.play import Fork, roughly
from oddsmith._explore.run import Run
from oddsmith._explore.visiting.runner import Runner, Start


def check_forecast(runner: Runner, start: Start) -> None:
    if (expected := _forecast(runner, start)) > 20 * runner.run.limits.max_branches:
        too_many_branches(runner.run, f"By estimate, {roughly(expected)}")


def too_many_branches(run: Run, count: str) -> NoReturn:
    run.programs.last_line = run.programs.last_draw or run.programs.last_line
    problem = f"{count} sequences of draws lie between one merged state and the next"
    run.too_many(problem, USE_A_DECK * (run.shuffled_cards and not run.programs.obstacles))


def _forecast(runner: Runner, start: Start) -> int:
    """The median of Knuth's estimates for the number of branches, from random descents."""
    run, estimates = runner.run, []
    script, root = run.script, run.root
    run.dice = dice()
    try:
        for _ in range(15):
            run.script, run.root = [], Fork([])
            result = runner.play(start)
            if issubclass(type(result), Signal) and type(result) not in (Discard, TallyRead):
                raise result
            run.frames.clear()
            offers = (step.offer for step in run.script)
            estimates.append(
                math.prod(o if isinstance(o, int) else sum(map(bool, o)) for o in offers)
            )
    finally:
        run.script, run.root, run.dice, run.passes = script, root, None, None
    return sorted(estimates)[len(estimates) // 2]


def dice() -> Iterator[int]:
    """A fixed stream of well-mixed numbers, since the `random` module is taken over."""
    return (hash((n, 0x9E3779B9)) >> 7 for n in itertools.count())
