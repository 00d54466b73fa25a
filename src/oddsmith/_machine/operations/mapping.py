"""Applies a comprehension to a list of undecided items, and leaves them undecided."""

from collections.abc import Callable

from oddsmith._machine.assumptions import Kind
from oddsmith._machine.frames import MISSING
from oddsmith._machine.operations.members import FEW
from oddsmith._machine.run import Run
from oddsmith._machine.values.abstract import settle
from oddsmith._machine.values.array import Computed
from oddsmith._machine.values.coarse import Coarse, purely
from oddsmith._machine.values.pack import Pack
from oddsmith._machine.values.population import Population
from oddsmith._machine.values.undecided import Undecided, origins


def mapped(run: Run, function: Callable[[object], object], iterable: object, label: str) -> object:
    """The results of a function for each item with nothing decided, or else None.

    That pays only once the order of the result has been seen. `label` names its register.
    """
    withdrawn = run.assumptions.withdrawn
    if not (withdrawn[Kind.ORDER] or withdrawn[Kind.UNSORTED]) or not run.assumptions.hold(
        Kind.LAZY
    ):
        return None
    line, items = run.line(), settle(run, iterable)
    seen = line in withdrawn[Kind.ORDER] | withdrawn[Kind.UNSORTED]
    seen |= any(getattr(each, "name", None) == label for each in withdrawn[Kind.ORDER])
    if (
        not seen
        or type(items) is not list
        or [*(counts := origins(items)).values()] != [len(items)]
    ):
        return None
    (origin,) = counts
    simple = type(origin) is Population or (
        type(origin) is Pack and origin.size == sum(origin.counts.values())
    )
    classes = origin.items if type(origin) is Population else origin.samples()
    if not simple or len(items) <= FEW or len(classes) > 1_000:
        return None
    for each in classes:
        if (
            each.mapped(run, function, None) is MISSING
            if type(each) is Coarse
            else not purely(run, function, [each])
        ):
            return None
    return [Undecided(Computed(function, item)) for item in items]
