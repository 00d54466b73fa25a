"""A printed table never hides a spike inside a range, and does not mistake noise for one."""

import math
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddsmith import Distribution
from oddsmith._results.sample import sampled

both = pytest.mark.parametrize(
    "result", [Distribution, lambda counts: sampled(counts, sum(counts.values()), 0, "")]
)


def labels(result):
    return [label for label, _, _ in result._view().rows]


@both
def test_a_board_with_a_jail_lists_every_square(result):
    board = {square: 6_200 if square == 10 else 2_500 for square in range(40)}
    assert labels(result(board)) == list(map(str, range(40)))


@both
@given(st.integers(61, 300), st.sets(st.integers(0, 9), min_size=1), st.integers(0, 5))
def test_spikes_get_rows_of_their_own(result, size, places, offset):
    raised = {place * (size // 10) + offset for place in places}
    rows = labels(result({x: (3_000 if x in raised else 1_000) + x for x in range(size)}))
    assert {int(row) for row in rows if " " not in row} >= raised
    assert len(rows) <= 32 + 2 * len(raised)


@both
def test_a_distant_jackpot_is_not_part_of_a_range(result):
    assert labels(result(dict.fromkeys([*range(100), 10_000], 1_000)))[-1] == "10000"


def test_past_ten_spikes_the_ranges_name_theirs():
    weights = {x: 10 + x if x % 20 == 5 else 1 for x in range(300)}
    rows = labels(Distribution(weights))
    assert rows[0] == "0 to 9 (peak at 5)" and "285" in rows


def test_smooth_shapes_and_noise_have_no_spikes():
    assert len(labels(Distribution({k: math.comb(400, k) for k in range(401)}))) <= 32
    rng = random.Random(1)
    counts = Counter(rng.randrange(200) for _ in range(2_000))
    assert all(" to " in row for row in labels(sampled(counts, 2_000, 1, "")))
