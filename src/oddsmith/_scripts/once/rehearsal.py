"""Catching a pass that depends on the one before, by playing it both ways on the same draws."""

import ast
import copy
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from numbers import Rational, Real
from typing import cast

from oddsmith._errors import GameError
from oddsmith._host.heap import Heap, Reference
from oddsmith._host.muting import muted
from oddsmith._host.reseeding import borrowed, restart
from oddsmith._host.shared import SharedObjects
from oddsmith._host.source import Reseed
from oddsmith._host.user_code import UserCode
from oddsmith._host.watchdog import Stalled, Watchdog
from oddsmith._rules.chance import Game
from oddsmith._rules.signature import bind
from oddsmith._scripts import syntax
from oddsmith._simulate.chance import RandomChance
from oddsmith._simulate.primitives import Discarded

_PASSES, _SECONDS = 200, 0.5

Variables = dict[str, object]


def watching(body: list[ast.stmt], result: ast.expr, where: syntax.Loop) -> list[ast.stmt]:
    """The body of a generator that makes pass after pass, and yields its variables between them."""
    loop = syntax.written(
        f"while True:\n try: _result = ({ast.unparse(result)}) - 0\n"
        " except Exception: _result = None\n yield {**locals()}\n for _once in [0]: pass",
        where,
    )
    *_, once = next(syntax.blocks(loop))
    assert isinstance(once, ast.For)
    once.body = copy.deepcopy(body)
    return [loop]


def carries(function: Game) -> bool:
    """Whether some pass in a row of them does other than a first pass would on its draws."""
    passes = cast(Callable[[], Iterator[Variables]], function)
    heap, seeds = Heap(UserCode(), as_pickled=True), count()
    heap.walk(Reference("", passes))
    with _rehearsing(heap, lambda _: next(seeds)):
        before = next(row := passes())
        for number in range(_PASSES):
            start, ends = next(fresh := passes()), []
            for each in (fresh, row):
                restart(random.Random(), seeds := count(number * 1000))
                ends.append(next(each))
            first, after = ends
            if not all(_alike(start.get(n), first[n], before.get(n), after[n]) for n in first):
                return True
            before = after
    return False


def shared_change(game: Game) -> str | None:
    """The name of something outside a game that some plays of it change, which is put back."""
    heap, seeds = Heap(UserCode(), as_pickled=True), count()
    heap.walk(Reference("", game))
    takes_rng = bind(game, None).takes_rng
    with suppress(GameError), SharedObjects(UserCode(), swap=False) as shared:
        shared.survey({}, {"the game": game})
        with _rehearsing(heap, lambda _: next(seeds)):
            restart(random.Random(), seeds)
            for _ in range(_PASSES):
                with suppress(Discarded):
                    game(*[RandomChance(next(seeds), None)] * takes_rng)
        if change := shared.change():
            return change.name
    return None


@contextmanager
def _rehearsing(heap: Heap, reseed: Reseed) -> Iterator[None]:
    """Plays that leave no trace, and end quietly if they fail or take long."""
    with (
        suppress(Exception, Stalled),
        muted("stderr", "stdin"),
        borrowed(heap, reseed),
        Watchdog(lambda: 0, _SECONDS),
    ):
        yield


def _alike(start: object, first: object, before: object, after: object) -> bool:
    """Whether a variable gets the same value in both passes, or grows by the same amount."""
    if isinstance(first, str | bool) or isinstance(after, str | bool):
        return first == after or (start, before) == (first, after)
    if not (isinstance(first, Real) and isinstance(after, Real)) or first == after:
        return True
    if not (isinstance(start, Real) and isinstance(before, Real)):
        return False
    error = abs(float(first) - float(start) - float(after) + float(before))
    return error <= (0 if isinstance(after, Rational) else 1e-9 * (1 + abs(float(after))))
