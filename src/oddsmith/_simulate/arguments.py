"""Undoing what a play does to its arguments, so that every play finds them as given.

They are put back in place, not copied: that is quicker, and keeps identities such as
`piece is KING` true.
"""

import array
import copy
import enum
import functools
import operator
import random
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from pathlib import PurePath
from types import FunctionType, GeneratorType, ModuleType, SimpleNamespace

import numpy as np

from oddsmith._errors import GameError
from oddsmith._host.contents import Saved, saved_items, saved_slots
from oddsmith._host.generators import state_holder
from oddsmith._host.heap import ATOMS, CACHED_FUNCTION, Heap, attributes, is_leaf, parts
from oddsmith._host.user_code import is_compiled

_QUICK = 300
"""About how many items can be put back after every play without slowing a short game."""
_LOOKS = 100
_ITEMS_LOOKED_AT = 1_000_000
"""Larger objects are checked after each of the first plays, within both these limits."""

_CODE = (type, FunctionType, ModuleType, CACHED_FUNCTION)
_LEFT_ALONE = (*_CODE, enum.Enum, Fraction, PurePath, random.Random)
_OPEN = (list, dict, set, deque, bytearray, array.array, functools.partial, SimpleNamespace)


class SavedArguments:
    """The saved contents of a game's arguments, and of the object whose method it is."""

    def __init__(self, game: object, arguments: Mapping[str, object]) -> None:
        self._saved: list[Saved] = []
        self._seen: set[int] = set()
        self._shared: dict[int, object] = {}
        self._save(game)
        self.opaque = {
            name: value
            for name, value in arguments.items()
            if (hidden := self._save(value)) and self._can_copy(name, value, hidden)
        }
        """The arguments whose contents cannot be saved, and which are copied instead."""
        self._saved.sort(key=operator.attrgetter("size"))
        spent = 0
        self.each_play = [s.restore for s in self._saved if (spent := spent + 20 + s.size) < _QUICK]
        """What to call after every play. Larger objects are only watched, until one changes."""
        self._watched = self._saved[len(self.each_play) :]
        self._changed = False
        self._looks = min(_LOOKS, _ITEMS_LOOKED_AT // spent) if self._watched else 0
        if self._looks:
            self.each_play.append(self._look)

    def copies(self) -> dict[str, object]:
        return copy.deepcopy(self.opaque, dict(self._shared))

    def is_dirty(self) -> bool:
        """Whether a watched object has changed. If so, from now on all are put back each play."""
        if not self._changed and all(saved.unchanged() for saved in self._watched):
            return False
        self.each_play = [saved.restore for saved in self._saved]
        self._watched, self._changed = [], False
        return True

    def _look(self) -> None:
        """Notice a change that a later play could undo before `is_dirty` is asked."""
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
            value = waiting.pop()
            if type(value) in ATOMS or id(value) in self._seen:
                continue
            self._seen.add(id(value))
            if isinstance(value, _LEFT_ALONE) or is_leaf(value) or state_holder(value):
                self._shared[id(value)] = value
                continue
            own = saved_items(attributes(value)) if type(value).__dictoffset__ else None
            self._saved += filter(None, (saved_items(value), own, *saved_slots(value)))
            waiting += (part.value for part in parts("", value))
            if not _is_transparent(value):
                hidden.append(value)
        return hidden

    def _can_copy(self, name: str, value: object, hidden: list[object]) -> bool:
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


def _is_transparent(value: object) -> bool:
    """Whether all that can change in an object is in its items and attributes."""
    kind = type(value)
    if isinstance(value, np.ndarray):
        return not value.dtype.hasobject
    if isinstance(value, _OPEN) or kind.__hash__ not in (None, object.__hash__):
        return True
    return not any(map(is_compiled, kind.__mro__[:-1])) or hasattr(value, "__wrapped__")


def shuffled_globals(heap: Heap) -> Callable[[], None]:
    """A function that puts back the order of any global pack of cards that plays shuffle.

    Its order cannot bias a shuffle, but it would tie a block's counts to the blocks before it.
    """
    found = heap.objects.values() if "shuffle" in heap.names else ()
    lists = [(x, x.copy()) for x in found if type(x) is list]
    arrays = [(x, x.copy()) for x in found if type(x) is np.ndarray and x.dtype.kind in "biufSU"]

    def unshuffle() -> None:
        for now, before in lists:
            moved = any(map(operator.is_not, now, before))
            if moved and sorted(map(id, now)) == sorted(map(id, before)):
                now[:] = before
        for values, first in arrays:
            moved = values.tobytes() != first.tobytes()
            if moved and np.array_equal(np.sort(values, axis=None), np.sort(first, axis=None)):
                values[...] = first

    return unshuffle
