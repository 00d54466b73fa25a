"""Freezes iterators, keeping their link to a list or dict that the loop may change."""

import gc
import itertools
import operator
import warnings
from collections import OrderedDict, deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from oddsmith._explore.basics.constants import ATOMS, Form, thaw
from oddsmith._explore.basics.signals import Unfreezable

if TYPE_CHECKING:
    from oddsmith._explore.saving.freezer import Freezer, Thawing

_VIEWS = {type(getattr({}, name)()): name for name in ("keys", "values", "items")}
_DICT_ITERATORS = {
    type(direction(getattr({}, name)())): (name, direction is reversed)
    for name in _VIEWS.values()
    for direction in (iter, reversed)
}
_OVER_IMMUTABLES = {type(iter(x)) for x in ((), "", "é", b"", range(0), range(2**70))}
_OVER_OTHER_TABLES: set[type] = {type(iter(OrderedDict())), type(iter(set()))}
_PICKLED = {enumerate, zip, map, filter, reversed, type(reversed([])), type(iter(deque()))}


def handler(kind: type) -> Callable[["Freezer", Any], Form] | None:
    if kind in _VIEWS:
        return _view
    if kind is type(iter([])):
        describe = _over_list
    elif kind in _OVER_IMMUTABLES:
        describe = _over_immutable
    elif kind in _DICT_ITERATORS or kind in _OVER_OTHER_TABLES:
        describe = _over_table
    elif kind is itertools.count:
        describe = _count
    elif kind in _PICKLED or kind.__module__ == "itertools":
        describe = _pickled
    else:
        return None
    return lambda freezer, iterator: (
        freezer.known(iterator) or _frozen(freezer, *describe(freezer, iterator))
    )


Recipe = tuple[Callable[..., Any], tuple[Any, ...]]


def _frozen(freezer: "Freezer", make: Callable[..., Any], parts: tuple[Any, ...]) -> Form:
    return _thaw, make, *freezer.each(freezer.temporary(parts))


def _thaw(form: Form, thawing: "Thawing") -> Any:
    return thawing.made_by(lambda: form[1](*[thaw(part, thawing) for part in form[2:]]))


def _over_list(freezer: "Freezer", iterator: Any) -> Recipe:
    _, (items,), *place = iterator.__reduce__()
    if not place:
        return iter, ((),)
    if place[0] > len(items):
        raise Unfreezable("a loop that has run past the end of its list")
    if freezer.clip(items):
        return iter, (tuple(items[place[0] :]),)
    return _restored, (iter, (items,), place[0])


def _over_immutable(freezer: "Freezer", iterator: Any) -> Recipe:
    _, (items,), *place = iterator.__reduce__()
    return iter, (items[place[0] or 0 :] if place else items,)


def _over_table(freezer: "Freezer", iterator: Any) -> Recipe:
    """For a dict or a set: the container, and how far through it the iterator is."""
    table = next(
        (p for p in gc.get_referents(iterator) if issubclass(type(p), dict | set | frozenset)), None
    )
    if table is None:
        return iter, ((),)
    try:
        _, (coming,) = iterator.__reduce__()
    except (RuntimeError, KeyError):
        raise Unfreezable("a loop over a dict or set whose keys have changed") from None
    passed = len(table) - len(coming)
    if not isinstance(table, dict):
        if any(type(member) not in ATOMS for member in table):
            raise Unfreezable("a loop over a set of anything but numbers and strings")
        return _advanced, (table, None, False, passed)
    ways = (
        [_DICT_ITERATORS[type(iterator)]]
        if type(iterator) in _DICT_ITERATORS
        else _DICT_ITERATORS.values()
    )
    fitting = [way for way in ways if _same(_advanced(table, *way, passed), coming)]
    if not fitting or (coming and len(fitting) > 1 + (len(table) == 1)):
        raise Unfreezable("a loop over a dict whose keys have changed")
    return _advanced, (table, *fitting[0], passed)


def _same(iterator: Any, items: list[Any]) -> bool:
    def identical(a: Any, b: Any) -> bool:
        return a is b or (type(a) is type(b) is tuple and all(map(operator.is_, a, b)))

    return all(map(identical, iterator, items))


def _advanced(table: Any, name: str | None, backwards: bool, passed: int) -> Any:
    view = (
        getattr(OrderedDict if isinstance(table, OrderedDict) else dict, name)(table)
        if name
        else table
    )
    iterator = reversed(view) if backwards else iter(view)
    deque(itertools.islice(iterator, max(passed, 0)), 0)
    return iterator


def _view(freezer: "Freezer", view: Any) -> Form:
    (mapping,) = gc.get_referents(view)
    return _thaw_view, _VIEWS[type(view)], freezer.freeze(mapping)


def _thaw_view(form: Form, thawing: "Thawing") -> Any:
    return getattr(dict, form[1])(thaw(form[2], thawing))


def _count(freezer: "Freezer", iterator: Any) -> Recipe:
    try:
        return itertools.count, tuple(map(int, repr(iterator)[len("count(") : -1].split(",")))
    except ValueError:
        raise Unfreezable("a count() of fractions") from None


def _pickled(freezer: "Freezer", iterator: Any) -> Recipe:
    try:
        with warnings.catch_warnings(action="ignore"):
            make, arguments, *state = iterator.__reduce__()
    except (TypeError, RuntimeError):
        raise Unfreezable(f"a {type(iterator).__name__}") from None
    if make is reversed and state and state[0] >= len(arguments[0]):
        raise Unfreezable("a loop that has run past the end of its list")
    return _restored, (make, arguments, *state)


def _restored(make: Callable[..., Any], arguments: tuple[Any, ...], state: Any = None) -> Any:
    iterator = make(*arguments)
    if state is not None:
        with warnings.catch_warnings(action="ignore"):
            iterator.__setstate__(state)
    return iterator
