"""Expands a batch of states into messages, which a search or a sweep then records.

A state is expanded by running the rules once for each sequence of choices that the script gives.
This touches no table of states, so another thread can record earlier messages meanwhile.
"""

from oddsmith._native.layout import (
    DISCARD,
    DISCARDED,
    EDGE,
    ENDED,
    IMPOSSIBLE,
    MESSAGE_BYTES,
    POSITION,
    ROW,
    TOO_WIDE,
    TRAPPED,
    Int16s,
    Message,
    Struct,
    Table,
    Words,
    apart,
    struct,
)
from oddsmith._native.runtime.heap import grown
from oddsmith._native.runtime.intrinsics import (
    compiled,
    context,
    fail,
    machine,
    record_at,
    seldom,
    value_of,
)
from oddsmith._native.runtime.keys import (
    PLAIN,
    STATE,
    decode,
    encode,
    home_of,
    key_in,
    post,
    size_of,
)

STEPS_A_CALL = 2**23
FUEL = 2**27
"""For one run, from one state to the next."""
FEW_STATES, FEW_BYTES = 256, 2**16
"""A batch for one thread, and the messages that it writes before it records them."""
NO_EDGES, PLAYING, LEAVING = range(3)
"""How a state is expanded: not at all; as it is; or as when the clock has run out."""
_AHEAD = 12
"""Messages by which each of a lookup's two reads is asked for early."""


@apart
class Batch(Struct):
    """For each state, how to expand it and then its key, as a table holds that."""

    words: Words
    next: int
    used: int


@apart
class Outbox(Struct):
    """For each state a ROW, any messages about a decision, and then the edges."""

    start: int
    used: int
    """Bytes."""
    most: int
    """No state is begun beyond so many bytes. Another thread may lower this."""
    counters: int
    """They follow the key of each edge."""
    most_branches: int
    steps: int
    """The work that has been done."""
    snapshot: Words
    """The arena as it was when the state had been rebuilt."""


@struct
class Frontier(Struct):
    """What a search and a sweep both keep."""

    waiting: int
    """The nodes that could be put in a batch now."""
    finished: int
    rows: int
    branches: int


def site_of(key: Words) -> int:
    return Int16s(key + 10)[0] >> 3


def key_after(message: int) -> Words:
    return Words(message + MESSAGE_BYTES)


def add_state(batch: Batch, key: Words, how: int) -> None:
    start = batch.used + 1
    batch.used = start + size_of(key)
    batch.words = words = Words(grown(batch.words, 8 * batch.used))
    words[start - 1] = how
    for i in range(size_of(key)):
        words[start + i] = machine("load_once", key, i)


def _key_room() -> int:
    return (context.end - context.arena) >> 2


@seldom
def _make_room(out: Outbox) -> None:
    used = context.key - out.start
    out.start = grown(out.start, used + 2 * _key_room() + 8 * out.counters + 4 * MESSAGE_BYTES)
    context.key, context.key_end = Int16s(out.start + used), out.start + used + 2 * _key_room()


def _run(out: Outbox) -> bool:
    """Run the rules on the script, and write the key that they end with, if that is possible."""
    context.drawn = context.ripe = context.depth = 0
    context.numerator = context.denominator = 1
    context.fuel = FUEL
    if not machine("run", context.rules):
        if context.fault != DISCARD and context.fault != IMPOSSIBLE:
            fail(context.fault)
        possible, context.fault = context.fault == DISCARD, TRAPPED
        if not possible:
            return False
        context.saved[0], context.saved[1] = ENDED, value_of(DISCARDED)
        context.saved_count = 2
    mode = PLAIN if Words(context.saved)[0] == 8 * ENDED else STATE
    out.steps += FUEL - context.fuel + encode(context.saved, context.saved_count, mode) + 8
    return True


def _advance() -> bool:
    """Move the script on to the next sequence of choices, if there is one."""
    while context.scripted:
        last = context.scripted - 1
        context.choices[last] += 1
        if context.choices[last] < context.widths[last]:
            return True
        context.scripted = last
    return False


def _repeats(last: int, new: int) -> bool:
    """Whether two edges differ only in their numerators."""
    a, b = record_at(Message, last), record_at(Message, new)
    if a.hashed != b.hashed or a.size != b.size or a.denominator != b.denominator:
        return False
    difference = 0
    for i in range((a.size - MESSAGE_BYTES) >> 3):
        difference |= machine("load_once", key_after(last), i) ^ key_after(new)[i]
    return not difference


def _post_edge(out: Outbox, last: int) -> int:
    """One that repeats the last is added to that, unless a player chose it. Gives its offset."""
    key = Words(context.key)
    for counter in range(out.counters):
        key[key[0] + counter] = machine("load_once", context.counters, counter)
    new = post(EDGE, out.counters)
    edge = record_at(Message, new)
    edge.numerator, edge.denominator = context.numerator, context.denominator
    if not last or context.deciding or not _repeats(out.start + last, new):
        return new - out.start
    record_at(Message, out.start + last).numerator += context.numerator
    context.key = Int16s(key)
    return last


def _open(key: Words) -> None:
    context.fuel = FUEL
    decode(key)
    context.scripted = context.deciding = 0


def _post_edges(out: Outbox, key: Words, leaving: bool) -> int:
    """Gives the number of branches."""
    _open(key)
    size, named, last, branches = context.top - context.arena, context.named, 0, 0
    if size:
        out.snapshot = Words(grown(out.snapshot, size))
        machine("memmove", out.snapshot, context.arena, size)
    while True:
        context.leaving = leaving
        for counter in range(out.counters):
            context.counters[counter] = 0
        if _run(out):
            last = _post_edge(out, last)
        branches += 1
        if context.scripted and max(branches, context.widths[0]) > out.most_branches:
            fail(TOO_WIDE)
        if not _advance():
            return branches
        context.top, context.named = context.arena + size, named
        if size:
            machine("memmove", context.arena, out.snapshot, size)
        if context.key_end - context.key < _key_room():
            _make_room(out)


@compiled
def expand(batch: Batch, out: Outbox) -> None:
    """Expand some more of a batch. A state that faults is left as if it had not begun."""
    context.key = Int16s(key_after(out.start + out.used))
    _make_room(out)
    while batch.next < batch.used and out.used < out.most and out.steps < STEPS_A_CALL:
        how, key = batch.words[batch.next], Words(batch.words + 8 * batch.next + 8)
        Words(context.key)[0] = 1
        post(ROW, 0)
        branches = _post_edges(out, key, how == LEAVING) if how != NO_EDGES else 0
        row, end = out.start + out.used, context.key - MESSAGE_BYTES
        header, key_after(row)[0] = record_at(Message, row), key[0] >> 32
        header.numerator, header.denominator = end - row, branches
        batch.next, out.used, out.steps = (
            batch.next + 1 + size_of(key),
            end - out.start,
            out.steps + 1,
        )
        if context.key_end - context.key < _key_room():
            _make_room(out)


@compiled
def conclude(out: Outbox, key: Words) -> None:
    """Run the last lines from a state that reads `context.tallies`, and write the result's key."""
    context.reading = 1
    _open(key)
    _run(out)


def _table_for(message: Message, states: Table) -> Table:
    return context.positions if message.role == POSITION else states


def _fetch_slot(states: Table, address: int, end: int) -> int:
    if address >= end:
        return address
    message = record_at(Message, address)
    table = _table_for(message, states)
    machine("prefetch", address + 2048)
    machine("prefetch", table.slots + 8 * home_of(table, message.hashed))
    return address + message.size


def _fetch_key(states: Table, address: int, end: int) -> int:
    if address >= end:
        return address
    message = record_at(Message, address)
    table = _table_for(message, states)
    if table.slots:
        key = key_in(table, home_of(table, message.hashed))
        machine("prefetch", key)
        machine("prefetch", key + message.size - MESSAGE_BYTES - 8)
    return address + message.size


def first_fetches(states: Table, out: Outbox) -> tuple[int, int]:
    """Begin asking for the memory that the messages' lookups will read, so that they overlap."""
    far = near = out.start
    for _ in range(2 * _AHEAD):
        far = _fetch_slot(states, far, out.start + out.used)
    for _ in range(_AHEAD):
        near = _fetch_key(states, near, out.start + out.used)
    return far, near


def next_fetches(states: Table, ahead: tuple[int, int], end: int) -> tuple[int, int]:
    """Go on by one message."""
    return _fetch_slot(states, ahead[0], end), _fetch_key(states, ahead[1], end)
