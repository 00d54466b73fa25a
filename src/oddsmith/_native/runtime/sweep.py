"""Pushes probability through the states level by level, in floats, and keeps only two levels.

A state that leads straight back to itself is solved on the spot. With any other cycle the sweep
is still right, but lasts until its mass has faded away.
"""

from oddsmith._native.layout import ENDED, Floats, Message, Struct, Table, Words, struct
from oddsmith._native.runtime.expansion import (
    FEW_STATES,
    PLAYING,
    STEPS_A_CALL,
    Batch,
    Frontier,
    Outbox,
    add_state,
    expand,
    first_fetches,
    key_after,
    next_fetches,
    site_of,
)
from oddsmith._native.runtime.intrinsics import compiled, float_of, machine, record_at, require
from oddsmith._native.runtime.keys import key_of, number_of, reset, same_key
from oddsmith._native.runtime.search import start_key

SMALLEST = 1e-300
"""Less mass is dropped, as it is by the solvers."""


@struct
class Sweep(Struct):
    """Each table's payload is the mass of its keys."""

    frontier: Frontier
    first: Table
    second: Table
    ended: Table
    level: int
    next: int


def _table(sweep: Sweep, level: int) -> Table:
    return sweep.second if level & 1 else sweep.first


def _chance(edge: Message) -> float:
    numerator = float_of(machine("sitofp", edge.numerator))
    return numerator / float_of(machine("sitofp", edge.denominator))


def _chance_of_leaving(source: Words, address: int, end: int) -> float:
    """Each edge's numerator becomes the bits of its chance, which is 0 if it leads back."""
    total = 0.0
    while address < end:
        edge = record_at(Message, address)
        chance = 0.0 if same_key(key_after(address), source) else _chance(edge)
        edge.numerator, total, address = (
            machine("copy", chance),
            total + chance,
            address + edge.size,
        )
    require(total > 0)
    return total


@compiled
def record(sweep: Sweep, out: Outbox) -> None:
    """Empty an outbox, moving the mass of its states on."""
    here, onward = _table(sweep, sweep.level), _table(sweep, sweep.level + 1)
    address, end, ahead = out.start, out.start + out.used, first_fetches(onward, out)
    while address < end:
        ahead = next_fetches(onward, ahead, end)
        row, node = record_at(Message, address), key_after(address)[0]
        address, row_end = address + row.size, address + row.numerator
        away = _chance_of_leaving(key_of(here, node), address, row_end)
        visits = Floats(here.payload)[node] / away
        while address < row_end:
            ahead = next_fetches(onward, ahead, end)
            edge, key = record_at(Message, address), key_after(address)
            if edge.numerator:
                table = sweep.ended if site_of(key) == ENDED else onward
                number = number_of(table, key, edge.hashed)
                Floats(table.payload)[number] += visits * float_of(edge.numerator)
            address += edge.size
        sweep.frontier.rows += 1
        sweep.frontier.branches += row.denominator
    out.used, sweep.frontier.waiting = 0, here.count - sweep.next


@compiled
def begin(sweep: Sweep, out: Outbox) -> None:
    number = number_of(sweep.first, start_key(), 0)
    Floats(sweep.first.payload)[number] = 1.0


@compiled
def take(sweep: Sweep, batch: Batch, most: int) -> None:
    """Make a batch of the level's next states."""
    table, count = _table(sweep, sweep.level), min(most, sweep.frontier.waiting)
    batch.next = batch.used = 0
    for node in range(sweep.next, sweep.next + count):
        if Floats(table.payload)[node] >= SMALLEST:
            add_state(batch, key_of(table, node), PLAYING)
    sweep.next += count
    sweep.frontier.waiting -= count


@compiled
def explore(sweep: Sweep, batch: Batch, out: Outbox, widest: int) -> None:
    """Finish a batch, and go on with others while fewer than `widest` states are waiting."""
    while out.steps < STEPS_A_CALL:
        expand(batch, out)
        record(sweep, out)
        table = _table(sweep, sweep.level)
        if batch.next < batch.used:
            continue
        if sweep.frontier.waiting >= widest:
            return
        if sweep.frontier.waiting:
            take(sweep, batch, FEW_STATES)
        elif table.count:
            table.count, table.used = 0, 1
            reset(table, table.mask + 1)
            out.steps += table.mask >> 3
            sweep.level, sweep.next = sweep.level + 1, 0
        else:
            sweep.frontier.finished = 1
            return
