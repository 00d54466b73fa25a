"""Calls code outside the machine, which is given only real values."""

import builtins
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType
from typing import cast

from oddsmith._machine.constants import ATOMS
from oddsmith._machine.frames import MISSING
from oddsmith._machine.run import Run
from oddsmith._machine.values.abstract import Use, settle
from oddsmith._machine.values.coarse import Coarse
from oddsmith._machine.values.realize import realize
from oddsmith._machine.values.symbol import Symbol
from oddsmith._machine.values.unread import Unread
from oddsmith._machine.values.wide import Polynomial


def for_real(
    run: Run,
    use: Use,
    function: object,
    arguments: Sequence[object],
    keywords: Mapping[str, object] | None = None,
) -> object:
    parts = [settle(run, part) for part in (function, *arguments, *(keywords or {}).values())]
    call = _caller(tuple(keywords or ()))
    if (result := for_each_member(run, call, parts)) is not MISSING:
        return result
    if use is Use.LIBRARY and run.orders.traversals and run.constants.forms(parts) is None:
        run.changes()
    # These may stand for numbers that a tally beside them could take, so they give way first.
    for part in parts:
        if isinstance(part, Coarse | Polynomial | Symbol | Unread):
            part.real(run, use)
    real = [part if type(part) in ATOMS else realize(run, part, use) for part in parts]
    return run.checked(call(*real))


def _call(function: Callable[..., object], /, *arguments: object, **keywords: object) -> object:
    return function(*arguments, **keywords)


# `namedtuple`, `Enum` and `type` give a new class to their caller's module, which is the user's.
# Compiled code that imports a module looks for `__builtins__` there too.
_call = FunctionType(_call.__code__, {"__name__": "__main__", "__builtins__": builtins})

_CALLERS: dict[tuple[str, ...], Callable[..., object]] = {(): _call}


def _caller(names: tuple[str, ...]) -> Callable[..., object]:
    """What calls its first argument with the rest, the last of them under these names."""

    def call(function: Callable[..., object], *values: object) -> object:
        return _call(function, *values[: -len(names)], **dict(zip(names, values[-len(names) :])))

    return _CALLERS.get(names) or _CALLERS.setdefault(names, call)


def for_each_member(run: Run, function: Callable[..., object], parts: Sequence[object]) -> object:
    """`function(*parts)` if one part is a class of values and the rest are constants.

    Such a call can reach nothing that a play may change, so it is made for each member.
    """
    kinds = [*map(type, parts)]
    if Coarse not in kinds or run.exits:
        return MISSING
    place = kinds.index(Coarse)
    before, after = parts[:place], parts[place + 1 :]
    if (forms := run.constants.real_forms([*before, *after])) is None:
        return MISSING
    coarse, key = cast("Coarse", parts[place]), (function, place, forms)
    return coarse.mapped(run, lambda member: function(*before, member, *after), key)


def class_of(value: object) -> type:
    """Its type, or that of all the members of a class of values if they look up names plainly."""
    kind = value.instances_of if type(value) is Coarse else None
    return kind or type(value)


def users_method(run: Run, value: object, name: str) -> FunctionType | None:
    """The method of this name, if the user wrote it."""
    kind = class_of(value)
    found = next((vars(each)[name] for each in kind.__mro__ if name in vars(each)), None)
    if type(found) is FunctionType and run.user_code.wrote(found.__code__.co_filename):
        return found
    return None


def stored_in(run: Run, owner: object, value: object) -> object:
    """The value to store in an object. One that outlives the play never holds an abstract value."""
    if type(value) not in ATOMS and id(owner) in run.constants.shared:
        return realize(run, value, Use.LIBRARY)
    return value
