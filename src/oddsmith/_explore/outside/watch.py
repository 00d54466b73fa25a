"""Notices when the rules change something that outlives a play, and puts it back."""

import contextlib
import functools
import io
import pickle
from collections import OrderedDict, deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

MISSING = object()

_ITEMS_PER_RUN = 20_000
"""Larger surroundings are compared after every few runs and at the end, not after each run."""


@dataclass(frozen=True)
class Change:
    name: str
    inner: bool
    """Whether the object was made by a play, and only treated as outer."""


class Watch:
    def __init__(self) -> None:
        self.active = False
        self.inner = False
        self.caches: set[str] = set()
        """The names of cached properties, which may appear among an object's attributes."""
        self._live: list[Any] = []
        self._copies: list[Any] = []
        self._restorers: list[Callable[[Any], None]] = []
        self._changes: list[Change] = []
        self._probes: list[tuple[int, Callable[[], Any]]] = []
        self._items = 0
        self._due = 0

    def container(self, name: str, live: Any, restore: Callable[[Any], None] | None = None) -> None:
        """Watch a list, set, dict or deque, one level deep."""
        copy = dict(live) if type(live).__name__ == "mappingproxy" else _copy(live)
        self._add(name, live, copy, restore or (lambda saved: _refill(live, saved)))
        self._items += len(copy)

    def value(self, name: str, get: Callable[[], Any], put: Callable[[Any], None]) -> None:
        self._probes.append((len(self._live), get))
        self._add(name, get(), get(), put)
        self._items += 20 + (len(get()) // 20 if type(get()) is bytes else 0)

    def opaque(self, name: str, value: object) -> None:
        """Watch a library's container by its pickle, if it has one. It cannot be put back."""
        with contextlib.suppress(Exception):
            self.value(name, lambda: _pickled(value), lambda _: None)
            self._items += _ITEMS_PER_RUN * 20

    def _add(self, name: str, live: Any, copy: Any, restore: Callable[[Any], None]) -> None:
        self.active = True
        self._live.append(live)
        self._copies.append(copy)
        self._restorers.append(restore)
        self._changes.append(Change(name, self.inner))

    def forget_inner(self) -> None:
        count = sum(not change.inner for change in self._changes)
        for items in (self._live, self._copies, self._restorers, self._changes):
            del items[count:]
        self._probes = [probe for probe in self._probes if probe[0] < count]

    def after_run(self) -> Change | None:
        self._due += _ITEMS_PER_RUN
        if self._due < self._items:
            return None
        self._due = 0
        return self.change()

    def change(self) -> Change | None:
        """What has changed, if anything. It is put back as it was."""
        for place, get in self._probes:
            self._live[place] = get()
        if _equal(self._live, self._copies):
            return None
        found = None
        for place, (live, copy) in enumerate(zip(self._live, self._copies)):
            if _equal([live], [copy]):
                continue
            if _only_bookkeeping(live, copy, self.caches):
                self._copies[place] = dict(live)
                continue
            self._restorers[place](copy)
            found = found or self._changes[place]
        return found


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Leave out cached properties, which reading an object fills in."""
        members = (item for kind in type(value).__mro__ for item in vars(kind).items())
        cached = {name for name, member in members if type(member) is functools.cached_property}
        if not cached:
            return NotImplemented
        return tuple, ([item for item in vars(value).items() if item[0] not in cached],)


def _pickled(value: object) -> bytes:
    pickler = _Pickler(stream := io.BytesIO())
    # Without a memo the bytes do not depend on which equal strings are shared.
    pickler.fast = True
    pickler.dump(value)
    return stream.getvalue()


def _equal(live: list[Any], copies: list[Any]) -> bool:
    """Lists compare their items by identity first, so anything that objects has been replaced."""
    try:
        return live == copies
    except KeyboardInterrupt:
        raise
    except BaseException:
        return False


def _only_bookkeeping(live: Any, copy: Any, caches: set[str]) -> bool:
    """Python adds such entries as `__warningregistry__` and `__slotnames__` by itself."""
    if type(copy) is not dict or not hasattr(type(live), "items"):
        return False
    kept = {
        k: v
        for k, v in live.items()
        if k in copy or not (type(k) is str and (k.startswith("__") or k in caches))
    }
    return _equal([kept], [copy])


def _copy(live: Any) -> Any:
    if isinstance(live, OrderedDict):
        return OrderedDict(live)
    return next(kind for kind in (list, dict, set, deque, bytearray) if isinstance(live, kind))(
        live
    )


def _refill(live: Any, saved: Any) -> None:
    if isinstance(live, dict):
        for key in [key for key in live if key not in saved]:
            del live[key]
        for key, value in saved.items():
            live[key] = value
    else:
        live.clear()
        (live.update if isinstance(live, set) else live.extend)(saved)
