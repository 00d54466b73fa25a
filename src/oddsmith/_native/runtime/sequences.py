"""Lists, tuples and deques."""

from oddsmith._native.layout import DEQUE, HEAP, KIND, LIST, TUPLE, UNORDERED, Value, Words
from oddsmith._native.runtime.equality import find
from oddsmith._native.runtime.heap import (
    allocate,
    changing,
    detail,
    length,
    load,
    move,
    new,
    push,
    push_all,
    put,
    spend,
    store,
    tag,
    take,
)
from oddsmith._native.runtime.intrinsics import compiled, header, kind, machine, require, seldom

_LONGEST = 2**30


def is_sequence(of_kind: int) -> bool:
    return (of_kind >= LIST) & (of_kind <= DEQUE)


def place_in(items: Value, index: int) -> int:
    """Where an index points, which may count from the end."""
    place = index + (length(items) & index >> 63)
    require(machine("ult", place, length(items)))
    return place


def changing_list(items: Value) -> None:
    require(kind(items) in (LIST, DEQUE))
    changing(items)


def _is_overfull(items: Value) -> bool:
    return detail(items) != 0 and length(items) >= detail(items)


@compiled
def append(items: Value, item: Value) -> None:
    if tag(items) == HEAP and header(items).form == LIST:
        push(items, item)
    else:
        _append_slowly(items, item)


@seldom
def _append_slowly(items: Value, item: Value) -> None:
    changing_list(items)
    push(items, item)
    if _is_overfull(items):
        take(items, 0)


@compiled
def append_left(items: Value, item: Value) -> None:
    require(kind(items) == DEQUE)
    changing(items)
    put(items, 0, item)
    if _is_overfull(items):
        header(items).length -= 1


@compiled
def extend(items: Value, more: Value) -> None:
    """`more` is any sequence."""
    changing_list(items)
    push_all(items, more)
    while _is_overfull(items):
        take(items, 0)


@compiled
def insert(items: Value, index: int, item: Value) -> None:
    changing_list(items)
    put(items, _clamped(index, length(items), 0, length(items)), item)
    require(not _is_overfull(items))


@compiled
def pop(items: Value, index: int) -> Value:
    changing_list(items)
    return take(items, place_in(items, index))


@compiled
def remove(items: Value, item: Value) -> None:
    changing_list(items)
    place = find(items, item)
    require(place >= 0)
    take(items, place)


@compiled
def rotate(items: Value, steps: int) -> None:
    require(kind(items) == DEQUE)
    changing(items)
    for _ in range(-steps % length(items) if length(items) else 0):
        push(items, take(items, 0))


@compiled
def joined(first: Value, second: Value) -> Value:
    of = kind(first)
    require(of == kind(second) and of in (LIST, TUPLE))
    made = new(of, length(first) + length(second) + 2)
    push_all(made, first)
    push_all(made, second)
    return made


@compiled
def repeated(items: Value, times: int) -> Value:
    require(kind(items) in (LIST, TUPLE) and times < _LONGEST)
    count, times = length(items), max(times, 0)
    made = new(header(items).form & KIND, count * times + 2)
    header(made).length = count * times
    if count == 1:
        item = load(items, 0)
        for i in range(times):
            store(made, i, item)
    elif count:
        for i in range(times):
            move(header(made).items + 8 * i * count, header(items).items, count)
    return made


def _clamped(index: int, count: int, low: int, high: int) -> int:
    return min(max(index + count if index < 0 else index, low), high)


@compiled
def sliced(items: Value, start: int, stop: int, step: int) -> Value:
    """A bound that was left out is passed as one far beyond that end."""
    of, count = kind(items), length(items)
    require(of in (LIST, TUPLE) and step != 0 and -_LONGEST < step < _LONGEST)
    if step == 1:
        start, stop = _clamped(start, count, 0, count), _clamped(stop, count, 0, count)
        made = new(of, max(stop - start, 0) + 2)
        header(made).length = max(stop - start, 0)
        move(header(made).items, header(items).items + 8 * start, length(made))
        return made
    low = -(step < 0)
    start, stop = _clamped(start, count, low, count + low), _clamped(stop, count, low, count + low)
    made = new(of, 4)
    for place in range(start, stop, step):
        push(made, load(items, place))
    return made


@compiled
def splice(items: Value, start: int, stop: int, others: Value) -> None:
    """`items[start:stop] = others`, which is a different sequence."""
    require(kind(items) == LIST)
    changing(items)
    count = length(items)
    start = _clamped(start, count, 0, count)
    rest = sliced(items, _clamped(stop, count, start, count), count, 1)
    header(items).length = start
    push_all(items, others)
    push_all(items, rest)


def forget_order(items: Value) -> None:
    """Make a new list one of unknown order."""
    header(items).form = UNORDERED if length(items) > 1 else LIST


def restore_order(items: Value) -> None:
    """Make it a list again, which the caller is about to sort or shuffle."""
    header(items).form = LIST


@compiled
def arrangements(items: Value, count: int, ascending: bool, distinct: bool) -> Value:
    """Every tuple of `count` items, in the order of their places, which may be constrained."""
    require(0 <= count < _LONGEST)
    found, places, depth = new(LIST, 16), Words(allocate(count + 1)), 0
    places[0] = -1
    while depth >= 0:
        spend(1 + depth)
        if depth == count:
            push(found, chosen := new(TUPLE, count))
            for i in range(count):
                push(chosen, load(items, places[i]))
            depth -= 1
            continue
        places[depth] += 1
        taken = False
        for i in range(depth if distinct else 0):
            taken |= places[i] == places[depth]
        if places[depth] >= length(items):
            depth -= 1
        elif not taken:
            places[depth + 1] = places[depth] if ascending else -1
            depth += 1
    return found
