"""Hard cases, each small enough to work out by hand."""

import math
from fractions import Fraction

import pytest
from decisions.boards import choose, draw, end, mean, playing, solved, strategy_of

from oddsmith import GameError, LimitError, UnsupportedError
from oddsmith._solvers.decisions import cycles, policy_iteration

both = pytest.mark.parametrize("exact", [True, False])


def bounded(solution, truth, within=1e-9):
    return abs(Fraction(solution.value) - truth) <= solution.error <= within * max(1, abs(truth))


@both
def test_only_the_position_that_would_stall_gives_up_its_first_option(exact):
    board = [choose("hall", 0, 1, 2), choose("door", 1, 2), end(1)]
    solution = solved(board, exact=exact)
    assert (solution.best("hall"), solution.best("door")) == (1, 1)
    assert solution.costs("door") == {0: 0, 1: 0}


@both
def test_rewards_that_cancel_round_a_loop_are_a_tie_and_not_a_gain(exact):
    third = Fraction(1, 3)
    board = [choose("low", (1, third), 2), choose("high", (0, -third), (2, 5)), end(0)]
    solution = solved(board, exact=exact)
    assert bounded(solution, 5 + third)
    assert (solution.best("low"), solution.best("high")) == (0, 1)


@both
def test_a_gain_too_small_for_floats_is_still_unbounded(exact):
    board = [choose("low", (1, 1), 2), choose("high", (0, Fraction(1, 10**30) - 1), 2), end(0)]
    with pytest.raises(GameError, match=r"unbounded.*sees='low'"):
        solved(board, exact=exact)


@both
def test_a_trap_and_the_riches_beside_it_are_avoided(exact):
    board = [choose("fork", 1, 4), draw((1, 2), (99, 3)), draw((1, 2)), choose("mine", (3, 1), 4)]
    solution = solved([*board, end(7)], exact=exact)
    assert solution.value == 7
    assert solution.costs("fork") == {0: math.inf, 1: 0}
    with pytest.raises(UnsupportedError, match="unbounded"):
        solution.costs("mine")


def test_the_loop_that_no_strategy_escapes_is_named():
    board = [choose("start", 1, 1), draw((1, 2), (1, 3)), choose("pit", 2, 2), end(0)]
    with pytest.raises(GameError, match=r"No strategy ends.*sees='pit'"):
        solved(board)
    with pytest.raises(GameError, match=r"No strategy ends.*node 1"):
        solved([draw((1, 1), (1, 2)), draw((1, 1)), end(0)])


@both
@pytest.mark.parametrize("rarity", [10**3, 10**9, 10**17, 10**40, 10**400])
def test_a_rare_exit_is_worth_waiting_for(exact, rarity):
    # Each wait gains about 1 / rarity on stopping, which floats cannot see.
    board = [choose("wait?", 2, 1), draw((3 * rarity, 0), (2, 3), (1, 4)), end(0.5), end(1), end(0)]
    solution = solved(board, exact=exact)
    assert bounded(solution, Fraction(2, 3), within=1e-12)
    assert solution.best("wait?") == 1


@both
def test_a_chain_that_defeats_value_iteration(exact):
    # Haddad and Monmege's chain: each arm is climbed once in 2**n tries, so the first step decides.
    n = 80
    board = [choose("lean", 1, 2), draw((3, 3), (7, 3 + n)), draw((7, 3), (3, 3 + n))]
    for start, result in ((3, True), (3 + n, False)):
        board += [draw((1, 0), (1, start + i + 1)) for i in range(n - 1)] + [end(result)]
    solution = solved(board, exact=exact)
    assert bounded(solution, Fraction(7, 10), within=1e-12)
    assert solution.best("lean") == 1


def test_floats_tell_tiny_chances_apart():
    board = [choose("pick", 1, 2), draw((1, 3), (10**40, 4)), draw((2, 3), (10**40, 4))]
    solution = solved([*board, end(1), end(0)], exact=False)
    assert solution.best("pick") == 1
    assert solution.error < 1e-50


def test_near_ties_do_not_widen_one_another():
    # Stopping loses twice as much at each level as at the next.
    n = 70
    board = [choose(i, n + 1 + i, i + 1) for i in range(n)] + [end(1)]
    board += [end(1 - Fraction(1, 2 ** (i + 1))) for i in range(n)]
    solution = solved(board, exact=False)
    assert bounded(solution, 1, within=1e-12)
    assert 1 - mean(playing(board, strategy_of(solution, board))) <= 2 * solution.error


def test_exact_arithmetic_overrules_the_float_guess():
    n, tiny = 300, Fraction(1, 10**30)
    board = []
    for i in range(n):
        board += [
            choose(i, 2 * i + 1, (2 * i + 1, tiny)),
            draw((1, (2 * i + 2) % (2 * n)), (1, 2 * n)),
        ]
    solution = solved([*board, end(1)])
    assert solution.value == 1 + 2 * tiny
    assert {solution.best(i) for i in range(n)} == {1}


@pytest.mark.parametrize("large", [0, 10**9])
def test_closely_linked_states_need_no_exact_arithmetic(monkeypatch, large):
    n, board = 101, []
    for i in range(n):
        board.append(choose(i, (3 * i + 1, i % 5 - 2), (3 * i + 2, i % 3 - 1)))
        for k in (2, 3):
            board.append(draw(*((5, 3 * ((k * i + j * j) % n)) for j in (1, 4, 7)), (1, 3 * n)))
    board.append(end(0))
    truth = solved(board).value
    monkeypatch.setattr(cycles, "_LARGE_COMPONENT", large)
    monkeypatch.setattr(policy_iteration, "solve", None)
    assert bounded(solved(board, exact=False), truth, within=1e-11)


def test_results_beyond_floats():
    board = [choose("pick", 1, 2), end(10**400), end(10**400 + 1)]
    assert solved(board).value == 10**400 + 1
    with pytest.raises(LimitError, match="too large for a float"):
        solved(board, exact=False)


def test_the_digit_limit_does_not_offer_floats_to_someone_using_them():
    n = 200
    board = [draw((1, i + 1), (10**300, n + 1)) for i in range(n)] + [end(1), end(0)]
    with pytest.raises(LimitError, match="Use floats"):
        solved(board, max_digits=1000)
    with pytest.raises(LimitError, match=r"Floats would lose.*max_digits") as refusal:
        solved(board, exact=False, max_digits=1000)
    assert "Use floats" not in str(refusal.value)


def test_nor_does_it_when_hidden_states_are_weighed_for_their_costs():
    n = 20
    board = [draw((1, i + 1), (10**30, n + 1)) for i in range(n)]
    board += [choose("dark", n + 2, n + 3), choose("dark", n + 2, n + 4), end(2), end(1), end(0)]
    solution = solved(board, exact=False, max_digits=100)
    with pytest.raises(LimitError, match="max_digits") as refusal:
        solution.costs("dark")
    assert "Use floats" not in str(refusal.value)


def test_a_float_result_is_a_fraction_only_if_it_is_the_decimal_it_prints_as():
    def halved(result):
        return solved([choose("go", 1), draw((1, 2), (1, 3)), end(result), end(False)])

    assert halved(0.25).value == Fraction(1, 8) and type(halved(0.25).value) is Fraction
    assert halved(0.1).value == 0.05 and type(halved(0.1).value) is float


def test_player_1_alone_does_the_opposite_of_the_goal():
    board = [choose("pick", 0, 1, 2, player=1), end(3), end(5)]
    assert solved(board).value == 3
    assert solved(board, "min").value == 5
    assert solved(board, "min").costs("pick", player=1) == {0: 0, 1: 2, 2: 0}


@both
def test_a_forced_win_stands_although_the_winner_could_dither(exact):
    board = [choose("attack", 1, 2, 3), choose("defend", 0, 2, player=1), end(1), end(0)]
    solution = solved(board, exact=exact)
    assert (solution.value, solution.best("attack")) == (1, 1)


@both
def test_a_war_of_attrition_has_no_value(exact):
    board = [choose("open", 1), choose("a", 3, 2), choose("b", 4, 1, player=1), end(0), end(1)]
    with pytest.raises(GameError, match=r"blamed.*sees='a'.* 0 if .* player 0, and 1 if"):
        solved(board, exact=exact)


def test_floats_do_not_overlook_a_rare_stall():
    board = [draw((1, 1), (10**30, 4)), choose("a", 3, 2), choose("b", 4, 1, player=1)]
    with pytest.raises(GameError, match="blamed"):
        solved([*board, end(0), end(1)], exact=False)


def test_a_stall_that_best_play_avoids_leaves_only_the_costs_undefined():
    board = [choose("open", 1, 5), choose("a", 3, 2), choose("b", 4, 1, player=1)]
    solution = solved([*board, end(0), end(1), end(2)])
    assert (solution.value, solution.best("open")) == (2, 1)
    with pytest.raises(UnsupportedError, match="blamed"):
        solution.costs("a")


def test_a_gaining_loop_that_the_opponent_would_leave_does_not_hide_an_equal_option():
    board = [choose("a", 2, (1, 1), (2, 1)), choose("b", 0, 2, player=1), end(0)]
    solution = solved(board)
    assert (solution.value, solution.best("a")) == (1, 2)


@both
def test_the_absent_minded_driver_cannot_count_junctions(exact):
    board = [choose("junction", 2, 1), choose("junction", 3, 4), end(0), end(4), end(1)]
    solution = solved(board, exact=exact)
    assert (solution.value, solution.best("junction")) == (1, 1)
    with pytest.raises(UnsupportedError, match="hidden state"):
        solution.costs("junction")


@both
def test_ties_are_broken_so_that_hidden_states_agree(exact):
    board = [draw((1, 1), (3, 2)), choose("dark", 3, 4, 3), choose("dark", 4, 3, 3), end(1), end(0)]
    solution = solved(board, exact=exact, max_states=1)
    assert (solution.value, solution.best("dark")) == (1, 2)
    assert solution.costs("dark") == {0: 0.75, 1: 0.25, 2: 0}


def guessing(prize, forgetful):
    """Call a hidden coin, for `prize` or -1, as often as you like."""
    last = [choose("call", (0, prize), (3, -1), 4), choose("call", (0, -1), (0, prize), 4)]
    return [draw((1, 1), (1, 2)), *last, draw((1, 1), (1 + forgetful, 2)), end(0)]


@pytest.mark.parametrize("forgetful", [False, True])
def test_a_loop_is_unbounded_only_if_it_gains_without_peeking(forgetful):
    assert solved(guessing(Fraction(1, 2), forgetful)).value == 0
    with pytest.raises(GameError, match=r"unbounded.*sees='call'"):
        solved(guessing(3, forgetful))


def test_a_game_that_only_peeking_ends():
    board = [draw((1, 1), (1, 2)), choose("key", 3, 1), choose("key", 2, 3), end(1)]
    with pytest.raises(GameError, match=r"No strategy ends.*sees='key'"):
        solved(board)


def test_play_after_a_mistake_is_searched_too():
    board = [choose("drive?", 1, 6), choose("junction", 3, 2), choose("junction", 4, 5)]
    for last, best, cost in ((1, 1, 8), (-1, 0, 9)):
        solution = solved([*board, end(0), end(4), end(last), end(9)])
        assert (solution.value, solution.best("junction")) == (9, best)
        assert solution.costs("drive?") == {0: cost, 1: 0}


def test_a_search_past_the_limit_gives_true_bounds():
    # Eight drivers in a row: each is worth 1, or 4 with a peek.
    board = []
    for i in range(8):
        board += [choose(i, 2 * i + 2, 2 * i + 1), choose(i, (2 * i + 2, 4), (2 * i + 2, 1))]
    board.append(end(0))
    with pytest.raises(LimitError, match=r"limit of 3,000 states.*between [0-8] and [1-3]\d\."):
        solved(board, max_states=3_000)
    assert solved(board).value == 8


def test_a_secret_that_matters_only_after_the_opponents_mistake():
    board = [choose("open", 4, 1, player=1), draw((1, 2), (1, 3))]
    board += [choose("call", 5, 6), choose("call", 6, 5), end(0), end(2), end(1)]
    solution = solved(board)
    assert (solution.value, solution.best("open", player=1)) == (0, 0)
    with pytest.raises(UnsupportedError, match="hidden information"):
        solution.costs("open", player=1)
