"""Corners of Python and NumPy in which a model of an operation could differ from the real one."""

import bisect
import contextlib
import copy
import decimal
import heapq
import io
import itertools
import random
from collections import Counter, deque, namedtuple
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest
from oracle import brute_force
from thresholds import lowered

from oddsmith import GameError, odds

GAMES = []
Roll = namedtuple("Roll", "a b c")


def game(function):
    GAMES.append(function)
    return function


@game
def a_deque_that_changes_under_its_loop(rng):
    queue, total = deque([1, 2, 3]), 0
    try:
        for item in queue:
            if rng.randrange(2):
                queue.append(item)
            total += item
    except RuntimeError:
        return -total
    return total


@game
def closing_passes_through_yield_from(rng):
    def rolls():
        for _ in range(3):
            yield rng.randrange(2)

    def relay(source):
        yield from source

    outer = relay(inner := rolls())
    first = next(outer)
    outer.close()
    return first, next(inner, None)


@game
def two_lookups_of_a_method_are_two_objects(rng):
    first, second, total = "ab".upper, "ab".upper, 0
    for _ in range(2):
        total += rng.randrange(2)
    return first is second, total


@game
def text_that_cannot_be_made_raises(rng):
    try:
        print("%d" % rng.choice([1.0, float("inf")]))  # noqa: UP031
    except OverflowError:
        return True
    return False


@game
def a_uniform_number_in_a_tuple_or_a_ufunc(rng):
    return (rng.random(), 1) < (0.25, 0), bool(np.less(rng.random(), 0.5))


@dataclass(frozen=True)
class Die:
    face: int


class Face:
    def __init__(self, made):
        self.number = made

    def __str__(self):
        return f"face {self.number}"

    def __repr__(self):
        return f"Face({self.number})"

    def __add__(self, other):
        return "left"

    def __radd__(self, other):
        return "right"


class Blank(Face):
    pass


FACES = [Face(number) for number in range(4)]
MIXED = [Face(1), Blank(0)]


@game
def compiled_methods_of_tuples(rng):
    rolls = rng.choices(range(2), k=3)
    return Roll(*rolls).count(1), (*rolls, 1).index(1, 1), tuple(rolls).__eq__((1, 1, 1))


@game
def a_list_is_empty_while_it_is_sorted(rng):
    dice = [rng.randint(1, 3) for _ in range(3)]
    dice.sort(key=dice.count)
    return tuple(dice)


@game
def keywords_with_any_name(rng):
    table = dict(run=rng.randint(1, 2), other=3)  # noqa: C408
    table.update(table=2)
    return *table.items(), "{run}{template}".format(**table, template=1), Face(made=2).number


@game
def records_of_one_class_of_values(rng):
    hand = []
    for _ in range(3):
        if (face := rng.randint(1, 4)) > 0:
            hand.append(Die(face))
    return hand[0] in hand[1:]


@game
def text_of_a_class_of_objects(rng):
    face = rng.choice(FACES)
    return face.number >= 0 and str(face).startswith("face")


@game
def operands_of_mixed_classes(rng):
    return rng.choice(MIXED) + FACES[0]


class Countdown:
    started = 0

    def __iter__(self):
        self.started, self.left = self.started + 1, 2
        return self

    def __next__(self):
        if not self.left:
            raise StopIteration
        self.left -= 1
        return self.left


@game
def an_iterator_is_started_once(rng):
    countdown = Countdown()
    return sum(rng.randint(0, left) for left in countdown), countdown.started


@game
def lists_within_compiled_iterators(rng):
    cycle, total = itertools.cycle([3, 1, 4, 1, 5, 9, 2, 6, 5]), 0
    for _ in range(9):
        next(cycle)
    for _ in range(3):
        if rng.random() < 0.5:
            total += next(cycle)
    return total


@game
def a_search_uses_up_an_iterator(rng):
    hand, numbers = [], iter([1, 2, 3])
    for _ in range(3):
        hand.append(rng.randint(1, 3) + 0)
    return sum(card in numbers for card in hand)


def first(members):
    for member in members:
        return member


def colliding(rng):
    hand = []
    for _ in range(3):
        hand.append(rng.choice([0, 8, 16]) + 0)
    return frozenset(hand)


@game
def the_order_of_a_frozenset(rng):
    return first(colliding(rng))


class Lenient(list):
    def __eq__(self, other):
        return True

    __hash__ = None


@game
def a_subclass_keeps_the_inequality_of_a_list(rng):
    return Lenient([rng.randint(1, 2)]) != Lenient([1])


@game
def a_uniform_number_beside_a_tally(rng):
    red, left, total = 1, 4, 0
    for balls in range(2, 5):
        red += rng.random() * balls < red
        total += int(rng.random() * left)
        left -= 1
    return red, total


@game
def a_uniform_number_beside_a_number_on_a_tape(rng):
    place, steps = 5, 0
    while steps < 7:
        place += 1 if rng.random() * 20 < place else -1
        steps += 1
    return place


@game
def a_deep_copy_of_objects_within_keys(rng):
    face = Face(rng.randint(1, 2))
    table, twin = copy.deepcopy(({(face,): 1}, face))
    return (twin,) in table


@game
def the_fields_of_an_exception(rng):
    try:
        raise OSError(2, "missing", "pack")
    except OSError as error:
        return sum(rng.randint(1, 2) for _ in range(2)), error.errno, error.filename


class Interval(NamedTuple):
    low: int
    high: int

    def __contains__(self, number):
        return self.low <= number <= self.high

    def __gt__(self, other):
        return self.high > other.high


INTERVALS = [Interval(1, 9), Interval(2, 8), Interval(3, 7)]


@game
def special_methods_of_a_named_tuple(rng):
    return 2 in Interval(rng.randint(1, 3), 4), max(rng.choices(INTERVALS, k=3)).low


class Numbering(dict):
    def __missing__(self, key):
        return self.setdefault(key, len(self))


@game
def a_lookup_that_changes_its_table(rng):
    hand, numbers = [], Numbering()
    for _ in range(3):
        hand.append(rng.randint(1, 3) + 0)
    return sum(card * numbers[card] for card in hand)


def raise_by(face, step):
    face.number += step


def promote(face):
    return raise_by(face, 10)


@game
def a_card_that_is_changed_and_put_back(rng):
    deck = [Face(number) for number in range(4)]
    rng.shuffle(deck)
    deck[0].number += 10
    high = sum(face.number >= 10 for face in deck)
    deck[0].number -= 10
    return high


@game
def a_card_that_helpers_change_and_put_back(rng):
    deck = [Face(number) for number in range(4)]
    rng.shuffle(deck)
    promote(deck[0])
    high = sum(face.number >= 10 for face in deck)
    raise_by(deck[0], -10)
    return high


def raise_all(deck, step):
    for face in deck:
        face.number += step


@game
def cards_that_a_loop_changes_and_puts_back(rng):
    deck = [Face(number) for number in range(5)]
    face = rng.choice(deck)
    before = face.number > 2
    raise_all(deck, 1)
    after = face.number > 2
    raise_all(deck, -1)
    return before, after


SCRATCH, BONUS = [0, 0, 0], 0


@game
def a_global_list_that_is_put_back(rng):
    SCRATCH[0] = rng.randint(1, 2)
    drawn = rng.choice(SCRATCH) + 0
    SCRATCH[0] = 0
    return drawn


def add_to_scratch(amount):
    SCRATCH[0] += amount


@game
def a_global_list_that_a_helper_changes_and_puts_back(rng):
    place, amount = rng.randrange(3), 1 if rng.random() < 0.5 else 0
    add_to_scratch(amount)
    found = SCRATCH[place]
    add_to_scratch(-amount)
    return found


@game
def a_global_list_that_a_library_changes_and_puts_back(rng):
    place, amount = rng.randrange(3), -1 if rng.random() < 0.5 else 0
    heapq.heappush(SCRATCH, amount)
    found = SCRATCH[place]
    heapq.heappop(SCRATCH)
    return found


VAST = [0] * 100_000


def set_first(items, value):
    items[0] = value


@game
def a_vast_global_list_that_is_put_back(rng):
    place = rng.randrange(3)
    set_first(VAST, 1 if rng.random() < 0.5 else 0)
    found = VAST[place]
    set_first(VAST, 0)
    return found


@game
def a_global_zero_that_is_false_for_a_while(rng):
    place = rng.randrange(3)
    set_first(SCRATCH, False if rng.random() < 0.5 else 0)
    found = str(SCRATCH[place])
    set_first(SCRATCH, 0)
    return found


def mark(card, high):
    card["high"] = high


@game
def a_dict_card_that_a_helper_changes_and_puts_back(rng):
    deck = [{"number": number, "high": False} for number in range(4)]
    rng.shuffle(deck)
    mark(deck[0], True)
    high = sum(card["high"] for card in deck)
    mark(deck[0], False)
    return high, deck[1] is deck[2], deck[1] == deck[2]


def convert(card, kind):
    card["number"] = kind(card["number"])


@game
def a_card_whose_number_is_a_bool_for_a_while(rng):
    deck = [{"number": number % 2} for number in range(5)]
    rng.shuffle(deck)
    convert(deck[0], bool)
    bools = sum(card["number"] is True or card["number"] is False for card in deck)
    convert(deck[0], int)
    return bools


def with_bonus(rng):
    return rng.randint(1, 2) + BONUS


@game
def a_global_number_that_is_put_back(rng):
    global BONUS
    total = 0
    for turn in range(6):
        BONUS = turn
        total += with_bonus(rng)
        BONUS = 0
    return total


@game
def a_nan_that_the_play_makes(rng):
    missing, hand = float("nan"), []
    for _ in range(2):
        hand.append(missing if rng.random() < 0.5 else float("nan"))
    return hand.count(missing)


@game
def a_librarys_context_is_left(rng):
    third = decimal.Decimal(1) / 3
    with decimal.localcontext(prec=2), contextlib.redirect_stdout(io.StringIO()) as text:
        for _ in range(3):
            print(rng.randint(1, 2))
    return str(third), text.getvalue()


@pytest.mark.parametrize("sizes", [contextlib.nullcontext, lowered])
@pytest.mark.parametrize("rules", GAMES)
def test_equals_brute_force(rules, sizes):
    with sizes():
        assert dict(odds(rules, verify=False)) == brute_force(rules)


def changed_in_a_loop(array):
    total = 0
    for place, item in enumerate(array):
        total += item
        array[(place + 1) % 3] = 0
    return total


def sorted_mask(array):
    mask = array > 0
    mask.sort()
    return array[mask].sum()


@pytest.mark.parametrize(
    ("items", "read"),
    [
        ([0, 1], changed_in_a_loop),
        ([0, 1], sorted_mask),
        (["H", "T"], lambda array: ((array == "H") + (array == "H")).sum()),
        (["H", "T"], lambda array: sum((array == "H").tolist())),
        ([None, 1], lambda array: array.tolist().count(None)),
    ],
)
def test_arrays_of_draws(items, read):
    rows = itertools.product(np.array(items), repeat=3)
    counts = Counter(read(np.array(row)) for row in rows)
    found = odds(lambda rng: read(np.random.choice(items, 3)), verify=False)
    assert dict(found) == {result: Fraction(count, 8) for result, count in counts.items()}


@pytest.mark.parametrize("bound", [2**62, 2.0**62, Fraction(2**63 - 1, 2)])
def test_a_range_beyond_a_machine_word(bound):
    assert odds(lambda rng: rng.randrange(2**64) < bound)[True] == Fraction(1, 4)


def by_a_heap(number):
    events = [(0.5, "b"), (0.2, "a")]
    heapq.heapify(events)
    heapq.heappush(events, (number, "c"))
    first = heapq.heappushpop(events, (0.5, "d"))
    return first[1] + "".join(heapq.heappop(events)[1] for _ in range(3))


def by_insertion(number):
    times = [0.2, 0.5]
    bisect.insort(times, number)
    return times.index(0.2), times.index(0.5)


@pytest.mark.parametrize(
    "search",
    [
        lambda number: bisect.bisect([0.2, 0.5], number),
        lambda number: bisect.bisect_left([0.2, 0.5, 0.7], number, 0, 2),
        lambda number: np.searchsorted([0.2, 0.5], number),
        lambda number: np.digitize(number, [0.2, 0.5]),
        lambda number: np.array([0.2, 0.5]).searchsorted(number, side="right"),
        lambda number: sorted([0.5, number, 0.2], reverse=True).index(0.2),
        lambda number: max(number, 0.2) < 0.5,
        lambda number: sorted([(0.5, "a"), (number, "b"), (0.2, "c")])[1][1],
        lambda number: max([(0.2, "a"), (number, "b")])[1],
        lambda number: min("abc", key={"a": 0.5, "b": number, "c": 0.2}.get),
        lambda number: max([("a", 0.5), ("b", number)], key=lambda pair: pair[1])[0],
        lambda number: sorted([("a", 0.5), ("b", number)], key=lambda p: p[1], reverse=True)[0][0],
        lambda number: heapq.nlargest(2, [(0.5, "a"), (number, "b"), (0.2, "c")])[1][1],
        by_a_heap,
        by_insertion,
    ],
)
def test_built_ins_that_only_compare_a_uniform_number(search):
    def rules(rng):
        return search(rng.random())

    assert dict(odds(rules, verify=False)) == brute_force(rules, cuts=(0.2, 0.5))


def test_a_tally_of_sums_of_wide_draws_stays_a_tally():
    def rules(rng):
        total = 0
        for _ in range(3):
            total += rng.randint(1, 50) + rng.randint(1, 50)
        return total

    assert odds(rules, verify=False, max_states=200).mean() == 153


def test_an_urn_that_holds_its_own_draws_merges():
    def rules(rng):
        urn = ["red", "blue"]
        for _ in range(20):
            urn.append(rng.choice(urn))
        return urn.count("red")

    found = odds(rules, verify=False, max_states=1_000)
    assert dict(found) == dict.fromkeys(range(1, 22), Fraction(1, 21))


PACK = [1, 2, 3]


def test_a_shuffle_of_the_users_own_may_carry_over_between_plays():
    def shuffle(cards):
        place = random.randrange(3)
        cards[0], cards[place] = cards[place], cards[0]

    def rules():
        shuffle(PACK)
        return PACK[1]

    with pytest.raises(GameError, match="outlives a play"):
        odds(rules, verify=False)


def test_a_long_array_of_uniform_numbers_is_compared_one_at_a_time():
    found = odds(lambda rng: (np.random.random(30) < 0.3).sum(), verify=False)
    assert (found.mean(), found[0]) == (9, Fraction(7, 10) ** 30)
