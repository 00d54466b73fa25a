"""Checks that every order of a set of declared symbols comes to the same, and keeps one."""

from collections import defaultdict
from collections.abc import Hashable
from fractions import Fraction

from oddsmith._errors import GameError
from oddsmith._machine.run import Run
from oddsmith._machine.script import ANY_ORDER, CHANCE, Edge, Fork


def in_one_order(run: Run, fork: Fork) -> Fork:
    edges: list[Edge] = []
    for target, top, bottom, effect in fork.edges:
        inner = in_one_order(run, target) if isinstance(target, Fork) else None
        if inner and inner.information_set == CHANCE == fork.information_set:
            edges += [(to, top * t, bottom * b, e) for to, t, b, e in inner.edges]
        else:
            edges.append((inner or target, top, bottom, effect))
    if fork.information_set != ANY_ORDER:
        return Fork(edges, fork.information_set)
    options = [edge[0] if isinstance(edge[0], Fork) else Fork([edge]) for edge in edges]
    if len(set(map(_essence, options))) > 1:
        run.refuse(
            GameError,
            "What happens next depends on the order in which a set of symbols is iterated, which "
            "would tell symbols apart. Keep them in a list if their order matters, or take one "
            "with rng.choice(list(the_set)).",
        )
    return options[0]


def _essence(fork: Fork) -> Hashable:
    """What some branches amount to, whatever order they were found in."""
    edges = [
        (_essence(target) if isinstance(target, Fork) else target, effect, Fraction(top, bottom))
        for target, top, bottom, effect in fork.edges
    ]
    if fork.information_set != CHANCE:
        return fork.information_set, *edges
    totals = defaultdict[Hashable, Fraction](Fraction)
    for target, effect, chance in edges:
        totals[target, effect] += chance
    return frozenset(totals.items())
