"""Sets and dicts: keys in order of insertion, with an index once they are many.

A set's order in CPython depends on its history, so nothing here lets the rules see it.
"""

import operator

from oddsmith._native.layout import (
    COUNTER,
    DEFAULT,
    DETAIL,
    FLOAT,
    INT,
    KIND,
    LIST,
    ORDERED,
    RECORD,
    SET,
    STATIC,
    Value,
    Words,
)
from oddsmith._native.runtime.equality import identical, index_last, is_mapping, is_set, locate
from oddsmith._native.runtime.heap import (
    allocate,
    changing,
    detail,
    length,
    load,
    new,
    new_table,
    push,
    push_all,
    put,
    store,
    take,
)
from oddsmith._native.runtime.intrinsics import (
    bits,
    compiled,
    header,
    kind,
    machine,
    require,
    seldom,
)

_BITMAP_WORDS = 8


def value_at(table: Value, place: int) -> Value:
    return load(header(table).values, place)


def _add_new(table: Value, key: Value) -> None:
    push(table, key)
    index_last(table)


def _add_pair(table: Value, key: Value, value: Value) -> None:
    changing(table)
    push(header(table).values, value)
    _add_new(table, key)


def _is_small(item: Value) -> bool:
    return not bits(item) & ~(8 * 64 * _BITMAP_WORDS - 8)


def _bit(bitmap: Words, item: Value) -> int:
    return bitmap[bits(item) >> 9] >> (bits(item) >> 3 & 63) & 1


def _flip(members: Value, item: Value) -> None:
    header(members).bitmap[bits(item) >> 9] ^= 1 << (bits(item) >> 3 & 63)


@seldom
def _map(members: Value) -> None:
    head = header(members)
    head.bitmap = Words(allocate(_BITMAP_WORDS))
    machine("memset", head.bitmap, 0, 8 * _BITMAP_WORDS)
    for i in range(head.length):
        if not _is_small(load(members, i)):
            head.bitmap = Words(-1)
            return
        _flip(members, load(members, i))


def is_known_member(members: Value, item: Value) -> bool:
    """What a set's bitmap shows at a glance, if it has one."""
    bitmap = header(members).bitmap
    if _is_small(item) & (bitmap > 0):
        return _bit(bitmap, item) != 0
    return False


def mapped(members: Value, item: Value) -> int:
    """Whether a set holds an item, as 1 or 0; or -1 if its bitmap cannot tell."""
    head = header(members)
    if not _is_small(item):
        return -1
    if not head.bitmap and not head.form & STATIC:
        _map(members)
    return _bit(head.bitmap, item) if head.bitmap > 0 else -1


@compiled
def include(members: Value, item: Value) -> None:
    """Add to a set."""
    held = mapped(members, item)
    if held < 0:
        _include_slowly(members, item)
    elif not held:
        changing(members)
        _flip(members, item)
        push(members, item)
        header(members).scans = 0


@seldom
def _include_slowly(members: Value, item: Value) -> None:
    """Which of 1 and True is kept could depend on an order that is not known."""
    place = locate(members, item)
    if place < 0:
        changing(members)
        header(members).bitmap = Words(-1)
        _add_new(members, item)
    else:
        require(_is_alike(load(members, place), item))


def _is_alike(a: Value, b: Value) -> bool:
    if kind(a) != RECORD:
        return identical(a, b, 0)
    alike = kind(b) == RECORD
    for slot in range(min(length(a), length(b)) if alike else 0):
        alike &= identical(load(a, slot), load(b, slot), 0)
    return alike


@compiled
def include_all(members: Value, items: Value) -> None:
    for i in range(length(items)):
        include(members, load(items, i))


@compiled
def set_of(of_kind: int, items: Value) -> Value:
    made = new_table(of_kind, False)
    if is_set(kind(items)):
        push_all(made, items)
    else:
        include_all(made, items)
    return made


@compiled
def drop(table: Value, place: int) -> Value:
    """Remove a key, and return any value that it had."""
    changing(table)
    header(table).scans = 0
    key = take(table, place)
    if header(table).bitmap > 0:
        _flip(table, key)
    return None if is_set(kind(table)) else take(header(table).values, place)


@compiled
def clear(items: Value) -> None:
    changing(items)
    head = header(items)
    head.length = 0
    if kind(items) >= SET:
        head.scans, head.bitmap = 0, Words(0)
        if kind(items) != SET:
            header(head.values).length = 0


@compiled
def combined(operation: Value, a: Value, b: Value) -> Value:
    """`a | b`, `a & b`, `a - b` or `a ^ b` for sets."""
    if operation is operator.or_:
        made = set_of(kind(a), a)
        include_all(made, b)
        return made
    made = new_table(kind(a), False)
    require(operation is operator.and_ or operation is operator.sub or operation is operator.xor)
    for i in range(length(a)):
        place = locate(b, load(a, i))
        if (place >= 0) == (operation is operator.and_):
            require(place < 0 or identical(load(a, i), load(b, place), 0))
            push(made, load(a, i))
    if operation is operator.xor:
        for i in range(length(b)):
            if locate(a, load(b, i)) < 0:
                push(made, load(b, i))
    return made


@compiled
def assign(table: Value, key: Value, value: Value) -> None:
    require(is_mapping(kind(table)) and not header(table).form & STATIC)
    place = locate(table, key)
    if place >= 0:
        store(header(table).values, place, value)
    else:
        _add_pair(table, key, value)


@compiled
def look_up(table: Value, key: Value) -> Value:
    """`table[key]`."""
    place = locate(table, key)
    if place >= 0:
        return value_at(table, place)
    if kind(table) == COUNTER:
        return 0
    require(kind(table) == DEFAULT)
    made: Value = 0
    if detail(table) == FLOAT:
        made = float(length(table) * 0)
    elif detail(table) != INT:
        made = new(LIST, 4) if detail(table) == LIST else new_table(SET, False)
    assign(table, key, made)
    return made


@compiled
def assign_all(table: Value, other: Value) -> None:
    require(is_mapping(kind(other)))
    for i in range(length(other)):
        assign(table, load(other, i), value_at(other, i))


@compiled
def copy_of_mapping(table: Value) -> Value:
    made = new_table(header(table).form & KIND | detail(table) << DETAIL, True)
    push_all(made, table)
    push_all(header(made).values, header(table).values)
    return made


@compiled
def count_all(counter: Value, items: Value) -> None:
    for i in range(length(items)):
        require(not header(counter).form & STATIC)
        if (place := locate(counter, load(items, i))) < 0:
            _add_pair(counter, load(items, i), 1)
        else:
            require((before := bits(value_at(counter, place))) & 7 == INT)
            store(header(counter).values, place, (before >> 3) + 1)


@compiled
def move_to_end(table: Value, key: Value, last: bool) -> None:
    require(kind(table) == ORDERED)
    place = locate(table, key)
    require(place >= 0)
    key = load(table, place)
    value = drop(table, place)
    place = length(table) if last else 0
    put(table, place, key)
    put(header(table).values, place, value)
