"""Guarded shortcuts for the commonest calls, which translated code takes without leaving it.

Each gives what `Calls.call` would. A template names the callee `{f}` and the arguments by number.
"""

import math
import operator
from collections.abc import Sequence

from oddsmith._ir.instructions import Const, Operand, spread
from oddsmith._machine.constants import ATOMS

Shortcut = tuple[str, str]
"""A condition, and the expression that gives the call's result if it holds."""

_ON_ATOMS = (abs, min, max, range, int, float, bool, round, divmod, operator.contains)
_ON_ROWS = (sum, min, max, any, all, sorted, list, tuple)
_FLAT = "type({0}) in ROWS and ATOMS.issuperset(map(type, {0}))"
_MOVES = {"append": 1, "pop": 0, "copy": 0, "reverse": 0, "clear": 0}
"""Methods of a list that look at no item, with the number of items that each takes."""


def shortcut(known: object, name: object, arguments: Sequence[Operand]) -> Shortcut | None:
    """`known` is the callee if that is a constant, and `name` is what it is called by."""
    count, places = len(arguments), [f"{{{place}}}" for place in range(len(arguments))]
    direct = f"{{f}}({', '.join(places)})"

    def each(test: str, skipped: int = 0) -> str:
        """For a test that any int passes."""
        unsure = (p for p, x in zip(places[skipped:], arguments[skipped:]) if not _is_int(x))
        return " and ".join([test.format(place) for place in unsure] or ["True"])

    if known is len and count == 1:
        return "type({0}) in PLAIN", direct
    if known is spread:
        return "type({0}) is list is type({1})", "{0}.extend({1})"
    if known is operator.contains and _holds_atoms(arguments[0]):
        return "type({1}) in ATOMS", "{1} in {0}"
    if known is operator.contains:
        return "type({0}) is list and among_own({0}, {1})", "{1} in {0}"
    if count == 1 and any(known is function for function in _ON_ROWS):
        return _FLAT, direct
    if any(known is f for f in _ON_ATOMS) or getattr(known, "__self__", None) is math:
        return each("type({}) in ATOMS"), direct
    if name in ("randint", "randrange") or (name == "choice" and count == 1):
        test, key = (
            ("True", "id({0})")
            if name == "choice"
            else (each("type({}) is int"), ", ".join(places))
        )
        found = f"(repeat := repeats.get(({{site}}, {{f}}, {key})))"
        return f"type({{f}}) is Method and {test} and {found}", "repeat()"
    private = f"type({{f}}) is Builtin and {{f}}.__name__ == {name!r} and not traversals"
    private += " and type(owner := {f}.__self__) is list and id(owner) not in shared"
    if isinstance(name, str) and name in _MOVES:
        return f"{private} and {each('type({}) is int', _MOVES[name])}", direct
    if name == "remove" and count == 1:
        return f"{private} and among_own(owner, {{0}}) and {{0}} in owner", direct
    return None


def _is_int(operand: Operand) -> bool:
    return isinstance(operand, Const) and type(operand.value) is int


def _holds_atoms(container: Operand) -> bool:
    value = container.value if isinstance(container, Const) else None
    return isinstance(value, tuple | frozenset) and ATOMS.issuperset(map(type, value))
