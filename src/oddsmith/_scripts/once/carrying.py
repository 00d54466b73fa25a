"""What one pass of a loop leaves behind for the next, and whether that matters."""

import ast
from collections.abc import Iterator, Sequence

from oddsmith._errors import GameError
from oddsmith._scripts import syntax
from oddsmith._scripts.choosing import Choice, named, variables_read
from oddsmith._scripts.effects.heap import Kind, Place, Thing, Value, reach
from oddsmith._scripts.effects.walk import Step, Walk
from oddsmith._scripts.once.passes import jumps

_EMPTY = ("[]", "{}", "set()", "list()", "dict()")


def check_independent(
    walk: Walk, play: Step, scopes: Sequence[Thing], setup: Choice, where: str
) -> Iterator[str]:
    """Refuse a pass that reads what an earlier one left, and warn where it may do.

    A counter or a list that is only added to tells a pass nothing. Nor does a variable that is
    assigned, or a list that is shuffled, before it is read.
    """
    effects = play.effects
    carried = (effects.uses & effects.writes) | (effects.reads & effects.resets)
    # A variable that nothing sets before the loop cannot be read early without an error.
    given = set().union(*setup.steps.values(), *setup.supplied.values())
    variables = (variables_read(effects) & given) - _put_back(play, setup)
    held: Value = set().union(*(scope.fields[name] for scope, name in variables))
    reached = reach(held, lambda place: place in effects.reads)
    never_replaced = reach(held, lambda place: place in effects.reads - effects.resets)
    # `x += 1` changes a NumPy array in place, but not a NumPy number, and the two look alike here.
    arrays = {it for it in effects.uses & effects.doubtful if it[0].is_array and not it[0].parent}
    inside = {
        (thing, name)
        for thing, name in carried | arrays
        if thing in reached
        and thing.born is not play
        and (thing.kind is not Kind.FUNCTION or name.isidentifier())
    }
    sure = {place for place in (inside & carried) - effects.resets if place[0] in never_replaced}
    if culprits := (carried | walk.variables(sure, scopes)) & variables:
        raise GameError(
            f"The passes of the loop at {where} are not separate plays: each one changes "
            f"{named(culprits)}, and the next one reads that.\nIf every trial should start "
            f"afresh, set {named(culprits)} at the top of the loop's body. If the whole loop is "
            "one play, give --once the line of the loop around it, or put it in a function."
        )
    if doubts := walk.variables(inside, scopes) & variables:
        yield (
            f"Warning: a pass changes {named(doubts)}, and may leave something there for the next "
            "pass. If it does, this is the answer for the script's first pass only."
        )


def _put_back(play: Step, setup: Choice) -> set[Place]:
    """The variables that the end of each pass sets just as the set-up did."""
    assert isinstance(play.node, ast.With)
    body, found = play.node.body, set()
    if any(jumps(body)):
        return set()
    for node in reversed(body):
        match node:
            case ast.Assign(_, value) if _is_literal(value):
                names, starts = syntax.bound([node]), [ast.unparse(node)]
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "clear"))):
                names, starts = {name}, [f"{name} = {empty}" for empty in _EMPTY]
            case _:
                break
        for place in ((play.scope, name) for name in names):
            last = [step for step, variables in setup.steps.items() if place in variables][-1:]
            if last and ast.unparse(last[0].node) in starts:
                found.add(place)
    return found


def _is_literal(value: ast.expr) -> bool:
    return ast.unparse(value) in _EMPTY or not syntax.mentioned(value)
