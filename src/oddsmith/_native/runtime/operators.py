"""Operators on values whose kinds are not known until run time."""

import operator

from oddsmith._native.layout import (
    BOOL,
    DECK,
    DEQUE,
    DICT,
    EMPTY_TEXT,
    FLOAT,
    FOREIGN,
    FROZEN,
    FROZENSET,
    HEAP,
    LABEL,
    LIST,
    NONE,
    OBJECT,
    OPAQUE,
    SET,
    STATIC,
    SYMBOL,
    TUPLE,
    UNBOUND,
    UNORDERED,
    WATCHED,
    Value,
)
from oddsmith._native.runtime.equality import (
    equal_within,
    find,
    is_mapping,
    is_number,
    is_set,
    locate,
    real,
)
from oddsmith._native.runtime.heap import (
    copied,
    length,
    load,
    new,
    push_all,
    store,
    tag,
)
from oddsmith._native.runtime.intrinsics import (
    bits,
    compiled,
    context,
    header,
    kind,
    python,
    require,
    typed,
    value_of,
)
from oddsmith._native.runtime.ordering import below
from oddsmith._native.runtime.sequences import extend, is_sequence, joined, place_in, pop, repeated
from oddsmith._native.runtime.tables import (
    assign,
    assign_all,
    clear,
    combined,
    drop,
    look_up,
    mapped,
)

CHECKED = True
"""Unlike the rest of the runtime, the arithmetic here is the rules' own."""


def is_atom(value: Value) -> bool:
    return (kind(value) == LABEL) | (kind(value) == FOREIGN)


@compiled
def whole(index: Value) -> int:
    """`operator.index`."""
    if tag(index) == FOREIGN:
        index = python(operator.index, index)
    require(not bits(index) & 3)
    return bits(index) >> 3


@compiled
def truth(value: Value) -> bool:
    of = kind(value)
    if of == LABEL:
        return bits(value) not in (NONE, EMPTY_TEXT)
    if of > HEAP:
        require(of != OPAQUE)
        return of >= OBJECT or length(value) > 0
    if of == FOREIGN:
        return python(bool, value) is True
    require(of != SYMBOL)
    return real(value) != 0 if of == FLOAT else bits(value) > BOOL or bits(value) < 0


@compiled
def size(value: Value) -> int:
    of = kind(value)
    if of < HEAP:
        return whole(python(len, value))
    require(of < OBJECT)
    if context.frame and of >= DECK:
        total = 0
        for i in range(1, length(value), 2):
            total += bits(load(value, i)) >> 3
        return total
    return length(value)


def _numeric(operation: Value, a: Value, b: Value) -> Value:
    if operation is operator.add:
        return a + b
    if operation is operator.sub:
        return a - b
    if operation is operator.mul:
        return a * b
    if operation is operator.truediv:
        return a / b
    if operation is operator.floordiv:
        return a // b
    if operation is operator.mod:
        return a % b
    require(operation is operator.pow)
    return a**b


def _bitwise(operation: Value, a: int, b: int) -> int:
    if operation is operator.and_:
        return a & b
    if operation is operator.or_:
        return a | b
    if operation is operator.xor:
        return a ^ b
    return a << b if operation is operator.lshift else a >> b


@compiled
def arithmetic(operation: Value, a: Value, b: Value) -> Value:
    """A binary operator. Those from `and_` to `rshift` are consecutive atoms."""
    if not (bits(a) | bits(b)) & 3:
        x, y = bits(a) >> 3, bits(b) >> 3
        if bits(operation) < bits(operator.and_):
            return _numeric(operation, x, y)
        result = _bitwise(operation, x, y)
        logical = tag(a) == tag(b) == BOOL and bits(operation) <= bits(operator.xor)
        return result != 0 if logical else result
    if is_number(a) and is_number(b):
        return _numeric(operation, real(a), real(b))
    if is_set(kind(a)) and is_set(kind(b)):
        return combined(operation, a, b)
    if is_atom(a) or (is_atom(b) and tag(a) != HEAP):
        return python(operation, a, b)
    if operation is operator.add:
        return joined(a, b)
    require(operation is operator.mul)
    return repeated(a, whole(b)) if tag(a) == HEAP else repeated(b, whole(a))


@compiled
def in_place(operation: Value, a: Value, b: Value) -> Value:
    """An augmented assignment, given the plain operator."""
    of = kind(a)
    if of < HEAP or of in (TUPLE, FROZENSET):
        return arithmetic(operation, a, b)
    if operation is operator.add:
        extend(a, sequence_of(b))
    elif of == DICT and operation is operator.or_:
        assign_all(a, b)
    else:
        require(of in (LIST, SET))
        result = arithmetic(operation, a, b)
        clear(a)
        push_all(a, result)
    return a


@compiled
def negated(operation: Value, value: Value) -> Value:
    """A unary operator."""
    if operation is operator.neg and tag(value) == FLOAT:
        return -typed(value, FLOAT)
    if operation is operator.neg and not bits(value) & 3:
        return -(bits(value) >> 3)
    return python(operation, value)


@compiled
def members_of(value: Value) -> Value:
    """Something whose items are those of an iterable, in some order. It may be the iterable."""
    if tag(value) != HEAP:
        return python(tuple, value)
    require(kind(value) < DECK)
    return value


def is_unordered(items: Value) -> bool:
    """For what `members_of` gives."""
    return (kind(items) >= UNORDERED) & (kind(items) < DICT) & (length(items) > 1)


@compiled
def sequence_of(value: Value) -> Value:
    """The same, in order."""
    items = members_of(value)
    require(not is_unordered(items))
    return items


@compiled
def watch(items: Value) -> int:
    """Start a loop over a container, and give the length that it must keep, or else 0."""
    if kind(items) in (LIST, TUPLE, FROZENSET):
        return 0
    if not header(items).form & STATIC:
        header(items).form |= WATCHED
    return length(items)


@compiled
def item_of(container: Value, key: Value) -> Value:
    of = kind(container)
    if is_sequence(of):
        return load(container, place_in(container, whole(key)))
    if is_mapping(of):
        return look_up(container, key)
    require(of < HEAP)
    return python(operator.getitem, container, key)


@compiled
def set_item(container: Value, key: Value, value: Value) -> None:
    if kind(container) in (LIST, DEQUE):
        require(not header(container).form & STATIC)
        store(container, place_in(container, whole(key)), value)
    else:
        assign(container, key, value)


@compiled
def delete_item(container: Value, key: Value) -> None:
    if is_mapping(kind(container)):
        place = locate(container, key)
        require(place >= 0)
        drop(container, place)
    else:
        pop(container, whole(key))


@compiled
def contains(container: Value, item: Value) -> bool:
    of = kind(container)
    if of < HEAP:
        return python(operator.contains, container, item) is True
    if of <= UNORDERED:
        return find(container, item) >= 0
    require(of < DECK)
    return set_contains(container, item) if is_set(of) else locate(container, item) >= 0


@compiled
def set_contains(members: Value, item: Value) -> bool:
    held = mapped(members, item)
    return held > 0 if held >= 0 else locate(members, item) >= 0


@compiled
def new_object(form: int) -> Value:
    made = new(form, context.fields)
    header(made).length = context.fields
    for slot in range(context.fields):
        store(made, slot, value_of(UNBOUND))
    return made


@compiled
def field(owner: Value, slot: int) -> Value:
    require(kind(owner) >= OBJECT and slot < length(owner))
    value = load(owner, slot)
    require(bits(value) != UNBOUND)
    return value


@compiled
def set_field(owner: Value, slot: int, value: Value) -> None:
    require(kind(owner) >= OBJECT and not header(owner).form & (FROZEN | STATIC))
    store(owner, slot, value)


@compiled
def copy_of(value: Value) -> Value:
    """`copy.copy`, for a sequence, a deck or an instance."""
    of = kind(value)
    require(of in (LIST, DEQUE, DECK) or of >= OBJECT)
    return copied(header(value).form & ~(STATIC | WATCHED), value)


@compiled
def compared(operation: Value, a: Value, b: Value) -> Value:
    """A comparison. Its result is a bool unless an operand is foreign, as NumPy's numbers are."""
    if tag(a) == FOREIGN or tag(b) == FOREIGN:
        return python(operation, a, b)
    if operation is operator.eq or operation is operator.ne:
        return equal_within(a, b, 0) == (operation is operator.eq)
    if operation is operator.lt or operation is operator.le:
        return below(a, b, operation is operator.le)
    return below(b, a, operation is operator.ge)
