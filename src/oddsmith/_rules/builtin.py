"""How a built-in game offers its checks and shortcuts, without the engine knowing it by name."""

from collections.abc import Callable
from typing import Literal, TypeVar

from oddsmith._frozen import frozen

Goal = Literal["max", "min"]
Params = dict[str, object]
Rules = TypeVar("Rules", bound=Callable[..., object])


@frozen
class Builtin:
    """Each callable is given the game's parameters with the defaults filled in.

    A shortcut returns None for parameters that it does not cover, and the rules then run.
    """

    check: Callable[[Params], None]
    """Raises `GameError` for parameters that make no sense."""
    goal: Goal | None = None
    """Set for a game with decisions."""
    odds: Callable[[Params, bool], object] | None = None
    """(params, exact) -> Distribution | None"""
    solve: Callable[[Params, Goal, bool], object] | None = None
    """(params, goal, exact) -> Solution | None"""
    kernel: Callable[[Params], object] | None = None
    """params -> a compiled simulator | None"""

    def __call__(self, rules: Rules) -> Rules:
        """Register `rules`, which stay a plain function."""
        _REGISTERED.append((rules, self))
        return rules


# By identity, not by attribute: `functools.wraps` would hand an attribute to different rules.
_REGISTERED: list[tuple[object, Builtin]] = []


def builtin_of(game: object) -> Builtin | None:
    """The extras registered for exactly this function."""
    return next((extras for rules, extras in _REGISTERED if rules is game), None)
