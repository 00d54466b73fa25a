"""Varies the order in which sets of symbols iterate, to find rules that depend on it."""

from collections.abc import Iterator
from typing import NoReturn

from oddsmith._errors import GameError
from oddsmith._explore.playing.play import Play
from oddsmith._explore.stand_ins.universe import COLLIDING, REVERSED

_SCRAMBLES = 2


def other_orders(run: Play, seed: int) -> Iterator[None]:
    """Give symbols other hashes for each pass: reversed, all alike, and then scrambled."""
    try:
        for order in (
            REVERSED,
            COLLIDING,
            *range(1 + seed * _SCRAMBLES, 1 + (seed + 1) * _SCRAMBLES),
        ):
            run.order = order
            yield
    finally:
        run.order = 0


def refuse_order(run: Play) -> NoReturn:
    run.refuse(
        GameError,
        "What happens next depends on the order in which a set of symbols is iterated, which "
        "would tell symbols apart. Keep them in a list if their order matters, or take one with "
        "rng.choice(list(the_set)).",
    )
