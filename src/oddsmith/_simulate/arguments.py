"""Undoing what a play does to its arguments, so that every play finds them as given.

They are put back in place, not copied: that is quicker, and keeps identities such as
`piece is KING` true.
"""

import array
import copy
import enum
import functools
import io
import logging
import operator
import random
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import PurePath
from types import (
    BuiltinMethodType,
    FunctionType,
    GeneratorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np

from oddsmith._errors import GameError
from oddsmith._rules.symbols import Pool
from oddsmith._simulate.reach import ATOMS, Reach, attributes, is_result, members, slots

_QUICK = 300
"""About how many items can be put back after every play without slowing a short game."""
_LOOKS = 100
_ITEMS_LOOKED_AT = 1_000_000
"""Larger objects are checked after each of the first plays, within both these limits."""

_CODE = (type, FunctionType, ModuleType)
_CONSTANT = (enum.Enum, Fraction, Pool, PurePath)
_SERVICES = (io.IOBase, logging.Logger)
_RANDOM = (random.Random, np.random.Generator, np.random.RandomState, np.random.BitGenerator)
_LEFT_ALONE = _CODE + _CONSTANT + _SERVICES + _RANDOM
_OPEN = (list, dict, set, deque, tuple, frozenset, functools.partial, SimpleNamespace)
_IMMUTABLE_TYPE = 1 << 8


@dataclass(frozen=True)
class _Saved:
    """The contents of one mutable object."""

    size: int
    restore: Callable[[], object]
    unchanged: Callable[[], bool]


class SavedArguments:
    """The saved contents of a game's arguments, and of the object whose method it is."""

    def __init__(self, game: object, arguments: Mapping[str, Any]) -> None:
        self._saved: list[_Saved] = []
        self._seen: set[int] = set()
        self._shared: dict[int, Any] = {}
        self._save(game)
        self._opaque = {
            name: value
            for name, value in arguments.items()
            if (hidden := self._save(value)) and self._copies(name, value, hidden)
        }
        self._saved.sort(key=operator.attrgetter("size"))
        spent = 0
        self.each_play = [s.restore for s in self._saved if (spent := spent + 20 + s.size) < _QUICK]
        """What to call after every play. Larger objects are only watched, until one changes."""
        self._watched = self._saved[len(self.each_play) :]
        self._changed = False
        self._looks = min(_LOOKS, _ITEMS_LOOKED_AT // spent) if self._watched else 0
        if self._looks:
            self.each_play.append(self._look)

    @property
    def needs_copies(self) -> bool:
        """Whether some arguments have contents that cannot be saved, and are copied instead."""
        return bool(self._opaque)

    def copies(self) -> dict[str, Any]:
        return copy.deepcopy(self._opaque, dict(self._shared))

    def spoiled(self) -> bool:
        """Whether a watched object has changed. If so, from now on all are put back each play."""
        if not self._changed and all(saved.unchanged() for saved in self._watched):
            return False
        self.each_play = [saved.restore for saved in self._saved]
        self._watched, self._changed = [], False
        return True

    def _look(self) -> None:
        """Notice a change that a later play could undo before `spoiled` is asked."""
        self._changed |= not all(saved.unchanged() for saved in self._watched)
        self._looks -= 1
        if not self._looks:
            self.each_play.pop()

    def restore(self) -> None:
        for saved in self._saved:
            if not saved.unchanged():
                saved.restore()

    def _save(self, root: object) -> list[object]:
        """Save all that is inside `root`, and return the parts whose contents are hidden."""
        hidden, waiting = [], [root]
        while waiting:
            thing = waiting.pop()
            if type(thing) in ATOMS or id(thing) in self._seen:
                continue
            self._seen.add(id(thing))
            if isinstance(thing, _LEFT_ALONE) or is_result(type(thing)):
                self._shared[id(thing)] = thing
            elif isinstance(thing, MethodType | BuiltinMethodType):
                waiting.append(thing.__self__)
            else:
                self._saved += _contents(thing)
                waiting += [*members(thing), *attributes(thing).values()]
                if not _is_transparent(thing):
                    hidden.append(thing)
        return hidden

    def _copies(self, name: str, value: object, hidden: list[object]) -> bool:
        """Whether an argument can be copied for each play."""
        if isinstance(value, Iterator) or GeneratorType in map(type, hidden):
            raise GameError(
                f"{name} {'is' if isinstance(value, Iterator) else 'holds'} an iterator, which the "
                "first play would use up. Pass a list instead."
            )
        try:
            copy.deepcopy(value, dict(self._shared))
        except Exception:  # It holds a lock, a connection or the like, which is meant to be shared.
            return False
        return True


def shuffled_globals(reach: Reach) -> Callable[[], None]:
    """A function that puts back the order of any global pack of cards that plays shuffle.

    Its order cannot bias a shuffle, but it would tie a block's counts to the blocks before it.
    """
    found = reach.objects if "shuffle" in reach.names else []
    lists = [(x, x.copy()) for x in found if type(x) is list]
    arrays = [(x, x.copy()) for x in found if type(x) is np.ndarray and x.dtype.kind in "biufSU"]

    def unshuffle() -> None:
        for now, before in lists:
            if not _same(now, before) and sorted(map(id, now)) == sorted(map(id, before)):
                now[:] = before
        for values, first in arrays:
            moved = values.tobytes() != first.tobytes()
            if moved and np.array_equal(np.sort(values, axis=None), np.sort(first, axis=None)):
                values[...] = first

    return unshuffle


def _is_transparent(thing: Any) -> bool:
    """Whether `_contents` sees all that can change in an object."""
    kind: Any = type(thing)
    if isinstance(thing, np.ndarray):
        return not thing.dtype.hasobject
    if isinstance(thing, bytearray | array.array) or kind.__hash__ not in (None, object.__hash__):
        return True
    compiled = [base for base in kind.__mro__ if base.__flags__ & _IMMUTABLE_TYPE]
    return isinstance(thing, _OPEN) or compiled == [object] or hasattr(thing, "__wrapped__")


def _contents(thing: Any) -> Iterator[_Saved]:
    if isinstance(thing, list | bytearray | array.array):
        items: Any = thing[:]
        same = _same if isinstance(thing, list) else operator.eq
        put = functools.partial(operator.setitem, thing, slice(None), items)
        yield _Saved(len(items), put, lambda: same(thing, items))
    elif isinstance(thing, dict):
        yield _saved_dict(thing)
    elif isinstance(thing, set | deque):
        items, fill = list(thing), thing.update if isinstance(thing, set) else thing.extend
        holds = (lambda: thing == set(items)) if isinstance(thing, set) else None
        refill = functools.partial(_refill, thing, fill, items)
        yield _Saved(2 * len(items), refill, holds or (lambda: _same(thing, items)))
    elif isinstance(thing, np.ndarray) and thing.flags.writeable:
        items = thing.copy()
        put = functools.partial(np.copyto, thing, items)
        yield _Saved(50 + thing.size // 8, put, lambda: thing.tobytes() == items.tobytes())
    with suppress(AttributeError):
        yield _saved_dict(object.__getattribute__(thing, "__dict__"))
    if slots(thing):
        before = attributes(thing)
        put = functools.partial(_reset_slots, thing, before)
        yield _Saved(20 * len(before), put, lambda: _same_items(attributes(thing), before))


def _saved_dict(mapping: dict[Any, Any]) -> _Saved:
    before = dict(mapping)
    refill = functools.partial(_refill, mapping, mapping.update, before)
    return _Saved(2 * len(before), refill, lambda: _same_items(mapping, before))


def _refill(holder: Any, fill: Callable[[Any], object], items: object) -> None:
    holder.clear()
    fill(items)


def _reset_slots(thing: object, before: dict[str, Any]) -> None:
    for name, slot in slots(thing):
        if name in before:
            slot.__set__(thing, before[name])
        else:
            with suppress(AttributeError):
                slot.__delete__(thing)


def _same(now: Any, before: Any) -> bool:
    return len(now) == len(before) and all(map(operator.is_, now, before))


def _same_items(now: dict[Any, Any], before: dict[Any, Any]) -> bool:
    return _same(now, before) and _same(now.values(), before.values())
