"""Iterators, which exist only in the compiler.

One is three closures, and whether its order is unknown: `more` says whether there is an item,
`item` takes it, and `close` is called once there is none.
"""

from oddsmith._ir.instructions import Marker, spread
from oddsmith._native.layout import (
    FROZENSET,
    GENERATOR,
    ITEMS,
    ITERATOR,
    KEYS,
    KIND,
    LABEL,
    LIST,
    RANGE,
    STATIC,
    TUPLE,
    VALUES,
    WATCHED,
    Value,
)
from oddsmith._native.library.items import members, sequence
from oddsmith._native.library.registry import changing, replaces
from oddsmith._native.runtime.heap import copied, length, load, push_all, put, take
from oddsmith._native.runtime.intrinsics import (
    as_index,
    cursor,
    drain,
    exploring,
    header,
    is_constant,
    kind,
    machine,
    own_slot,
    part,
    require,
    sure_kind,
    unsupported,
    virtual,
)
from oddsmith._native.runtime.operators import is_unordered, watch
from oddsmith._native.runtime.sequences import sliced
from oddsmith._native.runtime.tables import value_at

_SPENT = 2**59


def _nothing() -> None:
    pass


def _is_unchanged(items: Value, count: int) -> bool:
    form = header(items).form
    free = (form & KIND <= TUPLE) | (form & KIND == FROZENSET)
    return free | (form & (WATCHED | STATIC) != 0) & (length(items) == count)


def _over(items: Value, view: int, unordered: bool) -> Value:
    """Only a list may change size during a loop."""
    place, count = 0, 0
    if sure_kind(items) not in (LIST, TUPLE):
        count = watch(items)
    if exploring():
        items = own_slot(items)
        cursor(lambda: (items, place))

    def more() -> bool:
        if sure_kind(items) not in (LIST, TUPLE):
            require(_is_unchanged(items, count))
        return place < length(items)

    def item() -> Value:
        nonlocal place
        taken, place = place, machine("add", place, 1)
        if view == KEYS:
            return load(items, taken)
        value = value_at(items, taken)
        return value if view == VALUES else (load(items, taken), value)

    def close() -> None:
        nonlocal place
        place = _SPENT

    return virtual(ITERATOR, more, item, close, unordered)


def _counting(number: int, stop: int, step: int) -> Value:
    def more() -> bool:
        return number < stop if step > 0 else number > stop

    def item() -> int:
        nonlocal number
        taken = number
        # A step of 1 cannot pass `stop`, and so cannot overflow.
        number = machine("add", number, 1) if is_constant(step) and step == 1 else number + step
        return taken

    return virtual(ITERATOR, more, item, _nothing, False)


@replaces(iter)
def iterate(iterable: Value) -> Value:
    of = sure_kind(iterable)
    if of == ITERATOR:
        return iterable
    if of == RANGE:
        return _counting(part(iterable, 0), part(iterable, 1), part(iterable, 2))
    if of in (KEYS, VALUES, ITEMS):
        return _over(part(iterable, 0), of, False)
    if of > RANGE:
        unsupported("a loop over a generator or a pool of symbols")
    return _over(sequence(iterable), KEYS, False)


def traverse(iterable: Value) -> Value:
    """An iterator for a loop to which the order may not matter."""
    of = sure_kind(iterable)
    if of in (LIST, TUPLE, LABEL) or of >= RANGE:
        return iterate(iterable)
    items = members(iterable)
    return _over(items, KEYS, is_unordered(items))


@replaces(range)
def new_range(first: Value, stop: Value = Marker.UNBOUND, step: Value = 1) -> Value:
    if stop is Marker.UNBOUND:
        return virtual(RANGE, 0, as_index(first), 1)
    require(step != 0)
    return virtual(RANGE, as_index(first), as_index(stop), as_index(step))


@replaces(enumerate)
def enumerated(iterable: Value, start: Value = 0) -> Value:
    inner, number = iterate(iterable), as_index(start)

    def item() -> Value:
        nonlocal number
        taken, number = number, number + 1
        return taken, part(inner, 1)()

    return virtual(ITERATOR, part(inner, 0), item, part(inner, 2), False)


@replaces(zip)
def zipped(first: Value, *others: Value) -> Value:
    head, rest = iterate(first), zipped(*others) if others else None

    def more() -> bool:
        if not part(head, 0)():
            part(head, 2)()
            return False
        if rest is None or part(rest, 0)():
            return True
        part(head, 1)()
        return False

    def item() -> Value:
        taken = part(head, 1)()
        if rest is None:
            return (taken,)
        require(part(rest, 0)())  # It may be the same iterator.
        return (taken,) + part(rest, 1)()  # noqa: RUF005

    return virtual(ITERATOR, more, item, _nothing, False)


@replaces(reversed)
def backwards(iterable: Value) -> Value:
    if sure_kind(iterable) == RANGE:
        start, step = part(iterable, 0), part(iterable, 2)
        return _counting(start + (len(iterable) - 1) * step, start - step, -step)
    require(kind(iterable) in (LIST, TUPLE) or isinstance(iterable, str))
    items = sequence(iterable)
    left = length(items)

    def more() -> bool:
        if sure_kind(items) not in (LIST, TUPLE):
            require(kind(items) <= TUPLE)
        return (left > 0) & (left <= length(items))

    def item() -> Value:
        nonlocal left
        left -= 1
        return load(items, left)

    def close() -> None:
        nonlocal left
        left = 0

    return virtual(ITERATOR, more, item, close, False)


@replaces(map)
def mapped(function: Value, iterable: Value) -> Value:
    return (function(item) for item in iterable)


@replaces(filter)
def filtered(function: Value, iterable: Value) -> Value:
    return (item for item in iterable if (item if function is None else function(item)))


@changing
@replaces(next)
def following(iterator: Value, default: Value = Marker.UNBOUND) -> Value:
    found = default

    def keep(item: Value) -> bool:
        nonlocal found
        found = item
        return True

    if sure_kind(iterator) == GENERATOR:
        drain(iterator, keep)
    elif sure_kind(iterator) != ITERATOR:
        unsupported("next() on something that is stored")
    elif part(iterator, 0)():
        found = part(iterator, 1)()
    else:
        part(iterator, 2)()
    require(found is not Marker.UNBOUND)
    return found


@replaces(spread)
def spread_into(made: Value, more: Value) -> None:
    push_all(made, sequence(more))


def unpacked(iterable: Value, count: int) -> Value:
    is_tuple = sure_kind(iterable) < 0 and kind(iterable) == TUPLE
    items = iterable if is_tuple else sequence(iterable)
    require(length(items) == count)
    return items


def unpacked_around(iterable: Value, count: int, star: int) -> Value:
    items = copied(LIST, sequence(iterable))
    spare = length(items) - (count - 1)
    require(spare >= 0)
    starred = sliced(items, star, star + spare, 1)
    for _ in range(spare):
        take(items, star)
    put(items, star, starred)
    return items
