import random
from collections import Counter
from collections.abc import Iterable
from fractions import Fraction

import known_games
import pytest
from agreement import agrees, refused, states

from oddsmith import GameError, odds, symbols

DAYS = symbols(365)


def test_a_pool_is_a_sequence_outside_the_engine():
    assert list(DAYS)[-1] == DAYS[364] == 365
    assert known_games.birthday(random.Random(1), people=366)


@pytest.mark.parametrize("bad", [-1, 2.5, True, ["a", "a"], [[1]], [None]])
def test_bad_pools(bad):
    with pytest.raises(GameError):
        symbols(bad)


def test_the_size_of_a_pool_costs_nothing():
    def game(rng, size):
        pool = symbols(size)
        deck, seen = rng.deck(pool, copies=2), set()
        for _ in range(5):
            seen |= {rng.choice(pool), deck.draw()}
        return len(seen)

    small, large = (odds(game, {"size": size})._report for size in (11, 10**12))
    assert (small.states, small.branches) == (large.states, large.branches)


def test_counts_by_symbol_are_merged():
    def triple(rng):
        counts = Counter()
        for _ in range(88):
            counts[rng.choice(DAYS)] += 1
            if max(counts.values()) == 3:
                return True
        return False

    # Diaconis and Mosteller (1989): 88 people make a shared birthday of three likelier than not.
    assert round(odds(triple, max_states=2_500).mean(), 4) == Fraction("0.5111")


def nested(rng):
    pool = symbols("abc")
    log, owners = {}, set()
    for turn in range(3):
        card = rng.choice(pool)
        log.setdefault(card, []).append(turn)
        owners.add(frozenset({card, rng.choice(pool)}))
    return tuple(map(tuple, log.values())), len(owners)


def two_pools(rng):
    ranks, suits, cards = symbols(3), symbols("xy"), set()
    for _ in range(3):
        rank, suit = rng.choice(ranks), rng.choice(suits)
        cards |= {(rank, suit), rank, suit}
    return len(cards)


def joker(rng):
    deck, last, repeats = rng.deck(symbols(2), copies=2), None, 0
    deck.add("joker")
    while deck:
        card = deck.draw()
        repeats += card == last and card != "joker"
        last = card
    return repeats


def any_member(rng):
    pool, seen, hits = symbols(3), set(), 0
    for _ in range(3):
        seen.add(rng.choice(pool))
        hits += rng.choice(list(seen)) == rng.choice(pool)
    while seen:
        seen.pop()
        hits += rng.randrange(2)
    return hits


def new_pool_each_round(rng):
    pairs = 0
    for _ in range(3):
        first, second = rng.choices(symbols(3), [2, 2, 2], k=2)
        pairs += first == second
    return pairs


def printing(rng):
    card = rng.choice(symbols(["cat", "dog"]))
    text = f"drew {card}"
    print(text, [card], card)
    return 1


@pytest.mark.parametrize(
    "game", [nested, two_pools, joker, any_member, new_pool_each_round, printing]
)
def test_equals_brute_force(game):
    agrees(game)


def test_prints_are_silenced(capsys):
    odds(printing)
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    "use",
    [
        lambda rng, pool, a, b: a < b,
        lambda rng, pool, a, b: sorted([a, b]) == [a, b],
        lambda rng, pool, a, b: a + 1,
        lambda rng, pool, a, b: 2 * a,
        lambda rng, pool, a, b: [0, 1, 2, 3][a],
        lambda rng, pool, a, b: a == "cat",
        lambda rng, pool, a, b: a in ["cat"],
        lambda rng, pool, a, b: a.upper(),
        lambda rng, pool, a, b: len(str(a)),
        lambda rng, pool, a, b: f"{a}",
        lambda rng, pool, a, b: a == pool[0],
        lambda rng, pool, a, b: len(list(pool)),
        lambda rng, pool, a, b: rng.choices(pool, [1, 2, 3]) == [a],
        lambda rng, pool, a, b: a,
        lambda rng, pool, a, b: (1, frozenset({a})),
        lambda rng, pool, a, b: rng.decide([0, 1], sees=(a,)),
        lambda rng, pool, a, b: rng.decide([a, b], sees=0) == a,
        lambda rng, pool, a, b: next(iter({a, b})) == a,
        lambda rng, pool, a, b: {a, b}.pop() == a,
        lambda rng, pool, a, b: hash(a) % 2,
    ],
)
def test_whatever_tells_symbols_apart_is_refused(use):
    def game(rng):
        pool = symbols(["cat", "dog", "owl"])
        return use(rng, pool, rng.choice(pool), rng.choice(pool))

    refused(GameError, game, " apart", "test_symbols.py line")


def test_the_order_of_a_set_kept_between_passes():
    def game(rng):
        seen = set()
        for _ in range(3):
            seen.add(last := rng.choice(DAYS))
        return next(iter(seen)) == last

    refused(GameError, game, "order in which a set")


@pytest.mark.parametrize("holder", [list, set])
def test_a_pool_made_inside_a_loop(holder):
    def game(rng):
        seen = holder()
        for _ in range(3):
            day = rng.choice(symbols(365))
            if day in seen:
                return True
            seen = holder([*seen, day])
        return False

    refused(GameError, game, "two different pools", "test_symbols.py line")


def test_returning_a_symbol_names_the_return():
    def game(rng):
        for _ in range(2):
            day = rng.choice(DAYS)
        return day

    refused(GameError, game, "returned a symbol", at="return day")


def test_interchangeable_values_are_found_without_symbols():
    def game(rng):
        birthdays = [rng.randint(1, 365) for _ in range(23)]
        return len(set(birthdays)) < len(birthdays)

    found = odds(game, max_states=10_000)
    assert round(found.mean(), 10) == Fraction("0.5072972343")
    assert "The values 1 to 365 were found to be interchangeable" in found._report.notes[0]


def test_the_line_that_prevents_merging_is_named():
    def game(rng):
        seen = set()
        for _ in range(3):
            seen.add(roll := rng.randint(1, 4))
        return len(seen) + (roll in {4})

    (note,) = (note for note in agrees(game)._report.notes if "stay labelled" in note)
    assert f"line {game.__code__.co_firstlineno + 4}" in note


@pytest.mark.parametrize(
    "use",
    [
        *(
            lambda x: x > 2,
            lambda x: x in {2},
            lambda x: "abcd"[x],
            lambda x: x,
            lambda x: x == 2.0,
        ),
        *(lambda x: (x, x) in {(1, 1)}, lambda x: {1: 5}.get(x), lambda x: type(x) is int, bool),
        *(lambda x: len(range(x)), lambda x: bytes([x]), lambda x: Fraction(x), lambda x: x is ONE),
        *(lambda x: isinstance(x, Iterable), lambda x: hasattr(x, "__len__")),
    ],
)
def test_near_misses_stay_labelled(use):
    def game(rng):
        for _ in range(2):
            roll = rng.randrange(4)
        return use(roll)

    agrees(game)


ONE = 1


def test_a_type_error_that_the_rules_catch():
    def game(rng):
        letters = [rng.choice("abc") for _ in range(2)]
        try:
            return "".join(letters)
        except TypeError:
            return "never"

    agrees(game)


def test_a_value_outside_the_population_is_no_obstacle():
    def game(rng):
        last, repeats = 0, 0
        for _ in range(50):
            roll = rng.randint(1, 1000)
            repeats += roll == last
            last = roll
        return repeats

    found = odds(game)
    assert (found.mean(), states(found)) == (Fraction(49, 1000), 2)


class Log:
    def info(self, text):
        self.last = text


def caught_text(rng):
    try:
        raise ValueError(f"rolled {rng.randint(1, 3)}")
    except ValueError as error:
        return str(error)


def kept_text(rng):
    log = Log()
    log.info(f"rolled {rng.randint(1, 3)}")
    return log.last


@pytest.mark.parametrize("game", [caught_text, kept_text])
def test_text_that_only_looks_as_if_it_were_for_show(game):
    agrees(game)
