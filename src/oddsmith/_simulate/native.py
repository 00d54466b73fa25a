"""Simulating in native code: when that is tried, and the sampler that does it."""

import dis
import functools
from types import FunctionType
from typing import TYPE_CHECKING

from oddsmith._frozen import frozen
from oddsmith._host.bytecode import codes_within, uses_of
from oddsmith._native.declined import check_installed
from oddsmith._rules.chance import Strategy
from oddsmith._rules.signature import Call
from oddsmith._simulate.samplers import Counts

if TYPE_CHECKING:
    from oddsmith._native.simulation import Simulator

LONG_PLAYS, SHORT_PLAYS = 50_000, 500_000
"""The runs that repay compiling: for a game that loops or has helpers, and for any other."""


def pays(call: Call, runs: int) -> bool:
    """Decided by the game's text and the runs alone, so that a seed gives the same counts."""
    game = getattr(call.game, "func", call.game)
    if runs >= SHORT_PLAYS or runs < LONG_PLAYS or not isinstance(game, FunctionType):
        return runs >= LONG_PLAYS
    uses = uses_of(game.__code__)
    steps = (step for code in codes_within(game.__code__) for step in dis.get_instructions(code))
    return (
        any("BACKWARD" in step.opname for step in steps)
        or not uses.names.isdisjoint(("shuffle", "sample", "deck"))
        or any(isinstance(game.__globals__.get(name), FunctionType) for name in uses.loaded)
    )


@frozen
class NativeSampler:
    """Raises `Declined`, at any play. Another process compiles the game for itself."""

    call: Call
    strategy: Strategy | None
    seed: int
    max_seconds: float
    most = 2**26

    @functools.cached_property
    def simulator(self) -> "Simulator":
        check_installed()
        from oddsmith._native.simulation import Simulator

        return Simulator(self.call, self.strategy, self.max_seconds)

    def block(self, play: int) -> int:
        return self.simulator.block

    def __call__(self, start: int, stop: int) -> Counts:
        return self.simulator(self.seed, start, stop)

    def __reduce__(self) -> tuple[object, ...]:
        return NativeSampler, (self.call, self.strategy, self.seed, self.max_seconds)
