"""Games that draw now and look later. A bound on the states of each shows that it was merged.

The near misses come last. They are small enough for the oracle, so the thresholds are lowered.
"""

import heapq
import random
import runpy
import statistics
from collections import Counter, namedtuple
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import groupby, product
from math import comb, factorial, perm

import numpy as np
import pytest
from agreement import agrees, refused
from thresholds import lowered

from oddsmith import GameError, odds, solve

generator = np.random.default_rng()


def merged(game, states, verb=odds):
    """Branches are bounded too, since a game that is run whole has no states at all."""
    found = verb(game, max_states=10_000, max_branches=10_000)
    assert found._report.states <= states
    assert found._report.branches <= 10 * states
    return found


def binomial(n, p):
    return {k: comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n + 1)}


def hypergeometric(marked, among, drawn):
    return {
        k: Fraction(comb(marked, k) * comb(among - marked, drawn - k), comb(among, drawn))
        for k in range(min(marked, drawn) + 1)
    }


def mean_of_highest(keep, count, sides):
    """Each threshold adds one for each kept die that reaches it."""
    return sum(
        min(keep, reaching) * chance
        for faces in range(1, sides + 1)
        for reaching, chance in binomial(count, Fraction(faces, sides)).items()
    )


def roll(count, sides=6):
    return [random.randint(1, sides) for _ in range(count)]


def test_an_item_that_works_on_its_own_draws_is_one_draw():
    def game():
        tosses, run = [random.random() < 0.5 for _ in range(30)], 0
        for heads in tosses:
            run = run + 1 if heads else 0
            if run == 2:
                return True
        return False

    # The 32nd Fibonacci number counts the rows with no two heads together.
    assert merged(game, 70)[False] == Fraction(2_178_309, 2**30)


def test_a_row_of_uniform_numbers_is_compared_one_at_a_time():
    found = merged(lambda: (generator.random(30) < 0.3).sum(), 35)
    assert dict(found) == binomial(30, Fraction(3, 10))


def test_cards_popped_at_random_are_as_coarse_as_they_are_read():
    def game():
        pack = [rank + suit for rank in "A23456789TJQK" for suit in "cdhs"]
        return sum([pack.pop(random.randrange(len(pack)))[1] == "c" for _ in range(9)])

    assert dict(merged(game, 60)) == hypergeometric(13, 52, 9)


def test_a_draw_is_split_only_as_far_as_it_is_read():
    def game():
        return sum(ticket % 4 == 0 for ticket in roll(12, 1_000))

    assert merged(game, 50) == binomial(12, Fraction(1, 4))


def test_wide_draws_are_compared_without_listing_their_pairs():
    def game():
        return random.randrange(50_000) > random.randrange(50_000)

    assert merged(game, 10).mean() == Fraction(comb(50_000, 2), 50_000**2)


def test_a_remainder_of_wide_draws_needs_only_their_remainders():
    def game():
        return random.randrange(70_000) * random.randrange(70_000) % 7 == 0

    assert merged(game, 10).mean() == 1 - Fraction(6, 7) ** 2


def test_a_scaled_uniform_number_is_a_draw_like_any_other():
    def game():
        return max([int(random.random() * 8) + 1 for _ in range(15)])

    assert merged(game, 20).mean() == mean_of_highest(1, 15, 8)


def test_a_list_is_counted():
    def game():
        return roll(25, 12).count(12)

    assert merged(game, 100) == binomial(25, Fraction(1, 12))


def test_a_list_is_searched_twice():
    def game():
        dice = roll(20, 8)
        return 1 in dice and 8 in dice

    assert merged(game, 600).mean() == 1 - 2 * Fraction(7, 8) ** 20 + Fraction(6, 8) ** 20


def test_a_long_list_that_outlives_a_pass_is_counted_in_one_step():
    def game():
        dice = roll(36)
        return dice.count(1) * dice.count(6)

    assert merged(game, 100).mean() == Fraction(36 * 35, 36)


def test_rerolled_dice_are_independent_draws_too():
    def game(rng, lowest=3):
        dice = [rng.randint(1, 6) for _ in range(30)]
        dice = [rng.randint(1, 6) if die < lowest else die for die in dice]
        return dice.count(6)

    assert merged(game, 130) == binomial(30, Fraction(1, 6) + Fraction(2, 36))


def test_a_set_discards_a_whole_class_at_once():
    def game():
        balls, card = random.sample(range(60), 60), {4, 11, 52}
        for called, ball in enumerate(balls, 1):
            card.discard(ball)
            if not card:
                return called

    assert merged(game, 500).mean() == Fraction(3 * 61, 4)


def test_a_list_that_is_indexed_at_random_loses_its_order():
    def coupons():
        owned, boxes = [False] * 40, 0
        while not all(owned):
            owned[random.randrange(40)] = True
            boxes += 1
        return boxes

    def drift():
        genes = ["a"] * 4 + ["b"] * 10
        while len(set(genes)) > 1:
            genes[random.randrange(14)] = genes[random.randrange(14)]
        return genes.count("a")

    assert merged(coupons, 45).mean() == sum(Fraction(40, k) for k in range(1, 41))
    assert merged(drift, 20) == {14: Fraction(4, 14), 0: Fraction(10, 14)}


@pytest.mark.parametrize(
    "distinct",
    [lambda a: len(np.unique(a)), lambda a: np.unique(a).size, lambda a: len(set(a.tolist()))],
)
def test_the_distinct_items_of_an_array_are_counted_as_symbols(distinct):
    found = merged(lambda: distinct(generator.integers(365, size=20)), 250)
    assert found[20] == Fraction(perm(365, 20), 365**20)


def test_a_table_of_draws_is_decided_a_row_at_a_time():
    def sevens():
        return (generator.integers(1, 7, size=(12, 2)).sum(axis=1) == 7).sum()

    def doubles():
        throws = generator.integers(1, 7, size=(12, 2))
        return (throws[:, 0] == throws[:, 1]).sum()

    assert odds(sevens, max_states=100) == odds(doubles) == binomial(12, Fraction(1, 6))


def test_a_string_of_draws_is_split_as_a_loop_takes_its_pieces():
    def game():
        return max(map(len, "".join(random.choices("HT", k=18)).split("T"))) < 2

    assert merged(game, 1_500).mean() == Fraction(6_765, 2**18)  # The 20th Fibonacci number.


def test_a_list_is_filtered_and_mapped():
    def game():
        high = [die for die in roll(14) if die > 4]
        return sum([2 * die for die in high])

    assert merged(game, 1_500).mean() == 14 * Fraction(10 + 12, 6)


def sorted_and_sliced():
    return sum(sorted(roll(16, 8))[-3:])


def sorted_in_place():
    dice = roll(16, 8)
    dice.sort(reverse=True)
    return dice[0] + dice[1] + dice[2]


def largest_of_a_heap():
    return sum(heapq.nlargest(3, roll(16, 8)))


def sorted_by_dice(rng):
    return sum(rng.dice(16, 8)[-3:])


def sorted_by_numpy():
    return int(np.sort(generator.integers(1, 9, size=16))[-3:].sum())


@pytest.mark.parametrize(
    "game", [sorted_and_sliced, sorted_in_place, largest_of_a_heap, sorted_by_dice, sorted_by_numpy]
)
def test_the_highest_dice_are_decided_without_the_rest(game):
    assert merged(game, 100).mean() == mean_of_highest(3, 16, 8)


def test_the_lowest_die_is_removed():
    def game():
        dice = roll(10, 4)
        dice.remove(min(dice))
        return sum(dice)

    assert merged(game, 110).mean() == mean_of_highest(9, 10, 4)


def test_two_sorted_pools_are_paired():
    def game():
        ours, theirs = sorted(roll(8, 3)), sorted(roll(8, 3))
        return sum(a > b for a, b in zip(ours, theirs))

    pools = Counter(tuple(sorted(dice)) for dice in product(range(3), repeat=8))
    wins = sum(
        pools[ours] * pools[theirs] * sum(a > b for a, b in zip(ours, theirs))
        for ours, theirs in product(pools, repeat=2)
    )
    assert merged(game, 600).mean() == Fraction(wins, 3**16)


def test_a_list_becomes_a_set():
    def game():
        return len(set(roll(12, 10)))

    assert merged(game, 500).mean() == 10 * (1 - Fraction(9, 10) ** 12)


def test_a_list_becomes_a_counter():
    def game():
        return max(Counter(roll(12)).values()) == 2

    assert merged(game, 500).mean() == Fraction(factorial(12), 2**6 * 6**12)


def test_an_array_is_compared_and_summed():
    def game():
        return int((np.random.randint(1, 11, size=30) > 7).sum())

    assert merged(game, 60) == binomial(30, Fraction(3, 10))


def test_an_array_is_accumulated():
    def game():
        return bool(generator.choice([-1, 1], size=24).cumsum().max() <= 0)

    # By reflection, as many walks never rise above zero as end at zero.
    assert merged(game, 3_000).mean() == Fraction(comb(24, 12), 2**24)


def middle_of_three():
    return sorted(roll(3))[1]


def test_a_sub_roll_is_solved_once():
    def game():
        best = 0
        for _ in range(10):
            best = max(best, middle_of_three())
        return best

    found = merged(game, 20)
    assert found.cdf(4) == sum(binomial(3, Fraction(4, 6))[k] for k in (2, 3)) ** 10
    assert any("middle_of_three" in note for note in found._report.notes)


Named = namedtuple("Named", ["rank", "suit"])


@dataclass(frozen=True)
class Frozen:
    rank: str
    suit: str


class Plain:
    def __init__(self, rank, suit):
        self.rank, self.suit = rank, suit


class Shoe:
    def __init__(self):
        self.cards = [Plain(rank, suit) for rank, suit in pack()]
        random.shuffle(self.cards)

    def deal(self):
        return self.cards.pop()


def pack(make=str.__add__):
    return [make(rank, suit) for rank in "A23456789TJQK" for suit in "cdhs"]


@pytest.mark.parametrize("make", [str.__add__, lambda *card: card], ids=["text", "tuple"])
def test_cards_are_as_coarse_as_the_rules_read_them(make):
    def game():
        cards = pack(make)
        random.shuffle(cards)
        return sum(card[1] == "h" for card in cards[:10])

    assert merged(game, 100) == hypergeometric(13, 52, 10)


@pytest.mark.parametrize("make", [Named, Frozen])
def test_so_are_cards_with_fields(make):
    def game():
        return sum(card.suit == "h" for card in random.sample(pack(make), 10))

    assert merged(game, 100) == hypergeometric(13, 52, 10)


def dict_cards():
    return [{"rank": rank, "suit": suit} for rank in range(13) for suit in "cdhs"]


def test_so_are_dicts_beside_others_that_change():
    def game():
        cards, player = dict_cards(), {"hearts": 0}
        random.shuffle(cards)
        for _ in range(10):
            player["hearts"] += cards.pop()["suit"] == "h"
        return player["hearts"]

    assert merged(game, 100) == hypergeometric(13, 52, 10)


def test_plain_objects_are_dealt_by_a_class():
    def game():
        shoe = Shoe()
        hand = [shoe.deal() for _ in range(10)]
        return sum(card.rank == "A" for card in hand)

    assert merged(game, 100) == hypergeometric(4, 52, 10)


def test_a_sample_is_searched_as_a_set():
    def game():
        return len({"Ac", "Kd", "2s"} & set(random.sample(pack(), 20)))

    assert merged(game, 10) == hypergeometric(3, 52, 20)


def mix(cards):
    random.shuffle(cards)


def test_a_helper_shuffles_and_slices_are_paired():
    def game():
        cards = pack()
        mix(cards)
        return sum(a[0] == "K" and b[0] == "K" for a, b in zip(cards[:8], cards[8:16]))

    assert merged(game, 100).mean() == 8 * Fraction(perm(4, 2), perm(52, 2))


def test_a_hand_is_shuffled_back():
    def game():
        cards = pack()
        random.shuffle(cards)
        hand = [cards.pop() for _ in range(7)]
        if any(card[0] == "A" for card in hand):
            return True
        cards += hand
        random.shuffle(cards)
        return any(card[0] == "A" for card in cards[:7])

    assert merged(game, 30).mean() == 1 - hypergeometric(4, 52, 7)[0] ** 2


def test_cards_are_taken_at_random_from_a_plain_list():
    def game():
        cards, clubs = pack(), 0
        for _ in range(9):
            card = random.choice(cards)
            cards.remove(card)
            clubs += card.endswith("c")
        return clubs

    assert merged(game, 100) == hypergeometric(13, 52, 9)


@pytest.mark.parametrize("empty", [lambda: [0] * 10, lambda: dict.fromkeys(range(10), 0)])
def test_counts_that_nothing_reads_are_no_state(empty):
    def game():
        counts = empty()
        for _ in range(40):
            counts[random.randrange(10)] += 1
        return counts[3]

    assert merged(game, 10) == binomial(40, Fraction(1, 10))


def test_a_history_of_which_one_place_is_read():
    def game():
        path = [0]
        for _ in range(20):
            path.append(path[-1] + (random.random() < 0.25))
        return path[-1]

    assert merged(game, 500) == binomial(20, Fraction(1, 4))


def test_coins_tossed_without_a_loop(tmp_path):
    toss = "    heads += rng.random() < 0.5\n"
    (path := tmp_path / "coins.py").write_text(
        f"def game(rng):\n    heads = 0\n{toss * 24}    return heads\n"
    )
    assert merged(runpy.run_path(path)["game"], 300) == binomial(24, Fraction(1, 2))


def test_a_player_never_gains_from_a_value_decided_late():
    def game(rng):
        cards = pack()
        rng.shuffle(cards)
        place = rng.decide(range(5), sees="five cards, face down")
        suit = rng.decide("cdhs", sees=place)
        return cards[place][1] == suit

    assert merged(game, 20, solve).value == Fraction(1, 4)


def test_a_player_who_stops_on_what_is_seen_cannot_use_the_dice_to_come():
    def game(rng):
        dice = roll(12)
        for turn, die in enumerate(dice[:-1]):
            if rng.decide([True, False], sees=(turn, die)):
                return die
        return dice[-1]

    @cache
    def value(left):
        return Fraction(sum(max(die, value(left - 1)) for die in range(1, 7)), 6) if left else 0

    assert merged(game, 30, solve).value == value(12)


def test_a_blind_choice_between_sorted_pools_is_even():
    def game(rng):
        pools = [sorted(roll(10)), sorted(roll(10))]
        return pools[rng.decide([0, 1], sees=None)][-1]

    assert merged(game, 10, solve).value == mean_of_highest(1, 10, 6)


def throw(rng, count, sides):
    return [rng.randint(1, sides) for _ in range(count)]


def a_second_name_sees_the_sort(rng):
    dice = throw(rng, 4, 3)
    alias = dice
    dice.sort()
    return alias[0], sum(dice[-2:])


def the_order_is_read_after_a_sorted_copy(rng):
    dice = throw(rng, 4, 3)
    return sorted(dice)[-1], dice[0], dice.index(max(dice))


def the_dice_are_not_alike(rng):
    dice = [rng.randint(1, sides) for sides in (2, 3, 4, 4)]
    return tuple(sorted(dice)[1:3])


def one_draw_is_in_the_list_twice(rng):
    dice = throw(rng, 3, 3)
    return tuple(sorted([*dice, dice[0]])[-2:])


def a_tie_in_a_counter_goes_to_the_first(rng):
    dice = throw(rng, 4, 3)
    return Counter(dice).most_common(1)[0][0] == dice[0]


def one_member_raises(rng):
    try:
        return sum(6 // (die - 2) > 0 for die in throw(rng, 3, 4))
    except ZeroDivisionError:
        return -1


def compared_draws_are_read_again(rng):
    a, b = rng.randrange(9), rng.randrange(7)
    return a if a < b else -b


def a_scaled_number_is_read_again(rng):
    number = rng.random()
    return int(number * 4), number < 0.5


def not_a_one(rng):
    die = rng.randint(1, 3)
    rng.given(die > 1)
    return die


def an_unused_sub_roll_has_a_condition(rng):
    calls = 0
    while calls < 4 and rng.randint(0, 1):
        not_a_one(rng)
        calls += 1
    return calls


def a_card_is_changed_after_the_deal(rng):
    cards = [Plain(rank, suit) for rank in (1, 2) for suit in "ab"]
    first = cards[0]
    rng.shuffle(cards)
    cards[0].rank += 10
    return first.rank, sum(card.rank for card in cards[:2])


def one_card_is_told_from_its_class(rng):
    cards = [rank + suit for rank in "AKQ" for suit in "hs"]
    hand = rng.sample(cards, 3)
    return sum(card[1] == "h" for card in hand), hand[2] == "Qs"


def a_slice_outlives_a_reshuffle(rng):
    cards = [1, 1, 2, 3]
    rng.shuffle(cards)
    hand = cards[:2]
    rng.shuffle(cards)
    return hand[0] == cards[0], sum(hand)


def the_other_counts_are_read_on_a_rare_path(rng):
    counts = [0] * 3
    for _ in range(5):
        counts[rng.randrange(3)] += 1
    return counts[0] or max(counts)


@pytest.mark.parametrize(
    "game",
    [
        a_second_name_sees_the_sort,
        the_order_is_read_after_a_sorted_copy,
        the_dice_are_not_alike,
        one_draw_is_in_the_list_twice,
        a_tie_in_a_counter_goes_to_the_first,
        one_member_raises,
        compared_draws_are_read_again,
        a_scaled_number_is_read_again,
        an_unused_sub_roll_has_a_condition,
        a_card_is_changed_after_the_deal,
        one_card_is_told_from_its_class,
        a_slice_outlives_a_reshuffle,
        the_other_counts_are_read_on_a_rare_path,
    ],
)
def test_a_near_miss_equals_brute_force(game):
    with lowered():
        agrees(game)


def test_a_view_of_an_array_sees_the_sort():
    def game():
        row = generator.integers(1, 4, size=4)
        view = row[2:]
        row.sort()
        return int(view.sum())

    with lowered():
        assert odds(game).mean() == mean_of_highest(2, 4, 3)


def stuck_on_a_one():
    die = random.randint(1, 3)
    while die == 1:
        random.randint(1, 2)
    return die


def test_an_unused_sub_roll_that_may_never_end():
    def game():
        for _ in range(4):
            stuck_on_a_one()
        return 0

    with lowered():
        refused(GameError, game, "for ever")


def test_a_hand_that_is_read_again_while_a_comprehension_goes_through_it():
    def game(rng):
        hand = rng.sample([0, 0, 1, 1, 2, 3, 3], 4)
        points = sum(card * card for card in hand)
        return points, sum(card + max(hand) for card in hand), hand.count(3)

    with lowered():
        agrees(game)


def without_run(length, tosses):
    """How many sequences of tosses have no run of `length` alike: twice the compositions."""
    ways = [1]
    for _ in range(tosses):
        ways.append(sum(ways[-(length - 1) :]))
    return 2 * ways[-1]


def test_a_string_of_tosses_is_searched_for_two_streaks_in_one_pass():
    def game():
        tosses = "".join(random.choice("HT") for _ in range(40))
        return "HHHH" in tosses or "TTTT" in tosses

    assert merged(game, 700)[False] == Fraction(without_run(4, 40), 2**40)


def test_a_string_of_digits_is_counted_and_searched():
    def changes():
        digits = "".join(str(random.randint(0, 1)) for _ in range(41))
        return digits.count("01") + digits.count("10")

    def first_six():
        return "".join(random.choices("123456", k=30)).find("6")

    assert dict(merged(changes, 200)) == binomial(40, Fraction(1, 2))
    assert merged(first_six, 100)[9] == Fraction(5, 6) ** 9 / 6


def test_runs_of_tosses_are_grouped_as_they_fall():
    def game():
        tosses = [random.choice("HT") for _ in range(40)]
        return any(len(list(run)) >= 4 for _, run in groupby(tosses))

    assert merged(game, 2_000)[False] == Fraction(without_run(4, 40), 2**40)


@pytest.mark.parametrize("average", [lambda d: sum(d) / len(d), statistics.mean, np.mean])
def test_an_average_does_not_keep_the_dice_that_it_has_added(average):
    found = merged(lambda: average([random.randint(0, 1) for _ in range(32)]), 600)
    assert dict(found) == {k / 32: p for k, p in binomial(32, Fraction(1, 2)).items()}


def test_the_median_of_many_dice_is_an_order_statistic():
    found = merged(lambda: statistics.median([random.randint(1, 20) for _ in range(9)]), 50)
    assert found.cdf(5) == sum(binomial(9, Fraction(1, 4))[k] for k in range(5, 10))


def test_ties_for_the_highest_die_and_the_runner_up_decide_no_other_dice():
    def tied():
        dice = [random.randint(1, 20) for _ in range(10)]
        return dice.count(max(dice)) > 1

    def runner_up():
        dice = [random.randint(1, 20) for _ in range(15)]
        dice.remove(max(dice))
        return max(dice)

    alone = sum(10 * Fraction(face - 1, 20) ** 9 / 20 for face in range(1, 21))
    assert odds(tied, max_branches=300)[False] == alone
    above = binomial(15, Fraction(1, 4))
    assert odds(runner_up, max_branches=500).cdf(15) == above[0] + above[1]


def test_a_list_of_birthdays_is_compared_with_its_set():
    def game():
        days = [random.randint(1, 365) for _ in range(50)]
        return len(set(days)) == len(days)

    assert merged(game, 1_500)[True] == Fraction(perm(365, 50), 365**50)


def test_single_numpy_draws_wait_in_a_list():
    found = merged(lambda: sum(sorted(generator.integers(1, 11) for _ in range(12))[-3:]), 300)
    assert found.mean() == mean_of_highest(3, 12, 10)
