import array
import enum
import functools
import queue
from collections import Counter, OrderedDict, UserList, defaultdict, deque, namedtuple
from dataclasses import dataclass, field
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from agreement import agrees, refused, states
from hypothesis import given
from hypothesis import strategies as st

from oddsmith import GameError, odds, solve

Score = namedtuple("Score", "points")


class Side(enum.IntEnum):
    HEADS = 0
    TAILS = 1


@dataclass
class Purse:
    coins: list = field(default_factory=lambda: [0])


@dataclass(frozen=True, slots=True)
class Card:
    rank: int


class Plain:
    def __init__(self):
        self.at = 0
        self.me = self


class Slotted:
    __slots__ = ("at", "unset")

    def __init__(self):
        self.at = 0


class Hand(list):
    pass


def item(key):
    def put(holder, value):
        holder[key] = value
        return holder

    return (lambda holder: holder[key]), put


def attribute(holder, value):
    holder.at = value
    return holder


HOLDERS = {
    "list": (lambda: [0], *item(0)),
    "list subclass": (lambda: Hand([0]), *item(0)),
    "tuple": (lambda: (0,), lambda h: h[0], lambda h, v: (v,)),
    "named tuple": (lambda: Score(0), lambda h: h.points, lambda h, v: h._replace(points=v)),
    "dict": (lambda: {"a": 0}, *item("a")),
    "set": (lambda: {0}, max, lambda h, v: {v}),
    "frozenset": (lambda: frozenset({0}), max, lambda h, v: frozenset({v})),
    "deque": (lambda: deque([0], maxlen=1), lambda h: h[0], lambda h, v: h.append(v) or h),
    "Counter": (Counter, *item("a")),
    "defaultdict": (lambda: defaultdict(lambda: 0), *item("a")),
    "OrderedDict": (lambda: OrderedDict(a=0), *item("a")),
    "enum": (lambda: Side.HEADS, lambda h: h.value, lambda h, v: Side(v)),
    "string": (lambda: "", len, lambda h, v: "x" * v),
    "fraction": (Fraction, lambda h: h.numerator, lambda h, v: Fraction(v, 7)),
    "dataclass": (Purse, lambda h: h.coins[0], lambda h, v: Purse([v])),
    "frozen dataclass": (lambda: Card(0), lambda h: h.rank, lambda h, v: Card(v)),
    "object": (Plain, lambda h: h.me.at, attribute),
    "slots": (Slotted, lambda h: h.at, attribute),
    "namespace": (lambda: SimpleNamespace(at=0), lambda h: h.at, attribute),
    "array": (lambda: np.zeros(4, int).reshape(2, 2), *item((1, 0))),
}


@pytest.mark.parametrize("name", HOLDERS)
def test_state_is_merged_whatever_holds_it(name):
    make, get, put = HOLDERS[name]

    def game(rng):
        holder = make()
        for _ in range(60):
            holder = put(holder, (get(holder) + (rng.random() < 0.25)) % 2)
        return get(holder)

    found = odds(game)
    assert found[0] == (1 + Fraction(1, 2**60)) / 2
    assert states(found) <= 3


def two_names(rng):
    mine = [0]
    yours = mine if rng.randrange(2) else [0]
    for _ in range(3):
        mine[0] += rng.randrange(2)
    return yours[0]


def array_view(rng):
    board = np.zeros((2, 2), int)
    row = board[1]
    for _ in range(3):
        board[1, rng.randrange(2)] += 1
    return int(row[0])


def bound_method(rng):
    hand = [0]
    take = hand.append
    for _ in range(3):
        take(rng.randrange(2))
    return tuple(hand)


def equal_but_different(rng):
    value = rng.choice([1, True, 1.0, Fraction(1), 0.0, -0.0, (1,), (True,)])
    for _ in range(2):
        rng.randrange(2)
    return repr(value)


def equal_members(rng):
    members = set()
    for _ in range(2):
        members.add(rng.choice([1, True]))
    return repr(max(members))


def set_order(rng):
    members = set()
    for _ in range(4):
        rng.choice([members.add, members.discard])(rng.choice([0, 8, 16]))
    return tuple(members)


def dict_order(rng):
    seen = {}
    for _ in range(3):
        seen[rng.choice("ab")] = 1
    return tuple(seen)


NOBODY = object()


def sentinel(rng):
    winner = NOBODY
    for _ in range(2):
        if rng.randrange(2):
            winner = object()
    return winner is NOBODY


@pytest.mark.parametrize(
    "game",
    [
        *(two_names, array_view, bound_method, equal_but_different, equal_members, set_order),
        *(dict_order, sentinel),
    ],
)
def test_only_what_is_equal_is_merged(game):
    agrees(game)


def test_arguments_are_never_changed():
    def game(rng, hand, same):
        for _ in range(2):
            hand.coins.append(rng.randrange(2))
        return sum(same)

    purse = Purse([5])
    assert agrees(game, hand=purse, same=purse.coins).mean() == 6
    assert purse == Purse([5])


def test_a_method_plays_on_a_copy_of_its_object():
    class Walker(Plain):
        def play(self, rng):
            for _ in range(3):
                self.at += rng.randrange(2)
            return self.at

    walker = Walker()
    assert odds(walker.play).mean() == Fraction(3, 2)
    assert walker.at == 0


def test_sets_of_values_merge_while_their_order_is_unseen():
    def game(rng):
        seen, draws = set(), 0
        while len(seen) < 6:
            seen.add(8 * rng.randint(1, 6))
            draws += 1
        return draws

    found = odds(game)
    assert found.mean() == Fraction(147, 10)
    assert states(found) == 2**6


@given(st.lists(st.tuples(st.sampled_from(["add", "add", "discard", "pop"]), st.integers(0, 99))))
def test_a_rebuilt_set_behaves_as_the_original_does(history):
    def game(rng):
        members = set()
        for steps in (history, history[::-1]):
            for action, value in steps:
                if action != "pop":
                    getattr(members, action)(value)
                elif members:
                    members.pop()
            members.add(8 * rng.randrange(2))
        return tuple(members)

    agrees(game)


def test_tuples_keep_their_identity_where_is_can_see_it():
    def game(rng):
        first, second = Score(rng.randrange(1)), Score(rng.randrange(1))
        current = first
        for _ in range(3):
            if rng.randrange(2):
                current = second if current is first else first
        return current is first

    agrees(game)


def test_a_named_tuple_defined_in_play():
    def game(rng):
        score = namedtuple("Inner", "points")(0)
        for _ in range(3):
            score = score._replace(points=score.points + rng.randrange(2))
        return score.points

    agrees(game)


def test_a_librarys_container_is_not_changed():
    def game(rng, cells):
        for _ in range(3):
            cells[0] += rng.randrange(2)
        return cells[0]

    agrees(game, cells=UserList([0]))
    cells = array.array("i", [0])
    refused(GameError, game, "cells", params={"cells": cells})
    assert cells[0] == 0


class Settings:
    @functools.cached_property
    def sides(self):
        return 6


SETTINGS = Settings()


def test_a_cached_property_is_no_change():
    def game(rng):
        Plain().at = 1
        return rng.randint(1, SETTINGS.sides)

    assert odds(game).mean() == Fraction(7, 2)


def test_printing_keeps_its_side_effects():
    class Tidy(list):
        def __str__(self):
            self.sort()
            return ""

    def game(rng):
        hand = Tidy(rng.randrange(3) for _ in range(2))
        print(hand)
        return hand[0]

    agrees(game)


@pytest.mark.parametrize("view", [Purse, lambda n: Hand([n]).__iter__(), lambda n: (1, Slotted())])
def test_solve_does_not_peek_through_an_object_in_sees(view):
    def game(rng):
        hidden = rng.randrange(20)
        return rng.decide([False, True], sees=view(0)) == (hidden > 9)

    with pytest.raises(GameError, match="sees and the options must"):
        solve(game)


class Ranked(namedtuple("Ranked", "rank suit")):
    __hash__ = tuple.__hash__

    def __eq__(self, other):
        return self.rank == other.rank


def counts_by_equality(rng):
    hand = []
    for _ in range(2):
        hand.append(Ranked(rng.randrange(2), rng.choice("ab")))
    return hand.count(Ranked(0, "a"))


def get_with_an_effect(rng):
    rolls = [rng.randrange(2) for _ in range(2)]
    prizes = queue.Queue()
    prizes.put(1)
    prizes.put(5)
    return sum(roll * prizes.get() for roll in rolls)


def backwards_through_equal_values(rng):
    scores, total = OrderedDict(a=1, b=1, c=1), 0
    for score in reversed(scores.values()):
        scores["a"] += rng.randrange(2)
        total = total * 5 + score
    return total


@pytest.mark.parametrize(
    "game", [counts_by_equality, get_with_an_effect, backwards_through_equal_values]
)
def test_order_and_equality_that_are_easily_overlooked(game):
    agrees(game)
