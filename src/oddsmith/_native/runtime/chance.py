"""The primitive draws: random numbers for a simulation, and branches for a search."""

# ruff: noqa: SIM110  (the runtime lies beneath `all`)
from oddsmith._native.layout import (
    DECK,
    FOREIGN,
    HEAP,
    IMPOSSIBLE,
    INT,
    LIST,
    MOST_DRAWS,
    MOST_SYMBOLS,
    OFFER,
    ONE_COIN,
    POSITION,
    RIPE,
    SHUFFLED,
    SIGHT,
    SYMBOL,
    TUPLE,
    UNORDERED,
    Value,
    Values,
)
from oddsmith._native.runtime.equality import find, hash_of, identical, real
from oddsmith._native.runtime.heap import (
    changing,
    length,
    load,
    new,
    push,
    push_all,
    put,
    spend,
    store,
    tag,
    take,
)
from oddsmith._native.runtime.intrinsics import (
    bits,
    compiled,
    context,
    fail,
    float_of,
    header,
    kind,
    machine,
    python,
    require,
    value_of,
)
from oddsmith._native.runtime.keys import EQUAL, PLAIN, encode, numbered, post, scratch

SMALL = 2**20
"""As in the simulator, whose every draw takes the same numbers from the stream as these do."""
_LARGEST_DECK = 10_000
"""A simulation writes out every card."""


def random_word() -> int:
    """SFC64 (Doty-Humphrey), as NumPy has it."""
    b, c = context.b, context.c
    word = context.a + b + context.counter
    context.counter += 1
    context.a = b ^ machine("lshr", b, 11)
    context.b = c + (c << 3)
    context.c = (c << 24 | machine("lshr", c, 40)) + word
    return word


def uniform() -> float:
    return float_of(machine("sitofp", machine("lshr", random_word(), 11))) * 2.0**-53


def scaled(count: int) -> int:
    """A number below `count`, which is at most SMALL."""
    return machine("fptosi", uniform() * float_of(machine("sitofp", count)))


@compiled
def by_rejection(count: int) -> int:
    shift = machine("leading_zeros", count - 1)
    while shift < 64:
        if (drawn := machine("lshr", random_word(), shift)) < count:
            return drawn
    return 0


@compiled
def random_below(count: int) -> int:
    require(count > 0)
    return scaled(count) if count <= SMALL else by_rejection(count)


@compiled
def mix(items: Value) -> None:
    require(length(items) <= SMALL)
    spend(length(items))
    for i in range(length(items) - 1, 0, -1):
        j, item = scaled(i + 1), load(items, i)
        store(items, i, load(items, j))
        store(items, j, item)


@compiled
def distinct_places(count: int, wanted: int) -> Value:
    """A list of `wanted` different numbers below `count`, in random order."""
    require(0 <= wanted <= count)
    if count > SMALL or count > 8 * wanted:
        places = new(LIST, wanted)
        while length(places) < wanted:
            if find(places, place := random_below(count)) < 0:
                push(places, place)
        return places
    places = new(LIST, count)
    for i in range(count):
        push(places, i)
    for i in range(wanted):
        j, place = i + scaled(count - i), load(places, i)
        store(places, i, load(places, j))
        store(places, j, place)
    while length(places) > wanted:
        take(places, length(places) - 1)
    return places


def _weight(weights: Value, place: int, cumulative: bool) -> float:
    weight = load(weights, place)
    number = real(python(float, weight) if tag(weight) == FOREIGN else weight)
    return number - _weight(weights, place - 1, False) if cumulative and place else number


@compiled
def total_weight(weights: Value, cumulative: bool) -> float:
    total = 0.0
    spend(length(weights))
    for i in range(length(weights)):
        weight = _weight(weights, i, True) if cumulative else _weight(weights, i, False)
        require(weight >= 0)
        total += weight
    require(1e-300 < total < 1e300)
    return total


@compiled
def random_weighted(weights: Value, cumulative: bool, total: float) -> int:
    goal, reached, place = uniform() * total, 0.0, 0
    spend(length(weights))
    for i in range(length(weights) - 1):
        reached += _weight(weights, i, True) if cumulative else _weight(weights, i, False)
        place += reached <= goal
    return place


@compiled
def branch(count: int) -> int:
    """The option, below `count`, that the script gives this draw. A new draw takes the first."""
    drawn = context.drawn
    require(count > 0 and drawn < MOST_DRAWS and not context.reading)
    require(not (drawn and context.deciding))  # A decision's edges have no chances.
    if drawn == context.scripted:
        context.choices[drawn], context.widths[drawn] = 0, count
        context.scripted += 1
    context.drawn, context.ripe = drawn + 1, RIPE if drawn or count > 2 else ONE_COIN
    return context.choices[drawn]


@compiled
def weigh(numerator: int, denominator: int) -> None:
    if not numerator:
        fail(IMPOSSIBLE)
    context.numerator = machine("mul?", context.numerator, numerator)
    context.denominator = machine("mul?", context.denominator, denominator)


@compiled
def are_whole(weights: Value) -> bool:
    for i in range(length(weights)):
        if tag(load(weights, i)) != INT:
            return False
    return True


@compiled
def branch_weighted(weights: Value, first: int, stride: int, used: int) -> int:
    """Which of the ints `weights[first::stride]` is taken. That at `used`, if any, is one less."""
    total, count = -(used >= 0), 0
    spend(length(weights))
    for i in range(first, length(weights), stride):
        require(bits(load(weights, i)) >= 0)
        total = machine("add?", total, bits(load(weights, i)) >> 3)
        count += 1
    require(total > 0)
    if count == 1:
        return 0
    taken = branch(count)
    weigh((bits(load(weights, first + taken * stride)) >> 3) - (taken == used), total)
    return taken


@compiled
def branch_symbol() -> Value:
    """Each symbol that has been told apart, and then one that stands for all the others."""
    named, others = context.named, context.symbols - context.named
    taken = branch(named + (others > 0))
    weigh(others if taken == named else 1, context.symbols)
    context.named = max(named, taken + 1)
    require(context.named < MOST_SYMBOLS)
    return value_of(8 * taken + SYMBOL)


def _rank(card: Value) -> int:
    return hash_of(card) if tag(card) != HEAP or kind(card) == TUPLE else 0


@compiled
def stock(bag: Value, card: Value, count: int) -> None:
    """Add cards to a bag, which holds each distinct card and its count in a canonical order."""
    require(count >= 0)
    spend(length(bag))
    rank, place = _rank(card), 0
    while place < length(bag) and _rank(load(bag, place)) <= rank:
        if identical(load(bag, place), card, 0):
            store(bag, place + 1, (bits(load(bag, place + 1)) >> 3) + count)
            return
        place += 2
    if count:
        put(bag, place, count)
        put(bag, place, card)


@compiled
def total_count(counts: Value) -> int:
    total = 0
    for i in range(length(counts)):
        word = bits(load(counts, i))
        require(word & 7 == INT and word >= 0)
        total = machine("add?", total, word >> 3)
    return total


@compiled
def place_by_counts(counts: Value, number: int) -> int:
    """Which of the counted items the one with this number is."""
    place = 0
    while (number := number - (bits(load(counts, place)) >> 3)) >= 0:
        place += 1
    return place


@compiled
def deck_of(cards: Value, counts: Value, copies: int, as_bag: bool) -> Value:
    """`counts` may be None."""
    total = length(cards) if counts is None else total_count(counts)
    total = machine("mul?", total, copies)
    require(total < 2**59 if as_bag else total <= _LARGEST_DECK)
    made = new(DECK, 2 * length(cards) + 2 if as_bag else total)
    if counts is None and not as_bag:
        for _ in range(copies if total else 0):
            push_all(made, cards)
        return made
    for i in range(length(cards)):
        count = copies if counts is None else copies * (bits(load(counts, i)) >> 3)
        if as_bag:
            stock(made, load(cards, i), count)
        for _ in range(0 if as_bag else count):
            push(made, load(cards, i))
    return made


@compiled
def shuffle_lazily(items: Value) -> None:
    """Make a list a bag, from which `pop` draws."""
    if kind(items) != SHUFFLED:
        require(kind(items) in (LIST, UNORDERED))
        changing(items)
        bag = deck_of(items, None, 1, True)
        header(items).form, header(items).length = SHUFFLED, 0
        push_all(items, bag)


@compiled
def branch_card(bag: Value) -> Value:
    place = 2 * branch_weighted(bag, 1, 2, -1)
    card, left = load(bag, place), (bits(load(bag, place + 1)) >> 3) - 1
    store(bag, place + 1, left)
    if not left:
        take(bag, place + 1)
        take(bag, place)
    return card


@compiled
def combinations(count: int, wanted: int) -> int:
    ways = int(wanted <= count)
    for i in range(min(wanted, count - wanted)):
        ways = machine("mul?", ways, count - i) // (i + 1)
    return ways


@compiled
def branch_option(options: Value, sees: Value, player: int) -> int:
    """A decision, which must be the first draw of its run."""
    require(not context.drawn and 0 <= player <= 1)
    if not context.scripted:
        row = scratch(player, sees, options)
        encode(Values(row + 16), 1, PLAIN)
        post(OFFER, 0)
        encode(row, 2, EQUAL)
        post(POSITION, 0)
        if context.blurred:
            encode(row, 2, PLAIN)
            post(SIGHT, 0)
        context.deciding = 1
    taken, context.ripe = branch(length(options)), RIPE
    return taken


@compiled
def find_position(player_and_sees: Value) -> None:
    """Set `context.position`. One that the search never met gets a number beyond the others."""
    context.position = numbered(context.positions, header(player_and_sees).items, 2, EQUAL)
