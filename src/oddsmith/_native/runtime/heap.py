"""Memory: an arena for a play's values, which is never collected, and blocks for the search."""

import mmap

from oddsmith._native.layout import (
    ARENA_FULL,
    DETAIL,
    DETAILS,
    FLOAT,
    FROZEN,
    HEAP,
    LIST,
    MOST_BLOCKS,
    NO_FUEL,
    NO_MEMORY,
    SEQUENCE_WORDS,
    STATIC,
    TABLE_WORDS,
    WATCHED,
    Floats,
    Value,
    Values,
    Words,
)
from oddsmith._native.runtime.intrinsics import (
    bits,
    compiled,
    context,
    fail,
    header,
    machine,
    require,
    seldom,
    value_of,
)

_HUGE_PAGES = getattr(mmap, "MADV_HUGEPAGE", 0)
"""They spare a large table most of its page faults and its misses of the TLB."""


def spend(steps: int) -> None:
    """Count work against the fuel, which ends a loop that never would."""
    context.fuel -= steps
    if context.fuel < 0:
        fail(NO_FUEL)


def tag(value: Value) -> int:
    return bits(value) & 7


def length(items: Value) -> int:
    return header(items).length


def load(items: Value, place: int) -> Value:
    return header(items).items[place]


def store(items: Value, place: int, item: Value) -> None:
    header(items).items[place] = item


def detail(value: Value) -> int:
    return header(value).form >> DETAIL & DETAILS


def changing(value: Value) -> None:
    """To be called before the size of a container changes."""
    form = header(value).form
    require(not form & (FROZEN | STATIC))
    header(value).form = form & ~WATCHED


def allocate(words: int) -> int:
    start = context.top
    if not machine("ule", words, (context.end - start) >> 3):
        fail(ARENA_FULL)
    context.top = start + 8 * words
    return start


def move(target: int, source: int, words: int) -> None:
    """Copy words, which may overlap."""
    if words > 12:
        spend(words >> 3)
        machine("memmove", target, source, 8 * words)
    elif machine("ule", 8 * words, target - source):
        for i in range(words):
            Words(target)[i] = machine("load_once", source, i)
    else:
        for i in range(words - 1, -1, -1):
            Words(target)[i] = machine("load_once", source, i)


def _started(form: int, capacity: int, words: int) -> Value:
    require(capacity >= 0)
    made = value_of(allocate(words + capacity) + HEAP)
    head = header(made)
    head.form, head.length, head.capacity = form, 0, capacity
    head.items = Values(bits(made) - HEAP + 8 * words)
    return made


@compiled
def new(form: int, capacity: int) -> Value:
    """An empty sequence."""
    return _started(form, capacity, SEQUENCE_WORDS)


@compiled
def new_table(form: int, with_values: bool) -> Value:
    made = _started(form, 8, TABLE_WORDS)
    head = header(made)
    head.values = new(LIST, 8) if with_values else None
    head.index, head.mask, head.scans, head.bitmap = Words(0), 0, 0, Words(0)
    return made


@compiled
def new_float(number: float) -> Value:
    """NaN is left to Python, where containers compare it by identity."""
    require(number == number)
    address = allocate(1)
    Floats(address)[0] = number
    return value_of(address + FLOAT)


def reserve(items: Value, capacity: int) -> None:
    if capacity > header(items).capacity:
        _enlarge(items, capacity)


@seldom
def _enlarge(items: Value, capacity: int) -> None:
    head = header(items)
    head.capacity = max(capacity, 2 * head.length + 4)
    room = allocate(head.capacity)
    move(room, head.items, head.length)
    head.items = Values(room)


def push(items: Value, item: Value) -> None:
    """Append, with no check of the kind."""
    count = length(items)
    reserve(items, count + 1)
    store(items, count, item)
    header(items).length = count + 1


@compiled
def push_all(items: Value, more: Value) -> None:
    count, added = length(items), length(more)
    reserve(items, count + added)
    move(header(items).items + 8 * count, header(more).items, added)
    header(items).length = count + added


@compiled
def copied(form: int, items: Value) -> Value:
    made = new(form, length(items) + 2)
    header(made).length = length(items)
    move(header(made).items, header(items).items, length(items))
    return made


@compiled
def take(items: Value, place: int) -> Value:
    """Remove the item at a place that exists."""
    head, item = header(items), load(items, place)
    head.length -= 1
    if place < head.length:
        if place == 0:
            head.items, head.capacity = Values(head.items + 8), head.capacity - 1
        else:
            move(head.items + 8 * place, head.items + 8 * place + 8, head.length - place)
    return item


@compiled
def put(items: Value, place: int, item: Value) -> None:
    """Insert at a place from 0 to the length."""
    head = header(items)
    reserve(items, head.length + 1)
    move(head.items + 8 * place + 8, head.items + 8 * place, head.length - place)
    head.items[place] = item
    head.length += 1


def grown(block: int, size: int) -> int:
    """A block outside the arena, or 0 for a new one, with room for `size` bytes."""
    if block and size <= Words(block)[-1]:
        return block
    return resized(block, size + max(size >> 2, min(size, 2**24)) + 64)


@seldom
def resized(block: int, size: int) -> int:
    """The two words before a block hold its place in `context.blocks`, and its size."""
    place = before = 0
    if block:
        place, before = Words(block)[-2], Words(block)[-1]
    else:
        while context.blocks[place]:
            place += 1
            require(place < MOST_BLOCKS)
    if size - before > context.spare_bytes:
        fail(NO_MEMORY)
    start = machine("realloc", context.blocks[place], size + 16)
    if not start:
        fail(NO_MEMORY)
    if _HUGE_PAGES and size > 2**21:
        machine("memadvise", start & -4096, size + 16 + (start & 4095), _HUGE_PAGES)
    context.spare_bytes -= size - before
    context.blocks[place] = start
    Words(start)[0], Words(start)[1] = place, size
    return start + 16


@compiled
def release(block: int) -> None:
    if block:
        context.spare_bytes += Words(block)[-1]
        context.blocks[Words(block)[-2]] = 0
        machine("free", block - 16)


@compiled
def release_all() -> None:
    for place in range(MOST_BLOCKS):
        if context.blocks[place]:
            release(context.blocks[place] + 16)
