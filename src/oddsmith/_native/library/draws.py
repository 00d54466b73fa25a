"""The methods of `rng` and of `random`. When simulating, each mirrors the simulator's own."""

import random
from fractions import Fraction
from typing import NoReturn, SupportsFloat

from oddsmith._host.generators import GLOBAL
from oddsmith._native.layout import (
    ANY,
    DECK,
    DISCARD,
    ITERATOR,
    LABEL,
    LIST,
    ONE_COIN,
    POOL,
    RANGE,
    SET,
    TUPLE,
    UNIFORM,
    UNORDERED,
    Value,
)
from oddsmith._native.library.items import listed, members, sequence
from oddsmith._native.library.numbers import is_whole
from oddsmith._native.library.registry import RNG, changing, reading, replaces
from oddsmith._native.runtime import chance, heap, ordering, sequences, tables
from oddsmith._native.runtime.chance import SMALL
from oddsmith._native.runtime.equality import equal, find, hash_of, is_mapping, occurrences
from oddsmith._native.runtime.heap import length, load, new, push
from oddsmith._native.runtime.intrinsics import (
    as_index,
    context,
    exploring,
    fail,
    header,
    hopeful,
    is_constant,
    is_symmetric,
    kind,
    note,
    part,
    python,
    require,
    solving,
    stop,
    strategy,
    sure_kind,
    typed,
    unsupported,
    virtual,
)
from oddsmith._rules.draws import _REFERENCE, CONTINUOUS
from oddsmith._rules.floats import meant
from oddsmith._rules.weights import whole

_ORDERED_SAMPLE = 2
"""A sample of up to so many items is drawn in order, and in one run."""


def pause() -> None:
    """Before a draw. A search's run makes only one, so that states merge between any two."""
    note("draw")
    if exploring() and context.ripe:
        stop()


def _pause_for_coin(denominator: int) -> None:
    """The same before a draw of two ways, which may share its run with one other such."""
    if context.ripe != ONE_COIN or (context.denominator | denominator) >> 30:
        pause()


def below(count: int) -> int:
    if not exploring():
        pause()
        small = is_constant(count) and 0 < count <= SMALL
        return chance.scaled(count) if small else chance.random_below(count)
    if count == 1:
        return 0
    if is_constant(count) and count == 2:
        _pause_for_coin(2)
    else:
        pause()
    taken = chance.branch(count)
    chance.weigh(1, count)
    return taken


def _inexact(number: float) -> NoReturn:
    """The machine warns of a float that is taken at its binary value."""
    raise ValueError


def _split(ends: tuple[Fraction, Fraction], threshold: SupportsFloat) -> tuple[int, int, Fraction]:
    """For Python to run: the chance of lying below a threshold, and where that cuts an interval."""
    if isinstance(threshold, str):
        raise TypeError
    point = min(max(meant(threshold, _inexact), ends[0]), ends[1])
    share = Fraction(point - ends[0]) / (ends[1] - ends[0])
    if share.denominator >> 60:
        raise OverflowError
    return share.numerator, share.denominator, point


@RNG.offers("random")
def uniform() -> Value:
    """When exploring, this is an interval that each comparison narrows."""
    if not exploring():
        pause()
        return chance.uniform()
    low: Value = 0
    high: Value = 1

    def is_below(threshold: Value) -> bool:
        nonlocal low, high
        note("draw")
        hit, total, point = python(_split, (low, high), threshold)
        if hit == 0 or hit == total:
            return bool(hit)
        _pause_for_coin(total)
        if chance.branch(2) == 0:
            chance.weigh(hit, total)
            high = point
            return True
        chance.weigh(total - hit, total)
        low = point
        return False

    return virtual(UNIFORM, is_below)


def _symbol() -> Value:
    pause()
    return chance.branch_symbol()


@RNG.offers()
def randint(a: Value, b: Value) -> Value:
    low, high = as_index(a), as_index(b)
    if exploring() and is_constant(low) and is_constant(high):
        if is_symmetric(range(low, high + 1)):
            return _symbol()
    return low + below(high - low + 1)


@RNG.offers()
def randrange(start: Value, stop: Value = None, step: Value = 1) -> Value:
    require(stop is not None or as_index(step) == 1)
    numbers = range(start) if stop is None else range(start, stop, step)
    require(count := len(numbers))
    if is_symmetric(numbers):
        return _symbol()
    if exploring() or (as_index(step) == 1 and count <= SMALL):
        return part(numbers, 0) + below(count) * part(numbers, 2)
    pause()
    return part(numbers, 0) + chance.by_rejection(count) * part(numbers, 2)


@RNG.offers()
def getrandbits(k: Value, /) -> int:
    require(0 <= as_index(k) < 60)
    if exploring():
        return below(1 << k)
    pause()
    return chance.by_rejection(1 << k)


def _population(items: Value) -> Value:
    """A range, or a sequence on the heap. A draw cannot tell whether its order is known."""
    if sure_kind(items) == RANGE:
        return items
    if sure_kind(items) < 0 and kind(items) == UNORDERED:
        return items
    require(sequences.is_sequence(kind(items)) or isinstance(items, str | range))
    return sequence(items)


def _size(population: Value) -> int:
    return len(population) if sure_kind(population) == RANGE else length(population)


def _member(population: Value, place: int) -> Value:
    if sure_kind(population) == RANGE:
        return part(population, 0) + place * part(population, 2)
    return load(population, place)


@reading
@RNG.offers()
def choice(seq: Value) -> Value:
    if sure_kind(seq) == POOL or is_symmetric(seq):
        require(len(seq))
        return _symbol()
    population = _population(seq)
    return _member(population, below(_size(population)))


def _whole_weights(cumulative: bool, weights: tuple[float, ...]) -> tuple[int, ...]:
    """For Python to run."""
    if any(isinstance(weight, str) for weight in weights):
        raise TypeError
    offer, inexact = whole(cumulative, *weights)
    if inexact or max(offer) >> 60:
        raise ValueError
    return offer


def weighted(weights: Value, cumulative: bool, count: int) -> Value:
    """A function that draws a place, by weights that are checked now."""
    weights = sequence(weights)
    require(length(weights) == count)
    if not exploring():
        total = chance.total_weight(weights, cumulative)
    elif cumulative or not chance.are_whole(weights):
        weights = python(_whole_weights, cumulative, tuple(weights))

    def place() -> int:
        pause()
        if exploring():
            return chance.branch_weighted(weights, 0, 1, -1)
        return chance.random_weighted(weights, cumulative, total)

    return place


@reading
@RNG.offers()
def choices(
    population: Value, weights: Value = None, *, cum_weights: Value = None, k: Value = 1
) -> Value:
    drawn: Value = []
    if weights is None and cum_weights is None:
        for _ in range(k):
            push(drawn, choice(population))
        return drawn
    require((weights is None or cum_weights is None) and sure_kind(cum_weights) <= RANGE)
    require(as_index(k) > 0 and kind(population) != UNORDERED)
    population = _population(population)
    given = cum_weights if weights is None else weights
    place = weighted(given, weights is None, _size(population))
    if is_constant(k) and k == 1:
        return [_member(population, place())]
    for _ in range(k):
        push(drawn, _member(population, place()))
    return drawn


def card(deck: Value) -> Value:
    if exploring():
        pause()
        return chance.branch_card(deck)
    return heap.take(deck, below(length(deck)))


def add_card(deck: Value, added: Value) -> None:
    if exploring():
        chance.stock(deck, added, 1)
    else:
        push(deck, added)


def cards_like(deck: Value, wanted: Value) -> int:
    if not exploring():
        return occurrences(deck, wanted)
    places = range(0, length(deck), 2)
    return sum(as_index(load(deck, i + 1)) for i in places if equal(load(deck, i), wanted))


@reading
@RNG.offers()
def deck(cards: Value, copies: Value = 1) -> Value:
    if sure_kind(cards) == POOL:
        unsupported("a deck of symbols")
    require(as_index(copies) >= 0)
    if sure_kind(cards) < RANGE and is_mapping(kind(cards)):
        made = chance.deck_of(cards, header(cards).values, copies, exploring())
    else:
        made = chance.deck_of(sequence(cards), None, copies, exploring())
    return typed(made, DECK)


def _combination(population: Value, k: int) -> Value:
    """A sample in no order: each place is drawn as the first of those that are still to come."""
    hand, place, count = listed(()), 0, _size(population)
    for wanted in range(k, 0, -1):
        pause()
        skipped = chance.branch(count - place - wanted + 1)
        ways = chance.combinations(count - place - skipped - 1, wanted - 1)
        chance.weigh(ways, chance.combinations(count - place, wanted))
        push(hand, _member(population, place + skipped))
        place += skipped + 1
    sequences.forget_order(hand)
    return typed(hand, ANY)


def _explored_sample(population: Value, k: int, counts: Value) -> Value:
    short = is_constant(k) and k <= _ORDERED_SAMPLE
    if not short:
        note("order")
        if hopeful() and counts is None:
            return _combination(population, k)
    pause()
    if short and k and counts is not None:
        first = chance.branch_weighted(counts, 0, 1, -1)
        if k == 1:
            return [_member(population, first)]
        second = chance.branch_weighted(counts, 0, 1, first)
        return [_member(population, first), _member(population, second)]
    bag = chance.deck_of(members(population), counts, 1, True)
    if short and k:
        first = chance.branch_card(bag)
        return [first] if k == 1 else [first, chance.branch_card(bag)]
    hand: Value = []
    for _ in range(k):
        push(hand, card(bag))
    return hand


@reading
@RNG.offers()
def sample(population: Value, k: Value, *, counts: Value = None) -> Value:
    if sure_kind(population) == POOL:
        unsupported("a sample of symbols")
    require(is_whole(k) and (counts is None or kind(population) != UNORDERED))
    population, k = _population(population), as_index(k)
    total = _size(population)
    if counts is not None:
        counts = sequence(counts)
        require(length(counts) == total)
        total = chance.total_count(counts)
    require(0 <= k <= total and total > 0)
    if exploring():
        return _explored_sample(population, k, counts)
    pause()
    hand = typed(chance.distinct_places(total, k), LIST)
    for i in range(k):
        place = as_index(load(hand, i))
        place = place if counts is None else chance.place_by_counts(counts, place)
        heap.store(hand, i, _member(population, place))
    return hand


@changing
@RNG.offers()
def shuffle(x: Value) -> None:
    note("order")
    if exploring() and hopeful():
        chance.shuffle_lazily(x)
        return
    if kind(x) == UNORDERED:
        sequences.restore_order(x)
    sequences.changing_list(x)
    if not exploring():
        pause()
        chance.mix(x)
        return
    bag = chance.deck_of(x, None, 1, True)
    tables.clear(x)
    while length(bag):
        push(x, card(bag))


@RNG.offers()
def dice(count: Value, sides: Value = 6) -> Value:
    require(as_index(count) >= 0 and as_index(sides) > 0)
    faces = new(TUPLE, count)
    for _ in range(count):
        ordering.insert_in_order(faces, below(as_index(sides)) + 1)
    return typed(faces, TUPLE)


@RNG.offers()
def given(condition: Value) -> None:
    note("given")
    if solving():
        unsupported("given() in a game with choices")
    if not condition:
        fail(DISCARD)


@reading
@RNG.offers()
def decide(options: Value, *, sees: Value, player: Value = 0) -> Value:
    if is_constant(options) and sure_kind(options) in (LIST, TUPLE, LABEL, RANGE):
        offered = typed(python(tuple, options), TUPLE)
    else:
        offered = tuple(options)
    player = as_index(player)
    if solving():
        pause()
        return load(offered, chance.branch_option(offered, sees, player))
    if strategy() is None:
        unsupported("decide() with no strategy")
    hash_of(sees)
    require(0 <= player <= 1 and length(tables.set_of(SET, offered)) == length(offered))
    before = note("draw")
    chosen = strategy()(player, sees, offered)
    if exploring() and note("draw") > before + 1:
        unsupported("a strategy that draws")
    require((place := find(offered, chosen)) >= 0)
    return load(offered, place)


def clock() -> Value:
    """The iterator of a loop whose passes the solver counts."""

    def more() -> bool:
        leaving, context.leaving = context.leaving, 0
        return not leaving

    return virtual(ITERATOR, more, bool, bool, False)


@replaces(GLOBAL)
def _seed(a: Value = None) -> None:
    """`random.seed`, which a play's draws ignore."""
    require(a is None or is_whole(a))


@replaces(random.Random)
def _generator() -> Value:
    return RNG


for _name in (*CONTINUOUS, "binomialvariate"):
    # `gauss` keeps a second number for the next call, and has the distribution of this one.
    if _method := getattr(type(_REFERENCE), _name.replace("gauss", "normalvariate"), None):
        RNG.borrow(_name, _method)
