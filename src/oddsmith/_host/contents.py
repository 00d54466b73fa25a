"""Shallow copies of what mutable objects hold, to compare with and to put back."""

import array
import functools
import io
import operator
import pickle
from collections import OrderedDict, deque
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial
from types import CellType, MemberDescriptorType, ModuleType
from typing import NamedTuple

import numpy as np

from oddsmith._host.heap import ATOMS, attributes, is_bookkeeping, slots

_MISSING = object()
_assign: Callable[..., None] = operator.setitem


class Saved(NamedTuple):
    """The contents of one object, one level deep."""

    size: int
    """About how many items there are to compare."""
    unchanged: Callable[[], bool]
    """Strict: order counts, and so does 1 replaced by True or a list replaced by an equal one."""
    restore: Callable[[], object]
    pair: tuple[object, object] | None = None
    """The object and a copy, if `==` on them is a quicker test that misses only such subtleties."""


def saved_items(holder: object) -> Saved | None:
    """The items of a built-in container or an array, or the value in a cell."""
    kind = type(holder)
    if type(holder) is CellType:
        return _saved_variable(holder, vars(CellType)["cell_contents"])
    if not issubclass(kind, list | dict | set | deque | bytearray | array.array | np.ndarray):
        return None
    if isinstance(holder, np.ndarray):
        return _saved_array(holder)
    if isinstance(holder, dict):
        return _saved_dict(holder)
    if isinstance(holder, bytearray | array.array):
        data = holder[:]
        put = partial(_assign, holder, slice(None), data)
        return Saved(len(data) // 20, lambda: bytes(holder) == bytes(data), put)
    base = next(base for base in (list, set, deque) if issubclass(kind, base))
    methods = vars(base)
    read = partial(methods["__iter__"], holder)
    items = list(read())
    if base is list:
        put = partial(list.__setitem__, holder, slice(None), items)
    else:
        put = partial(
            _refill, holder, methods["clear"], methods["update" if base is set else "extend"], items
        )
    # Adding to a set and removing again can reorder it, and nothing could put that back.
    order = partial(sorted, key=hash) if base is set else list
    before = order(items)
    pair = (holder, base(items)) if kind is base else None
    return Saved(len(items), lambda: _same(order(read()), before), put, pair)


def saved_attributes(owner: object) -> Iterator[Saved]:
    """The attributes of an object, class or module, but for caches that reading it fills in."""
    if issubclass(type(owner), type) and isinstance(owner, type):
        put, delete = partial(type.__setattr__, owner), partial(type.__delattr__, owner)
        yield _saved_names(vars(owner), put, delete, frozenset())
        return
    if type(owner).__dictoffset__:
        yield saved_namespace(attributes(owner), _cached_properties(type(owner)))
    yield from saved_slots(owner)


def saved_slots(owner: object) -> list[Saved]:
    return [_saved_variable(owner, slot) for slot in slots(type(owner))]


def saved_public_attributes(owner: object) -> Iterator[Saved]:
    """What a library's object shows. Its private attributes may be caches."""
    names = attributes(owner)
    return (saved_global(names, name) for name in names if not name.startswith("_"))


def saved_namespace(names: dict[str, object], caches: Collection[str] = ()) -> Saved:
    return _saved_names(names, names.__setitem__, names.__delitem__, caches)


def saved_global(names: dict[str, object], name: str) -> Saved:
    before = names.get(name, _MISSING)
    put = (
        partial(names.pop, name, None)
        if before is _MISSING
        else partial(names.update, {name: before})
    )
    return Saved(1, lambda: _equivalent(names.get(name, _MISSING), before), put)


def saved_pickle(value: object) -> Saved | None:
    """A library's container, by its pickle if it has one. It cannot be put back."""
    if (before := _pickled(value)) is None:
        return None
    return Saved(400_000 + len(before), lambda: _pickled(value) == before, lambda: None)


def _saved_dict(holder: dict[object, object]) -> Saved:
    base = OrderedDict if isinstance(holder, OrderedDict) else dict
    before = dict(base.items(holder))

    def unchanged() -> bool:
        return _same(base.keys(holder), before) and _same(base.values(holder), before.values())

    put = partial(_refill, holder, base.clear, base.update, before)
    return Saved(2 * len(before), unchanged, put, (holder, before))


def _saved_names(
    live: Mapping[str, object],
    put: Callable[[str, object], None],
    delete: Callable[[str], None],
    caches: Collection[str],
) -> Saved:
    before = dict(live)

    def changed() -> list[str]:
        if _same(live.keys(), before) and _same(live.values(), before.values()):
            return []
        return [
            name
            for name in {*before, *live}
            if not _equivalent(live.get(name, _MISSING), before.get(name, _MISSING))
            and not is_bookkeeping(name)
            # Importing a module adds it to its package.
            and (name in before or not (name in caches or type(live[name]) is ModuleType))
        ]

    def restore() -> None:
        for name in changed():
            put(name, before[name]) if name in before else delete(name)

    return Saved(
        2 * len(before), lambda: not changed(), restore, None if caches else (live, before)
    )


def _saved_variable(owner: object, variable: MemberDescriptorType) -> Saved:
    def read() -> object:
        try:
            return variable.__get__(owner)
        except (AttributeError, ValueError):
            return _MISSING

    def restore() -> None:
        if before is not _MISSING:
            variable.__set__(owner, before)
        elif read() is not _MISSING:
            variable.__delete__(owner)

    before = read()
    return Saved(1, lambda: _equivalent(read(), before), restore)


def _saved_array(values: np.ndarray) -> Saved | None:
    if not values.flags.writeable:
        return None
    before = values.copy()
    data = before.tobytes()
    return Saved(
        len(data) // 100, lambda: values.tobytes() == data, partial(np.copyto, values, before)
    )


def _refill(
    holder: object, clear: Callable[..., None], fill: Callable[..., None], items: object
) -> None:
    clear(holder)
    fill(holder, items)


def _same(now: Collection[object], before: Collection[object]) -> bool:
    if len(now) != len(before):
        return False
    return all(map(operator.is_, now, before)) or all(map(_equivalent, now, before))


def _equivalent(now: object, before: object) -> bool:
    """Whether two values are one object, or constants that only `is` could tell apart."""
    if now is before or type(now) is not type(before):
        return now is before
    if type(now) is tuple and type(before) is tuple:
        return _same(now, before)
    return type(now) in ATOMS and now == before and (bool(now) or repr(now) == repr(before))


def _cached_properties(kind: type) -> set[str]:
    members = (item for base in kind.__mro__[:-1] for item in vars(base).items())
    return {name for name, member in members if type(member) is functools.cached_property}


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: object) -> object:  # type: ignore[override]
        """Leave out cached properties, which reading an object fills in."""
        if not (cached := _cached_properties(type(value))):
            return NotImplemented
        return tuple, ([item for item in vars(value).items() if item[0] not in cached],)


def _pickled(value: object) -> bytes | None:
    pickler = _Pickler(stream := io.BytesIO())
    # Without a memo the bytes do not depend on which equal strings are shared.
    pickler.fast = True
    with suppress(Exception):
        pickler.dump(value)
        return stream.getvalue()
    return None
