"""What one pass of a loop leaves behind for the next, and whether that matters."""

import ast
from collections.abc import Callable, Iterator, Sized
from contextlib import suppress

from oddsmith._errors import GameError
from oddsmith._scripts import syntax
from oddsmith._scripts.effects.heap import Effect
from oddsmith._scripts.effects.objects import ITEMS, ORDER, Place
from oddsmith._scripts.running import Setup


def check_independent(
    setup: Setup,
    body: list[ast.stmt],
    play: Effect,
    unset: set[Place],
    where: str,
    carries: Callable[[], bool],
) -> Iterator[str]:
    """Refuse a pass that reads what an earlier one left, and warn where it may do.

    A counter or a list that is only added to tells a pass nothing. Nor does a variable that is
    assigned, or a list that is shuffled, before it is read. `play` is the body and its result.
    Where the source leaves a doubt, `carries` may settle it by playing.
    """
    own = setup.analyse(*body).total
    carried = (own.uses & own.changes) | (play.reads & (own.resets | own.blurs))
    # A variable that nothing sets before the loop cannot be read early without an error.
    carried = {place for place in carried - unset if not setup.is_absent(*place)}
    carried -= set(_put_back(setup, body))
    heap = setup.analyse()
    replaced = heap.within(set().union(*(heap.peek(*it) for it in own.blurs if it[1] != ITEMS)))
    sure = {place for place in carried - own.blurs if place[0] not in replaced}
    # The order that a shuffle starts from changes what a seed gives, though not the chances.
    if sure or (carried and ORDER not in (name for _, name in own.changes) and carries()):
        names = setup.named(sure or carried, play)
        raise GameError(
            f"The passes of the loop at {where} are not separate plays: each one changes "
            f"{names}, and the next one reads that.\nIf every trial should start afresh, set "
            f"{names} at the top of the loop's body. If the whole loop is one play, give --once "
            "the line of the loop around it, or put it in a function."
        )
    if carried:
        yield (
            f"Warning: a pass changes {setup.named(carried, play)}, and may leave something there "
            "for the next pass. If it does, this is the answer for the script's first pass only."
        )


def _put_back(setup: Setup, body: list[ast.stmt]) -> Iterator[Place]:
    """The places that the end of each pass leaves just as the set-up did."""
    for node in reversed([] if any(syntax.jumps(body)) else body):
        match node:
            case ast.Assign(targets, value) if not syntax.mentioned(value) - {"set"}:
                for target in targets:
                    with suppress(NameError):
                        now, then = (eval(ast.unparse(it), setup.names) for it in (value, target))
                        if not isinstance(target, ast.Subscript) and repr(now) == repr(then):
                            yield from _emptied(setup, target, setup.analyse(node).total.resets)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name) as target, "clear"))):
                if isinstance(held := setup.names.get(name), Sized) and not len(held):
                    yield from _emptied(setup, target, set())
            case _:
                return


def _emptied(setup: Setup, target: ast.expr, places: set[Place]) -> set[Place]:
    nodes = setup.analyse().value(target)
    return places | {(node, name) for node in nodes for name in (ITEMS, ORDER)}
