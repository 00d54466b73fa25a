"""Explores the states breadth first, and writes the edges in compressed sparse rows."""

from oddsmith._native.layout import (
    EDGE,
    ENDED,
    HEAD,
    OFFER,
    OTHER_OPTIONS,
    POSITION,
    READING,
    ROW,
    START,
    Int8s,
    Int32s,
    Message,
    Struct,
    Table,
    Words,
    struct,
)
from oddsmith._native.runtime.expansion import (
    FEW_STATES,
    LEAVING,
    NO_EDGES,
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
from oddsmith._native.runtime.heap import grown
from oddsmith._native.runtime.intrinsics import compiled, context, fail, machine, record_at
from oddsmith._native.runtime.keys import STATE, digest, encode, enter, key_of, number_of, size_of

EXIT = -1
"""The payload of the node by which a clock's loop is left. A head's is the number of that node."""


@struct
class Search(Struct):
    frontier: Frontier
    states: Table
    weights: Table
    rewards: Table
    roles: Int8s
    """By site."""
    passes: int
    """Of the clock."""
    passed: int
    next: int
    """The first node that is not a head and has not been in a batch."""
    next_head: int
    heads_end: int
    """The heads below this can be reached in `passed` passes or fewer."""
    levels: int
    level_end: int
    """Roughly, the nodes below this are no more than `levels` draws from the start."""

    # By row, in the order of expansion.
    nodes: Int32s
    offsets: Words
    positions: Int32s

    # By edge.
    edges: int
    target: Int32s
    weight: Int32s
    reward: Int32s
    last_numerator: int
    last_denominator: int
    last_weight: int


def _numbered_words(table: Table, words: Words, count: int) -> int:
    """The number of some raw words. The word before them is overwritten."""
    key = Words(words - 8)
    key[0] = count + 1
    return number_of(table, key, digest(key))


def _weight(search: Search, edge: Message) -> int:
    if edge.numerator != search.last_numerator or edge.denominator != search.last_denominator:
        pair = Words(context.tallies)
        pair[0] = search.last_numerator = edge.numerator
        pair[1] = search.last_denominator = edge.denominator
        search.last_weight = _numbered_words(search.weights, pair, 2)
    return search.last_weight


def _add_edge(search: Search, message: Message, key: Words, counters: int) -> None:
    edge = search.edges
    if 4 * edge + 4 > (Words(search.reward)[-1] if search.reward else 0):
        search.target = Int32s(grown(search.target, 4 * edge + 4))
        search.weight = Int32s(grown(search.weight, 4 * edge + 4))
        search.reward = Int32s(grown(search.reward, 4 * edge + 4))
    search.target[edge] = number_of(search.states, key, message.hashed)
    search.weight[edge], added, nonzero = _weight(search, message), Words(key + 8 * key[0]), 0
    for counter in range(counters):
        nonzero |= machine("load_once", added, counter)
    search.reward[edge] = _numbered_words(search.rewards, added, counters) if nonzero else 0
    search.edges += 1
    search.offsets[search.frontier.rows] = search.edges


def _add_row(search: Search, node: int) -> None:
    row = search.frontier.rows
    if 4 * row + 4 > (Words(search.positions)[-1] if search.positions else 0):
        search.nodes = Int32s(grown(search.nodes, 4 * row + 4))
        search.positions = Int32s(grown(search.positions, 4 * row + 4))
    search.offsets = Words(grown(search.offsets, 8 * row + 16))
    search.nodes[row], search.positions[row] = node, -1
    search.offsets[0], search.offsets[row + 1] = 0, search.edges
    search.frontier.rows += 1
    if node >= search.level_end:
        search.levels, search.level_end = search.levels + 1, search.states.count


def _is_head(search: Search, node: int) -> bool:
    """An exit has its head's key, so the site alone does not tell."""
    states = search.states
    return search.roles[site_of(key_of(states, node))] == HEAD and states.payload[node] != EXIT


def _add_exit(search: Search, node: int) -> None:
    """If this is a head, make the node by which the loop is left from it."""
    states = search.states
    if _is_head(search, node):
        # The keys must not move while one of them is copied.
        states.keys = Words(grown(states.keys, 8 * (states.used + size_of(key_of(states, node)))))
        way_out = enter(states, key_of(states, node))
        states.payload[node], states.payload[way_out] = way_out, EXIT


def _add_position(search: Search, key: Words, hashed: int, offer: int) -> bool:
    """Whether the information set is new."""
    positions, known = context.positions, context.positions.count
    search.positions[search.frontier.rows - 1] = position = number_of(positions, key, hashed)
    if position == known:
        positions.payload[position] = offer
    elif positions.payload[position] != offer:
        fail(OTHER_OPTIONS)
    return position == known


def _add_sight(key: Words) -> None:
    context.sights.used = max(context.sights.used, 1)
    number = enter(context.sights, key)
    context.sights.payload[number] = context.positions.count - 1


def _count_waiting(search: Search) -> None:
    search.frontier.waiting = (
        search.heads_end - search.next_head + search.states.count - search.next
    )


@compiled
def record(search: Search, out: Outbox) -> None:
    """Empty an outbox into the rows."""
    address, end, offer, is_new = out.start, out.start + out.used, 0, False
    ahead = first_fetches(search.states, out)
    while address < end:
        ahead = next_fetches(search.states, ahead, end)
        message, key = record_at(Message, address), key_after(address)
        if message.role == EDGE:
            _add_edge(search, message, key, out.counters)
        elif message.role == ROW:
            _add_row(search, key[0])
            search.frontier.branches += message.denominator
            if search.passes:
                _add_exit(search, key[0])
        elif message.role == OFFER:
            offer = number_of(context.offers, key, message.hashed)
        elif message.role == POSITION:
            is_new = _add_position(search, key, message.hashed, offer)
        elif is_new:
            _add_sight(key)
        address += message.size
    out.used = 0
    _count_waiting(search)


def start_key() -> Words:
    context.saved[0] = START
    encode(context.saved, 1, STATE)
    return Words(context.key)


@compiled
def begin(search: Search, out: Outbox) -> None:
    number_of(search.states, start_key(), digest(Words(context.key)))
    _numbered_words(search.rewards, context.counters, out.counters)


def _take_node(search: Search, batch: Batch) -> None:
    key = key_of(search.states, search.next)
    site = site_of(key)
    if search.roles[site] != HEAD:
        ends = site == ENDED or search.roles[site] == READING
        add_state(batch, key, NO_EDGES if ends else PLAYING)
    elif search.states.payload[search.next] == EXIT:
        add_state(batch, key, LEAVING)
    search.next += 1


def _take_head(search: Search, batch: Batch) -> None:
    """A head has edges only if play can be there with a pass left."""
    if _is_head(search, search.next_head):
        key = key_of(search.states, search.next_head)
        add_state(batch, key, PLAYING if search.passed <= search.passes else NO_EDGES)
    search.next_head += 1


@compiled
def take(search: Search, batch: Batch, most: int) -> None:
    """Make a batch of the next nodes: a pass's new heads, and then all that lie within the pass."""
    batch.next = batch.used = 0
    for _ in range(min(most, search.frontier.waiting)):
        if search.next_head < search.heads_end:
            _take_head(search, batch)
        else:
            _take_node(search, batch)
    _count_waiting(search)


@compiled
def explore(search: Search, batch: Batch, out: Outbox, widest: int) -> None:
    """Finish a batch, and go on with others while fewer than `widest` nodes are waiting."""
    while out.steps < STEPS_A_CALL:
        expand(batch, out)
        record(search, out)
        if batch.next < batch.used:
            continue
        if search.frontier.waiting >= widest:
            return
        if search.frontier.waiting:
            take(search, batch, FEW_STATES)
        elif search.passes and search.heads_end < search.states.count:
            search.passed, search.heads_end = search.passed + 1, search.states.count
        else:
            search.frontier.finished = 1
            return
