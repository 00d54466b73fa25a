"""Rebuilds a set exactly as it is laid out in memory.

The order in which a set iterates, now and after any change, depends on its history: `{0, 8}` and
`{8, 0}` differ. Where the rules can see that order, two sets are the same state only if their hash
tables are the same. A rebuilt set is checked against the table that it should have.
"""

import contextlib
import ctypes
import itertools
import sys
import sysconfig
from collections.abc import Sequence
from typing import Any

Table = tuple[int, int, tuple[int, ...], tuple[int, ...]]
"""The number of slots, where `pop` looks first, the slots in use and the slots once used."""

_READABLE = sys.implementation.name == "cpython" and sys.version_info < (3, 15)
_READABLE = _READABLE and not sysconfig.get_config_var("Py_GIL_DISABLED")
_UNIQUE = itertools.count()
_ATTEMPTS = 6


class _Filler:
    """Occupies a chosen slot, and interrupts whatever compares it."""

    def __init__(self, code: int) -> None:
        self._code = code

    def __hash__(self) -> int:
        return self._code

    def __eq__(self, other: object) -> bool:
        raise LookupError


def _header(members: set[Any] | frozenset[Any]) -> Any:
    """CPython's fields: fill, used, mask, table, hash and finger."""
    return (ctypes.c_ssize_t * 6).from_address(id(members) + object.__basicsize__)


def table_of(members: set[Any] | frozenset[Any]) -> Table:
    if not _READABLE:
        # No two sets are then taken for the same, and none can be rebuilt.
        return next(_UNIQUE), 0, (), ()
    _, _, mask, address, _, finger = _header(members)
    words = (ctypes.c_ssize_t * (2 * mask + 2)).from_address(address)[:]
    slots = [(slot, words[2 * slot + 1]) for slot in range(mask + 1) if words[2 * slot]]
    used = tuple(slot for slot, code in slots if code != -1)
    return mask + 1, finger, used, tuple(slot for slot, code in slots if code == -1)


def order_of_entry(members: Sequence[Any], table: Table) -> list[int] | None:
    """An order in which `rebuild` can enter the members of a set to arrive at its table."""
    size, _, used, _ = table
    if not _READABLE:
        return None
    # Members in their home slots go first, then the displaced ones, nearest to home first.
    order = sorted(range(len(members)), key=lambda i: (used[i] - hash(members[i])) % size)
    for _ in range(_ATTEMPTS):
        trial = rebuild([members[i] for i in order], table)
        slots = dict(zip(map(id, trial), table_of(trial)[2]))
        late = [i for i in order if slots.get(id(members[i])) != used[i]]
        if not late:
            return order if table_of(trial) == table else None
        order = [i for i in order if i not in late] + late[1:] + late[:1]
    return None


def rebuild(members: Sequence[Any], table: Table) -> set[Any]:
    size, finger, _, vacated = table
    fillers = [_Filler(slot + (1 << 50)) for slot in vacated]
    entries = [*fillers, *members]
    made = set(entries[:1])
    if size > 8 and entries:
        # An update makes room for all its keys first; this one then fails before it adds any.
        keys = dict.fromkeys([_Filler(hash(entries[0])), *map(str, range(size // 2 - 3))])
        with contextlib.suppress(Exception):
            made.update(keys)
    made.update(entries)
    for filler in fillers:
        made.discard(filler)
    _header(made)[5] = finger
    return made
