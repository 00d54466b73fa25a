"""The methods of lists, tuples, deques, sets, dicts and decks."""

import operator

from oddsmith._native.layout import (
    COUNTER,
    DECK,
    DEQUE,
    FROZENSET,
    HEAP,
    ITEMS,
    KEYS,
    LIST,
    NONE,
    ORDERED,
    RANGE,
    SET,
    SHUFFLED,
    STATIC,
    UNORDERED,
    VALUES,
    Value,
)
from oddsmith._native.library import builtins, draws
from oddsmith._native.library.builtins import ABSENT
from oddsmith._native.library.items import extend, listed, members, row_of, sequence
from oddsmith._native.library.registry import changing, method
from oddsmith._native.runtime import ordering, sequences, tables
from oddsmith._native.runtime.equality import find, is_mapping, is_set, locate, occurrences
from oddsmith._native.runtime.heap import length, load, push, push_all
from oddsmith._native.runtime.intrinsics import (
    as_index,
    bits,
    exploring,
    header,
    hopeful,
    kind,
    machine,
    python,
    require,
    sure_kind,
    typed,
    value_of,
    virtual,
)


@method
@changing
def append(items: Value, item: Value, /) -> None:
    if sure_kind(items) == LIST:
        require(not header(items).form & STATIC)
        push(items, item)
    else:
        sequences.append(items, item)


@method
@changing
def appendleft(items: Value, item: Value, /) -> None:
    sequences.append_left(items, item)


method(changing(extend))


@method
@changing
def insert(items: Value, index: Value, item: Value, /) -> None:
    sequences.insert(items, as_index(index), item)


@method
@changing
def pop(owner: Value, key: Value = ABSENT, default: Value = ABSENT, /) -> Value:
    of = kind(owner)
    if is_mapping(of):
        require(key is not ABSENT)
        place = locate(owner, key)
        require(place >= 0 or default is not ABSENT)
        return tables.drop(owner, place) if place >= 0 else default
    if of == SET:
        require(key is ABSENT and length(owner) == 1)
        item = load(owner, 0)
        tables.drop(owner, 0)
        return item
    require(default is ABSENT and (key is ABSENT or of != DEQUE))
    place = -1 if key is ABSENT else as_index(key)
    if hopeful() and of == SHUFFLED:
        require(place in (0, -1))
        return draws.card(owner)
    return sequences.pop(owner, place)


@method
@changing
def popleft(items: Value, /) -> Value:
    require(kind(items) == DEQUE)
    return sequences.pop(items, 0)


@method
@changing
def remove(owner: Value, item: Value, /) -> None:
    if kind(owner) == SET:
        require((place := locate(owner, item)) >= 0)
        tables.drop(owner, place)
    else:
        sequences.remove(owner, item)


@method
@changing
def clear(owner: Value, /) -> None:
    require(kind(owner) in (LIST, DEQUE, SET) or is_mapping(kind(owner)))
    tables.clear(owner)


@method
@changing
def reverse(items: Value, /) -> None:
    sequences.changing_list(items)
    ordering.reverse(items)


@method
@changing
def rotate(items: Value, steps: Value = 1, /) -> None:
    sequences.rotate(items, as_index(steps))


@method
@changing
def sort(items: Value, /, *, key: Value = None, reverse: Value = False) -> None:
    """Python empties the list while its keys are worked out."""
    unordered = kind(items) == UNORDERED
    if unordered:
        require(key is None)
        sequences.restore_order(items)
    require(kind(items) == LIST)
    held = items if key is None else listed(items)
    if key is not None:
        tables.clear(items)
    sequences.changing_list(held)
    builtins.sort(held, key, reverse)
    if key is not None:
        require(not length(items))
        push_all(items, held)
    if unordered:
        ordering.require_no_ties(items)


@method
def count(owner: Value, item: Value, /) -> int:
    of = kind(owner)
    if of == DECK:
        return draws.cards_like(owner, item)
    if of < HEAP or of == RANGE:
        return as_index(python(_called, owner, ("count", item)))
    require(of <= UNORDERED)
    return occurrences(owner, item)


@method
def index(owner: Value, item: Value, /) -> int:
    if kind(owner) < HEAP or kind(owner) == RANGE:
        return as_index(python(_called, owner, ("index", item)))
    require(kind(owner) < UNORDERED)
    require((place := find(owner, item)) >= 0)
    return place


def _called(atom: object, call: tuple[str, object]) -> object:
    """For Python to run."""
    if type(atom) not in (str, range):
        raise TypeError
    return getattr(atom, call[0])(call[1])


@method
def join(separator: Value, texts: Value, /) -> Value:
    return python(_called, separator, ("join", tuple(texts)))


def _split(text: object, how: tuple[str | None, int]) -> tuple[str, ...]:
    """For Python to run."""
    if type(text) is not str:
        raise TypeError
    return tuple(text.split(*how))


@method
def split(text: Value, sep: Value = None, maxsplit: Value = -1) -> Value:
    return listed(python(_split, text, (sep, maxsplit)))


@method
def fromkeys(cls: Value, keys: Value, value: Value = None, /) -> Value:
    require(cls is dict)
    return {key: value for key in keys}  # noqa: C420


@method
def copy(owner: Value, /) -> Value:
    require(kind(owner) < DECK)
    return builtins.shallow_copy(owner)


@method
@changing
def add(owner: Value, item: Value, /) -> None:
    if kind(owner) == DECK:
        draws.add_card(owner, item)
    else:
        require(kind(owner) == SET)
        if exploring() or not tables.is_known_member(owner, item):
            tables.include(owner, item)


@method
@changing
def discard(owner: Value, item: Value, /) -> None:
    require(kind(owner) == SET)
    if (place := locate(owner, item)) >= 0:
        tables.drop(owner, place)


@method
@changing
def update(owner: Value, other: Value, /) -> None:
    require(sure_kind(other) <= RANGE)
    if kind(owner) == SET:
        tables.include_all(owner, members(other))
    elif kind(owner) == COUNTER:
        require(not is_mapping(kind(other)))
        tables.count_all(owner, sequence(other))
    else:
        require(is_mapping(kind(owner)))
        builtins.fill(owner, other)


def _other_set(owner: Value, other: Value) -> Value:
    require(is_set(kind(owner)))
    return tables.set_of(FROZENSET, members(other))


@method
def union(owner: Value, other: Value, /) -> Value:
    return tables.combined(operator.or_, owner, _other_set(owner, other))


@method
def intersection(owner: Value, other: Value, /) -> Value:
    return tables.combined(operator.and_, owner, _other_set(owner, other))


@method
def difference(owner: Value, other: Value, /) -> Value:
    return tables.combined(operator.sub, owner, _other_set(owner, other))


@method
def issubset(owner: Value, other: Value, /) -> bool:
    return ordering.is_subset(owner, _other_set(owner, other))


@method
def issuperset(owner: Value, other: Value, /) -> bool:
    require(sure_kind(other) <= RANGE)  # Python may stop short of an iterator's end.
    return ordering.is_subset(_other_set(owner, other), owner)


@method
def isdisjoint(owner: Value, other: Value, /) -> bool:
    require(sure_kind(other) <= RANGE)
    return not intersection(owner, other)


def _view(table: Value, view: int) -> Value:
    require(is_mapping(kind(table)))
    return virtual(view, typed(table, sure_kind(table)))


@method
def keys(table: Value, /) -> Value:
    return _view(table, KEYS)


@method
def values(table: Value, /) -> Value:
    return _view(table, VALUES)


@method
def items(table: Value, /) -> Value:
    return _view(table, ITEMS)


@method
def get(table: Value, key: Value, default: Value = None, /) -> Value:
    require(is_mapping(kind(table)))
    if (row := row_of(table, key)) is not None:
        inside = machine("ule", key, length(row) - 1)
        found = bits(load(row, machine("select", inside, key, 0)))
        return value_of(machine("select", inside & (found != NONE), found, bits(default)))
    place = locate(table, key)
    return tables.value_at(table, place) if place >= 0 else default


@method
@changing
def setdefault(table: Value, key: Value, default: Value = None, /) -> Value:
    found = get(table, key, ABSENT)
    if found is not ABSENT:
        return found
    tables.assign(table, key, default)
    return default


@method
@changing
def popitem(table: Value, /, last: Value = ABSENT) -> Value:
    require(is_mapping(kind(table)) and (last is ABSENT or kind(table) == ORDERED))
    require(length(table))
    place = length(table) - 1 if last is ABSENT or last else 0
    return load(table, place), tables.drop(table, place)


@method
@changing
def move_to_end(table: Value, key: Value, last: Value = True) -> None:
    tables.move_to_end(table, key, bool(last))


@method
def most_common(counter: Value, n: Value = None) -> Value:
    require(kind(counter) == COUNTER)
    pairs = listed(items(counter))
    ordering.sort_by(pairs, sequence(values(counter)), True)
    return pairs if n is None else pairs[: max(as_index(n), 0)]


@method
def total(counter: Value, /) -> Value:
    require(kind(counter) == COUNTER)
    return sum(values(counter))


@method
@changing
def draw(deck: Value, /) -> Value:
    require(kind(deck) == DECK)
    return draws.card(deck)


@method
@changing
def deal(deck: Value, k: Value) -> Value:
    require(kind(deck) == DECK and 0 <= as_index(k) <= len(deck))
    hand: Value = []
    for _ in range(k):
        push(hand, draws.card(deck))
    return hand
