"""Keeps the engine's stand-ins out of a game that the rules of another game solve."""

import contextlib
from collections.abc import Iterator
from typing import Any

from oddsmith._errors import UnsupportedError
from oddsmith._explore.outside import generators
from oddsmith._explore.stand_ins.stand_in import StandIn
from oddsmith._explore.stand_ins.tally import Tally
from oddsmith._explore.stand_ins.universe import Symbol


@contextlib.contextmanager
def kept_apart(reached: list[Any]) -> Iterator[None]:
    """Guard the play that is running, if any, from an inner game that can reach these objects."""
    if generators.active.chance is None:
        yield
        return
    outer = generators.active.chance._run
    for value in reached:
        if type(value) is Symbol:
            value._universe.tell_apart("Handing a symbol to another game")
        elif type(value) is Tally:
            value._escapes()
        elif issubclass(type(value), StandIn):
            value._give_up()
    depth = outer.depth
    try:
        yield
    finally:
        if outer.depth != depth:
            outer.signal = None
            outer.refuse(
                UnsupportedError,
                "A game that is solved inside another draws from the outer game's rng or deck. "
                "Let it draw from its own rng, and pass it plain values.",
            )
