"""Truth, comparison, indexing and membership, with the quick cases in line."""

import enum
import operator
from fractions import Fraction

from oddsmith._native.layout import (
    BOOL,
    DICT,
    FLOAT,
    FOREIGN,
    GENERATOR,
    HEAP,
    INT,
    ITEMS,
    KEYS,
    KIND,
    LABEL,
    LIST,
    OBJECT,
    POOL,
    RANGE,
    RIPE,
    SET,
    SLICE,
    STATIC,
    TUPLE,
    VALUES,
    Value,
)
from oddsmith._native.library.registry import changing, replaces
from oddsmith._native.runtime import operators, sequences
from oddsmith._native.runtime.equality import equal_within, find, is_number, real
from oddsmith._native.runtime.heap import copied, detail, length, load, push, spend, store, tag
from oddsmith._native.runtime.intrinsics import (
    as_index,
    bits,
    context,
    drain,
    exploring,
    header,
    is_constant,
    is_plain,
    kind,
    machine,
    part,
    python,
    require,
    speculate,
    sure_kind,
    typed,
    unsupported,
)

_FAR = 2**59
_LONGEST_CONSTANT = 1000


def do_nothing(owner: Value) -> None:
    pass


def tick(lists: bool = False) -> None:
    """At the head of a loop. States seldom merge between the passes of one that builds a list."""
    spend(1)
    if exploring() and not lists:
        context.ripe = machine("add", context.ripe, 1) & RIPE  # ONE_COIN becomes RIPE.


def is_true(value: Value) -> bool:
    of = sure_kind(value)
    if of in (RANGE, POOL, KEYS, VALUES, ITEMS):
        return len(value) != 0
    if HEAP < of < OBJECT:
        return length(value) != 0
    word = bits(value)
    return operators.truth(value) if word & 3 else word >> 3 != 0


def is_equal(a: Value, b: Value) -> bool:
    """For values that are taken not to be foreign, whose `==` may give something else."""
    x, y = bits(a), bits(b)
    if (x ^ y) & 7 | x & 4:
        speculate((x & 7 != FOREIGN) & (y & 7 != FOREIGN))
        return equal_within(a, b, 0)
    return x == y


def nearest_float(number: object) -> float:
    """For Python to run."""
    if not isinstance(number, Fraction):
        raise TypeError
    return float(number)


def compared_with_float(operation: Value, a: Value, b: Value) -> Value:
    """One of the two is a float. A Fraction compares as its nearest does, unless that is equal."""
    number, other = (a, b) if sure_kind(a) == FLOAT else (b, a)
    if sure_kind(other) == FOREIGN or not is_number(other):
        if kind(other) != FOREIGN:
            return bool(operators.compared(operation, a, b))
        near = float(typed(python(nearest_float, other), FLOAT))
        require(near != number)
    else:
        near = real(other)
    return operation(number, near) if sure_kind(a) == FLOAT else operation(near, number)


def has(container: Value, item: Value) -> bool:
    of = sure_kind(container)
    if of == RANGE and sure_kind(item) in (INT, BOOL):
        offset, step = item - part(container, 0), part(container, 2)
        return bool(offset % step == 0 and 0 <= offset // step < len(container))
    if of == SET:
        return operators.set_contains(container, item)
    if of == KEYS:
        return operators.contains(part(container, 0), item)
    if of in (LIST, TUPLE, RANGE, VALUES, ITEMS):
        return find(sequence(container), item) >= 0
    return operators.contains(container, item)


def listed(iterable: Value) -> Value:
    """A new list."""
    if sure_kind(iterable) < RANGE:
        return typed(copied(LIST, sequence(iterable)), LIST)
    if sure_kind(iterable) == RANGE and _is_short_constant(iterable):
        return typed(copied(LIST, python(tuple, iterable)), LIST)
    made: Value = []
    if sure_kind(iterable) == GENERATOR:
        drain(iterable, lambda item: push(made, item))
    else:
        for item in iterable:
            push(made, item)
    return made


def extend(items: Value, more: Value) -> None:
    """An iterator may look at the list as it grows."""
    if sure_kind(more) <= RANGE:
        sequences.extend(items, sequence(more))
        return
    sequences.changing_list(items)
    if sure_kind(more) == GENERATOR:
        drain(more, lambda item: sequences.append(items, item))
    else:
        for item in more:
            sequences.append(items, item)


def _is_short_constant(iterable: Value) -> bool:
    return is_constant(iterable) and len(iterable) <= _LONGEST_CONSTANT


def sequence(iterable: Value) -> Value:
    """Something on the heap that has the iterable's items in order. It may be the iterable."""
    of = sure_kind(iterable)
    if of in (LIST, TUPLE):
        return typed(iterable, of)
    if of in (LABEL, RANGE) and is_constant(iterable):
        if of == LABEL or len(iterable) <= _LONGEST_CONSTANT:
            return typed(python(tuple, iterable), TUPLE)
    if of == VALUES:
        return typed(header(part(iterable, 0)).values, LIST)
    return listed(iterable) if of >= RANGE else operators.sequence_of(iterable)


def members(iterable: Value) -> Value:
    """The same, for a use to which the order does not matter."""
    of = sure_kind(iterable)
    if of < 0 or TUPLE < of < RANGE:
        found = operators.members_of(iterable)
        return found if of < 0 else typed(found, of)
    return sequence(iterable)


def _bound(index: Value, absent: int) -> int:
    return absent if index is None else as_index(index)


def _slice_of(container: Value, key: Value) -> Value:
    start, stop, step = part(key, 0), part(key, 1), _bound(part(key, 2), 1)
    of = sure_kind(container)
    if kind(container) < HEAP or of == RANGE:
        return python(_sliced, container, (start, stop, step))
    far = _FAR if step > 0 else -_FAR
    found = sequences.sliced(container, _bound(start, -far), _bound(stop, far), step)
    return typed(found, of) if of >= 0 else found


def _sliced(atom: Value, ends: tuple[int, int, int]) -> object:
    """For Python to run."""
    return atom[slice(*ends)]


def _row(table: dict[object, object]) -> tuple[object, ...] | None:
    """For Python to run."""
    keys = [key for key in table if type(key) is int and 0 <= key < _LONGEST_CONSTANT]
    if not keys or len(keys) < len(table) or any(type(each) is not int for each in table.values()):
        return None
    return tuple(map(table.get, range(max(keys) + 1)))


def row_of(table: Value, key: Value) -> Value:
    """A constant dict from small ints to ints, as a tuple with None for each gap. Or else None."""
    if sure_kind(table) == DICT and sure_kind(key) == INT and is_plain(table):
        return python(_row, table)
    return None


def get_item(container: Value, key: Value) -> Value:
    of = sure_kind(container)
    if sure_kind(key) == SLICE:
        return _slice_of(container, key)
    if of == RANGE:
        index, count = as_index(key), len(container)
        require(-count <= index < count)
        return part(container, 0) + (index + (count & index >> 62)) * part(container, 2)
    if of in (LIST, TUPLE) or (of == LABEL and is_constant(container) and sure_kind(key) == INT):
        if of == LABEL:
            require(isinstance(container, str))
        items = sequence(container)
        return load(items, sequences.place_in(items, as_index(key)))
    return operators.item_of(container, key)


def put_item(container: Value, key: Value, value: Value) -> None:
    if sure_kind(key) == SLICE:
        require(part(key, 2) is None)
        others = listed(value)
        sequences.splice(container, _bound(part(key, 0), 0), _bound(part(key, 1), _FAR), others)
    elif sure_kind(container) == LIST:
        require(not header(container).form & STATIC)
        store(container, sequences.place_in(container, as_index(key)), value)
    else:
        operators.set_item(container, key, value)


@changing
@replaces(operator.delitem)
def delete_item(container: Value, key: Value) -> None:
    if sure_kind(key) == SLICE:
        put_item(container, key, ())
    else:
        operators.delete_item(container, key)


def has_form(value: Value, of_kind: int, number: int) -> bool:
    """Whether a value is an instance of the class with this number."""
    return tag(value) == HEAP and header(value).form & KIND == of_kind and detail(value) == number


def public_attribute(atom: object, name: str) -> object:
    """For Python to run."""
    stored = name in ("name", "value", *getattr(atom, "__dict__", ()))
    if isinstance(atom, enum.Enum) and stored:
        return getattr(atom, name)
    if isinstance(atom, int | Fraction | range) and not isinstance(atom, enum.Enum):
        return getattr(atom, name)
    raise TypeError


def attribute(owner: Value, slot: int, name: str) -> Value:
    if sure_kind(owner) >= RANGE:
        unsupported("an attribute of a range, a view or a function")
    if tag(owner) == HEAP:
        return operators.field(owner, slot)
    return python(public_attribute, owner, name)
